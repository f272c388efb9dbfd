"""C4.5's pessimistic pruning with subtree raising."""

import numpy as np

from mlstudio.kernels.arrays import Bools, IntMatrix, Ints, LongMatrix, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, inner, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_nodes import (
    EVERY_BRANCH,
    FEATURE,
    FIRST,
    N_LINKS,
    NO_CHILD,
    WIDTH,
    branch_of,
    signed,
)
from mlstudio.kernels.tree_pruning import pessimistic_errors
from mlstudio.kernels.tree_subsets import ENTROPY, impurity_of

AS_LEAF, AS_SUBTREE, AS_RAISED = range(3)
_VISIT, _TRY, _COMPARE, _DECIDE = range(4)
_ROW, _WEIGHT, _BRANCH = range(3)
_TIE = 1e-6


@inlined
def _push(
    tasks: Out[LongMatrix], n: int, kind: int, node: int, start: int, stop: int, top: int
) -> int:
    tasks[n, 0], tasks[n, 1], tasks[n, 2], tasks[n, 3], tasks[n, 4] = kind, node, start, stop, top
    return n + 1


@inner
def _deal(
    X: Matrix,
    links: IntMatrix,
    thresholds: Vector,
    subsets: Ints,
    node: int,
    entries: Out[Matrix],
    start: int,
    stop: int,
    top: int,
    children: Out[Matrix],
) -> Matrix:
    """Copy a node's entries to its children, from ``top`` on; ``children`` gets where each ends.

    Missing values are shared as these rows are, not as those that the test was chosen on. Returns
    the entries, moved to more room if they needed it.
    """
    width, column = links[node, WIDTH], links[node, FEATURE]
    for child in range(width):
        children[child, 0] = children[child, 1] = 0.0
    n_shared, known = 0, 0.0
    for i in range(start, stop):
        branch = branch_of(links, thresholds, subsets, node, X[int(entries[i, _ROW]), column])
        entries[i, _BRANCH] = branch
        if branch == EVERY_BRANCH:
            n_shared += 1
        else:
            children[branch, 0] += 1
            children[branch, 1] += entries[i, _WEIGHT]
            known += entries[i, _WEIGHT]
    end = top
    for child in range(width):
        children[child, 1] = children[child, 1] / known if known > 0 else 1 / width
        size = int(children[child, 0]) + (n_shared if children[child, 1] > 0 else 0)
        children[child, 0], end = end, end + size
    if end > len(entries):
        old, entries = entries, np.empty((2 * end, 3))
        for i in range(top):
            for field in range(3):
                entries[i, field] = old[i, field]
    for i in range(start, stop):
        branch = int(entries[i, _BRANCH])
        shared = branch == EVERY_BRANCH
        for child in range(0 if shared else branch, width if shared else branch + 1):
            if not shared or children[child, 1] > 0:
                at = int(children[child, 0])
                entries[at, _ROW] = entries[i, _ROW]
                entries[at, _WEIGHT] = entries[i, _WEIGHT] * (children[child, 1] if shared else 1)
                children[child, 0] += 1
    return entries


@parallel
def prune_and_raise(
    job: Job,
    X: Matrix,
    labels: Ints,
    row_weights: Vector,
    confidence: float,
    z: float,
    bonus: float,
    links: Out[IntMatrix],
    thresholds: Out[Vector],
    subsets: Ints,
    weight: Out[Vector],
    impurity: Out[Vector],
    values: Out[Matrix],
    compared: Out[Matrix],
    cut: Out[Bools],
    raised: Out[Ints],
) -> None:
    """From the leaves up, keep each node, make it a leaf, or put its largest branch in its place.

    That branch is tried with all the node's rows; if it is raised, it is pruned again with them.
    A stack of tasks stands in for recursion. The entries of the nodes that wait on it are stacked
    too, so each task says where free room starts. This is one chunk, which can be cancelled.
    """
    for _ in claims(job):
        entries, n_rows = np.empty((4 * len(X), 3)), signed(0)
        for row in range(len(X)):
            entries[n_rows, _ROW], entries[n_rows, _WEIGHT] = row, row_weights[row]
            n_rows += row_weights[row] > 0
        tasks, children = np.empty((2 * len(links) + 2, 5), np.int64), np.empty((len(links), 2))
        counts, figures = np.empty(values.shape[1]), np.empty((len(links), 2))
        n_tasks, tried, largest = _push(tasks, 0, _VISIT, 0, 0, n_rows, n_rows), 0.0, 0

        while n_tasks and not cancelled(job):
            n_tasks -= 1
            kind, node, start = tasks[n_tasks, 0], tasks[n_tasks, 1], tasks[n_tasks, 2]
            stop, top = tasks[n_tasks, 3], tasks[n_tasks, 4]
            first, width = links[node, FIRST], links[node, WIDTH]

            if kind == _COMPARE:
                figures[node, AS_SUBTREE], tried, largest = 0.0, 0.0, first
                for child in range(first, first + width):
                    figures[node, AS_SUBTREE] += figures[child, AS_SUBTREE]
                    largest = child if weight[child] > weight[largest] - _TIE else largest
                n_tasks = _push(tasks, n_tasks, _DECIDE, node, start, stop, top)
                n_tasks = _push(tasks, n_tasks, _TRY, largest, start, stop, top)
                continue

            if kind == _DECIDE:
                as_leaf, as_subtree = figures[node, AS_LEAF], figures[node, AS_SUBTREE]
                cut[node] = as_leaf < min(as_subtree, tried) + bonus + _TIE
                if cut[node] or raised[node] == node:
                    compared[AS_LEAF, node], compared[AS_SUBTREE, node] = as_leaf, as_subtree
                    compared[AS_RAISED, node] = tried
                if cut[node]:
                    links[node, FIRST], figures[node, AS_SUBTREE] = NO_CHILD, as_leaf
                elif tried < as_subtree + bonus + _TIE:
                    for field in range(N_LINKS):
                        links[node, field] = links[largest, field]
                    thresholds[node], raised[node] = thresholds[largest], raised[largest]
                    n_tasks = _push(tasks, n_tasks, _VISIT, node, start, stop, top)
                continue

            if kind == _VISIT or first == NO_CHILD:
                total = most = 0.0
                for k in range(len(counts)):
                    counts[k] = 0.0
                for i in range(start, stop):
                    counts[labels[int(entries[i, _ROW])]] += entries[i, _WEIGHT]
                for k in range(len(counts)):
                    total, most = total + counts[k], max(most, counts[k])
                estimate = pessimistic_errors(total, total - most, confidence, z)
                if kind == _TRY:
                    tried += estimate
                else:
                    for k in range(len(counts) if total > 0 else 0):
                        values[node, k] = counts[k] / total
                    weight[node] = total
                    impurity[node] = impurity_of(values[node], ENTROPY) if total > 0 else 0.0
                    figures[node, AS_LEAF] = figures[node, AS_SUBTREE] = estimate
            if first == NO_CHILD or (kind == _TRY and start == stop):
                continue

            if kind == _VISIT:
                n_tasks = _push(tasks, n_tasks, _COMPARE, node, start, stop, top)
                for child in range(first, first + width):
                    for k in range(len(counts)):
                        values[child, k] = values[node, k]
            entries = _deal(
                X, links, thresholds, subsets, node, entries, start, stop, top, children
            )
            begin, free = top, int(children[width - 1, 0])
            for branch in range(width):
                end = int(children[branch, 0])
                n_tasks = _push(tasks, n_tasks, kind, first + branch, begin, end, free)
                begin = end
