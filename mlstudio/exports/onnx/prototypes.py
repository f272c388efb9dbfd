"""The nearest centre."""

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.kernels.arrays import Matrix
from mlstudio.models.prototypes import Prototypes


def squared_distances(graph: Graph, x: str, centres: Matrix) -> str:
    """They come from differences, as in the kernel, so that large offsets cost no digits."""
    squares = [graph.op("ReduceSumSquare", graph.op("Sub", x, centre), [1]) for centre in centres]
    return graph.op("Concat", *squares, axis=1)


@translate.register
def _(model: Prototypes, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    squares = squared_distances(graph, x, model.centres)
    return Outputs(graph.op("ArgMin", squares, axis=1, keepdims=0))
