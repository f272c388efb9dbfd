"""Borůvka's rounds for the minimum spanning tree, on a kd-tree whose rows are in leaf order.

In a round every group takes its shortest edge to another. A row's short list of neighbours gives
its nearest stranger for free until the list is used up; after that the list still bounds it from
below, so only rows that could beat their group's best edge are searched for.
"""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.kd_tree import STACK, Tree, push_children
from mlstudio.kernels.lanes import splat
from mlstudio.kernels.masks import differ, lowest
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.spans import all_of, below, join, keep, spans_at, to_box, to_point
from mlstudio.kernels.team import Job
from mlstudio.kernels.union_find import find, unite

UNKNOWN = MIXED = -1


class Forest(NamedTuple):
    groups: Vector
    """Each row's group, counted from 0, as a double for the vector lanes. A block longer."""
    strangers: Ints
    """Each row's nearest row of another group, if it is known."""
    spans: Vector
    """The span to that row, or else a lower bound of it."""
    best: Vector
    """Each group's shortest known edge."""
    node_groups: Ints
    """The group of all the rows under a node, or ``MIXED``."""


@inlined
def _outsiders(forest: Forest, first_row: int, group: float) -> int:
    lanes, own = spans_at(forest.groups, first_row), splat(group)
    a, b = differ(lanes[0], own), differ(lanes[1], own)
    return join(a, b, differ(lanes[2], own), differ(lanes[3], own))


@kernel
def consult_lists(
    tree: Tree, spans: Matrix, rows: IntMatrix, forest: Forest, n_groups: int
) -> None:
    """Start a round from what is known without searching."""
    groups, k = forest.groups, rows.shape[1]
    for group in range(n_groups):
        forest.best[group] = np.inf
    for row in range(len(rows)):
        own, stranger = groups[row], forest.strangers[row]
        if stranger != UNKNOWN and groups[np.uint32(stranger)] == own:
            stranger, span = UNKNOWN, max(forest.spans[row], spans[row, k - 1])
            for place in range(k - 1, -1, -1):
                other = rows[row, np.uint64(place)]
                is_strange = groups[np.uint32(other)] != own
                stranger = other if is_strange else stranger
                span = spans[row, np.uint64(place)] if is_strange else span
            forest.strangers[row], forest.spans[row] = stranger, span
        if stranger != UNKNOWN:
            forest.best[np.uint32(own)] = min(forest.best[np.uint32(own)], forest.spans[row])
    for node in range(len(tree.child) - 1, -1, -1):
        left, first = tree.child[node], tree.first_row[node]
        if left < 0:
            alike = not _outsiders(forest, first, groups[first]) & ((1 << tree.sizes[~left]) - 1)
        else:
            alike = forest.node_groups[left] == forest.node_groups[left + 1] != MIXED
        forest.node_groups[node] = groups[first] if alike else MIXED


@parallel
def find_strangers(job: Job, first: int, tree: Tree, forest: Forest, n_groups: int) -> None:
    """Search for edges that beat their group's best. A chunk tightens only its own copy of the
    bests, so the edges found do not depend on the threads."""
    stack, limits, found = np.empty(STACK, np.int64), np.empty(BLOCK), np.empty(BLOCK)
    best, owner = np.empty(n_groups), np.empty(n_groups, np.int32)
    for group in range(n_groups):
        owner[group] = -1
    for chunk, start, stop in claims(job):
        for packet in range(first + start, first + stop):
            base, hopeful = tree.rows[packet, 0], 0
            groups, spans, strangers = (
                forest.groups[base:],
                forest.spans[base:],
                forest.strangers[base:],
            )
            for lane in range(tree.sizes[packet]):
                own = np.uint32(groups[lane])
                limits[lane] = best[own] if owner[own] == chunk else forest.best[own]
                hopeful |= int((strangers[lane] == UNKNOWN) & (spans[lane] < limits[lane])) << lane
            stack[0], top = 0, 1
            while top and hopeful and not cancelled(job):
                top -= 1
                node = np.uint64(stack[np.uint64(top)])
                needy = hopeful & _outsiders(forest, base, np.float64(forest.node_groups[node]))
                if needy:
                    gaps = to_box(tree.blocks, packet, tree.boxes[node], tree.manhattan)
                    needy &= below(gaps, spans_at(limits, 0))
                leaf = ~tree.child[node]
                if needy and leaf < 0:
                    point = tree.blocks[packet, :, lowest(needy)]
                    top = push_children(tree, node, point, stack, top)
                while needy and leaf >= 0:
                    at, needy = lowest(needy), needy & (needy - 1)
                    near = to_point(tree.blocks, leaf, tree.blocks[packet, :, at], tree.manhattan)
                    hits = below(near, all_of(limits[at]))
                    hits &= _outsiders(forest, tree.first_row[node], groups[at])
                    if not hits:
                        continue
                    keep(near, found)
                    nearest = _smallest(found, hits)
                    span, own = found[nearest], np.uint32(groups[at])
                    strangers[at], spans[at] = tree.first_row[node] + nearest, span
                    best[own], owner[own] = span, chunk
                    for lane in range(BLOCK):
                        limits[lane] = span if groups[lane] == groups[at] else limits[lane]
            while hopeful:
                at, hopeful = lowest(hopeful), hopeful & (hopeful - 1)
                if strangers[at] == UNKNOWN or spans[at] > limits[at]:
                    strangers[at], spans[at] = UNKNOWN, limits[at]


@inlined
def _smallest(values: Vector, among: int) -> int:
    smallest = lowest(among)
    while among:
        lane, among = lowest(among), among & (among - 1)
        smallest = lane if values[lane] < values[smallest] else smallest
    return smallest


@kernel
def join_groups(forest: Forest, n_groups: int, edges: Out[Matrix]) -> int:
    """Add each group's shortest edge, as (row, row, span). Returns the number of groups left.

    Edges can close a cycle only if they are equally long, and then any one may be left out.
    """
    n_rows, groups = len(forest.spans), forest.groups
    chosen, parents = np.empty(n_groups, np.int32), np.empty(n_groups, np.int32)
    for group in range(n_groups):
        parents[group], forest.best[group] = group, np.inf
    for row in range(n_rows):
        own = np.uint32(groups[row])
        better = (forest.strangers[row] != UNKNOWN) & (forest.spans[row] < forest.best[own])
        chosen[own] = row if better else chosen[own]
        forest.best[own] = forest.spans[row] if better else forest.best[own]
    n_edges, n_left = n_rows - n_groups, 0
    for group in range(n_groups):
        row = chosen[group]
        if unite(parents, group, int(groups[forest.strangers[row]])):
            edges[n_edges, 0], edges[n_edges, 1] = row, forest.strangers[row]
            edges[n_edges, 2] = forest.spans[row]
            n_edges += 1
    for group in range(n_groups):
        root = find(parents, group)
        chosen[group] = n_left if root == group else chosen[root]
        n_left += root == group
    for row in range(n_rows):
        groups[row] = chosen[np.uint32(groups[row])]
    return n_left
