"""Finding the header and the first row of data among the first rows of a file or sheet."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise, takewhile

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dates import is_date
from mlstudio.data.numbers import is_number
from mlstudio.data.readers.raw import Reading
from mlstudio.data.spellings import MISSING_AMONG_VALUES

HEAD_ROWS = 200
_JUDGED_COLUMNS = 200
_RULE = re.compile(r"[-=:+_]{3,}")


def is_value(cell: str) -> bool:
    """Whether this is a number or a date."""
    return is_number(cell) or is_date(cell)


@dataclass
class Row:
    number: int
    """The line or row of the sheet on which it starts, counted from 1."""
    cells: list[str]
    n_lines: int = 1

    @cached_property
    def filled(self) -> dict[int, str]:
        return {i: text for i, cell in enumerate(self.cells) if (text := cell.strip())}

    @cached_property
    def known(self) -> dict[int, str]:
        return {
            i: cell
            for i, cell in self.filled.items()
            if i < _JUDGED_COLUMNS and cell.lower() not in MISSING_AMONG_VALUES
        }

    @cached_property
    def values(self) -> set[int]:
        return {i for i, cell in self.known.items() if is_value(cell)}

    @property
    def words(self) -> set[int]:
        return self.known.keys() - self.values

    @property
    def next_number(self) -> int:
        return self.number + self.n_lines


@dataclass(frozen=True)
class Layout:
    header: Row | None
    start: int
    """The number of the first line that may hold data."""
    valued: frozenset[int] = frozenset()
    """The columns that hold numbers or dates."""


def find_layout(head: Sequence[Row], reading: Reading) -> Layout:
    rows = [row for row in head if row.filled]
    wanted = reading.options.header
    if wanted:
        rows = [row for row in rows if row.next_number > wanted]
        if not rows or rows[0].number > wanted:
            raise InputError(msg("Row {row} is empty, so it cannot be the header.", row=wanted))
    if not rows:
        return Layout(None, 1)
    shape = _Shape(rows)
    first, is_header = (0, True) if wanted else shape.top(headed=wanted is None)
    if first:
        reading.remark(
            msg(
                "Left out {n:# row|# rows} above the table, starting with '{text:.60}'.",
                n=first,
                text=next(iter(rows[0].filled.values())),
            )
        )
    reading.guessed["header"] = rows[first].number if is_header else 0
    if not is_header:
        if wanted is None:
            reading.remark(
                msg("The first row looks like data, so the columns were named by their position.")
            )
        return Layout(None, rows[first].number, shape.valued)
    last = rows[first]
    for last in takewhile(shape.is_subheading, rows[first + 1 : -1][:2]):
        reading.remark(
            msg(
                "Left out row {row} ('{text:.60}'), which looks like a part of the header.",
                row=last.number,
                text=" ".join(last.filled.values()),
            )
        )
    return Layout(rows[first], last.next_number, shape.valued)


class _Shape:
    """What the lower rows say a row of data looks like."""

    def __init__(self, rows: Sequence[Row]) -> None:
        self._rows = rows
        wide = [row for row in rows if len(row.filled) > 1]
        body = wide if len(wide) > 1 and 10 * len(wide) > len(rows) else rows
        self._lower = lower = body[len(body) // 2 :][-20:]
        self._fields = Counter(len(row.cells) for row in lower).most_common(1)[0][0]
        self._used = set().union(*(row.filled for row in lower))
        values = Counter(i for row in lower for i in row.values)
        words = Counter(i for row in lower for i in row.words)
        self.valued = frozenset(i for i in values if values[i] > words[i])

    def top(self, *, headed: bool) -> tuple[int, bool]:
        """The position of the table's first row, and whether that row is a header."""
        rows = self._rows
        first = next((i for i in range(len(rows) - 1) if not self._is_title(i)), len(rows) - 1)
        if not headed:
            return first, False
        best = first
        for position in range(first + 1, min(first + 30, len(rows) - 1)):
            if self._outranks(position, best):
                best = position
        return best, self._is_header(best)

    def _gap_below(self, position: int) -> bool:
        return self._rows[position].next_number < self._rows[position + 1].number

    def _is_title(self, position: int) -> bool:
        row, below = self._rows[position : position + 2]
        (column, text), *others = row.filled.items()
        too_short = len(row.cells) <= max(self._used) and len(row.cells) < len(below.cells)
        if text.startswith("#") and (len(row.cells) != self._fields or below.cells[0][:1] == "#"):
            return True
        if others:
            # A header may lack one name, that of the row names.
            sparse = 2 * len(row.filled) <= len(self._used) and len(row.cells) + 1 < self._fields
            return sparse and bool(row.words)
        if len(self._used) == 1:
            return self._gap_below(position) and bool(row.words and below.words & self.valued)
        if is_number(text) or column > min(self._used) == len(self._used) - 2:
            return False
        return too_short or self._gap_below(position) or len(self._used) > 2 or not below.values

    def _names_values(self, row: Row) -> bool:
        return bool(row.words & self.valued) and not row.values & self.valued

    def _outranks(self, position: int, best: int) -> bool:
        """Whether this row is the header, and those above it only describe the table."""
        row, above = self._rows[position], self._rows[best:position]
        if row.values or row.filled == above[0].filled or len(row.filled) < len(self._used) - 1:
            return False
        narrower = all(len(other.filled) < len(row.filled) for other in above)
        apart = self._gap_below(position - 1) and not self._gap_below(position)
        if not self.valued:
            return narrower and (apart or 2 * len(above[0].filled) <= len(row.filled))
        if not row.words >= self.valued:
            return False
        top = above[0]
        headed = self._names_values(top) and len(top.filled.keys() | {0}) >= len(self._used)
        return (narrower and (position == best + 1 or not headed)) or (apart and not headed)

    def _is_header(self, position: int) -> bool:
        row, below = self._rows[position], self._rows[position + 1 :]
        if not below:
            return not row.values
        if row.words & self.valued:
            # One odd word in a row that is otherwise like the rest does not make a header.
            numbered = row.values & self.valued
            return len(numbered) <= len(row.words & self.valued) or not self._recurs(row, below)
        if row.values & self.valued:
            return self._has_numbers_as_names(row, below)
        return bool(self.valued and not row.known) or not self._recurs(row, below)

    def _recurs(self, row: Row, below: Sequence[Row]) -> bool:
        """Whether most of the row's words turn up again in their columns, as names do not."""
        others = [other for other in below if other.filled != row.filled]
        words = row.words - self.valued
        again = sum(any(other.filled.get(i) == row.filled[i] for other in others) for i in words)
        return 2 * again > len(words)

    def _has_numbers_as_names(self, row: Row, below: Sequence[Row]) -> bool:
        """Positions 0, 1, 2, years or dates over other numbers, or a name over categories."""
        columns = sorted(row.values & self.valued)
        names = [row.filled[i] for i in columns]
        under = [cell for other in self._lower for i in columns if (cell := other.known.get(i))]
        if all(map(is_date, names)):
            return not any(map(is_date, under))
        if self._recurs(row, below) or not all(name.isdecimal() for name in names):
            return False
        numbers = [int(name[:18]) for name in names]
        rising = len(numbers) > 1 and all(a < b for a, b in pairwise(numbers))
        if rising and numbers[0] >= 1900 and numbers[-1] <= 2100:
            return 2 * sum(bool(re.fullmatch(r"(19|20)\d\d", c)) for c in under) < len(under)
        fractions = 2 * sum(not cell.lstrip("-").isdecimal() for cell in under) > len(under)
        positions = rising and numbers[0] <= 1 and numbers[-1] - numbers[0] == len(numbers) - 1
        return (positions and (fractions or len(numbers) > 3)) or (
            rising and fractions and len(numbers) > 4
        )

    def is_subheading(self, row: Row) -> bool:
        """A row of units, or a rule, under the names."""
        if all(_RULE.fullmatch(cell) for cell in row.filled.values()):
            return len(row.filled) >= len(self._used)
        if row.values or not row.words & self.valued:
            return set(row.filled.values()) == {"-"} and len(row.filled) < len(self._used)
        bracketed = all(cell[0] in "([（" or cell == "-" for cell in row.filled.values())
        only_units = (
            len(self.valued) > 1 and row.words <= self.valued and bool(self._used - self.valued)
        )
        return bracketed or only_units or len({row.filled[i] for i in row.words & self.valued}) > 1
