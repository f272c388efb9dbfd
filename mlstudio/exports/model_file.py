"""The model file: an estimator's settings and its fitted model. docs/formats.md describes it."""

from pathlib import Path
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, atomic_write
from mlstudio.core.messages import Message, msg
from mlstudio.exports.archive import ArchiveReader, DamagedError, open_archive, write_archive
from mlstudio.models.fitted import FittedModel

SUFFIX = ".mls"
FORMAT = "mlstudio model"
VERSION = 1


def save(estimator: Estimator, path: PathLike) -> None:
    """Write a fitted estimator, with its preprocessing. An earlier file survives a failure."""
    model = estimator.fitted_model()
    if Path(path).suffix.lower() in (".onnx", ".py"):
        template = "'{path}' is the name of an export; save the model as .mls, and export that."
        raise InputError(msg(template, path=path))
    settings = stored_settings(estimator)
    document = {"format": FORMAT, "version": VERSION, "algorithm": type(estimator).__name__}
    with atomic_write(path) as stream:
        write_archive(stream, document | {"settings": settings, "model": model})


def stored_settings(estimator: Estimator) -> dict[str, Any]:
    """A setting that is itself an estimator is stored as its class's name and its own settings."""
    settings = estimator.get_params(deep=False)
    for name, value in settings.items():
        if isinstance(value, np.random.RandomState | np.random.Generator):
            settings[name] = None
        elif isinstance(value, Estimator):
            settings[name] = {"algorithm": type(value).__name__, "settings": stored_settings(value)}
    return settings


def load(path: PathLike) -> Estimator:
    """Open a model file as a fitted estimator."""
    damaged = msg("'{path}' is not an mlstudio model file, or it is damaged.", path=path)
    with open_archive(path, damaged) as reader:
        return _estimator(reader, newer_file(path))


def newer_file(path: PathLike) -> Message:
    return msg("'{path}' was saved by a newer mlstudio; upgrade to open it.", path=path)


def _estimator(reader: ArchiveReader, too_new: Message) -> Estimator:
    document = reader.document
    reader.check_format(FORMAT, VERSION, too_new)
    estimator = with_settings(document["algorithm"], reader.untyped(document["settings"]), too_new)
    model = reader.typed(document["model"], FittedModel)
    if model.target.problem != estimator.problem or not model.is_sound():
        raise DamagedError
    return estimator.with_model(model)


def with_settings(name: str, settings: dict[str, Any], too_new: Message) -> Estimator:
    algorithm = next((a for a in ALGORITHMS if a.__name__ == name), None)
    if algorithm is None or not set(settings) <= set(algorithm().get_params()):
        raise InputError(too_new)
    for setting, value in settings.items():
        if isinstance(value, dict) and Estimator in algorithm.parameter(setting).also:
            settings[setting] = with_settings(value["algorithm"], value["settings"], too_new)
    return algorithm(**settings)
