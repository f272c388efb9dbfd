"""The nearest centre."""

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import Graph, Outputs, translate
from mlstudio.models.prototypes import Prototypes


@translate.register
def _(model: Prototypes, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    """Distances come from differences, as in the kernel, so that large offsets cost no digits."""
    squares = [
        graph.op("ReduceSumSquare", graph.op("Sub", x, centre), [1]) for centre in model.centres
    ]
    return Outputs(graph.op("ArgMin", graph.op("Concat", *squares, axis=1), axis=1, keepdims=0))
