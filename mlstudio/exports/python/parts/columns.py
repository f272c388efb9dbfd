"""Reading the caller's columns as numbers, by the rules of the application."""

from dataclasses import dataclass
from datetime import date, datetime, timezone
from typing import Any
from warnings import warn

import numpy as np

from mlstudio.exports.python.parts.base import Array


def is_missing(cell: Any) -> bool:
    marks = ("", "?", "-", "na", "n/a", "#n/a", "<na>", "nan", "nat", "none", "null")
    return str(cell).strip().lower() in marks


def as_number(cell: Any) -> float | None:
    try:
        return float(cell)
    except (TypeError, ValueError):
        return {"true": 1.0, "false": 0.0}.get(str(cell).lower())


@dataclass
class Number:
    """A column of numbers."""

    name: str

    def read(self, cells: Array) -> Array:
        if cells.dtype.kind in "biuf":
            values = cells.astype(float)
        elif cells.dtype.kind in "mM":
            since = cells - np.datetime64(0, "s") if cells.dtype.kind == "M" else cells
            values = since.astype("timedelta64[us]") / np.timedelta64(1, "s")
        else:
            values = np.array([np.nan if is_missing(c) else self.value(c) for c in cells], float)
        if np.isinf(values).any():
            raise ValueError(f"Column {self.name!r} holds an infinite value.")
        return values

    def value(self, cell: Any) -> float:
        number = as_number(cell)
        if number is None:
            raise ValueError(f"Column {self.name!r} holds {cell!r}, which is not a number.")
        return number


@dataclass
class Date(Number):
    """A column of dates, of ISO text such as 2024-01-31, or of seconds since 1970."""

    def value(self, cell: Any) -> float:
        if not isinstance(cell, str | date | np.datetime64):
            return super().value(cell)
        try:
            moment = datetime.fromisoformat(str(cell).strip())
        except ValueError:
            raise ValueError(f"Column {self.name!r} holds {cell!r}, not an ISO date.") from None
        return moment.replace(tzinfo=moment.tzinfo or timezone.utc).timestamp()  # noqa: UP017


@dataclass
class Category:
    """A column of categories, each read as its position in `levels`. A new one is missing."""

    name: str
    levels: tuple[str, ...]

    def read(self, cells: Array) -> Array:
        by_spelling = {level: code for code, level in enumerate(self.levels)}
        by_value = {as_number(level): by_spelling[level] for level in reversed(self.levels)}
        by_value.pop(None, None)
        codes, new = np.full(len(cells), np.nan), set()
        for row, cell in enumerate(cells.tolist()):
            if cell is None or (isinstance(cell, float) and np.isnan(cell)):
                continue
            text = str(int(cell) if isinstance(cell, float) and cell.is_integer() else cell)
            code = by_spelling[text] if text in by_spelling else by_value.get(as_number(text))
            if code is not None:
                codes[row] = code
            elif not is_missing(text):
                new.add(text)
        if new:
            warn(f"{self.name!r} holds {sorted(new)[:5]}: new, so read as missing.", stacklevel=2)
        return codes
