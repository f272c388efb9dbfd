"""The nearest prototype of each class."""

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.exports.onnx.prototypes import squared_distances
from mlstudio.exports.onnx.scored import from_scores
from mlstudio.models.codebook import Codebook
from mlstudio.models.neighbours import FARTHEST


@translate.register
def _(model: Codebook, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    least = [graph.op("ReduceMin", squared_distances(graph, x, own), [1]) for own in model.by_class]
    squares = graph.op("Min", graph.op("Concat", *least, axis=1), FARTHEST)
    return from_scores(model, graph, graph.op("Neg", squares))
