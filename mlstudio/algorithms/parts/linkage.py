"""The merges of hierarchical clustering, by the route that suits the linkage and the table."""

from collections.abc import Callable
from functools import partial

import numpy as np

from mlstudio.algorithms.parts.sweeps import sweep
from mlstudio.core.errors import InputError
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.core.steps import Step, Training, quietly
from mlstudio.data.dataset import pieces
from mlstudio.kernels import boruvka, centre_merging, dendrogram, matrix_merging, nearby_merging
from mlstudio.kernels.arrays import Cube, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.matrix_merging import LINKAGES, Pairs
from mlstudio.kernels.team import split
from mlstudio.models.finder import Finder
from mlstudio.models.hierarchy import Hierarchy
from mlstudio.models.kd_tree import aligned, build_tree

SMALL_TABLE = 4000
"""Ties allow several right trees. Up to here a table with ties is merged on all its distances,
which picks the tree that SciPy does."""
_TINY_TABLE = 300
_WORK_IN_A_STRETCH = 30_000_000
_MERGES_IN_A_STRETCH = 8000
_ROWS_WORTH_A_TREE = 2000
_MOST_WORK_IN_SCANS = 4e12
"""Rows squared times columns: several minutes."""
_LISTED = {"kd_tree": 5, "brute": 16}


def _needs_all_distances(linkage: str, metric: str) -> bool:
    """Otherwise memory is linear. Only Euclidean distances have centres."""
    if linkage == "single":
        return metric == "precomputed"
    return linkage in ("complete", "average") or metric != "euclidean"


def merges_of(X: Matrix, linkage: str, metric: str) -> Training[Matrix]:
    """All merges in SciPy's layout. For "precomputed", X holds the distances."""
    edges = None
    if len(X) > _TINY_TABLE and not _needs_all_distances(linkage, metric):
        edges = (
            yield from _spanning_tree(X, metric) if linkage == "single" else _by_centres(X, linkage)
        )
    if edges is None or (len(X) <= SMALL_TABLE and _has_ties(edges[:, 2])):
        edges = yield from _by_all_distances(X, linkage, metric)
    merges = np.empty((len(edges), 4))
    dendrogram.name_groups(edges, merges)
    return merges


def group_distances(model: Hierarchy, X: Matrix) -> Matrix:
    """The linkage's distance between each two clusters of the cut, by cluster number.

    X holds the encoded training rows. All their distances are formed, so it is for small tables.
    """
    pairs = _pairs(X, model.linkage, "precomputed" if model.precomputed else model.metric)
    matrix_merging.replay(pairs, model.merged_groups())
    names = pairs.living[: model.n_clusters]
    first, second = (names[side] for side in np.triu_indices(len(names), 1))
    table, labels = np.zeros((len(names), len(names))), model.assignment
    table[labels[first], labels[second]] = pairs.distances[pairs.offsets[first] + second]
    return table + table.T


def _has_ties(heights: Vector) -> bool:
    rising = np.sort(heights)
    return bool(rising[0] == 0 or (np.diff(rising) <= 1e-12 * rising[1:]).any())


def _by_all_distances(X: Matrix, linkage: str, metric: str) -> Training[Matrix]:
    methods = {"single": matrix_merging.grow_tree, "centroid": matrix_merging.merge_closest}
    pairs = _pairs(X, linkage, metric)
    if linkage not in methods:
        for part in pieces(len(X), len(X), _WORK_IN_A_STRETCH):
            matrix_merging.meet_rows(pairs, part.start, min(part.stop, len(X)))
    merge = partial(methods.get(linkage, matrix_merging.follow_chain), pairs)
    edges = yield from _in_stretches(merge, len(X), 30)
    return edges if linkage == "centroid" else edges[edges[:, 2].argsort(kind="stable")]


def _by_centres(X: Matrix, linkage: str) -> Training[Matrix]:
    finder, (n_rows, n_columns) = Finder(X), X.shape
    if n_rows > _ROWS_WORTH_A_TREE * 2 ** min(n_columns / 2, 6) and finder.settle() == "kd_tree":
        finder, order = finder.in_leaf_order()
        edges = yield from _among_nearby(finder, linkage == "ward")
        edges[:, :2] = order.take(edges[:, :2].astype(np.intp))
    else:
        _require_time(n_rows, n_columns)
        merge = partial(centre_merging.merge_nearest, _groups(finder, linkage == "ward"))
        edges = yield from _in_stretches(merge, n_rows, n_columns / 4 + 0.3)
    heights = np.sqrt(edges[:, 2])
    # Ward's heights cannot fall, except by rounding.
    edges[:, 2] = np.maximum.accumulate(heights) if linkage == "ward" else heights
    return edges


def _require_time(n_rows: int, n_columns: int) -> None:
    if n_rows > (most := int(round((_MOST_WORK_IN_SCANS / n_columns) ** 0.5, -3))):
        template = (
            "With {d:,} columns this linkage compares all pairs of rows, so it takes at most "
            "{most:,} rows, not {n:,}; use k-means, fewer columns or a sample of the rows."
        )
        raise InputError(msg(template, d=n_columns, most=most, n=n_rows))


