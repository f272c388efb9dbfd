"""DBSCAN's passes over the leaves of a kd-tree. No list of neighbours is ever kept.

``cores`` has a bit mask for each leaf. Each launch covers the leaves from ``first`` on.
"""

import numpy as np

from mlstudio.kernels.arrays import Bools, Ints, Longs, Matrix, Out
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.kd_tree import STACK, Tree, push_children
from mlstudio.kernels.masks import count_bits, lowest
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.spans import all_of, to_box, to_point, within
from mlstudio.kernels.team import Job
from mlstudio.kernels.union_find import find, unite

NOISE = -1
SCATTERED, NO_CORES = -1, -2
"""What ``delegates`` holds for a node that has no slot to stand for all its core rows."""


@inlined
def _near_node(tree: Tree, packet: int, node: int, reach: float) -> int:
    return within(to_box(tree.blocks, packet, tree.boxes[node], tree.manhattan), all_of(reach))


@inlined
def _near_row(tree: Tree, leaf: int, packet: int, lane: int, reach: float) -> int:
    spans = to_point(tree.blocks, leaf, tree.blocks[packet, :, lane], tree.manhattan)
    return within(spans, all_of(reach))


@parallel
def find_cores(
    job: Job,
    first: int,
    tree: Tree,
    reach: float,
    needed: int,
    cores: Out[Longs],
    doubtful: Out[Longs],
) -> None:
    """Counting stops at ``needed``, so in a dense region a row's own leaf settles it.

    ``doubtful`` marks the other rows that have any neighbour, and so may be on a border.
    """
    stack, counts = np.empty(STACK, np.int64), np.empty(BLOCK, np.int64)
    for _, start, stop in claims(job):
        for packet in range(first + start, first + stop):
            size, short = tree.sizes[packet], 0
            for lane in range(size):
                counts[lane] = count_bits(_near_row(tree, packet, packet, lane, reach))
                short |= int(counts[lane] < needed) << lane
            stack[0], top = 0, 1
            while top and short and not cancelled(job):
                top -= 1
                node = stack[top]
                needy, leaf = short & _near_node(tree, packet, node, reach), ~tree.child[node]
                if needy and leaf < 0:
                    point = tree.blocks[packet, :, lowest(needy)]
                    top = push_children(tree, node, point, stack, top)
                while needy and leaf >= 0 and leaf != packet:
                    at, needy = lowest(needy), needy & (needy - 1)
                    counts[at] += count_bits(_near_row(tree, leaf, packet, at, reach))
                    short &= ~(int(counts[at] >= needed) << at)
            cores[packet], doubtful[packet] = ((1 << size) - 1) & ~short, 0
            for lane in range(size):
                doubtful[packet] |= int(1 < counts[lane] < needed) << lane


@parallel
def link_cores(
    job: Job,
    first: int,
    tree: Tree,
    reach: float,
    cores: Longs,
    parents: Out[Ints],
    delegates: Out[Ints],
) -> None:
    """Join the slots of core rows in reach of each other: each leaf with the leaves before it.

    Once a node's core rows are all in one set, one slot stands for them, and a leaf in the same set
    skips the whole node. So the time does not grow with the number of pairs in reach. That fact
    stays true once it is, so threads may share it without locks.
    """
    stack = np.empty(STACK, np.int64)
    for _, start, stop in claims(job):
        for packet in range(first + start, first + stop):
            _link_within(tree, packet, reach, cores[packet], parents)
            own = _delegate_of_leaf(packet, cores[packet], parents)
            stack[0], top = 0, 1
            while top and own != NO_CORES and not cancelled(job):
                top -= 1
                node = stack[top]
                if tree.first_leaf[node] >= packet:
                    continue
                needy = cores[packet] & _near_node(tree, packet, node, reach)
                theirs = _delegate(tree, node, cores, parents, delegates) if needy else NO_CORES
                if theirs == NO_CORES or _together(parents, own, theirs):
                    continue
                leaf = ~tree.child[node]
                if leaf < 0:
                    stack[top], stack[top + 1] = ~leaf, ~leaf + 1
                    top += 2
                    continue
                while needy and not _together(parents, own, theirs):
                    lane, needy = lowest(needy), needy & (needy - 1)
                    hits = cores[leaf] & _near_row(tree, leaf, packet, lane, reach)
                    while hits:
                        unite(parents, packet * BLOCK + lane, leaf * BLOCK + lowest(hits))
                        hits = hits & (hits - 1) if theirs == SCATTERED else 0
                if own == SCATTERED:
                    own = _delegate_of_leaf(packet, cores[packet], parents)


@inlined
def _together(parents: Out[Ints], a: int, b: int) -> bool:
    return a >= 0 and b >= 0 and find(parents, a) == find(parents, b)


