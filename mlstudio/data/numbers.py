"""Numbers as people write them: grouped digits, either decimal mark, currency and percent signs."""

import re
from functools import partial

import polars as pl

from mlstudio.data.spellings import TwoReadings, in_slices, stripped, without_missing_words

DECIMAL_MARKS = (".", ",")
EXACT_BELOW = 2**53
"""From here on, a float cannot tell neighbouring whole numbers apart."""

CURRENCY = (
    r"(?:(?:US|AU|CA|NZ|HK|NT|[ACRS])?\$|[€£¥￥₹₩₽₺₪₫₱฿₴元円]|USD|EUR|GBP|JPY|CNY|RMB|CHF|CAD|AUD"
    r"|INR|SEK|NOK|DKK|PLN|CZK|BRL|Rs\.?|kr\.?|zł|Kč)"
)
_WIDE_FORMS = dict(
    zip("０１２３４５６７８９．，％＋－−–’\xa0\u202f\u2009", "0123456789.,%+---'   ", strict=True)
)
_WIDE_TABLE = str.maketrans(_WIDE_FORMS)
_ACCOUNTING_ZERO = rf"^(?:{CURRENCY} *-|- *{CURRENCY})$"
"""How a spreadsheet's accounting format shows 0."""
_OTHER_MARK = {".": ",", ",": "."}


def _grammar(mark: str) -> str:
    whole = rf"[1-9][0-9]{{0,2}}(?:[{_OTHER_MARK[mark]} '][0-9]{{3}})+|[0-9]+"
    if mark == ".":
        whole += r"|[1-9][0-9]?(?:,[0-9]{2})+,[0-9]{3}|[0-9]+\."  # Indian 12,34,567, and "760."
    fraction = rf"(?:{whole})?[{mark}][0-9]+"
    digits = rf"(?:{fraction}|{whole})(?:[eE][-+]?[0-9]+)?"
    before, after = rf"(?:{CURRENCY} *)?", rf"(?: *(?:%|{CURRENCY}))?"
    return (
        rf"^(?:(?:[-+] ?)?{before}{digits}{after}|{before}[-+]{digits}"
        rf"|{before}\({before}{digits}{after}\){after}|{fraction}-|[-+]?(?i:inf|infinity))$"
    )


_GRAMMARS = {mark: _grammar(mark) for mark in DECIMAL_MARKS}
_ANY_NUMBER = re.compile("|".join([*_GRAMMARS.values(), _ACCOUNTING_ZERO]))


def is_number(cell: str) -> bool:
    return _ANY_NUMBER.match(cell.translate(_WIDE_TABLE)) is not None


def read_numbers(text: pl.Series) -> TwoReadings:
    """Read with a decimal point and with a decimal comma."""
    point, comma = (in_slices(text, partial(_read, mark=mark)) for mark in DECIMAL_MARKS)
    return TwoReadings((point, comma))


def _cast(text: pl.Series, mark: str) -> pl.Series:
    if mark == ",":
        text = text.str.replace_many([".", ","], ["_", "."])
    return text.cast(pl.Float64, strict=False)


def _read(text: pl.Series, mark: str) -> pl.Series:
    """Bare numbers take one cast; only the rest go through the grammar."""
    numbers = _cast(text, mark)
    rest = (numbers.is_null() & text.is_not_null()).arg_true()
    if rest.is_empty():
        return numbers
    return numbers.scatter(rest, _read_dressed(text.gather(rest), mark))


def _read_dressed(text: pl.Series, mark: str) -> pl.Series:
    text = text.str.replace_many(_WIDE_FORMS).str.replace(_ACCOUNTING_ZERO, "0")
    fits = text.str.contains(_GRAMMARS[mark]).arg_true()
    numbers = pl.Series(dtype=pl.Float64).extend_constant(None, len(text))
    if fits.is_empty():
        return numbers
    cell = pl.first()
    bare = cell.str.replace_all(rf"{CURRENCY}|[{_OTHER_MARK[mark]} '()%]|-$", "")
    # Shifting the exponent gives exactly the 0.059 that dividing 5.9 by 100 misses.
    shift = pl.when(cell.str.contains("%", literal=True)).then(pl.lit("e-2")).otherwise(pl.lit(""))
    size = (bare.str.replace(",", ".", literal=True) + shift).cast(pl.Float64, strict=False)
    value = size * pl.when(cell.str.contains(r"\(|-$")).then(-1.0).otherwise(1.0)
    return numbers.scatter(fits, text.gather(fits).to_frame().select(value).to_series())


def bare_numbers(cells: pl.Series, mark: str) -> pl.Series | None:
    """The numbers, if each cell is missing or is a number as a program would write it."""
    numbers = _cast(cells, mark)
    if numbers.null_count() == cells.null_count():
        return numbers
    rest = (numbers.is_null() & cells.is_not_null()).arg_true()
    text = without_missing_words(stripped(cells.gather(rest)))
    padded = _cast(text, mark)
    return numbers.scatter(rest, padded) if padded.count() == text.count() else None


def are_whole(numbers: pl.Series) -> bool:
    return all((part == part.floor()).all() for part in (numbers.head(100), numbers))


def as_whole(values: pl.Series) -> pl.Series:
    """For writing: a column of whole numbers has no decimal point."""
    whole = values.dtype == pl.Float64 and ((values % 1 == 0) & (values.abs() < EXACT_BELOW)).all()
    return values.cast(pl.Int64) if whole else values


def are_inexact(numbers: pl.Series) -> bool:
    ends = numbers.min(), numbers.max()
    return any(isinstance(end, float) and abs(end) >= EXACT_BELOW for end in ends)


def are_codes(text: pl.Series, numbers: pl.Series) -> bool:
    """Whether these are strings of digits that would lose leading zeros or last digits."""
    digits = all(part.str.contains(r"^[0-9]+$").all() for part in (text.head(100), text))
    return digits and (text.str.contains(r"^0[0-9]").any() or are_inexact(numbers))


def spell_numbers(numbers: pl.Series) -> pl.Series:
    """The shortest text that reads back as the same number, with no ".0" and no "-0"."""
    return in_slices(numbers, lambda part: part.cast(pl.String).str.strip_suffix(".0")).replace(
        "-0", "0"
    )
