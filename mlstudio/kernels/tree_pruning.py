"""Passes over all the nodes of a tree. Children come after their parent, so a plain loop runs from
the root down, and the same loop backward from the leaves up."""

import math

from mlstudio.kernels.arrays import Bools, IntMatrix, Ints, Out, Vector
from mlstudio.kernels.runtime import inlined, kernel
from mlstudio.kernels.tree_nodes import FIRST, WIDTH


@kernel
def trace(links: IntMatrix, parents: Out[Ints], depths: Out[Ints]) -> None:
    """Fill in the parent and depth of the nodes that can be reached. Depths start as -1."""
    depths[0] = 0
    for node in range(len(links)):
        first = links[node, FIRST]
        if depths[node] >= 0 and first < len(links):
            for child in range(first, first + links[node, WIDTH]):
                parents[child], depths[child] = node, depths[node] + 1


@kernel
def add_up(
    links: IntMatrix, as_leaf: Vector, margin: float, cut: Out[Bools], as_subtree: Out[Vector]
) -> None:
    """Sum a cost over the leaves below each node, where a node that is cut counts as a leaf.

    On the way up, a node is cut if as a leaf it costs at most ``margin`` more than that sum. Each
    subtree is then the cheapest that it can be made, and so is the whole.
    """
    for node in range(len(links) - 1, -1, -1):
        first = links[node, FIRST]
        if first >= len(links):
            as_subtree[node] = as_leaf[node]
            continue
        total = 0.0
        for child in range(first, first + links[node, WIDTH]):
            total += as_leaf[child] if cut[child] else as_subtree[child]
        as_subtree[node] = total
        if as_leaf[node] <= total + margin:
            cut[node] = True


@inlined
def _upper_limit(n: float, wrong: float, z: float) -> float:
    """Wilson's upper limit on the errors among n rows, with a correction for continuity."""
    if wrong + 0.5 >= n:
        return max(n, wrong)
    rate = (wrong + 0.5) / n
    spread = z * math.sqrt(rate * (1 - rate) / n + z * z / (4 * n * n))
    return n * (rate + z * z / (2 * n) + spread) / (1 + z * z / n)


@inlined
def pessimistic_errors(n: float, wrong: float, confidence: float, z: float) -> float:
    """C4.5's estimate. It is exact for no error, and a straight line from there to one error."""
    if n < 1e-6:
        return 0.0
    if wrong >= 1:
        return _upper_limit(n, wrong, z)
    faultless = n * (1 - math.exp(math.log(confidence) / n))
    return faultless + wrong * (_upper_limit(n, 1.0, z) - faultless)


@kernel
def estimate_errors(
    weight: Vector, wrong: Vector, confidence: float, z: float, out: Out[Vector]
) -> None:
    for node in range(len(out)):
        out[node] = pessimistic_errors(weight[node], wrong[node], confidence, z)
