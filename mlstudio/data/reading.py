"""Opening a table."""

import io
from collections.abc import Collection, Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike
from mlstudio.core.messages import Message, msg
from mlstudio.data.kinds import categorical, with_kind
from mlstudio.data.options import ImportOptions
from mlstudio.data.roles import guess_roles
from mlstudio.data.schema import Kind
from mlstudio.data.table import Column, Table


@dataclass(frozen=True)
class Preview:
    """What an import dialog shows. Either ``table`` or ``error`` is set."""

    table: Table | None
    options: ImportOptions
    """As given, with the guesses filled in."""
    applicable: frozenset[str]
    """The names of the options that matter for this format."""
    sheets: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    error: Message | None = None


def read_table(path: PathLike, **options: Any) -> Table:
    return read_text(_text(path), name=Path(path).name, **options)


def read_text(
    text: str,
    *,
    name: str = "Pasted",
    target: str | None = None,
    ignore: Collection[str] = (),
    kinds: Mapping[str, Kind] | None = None,
    **options: Any,
) -> Table:
    cells = _cells(text, ImportOptions(**options))
    table = Table(tuple(_typed(series) for series in cells), name)
    for column, kind in (kinds or {}).items():
        table = table.with_column(with_kind(table.column(column), kind))
    return guess_roles(table, target=target, ignore=ignore)


def read_cells(path: PathLike, options: ImportOptions | None = None) -> pl.DataFrame:
    return _cells(_text(path), options or ImportOptions())


def preview(source: Path | str, options: ImportOptions | None = None, rows: int = 100) -> Preview:
    """The first rows of a file (a ``Path``) or of pasted text (a ``str``)."""
    options = options or ImportOptions()
    text = source if isinstance(source, str) else _text(source)
    lines = tuple(text.splitlines()[: rows + 1])
    table = read_text("\n".join(lines), **vars(options))
    options = replace(options, separator=options.separator or max(",;\t", key=lines[0].count))
    return Preview(table, options, frozenset({"separator", "header"}), lines=lines)


def _text(path: PathLike) -> str:
    try:
        return Path(path).read_text(encoding="utf-8-sig")
    except (OSError, ValueError) as error:
        raise InputError(msg("Cannot read '{path}': {cause}.", path=path, cause=error)) from error


def _cells(text: str, options: ImportOptions) -> pl.DataFrame:
    first = text.partition("\n")[0]
    separator = options.separator or max(",;\t", key=first.count)
    header = options.header != 0 and not first[:1].isdigit()
    return pl.read_csv(
        io.StringIO(text.strip("\n")), separator=separator, has_header=header, infer_schema=False
    )


def _typed(cells: pl.Series) -> Column:
    text = cells.str.strip_chars().replace(["", "?"], None)
    numbers = text.replace("NA", None).cast(pl.Float64, strict=False)
    if numbers.count() == text.replace("NA", None).count():
        return Column(numbers)
    distinct = text.n_unique()
    return Column(text if distinct > max(20, 0.6 * text.count()) else categorical(text))
