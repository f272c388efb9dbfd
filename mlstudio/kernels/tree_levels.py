"""From one level of a growing tree to the next: describe the nodes, choose, and move the rows."""

import numpy as np

from mlstudio.kernels.arrays import ByteMatrix, Cube, IntMatrix, Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_frontier import (
    BY_GAIN,
    BY_RATIO_ABOVE_AVERAGE,
    CLOSED,
    CUT,
    GAIN,
    PENALTY,
    RELEASE_8_ALLOWANCE,
    RELEASE_8_TIE,
    SPLIT_INFORMATION,
    Frontier,
    Growth,
    Orders,
    count_known,
    describe_node,
)
from mlstudio.kernels.tree_nodes import (
    BY_VALUE,
    EVERY_BRANCH,
    FALLBACK,
    FEATURE,
    FIRST,
    TEST,
    WIDTH,
    make_leaf,
    midpoint,
    signed,
)
from mlstudio.kernels.tree_subsets import NO_SPLIT, ROUNDING


@kernel
def describe(
    level: Frontier,
    growth: Growth,
    n_classes: int,
    links: Out[IntMatrix],
    thresholds: Out[Vector],
    weight: Out[Vector],
    impurity: Out[Vector],
    values: Out[Matrix],
) -> float:
    """Make each node a leaf, and say how it is searched. Gives the weight of the open ones."""
    open_weight = 0.0
    for node in range(len(level.states)):
        make_leaf(links, thresholds, node)
        impurity[node] = describe_node(level, node, growth, n_classes, values[node])
        weight[node] = level.totals[node, 0]
        open_weight += 0.0 if level.states[node] == CLOSED else weight[node]
    return open_weight


@inlined
def _winner(
    found: Cube, node: int, n_values: Ints, growth: Growth, impurity: float
) -> tuple[int, float]:
    """The feature to split on, or -1, and the gain that it had to reach. Ties go to the earlier."""
    winner, best, bar = -1, NO_SPLIT, NO_SPLIT
    if growth.selection == BY_GAIN:
        for j in range(len(n_values)):
            if found[GAIN, j, node] > best + ROUNDING * impurity:
                winner, best = j, found[GAIN, j, node]
        return winner, bar
    slack = RELEASE_8_TIE if growth.release_8 else ROUNDING
    if growth.selection == BY_RATIO_ABOVE_AVERAGE:
        gains, n = 0.0, 0
        for j in range(len(n_values)):
            gain = found[GAIN, j, node] - found[PENALTY, j, node]
            usable = gain > (slack if growth.release_8 and not n_values[j] else NO_SPLIT)
            if usable and n_values[j] < growth.many_values:
                gains, n = gains + gain, n + 1
        bar = gains / n - (RELEASE_8_ALLOWANCE if growth.release_8 else slack) if n else np.inf
    best = 0.0 if growth.release_8 else NO_SPLIT
    for j in range(len(n_values)):
        gain = found[GAIN, j, node] - found[PENALTY, j, node]
        if gain > NO_SPLIT and gain >= bar:
            ratio = gain / found[SPLIT_INFORMATION, j, node]
            if ratio > best + slack and (gain > slack or not growth.release_8):
                winner, best = j, ratio
    return winner, bar


