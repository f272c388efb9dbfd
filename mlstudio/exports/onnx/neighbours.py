"""The nearest training rows and their vote, with the application's order of operations."""

import numpy as np

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import DOUBLE, Graph, Outputs, translate
from mlstudio.models.finder import Remembering
from mlstudio.models.neighbours import FARTHEST, Neighbours


def nearest_rows(model: Remembering, graph: Graph, row: str, k: int) -> tuple[str, str]:
    """The spans to one row's k nearest, and their positions. Ties go to the earlier row."""
    gaps = graph.op("Sub", model.rows.T, graph.op("Unsqueeze", row, [1]))
    terms = graph.op("Abs", gaps) if model.metric == "manhattan" else graph.op("Mul", gaps, gaps)
    spans = _sum_in_order(graph, terms)
    graph.op("TopK", spans, [k], largest=0)
    graph.nodes[-1].output.append(graph.name("positions"))
    nearest, positions = graph.nodes[-1].output
    return nearest, positions


def _sum_in_order(graph: Graph, terms: str) -> str:
    """Down the first axis. ReduceSum may add in any order, which would break ties otherwise."""
    return graph.op("Gather", graph.op("CumSum", terms, 0), -1)


@translate.register
def _(model: Neighbours, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    def tally(row: str) -> str:
        spans, positions = nearest_rows(model, graph, row, model.k)
        weights = graph.op("Unsqueeze", _weights(model, graph, spans), [1])
        said = graph.op("Gather", model.answers[:, None], positions)
        if model.n_classes:
            is_class = graph.op("Equal", said, np.arange(model.n_classes, dtype=float))
            said = graph.op("Cast", is_class, to=DOUBLE)
        sums = _sum_in_order(graph, graph.op("Mul", said, weights))
        return graph.op("Div", sums, _sum_in_order(graph, weights))

    shares = graph.row_by_row(x, len(inputs), tally, max(1, model.n_classes))
    if model.n_classes:
        return Outputs(graph.first_largest(shares), shares)
    return Outputs(graph.op("Squeeze", shares, [1]))


def _weights(model: Neighbours, graph: Graph, spans: str) -> str:
    if model.weighting == "uniform":
        return graph.tensor(np.ones(model.k))
    spans = graph.op("Min", spans, FARTHEST)
    distances = spans if model.metric == "manhattan" else graph.op("Sqrt", spans)
    first, last = graph.op("Gather", distances, [0]), graph.op("Gather", distances, [-1])
    if model.weighting == "distance":
        exact = graph.op("Cast", graph.op("Equal", distances, 0.0), to=DOUBLE)
        inverse = graph.op("Reciprocal", distances)
        return graph.op("Where", graph.op("Equal", first, 0.0), exact, inverse)
    falling = graph.op("Div", graph.op("Sub", last, distances), graph.op("Sub", last, first))
    return graph.op("Where", graph.op("Equal", first, last), 1.0, falling)
