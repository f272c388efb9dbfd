"""How delimited text marks its cells, and splitting it into records accordingly."""

import csv
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from itertools import islice, pairwise

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data import limits
from mlstudio.data.numbers import is_number
from mlstudio.data.readers.layout import Row, is_value

ONE_COLUMN = "\x1f"
"""The separator of a file that has none."""

_CANDIDATES = ("\t", ";", "|", ",", "，")
_LEFT_OVER = re.compile(r'[\t|"]|[,;](?! )')

csv.field_size_limit(max(csv.field_size_limit(), 2 * limits.LINE_BYTES))


@dataclass(frozen=True)
class Dialect:
    separator: str
    quote: str = '"'
    escape: str | None = None

    def records(self, lines: Iterable[str], first_line: int = 1) -> Iterator[Row]:
        """Stray quotes inside a line are forgiven; one that would swallow further lines is not."""
        taken: list[str] = []

        def remembered() -> Iterator[str]:
            for line in lines:
                taken.append(line)
                yield line

        number = first_line
        for cells in self._reader(remembered(), strict=False):
            if len(taken) > 1 or (cells and cells[-1].endswith(("\n", "\r"))):
                self._check_quotes(taken, number)
            yield Row(number, cells, len(taken))
            number += len(taken)
            taken.clear()

    def _reader(self, lines: Iterable[str], *, strict: bool) -> Iterator[list[str]]:
        if self.separator == " ":
            lines = (line.replace("\t", " ").strip() + "\n" for line in lines)
        return csv.reader(
            lines,
            delimiter=self.separator,
            quotechar=self.quote,
            escapechar=self.escape,
            skipinitialspace=True,
            strict=strict,
        )

    def is_strict_about(self, lines: Iterable[str]) -> bool:
        try:
            list(self._reader(lines, strict=True))
        except csv.Error:
            return False
        return True

    def _check_quotes(self, lines: list[str], number: int) -> None:
        if not self.is_strict_about(line.rstrip() + "\n" for line in lines):
            raise InputError(
                msg("A quote that opens on line {line} is not properly closed.", line=number)
            )

    def sample(self, lines: Sequence[str], most: int) -> list[Row]:
        """The records before any that is malformed or that the end of the sample cuts off."""
        rows: list[Row] = []
        with suppress(InputError):
            rows.extend(islice(self.records(lines), most))
        return rows


def guess_dialect(lines: Sequence[str], separator: str | None) -> Dialect:
    """The separator that splits the most lines alike, into cells that look whole."""
    lines = [line for line in lines if line.strip()]
    lines = [line for line in lines if not line.startswith("#")] or lines
    if separator is not None:
        return _with_quoting(separator, lines)
    if _is_column_of_numbers(lines):
        return Dialect(ONE_COLUMN)
    text = "".join(lines)
    dialects = [_with_quoting(mark, lines) for mark in _CANDIDATES if mark in text]
    scores = {dialect: _score(_cells(dialect, lines)) for dialect in dialects}
    best = max(scores, key=scores.__getitem__, default=Dialect(ONE_COLUMN))
    score = scores.get(best, 0)
    if score < 1.3 and _is_aligned(rows := _cells(Dialect(" "), lines)) and _score(rows) > score:
        return Dialect(" ")
    return best if score else Dialect(ONE_COLUMN)


def _cells(dialect: Dialect, lines: Sequence[str]) -> list[list[str]]:
    return [row.cells for row in dialect.sample(lines, 60)]


def _with_quoting(separator: str, lines: Sequence[str]) -> Dialect:
    plain, text, mark = Dialect(separator), "".join(lines), re.escape(separator)
    if '\\"' in text and not plain.is_strict_about(lines):
        escaped = replace(plain, escape="\\")
        if len(escaped.sample(lines, len(lines))) >= len(plain.sample(lines, len(lines))):
            return escaped
    if "'" in text and '"' not in text and separator != "'":
        single = replace(plain, quote="'", escape="\\" if "\\'" in text else None)
        quoted = re.search(rf"(^|{mark}) ?'[^'\n]+'({mark}|\r?$)", text, re.MULTILINE)
        if quoted and single.is_strict_about(lines):
            return single
    return plain


def _is_column_of_numbers(lines: Sequence[str]) -> bool:
    """One name over numbers such as 1,5 is one column, not a title over two."""
    named = len(lines) > 1 and not any(mark in lines[0] for mark in _CANDIDATES)
    return named and all(is_number(line.strip()) and " " not in line.strip() for line in lines[1:])


def _score(rows: Sequence[Sequence[str]]) -> float:
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, alike = widths.most_common(1)[0]
    if len(rows[0]) == 1 and 2 * widths.total() < len(rows) and len(rows[-1]) != width:
        return 0
    if len(rows[0]) == 1 and widths.total() == 1:
        return 0
    cells = [cell.strip() for row in rows[-10:] for cell in row[:30]]
    whole = sum(not _LEFT_OVER.search(cell) or is_value(cell) for cell in cells) / len(cells)
    headed = any(
        len(row) == len(below) == width and not any(map(_LEFT_OVER.search, row))
        for row, below in pairwise(rows[:10])
    )
    return alike / len(rows) + 0.3 * whole + 0.2 * headed


def _is_aligned(rows: Sequence[Sequence[str]]) -> bool:
    """Whether blanks separate columns, rather than the words of a single column."""
    if not rows or len(rows[-1]) < 2:
        return False
    width = len(rows[-1])
    numbers = sum(map(is_number, rows[-1]))
    if all(len(row) == width for row in rows):
        return numbers > 0 or (width > 2 and len(rows) > 3)
    if (
        numbers
        and width > 2
        and [len(row) for row in rows] == [width - 1] + [width] * len(rows[1:])
    ):
        return True
    alike = sum(len(row) == width for row in rows) / len(rows)
    return alike > 0.7 and (2 * numbers >= width or (numbers > 0 and len(rows[0]) >= width - 1 > 1))
