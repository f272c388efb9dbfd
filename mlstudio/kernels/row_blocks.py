"""Consecutive rows turned on their side, so that the vector lanes run over rows."""

from mlstudio.kernels.arrays import Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.lanes import DOUBLES, load, multiply_add, prefetch, store, transposed
from mlstudio.kernels.runtime import inlined


@inlined
def turn(X: Matrix, start: int, count: int, centre: Vector, block: Out[Matrix]) -> None:
    """``block[j, i] = X[start + i, j] - centre[j]``, for the first ``count`` rows.

    ``centre`` and ``block`` have room for 8 more columns than X, which get rubbish. Tiles of
    8 x 8 are transposed in registers, while the next block is on its way from memory.
    """
    width = X.shape[1]
    if (start + BLOCK) * width + DOUBLES > X.size:
        for i in range(count):
            for j in range(width):
                block[j, i] = X[start + i, j] - centre[j]
        return
    ahead = (start + BLOCK) * width
    for i in range(0, BLOCK, DOUBLES):
        for j in range(0, width, DOUBLES):
            a, w, c = (start + i) * width + j, width, load(centre, j)
            p, q, r, s = load(X, a), load(X, a + w), load(X, a + 2 * w), load(X, a + 3 * w)
            a += 4 * w
            t, u, v, x = load(X, a), load(X, a + w), load(X, a + 2 * w), load(X, a + 3 * w)
            at = j * BLOCK + i
            for column in transposed((p - c, q - c, r - c, s - c, t - c, u - c, v - c, x - c)):
                store(block, at, column)
                prefetch(X, ahead)
                at, ahead = at + BLOCK, ahead + DOUBLES


@inlined
def add_products(block: Matrix, values: Vector, sums: Out[Matrix]) -> None:
    """Add each column of a block times a value for each row to that column's 8 lanes of sums."""
    a, b, c, d = load(values, 0), load(values, 8), load(values, 16), load(values, 24)
    for j in range(len(sums)):
        at = j * BLOCK
        one = multiply_add(a, load(block, at), load(sums, j * DOUBLES))
        one = multiply_add(c, load(block, at + 16), one)
        other = multiply_add(b, load(block, at + 8), d * load(block, at + 24))
        store(sums, j * DOUBLES, one + other)
