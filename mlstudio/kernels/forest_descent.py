"""Sending many complete rows down trees that test only thresholds."""

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_nodes import FEATURE, FIRST, signed, unsigned

_BLOCK_CELLS = 2**15
_ABREAST = 8


@kernel
def pack(
    links: IntMatrix, thresholds: Vector, root: int, turns: Out[Ints], cuts: Out[Vector]
) -> None:
    """Add a tree as each node's feature and first child, and its threshold.

    A leaf leads to itself whatever the value, so the descent need not ask what is a leaf.
    """
    for node in range(len(links)):
        at, first = root + node, links[node, FIRST]
        is_leaf = first >= len(links)
        turns[2 * at] = links[node, FEATURE]
        turns[2 * at + 1] = at if is_leaf else root + first
        cuts[at] = np.inf if is_leaf else thresholds[node]


@inlined
def _down(cells: Vector, turns: Ints, cuts: Vector, row: int, node: int) -> int:
    value = cells[unsigned(row + turns[unsigned(2 * node)])]
    return signed(turns[unsigned(2 * node + 1)]) + signed(value > cuts[unsigned(node)])


@parallel
def add_leaves(
    job: Job, X: Matrix, roots: Ints, turns: Ints, cuts: Vector, values: Matrix, sums: Out[Matrix]
) -> None:
    """Add the values of each row's leaves to ``sums``, tree after tree.

    A block of rows stays in the cache while all trees pass over it. Eight rows go down abreast,
    in registers and with no branch on a value; past the block's end they repeat its last row.
    Children follow their parents, so all have arrived once the sum of the nodes stops growing.
    """
    width = X.shape[1]
    size, leaves = max(64, _BLOCK_CELLS // width), np.empty(_ABREAST, np.int64)
    for _, start, stop in claims(job):
        for first in range(start, stop, size):
            n = min(size, stop - first)
            cells, last = X[first : first + n].ravel(), (n - 1) * width
            for root in roots:
                if cancelled(job):
                    break
                for i in range(0, n, _ABREAST):
                    at, before = i * width, -1
                    a = b = c = d = e = f = g = h = signed(root)
                    while a + b + c + d + e + f + g + h != before:
                        before = a + b + c + d + e + f + g + h
                        a = _down(cells, turns, cuts, at, a)
                        b = _down(cells, turns, cuts, min(at + width, last), b)
                        c = _down(cells, turns, cuts, min(at + 2 * width, last), c)
                        d = _down(cells, turns, cuts, min(at + 3 * width, last), d)
                        e = _down(cells, turns, cuts, min(at + 4 * width, last), e)
                        f = _down(cells, turns, cuts, min(at + 5 * width, last), f)
                        g = _down(cells, turns, cuts, min(at + 6 * width, last), g)
                        h = _down(cells, turns, cuts, min(at + 7 * width, last), h)
                    leaves[0], leaves[1], leaves[2], leaves[3] = a, b, c, d
                    leaves[4], leaves[5], leaves[6], leaves[7] = e, f, g, h
                    for lane in range(min(_ABREAST, n - i)):
                        row, leaf = unsigned(first + i + lane), unsigned(leaves[lane])
                        for k in range(values.shape[1]):
                            sums[row, k] += values[leaf, k]
