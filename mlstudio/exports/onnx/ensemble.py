"""Ensembles. Members are added in the order that the model adds them."""

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import DOUBLE, Graph, Outputs, translate
from mlstudio.exports.onnx.pipeline import encoded, translated
from mlstudio.exports.onnx.tree import rounded
from mlstudio.models.ensemble import Boosted, Ensemble, Preprocessed


@translate.register
def _(model: Preprocessed, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    encoding = model.encoding
    return translated(model.learned, graph, encoded(graph, x, encoding), encoding.inputs)


@translate.register
def _(model: Ensemble, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    mean = graph.op("Div", _sums(model, graph, x, inputs), model.votes.sum())
    if not model.n_classes:
        return Outputs(mean)
    shares = rounded(graph, mean)
    return Outputs(graph.first_largest(shares), shares)


@translate.register
def _(model: Boosted, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    scores = graph.op("Mul", rounded(graph, _sums(model, graph, x, inputs)), float(model.pace))
    return Outputs(graph.first_largest(scores), graph.op("Softmax", scores, axis=1))


def _sums(model: Ensemble, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> str:
    total = ""
    for member, vote in zip(model.members, model.votes, strict=True):
        prediction, probabilities = translated(member, graph, x, inputs)
        output = probabilities or prediction
        if model.hard:
            labels = graph.op("Unsqueeze", prediction, [1])
            chosen = graph.op("Equal", labels, np.arange(model.n_classes))
            output = graph.op("Cast", chosen, to=DOUBLE)
        output = output if vote == 1 else graph.op("Mul", output, vote)
        total = graph.op("Add", total, output) if total else output
    return total
