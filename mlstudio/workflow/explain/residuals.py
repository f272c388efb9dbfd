"""What a regression leaves unexplained in some rows."""

from dataclasses import dataclass

import numpy as np

from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Longs, Matrix, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.models.scores import score_of

_MOST_DRAWN = 2000
_MOST_LISTED = 100
_MOST_WHILE_TRAINING = 20_000
_MOST_BANDS = 12
_ROWS_PER_BAND = 10


@dataclass(frozen=True, eq=False)
class Residuals:
    rows: Longs
    """The rows that were judged. The other arrays refer to these."""
    predicted: Vector
    residuals: Vector
    """The true value less the predicted one."""
    largest: Longs
    drawn: Longs
    r2: float

    @property
    def root_mean_square(self) -> float:
        return float(np.sqrt(np.square(self.residuals).mean()))

    @property
    def mean_size(self) -> float:
        return float(np.abs(self.residuals).mean())


def residuals_of(model: FittedModel, data: Dataset) -> Residuals:
    most = len(data) if model.finished else _MOST_WHILE_TRAINING
    rows, judged = sample_rows(len(data), most), data.sample(most)
    return residuals_from(rows, judged.y, model.predict(judged.X))


def residuals_from(rows: Longs, truth: Vector, predicted: Vector) -> Residuals:
    residuals, listed = truth - predicted, min(len(rows), _MOST_LISTED)
    largest = np.sort(np.argpartition(-np.abs(residuals), listed - 1)[:listed])
    largest = largest[np.argsort(-np.abs(residuals[largest]), kind="stable")]
    drawn = sample_rows(len(rows), _MOST_DRAWN)
    r2 = score_of("regression", truth, predicted)
    return Residuals(rows, predicted, residuals, largest, drawn, r2)


@dataclass(frozen=True, eq=False)
class Scatter:
    along: Feature | None
    """None is the predicted value."""
    points: Matrix
    """One for each residual."""
    drawn: Longs
    trend: tuple[Vector, Vector]
    rounding: float
    """Residuals below this size are not worth magnifying."""


def scatter_of(found: Residuals, data: Dataset, name: str | None) -> Scatter:
    """Against the feature of this name, or else the predicted value. Categories are spread out."""
    j = next((j for j, feature in enumerate(data.features) if feature.name == name), None)
    along = None if j is None else data.features[j]
    xs = found.predicted if j is None else data.X[found.rows, j]
    drawn, means = found.drawn[~np.isnan(xs[found.drawn])], trend(xs, found.residuals)
    if along and along.is_categorical:
        xs, means = xs + np.random.default_rng(0).uniform(-0.25, 0.25, len(xs)), (xs[:0], xs[:0])
    points = np.column_stack([xs, found.residuals])
    return Scatter(along, points, drawn, means, 1e-9 * abs(data.y[0]))


def trend(xs: Vector, residuals: Vector) -> tuple[Vector, Vector]:
    """The means within bands of about equally many rows. A bend in them is a missed curve."""
    known = ~np.isnan(xs)
    xs, residuals = xs[known], residuals[known]
    if (n_bands := min(_MOST_BANDS, len(xs) // _ROWS_PER_BAND)) < 2:
        return xs[:0], xs[:0]
    edges = np.quantile(xs, np.arange(1, n_bands) / n_bands)
    bands = edges.searchsorted(xs)
    counts, x_sums, sums = (np.bincount(bands, terms) for terms in (None, xs, residuals))
    used = counts > 0
    return x_sums[used] / counts[used], sums[used] / counts[used]
