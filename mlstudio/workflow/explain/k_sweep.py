"""How well k-means and kNN do for each k. A sweep that was interrupted goes on where it was."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlstudio.algorithms.kmeans import KMeans
from mlstudio.algorithms.knn import ROWS_FOR_CHOOSING
from mlstudio.core.errors import InputError
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset, pieces, sample_rows
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.finder import Finder
from mlstudio.models.neighbours import Neighbours
from mlstudio.models.prototypes import Prototypes
from mlstudio.models.silhouette import silhouettes
from mlstudio.workflow.headline import rows_for_silhouette

_ROWS_AT_ONCE = 500


class Trial(NamedTuple):
    """A silhouette is NaN where there is none, as for one cluster."""

    k: int
    inertia: float
    silhouette: float
    centre_silhouette: float


@dataclass(frozen=True, eq=False)
class Elbow:
    trials: tuple[Trial, ...]
    most: int
    """The k at which the sweep ends."""
    n_sampled: int | None
    """How many rows the silhouettes are taken on, if not on all."""

    @property
    def complete(self) -> bool:
        return len(self.trials) == self.most

    @property
    def bend(self) -> int | None:
        """The k whose inertia lies farthest below the chord of the curve.

        The scale is logarithmic, or the steep start would draw the bend toward too small a k.
        """
        curve = np.log([trial.inertia for trial in self.trials if trial.inertia > 0] or [1])
        sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
        return self.trials[sag.argmax()].k if sag.max() > 1e-9 else None

    @property
    def best(self) -> int | None:
        """The k with the highest standard silhouette."""
        scored = [trial for trial in self.trials if not np.isnan(trial.silhouette)]
        return max(scored, key=lambda trial: trial.silhouette).k if scored else None


def centre_silhouettes(X: Matrix, centres: Matrix) -> Vector:
    """(b - a) / max(a, b), from the squared distances to the own centre and the nearest other."""
    a, b = Finder(centres).nearest(X, 2)[0].T
    return (b - a) / np.maximum(b, 1e-300)


class ElbowSweep:
    """Each k is a whole fit with the other settings, so adopting it gives the same figures."""

    def __init__(self, estimator: KMeans, data: Dataset) -> None:
        self._estimator, self._data = estimator, data
        self._trials: list[Trial] = []
        self._limit = len(data)
        self._n_sampled: int | None = None

    def up_to(self, most: int) -> Iterator[Elbow]:
        """Ever longer curves. They end early if there are no more distinct points."""
        while True:
            most = min(most, self._limit)
            if self._trials:
                yield Elbow(tuple(self._trials[:most]), most, self._n_sampled)
            if len(self._trials) >= most:
                return
            self._try(len(self._trials) + 1)

    def _try(self, k: int) -> None:
        data = self._data
        model = finish(replace(self._estimator, n_clusters=k).training(data))
        learned = model.learned
        assert isinstance(learned, Prototypes)
        if len(learned.centres) < k:
            self._limit = k - 1
            return
        rows, labels, _ = rows_for_silhouette(model, data)
        X = model.encoding.apply(data.X[rows])
        standard = np.nan
        with suppress(InputError):
            standard = float(silhouettes(X, labels).mean())
        cheap = float(centre_silhouettes(X, learned.centres).mean()) if k > 1 else np.nan
        self._n_sampled = len(rows) if len(rows) < len(data) else None
        self._trials.append(Trial(k, learned.inertia, standard, cheap))


@dataclass(frozen=True, eq=False)
class ErrorCurve:
    errors: Vector
    """For k = 1, 2...: the share of wrong classes, or the mean squared error."""
    is_rate: bool
    n_judged: int
    n_rows: int
    complete: bool

    @property
    def best(self) -> int:
        """Of equally good values the largest, as ``n_neighbors="auto"`` has it."""
        return int(np.flatnonzero(self.errors <= self.errors.min() * (1 + 1e-12))[-1]) + 1


class ErrorSweep:
    """Leave-one-out. One search serves every k, so the whole curve sharpens as rows are judged."""

    def __init__(self, model: Neighbours) -> None:
        self._model = model
        among = sample_rows(len(model.rows), ROWS_FOR_CHOOSING)
        self._among = np.random.default_rng(0).permutation(among)
        self._most = 0
        self._curve: ErrorCurve | None = None

    def up_to(self, most: int) -> Iterator[ErrorCurve]:
        if most != self._most:
            self._most, self._curve = most, None
        if self._curve:
            yield self._curve
        waiting = self._among[self._curve.n_judged if self._curve else 0 :]
        for part in pieces(len(waiting), 1, _ROWS_AT_ONCE):
            errors, n = self._model.errors_by_k(most, waiting[part]), len(waiting[part])
            if before := self._curve:
                errors = (errors * n + before.errors * before.n_judged) / (n + before.n_judged)
                n += before.n_judged
            model, complete = self._model, n == len(self._among)
            self._curve = ErrorCurve(errors, model.n_classes > 0, n, len(model.rows), complete)
            yield self._curve
