"""The quick way to sum the answers of many trees over many rows."""

from collections.abc import Iterable, Sequence

import numpy as np

from mlstudio.kernels import forest_descent
from mlstudio.kernels.arrays import Matrix
from mlstudio.kernels.team import split
from mlstudio.kernels.tree_nodes import BY_THRESHOLD, TEST
from mlstudio.models.base import Model
from mlstudio.models.tree import Tree

_FEWEST_ROWS = 1000
_CELLS_PACKED_AT_ONCE = 2**18
_WORK_PER_TREE = 20


def packable(members: Sequence[Model], X: Matrix) -> list[Tree]:
    """The members, if all test only thresholds, no value is missing and the rows repay packing."""
    trees = [member for member in members if isinstance(member, Tree)]
    if len(trees) < len(members) or len(X) < max(_FEWEST_ROWS, sum(map(len, trees)) / len(trees)):
        return []
    plain = all((tree.is_leaf | (tree.links[:, TEST] == BY_THRESHOLD)).all() for tree in trees)
    return trees if plain and not np.isnan(X.min()) else []


def add_leaves(trees: Iterable[tuple[Tree, Matrix]], X: Matrix, sums: Matrix) -> None:
    """Each tree comes with what its nodes add. Only some are packed at a time."""
    group: list[tuple[Tree, Matrix]] = []
    n_cells = 0
    for tree, values in trees:
        group.append((tree, values))
        n_cells += values.size
        if n_cells > _CELLS_PACKED_AT_ONCE:
            _add_group(group, X, sums)
            group, n_cells = [], 0
    if group:
        _add_group(group, X, sums)


def _add_group(group: list[tuple[Tree, Matrix]], X: Matrix, sums: Matrix) -> None:
    roots = np.cumsum([0, *(len(tree) for tree, _ in group)], dtype=np.int32)
    turns, cuts = np.empty(2 * roots[-1], np.int32), np.empty(roots[-1])
    for (tree, _), root in zip(group, roots.tolist(), strict=False):
        forest_descent.pack(tree.links, tree.thresholds, root, turns, cuts)
    values = np.concatenate([values for _, values in group])
    chunks = split(len(X), _WORK_PER_TREE * len(group), most=max(2, min(64, len(X) // 1000)))
    forest_descent.add_leaves(chunks, X, roots[:-1], turns, cuts, values, sums)
