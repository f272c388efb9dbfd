"""A small builder of ONNX graphs, and the hook by which each model type joins one."""

import itertools
from collections.abc import Callable, Iterable
from functools import singledispatch
from typing import Any, NamedTuple

import numpy as np
from onnx import NodeProto, TensorProto, helper, numpy_helper

from mlstudio.data.schema import Feature
from mlstudio.models.base import Model

Operand = Any
"""The name of a tensor, or else a constant: an array, a number or a list of numbers."""

DOUBLE, INT64 = TensorProto.DOUBLE, TensorProto.INT64
ML = "ai.onnx.ml"


class Graph:
    """Tensors get names that none of the user's columns has."""

    def __init__(self, reserved: Iterable[str]) -> None:
        self.nodes: list[NodeProto] = []
        self.constants: list[TensorProto] = []
        self._taken = set(reserved)
        self._numbers = itertools.count()

    def name(self, wanted: str) -> str:
        while wanted in self._taken:
            wanted += "_"
        self._taken.add(wanted)
        return wanted

    def tensor(self, operand: Operand) -> str:
        """Integers become int64, the type of ONNX's indices and shapes; floats stay double."""
        if isinstance(operand, str):
            return operand
        array = np.asarray(operand)
        array = array.astype({"i": np.int64, "U": object}.get(array.dtype.kind, array.dtype))
        name = self.name(f"constant{next(self._numbers)}")
        self.constants.append(numpy_helper.from_array(array, name))
        return name

    def op(self, kind: str, *operands: Operand, named: str = "", **attributes: Any) -> str:
        """Add a node with one output. Pass ``domain=ML`` for the classic operators."""
        output = self.name(named or f"{kind}{next(self._numbers)}")
        inputs = [self.tensor(operand) for operand in operands]
        self.nodes.append(helper.make_node(kind, inputs, [output], **attributes))
        return output

    def row_by_row(self, x: str, width: int, answer: Callable[[str], str], size: int) -> str:
        """A loop over the rows, so that memory does not grow as rows times stored rows.

        ``answer`` turns one row of ``width`` doubles into ``size`` doubles. Its nodes are built in
        this graph, for unique names, and then moved into the loop.
        """
        outer_nodes, row = len(self.nodes), self.name("row")
        result = answer(row)
        body = helper.make_graph(
            self.nodes[outer_nodes:],
            "one row",
            [helper.make_tensor_value_info(row, DOUBLE, [width])],
            [helper.make_tensor_value_info(result, DOUBLE, [size])],
        )
        del self.nodes[outer_nodes:]
        # Runtimes refuse a loop over nothing, so a row of zeros goes along and is dropped after.
        padded = self.op("Concat", np.zeros((1, width)), x, axis=0)
        scanned = self.op("Scan", padded, body=body, num_scan_inputs=1)
        return self.op("Slice", scanned, [1], [np.iinfo(np.int64).max], [0])

    def first_largest(self, scores: str) -> str:
        return self.op("ArgMax", scores, axis=1, keepdims=0)


class Outputs(NamedTuple):
    prediction: str
    """Shape [rows]: int64 class positions or cluster numbers, or double values."""
    probabilities: str | None = None
    """Shape [rows, classes], double."""


@singledispatch
def translate(model: Model, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    """Add a model's nodes. ``x`` holds the encoded rows as doubles, of shape [rows, inputs]."""
    raise NotImplementedError(f"{type(model).__name__} has no ONNX translation")
