"""The running score of an ensemble, kept up as its members join."""

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out, Vector
from mlstudio.kernels.runtime import kernel


@kernel
def book(
    rows: Ints,
    outputs: Matrix,
    y: Vector,
    squared: bool,
    sums: Out[Matrix],
    counts: Out[Ints],
    losses: Out[Vector],
) -> None:
    """Add a member's outputs for some rows to their sums, and judge those rows afresh.

    So a member costs one pass over its own rows, however many have joined before it.
    """
    for i in range(len(rows)):
        row, best, most = np.uint32(rows[i]), 0, -np.inf
        counts[row] += 1
        for k in range(outputs.shape[1]):
            total = sums[row, k] = sums[row, k] + outputs[i, k]
            best = k if total > most else best
            most = total if total > most else most
        miss = (sums[row, 0] / counts[row] if squared else best) - y[row]
        losses[row] = miss * miss if squared else miss != 0
