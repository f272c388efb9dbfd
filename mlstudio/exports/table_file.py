"""Writing rows as CSV, xlsx or Parquet, a batch at a time."""

import codecs
import io
import json
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import BinaryIO

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, atomic_write
from mlstudio.core.messages import listing, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.numbers import as_whole
from mlstudio.data.table import Table
from mlstudio.exports import sheet

SUFFIXES = (".csv", ".xlsx", ".parquet")

_MOVED_BYTES = 2**23
_FORMULA = r"^[=+\-@\t\r]"
_HARMLESS = r"^[+\-]*[\d\s.,%$€£¥]*([eE][+\-]?\d+)?$"


def as_plain_cell(text: str) -> str:
    """A spreadsheet would run text such as ``=1+1``; a leading apostrophe keeps it text."""
    return f"'{text}" if re.match(_FORMULA, text) and not re.match(_HARMLESS, text) else text


def _as_text(cells: pl.Series) -> pl.Series:
    """:func:`as_plain_cell` for a whole column."""
    cells = cells.cast(pl.String)
    risky = cells.str.contains(_FORMULA)
    if not risky.any():
        return cells
    risky = (risky & ~cells.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)


def format_of(path: PathLike) -> str:
    """The suffix, if it is one that rows can be written as."""
    if (suffix := Path(path).suffix.lower()) not in SUFFIXES:
        template = "Cannot write '{path}': the name must end in one of {ends}."
        raise InputError(msg(template, path=path, ends=listing(SUFFIXES)))
    return suffix


def write_rows(rows: pl.DataFrame, path: PathLike) -> None:
    """As CSV, whatever the name."""
    with atomic_write(path) as stream:
        _write_csv([rows], stream)


def write_batches(batches: Iterable[pl.DataFrame], path: PathLike) -> int:
    """Write frames of one schema in the format that the name asks for, and count their rows."""
    suffix, n_rows = format_of(path), 0

    def counted() -> Iterator[pl.DataFrame]:
        nonlocal n_rows
        for batch in batches:
            checkpoint()
            n_rows += len(batch)
            if suffix == ".xlsx":
                sheet.check_shape(n_rows, batch.width)
            yield batch if suffix == ".parquet" else pl.DataFrame(list(map(_flat, batch)))

    with atomic_write(path) as stream:
        if suffix == ".csv":
            _write_csv(counted(), stream)
            return n_rows
        with _spooled(counted(), Path(stream.name).parent) as parts:
            if suffix == ".xlsx":
                sheet.write_sheet(map(pl.read_ipc, parts), n_rows, stream, parts[0].parent)
            else:
                pl.scan_ipc(parts, glob=False, hive_partitioning=False).sink_parquet(stream)
    return n_rows


@contextmanager
def _spooled(batches: Iterable[pl.DataFrame], beside: Path) -> Iterator[list[Path]]:
    """The batches in files of their own. The system's folder for such files may be in memory."""
    with TemporaryDirectory(".tmp", ".mlstudio-", beside) as folder:
        parts: list[Path] = []
        try:
            for batch in batches:
                parts.append(Path(folder, f"{len(parts)}.arrow"))
                batch.write_ipc(parts[-1], compression="lz4")
            yield parts
        except pl.exceptions.ComputeError as error:  # How polars passes on a full disk.
            raise OSError(str(error)) from error


def _flat(cells: pl.Series) -> pl.Series:
    """In a type that a cell can hold: lists as JSON, bytes in hex, and durations in seconds."""
    if cells.dtype.is_nested():
        spelled = [
            None if cell is None else json.dumps(cell, ensure_ascii=False, default=str)
            for cell in cells.to_list()
        ]
        return pl.Series(cells.name, spelled, pl.String)
    if cells.dtype == pl.Binary:
        return cells.bin.encode("hex")
    if cells.dtype == pl.Duration:
        return cells.dt.total_microseconds() / 1e6
    if isinstance(cells.dtype, pl.Datetime) and cells.dtype.time_zone:
        return cells.dt.to_string("%F %T%.f%:z")
    return cells


def _write_csv(batches: Iterable[pl.DataFrame], stream: BinaryIO) -> None:
    """With a byte order mark if there is any text beyond ASCII, which Excel misreads without."""
    marked = False
    for position, rows in enumerate(batches):
        is_text = [isinstance(t, pl.String | pl.Enum | pl.Categorical) for t in rows.dtypes]
        columns = [_as_text(c) if text else c for c, text in zip(rows, is_text, strict=True)]
        text = io.BytesIO()
        if position == 0:
            header = pl.DataFrame([_as_text(pl.Series(rows.columns)).to_list()], orient="row")
            header.write_csv(text, include_header=False)
        pl.DataFrame(columns).write_csv(text, include_header=False, datetime_format="%F %T%.f")
        content = text.getvalue()
        if not marked and (marked := not content.isascii()):
            _prepend(codecs.BOM_UTF8, stream)
        stream.write(content)


def _prepend(start: bytes, stream: BinaryIO) -> None:
    """Move what was written along, from its end backwards, to make room."""
    end = stream.tell()
    stream.flush()
    with Path(stream.name).open("rb", buffering=0) as written:
        for stop in range(end, 0, -_MOVED_BYTES):
            checkpoint()
            first = written.seek(max(0, stop - _MOVED_BYTES))
            stream.seek(first + len(start))
            stream.write(written.read(stop - first))
    stream.seek(0)
    stream.write(start)
    stream.seek(end + len(start))


def save_table(table: Table, path: PathLike) -> None:
    write_rows(pl.DataFrame([as_whole(values) for values in table.to_polars()]), path)
