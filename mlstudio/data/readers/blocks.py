"""Splitting the body of delimited text into columns, a block of lines at a time.

polars splits a block if it can be shown to be regular. Any other block is split line by line,
which is slower but knows line numbers and forgives what people type.
"""

from collections.abc import Iterator
from dataclasses import dataclass, field

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.numbers import bare_numbers
from mlstudio.data.readers.dialect import Dialect
from mlstudio.data.readers.layout import Row
from mlstudio.data.readers.raw import text_columns
from mlstudio.data.readers.source import count_byte, lines_of
from mlstudio.data.readers.trimming import TOTAL

_SCAN_BYTES = 2**17
_NOT_A_COUNT = r"^\s*0[0-9]|[0-9]\.|\.[0-9]|[0-9]{16}"


@dataclass
class Splitter:
    """Gives a frame for each block, with the columns named by their position."""

    dialect: Dialect
    width: int
    fewest: int
    """How many fields a row must have. The rest lie under blank names at the header's end."""
    headed: bool
    line: int
    """The number of the next line."""
    numeric: dict[str, str] = field(default_factory=dict)
    """The columns to parse straight away, each with its decimal mark, or none for whole numbers."""
    misjudged: set[str] = field(default_factory=set)
    """Those of them whose text turned out to be needed."""
    missing: dict[str, str] = field(default_factory=dict)
    """How each of them has spelled a missing value, for polars to expect."""
    notes: list[Row] = field(default_factory=list)
    """Short rows that are a footer if no data follows."""
    comments: int = 0

    def split(self, block: bytes) -> pl.DataFrame:
        frame = None if self.notes else self._regular(block)
        if frame is None:
            columns = text_columns(self._rows(block), self.width)
            frame = pl.DataFrame({str(i): cells for i, cells in enumerate(columns)})
        return self._with_numbers(frame)

    def expect_numbers(self, numeric: dict[str, str], first: pl.DataFrame) -> pl.DataFrame:
        """Parse these columns of the first block, and those that pass in all further ones."""
        self.numeric = numeric
        parsed = self._with_numbers(first)
        failed, self.misjudged = self.misjudged, set()
        self.numeric = {name: mark for name, mark in numeric.items() if name not in failed}
        return parsed.with_columns(first[name] for name in failed)

    def _with_numbers(self, frame: pl.DataFrame) -> pl.DataFrame:
        schema = frame.schema
        parsed = [self._parsed(frame[name]) for name in self.numeric if schema[name] == pl.String]
        return frame.with_columns(pl.col(pl.Int64).cast(pl.Float64), *parsed)

    def _parsed(self, cells: pl.Series) -> pl.Series:
        checkpoint()
        name, mark = cells.name, self.numeric[cells.name]
        numbers = None if name in self.misjudged else bare_numbers(cells, mark or ".")
        if numbers is None or (not mark and cells.str.contains(_NOT_A_COUNT).any()):
            self.misjudged.add(name)
            return cells.clear(len(cells)).cast(pl.Float64)
        if numbers.null_count() > cells.null_count():
            self.missing[name] = cells.filter(numbers.is_null()).drop_nulls()[0]
        return numbers

    def _regular(self, block: bytes) -> pl.DataFrame | None:
        separator, quote = self.dialect.separator.encode(), self.dialect.quote.encode()
        quoted = quote in block
        if len(separator) > 1 or self.dialect.escape:
            return None
        if quoted and (separator == b" " or _has_loose_quotes(block, separator, quote)):
            return None
        if separator == b" ":
            block = _single_spaced(block)
        direct = {name: mark for name, mark in self.numeric.items() if name not in self.misjudged}
        if not all(direct.values()) and _has_zero_before_digit(block):
            direct = {name: mark for name, mark in direct.items() if mark}
        frame = self._read(block, direct)
        if frame is None and direct:
            frame = self._read(block, {})
        if frame is None:
            return None
        # polars refuses long rows but pads short ones, which shows in the count of separators.
        if frame.to_series(self.width - 1).has_nulls():
            found = _count_outside_text(separator, block, frame if quoted else pl.DataFrame())
            if found != len(frame) * (self.width - 1):
                return None
        self.line += count_byte(block, b"\n") if quoted else len(frame)
        return frame

    def _read(self, block: bytes, direct: dict[str, str]) -> pl.DataFrame | None:
        types = {name: pl.Float64() if mark else pl.Int64() for name, mark in direct.items()}
        comma = "," in direct.values()
        try:
            frame = pl.read_csv(
                block,
                has_header=False,
                separator=self.dialect.separator,
                quote_char=self.dialect.quote,
                decimal_comma=comma,
                null_values={n: word for n, word in self.missing.items() if n in direct} or None,
                schema={n: types.get(n, pl.String()) for n in map(str, range(self.width))},
            )
        except (pl.exceptions.PolarsError, OSError):  # The second if the bytes look packed.
            return None
        # Beside decimal commas, polars would take the point of 1.234 for one as well.
        return (
            None if comma and b"." in block and _count_outside_text(b".", block, frame) else frame
        )

    def _rows(self, block: bytes) -> Iterator[list[str]]:
        width, after_gap = self.width, False
        for row in self.dialect.records(lines_of(block), self.line):
            self.line, cells = row.next_number, row.cells
            if len(cells) == width and not self.notes:
                yield cells
            elif not row.filled:
                yield [""] * width
            elif len(cells) != width and cells[0].startswith("#"):
                self.comments += 1
            elif len(cells) >= self.fewest and max(row.filled) < width:
                if self.notes:
                    raise self._ragged(self.notes[0])
                yield (cells + [""] * width)[:width]
            elif self.notes or self._is_note(row, after_gap):
                self.notes.append(row)
                if len(self.notes) > 30:
                    raise self._ragged(self.notes[0])
            else:
                raise self._ragged(row)
            after_gap = not any(cells)

    def _is_note(self, row: Row, after_gap: bool) -> bool:
        if len(row.cells) > self.width or 0 not in row.words:
            return False
        return after_gap or len(row.cells) == 1 or TOTAL.fullmatch(row.filled[0]) is not None

    def _ragged(self, row: Row) -> InputError:
        return InputError(
            msg(
                "Cannot read line {line}: it has {found:# field|# fields}, "
                "but {model} has {expected}.",
                line=row.number,
                found=len(row.cells),
                model=msg("the header") if self.headed else msg("the first row"),
                expected=self.fewest if len(row.cells) < self.fewest else self.width,
            )
        )


