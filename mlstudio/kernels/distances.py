"""Squared distances from a block of rows to some points.

The rows are gathered column by column, so the vector lanes run over rows and are full whatever the
number of columns. Distances come from differences, not from dot products, so they keep their digits
far from the origin.
"""

from typing import Any

import numpy as np

from mlstudio.kernels.arrays import Longs, Matrix, Out, Vector
from mlstudio.kernels.lanes import (
    DOUBLES,
    if_less,
    load,
    multiply_add,
    prefetch,
    splat,
    store,
    transposed,
)
from mlstudio.kernels.runtime import inlined

BLOCK = 4 * DOUBLES
"""Rows in a block, which has the shape (columns, BLOCK)."""
NEAREST, SECOND, LABEL = range(3)
"""The rows of what :func:`two_nearest` finds."""


@inlined
def _turn(X: Matrix, starts: Any, ahead: int, block: Out[Matrix], lane: int) -> None:
    """Put the eight rows at these flat offsets into a block, in tiles transposed in registers.

    The last tile overlaps the one before it. Meanwhile the rows ``ahead`` are asked for.
    """
    a, b, c, d, e, f, g, h = starts
    for tile in range(0, X.shape[1], DOUBLES):
        j = min(tile, X.shape[1] - DOUBLES)
        upper = load(X, a + j), load(X, b + j), load(X, c + j), load(X, d + j)
        lower = load(X, e + j), load(X, f + j), load(X, g + j), load(X, h + j)
        columns = transposed(upper + lower)
        for i in range(DOUBLES):
            store(block, (j + i) * BLOCK + lane, columns[i])
            prefetch(X, starts[i] + j + ahead)


@inlined
def gather(X: Matrix, rows: Longs, count: int, block: Out[Matrix]) -> None:
    """Copy the first ``count`` of the listed rows into the block."""
    width = X.shape[1]
    whole = count - count % DOUBLES if width >= DOUBLES else 0
    for i in range(0, whole, DOUBLES):
        r = rows[i:]
        upper = r[0] * width, r[1] * width, r[2] * width, r[3] * width
        lower = r[4] * width, r[5] * width, r[6] * width, r[7] * width
        _turn(X, upper + lower, BLOCK * width, block, i)
    for j in range(width):
        for lane in range(np.uint64(whole), np.uint64(count)):
            block[j, lane] = X[np.uint64(rows[lane]), j]


@inlined
def gather_range(X: Matrix, start: int, count: int, block: Out[Matrix]) -> None:
    w = X.shape[1]
    whole = count - count % DOUBLES if w >= DOUBLES else 0
    for i in range(0, whole, DOUBLES):
        a = (start + i) * w
        starts = a, a + w, a + 2 * w, a + 3 * w, a + 4 * w, a + 5 * w, a + 6 * w, a + 7 * w
        _turn(X, starts, BLOCK * w, block, i)
    rows = X[start : start + count]
    for j in range(w):
        for lane in range(np.uint64(whole), np.uint64(count)):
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
