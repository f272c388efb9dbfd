"""Merges in SciPy's layout: writing them from edges, and cutting them."""

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out
from mlstudio.kernels.runtime import kernel
from mlstudio.kernels.union_find import find


@kernel
def name_groups(edges: Matrix, merges: Out[Matrix]) -> None:
    """Each edge (row, row, height) merges the groups that its two rows are in by then."""
    n_rows = len(edges) + 1
    parents, names = np.empty(n_rows, np.int32), np.empty((n_rows, 2), np.int32)
    for row in range(n_rows):
        parents[row], names[row, 0], names[row, 1] = row, row, 1
    for turn in range(len(edges)):
        a, b = find(parents, int(edges[turn, 0])), find(parents, int(edges[turn, 1]))
        a, b, merge = min(a, b), max(a, b), merges[turn]
        merge[0], merge[1] = min(names[a, 0], names[b, 0]), max(names[a, 0], names[b, 0])
        merge[2], merge[3] = edges[turn, 2], names[a, 1] + names[b, 1]
        parents[b], names[a, 0], names[a, 1] = a, n_rows + turn, merge[3]


@kernel
def cut(merges: Matrix, n_clusters: int, labels: Out[Ints]) -> None:
    """Label every group from the top down. When a merge is undone, its larger part keeps the number
    and the smaller takes the next, so moving the cut renumbers nothing else."""
    n_rows = len(merges) + 1
    labels[2 * n_rows - 2] = 0
    for turn in range(n_rows - 2, -1, -1):
        a, b = int(merges[turn, 0]), int(merges[turn, 1])
        labels[a] = labels[b] = labels[n_rows + turn]
        if n_rows - 1 - turn < n_clusters:
            size_of_a = merges[a - n_rows, 3] if a >= n_rows else 1.0
            labels[a if 2 * size_of_a < merges[turn, 3] else b] = n_rows - 1 - turn
