"""The merges of ``centre_merging`` for few columns, with the centres in a kd-tree.

A merged group keeps the slot of one of its parts, and the boxes above it widen to hold its new
centre, so a box still bounds every cost below it and searches stay exact. Each node also knows the
lowest cost under it, which leads to the next merge. A merge thus takes logarithmic time, as long as
the tree is built anew before it is mostly holes.
"""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.centre_merging import Groups, best_of, factor
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.kd_tree import STACK, Tree, push_children
from mlstudio.kernels.masks import lowest
from mlstudio.kernels.runtime import inlined, inner, kernel
from mlstudio.kernels.spans import all_of, below, keep, spans_at, to_point, within


class Index(NamedTuple):
    """What the nodes know of the groups under them. The tree's blocks are the groups' centres."""

    tree: Tree
    parents: Ints
    leaf_nodes: Ints
    cheapest: Vector
    """Infinity where no group is left."""
    lightest: Vector
    """The smallest size when the tree was built. Sizes only grow, so it stays a lower bound."""


@kernel
def fill_index(groups: Groups, index: Index) -> None:
    """Children come after their parents, so one pass backwards finishes every node."""
    for node in range(len(index.parents) - 1, -1, -1):
        left, cost, size = index.tree.child[node], np.inf, np.inf
        if left < 0:
            index.leaf_nodes[~left] = node
            for slot in range(~left * BLOCK, ~left * BLOCK + index.tree.sizes[~left]):
                cost = min(cost, groups.costs[slot])
                size = min(size, groups.sizes[groups.names[slot]])
        else:
            index.parents[left] = index.parents[left + 1] = node
            cost = min(index.cheapest[left], index.cheapest[left + 1])
            size = min(index.lightest[left], index.lightest[left + 1])
        index.cheapest[node], index.lightest[node] = cost, size


@kernel
def merge_nearby(groups: Groups, index: Index, start: int, stop: int, edges: Out[Matrix]) -> None:
    """Make the merges from start to stop, as (row, row, squared height)."""
    centres, costs, names, slots, sizes = groups[:5]
    point, found, stack = np.empty(centres.shape[1]), np.empty(BLOCK), np.empty(STACK, np.int64)
    turn = start
    while turn < stop:
        slot = _cheapest(costs, index)
        a, centre = names[slot], centres[slot // BLOCK, :, slot % BLOCK]
        b = groups.partners[a]
        if sizes[b] == groups.partner_sizes[a]:
            edges[turn, 0], edges[turn, 1], edges[turn, 2] = a, b, costs[slot]
            hole, share = slots[b], sizes[b] / (sizes[a] + sizes[b])
            gone = centres[hole // BLOCK, :, hole % BLOCK]
            for j in range(len(point)):
                centre[j] += (gone[j] - centre[j]) * share
                gone[j] = np.nan
                _widen(index, slot // BLOCK, j, centre[j])
            sizes[a], sizes[b] = sizes[a] + sizes[b], 0
            _set_cost(costs, index, hole, np.inf)
            turn += 1
        for j in range(len(point)):
            point[j] = centre[j]
        cost, b = _find_partner(groups, index, a, point, found, stack)
        groups.partners[a], groups.partner_sizes[a] = b, sizes[b]
        _set_cost(costs, index, slot, cost)


@inlined
def _cheapest(costs: Vector, index: Index) -> int:
    left = index.tree.child[0]
    while left >= 0:
        left = index.tree.child[left + int(index.cheapest[left + 1] < index.cheapest[left])]
    first = ~left * BLOCK
    return first + lowest(within(spans_at(costs, first), all_of(index.cheapest[0])))


@inner
def _set_cost(costs: Out[Vector], index: Index, slot: int, cost: float) -> None:
    costs[slot], first, node = cost, slot - slot % BLOCK, index.leaf_nodes[slot // BLOCK]
    for other in range(first, first + BLOCK):
        cost = min(cost, costs[np.uint64(other)])
    while index.cheapest[node] != cost:
        index.cheapest[node] = cost
        if node:
            node = index.parents[node]
            left = index.tree.child[node]
            cost = min(index.cheapest[left], index.cheapest[left + 1])


@inlined
def _widen(index: Index, leaf: int, j: int, value: float) -> None:
    """The root is its own parent, so the climb ends there at the latest."""
    boxes, node = index.tree.boxes, index.leaf_nodes[leaf]
    while value < boxes[node, 0, j] or value > boxes[node, 1, j]:
        boxes[node, 0, j] = min(boxes[node, 0, j], value)
        boxes[node, 1, j] = max(boxes[node, 1, j], value)
        node = index.parents[node]


@inlined
def _find_partner(
    groups: Groups, index: Index, own: int, point: Vector, found: Out[Vector], stack: Out[Longs]
) -> tuple[float, int]:
    """Only a lower cost counts, so among equal rows the search ends at the first."""
    tree, size, best, partner = index.tree, groups.sizes[own], np.inf, own
    stack[0], top = 0, 1
    while top:
        top -= 1
        node, gap = np.uint64(stack[np.uint64(top)]), 0.0
        for j in range(len(point)):
            outside = max(tree.boxes[node, 0, j] - point[j], point[j] - tree.boxes[node, 1, j], 0.0)
            gap += outside * outside
        bar = best / factor(groups, size, index.lightest[node])
        if gap >= bar or index.cheapest[node] == np.inf:
            continue
        leaf = ~tree.child[node]
        if leaf < 0:
            top = push_children(tree, node, point, stack, top)
            continue
        spans = to_point(groups.centres, leaf, point, False)
        keep(spans, found)
        best, partner = best_of(groups, own, leaf, below(spans, all_of(bar)), found, best, partner)
    return best, partner
