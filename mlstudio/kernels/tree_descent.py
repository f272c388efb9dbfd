"""Sending rows down a finished tree."""

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_nodes import EVERY_BRANCH, FEATURE, FIRST, WIDTH, branch_of, unsigned

_BLOCK = 128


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
    moving = np.empty(_BLOCK, np.uint32)
    for _, start, stop in claims(job):
        for first in range(start, stop, _BLOCK):
            count = min(_BLOCK, stop - first)
            for lane in range(count):
                moving[lane], stops[np.uint64(first + lane)] = first + lane, 0
            n_moving = count if links[0, FIRST] < len(links) else 0
            while n_moving:
                n_left = 0
                for lane in range(n_moving):
                    i = moving[lane]
                    row, node = unsigned(rows[i]) if len(rows) else i, unsigned(stops[i])
                    value = X[row, unsigned(links[node, FEATURE])]
                    branch = branch_of(links, thresholds, subsets, node, value)
                    if branch != EVERY_BRANCH:
                        child = stops[i] = unsigned(links[node, FIRST] + branch)
                        moving[np.uint64(n_left)] = i
                        n_left += links[child, FIRST] < len(links)
                n_moving = n_left
            for lane in range(count if len(sums) else 0):
                at = np.uint64(first + lane)
                for k in range(values.shape[1]):
                    sums[at, k] += values[unsigned(stops[at]), k]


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