def _count_outside_text(mark: bytes, block: bytes, frame: pl.DataFrame) -> int:
    inside = pl.col(pl.String).str.count_matches(mark.decode(), literal=True).sum()
    return count_byte(block, mark) - sum(counts.item() for counts in frame.select(inside))


def _pieces(block: bytes) -> Iterator[np.ndarray]:
    """Overlapping stretches that stay in the processor's cache."""
    yield np.frombuffer(b"\n" + block[:2], np.uint8)
    data = np.frombuffer(block, np.uint8)
    for start in range(0, len(data), _SCAN_BYTES):
        yield data[start : start + _SCAN_BYTES + 2]


def _has_zero_before_digit(block: bytes) -> bool:
    """Whether some run of digits starts with a zero, other than in a fraction, date or time."""
    for piece in _pieces(block):
        before, after = piece[:-2], piece[2:]
        outside = before - np.uint8(ord("-")) > ord(":") - ord("-")
        if (outside & (piece[1:-1] == ord("0")) & (after - np.uint8(ord("0")) < 10)).any():
            return True
    return False


def _has_loose_quotes(block: bytes, separator: bytes, quote: bytes) -> bool:
    """Whether a blank stands before an opening quote, which polars would keep in the cell."""
    for piece in _pieces(block):
        starts = (piece[:-2] == separator[0]) | (piece[:-2] == ord("\n")) | (piece[:-2] == ord(" "))
        if (starts & (piece[1:-1] == ord(" ")) & (piece[2:] == quote[0])).any():
            return True
    return False


def _single_spaced(block: bytes) -> bytes:
    text = pl.Series([block]).cast(pl.String).str.replace_all(r"[ \t]{2,}|\t", " ")
    return text.str.replace_all(r"(?mR)^ | $", "").cast(pl.Binary).item()
