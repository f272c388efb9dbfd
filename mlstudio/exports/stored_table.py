"""A table in a project file: its cells as Parquet, and all else as plain fields."""

import io
import math
from dataclasses import dataclass, field
from typing import Any, Literal

import polars as pl

from mlstudio.core.messages import Message, msg
from mlstudio.data.chosen import NOT_CHOSEN
from mlstudio.data.dates import MOMENT
from mlstudio.data.limits import check_memory, check_shape
from mlstudio.data.schema import Kind, Notation
from mlstudio.data.table import Column, Role, Table
from mlstudio.exports.archive import DamagedError
from mlstudio.kernels.arrays import Bools

Search = Literal["all rows", "training rows"]
_SEARCHES: dict[Search, Message] = {"all rows": NOT_CHOSEN[0], "training rows": NOT_CHOSEN[1]}


@dataclass(frozen=True)
class StoredKind:
    kind: Kind
    levels: tuple[str, ...] = ()


@dataclass(frozen=True)
class StoredColumn:
    name: str
    values: StoredKind
    role: Role
    original: StoredKind | None = None
    """Before the user changed its kind."""
    reason: str | None = None
    rejected_on: Search | None = None
    """The rows on which a feature search left it out."""
    notation: Notation = field(default_factory=Notation)


@dataclass(frozen=True)
class StoredTable:
    name: str
    rows: int
    columns: tuple[StoredColumn, ...]
    notices: tuple[str, ...] = ()
    target_guessed: bool = False
    problem: Literal["classification", "regression", "clustering"] | None = None
    excluded: Bools | None = None


def sentence(text: str) -> Message:
    """Files hold finished sentences, as a template from a file could ask for anything."""
    return msg("{text}", text=text)


def describe(table: Table) -> StoredTable:
    return StoredTable(
        table.name,
        len(table),
        tuple(map(_described, table.columns)),
        tuple(map(str, table.notices)),
        table.target_guessed,
        table.chosen_problem,
        table.excluded,
    )


def _described(column: Column) -> StoredColumn:
    original = _original(column)
    search = next((name for name, why in _SEARCHES.items() if why == column.reason), None)
    return StoredColumn(
        column.name,
        StoredKind(column.kind, column.levels),
        column.role,
        None if original is None else StoredKind(original.kind, original.levels),
        str(column.reason) if column.reason and not search else None,
        search,
        column.notation,
    )


def _original(column: Column) -> Column | None:
    before, after = column.conversion or (None, None)
    return (
        None if before is None or after is not column.values or before is after else Column(before)
    )


def series_of(table: Table) -> dict[str, pl.Series]:
    """Named by position, as Parquet readers give some names a meaning."""
    series = {}
    for place, column in enumerate(table.columns):
        series[str(place)] = column.values
        if original := _original(column):
            series[f"{place} original"] = original.values
    return series


class _Pieces(io.RawIOBase):
    """A growing ``BytesIO`` copies all that it holds under the GIL, which pauses the window."""

    def __init__(self) -> None:
        self.pieces: list[bytes] = []

    def write(self, piece: Any) -> int:
        self.pieces.append(bytes(piece))
        return len(piece)


def cells_of(table: Table) -> bytes:
    stream: Any = _Pieces()
    frame = pl.DataFrame([values.alias(name) for name, values in series_of(table).items()])
    frame.write_parquet(stream, compression="zstd", compression_level=1, statistics=False)
    return b"".join(stream.pieces)


def rebuild(stored: StoredTable, cells: bytes) -> Table:
    """The table, if it keeps every promise that :class:`Table` and :class:`Column` make."""
    check_shape(stored.rows, len(stored.columns))
    check_memory(stored.rows, len(stored.columns))
    try:
        scan = pl.scan_parquet(io.BytesIO(cells))
        n_rows, n_series = scan.select(pl.len()).collect().item(), len(scan.collect_schema())
        if n_rows != stored.rows or n_series > 2 * len(stored.columns):
            raise DamagedError
        series = scan.collect().to_dict()
        columns = tuple(_column(c, str(place), series) for place, c in enumerate(stored.columns))
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise DamagedError from error
    if (
        len({column.name for column in columns}) != len(columns)
        or not columns
        or sum(column.role == "target" for column in columns) > 1
        or (stored.excluded is not None and len(stored.excluded) != stored.rows)
    ):
        raise DamagedError
    notices = tuple(map(sentence, stored.notices))
    return Table(
        columns, stored.name, notices, stored.target_guessed, stored.problem, stored.excluded
    )


def _column(stored: StoredColumn, place: str, series: dict[str, pl.Series]) -> Column:
    values, conversion = _checked(series[place], stored.values).alias(stored.name), None
    if stored.original:
        original = _checked(series[f"{place} original"], stored.original)
        conversion = original.alias(stored.name), values
    reason = None if stored.reason is None else sentence(stored.reason)
    if stored.rejected_on:
        reason = _SEARCHES[stored.rejected_on]
    return Column(values, stored.role, reason, conversion, stored.notation)


def _checked(values: pl.Series, stored: StoredKind) -> pl.Series:
    if stored.kind == "categorical":
        levels = pl.Enum(stored.levels)
        values = values if values.dtype == levels else values.cast(pl.String).cast(levels)
        highest = values.to_physical().max()
        sound = highest is None or highest in range(len(stored.levels))
    elif stored.kind == "numeric":
        sound = values.dtype == pl.Float64 and (
            math.isfinite(values.sum()) or values.is_finite().all()
        )
    else:
        sound = values.dtype == (pl.String if stored.kind == "text" else MOMENT)
    if not sound:
        raise DamagedError
    return values.rechunk()
