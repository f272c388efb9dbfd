"""k nearest neighbours, for classes and for numbers."""

from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Classifier, Estimator, Regressor, scaling
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.parameters import choice, integer
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.models.finder import METRICS, Metric, Search, remembered
from mlstudio.models.neighbours import Neighbours, Weighting

LARGEST_AUTOMATIC_K = 30
ROWS_FOR_CHOOSING = 5000
_MOST_STEPS = 30


@dataclass(eq=False, repr=False)
class _KNeighbors(Estimator):
    key = "knn"
    title = "k nearest neighbours"
    family = "Neighbours"

    n_neighbors: int | str = integer(
        5,
        low=1,
        tune=(1, 50),
        words={"auto": "Cross-validate"},
        label="Neighbours (k)",
        help="How many of the nearest rows have a say. Cross-validation tries 1 to 30.",
    )
    _: KW_ONLY
    weights: Weighting = choice(
        "uniform",
        {"uniform": "Equal", "distance": "Inverse distance", "linear": "Linear"},
        label="Weights",
        help="How much each neighbour counts. Linear falls from 1 at the first to 0 at the last.",
    )
    metric: Metric = choice(
        "euclidean", METRICS, label="Distance", help="A straight line, or the sum over columns."
    )
    algorithm: Search = choice(
        "auto",
        {"auto": "Automatic", "kd_tree": "kd-tree", "brute": "Brute force"},
        label="Search",
        help="How neighbours are found. It changes the speed and never the answer.",
        advanced=True,
    )
    scale: str = scaling("minmax")

    def train(self, data: Dataset, rng: Generator) -> Training[Neighbours]:
        """Remember the rows. The film lets the neighbourhood widen from one row to k."""
        answers = data.y.astype(np.float64)[:]
        model = Neighbours(
            remembered(data.X),
            self.metric,
            answers,
            data.n_classes,
            1,
            self.weights,
            self.algorithm,
        )
        model.finder.settle()
        if isinstance(self.n_neighbors, str):
            return (yield from _cross_validated(model))
        k = min(int(self.n_neighbors), len(data))
        if k < self.n_neighbors:
            yield msg("There {n:is only # row|are only # rows}, so k is {n:,}.", n=k)
        for size in range(1, k + 1, -(-k // _MOST_STEPS)):
            note = msg("The nearest {k:row decides|# rows decide}", k=size)
            yield Step(size / k, {}, partial(model.with_k, size), note)
        return model.with_k(k)

    @property
    def n_neighbors_(self) -> int:
        """The k in use."""
        return self._learned.k

    def kneighbors(
        self, X: Any = None, n_neighbors: int | None = None, return_distance: bool = True
    ) -> Any:
        """The distances (in scaled units) and positions of each row's nearest training rows.

        Without X these are the training rows' own neighbours, themselves left out.
        """
        finder, k = self._learned.finder, self.n_neighbors_ if n_neighbors is None else n_neighbors
        most = len(finder.rows) - (X is None)
        if not isinstance(k, int | np.integer) or not 1 <= k <= most:
            raise InputError(msg("n_neighbors must be a whole number from 1 to {n:,}.", n=most))
        if X is None:
            spans, rows = finder.others(k)
        else:
            spans, rows = finder.nearest(self.fitted_model().encoding.apply(self._rows(X)), k)
        return (finder.distances(spans), rows) if return_distance else rows


def _cross_validated(model: Neighbours) -> Training[Neighbours]:
    """Leave-one-out. Of equally good values the largest wins, as it gives the smoothest model."""
    among = sample_rows(len(model.rows), ROWS_FOR_CHOOSING)
    errors = model.errors_by_k(LARGEST_AUTOMATIC_K, among)
    for k, error in enumerate(errors, 1):
        metrics = {"leave-one-out error": float(error)}
        yield Step(k / len(errors), metrics, partial(model.with_k, k), msg("Trying k = {k}", k=k))
    if not len(errors):
        return model
    best = model.with_k(len(errors) - int(errors[::-1].argmin()))
    metrics = {"leave-one-out error": float(errors.min())}
    yield Step(1, metrics, lambda: best, msg("k = {k} errs least", k=best.k))
    return best


@dataclass(eq=False, repr=False)
class KNeighborsClassifier(_KNeighbors, Classifier):
    """Lets the nearest training rows vote on the class.

    The search is exact. Of rows equally far the earlier is nearer, and a tied vote goes to the
    earlier class.
    """


@dataclass(eq=False, repr=False)
class KNeighborsRegressor(_KNeighbors, Regressor):
    """Averages the values of the nearest training rows.

    The search is exact. Of rows equally far the earlier is nearer.
    """
