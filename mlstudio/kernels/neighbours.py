"""The k nearest rows, by the kd-tree."""

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.kd_tree import STACK, Tree, nearer_side, push_children
from mlstudio.kernels.masks import count_bits, lowest
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.spans import all_of, below, keep, offer, spans_at, to_box, to_point, within
from mlstudio.kernels.team import Job

NO_ROW = 2**31 - 1
"""Stands in a list where too few rows are in reach."""


@parallel
def search(
    job: Job,
    tree: Tree,
    queries: Tree,
    reach: float,
    prune: bool,
    spans: Out[Matrix],
    rows: Out[IntMatrix],
    visits: Out[Longs],
) -> None:
    """List the nearest rows within a span of ``reach``, for each leaf of the queries in turn.

    A query starts from the leaf that it falls into, so its limit is tight before the walk begins.
    A node exactly at the limit matters only if it has an earlier row than the last one listed,
    which keeps tables of duplicates fast. ``visits`` counts each chunk's scans of a leaf.
    """
    k, stack = spans.shape[1], np.empty(STACK, np.int64)
    limits, scratch, homes = np.empty(BLOCK), np.empty(BLOCK), np.empty(BLOCK, np.int64)
    for chunk, start, stop in claims(job):
        n_visits = 0
        for packet in range(start, stop):
            block, own = queries.blocks[packet], queries.rows[packet]
            _find_homes(tree, block, queries.sizes[packet], homes)
            for lane in range(queries.sizes[packet]):
                i = np.uint32(own[lane])
                _start_list(tree, homes[lane], block[:, lane], reach, scratch, spans[i], rows[i])
                limits[lane] = spans[i, k - 1]
            stack[0], top = 0, 1
            while top and not cancelled(job):
                top -= 1
                node = np.uint64(stack[np.uint64(top)])
                needy = (1 << queries.sizes[packet]) - 1
                if prune:
                    gaps = to_box(queries.blocks, packet, tree.boxes[node], tree.manhattan)
                    needy = below(gaps, spans_at(limits, 0))
                    tied = within(gaps, spans_at(limits, 0)) ^ needy
                    while tied:
                        lane, tied = lowest(tied), tied & (tied - 1)
                        if tree.first_row[node] < rows[own[lane], k - 1]:
                            needy |= 1 << lane
                if needy and tree.child[node] >= 0:
                    top = push_children(tree, node, block[:, lowest(needy)], stack, top)
                    continue
                leaf = ~tree.child[node]
                n_visits += count_bits(needy)
                while needy:
                    at, needy = lowest(needy), needy & (needy - 1)
                    if homes[at] == leaf:
                        continue
                    found = to_point(tree.blocks, leaf, block[:, at], tree.manhattan)
                    hits = within(found, all_of(limits[at]))
                    if hits:
                        keep(found, scratch)
                        i = np.uint32(own[at])
                        _offer_all(hits, scratch, tree.rows[leaf], spans[i], rows[i])
                        limits[at] = spans[i, k - 1]
        visits[chunk] = n_visits


@inlined
def _find_homes(tree: Tree, block: Matrix, size: int, homes: Out[Longs]) -> None:
    """The queries go down level by level, so that their loads overlap."""
    for lane in range(size):
        homes[lane] = 0
    moving = True
    while moving:
        moving = False
        for lane in range(size):
            node = homes[lane]
            left = tree.child[np.uint64(node)]
            below_it = left + nearer_side(tree, node, block[:, lane])
            homes[lane] = below_it if left >= 0 else node
            moving |= left >= 0
    for lane in range(size):
        homes[lane] = ~tree.child[homes[lane]]


@inlined
def _start_list(
    tree: Tree,
    leaf: int,
    point: Vector,
    reach: float,
    scratch: Out[Vector],
    spans: Out[Vector],
    rows: Out[Ints],
) -> None:
    """Counting the nearer lanes gives each row its place, with none of a sort's wrong guesses."""
    for place in range(len(spans)):
        spans[place], rows[place] = reach, NO_ROW
    found = to_point(tree.blocks, leaf, point, tree.manhattan)
    keep(found, scratch)
    hits = within(found, all_of(reach))
    while hits:
        lane = lowest(hits)
        own = all_of(scratch[lane])
        no_farther = within(found, own)
        place = count_bits(below(found, own) | (no_farther & ((hits & -hits) - 1)))
        if place < len(spans):
            spans[np.uint64(place)], rows[np.uint64(place)] = scratch[lane], tree.rows[leaf, lane]
        else:
            hits &= no_farther
        hits &= hits - 1


@inlined
def _offer_all(hits: int, found: Vector, theirs: Ints, spans: Out[Vector], rows: Out[Ints]) -> None:
    while hits:
        lane, hits = lowest(hits), hits & (hits - 1)
        offer(found[lane], theirs[lane], spans, rows)
