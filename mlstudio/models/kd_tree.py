"""Building the kd-tree that searches run on."""

import numpy as np

from mlstudio.kernels import kd_tree
from mlstudio.kernels.arrays import Matrix
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.kd_tree import Tree
from mlstudio.kernels.team import split


def build_tree(X: Matrix, manhattan: bool = False) -> Tree:
    """Level by level, cut every node that is larger than a block. X has at least one row."""
    n_rows, n_columns = X.shape
    order, spare = np.arange(n_rows, dtype=np.int32), np.empty(n_rows, np.int32)
    starts, stops = [np.zeros(1, np.int64)], [np.full(1, n_rows, np.int64)]
    axes, thresholds = [np.empty(0, np.int32)], [np.empty(0)]
    while len(large := (stops[-1] - starts[-1] > BLOCK).nonzero()[0]):
        start, stop, middle = starts[-1][large], stops[-1][large], np.empty(len(large), np.int64)
        axes.append(np.empty(len(large), np.int32))
        thresholds.append(np.empty(len(large)))
        chunks = split(len(large), 3 * (stop[0] - start[0]) + 30 * n_columns, most=16)
        by_value = len(starts) < kd_tree.DEEPEST_CUT
        outputs = order, spare, middle, axes[-1], thresholds[-1]
        kd_tree.cut_nodes(chunks, X, start, stop, by_value, *outputs)
        starts.append(start.repeat(2))
        stops.append(stop.repeat(2))
        starts[-1][1::2] = stops[-1][::2] = middle

    start = np.concatenate(starts)
    sizes = np.concatenate(stops) - start
    inner, leaves = (sizes > BLOCK).nonzero()[0], (sizes <= BLOCK).nonzero()[0]
    leaves = leaves[start[leaves].argsort(kind="stable")]
    tree = Tree(
        child=np.empty(len(start), np.int32),
        axis=np.zeros(len(start), np.int32),
        threshold=np.zeros(len(start)),
        boxes=np.empty((len(start), 2, n_columns)),
        first_row=np.empty(len(start), np.int32),
        first_leaf=np.empty(len(start), np.int32),
        blocks=aligned((len(leaves), n_columns, BLOCK), np.float64),
        rows=np.empty((len(leaves), BLOCK), np.int32),
        sizes=sizes[leaves].astype(np.int32),
        manhattan=manhattan,
    )
    tree.child[inner], tree.child[leaves] = 2 * np.arange(len(inner)) + 1, ~np.arange(len(leaves))
    tree.axis[inner], tree.threshold[inner] = np.concatenate(axes), np.concatenate(thresholds)
    chunks = split(len(leaves), 4 * BLOCK * n_columns)
    kd_tree.fill_leaves(chunks, X, order, start[leaves], leaves, tree)
    kd_tree.join_boxes(tree)
    return tree


def aligned(shape: tuple[int, ...], dtype: type[np.floating]) -> np.ndarray:
    """An empty array that starts on a cache line, so that no vector load straddles two."""
    size = int(np.prod(shape)) * np.dtype(dtype).itemsize
    space = np.empty(size + 64, np.uint8)
    return space[-space.ctypes.data % 64 :][:size].view(dtype).reshape(shape)