@inlined
def _link_within(tree: Tree, leaf: int, reach: float, left: int, parents: Out[Ints]) -> None:
    """A flood fill on bit masks."""
    frontier = 0
    while left:
        if not frontier:
            frontier, left = left & -left, left & (left - 1)
        lane, frontier = lowest(frontier), frontier & (frontier - 1)
        hits = left & _near_row(tree, leaf, leaf, lane, reach)
        frontier, left = frontier | hits, left & ~hits
        while hits:
            unite(parents, leaf * BLOCK + lane, leaf * BLOCK + lowest(hits))
            hits &= hits - 1


@inlined
def _delegate_of_leaf(leaf: int, cores: int, parents: Out[Ints]) -> int:
    if not cores:
        return NO_CORES
    root = find(parents, leaf * BLOCK + lowest(cores))
    while cores and find(parents, leaf * BLOCK + lowest(cores)) == root:
        cores &= cores - 1
    return SCATTERED if cores else root


@inlined
def _delegate(tree: Tree, node: int, cores: Longs, parents: Out[Ints], known: Out[Ints]) -> int:
    slot, left = known[node], tree.child[node]
    if slot != SCATTERED:
        return slot
    if left < 0:
        slot = _delegate_of_leaf(~left, cores[~left], parents)
    else:
        a, b = known[left], known[left + 1]
        slot = b if a == NO_CORES else a if b == NO_CORES or _together(parents, a, b) else SCATTERED
    if slot != SCATTERED:
        known[node] = slot
    return slot


@kernel
def label_cores(
    tree: Tree, cores: Longs, parents: Out[Ints], numbers: Out[Ints], labels: Out[Ints]
) -> None:
    """Number the clusters by their first core row. ``numbers`` and ``labels`` start as noise."""
    for leaf in range(len(cores)):
        left = cores[leaf]
        while left:
            lane, left = lowest(left), left & (left - 1)
            labels[np.uint32(tree.rows[leaf, lane])] = find(parents, leaf * BLOCK + lane)
    n_clusters = 0
    for row in range(len(labels)):
        if labels[row] != NOISE:
            root = np.uint32(labels[row])
            if numbers[root] == NOISE:
                numbers[root] = n_clusters
                n_clusters += 1
            labels[row] = numbers[root]


@parallel
def label_borders(
    job: Job, first: int, tree: Tree, reach: float, cores: Longs, doubtful: Longs, labels: Out[Ints]
) -> None:
    """A border row goes to the first cluster that reaches it, which has the lowest number."""
    stack = np.empty(STACK, np.int64)
    for _, start, stop in claims(job):
        for packet in range(first + start, first + stop):
            stack[0], top = 0, 1
            while top and doubtful[packet] and not cancelled(job):
                top -= 1
                node = stack[top]
                needy = doubtful[packet] & _near_node(tree, packet, node, reach)
                leaf = ~tree.child[node]
                if needy and leaf < 0:
                    stack[top], stack[top + 1] = ~leaf, ~leaf + 1
                    top += 2
                while needy and leaf >= 0 and cores[leaf]:
                    lane, needy = lowest(needy), needy & (needy - 1)
                    row = tree.rows[packet, lane]
                    hits = cores[leaf] & _near_row(tree, leaf, packet, lane, reach)
                    while hits:
                        label, hits = labels[tree.rows[leaf, lowest(hits)]], hits & (hits - 1)
                        labels[row] = label if labels[row] == NOISE else min(label, labels[row])


@kernel
def grow(X: Matrix, tree: Tree, reach: float, is_core: Bools, turns: Out[Ints]) -> None:
    """The textbook's queue, for the film of a small table: the turn at which each row joins.

    ``turns`` starts at the number of rows, where the noise stays.
    """
    queue, waiting = np.empty(len(X), np.int32), np.empty(len(tree.sizes), np.int64)
    for leaf in range(len(waiting)):
        waiting[leaf] = (1 << tree.sizes[leaf]) - 1
    head = tail = 0
    for seed in range(len(X)):
        if is_core[seed] and turns[seed] == len(X):
            queue[tail], turns[seed] = seed, tail
            tail += 1
        while head < tail:
            row = queue[head]
            head += 1
            for leaf in range(len(waiting) if is_core[row] else 0):
                if waiting[leaf]:
                    spans = to_point(tree.blocks, leaf, X[row], tree.manhattan)
                    hits = waiting[leaf] & within(spans, all_of(reach))
                    waiting[leaf] &= ~hits
                    while hits:
                        other, hits = tree.rows[leaf, lowest(hits)], hits & (hits - 1)
                        if other != seed:
                            queue[tail], turns[other] = other, tail
                            tail += 1
