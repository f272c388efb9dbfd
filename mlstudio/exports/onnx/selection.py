"""The chosen columns, and the model that takes them."""

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.exports.onnx.pipeline import translated
from mlstudio.models.selection import Selection


@translate.register
def _(model: Selection, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    chosen = graph.op("Gather", x, np.flatnonzero(model.support), axis=1)
    return translated(model.learned, graph, chosen, model.chosen(inputs))
