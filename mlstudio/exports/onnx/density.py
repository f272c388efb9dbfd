"""The cluster of the nearest core row in reach, or else noise."""

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import DOUBLE, INT64, Graph, Outputs, translate
from mlstudio.exports.onnx.neighbours import nearest_rows
from mlstudio.models.base import NOISE
from mlstudio.models.density import Density


@translate.register
def _(model: Density, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    def label(row: str) -> str:
        if not len(model.rows):
            return graph.op("Cast", np.array([NOISE]), to=DOUBLE)
        span, position = nearest_rows(model, graph, row, 1)
        in_reach = graph.op("LessOrEqual", span, model.finder.span_of(model.eps))
        own = graph.op("Gather", model.labels.astype(float), position)
        return graph.op("Where", in_reach, own, float(NOISE))

    labels = graph.op("Squeeze", graph.row_by_row(x, len(inputs), label, 1), [1])
    return Outputs(graph.op("Cast", labels, to=INT64))
