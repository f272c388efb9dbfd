"""How a tree's nodes are laid out, and the test that sends a value down a branch.

A node is a row of ``links``. Its children lie side by side, after it. It is a leaf if its first
child is beyond the end, so the first nodes of a tree are a smaller tree as they stand.
"""

from typing import Any

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Out, Vector
from mlstudio.kernels.runtime import inlined

FIRST, WIDTH, FEATURE, TEST, FALLBACK = range(5)
"""The first child, how many there are, the column, its test, and the branch of a missing value."""
N_LINKS = 5
NO_CHILD = 2**31 - 1

BY_THRESHOLD, BY_VALUE = -1, -2
"""Any other test is a place in ``subsets``: a count, then the sorted codes of the first branch."""
EVERY_BRANCH = -1
"""The fallback that shares a row among the branches, as their training rows were shared."""

signed: Any = np.int64
unsigned: Any = np.uint32
"""Casts for kernels. An unsigned index spares the test for counting from the end. A variable
that starts as ``signed(0)`` keeps a function that it is passed to from being compiled twice, once
for the literal."""


@inlined
def make_leaf(links: Out[IntMatrix], thresholds: Out[Vector], node: int) -> None:
    links[node, FIRST], links[node, TEST], thresholds[node] = NO_CHILD, BY_THRESHOLD, 0.0
    links[node, WIDTH] = links[node, FEATURE] = links[node, FALLBACK] = 0


@inlined
def midpoint(below: float, above: float) -> float:
    """Between neighbouring doubles the middle may round up, and must not take ``above`` along."""
    middle = (below + above) / 2
    return middle if middle < above else below


@inlined
def branch_of(links: IntMatrix, thresholds: Vector, subsets: Ints, node: int, value: float) -> int:
    test = links[node, TEST]
    if value != value:
        return links[node, FALLBACK]
    if test == BY_THRESHOLD:
        return signed(value > thresholds[node])
    if test == BY_VALUE:
        return int(value) if 0 <= value < links[node, WIDTH] else links[node, FALLBACK]
    at, left = test + 1, np.int64(subsets[test])
    if left == 0:
        return 1
    while left > 1:
        half = left >> 1
        at += half * (subsets[np.uint64(at + half)] <= value)
        left -= half
    return signed(subsets[np.uint64(at)] != value)
