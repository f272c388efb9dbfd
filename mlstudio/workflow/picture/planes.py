"""The plane through feature space that the plot shows.

Each point of a plane is a whole raw row, so what is drawn on it is the real model.
"""

from copy import copy
from dataclasses import dataclass

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset, pieces, sample_rows
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Matrix, Vector

_ROWS_FOR_STATISTICS = 20_000
_MOST_COMPONENT_COLUMNS = 500
_JITTER = 0.3
_MOST_WHOLE_PLACES = 20

TARGET, NOTHING = -1, -2
"""What the y axis may show besides a feature."""


@dataclass(frozen=True)
class PlaneChoice:
    """Two columns of the dataset, or the first two principal components."""

    x: int
    y: int
    components: bool = False
    anchor: int | None = None
    """The row at whose values the other features are held, instead of typical ones."""

    def carried(self, old: Dataset, new: Dataset) -> "PlaneChoice | None":
        """The same axes in another dataset, if it has them."""
        places = {(feature.name, feature.kind): j for j, feature in enumerate(new.features)}
        x, y = (
            places.get((old.features[j].name, old.features[j].kind)) if j >= 0 else j
            for j in (self.x, self.y)
        )
        lost_target = y == TARGET and (new.problem != "regression" or new.target != old.target)
        has_more = y == NOTHING and (len(new.features) > 1 or new.problem == "regression")
        if x is None or y is None or lost_target or has_more:
            return None
        if self.components and (old.features != new.features or not has_components(new)):
            return None
        return PlaneChoice(x, y, self.components)


class Plane:
    axes: tuple[Feature | Message | None, Feature | Message | None]
    caption: Message | None = None
    spread = False, False
    """For each axis, whether rows are scattered a little around their whole-number places."""
    shows_curve = False
    """Whether the y axis is the target, so that the model is a curve rather than a field."""
    _anchor: Vector

    def through(self, row: Vector) -> "Plane":
        """The same axes, with the other features held at this raw row."""
        moved = copy(self)
        moved._anchor = row
        return moved

    def locate(self, X: Matrix) -> tuple[Vector, Vector]:
        """Where raw rows lie. NaN means that a row has no place."""
        raise NotImplementedError

    def locate_data(self, data: Dataset) -> tuple[Vector, Vector]:
        return self.locate(data.X)

    def rows(self, xs: Vector, ys: Vector) -> Matrix:
        raise NotImplementedError


class Slice(Plane):
    """Two features vary and the others stand still."""

    def __init__(self, data: Dataset, choice: PlaneChoice) -> None:
        self._features, self._columns = data.features, (choice.x, choice.y)
        self._anchor = _anchor(data, choice)
        self.shows_curve = choice.y == TARGET
        other = Feature(data.target.name) if self.shows_curve else None
        self.axes = data.features[choice.x], data.features[choice.y] if choice.y >= 0 else other
        self.spread = (
            _is_spread(data, choice.x),
            not self.shows_curve and _is_spread(data, choice.y),
        )
        if held := len(data.features) - 1 - (choice.y >= 0):
            template = "A slice: {n:the other feature is|the other # features are} held {where}."
            self.caption = msg(template, n=held, where=_where(data, choice))

    def locate(self, X: Matrix) -> tuple[Vector, Vector]:
        xs, ys = (X[:, j].copy() if j >= 0 else np.zeros(len(X)) for j in self._columns)
        return xs, ys

    def locate_data(self, data: Dataset) -> tuple[Vector, Vector]:
        """Rows that would hide each other are spread around their place."""
        xs, ys = self.locate(data.X)
        for seed, values in enumerate((xs, ys)):
            if self.spread[seed]:
                values += np.random.default_rng(seed).uniform(-_JITTER, _JITTER, len(values))
        return xs, data.y if self.shows_curve else ys

    def rows(self, xs: Vector, ys: Vector) -> Matrix:
        X = np.empty((len(xs), len(self._anchor)))
        X[:] = self._anchor
        for j, values in zip(self._columns, (xs, ys), strict=True):
            if j >= 0:
                levels = len(self._features[j].levels)
                X[:, j] = np.clip(np.round(values), 0, levels - 1) if levels else values
        return X


