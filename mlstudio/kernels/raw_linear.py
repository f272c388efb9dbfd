"""A linear model's answers straight from raw rows of numbers."""

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.products import dot
from mlstudio.kernels.runtime import parallel
from mlstudio.kernels.team import Job


@parallel
def best_planes(
    job: Job,
    X: Matrix,
    fill: Vector,
    shift: Vector,
    factor: Vector,
    weights: Matrix,
    bias: Vector,
    limit: float,
    beyond: Out[Ints],
    planes: Out[Ints],
    values: Out[Vector],
) -> None:
    """Each row's first highest plane and its value, and each chunk's count of huge cells.

    The arithmetic is that of ``encode`` and ``linear``, so the bits are the same. But a row is
    checked, encoded and scored while it is in the cache, so memory is read once and not thrice.
    """
    encoded = np.empty(X.shape[1])
    for chunk, start, stop in claims(job):
        n_beyond = 0
        for i in range(start, stop):
            row = X[i]
            for j in range(len(encoded)):
                n_beyond += abs(row[j]) > limit
                encoded[j] = ((row[j] if row[j] == row[j] else fill[j]) - shift[j]) * factor[j]
            best, top = 0, dot(encoded, weights[0]) + bias[0]
            for k in range(1, len(weights)):
                value = dot(encoded, weights[k]) + bias[k]
                best, top = (k if value > top else best), max(top, value)
            planes[i], values[i] = best, top
        beyond[chunk] = n_beyond > 0
