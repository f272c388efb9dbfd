"""The kd-tree that kNN, DBSCAN and single linkage share.

A leaf is one block of rows, stored column by column. Searches take a whole block of nearby queries
down the tree at once: one vector test of a node's box tells which of them need the node. So a walk
is paid once for some twenty queries, and where nothing can be pruned it is blocked brute force.
"""

from typing import Any, NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Cube, IntMatrix, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job

DEEPEST_CUT = 64
"""From this depth on, nodes are halved by position, which bounds the stack of a walk."""
STACK = DEEPEST_CUT + 40
_SAMPLE = 15


class Tree(NamedTuple):
    """Node 0 is the root. A slot is ``leaf * BLOCK + lane``."""

    child: Ints
    """A node's left child, which the right one follows; or ``~leaf``. Leaves run left to right."""
    axis: Ints
    threshold: Vector
    """Rows below it on the axis are on the left. It only guides walks; the boxes decide."""
    boxes: Cube
    first_row: Ints
    """The earliest row under each node."""
    first_leaf: Ints
    blocks: Cube
    rows: IntMatrix
    """The row in each lane of each leaf, in rising order, and then -1."""
    sizes: Ints
    manhattan: bool


@parallel
def cut_nodes(
    job: Job,
    X: Matrix,
    starts: Longs,
    stops: Longs,
    by_value: bool,
    order: Out[Ints],
    spare: Out[Ints],
    middles: Out[Longs],
    axes: Out[Ints],
    thresholds: Out[Vector],
) -> None:
    """Cut the nodes of one level near the median of the column that varies most.

    A small sample picks the cut, so a level is one pass without branches. The pass is stable, so
    equal rows end up in leaves in their own order, and searches can skip the later ones.
    """
    sums, values = np.empty((2, X.shape[1])), np.empty(_SAMPLE)
    for _, first, last in claims(job):
        for node in range(first, last):
            rows, later = order[starts[node] : stops[node]], spare[starts[node] : stops[node]]
            axis, threshold = _choose_cut(X, rows, sums, values) if by_value else (0, np.inf)
            n_left = n_right = 0
            for row in rows:
                rows[np.uint64(n_left)] = later[np.uint64(n_right)] = row
                is_left = int(X[np.uint32(row), np.uint64(axis)] < threshold)
                n_left += is_left
                n_right += 1 - is_left
            for i in range(n_right):
                rows[np.uint64(n_left + i)] = later[i]
            middles[node] = starts[node] + (n_left if n_left and n_right else len(rows) // 2)
            axes[node], thresholds[node] = axis, threshold


@inlined
def _choose_cut(X: Matrix, rows: Ints, sums: Out[Matrix], values: Out[Vector]) -> tuple[int, float]:
    origin, step = X[rows[0]], (len(rows) - 1) / (_SAMPLE - 1)
    for j in range(len(origin)):
        sums[0, j] = sums[1, j] = 0.0
    for s in range(1, _SAMPLE):
        row = X[rows[int(s * step)]]
        for j in range(len(origin)):
            sums[0, j] += row[j] - origin[j]
            sums[1, j] += (row[j] - origin[j]) * (row[j] - origin[j])
    axis, widest = 0, 0.0
    for j in range(len(origin)):
        spread = sums[1, j] - sums[0, j] * sums[0, j] / _SAMPLE
        axis, widest = (j, spread) if spread > widest else (axis, widest)
    if widest == 0:
        for i in rows:
            for j in range(len(origin)):
                if X[i, j] != origin[j]:
                    return j, max(X[i, j], origin[j])
        return 0, np.inf
    for s in range(_SAMPLE):
        values[s] = X[rows[int(s * step)], axis]
    # The value whose rank is nearest to the middle, of those that leave some rows on the left.
    threshold, best = np.inf, _SAMPLE
    for s in range(_SAMPLE):
        rank = 0
        for other in range(_SAMPLE):
            rank += values[other] < values[s]
        miss = abs(rank - _SAMPLE // 2) if rank else _SAMPLE
        threshold, best = (values[s], miss) if miss < best else (threshold, best)
    return axis, threshold


@parallel
def fill_leaves(job: Job, X: Matrix, order: Ints, starts: Longs, nodes: Longs, tree: Tree) -> None:
    for _, first, last in claims(job):
        for leaf in range(first, last):
            block, box, size = tree.blocks[leaf], tree.boxes[nodes[leaf]], tree.sizes[leaf]
            rows = order[starts[leaf] :]
            for lane in range(BLOCK):
                tree.rows[leaf, lane] = rows[lane] if lane < size else -1
            for j in range(X.shape[1]):
                low, high = np.inf, -np.inf
                for lane in range(BLOCK):
                    block[j, lane] = np.nan
                for lane in range(size):
                    value = block[j, lane] = X[np.uint32(rows[lane]), j]
                    low, high = min(low, value), max(high, value)
                box[0, j], box[1, j] = low, high
            tree.first_row[nodes[leaf]], tree.first_leaf[nodes[leaf]] = tree.rows[leaf, 0], leaf


@kernel
def join_boxes(tree: Tree) -> None:
    """Children come after their parents, so one pass backwards finishes every node."""
    boxes = tree.boxes
    for node in range(len(boxes) - 1, -1, -1):
        left = tree.child[node]
        if left >= 0:
            tree.first_leaf[node] = tree.first_leaf[left]
            tree.first_row[node] = min(tree.first_row[left], tree.first_row[left + 1])
            for j in range(boxes.shape[2]):
                boxes[node, 0, j] = min(boxes[left, 0, j], boxes[left + 1, 0, j])
                boxes[node, 1, j] = max(boxes[left, 1, j], boxes[left + 1, 1, j])


@inlined
def nearer_side(tree: Tree, node: int, point: Vector) -> int:
    """0 for the left child and 1 for the right one."""
    at = np.uint32(node)
    return int(point[np.uint32(tree.axis[at])] >= tree.threshold[at])


@inlined
def push_children(tree: Tree, node: Any, point: Vector, stack: Out[Longs], top: int) -> int:
    """The child on the point's side is taken first. Returns the new top."""
    side, left = nearer_side(tree, node, point), tree.child[np.uint32(node)]
    stack[np.uint64(top)], stack[np.uint64(top + 1)] = left + 1 - side, left + side
    return top + 2
