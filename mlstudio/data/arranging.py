"""Which rows of a table are listed, and in what order. The table itself is never rearranged."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.filtering import matching_rows
from mlstudio.data.kinds import with_kind
from mlstudio.data.spellings import in_slices, levels_of
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Bools, Longs

MOST_COPIED_CELLS = 1_000_000


@dataclass(frozen=True, eq=False)
class Query:
    text: str = ""
    """A filter, as :func:`matching_rows` reads it."""
    sort: str | None = None
    descending: bool = False
    within: Bools | None = None
    """The only rows to list."""

    @property
    def is_plain(self) -> bool:
        return not self.text and self.sort is None and self.within is None


@dataclass(frozen=True, eq=False)
class Arrangement:
    """The answer to a query. A position is a place in the list; a row is a place in the table."""

    table: Table
    query: Query
    rows: Longs | None = None
    """The row at each position. None stands for all rows in the table's order."""
    listed: Bools | None = None
    """Whether each row is listed, unless all are."""
    order: Longs | None = None
    """All rows, sorted; like ``matches``, it is kept for the next query."""
    matches: Bools | None = None
    fault: Message | None = None
    """Why the filter could not be read, and so was not applied."""

    def __len__(self) -> int:
        return len(self.table if self.rows is None else self.rows)

    def row_at(self, position: int) -> int:
        return position if self.rows is None else int(self.rows[position])

    def between(self, first: int, last: int) -> Bools:
        """For each row, whether it is listed at or between two positions."""
        start, stop = min(first, last), max(first, last) + 1
        if stop - start >= len(self):
            return np.ones(len(self.table), bool) if self.listed is None else self.listed
        chosen = np.zeros(len(self.table), bool)
        chosen[slice(start, stop) if self.rows is None else self.rows[start:stop]] = True
        return chosen

    def in_order(self, chosen: Bools) -> Longs:
        """The chosen rows as they are sorted, be they listed or not."""
        return np.flatnonzero(chosen) if self.order is None else self.order[chosen[self.order]]


def arranged(table: Table, query: Query, earlier: Arrangement | None = None) -> Arrangement:
    """Sort and filter, taking over from an earlier arrangement whatever still holds."""
    if earlier is None or not same_values(table, earlier.table):
        earlier = Arrangement(table, Query())
    order, matches, fault, was = earlier.order, earlier.matches, earlier.fault, earlier.query
    if query.text != was.text or table.excluded is not earlier.table.excluded:
        try:
            matches, fault = matching_rows(table, query.text) if query.text else None, None
        except InputError as error:
            matches, fault = None, error.message
    if query.sort is None:
        order = None
    elif (query.sort, query.descending) != (was.sort, was.descending):
        order = sort_order(table.column(query.sort), query.descending)
    result = Arrangement(table, query, order, None, order, matches, fault)
    if not (masks := [mask for mask in (matches, query.within) if mask is not None]):
        return result
    listed = masks[0] & masks[-1]
    return replace(result, rows=result.in_order(listed), listed=listed)


def same_values(table: Table, other: Table) -> bool:
    """Whether two tables differ at most in their roles and excluded rows."""
    return len(table.columns) == len(other.columns) and all(
        one.values is two.values for one, two in zip(table.columns, other.columns, strict=True)
    )


def sort_order(column: Column, descending: bool = False) -> Longs:
    """Equal values keep the table's order, and missing ones come last in both directions."""
    keys = column.values
    if column.kind == "categorical":
        keys = _text_keys(levels_of(keys)).rank("dense").gather(keys.to_physical())
    elif column.kind == "text":
        keys = _text_keys(keys)
    checkpoint()
    numbered = pl.DataFrame({"key": keys}).with_row_index("row")
    rows = numbered.sort("key", descending=descending, nulls_last=True, maintain_order=True)["row"]
    return rows.to_numpy().astype(np.int64)


def _text_keys(text: pl.Series) -> pl.Series:
    """Numbers if all of it spells numbers, so that 9 comes before 10; else lower case."""
    numbers = in_slices(text, lambda part: part.cast(pl.Float64, strict=False))
    if numbers.null_count() == text.null_count():
        return numbers
    return in_slices(text, lambda part: part.str.to_lowercase())


def tab_separated(arrangement: Arrangement, chosen: Bools) -> str:
    """The chosen rows below their column names, as spreadsheets paste them."""
    rows, columns = arrangement.in_order(chosen), arrangement.table.columns
    if len(rows) * len(columns) > MOST_COPIED_CELLS:
        raise InputError(msg("At most {n:,} cells can be copied at once.", n=MOST_COPIED_CELLS))
    cells = [with_kind(Column(column.values.gather(rows)), "text").values for column in columns]
    return pl.DataFrame(cells).write_csv(separator="\t")


def with_excluded(table: Table, rows: Bools, excluded: bool) -> Table:
    """Keep rows out of training, or let them in again."""
    before = np.zeros(len(table), bool) if table.excluded is None else table.excluded
    after = before | rows if excluded else before & ~rows
    return replace(table, excluded=after if after.any() else None)