def _among_nearby(finder: Finder, ward: bool) -> Training[Matrix]:
    """Merge on a kd-tree of the centres, which is built anew whenever half of them are gone."""
    n_rows, n_columns = finder.rows.shape
    yield Step(0.02)
    groups, edges, done = _groups(finder, ward), np.empty((n_rows - 1, 3)), 0
    stretch = max(50, _MERGES_IN_A_STRETCH >> n_columns // 2)
    while done < len(edges):
        groups, index = _indexed(groups)
        until = done + (n_rows - done) // 2
        while done < until:
            stop = min(until, done + stretch)
            nearby_merging.merge_nearby(groups, index, done, done := stop, edges)
            yield Step(0.05 + 0.95 * done / len(edges))
    return edges


def _indexed(groups: centre_merging.Groups) -> tuple[centre_merging.Groups, nearby_merging.Index]:
    """The living groups, moved to the slots of a new tree."""
    living = np.flatnonzero(groups.sizes)
    former = groups.slots[living]
    tree = build_tree(np.ascontiguousarray(groups.centres[former // BLOCK, :, former % BLOCK]))
    places = tree.rows.ravel()
    names, filled = living.astype(np.int32)[places], places >= 0
    groups.slots[names[filled]] = np.flatnonzero(filled)
    costs = np.where(filled, groups.costs[former][places], np.inf)
    groups, n_nodes = (
        groups._replace(centres=tree.blocks, costs=costs, names=names),
        len(tree.child),
    )
    parents, leaf_nodes = np.zeros(n_nodes, np.int32), np.empty(len(tree.sizes), np.int32)
    index = nearby_merging.Index(tree, parents, leaf_nodes, np.empty(n_nodes), np.empty(n_nodes))
    nearby_merging.fill_index(groups, index)
    return groups, index


def _in_stretches(
    merge: Callable[[int, int, Matrix], None], n_rows: int, work_per_group: float
) -> Training[Matrix]:
    edges, done = np.empty((n_rows - 1, 3)), 0
    while done < len(edges):
        left = len(edges) - done
        count = min(left, max(1, int(_WORK_IN_A_STRETCH / (left * work_per_group))))
        merge(done, done + count, edges)
        done += count
        yield Step(1 - (1 - done / len(edges)) ** 2)
    return edges


def _as_blocks(X: Matrix) -> Cube:
    blocks, whole = aligned((-(-len(X) // BLOCK), X.shape[1], BLOCK), np.float64), len(X) // BLOCK
    blocks[:whole] = X[: whole * BLOCK].reshape(whole, BLOCK, X.shape[1]).transpose(0, 2, 1)
    blocks[whole:] = np.nan
    blocks[whole:, :, : len(X) % BLOCK] = X[whole * BLOCK :].T
    return blocks


def _pairs(X: Matrix, linkage: str, metric: str) -> Pairs:
    n = len(X)
    require_memory(
        4 * n * n,
        msg("Keeping the distances between all {n:,} rows", n=n),
        msg("Ward, centroid and single linkage on Euclidean distances need almost none"),
    )
    rows = np.arange(n)
    pairs = Pairs(
        distances=np.empty(n * (n - 1) // 2),
        offsets=rows * (2 * n - rows - 3) // 2 - 1,
        sizes=np.ones(n),
        living=rows.astype(np.int32),
        linkage=LINKAGES.index(linkage),
        nearest=np.zeros(n, np.int32),
        gaps=np.full(n, np.inf),
        fetched=np.empty((2, n)),
        links=np.zeros(n + 2, np.int32),
        bounds=np.full(n, np.inf),
        heap=rows.astype(np.int32),
        places=rows.astype(np.int32),
    )
    if metric != "precomputed":
        chunks = split(n, n * (X.shape[1] + 8) / 16, most=4096)
        matrix_merging.fill_distances(chunks, X, _as_blocks(X), metric == "manhattan", pairs)
        return pairs
    for part in pieces(n, n):
        for i in rows[part]:
            pairs.distances[pairs.offsets[i] + i + 1 : pairs.offsets[i] + n] = X[i, i + 1 :]
    return pairs


def _groups(finder: Finder, ward: bool) -> centre_merging.Groups:
    """Centres are taken from the first row, so that a large offset costs their means no digits."""
    X, (spans, partners) = finder.rows, finder.others(1)
    costs = np.concatenate([spans[:, 0], np.full(BLOCK, np.inf)])
    names, ones = np.arange(len(X), dtype=np.int32), np.ones(len(X))
    return centre_merging.Groups(
        _as_blocks(X - X[0]), costs, names, names.copy(), ones, partners[:, 0], ones.copy(), ward
    )


def _spanning_tree(X: Matrix, metric: str) -> Training[Matrix]:
    """Borůvka's method. Single linkage merges along the tree's edges, the shortest first."""
    finder, order = Finder(X, "manhattan" if metric == "manhattan" else "euclidean").in_leaf_order()
    tree, n_rows, edges = finder.tree, len(X), np.empty((len(X) - 1, 3))
    yield Step(0.1)
    spans, rows = finder.nearest(finder.rows, _LISTED[finder.settle()])
    forest = boruvka.Forest(
        groups=np.arange(float(n_rows + BLOCK)),
        strangers=np.arange(n_rows, dtype=np.int32),
        spans=np.zeros(n_rows),
        best=np.empty(n_rows),
        node_groups=np.empty(len(tree.child), np.int32),
    )
    n_groups, progress = n_rows, 0.3
    while n_groups > 1:
        boruvka.consult_lists(tree, spans, rows, forest, n_groups)
        if n_groups < n_rows:
            searching = sweep(boruvka.find_strangers, tree, forest, n_groups)
            yield from quietly(searching, progress, progress := progress + (1 - progress) / 5)
        n_groups = boruvka.join_groups(forest, n_groups, edges)
    edges = edges.take(edges[:, 2].argsort(), axis=0)
    edges[:, :2] = order.take(edges[:, :2].astype(np.intp))
    edges[:, 2] = finder.distances(edges[:, 2])
    return edges
