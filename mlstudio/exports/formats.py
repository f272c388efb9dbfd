"""Exporting a model in the format that a file's name asks for."""

from pathlib import Path

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, atomic_write
from mlstudio.core.messages import msg


def export(estimator: Estimator, path: PathLike) -> None:
    """Write a fitted estimator, with its preprocessing, as an ONNX graph."""
    model = estimator.fitted_model()
    if Path(path).suffix.lower() != ".onnx":
        raise InputError(msg("Cannot export to '{path}': the name must end in .onnx.", path=path))
    from mlstudio.exports.onnx.pipeline import to_onnx

    content = to_onnx(model, type(estimator).__name__)
    with atomic_write(path) as stream:
        stream.write(content)
