"""A kernel machine, in plain operators, since ONNX's own SVMClassifier works in floats."""

from functools import partial

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.exports.onnx.scored import from_scores, linear_values
from mlstudio.kernels.arrays import LongMatrix
from mlstudio.models.support_vectors import SupportVectors


@translate.register
def _(model: SupportVectors, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    pairs, signs = _duels_of_each_class(len(model.classes))
    if model.kernel == "linear":
        duels = linear_values(graph, x, model.planes, model.bias)
    else:
        sums = partial(_sums, model.alone(), graph, pairs)
        duels = graph.op("Add", graph.row_by_row(x, len(inputs), sums, len(model.bias)), model.bias)
    own = graph.op("Mul", graph.op("Gather", duels, pairs, axis=1), signs.astype(float))
    return from_scores(model, graph, graph.op("ReduceMin", own, [2], keepdims=0))


def _duels_of_each_class(k: int) -> tuple[LongMatrix, LongMatrix]:
    """For each class and each of its rivals: their pair, and 1 if the class is its first, or -1."""
    pair_of = np.zeros((k, k), np.int64)
    pair_of[np.triu_indices(k, 1)] = np.arange(k * (k - 1) // 2)
    rivals = ~np.eye(k, dtype=bool)
    signs = np.sign(np.arange(k) - np.arange(k)[:, None])
    return (pair_of + pair_of.T)[rivals].reshape(k, -1), signs[rivals].reshape(k, -1)


def _sums(model: SupportVectors, graph: Graph, pairs: LongMatrix, row: str) -> str:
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
    return graph.op("ReduceSum", both, [0, 2], keepdims=0)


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
