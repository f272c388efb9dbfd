"""Linear scores."""

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.exports.onnx.scored import from_scores, linear_values
from mlstudio.models.linear import Linear


@translate.register
def _(model: Linear, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    return from_scores(model, graph, linear_values(graph, x, *model.planes()))
