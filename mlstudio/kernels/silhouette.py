"""Every row's silhouette, in linear memory."""

import numpy as np

from mlstudio.kernels.arrays import Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK, gather_range, squared_distances
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import parallel
from mlstudio.kernels.team import Job


@parallel
def silhouettes(job: Job, X: Matrix, labels: Ints, bounds: Longs, out: Out[Vector]) -> None:
    """The rows are sorted by cluster, and cluster c lies between ``bounds[c]`` and the next.

    So a block of rows sums its distances to one cluster at a time, with no scattered writes.
    """
    block, squares, sums = np.zeros((X.shape[1], BLOCK)), np.zeros(BLOCK), np.zeros(BLOCK)
    own, other = np.zeros(BLOCK), np.zeros(BLOCK)
    for _, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            count = min(BLOCK, stop - first)
            gather_range(X, first, count, block)
            other.fill(np.inf)
            for cluster in range(len(bounds) - 1):
                sums.fill(0.0)
                for i in range(bounds[cluster], bounds[cluster + 1]):
                    squared_distances(block, X[i], squares)
                    for lane in range(BLOCK):
                        sums[lane] += np.sqrt(squares[lane])
                size = bounds[cluster + 1] - bounds[cluster]
                for lane in range(count):
                    if labels[first + lane] == cluster:
                        own[lane] = sums[lane] / (size - 1)  # NaN for a row that is alone.
                    else:
                        other[lane] = min(other[lane], sums[lane] / size)
            for lane in range(count):
                value = (other[lane] - own[lane]) / max(other[lane], own[lane])
                out[first + lane] = value if value == value else 0.0
            if cancelled(job):
                return
