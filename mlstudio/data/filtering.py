"""Finding rows by free text and by conditions such as ``age > 30 and sex = male``."""

import operator
import re
from collections.abc import Callable
from datetime import datetime, timedelta
from functools import partial
from typing import Any

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg, suggestion
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dates import read_dates
from mlstudio.data.kinds import with_kind
from mlstudio.data.numbers import read_numbers
from mlstudio.data.spellings import in_slices, levels_of
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Bools

Test = Callable[[pl.Series], pl.Series]

_COMPARISONS: dict[str, Callable[[Any, Any], pl.Series]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
_SYNONYMS = {"==": "=", "<>": "!=", "≠": "!=", "≤": "<=", "≥": ">="}
_OPERATOR = re.compile(
    r"[<>!=]=|<>|[=<>≠≤≥]|(?<=\s)(?:contains\b|(?:is\s+)?(?:not\s+)?missing\b)", re.IGNORECASE
)
_END_OF_TERM = re.compile(r"\s+and(?:\s+|$)|$", re.IGNORECASE)
_QUOTED = re.compile(r"""("[^"]*"|'[^']*')(?:\s+and(?:\s+|$)|$)""", re.IGNORECASE)
_LETTERS = {"numeric": set("0123456789.e+-"), "datetime": set("0123456789.-: ")}


def matching_rows(table: Table, text: str) -> Bools:
    """The rows that meet every term of a filter. Terms are joined by "and"; case does not matter.

    A term is a condition on a column, "missing" (in any column), "excluded", or text to find in any
    cell. A missing value meets no comparison.
    """
    names = {column.name.casefold(): column for column in table.columns}
    matches, rest = np.ones(len(table), bool), text.strip()
    while rest:
        for sign in _OPERATOR.finditer(rest):
            name = _unquoted(rest[: sign.start()].strip())
            if column := table.column(name) if name in table else names.get(name.casefold()):
                found, rest = _condition(column, sign[0].lower(), rest[sign.end() :])
                break
        else:
            term, rest = _ways_to_end(rest)[0]
            found = _search(table, term)
        matches &= found
    return matches


def _unquoted(text: str) -> str:
    return text[1:-1] if _QUOTED.fullmatch(text) else text


def _ways_to_end(text: str) -> list[tuple[str, str]]:
    """Each way to cut a term off the front, with what remains; the shortest first."""
    if quoted := _QUOTED.match(text.strip()):
        return [(quoted[1], text.strip()[quoted.end() :])]
    return [(text[: end.start()].strip(), text[end.end() :]) for end in _END_OF_TERM.finditer(text)]


def _condition(column: Column, sign: str, text: str) -> tuple[Bools, str]:
    (value, rest), *longer = _ways_to_end(text)
    if sign.endswith("missing"):
        if value:
            raise InputError(msg("Put 'and' before '{text}'.", text=value))
        missing = column.values.is_null().to_numpy()
        return ~missing if "not" in sign else missing, rest
    if not value:
        raise InputError(msg("Type a value after '{sign}'.", sign=sign))
    if sign == "contains":
        return _containing(column, _unquoted(value)), rest
    sign = _SYNONYMS.get(sign, sign)
    if column.kind in ("categorical", "text"):
        # The "and" may belong to the value, as in Trinidad and Tobago.
        known = (way for way in reversed(longer) if _compared(column, "=", way[0]).any())
        value, rest = next(known, (value, rest))
    return _compared(column, sign, _unquoted(value)), rest


def _compared(column: Column, sign: str, value: str) -> Bools:
    compare, number = _COMPARISONS[sign], _number(value)
    if column.kind == "datetime":
        return _where(column, partial(_in_time, sign, *_period(value)))
    if column.kind == "numeric":
        if number is None:
            raise InputError(
                msg("'{name}' holds numbers, and '{text}' is none.", name=column.name, text=value)
            )
        return _where(column, lambda part: compare(part, number))
    if number is not None and sign not in ("=", "!="):
        return _where(column, lambda part: compare(part.cast(pl.Float64, strict=False), number))
    return _where(column, lambda part: compare(part.str.to_lowercase(), value.lower()))


def _number(text: str) -> float | None:
    point, comma = (reading[0] for reading in read_numbers(pl.Series([text])).readings)
    return comma if point is None else point


def _period(text: str) -> tuple[datetime, datetime]:
    """The first and the last moment of a year, month, day, minute or second."""
    is_month = re.fullmatch(r"\d{4}-\d\d?", text) is not None
    readings = read_dates(pl.Series([f"{text}-01" if is_month else text]), compact=True).readings
    starts = {reading[0] for reading in readings} - {None}
    if len(starts) != 1:
        raise InputError(msg("Write '{text}' as a date such as 2024-01-31.", text=text))
    start = starts.pop()
    span = "1mo" if is_month else "1y" if len(text) == 4 else ("1d", "1m", "1s")[_colons(text)]
    if ":" in text and start.microsecond:
        return start, start
    return start, (pl.Series([start]).dt.offset_by(span) - timedelta(microseconds=1))[0]


def _colons(text: str) -> int:
    return min(2, text.count(":"))


def _in_time(sign: str, first: datetime, last: datetime, moments: pl.Series) -> pl.Series:
    if sign in ("=", "!="):
        return moments.is_between(first, last) == (sign == "=")
    return _COMPARISONS[sign](moments, first if sign in ("<", ">=") else last)


def _where(column: Column, test: Test) -> Bools:
    """Categories are tested once each, as text."""
    if column.kind == "categorical":
        found = in_slices(levels_of(column.values), test).gather(column.values.to_physical())
    else:
        found = in_slices(column.values, test)
    return found.fill_null(False).to_numpy()


def _containing(column: Column, text: str) -> Bools:
    wanted = text.lower()
    if column.kind in _LETTERS and not set(wanted) <= _LETTERS[column.kind]:
        return np.zeros(len(column.values), bool)

    def holds(part: pl.Series) -> pl.Series:
        spelt = with_kind(Column(part), "text").values
        return spelt.str.to_lowercase().str.contains(wanted, literal=True)

    return _where(column, holds)


def _search(table: Table, term: str) -> Bools:
    found = np.zeros(len(table), bool)
    if term.lower() == "excluded":
        return found if table.excluded is None else table.excluded
    for column in table.columns:
        checkpoint()
        if term.lower() != "missing":
            found |= _containing(column, _unquoted(term))
        elif column.values.has_nulls():
            found |= column.values.is_null().to_numpy()
    sign = _OPERATOR.search(term)
    if sign and sign.start() and term == _unquoted(term) and not found.any():
        name = term[: sign.start()].strip()
        hint = suggestion(name, (column.name for column in table.columns))
        raise InputError(msg("There is no column '{name}'; {hint}", name=name, hint=hint))
    return found
