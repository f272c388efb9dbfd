"""Scores for each class, and the probabilities that follow from them."""

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.products import dot
from mlstudio.kernels.runtime import kernel, parallel
from mlstudio.kernels.team import Job


@parallel
def linear(job: Job, X: Matrix, weights: Matrix, bias: Vector, out: Out[Matrix]) -> None:
    """``X @ weights.T + bias``. Each row is read once, and summed alike whatever its place."""
    for _, start, stop in claims(job):
        for i in range(start, stop):
            for k in range(len(weights)):
                out[i, k] = dot(X[i], weights[k]) + bias[k]


@kernel
def worst_duels(duels: Matrix, out: Out[Matrix]) -> None:
    """Each class's worst result against any other, in one pass over the pairs.

    ``duels`` has a column for each pair (0, 1), (0, 2) ... (1, 2) ..., positive for the first.
    """
    n_classes = out.shape[1]
    for i in range(len(duels)):
        worst, pair = out[i], 0
        for first in range(n_classes):
            worst[first] = np.inf
        for first in range(n_classes):
            for second in range(first + 1, n_classes):
                worst[first] = min(worst[first], duels[i, pair])
                worst[second] = min(worst[second], -duels[i, pair])
                pair += 1


@parallel
def softmax(job: Job, scores: Matrix, sharpness: float, columns: Ints, out: Out[Matrix]) -> None:
    """The softmax of ``sharpness * scores``, into the given columns of ``out``.

    The largest score is taken off first, so nothing overflows. Rounding can give a lower score the
    same share as the winner, so those are held just below it: the first largest share is always at
    the first largest score.
    """
    for _, start, stop in claims(job):
        for i in range(start, stop):
            row, top, mass = scores[i], -np.inf, 0.0
            for k in range(len(row)):
                top = max(top, row[k])
            for k in range(len(row)):
                share = 1.0 if row[k] == top else min(np.exp(sharpness * (row[k] - top)), 1 - 1e-15)
                out[i, columns[k]] = share
                mass += share
            for k in range(len(row)):
                out[i, columns[k]] /= mass
