"""Naive Bayes as one works it by hand: each factor of a row, and their product."""

import math
from dataclasses import dataclass

import numpy as np

from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.bayes import NaiveBayes

_POINTS_PER_CURVE = 81


@dataclass(frozen=True, eq=False)
class Factor:
    """For each class that had rows: a fraction of counts, or a normal density."""

    logs: Vector
    """Natural logarithms, which hold factors too small for a double. Minus infinity for 0."""
    counts: Vector | None = None
    """Before smoothing."""
    totals: Vector | None = None
    n_values: int = 0
    """How many counts share a total, and so how many times it was smoothed."""
    means: Vector | None = None
    deviations: Vector | None = None


def prior_of(model: NaiveBayes) -> Factor:
    counts = model.class_counts
    return Factor(_log(model.priors), counts, np.full(len(counts), counts.sum()), len(counts))


def factor_of(model: NaiveBayes, column: int, value: float) -> Factor | None:
    """None for a missing value, a category with no training rows, and a constant feature."""
    if math.isnan(value):
        return None
    if column in model.numeric:
        means, deviations = normals_of(model, column)
        return Factor(_log_density(value, means, deviations), means=means, deviations=deviations)
    if column not in model.categorical:
        return None
    return _fractions(model, column, [int(value)]).get(int(value))


def normals_of(model: NaiveBayes, column: int) -> tuple[Vector, Vector]:
    """Each class's mean and standard deviation."""
    at = model.numeric.tolist().index(column)
    return model.means[:, at], np.sqrt(model.variances[:, at])


def density_curves(model: NaiveBayes, column: int) -> tuple[Matrix, Matrix]:
    """A row of places and a row of densities for each class."""
    means, deviations = (values[:, None] for values in normals_of(model, column))
    xs = means + deviations * np.linspace(-3.5, 3.5, _POINTS_PER_CURVE)
    return xs, np.exp(_log_density(xs, means, deviations))


def category_factors(model: NaiveBayes, column: int, most: int) -> dict[int, Factor]:
    """For the commonest of the categories that had rows, by code."""
    ranked = np.argsort(-_counts(model, column)[1].sum(axis=0), kind="stable")
    return _fractions(model, column, sorted(ranked[:most].tolist()))


def _counts(model: NaiveBayes, column: int) -> tuple[int, Matrix]:
    at = int(model.categorical.searchsorted(column))
    return at, model.counts[:, model.starts[at] : model.starts[at + 1]]


def _fractions(model: NaiveBayes, column: int, codes: list[int]) -> dict[int, Factor]:
    at, counts = _counts(model, column)
    (above, below), seen, totals = model.fractions(at), counts.sum(axis=0) > 0, counts.sum(axis=1)
    n_values = int(seen.sum())
    return {
        code: Factor(_log(above[:, code] / below), counts[:, code], totals, n_values)
        for code in codes
        if seen[code]
    }


def size_text(log: float) -> str:
    """A positive number of any size, given by its logarithm."""
    if log == -math.inf or abs(log) < 9:
        return f"{math.exp(log):.4g}"
    power, rest = divmod(log / math.log(10), 1)
    if abs(power) > 1e6:
        return "≈ 0"
    digits, _, carry = f"{10**rest:.3e}".partition("e")
    return f"{digits}e{int(power) + int(carry)}"


def _log_density(value: float | Matrix, means: Vector, deviations: Vector) -> Vector:
    with np.errstate(over="ignore"):
        return -(((value - means) / deviations) ** 2) / 2 - np.log(deviations * math.tau**0.5)


def _log(shares: Vector) -> Vector:
    with np.errstate(divide="ignore"):
        return np.log(shares)
