"""The ways to choose the first centres of k-means."""

import math

import numpy as np
from numpy.random import Generator

from mlstudio.kernels import kmeans
from mlstudio.kernels.arrays import Matrix
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.team import split


def spread_out(X: Matrix, k: int, rng: Generator, *, farthest: bool = False) -> Matrix:
    """Start from a random row, and keep adding one that is far from those chosen.

    k-means++ draws 2 + ln k rows in proportion to squared distance, and keeps the one that lowers
    the inertia most (Arthur and Vassilvitskii's greedy form). Farthest-first takes the farthest.
    There are fewer than k centres if there are fewer distinct rows.
    """
    trials = 1 if farthest else 2 + int(math.log(k))
    chunks = split(len(X), X.shape[1] + 2 * trials, multiple=BLOCK)
    padded = -(-len(X) // BLOCK) * BLOCK
    outcomes, spare = np.empty((2, trials, padded))
    sums = np.empty((chunks.n, trials))
    closest = spare[0]
    closest[: len(X)], closest[len(X) :] = np.inf, 0
    candidates, chosen = rng.integers(len(X), size=1), []
    while True:
        kmeans.try_seeds(chunks, X, closest, X[candidates], outcomes, sums)
        inertias = sums[:, : len(candidates)].sum(axis=0)
        best = inertias.argmin()
        chosen.append(candidates[best])
        if len(chosen) == k or inertias[best] == 0:
            return X[chosen]
        closest, outcomes, spare = outcomes[best], spare, outcomes
        if farthest:
            candidates = closest.argmax(keepdims=True)
        else:
            weights = sums[:, best].copy()
            candidates = kmeans.draw_rows(closest, weights, chunks.size, rng.random(trials))


def random_rows(X: Matrix, k: int, rng: Generator) -> Matrix:
    return X[rng.choice(len(X), k, replace=False)]


def random_partition(X: Matrix, k: int, rng: Generator) -> Matrix:
    """The means of k random groups of equal size."""
    return np.array([X[rows].mean(axis=0) for rows in np.array_split(rng.permutation(len(X)), k)])
