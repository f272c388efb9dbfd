"""Layers of matrix products and activations."""

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.exports.onnx.scored import from_scores, linear_values
from mlstudio.models.network import ClassNetwork, Network, ValueNetwork

_OPERATORS = {"identity": "Identity", "relu": "Relu", "tanh": "Tanh", "logistic": "Sigmoid"}


def _outputs(model: Network, graph: Graph, x: str) -> str:
    columns = [x]
    if len(model.products):
        factors = (graph.op("Gather", x, side, axis=1) for side in model.products.T)
        columns.append(graph.op("Mul", *factors))
    if len(model.sines):
        angles = graph.op("Mul", graph.op("Gather", x, model.sines, axis=1), np.pi)
        columns.append(graph.op("Sin", angles))
    x = graph.op("Concat", *columns, axis=1)
    for depth, layer in enumerate(model.layers()):
        x = graph.op(_OPERATORS[model.activation], x) if depth else x
        x = linear_values(graph, x, layer[:, :-1], layer[:, -1])
    return x


@translate.register
def _(model: ClassNetwork, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    scores = _outputs(model, graph, x)
    if len(model.classes) == 2:
        scores = graph.op("Mul", scores, [0.0, 1.0])
    return from_scores(model, graph, scores)


@translate.register
def _(model: ValueNetwork, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    standard = graph.op("Squeeze", _outputs(model, graph, x), [1])
    return Outputs(graph.op("Add", graph.op("Mul", standard, model.deviation), model.mean))
