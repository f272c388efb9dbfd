"""What a regression leaves unexplained in its training rows."""

from dataclasses import dataclass

import numpy as np

from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.kernels.arrays import Longs, Vector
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
    """The training rows that were judged. The other arrays refer to these."""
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
    predicted = model.predict(judged.X)
    residuals, listed = judged.y - predicted, min(len(rows), _MOST_LISTED)
    largest = np.sort(np.argpartition(-np.abs(residuals), listed - 1)[:listed])
    largest = largest[np.argsort(-np.abs(residuals[largest]), kind="stable")]
    drawn = sample_rows(len(rows), _MOST_DRAWN)
    r2 = score_of("regression", judged.y, predicted)
    return Residuals(rows, predicted, residuals, largest, drawn, r2)


def trend(xs: Vector, residuals: Vector) -> tuple[Vector, Vector]:
    """The means within bands of about equally many rows. A bend in them is a missed curve."""
    known = ~np.isnan(xs)
    xs, residuals = xs[known], residuals[known]
    if (n_bands := min(_MOST_BANDS, len(xs) // _ROWS_PER_BAND)) < 2:
        return xs[:0], xs[:0]
    edges = np.quantile(xs, np.arange(1, n_bands) / n_bands)
    _, bands, counts = np.unique(edges.searchsorted(xs), return_inverse=True, return_counts=True)
    return np.bincount(bands, xs) / counts, np.bincount(bands, residuals) / counts
