"""Dividing rows into folds, or into rows to learn from and rows to check on."""

import numpy as np
from numpy.random import Generator

from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Ints, Longs, Vector

_GROUPS_TO_BALANCE = 2000


def _dealing_order(data: Dataset, rng: Generator) -> Longs:
    """The rows shuffled, then grouped by class, so that dealing them out in turn stratifies."""
    order = rng.permutation(len(data))
    if data.problem != "classification":
        return order
    labels = data.y[order].astype(np.min_scalar_type(data.n_classes))  # Small types sort by radix.
    return order[np.argsort(labels, kind="stable")]


def assign_folds(data: Dataset, n_folds: int, rng: Generator) -> Ints:
    """Each row's fold. Folds differ by at most one row, in all and in each class."""
    folds = np.empty(len(data), np.int32)
    folds[_dealing_order(data, rng)] = np.arange(len(data)) % n_folds
    return folds


def hold_out(data: Dataset, share: float, rng: Generator) -> tuple[Longs, Longs]:
    """The sorted rows to learn from and those held out. Of two rows or more, each gets one."""
    n_held = min(max(1, round(share * len(data))), len(data) - 1)
    held = np.zeros(len(data), bool)
    turns = ((np.arange(n_held) + 0.5) * len(data) / max(1, n_held)).astype(np.intp)
    held[_dealing_order(data, rng)[turns]] = True
    return np.flatnonzero(~held), np.flatnonzero(held)


def assign_groups(keys: Vector, n_folds: int, rng: Generator) -> Ints:
    """Each row's fold, the same for equal keys. With fewer groups than folds, each is a fold.

    The largest groups go first, each to the fold that is smallest so far. The rest are dealt out.
    """
    _, group, sizes = np.unique(keys, return_inverse=True, return_counts=True)
    order = rng.permutation(len(sizes))
    order = order[np.argsort(-sizes[order], kind="stable")]
    fold_of, filled = np.empty(len(sizes), np.int32), np.zeros(n_folds)
    fold_of[order] = np.arange(len(sizes)) % n_folds
    for large in order[:_GROUPS_TO_BALANCE]:
        fold_of[large] = filled.argmin()
        filled[fold_of[large]] += sizes[large]
    return fold_of[group]


def assign_periods(times: Vector, n_periods: int) -> Ints:
    """Each row's period, from 0. Equal times share one, so there may be fewer than asked for."""
    _, moment, sizes = np.unique(times, return_inverse=True, return_counts=True)
    period = (np.cumsum(sizes) - sizes) * n_periods // len(times)
    if len(sizes) <= n_periods:
        period = np.arange(len(sizes))
    period[-1] = max(period[-1], 1)
    return np.unique(period, return_inverse=True)[1].astype(np.int32)[moment]