@kernel
def choose(
    X: Matrix,
    n_values: Ints,
    orders: Orders,
    level: Frontier,
    impurity: Vector,
    growth: Growth,
    found: Cube,
    sides: ByteMatrix,
    n_nodes: int,
    n_codes: int,
    links: Out[IntMatrix],
    thresholds: Out[Vector],
    subsets: Out[Ints],
    branches: Out[Ints],
    bars: Out[Vector],
) -> tuple[int, int, int]:
    """Give each open node its best test, and each of its entries a branch.

    Returns the new numbers of nodes and of codes in ``subsets``, and how many entries the children
    will have. Branches are read off the winner's order, with one look at the table for each run.
    """
    rows, n_entries = level.rows, 0
    for node in range(len(level.states)):
        if level.states[node] == CLOSED:
            continue
        j, bars[node] = _winner(found, node, n_values, growth, impurity[node])
        if j < 0:
            continue
        start = level.bounds[node]
        order = orders[j][start : level.bounds[node + 1]]
        known = count_known(X, rows, order, j)
        width, n_filled, fallback = 2, 2, EVERY_BRANCH
        if n_values[j] == 0:
            cut, left = abs(int(found[CUT, j, node])), 0.0
            below, above = X[rows[order[cut - 1] >> 1], j], X[rows[order[cut] >> 1], j]
            thresholds[node] = midpoint(below, above) if cut < known else np.inf
            for i in range(known):
                branches[order[i] >> 1] = i >= cut
            if known < len(order):
                fallback = int(found[CUT, j, node] > 0)
            else:
                for i in range(cut):
                    left += level.weights[order[i] >> 1]
                fallback = int(2 * left <= level.totals[node, 0])
        else:
            n_runs = branch = 0
            listed = n_codes + 1
            for i in range(known):
                if i == 0 or order[i] & 1:
                    code = int(X[rows[order[i] >> 1], j])
                    branch = code if growth.multiway else signed(sides[j, start + n_runs])
                    n_runs += 1
                    if branch == 0 and not growth.multiway:
                        subsets[listed] = code
                        listed += 1
                branches[order[i] >> 1] = branch
            if growth.multiway:
                links[node, TEST], width, n_filled = BY_VALUE, signed(n_values[j]), n_runs
            else:
                fallback = signed(sides[j, start + n_runs]) if known < len(order) else 1
                links[node, TEST], subsets[n_codes] = n_codes, listed - n_codes - 1
                n_codes = listed
        fallback = EVERY_BRANCH if growth.multiway else fallback
        for i in range(known, len(order)):
            branches[order[i] >> 1] = fallback
        links[node, FIRST], links[node, WIDTH] = n_nodes, width
        links[node, FEATURE], links[node, FALLBACK] = j, fallback
        n_nodes += width
        n_entries += known + (len(order) - known) * (n_filled if growth.multiway else 1)
    return n_nodes, n_codes, n_entries


@parallel
def route(
    job: Job,
    level: Frontier,
    links: IntMatrix,
    values: Matrix,
    branches: Ints,
    below: Frontier,
    values_below: Out[Matrix],
    moved: Out[Ints],
) -> None:
    """Copy the entries to the children, in order, and note their new numbers.

    A shared entry goes to the end of every child that has entries, in proportion to their weight.
    Those can multiply to many times the rows, so this runs as one chunk that can be cancelled.
    """
    cursors, bounds = np.empty(len(below.states), np.uint32), below.bounds
    known = below.totals
    first = bounds[0] = 0
    for node in range(len(links)):
        last, n_shared = first + links[node, WIDTH], 0
        if cancelled(job):
            return
        if last == first:
            continue
        start, stop = np.uint64(level.bounds[node]), np.uint64(level.bounds[node + 1])
        for child in range(first, last):
            cursors[child], known[child, 0] = 0, 0.0
            for k in range(values.shape[1]):
                values_below[child, k] = values[node, k]
        for i in range(start, stop):
            if branches[i] == EVERY_BRANCH:
                n_shared += 1
            else:
                cursors[np.uint64(first + branches[i])] += 1
        for child in range(first, last):
            bounds[child + 1] = bounds[child] + (cursors[child] + n_shared if cursors[child] else 0)
            cursors[child] = bounds[child]
        all_known = 0.0
        for i in range(start, stop):
            if branches[i] != EVERY_BRANCH:
                own = np.uint64(first + branches[i])
                at = moved[i] = cursors[own]
                cursors[own] = at + 1
                below.rows[at], below.targets[at] = level.rows[i], level.targets[i]
                below.weights[at] = level.weights[i]
                if n_shared:
                    known[own, 0] += level.weights[i]
                    all_known += level.weights[i]
        for i in range(start, stop if n_shared else start):
            if branches[i] == EVERY_BRANCH:
                for child in range(first, last):
                    if bounds[child] < bounds[child + 1]:
                        to = bounds[child + 1] - n_shared
                        below.rows[to], below.targets[to] = level.rows[i], level.targets[i]
                        below.weights[to] = level.weights[i] * known[child, 0] / all_known
                moved[i] = -n_shared
                n_shared -= 1
        first = last


@kernel
def take_medians(level: Frontier, orders: Orders, values: Out[Matrix]) -> None:
    """The last order is that of the targets, so a median is where half the weight is passed."""
    for node in range(len(level.states)):
        at, passed = level.bounds[node] - 1, 0.0
        while 2 * passed < level.totals[node, 0]:
            at += 1
            passed += level.weights[orders[-1, at] >> 1]
        upper = at + (2 * passed == level.totals[node, 0])
        values[node, 0] = (
            level.targets[orders[-1, at] >> 1] + level.targets[orders[-1, upper] >> 1]
        ) / 2
