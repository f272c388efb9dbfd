"""The nearest of a few points, for every row."""

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK, LABEL, NEAREST, gather_range, two_nearest
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.runtime import parallel
from mlstudio.kernels.team import Job


@parallel
def find_nearest(
    job: Job, X: Matrix, points: Matrix, labels: Out[Ints], squares: Out[Vector]
) -> None:
    block, found = np.zeros((X.shape[1], BLOCK)), np.zeros((4, BLOCK))
    for _, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            count = min(BLOCK, stop - first)
            gather_range(X, first, count, block)
            two_nearest(block, points, found[3], found)
            for lane in range(count):
                labels[np.uint64(first + lane)] = np.int32(found[LABEL, lane])
                squares[np.uint64(first + lane)] = found[NEAREST, lane]
