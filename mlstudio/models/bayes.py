"""The tables and densities of naive Bayes."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import bayes
from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.team import split
from mlstudio.models.scored import Scored

LOG_OF_ZERO = -1e5
"""Finite, so that where every class has a factor of 0, the one with the fewest still wins."""


class Logs(NamedTuple):
    """A model as the arguments of :func:`mlstudio.kernels.bayes.log_joint`."""

    priors: Vector
    numeric: Ints
    means: Matrix
    precisions: Matrix
    peaks: Matrix
    categorical: Ints
    starts: Longs
    table: Matrix


def columns_by_kind(features: tuple[Feature, ...]) -> tuple[Ints, Ints, Longs]:
    """The numeric columns, the categorical ones, and where the latter's categories would start if
    they were laid end to end."""
    is_categorical = np.array([feature.is_categorical for feature in features])
    columns = np.arange(len(features), dtype=np.int32)
    sizes = [len(feature.levels) for feature in features if feature.is_categorical]
    return columns[~is_categorical], columns[is_categorical], np.cumsum([0, *sizes], dtype=np.int64)


@dataclass(frozen=True, eq=False)
class NaiveBayes(Scored):
    """A class scores the log of its prior times a factor for each known value.

    The matrices have a row for each of ``classes``.
    """

    stored_as = "naive bayes"

    alpha: float
    class_counts: Vector
    numeric: Ints
    """The inputs that have a normal density: a column each in ``means`` and ``variances``."""
    means: Matrix
    variances: Matrix
    categorical: Ints
    starts: Longs
    """Where each categorical input's categories begin in ``counts``, and where the last ends."""
    counts: Matrix

    @property
    def priors(self) -> Vector:
        smoothed = self.class_counts + self.alpha
        return smoothed / smoothed.sum()

    def fractions(self, at: int) -> tuple[Matrix, Vector]:
        """P(category | class) for the input ``categorical[at]``, as numerators and denominators.

        A category that no training row had is NaN: like a missing value, it gives no factor.
        """
        counts = self.counts[:, self.starts[at] : self.starts[at + 1]]
        smoothed = counts + self.alpha
        smoothed[~smoothed.any(axis=1)] = 1
        smoothed[:, ~counts.any(axis=0)] = np.nan
        return smoothed, np.nansum(smoothed, axis=1)

    @cached_property
    def logs(self) -> Logs:
        table = np.zeros(self.counts.shape[::-1])
        for at in range(len(self.categorical)):
            above, below = self.fractions(at)
            table[self.starts[at] : self.starts[at + 1]] = _log(above.T / below)
        precisions, peaks = (2 * self.variances) ** -0.5, -np.log(math.tau * self.variances) / 2
        densities = self.numeric, self.means, precisions, peaks
        return Logs(_log(self.priors), *densities, self.categorical, self.starts, table)

    def scores(self, X: Matrix) -> Matrix:
        out = np.empty((len(X), len(self.classes)))
        chunks = split(len(X), X.shape[1] * (len(self.classes) + 2) / 4, most=1024, multiple=BLOCK)
        bayes.log_joint(chunks, X, *self.logs, out)
        return out

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        k, (numeric, categorical, starts) = len(self.classes), columns_by_kind(inputs)
        amounts = self.class_counts, self.counts, self.variances, np.abs(self.means), self.alpha
        return (
            super().is_sound(inputs, target)
            and bool(np.isin(self.numeric, numeric).all())
            and np.array_equal(self.categorical, categorical)
            and np.array_equal(self.starts, starts)
            and self.means.shape == self.variances.shape == (k, len(self.numeric))
            and (len(self.class_counts), *self.counts.shape) == (k, k, starts[-1])
            and all(np.all((values >= 0) & (values < 1e305)) for values in amounts)
            and bool(self.variances.all() and self.class_counts.any())
        )

    def summary(self) -> Mapping[str, float]:
        sizes = {"tables": len(self.categorical), "densities": self.means.size}
        return {name: size for name, size in sizes.items() if size}


def _log(shares: Matrix) -> Matrix:
    with np.errstate(divide="ignore"):
        return np.nan_to_num(np.log(shares), nan=0.0, neginf=LOG_OF_ZERO)
