"""The text of a column's cells, tidied, and the ways of writing that a value is missing."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Final

import polars as pl

from mlstudio.core.tasks import checkpoint

_ERROR_CELLS = (
    *("#N/A", "#DIV/0!", "#VALUE!", "#REF!", "#NAME?", "#NUM!", "#NULL!", "#SPILL!", "#CALC!"),
    *("#NV", "#WERT!", "#BEZUG!", "#ZAHL!", "#VALEUR!", "#N/D", "#¡DIV/0!", "#ERROR!"),
    *("#NOM?", "#NOMBRE!", "#¡VALOR!", "#¡REF!", "#¡NUM!", "#¿NOMBRE?", "#VALOR!", "#NÚM!"),
    *("#NOME?", "#VALORE!", "#RIF!", "#N/B", "#DEEL/0!", "#WAARDE!", "#VERW!", "#NAAM?", "#GETAL!"),
    *("#N/D!", "#DZIEL/0!", "#ARG!", "#ADR!", "#NAZWA?", "#LICZBA!", "#SAKNAS!", "#VÄRDEFEL!"),
    *("#Н/Д", "#ДЕЛ/0!", "#ЗНАЧ!", "#ССЫЛКА!", "#ИМЯ?", "#ЧИСЛО!", "#YOK", "#SAYI/0!", "#DEĞER!"),
    *("#DIVISION/0!", "Err:502", "Err:504", "Err:508", "Err:511", "Err:522"),
)
ALWAYS_MISSING = (
    *("", "?", "？", "N/A", "n/a", "NaN", "nan", "NULL", "null", "<NA>", "\\N"),
    *_ERROR_CELLS,
)
MISSING_AMONG_VALUES = frozenset(word.lower() for word in ALWAYS_MISSING) | {
    *("na", "n.a.", "n.a", "n/d", "n.d.", "k.a.", "none", "nil", "nat", "-nan", "(null)"),
    *("missing", "unknown", "undefined", "not available", "(blank)", "??", "???"),
    *("-", "--", "---", "–", "—", "——", ".", "..", "...", "…", "/", "~"),
    *("无", "空", "缺失", "未知", "暂无"),
}
"""In lower case. Among categories most of these are names, such as NA for North America."""

_BLANKS = " \t\r\n\v\f\xa0\u2007\u2009\u200b\u202f\u3000\ufeff"
_SPELLED_TWO_WAYS = "[\r\xa0\u0300-\u036f\u1100-\u11ff\u3099\u309a]"
"""Line ends, spaces, and the accents and parts of syllables that macOS stores on their own."""
_SLICE = 100_000


def in_slices(series: pl.Series, convert: Callable[[pl.Series], pl.Series]) -> pl.Series:
    """Convert a piece at a time, so that the work can be cancelled."""
    pieces = []
    for start in range(0, max(len(series), 1), _SLICE):
        checkpoint()
        pieces.append(convert(series.slice(start, _SLICE)))
    return pl.concat(pieces)


def _on_all_cores(series: pl.Series, conversion: pl.Expr) -> pl.Series:
    """Only the streaming engine shares a single column out among threads."""
    engine: Final = "streaming" if len(series) >= _SLICE else "in-memory"
    return series.to_frame().lazy().select(conversion).collect(engine=engine).to_series()


def stripped(text: pl.Series) -> pl.Series:
    return text.str.strip_chars(_BLANKS)


def without_missing_words(text: pl.Series) -> pl.Series:
    """For text among numbers or dates."""
    missing = text.str.to_lowercase().is_in(list(MISSING_AMONG_VALUES))
    return text.set(missing, None) if missing.any() else text


def categorical(series: pl.Series) -> pl.Series:
    """Strings as an ``Enum`` whose levels are in first-seen order."""
    for part in (series.head(2000), series):  # The first rows usually hold every level.
        checkpoint()
        levels = part.unique(maintain_order=True).drop_nulls()
        if len(part) == len(series) or len(levels) < 100:
            values = _on_all_cores(series, pl.first().cast(pl.Enum(levels), strict=False))
            if values.null_count() == series.null_count():
                break
    return values


def levels_of(values: pl.Series) -> pl.Series:
    return values.dtype.categories if isinstance(values.dtype, pl.Enum) else values.clear()


def _tidied(text: pl.Series) -> pl.Series:
    text = stripped(text)
    if text.str.contains(_SPELLED_TWO_WAYS).any():
        text = text.str.replace_many({"\r\n": "\n", "\xa0": " "}).str.normalize("NFC")
    missing = text.is_in(ALWAYS_MISSING)
    return text.set(missing, None) if missing.any() else text


class Spellings:
    """Where cells repeat, ``text`` holds each spelling once, so that each is parsed only once."""

    def __init__(self, cells: pl.Series) -> None:
        self.name = cells.name
        self._positions: pl.Series | None = None
        self._repeating = cells
        if isinstance(cells.dtype, pl.Enum):
            self._positions = cells.to_physical()
            cells = levels_of(cells)
            used = pl.int_range(len(cells), eager=True).is_in(self._positions.unique().to_list())
            cells = cells.set(~used, None)
        elif len(cells) > 2000 and cells.gather_every(len(cells) // 2000).n_unique() < 500:
            self._repeating = categorical(cells)
            self._positions, cells = self._repeating.to_physical(), levels_of(self._repeating)
        self.text = in_slices(cells, _tidied)

    @cached_property
    def value_text(self) -> pl.Series:
        """The text as it is read if the column holds numbers or dates."""
        return in_slices(self.text, without_missing_words)

    def by_row(self, each: pl.Series) -> pl.Series:
        """From something for each entry of ``text`` to something for each row."""
        return (each if self._positions is None else each.gather(self._positions)).alias(self.name)

    def categories(self, text: pl.Series) -> pl.Series | None:
        """``text`` as categories for each row, if the spellings are plainly few."""
        if self._positions is None or len(text) * 10 > len(self._positions):
            return None
        if text.equals(levels_of(self._repeating)) and not text.has_nulls():
            return self._repeating
        return self.by_row(categorical(text))

    def first(self, where: pl.Series) -> tuple[int, str]:
        """The number, counted from 1, and the text of the first row that is marked."""
        row = self.by_row(where).arg_true()[0]
        return row + 1, self.by_row(self.text)[row]


@dataclass(frozen=True)
class TwoReadings:
    """Text parsed by each of two conventions, with null where it does not fit one.

    They are decimal point and decimal comma for numbers, and day first and month first for dates.
    """

    readings: tuple[pl.Series, pl.Series]

    @cached_property
    def votes(self) -> tuple[int, int]:
        """For each convention, how many entries only it can read."""
        one, other = (reading.is_not_null() for reading in self.readings)
        return int((one & ~other).sum()), int((other & ~one).sum())

    @property
    def doubtful(self) -> pl.Series:
        return (self.readings[0] != self.readings[1]).fill_null(False)

    def either(self, preferred: int) -> pl.Series:
        return self.readings[preferred].fill_null(self.readings[1 - preferred])
