"""DBSCAN's clusters at every radius at once, from the tree of mutual reachability.

Two rows are linked core rows from the largest of their distance and their two core distances on.
So the edges of a minimum spanning tree under that measure that are within a radius connect exactly
DBSCAN's core rows (Campello, Moulavi and Sander's HDBSCAN). All lengths are spans.
"""

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out, Vector
from mlstudio.kernels.runtime import kernel
from mlstudio.kernels.union_find import find, unite


@kernel
def span_rows(
    columns: Out[Matrix], cores: Out[Vector], manhattan: bool, edges: Out[Matrix]
) -> None:
    """Prim's method, giving (row, row, span). The rows outside the tree stay packed at the front
    of ``columns`` and ``cores``, which it uses up, so the inner loops run in vector lanes."""
    n = len(cores)
    spans, best = np.empty(n), np.empty(n)
    names, links = np.empty(n, np.int64), np.empty(n, np.int64)
    for i in range(n):
        best[i], names[i], links[i] = np.inf, i, 0
    newest = 0
    for left in range(n - 1, 0, -1):
        name, core = names[newest], cores[newest]
        names[newest], cores[newest] = names[left], cores[left]
        best[newest], links[newest] = best[left], links[left]
        for i in range(left):
            spans[i] = 0.0
        for j in range(len(columns)):
            column = columns[j]
            value, column[newest] = column[newest], column[left]
            for i in range(left):
                gap = column[i] - value
                spans[i] += abs(gap) if manhattan else gap * gap
        for i in range(left):
            span = max(spans[i], cores[i], core)
            links[i] = name if span < best[i] else links[i]
            best[i] = min(span, best[i])
        newest, least = 0, np.inf
        for i in range(left):
            if best[i] < least:
                newest, least = i, best[i]
        edges[left - 1, 0], edges[left - 1, 1] = names[newest], links[newest]
        edges[left - 1, 2] = least


@kernel
def take_census(
    edges: Matrix, hosts: Ints, joins: Vector, reaches: Vector, large: float, census: Out[Matrix]
) -> None:
    """For each reach, of the large clusters: their count, their rows, and their squared sizes.

    Edges and reaches rise, so the sets only grow. From the span in ``joins`` on, a row belongs to
    the cluster of its host, which is a core row by then.
    """
    n, done = len(hosts), 0
    parents, sizes = np.empty(n, np.int32), np.empty(n)
    for i in range(n):
        parents[i], sizes[i] = i, 0.0
    for rung in range(len(reaches)):
        while done < len(edges) and edges[done, 2] <= reaches[rung]:
            unite(parents, int(edges[done, 0]), int(edges[done, 1]))
            done += 1
        for i in range(n):
            sizes[find(parents, hosts[i])] += joins[i] <= reaches[rung]
        count = rows = squares = 0.0
        for i in range(n):
            if sizes[i] >= large:
                count, rows, squares = count + 1, rows + sizes[i], squares + sizes[i] * sizes[i]
            sizes[i] = 0.0
        census[0, rung], census[1, rung], census[2, rung] = count, rows, squares
