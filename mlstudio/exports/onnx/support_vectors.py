"""A kernel machine, in plain operators, since ONNX's own SVMClassifier works in floats."""

import numpy as np
from onnx import helper

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import DOUBLE, Graph, Outputs, translate
from mlstudio.exports.onnx.scored import from_scores, linear_values
from mlstudio.kernels.arrays import LongMatrix
from mlstudio.models.support_vectors import SupportVectors


@translate.register
def _(model: SupportVectors, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    pairs, signs = _duels_of_each_class(len(model.classes))
    if model.kernel == "linear":
        duels = linear_values(graph, x, model.planes, model.bias)
    else:
        duels = graph.op("Add", _sums_row_by_row(model.alone(), graph, x, pairs), model.bias)
    own = graph.op("Mul", graph.op("Gather", duels, pairs, axis=1), signs.astype(float))
    return from_scores(model, graph, graph.op("ReduceMin", own, [2], keepdims=0))


def _duels_of_each_class(k: int) -> tuple[LongMatrix, LongMatrix]:
    """For each class and each of its rivals: their pair, and 1 if the class is its first, or -1."""
    pair_of = np.zeros((k, k), np.int64)
    pair_of[np.triu_indices(k, 1)] = np.arange(k * (k - 1) // 2)
    rivals = ~np.eye(k, dtype=bool)
    signs = np.sign(np.arange(k) - np.arange(k)[:, None])
    return (pair_of + pair_of.T)[rivals].reshape(k, -1), signs[rivals].reshape(k, -1)


def _sums_row_by_row(model: SupportVectors, graph: Graph, x: str, pairs: LongMatrix) -> str:
    """A loop over the rows, so that memory does not grow as rows times support vectors.

    Its body is built in the outer graph, for unique names, and then moved out of it.
    """
    outer_nodes, row = len(graph.nodes), graph.name("row")
    values = _similarities(model, graph, row)
    parts = [
        graph.op(
            "MatMul",
            graph.op("Slice", values, [start], [stop], [1]),
            model.coefficients[:, start:stop].T,
        )
        if stop > start
        else np.zeros((1, len(model.coefficients)))
        for start, stop in zip(model.starts[:-1], model.starts[1:], strict=True)
    ]
    # Each pair has a part from each of its two classes.
    halves = np.argsort(pairs.ravel(), kind="stable").reshape(-1, 2)
    both = graph.op("Gather", graph.op("Concat", *parts, axis=1), halves, axis=1)
    sums = graph.op("ReduceSum", both, [0, 2], keepdims=0)
    body = helper.make_graph(
        graph.nodes[outer_nodes:],
        "one row",
        [helper.make_tensor_value_info(row, DOUBLE, [model.rows.shape[1]])],
        [helper.make_tensor_value_info(sums, DOUBLE, [len(model.bias)])],
    )
    del graph.nodes[outer_nodes:]
    # Runtimes refuse a loop over nothing, so a row of zeros goes along and is dropped after.
    padded = graph.op("Concat", np.zeros((1, model.rows.shape[1])), x, axis=0)
    scanned = graph.op("Scan", padded, body=body, num_scan_inputs=1)
    return graph.op("Slice", scanned, [1], [np.iinfo(np.int64).max], [0])


def _similarities(model: SupportVectors, graph: Graph, row: str) -> str:
    """Shape [1, support vectors]. Distances come from differences, as in the application."""
    if model.kernel == "rbf":
        differences = graph.op("Sub", model.rows.T, graph.op("Unsqueeze", row, [1]))
        squares = graph.op("ReduceSum", graph.op("Mul", differences, differences), [0])
        return graph.op("Exp", graph.op("Mul", squares, -model.gamma))
    products = graph.op("MatMul", graph.op("Unsqueeze", row, [0]), model.rows.T)
    power = base = graph.op("Add", graph.op("Mul", products, model.gamma), model.coef0)
    for _ in range(1, model.degree):
        power = graph.op("Mul", power, base)
    return power
