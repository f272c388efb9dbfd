"""Squared distances from a block of rows to some points.

The rows are gathered column by column, so the vector lanes run over rows and are full whatever the
number of columns. Distances come from differences, not from dot products, so they keep their digits
far from the origin.
"""

import numpy as np

from mlstudio.kernels.arrays import Longs, Matrix, Out, Vector
from mlstudio.kernels.lanes import DOUBLES, if_less, load, multiply_add, splat, store
from mlstudio.kernels.runtime import inlined

BLOCK = 4 * DOUBLES
"""Rows in a block, which has the shape (columns, BLOCK)."""
NEAREST, SECOND, LABEL = range(3)
"""The rows of what :func:`two_nearest` finds."""


@inlined
def gather(X: Matrix, rows: Longs, count: int, block: Out[Matrix]) -> None:
    """Copy the first ``count`` of the listed rows into the block."""
    for lane in range(count):
        row = X[rows[lane]]
        for j in range(len(row)):
            block[j, lane] = row[j]


@inlined
def gather_range(X: Matrix, start: int, count: int, block: Out[Matrix]) -> None:
    rows = X[start : start + count]
    for j in range(X.shape[1]):
        for lane in range(count):
            block[j, lane] = rows[lane, j]


@inlined
def squared_distances(block: Matrix, point: Vector, out: Out[Vector]) -> None:
    """From each row of the block to the point. Four sums in registers hide the add's latency."""
    a = b = c = d = splat(0.0)
    for j in range(len(point)):
        value, at = splat(point[j]), j * BLOCK
        da, db = load(block, at) - value, load(block, at + DOUBLES) - value
        dc, dd = load(block, at + 2 * DOUBLES) - value, load(block, at + 3 * DOUBLES) - value
        a, b = multiply_add(da, da, a), multiply_add(db, db, b)
        c, d = multiply_add(dc, dc, c), multiply_add(dd, dd, d)
    store(out, 0, a)
    store(out, DOUBLES, b)
    store(out, 2 * DOUBLES, c)
    store(out, 3 * DOUBLES, d)


@inlined
def two_nearest(block: Matrix, points: Matrix, squares: Out[Vector], found: Out[Matrix]) -> None:
    """Each row's two smallest squared distances, and the first point that has the smallest."""
    for at in range(0, BLOCK, DOUBLES):
        store(found, NEAREST * BLOCK + at, splat(np.inf))
        store(found, SECOND * BLOCK + at, splat(np.inf))
        store(found, LABEL * BLOCK + at, splat(0.0))
    for k in range(len(points)):
        squared_distances(block, points[k], squares)
        for at in range(0, BLOCK, DOUBLES):
            new, best = load(squares, at), load(found, NEAREST * BLOCK + at)
            second, label = load(found, SECOND * BLOCK + at), load(found, LABEL * BLOCK + at)
            loser = if_less(new, best, best, new)
            store(found, NEAREST * BLOCK + at, if_less(new, best, new, best))
            store(found, SECOND * BLOCK + at, if_less(loser, second, loser, second))
            store(found, LABEL * BLOCK + at, if_less(new, best, splat(np.float64(k)), label))
