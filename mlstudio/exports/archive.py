"""A zip of one JSON document and NumPy arrays, written from dataclasses and read by their types.

Reading builds only the types that the annotations name, so a file cannot run code.
"""

import io
import json
import math
import types
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import fields, is_dataclass
from functools import cache
from typing import Annotated, Any, BinaryIO, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, expanded
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.models.base import MODEL_TYPES, Model

DOCUMENT = "model.json"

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


class DamagedError(ValueError):
    """The content does not have the form that its types require."""


@cache
def _stored_fields(dataclass: type) -> dict[str, Any]:
    hints = get_type_hints(dataclass, include_extras=True)
    return {f.name: hints[f.name] for f in fields(dataclass) if f.metadata.get("stored", True)}


def _entry(name: str, compression: int = zipfile.ZIP_STORED) -> zipfile.ZipInfo:
    """An entry without a time stamp, so that one model always gives the same bytes."""
    entry = zipfile.ZipInfo(name)
    entry.compress_type, entry.external_attr = compression, 0o644 << 16
    return entry


def write_archive(
    stream: BinaryIO,
    document: dict[str, Any],
    name: str = DOCUMENT,
    files: dict[str, bytes] | None = None,
) -> None:
    with zipfile.ZipFile(stream, "w") as archive:
        plain = {key: _plain(value, archive) for key, value in document.items()}
        for file, content in (files or {}).items():
            archive.writestr(_entry(file), content)
        text = json.dumps(plain, ensure_ascii=False, allow_nan=False)
        archive.writestr(_entry(name, zipfile.ZIP_DEFLATED), text)


def _plain(value: Any, archive: zipfile.ZipFile) -> Any:
    if isinstance(value, np.ndarray):
        checkpoint()
        name = f"arrays/{len(archive.filelist)}.npy"
        with archive.open(_entry(name), "w", force_zip64=True) as member:
            np.save(member, value, allow_pickle=False)
        return {"array": name}
    if is_dataclass(value):
        kind: Any = type(value)
        tag = {"type": value.stored_as} if isinstance(value, Model) else {}
        return tag | {n: _plain(getattr(value, n), archive) for n in _stored_fields(kind)}
    if isinstance(value, dict):
        return {"pairs": _plain(list(value.items()), archive)}
    if isinstance(value, tuple | list):
        return [_plain(item, archive) for item in value]
    value = value.item() if isinstance(value, np.generic) else value
    return {"float": str(value)} if isinstance(value, float) and not math.isfinite(value) else value


class ArchiveReader:
    def __init__(self, archive: zipfile.ZipFile, name: str = DOCUMENT) -> None:
        unpacked = sum(entry.file_size for entry in archive.infolist())
        require_memory(2 * unpacked, msg("Opening this file"), msg("close other programs"))
        self._archive = archive
        self.document = json.loads(archive.read(name))

    def file(self, name: str) -> bytes:
        return self._archive.read(name)

    def check_format(self, name: str, version: int, too_new: Message) -> None:
        if self.document["format"] != name or self.document["version"] < 1:
            raise DamagedError
        if self.document["version"] > version:
            raise InputError(too_new)

    def untyped(self, plain: Any) -> Any:
        """A value of no declared type, such as a setting. Lists come back as tuples."""
        match plain:
            case {"array": name}:
                return np.load(io.BytesIO(self._archive.read(name)), allow_pickle=False)
            case {"float": text}:
                return float(text)
            case {"pairs": pairs}:
                return dict(self.untyped(pairs))
            case list():
                return tuple(map(self.untyped, plain))
        return plain

    def typed(self, plain: Any, expected: Any) -> Any:
        origin, arguments = get_origin(expected), get_args(expected)
        if isinstance(expected, type) and is_dataclass(expected):
            return self._instance(plain, expected)
        if origin is tuple and isinstance(plain, list):
            return tuple(self.typed(item, arguments[0]) for item in plain)
        if origin in (Union, types.UnionType):
            if type(plain) in arguments:
                return plain
            return self.typed(plain, arguments[0])
        value = self.untyped(plain)
        if origin is Annotated:
            fits = isinstance(value, np.ndarray) and arguments[1].matches(value)
        elif origin is Literal:
            fits = value in arguments
        elif expected is float and type(value) is int:
            return float(value)
        else:
            fits = type(value) is expected and (expected is not int or abs(value) < 2**63)
        if not fits:
            raise DamagedError
        return value

    def _instance(self, plain: dict[str, Any], expected: type) -> Any:
        actual: Any = MODEL_TYPES[plain["type"]] if issubclass(expected, Model) else expected
        if not issubclass(actual, expected):
            raise DamagedError
        # A field that a later release added is absent from older files, and takes its default.
        known = _stored_fields(actual)
        return actual(**{n: self.typed(plain[n], hint) for n, hint in known.items() if n in plain})


@contextmanager
def open_archive(path: PathLike, damaged: Message, name: str = DOCUMENT) -> Iterator[ArchiveReader]:
    """Whatever goes wrong with the content while it is open becomes the one refusal."""
    try:
        with zipfile.ZipFile(expanded(path)) as archive:
            yield ArchiveReader(archive, name)
    except InputError:
        raise
    except OSError as error:
        cause = error.strerror or str(error)
        raise InputError(msg("Cannot open '{path}': {cause}.", path=path, cause=cause)) from error
    except _DAMAGE as error:
        raise InputError(damaged) from error
