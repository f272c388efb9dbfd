"""The factors of naive Bayes, added up as logarithms."""

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import INT64, Graph, Outputs, translate
from mlstudio.exports.onnx.scored import from_scores
from mlstudio.kernels.bayes import FURTHEST
from mlstudio.models.bayes import NaiveBayes


@translate.register
def _(model: NaiveBayes, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    """The factors are added in the kernel's order, so that ties fall the same way."""
    logs = model.logs
    gaps = graph.op("IsNaN", graph.op("Gather", x, [0], axis=1))
    scores = graph.op("Add", graph.op("Where", gaps, 0.0, 0.0), logs.priors)
    for at, column in enumerate(logs.numeric):
        value = graph.op("Gather", x, [column], axis=1)
        z = graph.op("Mul", graph.op("Sub", value, logs.means[:, at]), logs.precisions[:, at])
        density = graph.op(
            "Sub", logs.peaks[:, at], graph.op("Min", graph.op("Mul", z, z), FURTHEST)
        )
        scores = graph.op("Add", scores, graph.op("Where", graph.op("IsNaN", value), 0.0, density))
    for at, column in enumerate(logs.categorical):
        table = logs.table[logs.starts[at] : logs.starts[at + 1]]
        code = graph.op("Gather", x, column, axis=1)
        row = graph.op("Where", graph.op("IsNaN", code), float(len(table)), code)
        with_blank = np.vstack([table, np.zeros(len(logs.priors))])
        scores = graph.op(
            "Add", scores, graph.op("Gather", with_blank, graph.op("Cast", row, to=INT64))
        )
    return from_scores(model, graph, scores)
