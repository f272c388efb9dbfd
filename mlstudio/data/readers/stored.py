"""Columns from formats in which each cell has a type of its own: workbooks and JSON."""

import json
from collections.abc import Sequence
from datetime import date, time, timedelta
from typing import Any

import polars as pl

from mlstudio.data.numbers import EXACT_BELOW
from mlstudio.data.readers.raw import RawColumn

_NOTHING = type(None)


def spelling(cell: Any) -> str:
    if cell is None or isinstance(cell, str):
        return cell or ""
    if isinstance(cell, date | time | timedelta):
        return str(cell)
    return (
        str(cell).removesuffix(".0")
        if isinstance(cell, float)
        else json.dumps(cell, ensure_ascii=False)
    )


def _is_number(cell: Any) -> bool:
    return type(cell) is float or (type(cell) is int and abs(cell) < EXACT_BELOW)


class ColumnBuilder:
    """Keeps stored numbers apart from text, so that no decimal mark can be misread in them."""

    def __init__(self, missing: int = 0) -> None:
        self._text = pl.Series(dtype=pl.String).clear(missing)
        self._numbers = pl.Series(dtype=pl.Float64).clear(missing)

    def extend(self, cells: Sequence[Any]) -> None:
        types = set(map(type, cells)) - {_NOTHING}
        text: Sequence[str | None] = ()
        numbers: Sequence[float | None] = ()
        if types <= {float}:
            numbers = cells
        elif types == {str}:
            text = cells
        else:
            numbers = [float(cell) if _is_number(cell) else None for cell in cells]
            text = [None if c is None or _is_number(c) else spelling(c) for c in cells]
        for series, batch in ((self._text, text), (self._numbers, numbers)):
            series.append(
                pl.Series(batch, dtype=series.dtype) if batch else series.clear(len(cells))
            )

    def column(self, name: str) -> RawColumn:
        if not self._text.count():
            return RawColumn(self._numbers.rechunk().alias(name))
        numbers = self._numbers.rechunk() if self._numbers.count() else None
        return RawColumn(self._text.rechunk().alias(name), numbers)
