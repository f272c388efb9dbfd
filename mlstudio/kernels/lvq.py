"""The updates of learning vector quantisation.

Each update needs the one before it, so the work is serial. The prototypes lie in blocks, column by
column, so the vector lanes run over them, and rows are fetched some turns before they are due.
"""

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Longs, Matrix, Out
from mlstudio.kernels.distances import BLOCK, squared_distances
from mlstudio.kernels.lanes import DOUBLES, if_less, load, prefetch, splat, store
from mlstudio.kernels.runtime import kernel

_AHEAD = 8


@kernel
def present(
    X: Matrix,
    y: Ints,
    order: Longs,
    rate: float,
    fall: float,
    owners: Ints,
    fence: Matrix,
    blocks: Out[Cube],
) -> int:
    """Present rows in this order, at a rate that drops by ``fall`` each time; count the repulsions.

    Unused lanes of the blocks hold infinity. ``fence`` has each column's lowest and highest value.
    """
    width, repelled = X.shape[1], 0
    squares, lanes, found = np.empty(BLOCK), np.empty(DOUBLES), np.empty((2, DOUBLES))
    for lane in range(DOUBLES):
        lanes[lane] = lane
    for turn in range(len(order)):
        coming = order[min(turn + _AHEAD, len(order) - 1)]
        prefetch(y, coming)
        for j in range(0, width + DOUBLES - 1, DOUBLES):
            prefetch(X, coming * width + j)
        row, least, holder = X[order[turn]], splat(np.inf), splat(0.0)
        for b in range(len(blocks)):
            squared_distances(blocks[b], row, squares)
            for at in range(0, BLOCK, DOUBLES):
                new, numbers = load(squares, at), load(lanes, 0) + splat(float(b * BLOCK + at))
                holder, least = (
                    if_less(new, least, numbers, holder),
                    if_less(new, least, new, least),
                )
        store(found, 0, least)
        store(found, DOUBLES, holder)
        square, first = found[0, 0], np.inf
        for lane in range(1, DOUBLES):
            square = min(square, found[0, lane])
        for lane in range(DOUBLES):
            first = min(first, found[1, lane] if found[0, lane] == square else np.inf)
        winner = int(first)
        agrees = owners[winner] == y[order[turn]]
        repelled += not agrees
        step = (rate - fall * turn) * (1 if agrees else -1)
        block, own = np.uint64(winner // BLOCK), np.uint64(winner % BLOCK)
        for j in range(width):
            moved = blocks[block, j, own] + step * (row[j] - blocks[block, j, own])
            blocks[block, j, own] = min(max(moved, fence[0, j]), fence[1, j])
    return repelled
