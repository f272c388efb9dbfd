"""Pairs of features that go together within the classes, against what naive Bayes assumes."""

from typing import NamedTuple

import numpy as np

from mlstudio.algorithms.parts.moments import products
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Longs, Matrix

STRONG = 0.7
_FEWEST_ROWS = 5
_MOST_LEVELS = 20
_LIKELIEST_BY_CHANCE = 3.0
"""In standard deviations of what independent features would show."""


class Dependence(NamedTuple):
    first: int
    second: int
    strength: float
    """From 0 for independent features to 1 where one fixes the other."""


def dependences(
    data: Dataset, *, rows: int, classes: int, features: int, pairs: int
) -> list[Dependence]:
    """The strongest pairs, looking at no more than so many rows, largest classes and features.

    Within a class, standardise the numbers and give each category the column (is it? - p) / √p. The
    mean products between two features' columns, squared and added up, are then r², η² or χ² / n.
    The strength is the root of that as a share of its maximum, over the classes, less what chance
    gives.
    """
    sample, d = data.sample(rows), min(len(data.features), features)
    if d < 2:
        return []
    X, starts, is_indicator = _indicators(sample, d)
    found, chance, possible = np.zeros((3, d, d))
    counts = sample.class_counts()
    for own in np.argsort(-counts, kind="stable")[:classes]:
        if (n := counts[own]) < _FEWEST_ROWS:
            break
        Z = _standardised(X[sample.y == own], is_indicator)
        sums = products(Z, np.zeros(Z.shape[1]))[:-1, :-1]
        ranks = np.add.reduceat(sums.diagonal(), starts) / n
        found += np.add.reduceat(np.add.reduceat(sums**2, starts), starts, axis=1) / n
        chance += np.outer(ranks, ranks) * n / (n - 1)
        possible += n * np.minimum.outer(ranks, ranks)
    is_real = found - chance > _LIKELIEST_BY_CHANCE * np.sqrt(2 * chance) + 1e-9
    shares = np.triu(is_real, 1) * (found - chance) / np.maximum(possible - chance, 1e-9)
    firsts, seconds = np.nonzero(shares > 0)
    strengths = np.sqrt(np.minimum(shares[firsts, seconds], 1))
    return [
        Dependence(int(firsts[i]), int(seconds[i]), float(strengths[i]))
        for i in np.argsort(-strengths, kind="stable")[:pairs]
    ]


def _indicators(data: Dataset, d: int) -> tuple[Matrix, Longs, np.ndarray]:
    """The columns, where each feature's begin, and which stand for a category."""
    blocks = []
    for j, feature in enumerate(data.features[:d]):
        block = data.X[:, j : j + 1]
        if feature.is_categorical:
            codes, counts = np.unique(block, return_counts=True)
            common = codes[np.argsort(-counts, kind="stable")[:_MOST_LEVELS]]
            is_level = block == common
            block = np.where(is_level.any(axis=1, keepdims=True), is_level, np.nan)
        blocks.append(block)
    widths = np.array([block.shape[1] for block in blocks])
    kinds = np.repeat([feature.is_categorical for feature in data.features[:d]], widths)
    return np.hstack(blocks), np.cumsum(widths) - widths, kinds


def _standardised(X: Matrix, is_indicator: np.ndarray) -> Matrix:
    """A missing value becomes 0, and so does a constant."""
    known = ~np.isnan(X)
    n, lowest = np.maximum(known.sum(axis=0), 1), np.fmin.reduce(X, axis=0, initial=np.inf)
    Z = np.where(known, X - np.where(is_indicator, 0, lowest), 0)
    mean = Z.sum(axis=0) / n
    Z = (Z - mean) * known
    unit = np.sqrt(np.where(is_indicator, mean, np.square(Z).sum(axis=0) / n))
    return np.ascontiguousarray(Z / np.where(unit > 0, unit, 1))
