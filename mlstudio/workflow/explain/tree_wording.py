"""Conditions and figures in few words, for where a tree is drawn."""

import math
from dataclasses import replace
from functools import reduce

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.schema import Label
from mlstudio.models.tree_rules import Condition

_ROWS_FOR_SPREAD = 1000
_DIGITS_OF_SPREAD = 4
_SHORT = 7
"""A threshold of so few characters is never rounded."""


class Rounding:
    """Shortens thresholds to what their column's range calls for. Far from zero, digits stay."""

    def __init__(self, data: Dataset) -> None:
        self._data, self._rows = data, sample_rows(len(data), _ROWS_FOR_SPREAD)
        self._decimals: dict[int, int] = {}

    def threshold(self, column: int, value: float) -> float:
        if not math.isfinite(value) or len(f"{value:.15g}") <= _SHORT:
            return value
        if column not in self._decimals:
            values = self._data.X[self._rows, column]
            values = values[np.isfinite(values)]
            spread = float(np.ptp(np.quantile(values, [0.25, 0.75]))) if len(values) else 0.0
            power = math.floor(math.log10(spread)) if 0 < spread < math.inf else -300
            self._decimals[column] = max(0, _DIGITS_OF_SPREAD - 1 - power)
        return round(value, self._decimals[column])

    def __call__(self, condition: Condition) -> Condition:
        if condition.feature.is_categorical:
            return condition
        low, high = (self.threshold(condition.column, x) for x in (condition.low, condition.high))
        return replace(condition, low=low, high=high) if low < high else condition


def amount_text(amount: float) -> str:
    """A count of rows, which may hold fractions of rows."""
    if amount >= 1000 or abs(amount - round(amount)) < 1e-4 < amount:
        return f"{amount:,.0f}"
    return f"{amount:.{4 if amount >= 1 else 3}g}"


def rows_text(amount: float) -> Message:
    text = amount_text(amount)
    return msg("1 row") if text == "1" else msg("{n} rows", n=text)


def answer_text(answer: Label, *, is_number: bool) -> str:
    if not is_number:
        return str(answer)
    return f"{answer:,.0f}" if 1e4 <= abs(float(answer)) < 1e12 else f"{answer:.5g}"


def joined(parts: list[Message], most: int = 12) -> Message:
    """The last few parts with commas between them."""
    kept = parts if len(parts) <= most else [msg("…"), *parts[-most:]]
    return reduce(lambda a, b: msg("{a}, {b}", a=a, b=b), kept)
