"""Opening a table: from a file or pasted text, whole or as a preview."""

import math
import re
from collections.abc import Collection, Generator, Mapping, Sequence
from dataclasses import dataclass, replace
from os import PathLike as OsPath
from typing import Any, TypedDict, Unpack

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike
from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.inference import typed_columns
from mlstudio.data.kinds import check_kind
from mlstudio.data.numbers import DECIMAL_MARKS
from mlstudio.data.options import ImportOptions
from mlstudio.data.readers.formats import read_batches, read_columns
from mlstudio.data.readers.raw import Batch, RawColumn, Reading
from mlstudio.data.readers.source import Source
from mlstudio.data.roles import guess_roles
from mlstudio.data.schema import Feature, Kind
from mlstudio.data.table import Column, Table

_PASTED = "Pasted"
_PREVIEW_EVIDENCE = 2000
"""A preview judges kinds and roles from this many rows, however few it shows."""


class Options(TypedDict, total=False):
    """The fields of :class:`ImportOptions`, as keywords."""

    encoding: str | None
    separator: str | None
    decimal: str | None
    header: int | None
    sheet: str | int | None
    day_first: bool | None


@dataclass(frozen=True)
class Preview:
    """What an import dialog shows. Either ``table`` or ``error`` is set."""

    table: Table | None
    options: ImportOptions
    """As given, with the guesses filled in. One that nothing in the file settles stays ``None``."""
    applicable: frozenset[str]
    """The names of the options that matter for this format."""
    sheets: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    """The first lines as they stand in the file."""
    error: Message | None = None


def read_table(
    path: PathLike,
    *,
    target: str | None = None,
    ignore: Collection[str] = (),
    kinds: Mapping[str, Kind] | None = None,
    like: Any = None,
    **options: Unpack[Options],
) -> Table:
    """Read a local file, guessing whatever is not given.

    ``kinds`` maps a column's name to "numeric", "categorical", "text" or "datetime". The options
    are ``encoding``, ``separator``, ``decimal``, ``header`` (a row number from 1, or 0 for none),
    ``sheet`` and ``day_first``. What was assumed is in the table's ``notices``.

    ``like`` is a trained model or its table. Where this file leaves open what 1.234 or 01/02/2024
    means, it is then read as the training file was.
    """
    reading = Reading(ImportOptions(**options))
    if like is not None:
        reading.conventions.trained = {column.name: column.notation for column in _columns_of(like)}
    return _table(Source.of_file(path, reading), reading, target, ignore, kinds)


def _columns_of(like: Any) -> Sequence[Column | Feature]:
    if isinstance(like, Table):
        return like.columns
    if not hasattr(type(like), "fitted_model"):
        raise InputError(msg("'like' must be a trained model, or the table that it learned from."))
    return like.fitted_model().features


def read_like(path: PathLike, features: Sequence[Feature]) -> Table:
    """Further rows for a model: what their file leaves open is read as in the training file."""
    reading = Reading(ImportOptions())
    reading.conventions.trained = {feature.name: feature.notation for feature in features}
    return _table(Source.of_file(path, reading), reading)


def read_text(
    text: str,
    *,
    name: str = _PASTED,
    target: str | None = None,
    ignore: Collection[str] = (),
    kinds: Mapping[str, Kind] | None = None,
    **options: Unpack[Options],
) -> Table:
    """Read text, such as cells copied from a spreadsheet, as :func:`read_table` reads a file."""
    reading = Reading(ImportOptions(**options))
    return _table(Source.of_text(text, name, reading), reading, target, ignore, kinds)


def untyped_batches(content: OsPath[str] | str, reading: Reading) -> Generator[Batch, None, None]:
    """The rows and columns of a file (a ``Path``) or of pasted text, as it spells them."""
    reading.keep_text, source = True, _source(content, reading)
    _take_given(reading)
    n_rows = 0
    for batch in read_batches(source, reading):
        if batch.columns and (height := len(batch.columns[0].cells)):
            n_rows += height
            yield replace(batch, columns=_named(batch.columns, reading)[0])
    if not n_rows:
        raise _no_rows(source)


def _source(content: OsPath[str] | str, reading: Reading) -> Source:
    if isinstance(content, str):
        return Source.of_text(content, _PASTED, reading)
    return Source.of_file(content, reading)


def _take_given(reading: Reading) -> None:
    options = reading.options
    if options.decimal is not None:
        reading.conventions.given["numeric"] = DECIMAL_MARKS.index(options.decimal)
    if options.day_first is not None:
        reading.conventions.given["datetime"] = 0 if options.day_first else 1


