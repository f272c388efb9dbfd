"""Writing a file so that it is either whole or untouched."""

import os
import secrets
import shutil
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import BinaryIO

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg

PathLike = str | os.PathLike[str]


def expanded(path: PathLike) -> Path:
    """With ``~`` as the home folder. A name that only starts with it, as "~old.csv", stays."""
    return Path(os.path.expanduser(path))  # noqa: PTH111 (Path's own raises for such a name)


@contextmanager
def atomic_write(path: PathLike) -> Iterator[BinaryIO]:
    """Write beside the destination, and move into place only when all is on disk."""
    destination = expanded(path).resolve()
    draft = destination.parent / f".mlstudio-{secrets.token_hex(6)}.tmp"
    try:
        with draft.open("xb") as stream:
            if destination.is_file():
                shutil.copymode(destination, draft)
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
        draft.replace(destination)
    except OSError as error:
        cause = error.strerror or str(error)
        raise InputError(msg("Cannot write '{path}': {cause}.", path=path, cause=cause)) from error
    finally:
        if draft.exists():
            draft.unlink()


def write_bytes(path: PathLike, content: bytes) -> None:
    with atomic_write(path) as stream:
        stream.write(content)


def check_destination(path: PathLike, sources: Iterable[PathLike], suffix: str = "") -> None:
    """Refuse before the work rather than after. A result never replaces what it is made from."""
    destination = expanded(path)
    if suffix and destination.suffix.lower() != suffix:
        raise InputError(
            msg("Cannot write '{path}': the name must end in {end}.", path=path, end=suffix)
        )
    if not os.path.isdir(destination.parent):  # noqa: PTH112 (Path's own can raise)
        raise InputError(msg("Cannot write '{path}': its folder does not exist.", path=path))
    for source in sources:
        with suppress(OSError):
            if destination.samefile(expanded(source)):
                template = "'{path}' is a file that the result is made from; choose another name."
                raise InputError(msg(template, path=path))
