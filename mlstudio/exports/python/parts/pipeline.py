"""From named columns to labels."""

from dataclasses import dataclass
from difflib import get_close_matches
from typing import Any

import numpy as np

from mlstudio.exports.python.parts.base import Array, Model, in_blocks


@dataclass
class Encoded(Model):
    """Prepares the inputs of `model`. The arrays have an entry for each input.

    An input takes column `source`, with `fill` for a missing value. If its `level` is -1 it is
    (value - shift) * factor; otherwise it is 1 if the value is that category, and 0 if not.
    """

    source: Array
    level: Array
    fill: Array
    shift: Array
    factor: Array
    model: Model

    def inputs(self, x: Array) -> Array:
        x = x[:, self.source]
        x = (np.where(np.isnan(x), self.fill, x) - self.shift) * self.factor
        return np.where(self.level < 0, x, x == self.level)

    def outputs(self, x: Array) -> Array:
        return in_blocks(lambda rows: self.model.outputs(self.inputs(rows)), x, len(self.source))

    def choices(self, x: Array) -> Array:
        return in_blocks(lambda rows: self.model.choices(self.inputs(rows)), x, len(self.source))


@dataclass
class Chosen(Model):
    """Gives `model` only some of the columns."""

    columns: Array
    model: Model

    def outputs(self, x: Array) -> Array:
        return self.model.outputs(x[:, self.columns])

    def choices(self, x: Array) -> Array:
        return self.model.choices(x[:, self.columns])


def read_rows(columns: Any, features: tuple[Any, ...]) -> Array:
    """Columns are found by name, in any order. Others are ignored."""
    read: list[Array] = []
    for feature in features:
        if feature.name not in columns:
            others = {str(name) for name in getattr(columns, "columns", columns)}
            near = get_close_matches(feature.name, others - {f.name for f in features}, 1)
            hint = f" Is it {near[0]!r}?" if near else ""
            raise ValueError(f"The model needs a column {feature.name!r}.{hint}")
        cells = columns[feature.name]
        cells = np.atleast_1d(np.asarray(cells, None if hasattr(cells, "dtype") else object))
        if cells.ndim != 1 or (read and len(cells) != len(read[0])):
            raise ValueError(f"Column {feature.name!r} must have one value for each row.")
        read.append(feature.read(cells))
    return np.column_stack(read)
