"""A pass over the leaves of a kd-tree, in stretches that tell their progress."""

from collections.abc import Callable
from typing import Any

from mlstudio.core.steps import Step, Training
from mlstudio.kernels.kd_tree import Tree
from mlstudio.kernels.team import split

_WORK_IN_A_STRETCH = 200_000_000
_FEWEST_LEAVES = 16


def sweep(kernel: Callable[..., None], tree: Tree, *arguments: Any) -> Training[None]:
    """Launch ``kernel(chunks, first leaf, tree, *arguments)`` until every leaf has had its turn."""
    n_leaves, n_columns = tree.blocks.shape[:2]
    # A leaf meets about twice as many others with each column, until it meets them all.
    work = 60 * (n_columns + 4) * min(n_leaves, 2 ** min(n_columns + 1, 30))
    size = max(_FEWEST_LEAVES, _WORK_IN_A_STRETCH // work)
    for first in range(0, n_leaves, size):
        count = min(size, n_leaves - first)
        kernel(split(count, work, most=16), first, tree, *arguments)
        yield Step((first + count) / n_leaves)
