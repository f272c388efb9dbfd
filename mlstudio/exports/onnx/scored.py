"""From the scores of the classes to a label and probabilities."""

import numpy as np

from mlstudio.exports.onnx.graph import Graph, Outputs
from mlstudio.models.scored import Scored


def from_scores(model: Scored, graph: Graph, scores: str) -> Outputs:
    prediction = graph.op("Gather", model.classes, graph.first_largest(scores))
    shares = graph.op("Softmax", graph.op("Mul", scores, model.sharpness), axis=1)
    if len(model.classes) < model.n_classes:
        shares = graph.op("MatMul", shares, np.eye(model.n_classes)[model.classes])
    return Outputs(prediction, shares)


def linear_values(graph: Graph, x: str, weights: np.ndarray, bias: np.ndarray) -> str:
    return graph.op("Add", graph.op("MatMul", x, weights.T), bias)
