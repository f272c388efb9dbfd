"""The model file: an estimator's settings and its fitted model. docs/formats.md describes it."""

import zipfile
import zlib
from pathlib import Path

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, atomic_write
from mlstudio.core.messages import Message, msg
from mlstudio.exports.archive import ArchiveReader, DamagedError, write_archive
from mlstudio.models.fitted import FittedModel

SUFFIX = ".mls"
FORMAT = "mlstudio model"
VERSION = 1

_DAMAGE = (
    zipfile.BadZipFile,
    zlib.error,
    ArithmeticError,
    AttributeError,
    EOFError,
    LookupError,
    MemoryError,
    RuntimeError,
    TypeError,
    ValueError,
)


def save(estimator: Estimator, path: PathLike) -> None:
    """Write a fitted estimator, with its preprocessing. An earlier file survives a failure."""
    model = estimator.fitted_model()
    settings = {
        name: None if isinstance(value, np.random.RandomState | np.random.Generator) else value
        for name, value in estimator.get_params().items()
    }
    document = {"format": FORMAT, "version": VERSION, "algorithm": type(estimator).__name__}
    with atomic_write(path) as stream:
        write_archive(stream, document | {"settings": settings, "model": model})


def load(path: PathLike) -> Estimator:
    """Open a model file as a fitted estimator."""
    try:
        with zipfile.ZipFile(Path(path).expanduser()) as archive:
            return _estimator(ArchiveReader(archive), _too_new(path))
    except InputError:
        raise
    except OSError as error:
        cause = error.strerror or str(error)
        raise InputError(msg("Cannot open '{path}': {cause}.", path=path, cause=cause)) from error
    except _DAMAGE as error:
        template = "'{path}' is not an mlstudio model file, or it is damaged."
        raise InputError(msg(template, path=path)) from error


def _too_new(path: PathLike) -> Message:
    return msg("'{path}' was saved by a newer mlstudio; upgrade to open it.", path=path)


def _estimator(reader: ArchiveReader, too_new: Message) -> Estimator:
    document = reader.document
    if document["format"] != FORMAT or document["version"] < 1:
        raise DamagedError
    algorithm = next((a for a in ALGORITHMS if a.__name__ == document["algorithm"]), None)
    if document["version"] > VERSION or algorithm is None:
        raise InputError(too_new)
    settings = reader.untyped(document["settings"])
    if not set(settings) <= set(algorithm().get_params()):
        raise InputError(too_new)
    model = reader.typed(document["model"], FittedModel)
    if model.target.problem != algorithm.problem or not model.is_sound():
        raise DamagedError
    return algorithm(**settings).with_model(model)
