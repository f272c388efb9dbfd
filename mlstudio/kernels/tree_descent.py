"""Sending rows down a finished tree."""

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_frontier import Orders
from mlstudio.kernels.tree_nodes import (
    BY_THRESHOLD,
    EVERY_BRANCH,
    FEATURE,
    FIRST,
    N_LINKS,
    TEST,
    WIDTH,
    branch_of,
    signed,
    unsigned,
)

_BLOCK = 128
_LEVELS_AT_ONCE = 4
_PLACE, _ROW, _NODE = range(3)


@inlined
def _descend_block(
    X: Matrix,
    links: IntMatrix,
    flat: Ints,
    thresholds: Vector,
    subsets: Ints,
    lanes: Out[Orders],
    stops: Out[Ints],
) -> None:
    """``lanes`` lists the rows that are still moving. Every few levels it closes up."""
    places, rows, nodes = lanes[_PLACE], lanes[_ROW], lanes[_NODE]
    n_moving, n_nodes = len(stops), len(links)
    while n_moving:
        for _ in range(min(_LEVELS_AT_ONCE, n_nodes // 2)):
            for lane in range(n_moving):
                node = nodes[lane]
                first = flat[N_LINKS * node + FIRST]
                value = X[rows[lane], unsigned(flat[N_LINKS * node + FEATURE])]
                child = first + signed(value > thresholds[node])
                if (
                    np.isnan(value) or flat[N_LINKS * node + TEST] != BY_THRESHOLD
                ) and first < n_nodes:
                    branch = branch_of(links, thresholds, subsets, node, value)
                    child = signed(node) if branch == EVERY_BRANCH else first + branch
                nodes[lane] = unsigned(child) if first < n_nodes else node
        kept = 0
        for lane in range(n_moving):
            place, node = places[lane], nodes[lane]
            moves = (flat[N_LINKS * node + FIRST] < n_nodes) & (stops[place] != node)
            at, stops[place] = unsigned(kept), node
            places[at], rows[at], nodes[at] = place, rows[lane], node
            kept += moves
        n_moving = kept


@parallel
def descend(
    job: Job,
    X: Matrix,
    rows: Ints,
    links: IntMatrix,
    thresholds: Vector,
    subsets: Ints,
    values: Matrix,
    stops: Out[Ints],
    sums: Out[Matrix],
) -> None:
    """Find each row's leaf, or the node at which it has to be shared among the branches.

    ``rows`` picks rows of X, unless it is empty. The leaves' values are added to ``sums``, unless
    that is empty. A block of rows goes down a level at a time: the steps of different rows do not
    depend on each other, so their cache misses overlap, and no branch depends on a threshold.
    """
    lanes, flat = np.empty((3, _BLOCK), np.uint32), links.ravel()
    for _, start, stop in claims(job):
        for first in range(start, stop, _BLOCK):
            own = stops[first : min(first + _BLOCK, stop)]
            for lane in range(len(own)):
                own[lane], lanes[_PLACE, lane], lanes[_NODE, lane] = 0, lane, 0
                lanes[_ROW, lane] = rows[first + lane] if len(rows) else first + lane
            _descend_block(X, links, flat, thresholds, subsets, lanes, own)
            for lane in range(len(own) if len(sums) else 0):
                for k in range(values.shape[1]):
                    sums[unsigned(first + lane), k] += values[unsigned(own[lane]), k]


@inlined
def _visit(
    row: Vector,
    links: IntMatrix,
    thresholds: Vector,
    subsets: Ints,
    weight: Vector,
    nodes: Out[Ints],
    shares: Out[Vector],
) -> int:
    """List every node that some share of the row reaches. The list is its own queue."""
    nodes[0], shares[0], n, at = 0, 1.0, 1, 0
    while at < n:
        node, share = unsigned(nodes[at]), shares[at]
        first = links[node, FIRST]
        at += 1
        if first >= len(links):
            continue
        branch = branch_of(links, thresholds, subsets, node, row[links[node, FEATURE]])
        if branch != EVERY_BRANCH:
            nodes[n], shares[n] = first + branch, share
            n += 1
            continue
        for child in range(first, first + links[node, WIDTH]):
            if weight[child] > 0:
                nodes[n], shares[n] = child, share * (weight[child] / weight[node])
                n += 1
    return n


@parallel
def blend(
    job: Job,
    X: Matrix,
    rows: Ints,
    links: IntMatrix,
    thresholds: Vector,
    subsets: Ints,
    weight: Vector,
    values: Matrix,
    out: Out[Matrix],
) -> None:
    """For rows that are shared among branches, the mean of the leaves reached, by their shares."""
    nodes, shares = np.empty(len(links), np.int32), np.empty(len(links))
    for _, start, stop in claims(job):
        for i in range(start, stop):
            if cancelled(job):
                break
            for at in range(_visit(X[rows[i]], links, thresholds, subsets, weight, nodes, shares)):
                if links[nodes[at], FIRST] >= len(links):
                    for k in range(values.shape[1]):
                        out[i, k] += shares[at] * values[nodes[at], k]


@parallel
def tally_losses(
    job: Job,
    X: Matrix,
    y: Vector,
    links: IntMatrix,
    thresholds: Vector,
    subsets: Ints,
    weight: Vector,
    answers: Vector,
    squared: bool,
    losses: Out[Matrix],
) -> None:
    """For each chunk and node, the loss on the rows that reach it, were it a leaf."""
    nodes, shares = np.empty(len(links), np.int32), np.empty(len(links))
    for chunk, start, stop in claims(job):
        for i in range(start, stop):
            if cancelled(job):
                break
            for at in range(_visit(X[i], links, thresholds, subsets, weight, nodes, shares)):
                miss = y[i] - answers[nodes[at]]
                losses[chunk, nodes[at]] += shares[at] * (miss * miss if squared else miss != 0)
