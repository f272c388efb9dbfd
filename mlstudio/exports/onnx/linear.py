"""Linear scores."""

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.exports.onnx.scored import from_scores, linear_values
from mlstudio.models.linear import Linear, LinearFunction


@translate.register
def _(model: Linear, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    return from_scores(model, graph, linear_values(graph, x, *model.planes()))


@translate.register
def _(model: LinearFunction, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    return Outputs(graph.op("Squeeze", linear_values(graph, x, model.weights, model.bias), [1]))
