"""A whole fitted model as one graph: raw columns, their encoding, the model, its labels."""

from importlib import import_module
from typing import Any

import numpy as np
from onnx import TensorProto, helper

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.encoding import Encoding
from mlstudio.data.schema import Feature, Target
from mlstudio.exports.onnx.graph import DOUBLE, INT64, ML, Graph, Outputs, translate
from mlstudio.models.base import Model
from mlstudio.models.fitted import FittedModel

# The newest versions that onnx writes are ahead of those that runtimes accept.
_OPSETS = {"": 21, ML: 5}
_IR_VERSION = 10
_LARGEST_FILE = 2**31 - 2**20


def translated(model: Model, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    # The translator of a model type is the module of the same name in this package.
    import_module(f"{__package__}.{type(model).__module__.rpartition('.')[2]}")
    return translate(model, graph, x, inputs)


def to_onnx(model: FittedModel, title: str) -> bytes:
    graph = Graph(feature.name for feature in model.features)
    columns = [graph.op("Unsqueeze", _as_numbers(graph, f), [1]) for f in model.features]
    x = encoded(graph, graph.op("Concat", *columns, axis=1), model.encoding)
    prediction, probabilities = translated(model.learned, graph, x, model.encoding.inputs)

    target = model.target
    if target.classes:
        prediction = graph.op("Gather", np.array(target.classes), prediction)
    results = [
        (graph.op("Identity", prediction, named="prediction"), _label_type(target), ["rows"])
    ]
    if probabilities:
        named = graph.op("Identity", probabilities, named="probabilities")
        results.append((named, DOUBLE, ["rows", len(target.classes)]))  # type: ignore[list-item]

    parts: list[Any] = [*graph.nodes, *graph.constants]
    if sum(part.ByteSize() for part in parts) > _LARGEST_FILE:
        raise InputError(msg("This model is larger than the 2 GB that an ONNX file can hold."))
    inputs = [
        helper.make_tensor_value_info(
            f.name, TensorProto.STRING if f.is_categorical else DOUBLE, ["rows"]
        )
        for f in model.features
    ]
    outputs = [helper.make_tensor_value_info(*result) for result in results]
    return helper.make_model(
        helper.make_graph(graph.nodes, title, inputs, outputs, graph.constants),
        producer_name="mlstudio",
        ir_version=_IR_VERSION,
        opset_imports=[helper.make_opsetid(*opset) for opset in _OPSETS.items()],
    ).SerializeToString()


def _label_type(target: Target) -> int:
    if not target.classes:
        return DOUBLE if target.problem == "regression" else INT64
    dtype = np.array(target.classes).dtype
    return helper.np_dtype_to_tensor_dtype(np.dtype(object) if dtype.kind == "U" else dtype)


def _as_numbers(graph: Graph, feature: Feature) -> str:
    """A category becomes its code. The empty string and a new category are missing."""
    if not feature.is_categorical:
        return feature.name
    codes = {level: float(code) for code, level in enumerate(feature.levels)} | {"": np.nan}
    return graph.op(
        "LabelEncoder",
        feature.name,
        domain=ML,
        keys_strings=list(codes),
        values_tensor=helper.make_tensor("codes", DOUBLE, [len(codes)], list(codes.values())),
        default_tensor=helper.make_tensor("missing", DOUBLE, [1], [np.nan]),
    )


def encoded(graph: Graph, raw: str, encoding: Encoding) -> str:
    """The operations of the encoding kernel, in its order, so the results have the same bits."""
    x = graph.op("Gather", raw, encoding.source, axis=1)
    x = graph.op("Where", graph.op("IsNaN", x), encoding.fill, x)
    x = graph.op("Mul", graph.op("Sub", x, encoding.shift), encoding.factor)
    if (encoding.level < 0).all():
        return x
    is_level = graph.op("Cast", graph.op("Equal", x, encoding.level.astype(float)), to=DOUBLE)
    return graph.op("Where", encoding.level < 0, x, is_level)