class Components(Plane):
    """The plane along which the standardised numeric features vary most."""

    def __init__(self, data: Dataset, choice: PlaneChoice) -> None:
        self._anchor = _anchor(data, choice)
        self._numeric = numeric_columns(data)
        rows = sample_rows(len(data), min(_ROWS_FOR_STATISTICS, 2_000_000 // len(self._numeric)))
        sample = data.X[rows][:, self._numeric]
        known = np.maximum(np.count_nonzero(sample == sample, axis=0), 1)
        self._mean = np.nansum(sample, axis=0) / known
        centred = np.nan_to_num(sample - self._mean)
        deviation = np.sqrt(np.square(centred).sum(axis=0) / known)
        deviation[deviation <= 1e-15 * np.abs(self._mean)] = 1
        directions, shares = _leading_directions(centred / deviation)
        self._onto, self._back = directions / deviation[:, None], directions.T * deviation
        first, second = (
            msg("Component {i} ({share:.0%} of the variance)", i=i + 1, share=shares[i])
            for i in range(2)
        )
        self.axes = first, second
        self.caption = msg("The plane of the first two principal components.")
        if len(self._numeric) < len(data.features):
            template = (
                "The plane of the first two principal components; categories are held {where}."
            )
            self.caption = msg(template, where=_where(data, choice))

    def locate(self, X: Matrix) -> tuple[Vector, Vector]:
        """A missing value counts as the mean."""
        places = np.empty((2, len(X)))
        for part in pieces(len(X), X.shape[1], 2**17):
            centred = X[part][:, self._numeric] - self._mean
            centred[np.isnan(centred)] = 0
            places[:, part] = (centred @ self._onto).T
        return places[0], places[1]

    def rows(self, xs: Vector, ys: Vector) -> Matrix:
        X = np.empty((len(xs), len(self._anchor)))
        X[:] = self._anchor
        X[:, self._numeric] = np.column_stack([xs, ys]) @ self._back + self._mean
        return X


def is_discrete(values: Vector, feature: Feature) -> bool:
    """Whether the values are categories, or a few whole numbers that each many rows share."""
    if feature.is_categorical:
        return True
    known = values[~np.isnan(values)]
    whole = len(known) > 0 and bool((known == np.round(known)).all())
    return whole and float(np.ptp(known)) < min(_MOST_WHOLE_PLACES, len(known) / 10)


def _is_spread(data: Dataset, column: int) -> bool:
    if column == NOTHING:
        return True
    return is_discrete(
        data.X[sample_rows(len(data), _ROWS_FOR_STATISTICS), column], data.features[column]
    )


def plane_for(data: Dataset, choice: PlaneChoice) -> Plane:
    return (Components if choice.components else Slice)(data, choice)


def numeric_columns(data: Dataset) -> list[int]:
    return [j for j, feature in enumerate(data.features) if not feature.is_categorical]


def has_components(data: Dataset) -> bool:
    return len(data) > 2 and len(data.features) > 2 and len(numeric_columns(data)) > 1


def _leading_directions(standard: Matrix) -> tuple[Matrix, Vector]:
    """Two directions and their shares of the variance. Wide tables use a random range finder."""
    reduced = standard
    if standard.shape[1] > _MOST_COMPONENT_COLUMNS:
        sketch = standard @ np.random.default_rng(0).normal(size=(standard.shape[1], 20))
        for _ in range(4):
            sketch = np.linalg.qr(standard @ (standard.T @ sketch))[0]
        reduced = sketch.T @ standard
    _, spreads, directions = np.linalg.svd(np.linalg.qr(reduced, mode="r"), full_matrices=False)
    directions = directions[:2].T
    signs = np.sign(directions[np.abs(directions).argmax(axis=0), [0, 1]])
    return directions * signs, spreads[:2] ** 2 / max(np.square(standard).sum(), 1e-300)


def _where(data: Dataset, choice: PlaneChoice) -> Message:
    if choice.anchor is None:
        return msg("at the median or mode")
    row = choice.anchor if data.table_rows is None else data.table_rows[choice.anchor]
    return msg("at row {row:,}", row=int(row) + 1)


def _anchor(data: Dataset, choice: PlaneChoice) -> Vector:
    if choice.anchor is not None:
        return data.X[choice.anchor]
    return typical_row(data)


def typical_row(data: Dataset) -> Vector:
    """Each feature's median or mode."""
    sample = data.X[sample_rows(len(data), _ROWS_FOR_STATISTICS)]
    typical = np.full(len(data.features), np.nan)
    for j, feature in enumerate(data.features):
        if len(known := sample[~np.isnan(sample[:, j]), j]):
            is_mode = feature.is_categorical
            typical[j] = np.bincount(known.astype(int)).argmax() if is_mode else np.median(known)
    return typical
