"""One row that the user makes up, and what a model says of it."""

import math
from dataclasses import dataclass

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.dates import read_dates
from mlstudio.data.numbers import read_numbers
from mlstudio.data.schema import Feature
from mlstudio.data.spellings import Spellings
from mlstudio.data.table import Column
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture.planes import Components, Plane, typical_row

_ROWS_FOR_RANGES = 20_000
_DAY = 86_400


@dataclass(frozen=True)
class Span:
    """The values that a numeric feature or a date took in training."""

    low: float
    high: float
    step: float

    def snapped(self, value: float) -> float:
        """Without the digits that a slider or the pointer gives by chance."""
        return round(round(value / self.step) * self.step, 1 - math.floor(math.log10(self.step)))


@dataclass(frozen=True, eq=False)
class Blank:
    """What a form starts from."""

    features: tuple[Feature, ...]
    row: Vector
    spans: tuple[Span | None, ...]


@dataclass(frozen=True, eq=False)
class Answer:
    model: FittedModel
    value: float
    """A class's position, a cluster's number or the predicted value."""
    shares: Vector


def blank_for(model: FittedModel, data: Dataset | None) -> Blank:
    """The typical training row; without the rows, what the model puts for a missing value."""
    features = model.features
    if data is None:
        row = np.full(len(features), np.nan)
        row[model.encoding.source] = model.encoding.fill
        return Blank(features, _tidied(row, features), (None,) * len(features))
    sample = data.X[sample_rows(len(data), _ROWS_FOR_RANGES)]
    spans = tuple(_span(sample[:, j], feature) for j, feature in enumerate(features))
    return Blank(features, _tidied(typical_row(data), features), spans)


def _tidied(row: Vector, features: tuple[Feature, ...]) -> Vector:
    """Whole days, and numbers without the long tail of a mean."""
    return np.array(
        [
            v // _DAY * _DAY
            if f.kind == "datetime"
            else float(f"{v:.0f}" if abs(v) > 1e6 else f"{v:.6g}")
            for v, f in zip(row.tolist(), features, strict=True)
        ]
    )


def _span(values: Vector, feature: Feature) -> Span | None:
    known = values[~np.isnan(values)]
    if feature.is_categorical or not len(known):
        return None
    low, high = float(known.min()), float(known.max())
    if not 1e-300 < high - low < math.inf:
        return None
    step = 10.0 ** (math.floor(math.log10(high - low)) - 2)
    for unit in (1, _DAY) if feature.kind == "datetime" else (1,):
        if not (known % unit).any():
            step = unit
    return Span(low, high, step)


def _snapped(row: Vector, spans: tuple[Span | None, ...]) -> Vector:
    pairs = zip(row.tolist(), spans, strict=True)
    return np.array([span.snapped(v) if span and math.isfinite(v) else v for v, span in pairs])


def answer_for(model: FittedModel, row: Vector) -> Answer:
    X: Matrix = row.reshape(1, -1)
    if not model.target.classes:
        return Answer(model, float(model.predict(X)[0]), np.empty(0))
    shares = model.probabilities(X)[0]
    return Answer(model, int(shares.argmax()), shares)


def typed_value(text: str, feature: Feature) -> float:
    """A number or a date as a person types it. Like the rest of the window, it prefers a point."""
    cell = Spellings(pl.Series([text], dtype=pl.String)).value_text
    if cell[0] is None:
        return math.nan
    if feature.kind == "datetime":
        value = read_dates(cell, compact=True).either(int(feature.notation.day_first is False))
    else:
        value = read_numbers(cell).either(0)
    if math.isfinite(number := float(Column(value).numbers()[0])):
        return number
    what = msg("a date") if feature.kind == "datetime" else msg("a number")
    raise InputError(msg("'{text:.40}' is not {what}.", text=text, what=what))


def moved(blank: Blank, row: Vector, plane: Plane, x: float, y: float) -> Vector:
    """The row that lies at a place of the plane, and otherwise is as this one."""
    new = plane.through(row).rows(np.array([x]), np.array([y]))[0]
    if isinstance(plane, Components):  # It keeps its distance from the plane.
        new += np.nan_to_num(row - plane.through(row).rows(*plane.locate(row[None]))[0])
    return np.where(new == row, row, _snapped(new, blank.spans))


def cut_alike(plane: Plane, one: Vector, other: Vector) -> bool:
    """Whether the plane is the same through both rows."""
    origin = np.zeros(1)
    first, second = (plane.through(row).rows(origin, origin) for row in (one, other))
    return np.array_equal(first, second, equal_nan=True)


def carried(features: tuple[Feature, ...], row: Vector, blank: Blank) -> Vector:
    """A row's values in the columns of another model, which may have more or fewer."""
    known = dict(zip(features, row.tolist(), strict=True))
    return np.array([known.get(f, v) for f, v in zip(blank.features, blank.row, strict=True)])
