"""Naive Bayes."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Classifier
from mlstudio.algorithms.parts.dependence import dependences
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.core.parameters import choice, number
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset
from mlstudio.kernels import bayes
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.lanes import DOUBLES
from mlstudio.kernels.team import Chunks
from mlstudio.models.bayes import NaiveBayes, columns_by_kind

_PARTS = 16
_MOST_CELLS = 2_000_000
_NEAR_COPY = 0.95


@dataclass(kw_only=True, eq=False, repr=False)
class NaiveBayesClassifier(Classifier):
    """Multiplies the evidence of each feature, as if they were independent within a class.

    Counts for categorical features and normal densities for numeric ones. As in the course, and
    unlike in scikit-learn, Laplace's smoothing applies to the priors too.
    """

    key = "bayes"
    title = "Naive Bayes"
    family = "Bayes"
    native = True

    alpha: float = number(
        1.0,
        low=0,
        high=1e12,
        tune=(0, 10),
        label="Smoothing",
        help="Added to every count, so that one unseen value cannot rule a class out.",
    )
    variance: str = choice(
        "sample",
        {"sample": "Over n − 1", "population": "Over n"},
        label="Variance",
        help="How the spread of a numeric feature within a class is estimated.",
    )
    var_smoothing: float = number(
        1e-9,
        low=1e-30,
        high=1,
        label="Least variance",
        help="No class's variance is taken as less than this share of the feature's own.",
        advanced=True,
    )

    def train(self, data: Dataset, rng: Generator) -> Training[NaiveBayes]:
        tallies = _Tallies(data)
        counted = np.cumsum(tallies.counts[:, :, -1].sum(axis=1)).tolist()
        for parts, n in enumerate(counted, 1):
            note = msg("Counted {n:# row|# rows}", n=int(n))
            yield Step(
                n / len(data), {"rows counted": n}, partial(self._model, tallies, parts), note
            )
        for first, second, strength in dependences(data, rows=400, classes=3, features=64, pairs=1):
            if strength >= _NEAR_COPY:
                template = (
                    "'{first}' and '{second}' say nearly the same, and naive Bayes counts it "
                    "twice; consider leaving one out."
                )
                yield msg(
                    template, first=data.features[first].name, second=data.features[second].name
                )
        return self._model(tallies, len(counted))

    def _model(self, tallies: "_Tallies", parts: int) -> NaiveBayes:
        """From the first so many parts of the rows. Where a class has too few values for a mean or
        a variance, it takes that of all classes; a constant feature gives no factor. Where only
        a class is constant, it gets the variance that one stray row would give the table."""
        known, means, scatter = _pooled(*tallies.moments[:, :parts])
        all_known, mean, all_scatter = _pooled(known, means, scatter)
        spent = self.variance == "sample"
        overall = all_scatter / np.maximum(all_known - spent, 1)
        varies = np.sqrt(overall) > np.maximum(2e-16 * np.abs(mean), 1e-145)
        variances = np.where(known > 1, scatter / np.maximum(known - spent, 1), overall)
        variances = np.where(variances > 0, variances, overall / np.maximum(all_known, 1))
        variances = np.maximum(variances, np.maximum(self.var_smoothing * overall, 1e-300))
        counts = tallies.counts[:parts].sum(axis=0)
        return NaiveBayes(
            tallies.classes,
            tallies.n_classes,
            1.0,
            alpha=float(self.alpha),
            class_counts=counts[:, -1].copy(),
            numeric=tallies.numeric[varies],
            means=np.ascontiguousarray(np.where(known > 0, means, mean)[:, varies]),
            variances=np.ascontiguousarray(variances[:, varies]),
            categorical=tallies.categorical,
            starts=tallies.starts,
            counts=counts[:, :-1].copy(),
        )

    def predict_joint_log_proba(self, X: Any) -> Matrix:
        """The log of the prior times all factors, with a column for each of ``classes_``."""
        return self._learned.all_scores(self._inputs(X))

    def _by_class(self, values: Any, absent: float) -> Any:
        every = np.full((self._learned.n_classes, *values.shape[1:]), absent)
        every[self._learned.classes] = values
        return every

    def _by_feature(self, values: Matrix) -> Matrix:
        every = np.full((len(values), self.n_features_in_), np.nan)
        every[:, self._learned.numeric] = values
        return self._by_class(every, np.nan)

    @property
    def class_count_(self) -> Vector:
        return self._by_class(self._learned.class_counts, 0.0)

    @property
    def class_prior_(self) -> Vector:
        return self._by_class(self._learned.priors, 0.0)

    @property
    def theta_(self) -> Matrix:
        """The mean of each feature in each class. NaN for a feature that has no density."""
        return self._by_feature(self._learned.means)

    @property
    def var_(self) -> Matrix:
        """The variances, laid out as ``theta_``."""
        return self._by_feature(self._learned.variances)


class _Tallies:
    """One pass over the rows, kept apart for a few parts that each span the whole table."""

    def __init__(self, data: Dataset) -> None:
        (n, d), self.n_classes = data.X.shape, data.n_classes
        self.numeric, self.categorical, self.starts = columns_by_kind(data.features)
        width, n_counts = -(-d // DOUBLES) * DOUBLES, int(self.starts[-1]) + 1
        cells = data.n_classes * (4 * width + n_counts)
        require_memory(
            80 * cells,
            msg("Counting {n:,} categories for each class", n=n_counts - 1),
            msg("leave out the columns with many categories"),
        )
        parts = min(n, max(2, min(_PARTS, _MOST_CELLS // cells)))
        moments = np.zeros((parts, data.n_classes, 4 * width))
        counts = np.zeros((parts, data.n_classes, n_counts))
        # A small table is one chunk, which wakes no other thread.
        chunks = Chunks(parts, 1, parts) if data.X.size > 100_000 else Chunks(1, parts, parts)
        run = max(1, min(n // (64 * parts), 1024))
        bayes.tally(chunks, data.X, data.y, self.categorical, self.starts, run, moments, counts)

        self.classes = np.flatnonzero(counts[:, :, -1].any(axis=0)).astype(np.int32)
        self.counts = counts[:, self.classes]
        moments = moments[:, self.classes].reshape(parts, len(self.classes), -1, 4, DOUBLES)
        moments = np.moveaxis(moments, 3, 0).reshape(4, parts, len(self.classes), width)
        known, origin, sums, squares = moments[..., self.numeric]
        offset = sums / np.maximum(known, 1)
        self.moments = np.array([known, origin + offset, np.maximum(squares - sums * offset, 0)])
        """Known values, their mean and their scatter: each by part, class and numeric feature."""


def _pooled(known: Any, means: Any, scatter: Any) -> tuple[Any, Any, Any]:
    """Join groups along the first axis, by Chan's formula. Equal means stay exactly equal."""
    total = known.sum(axis=0)
    origin = np.take_along_axis(means, known.argmax(axis=0)[None], axis=0)[0]
    mean = origin + (known * (means - origin)).sum(axis=0) / np.maximum(total, 1)
    return total, mean, (scatter + known * (means - mean) ** 2).sum(axis=0)
