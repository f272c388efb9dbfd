"""The cluster of the nearest training row."""

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import INT64, Graph, Outputs, translate
from mlstudio.exports.onnx.neighbours import nearest_rows
from mlstudio.models.hierarchy import Hierarchy


@translate.register
def _(model: Hierarchy, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    if model.precomputed:
        nearest = graph.op("ArgMin", x, axis=1, keepdims=0)
        return Outputs(graph.op("Gather", model.assignment, nearest))

    def label(row: str) -> str:
        position = nearest_rows(model, graph, row, 1)[1]
        return graph.op("Gather", model.assignment.astype(float), position)

    labels = graph.op("Squeeze", graph.row_by_row(x, len(inputs), label, 1), [1])
    return Outputs(graph.op("Cast", labels, to=INT64))
