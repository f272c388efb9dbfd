"""Exporting a model in the format that a file's name asks for."""

from mlstudio.algorithms.base import Estimator
from mlstudio.core.files import PathLike, atomic_write, check_destination


def export(estimator: Estimator, path: PathLike) -> None:
    """Write a fitted estimator, with its preprocessing, as an ONNX graph."""
    model = estimator.fitted_model()
    check_destination(path, (), ".onnx")
    from mlstudio.exports.onnx.pipeline import to_onnx

    content = to_onnx(model, type(estimator).__name__)
    with atomic_write(path) as stream:
        stream.write(content)