def _no_rows(source: Source) -> InputError:
    return InputError(msg("'{name}' has no rows of data.", name=source.name))


def preview(
    source: OsPath[str] | str, options: ImportOptions | None = None, rows: int = 100
) -> Preview:
    """The first rows of a file (a ``Path``) or of pasted text (a ``str``). It never refuses."""
    options = options or ImportOptions()
    reading = Reading(options, most_rows=max(rows, _PREVIEW_EVIDENCE))
    table = error = None
    try:
        table = _table(_source(source, reading), reading)
        shown = (replace(c, values=c.values.head(rows)) for c in table.columns)
        table = replace(table, columns=tuple(shown))
    except InputError as refusal:
        error = refusal.message
    guesses = {"encoding": "utf-8"} | reading.guessed
    if len(marks := reading.conventions.shown["numeric"]) == 1:
        guesses["decimal"] = DECIMAL_MARKS[min(marks)]
    if len(orders := reading.conventions.shown["datetime"]) == 1:
        guesses["day_first"] = min(orders) == 0
    unset = reading.applicable - {name for name, v in vars(options).items() if v is not None}
    filled: dict[str, Any] = {name: guesses.get(name) for name in unset}
    used = replace(options, **filled)
    return Preview(table, used, reading.applicable, reading.sheets, reading.lines, error)


def _table(
    source: Source,
    reading: Reading,
    target: str | None = None,
    ignore: Collection[str] = (),
    kinds: Mapping[str, Kind] | None = None,
) -> Table:
    kinds = kinds or {}
    for kind in kinds.values():
        check_kind(kind)
    reading.keep_text = frozenset(name for name, kind in kinds.items() if kind != "numeric")
    _take_given(reading)
    raws = read_columns(source, reading)
    if not raws or raws[0].cells.is_empty():
        raise _no_rows(source)
    raws, unnamed = _named(raws, reading)
    untyped = Table(tuple(Column(raw.cells) for raw in raws))
    for name in kinds:
        untyped.column(name)
    raws = [replace(raw, kind=kinds.get(raw.cells.name, raw.kind)) for raw in _one_target(raws)]
    columns = typed_columns(raws, reading.conventions, reading.notices)
    if _ends_in_sums(columns):
        reading.remark(
            msg("The last row holds the sums of the others; exclude it if it is a total.")
        )
    table = guess_roles(
        Table(columns, source.name, tuple(reading.notices)),
        target=target,
        ignore=[ignore] if isinstance(ignore, str) else ignore,
        unnamed=unnamed,
    )
    if table.target is not None and kinds.get(table.target.name) == "numeric":
        return replace(table, chosen_problem="regression")
    return table


def _ends_in_sums(columns: Sequence[Column]) -> bool:
    """A row of totals that has no label to be known by."""
    numeric = [c.values for c in columns[:30] if c.kind == "numeric" and c.values[-1]]
    sums = [v for v in numeric if math.isclose(2 * v[-1], v.sum(), rel_tol=1e-6)]
    return 2 * len(sums) >= len(numeric) and sum((v != 0).sum() - 2 for v in sums) > 3


def _one_target(raws: Sequence[RawColumn]) -> list[RawColumn]:
    further = [raw.cells.name for raw in raws if raw.role == "target"][1:]
    reason = msg("a further target")
    return [
        replace(raw, role="ignored", reason=reason) if raw.cells.name in further else raw
        for raw in raws
    ]


def _named(raws: Sequence[RawColumn], reading: Reading) -> tuple[list[RawColumn], set[str]]:
    """The columns under distinct names, and those names that stand for a blank in the header."""
    given = [re.sub(r"\s*[\r\n]\s*|\xa0", " ", raw.cells.name).strip() for raw in raws]
    taken, names, renamed = set(given), dict[str, None](), []
    copies: dict[str, int] = {}
    for position, wanted in enumerate(given, 1):
        name = stem = wanted or f"column_{position}"
        while name in names or (name != wanted and name in taken):
            copies[stem] = copies.get(stem, 1) + 1
            name = f"{stem}_{copies[stem]}"
        names[name] = None
        if wanted and name != wanted:
            renamed.append(name)
    if renamed:
        reading.remark(msg("Repeated names were numbered: {names}.", names=listing(renamed)))
    unnamed = {name for name, wanted in zip(names, given, strict=True) if not wanted and any(given)}
    return [raw.named(name) for raw, name in zip(raws, names, strict=True)], unnamed
