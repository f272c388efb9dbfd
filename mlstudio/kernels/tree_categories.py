"""The best split of every open node on each categorical feature."""

import numpy as np

from mlstudio.kernels.arrays import ByteMatrix, Bytes, Cube, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_frontier import (
    BY_PULLS,
    CLOSED,
    GAIN,
    PENALTY,
    SPLIT_INFORMATION,
    Frontier,
    Growth,
    Order,
    Orders,
    count_known,
    least_side,
)
from mlstudio.kernels.tree_nodes import signed
from mlstudio.kernels.tree_subsets import (
    NO_SPLIT,
    SPARE_ROWS,
    best_subset,
    clear,
    purity_of,
    x_log_x,
)


@inlined
def _split_categories(
    order: Order,
    known: int,
    level: Frontier,
    node: int,
    growth: Growth,
    table: Out[Matrix],
    ranking: Out[Ints],
    sides: Out[Bytes],
) -> tuple[float, float]:
    """The gain and split information of a branch for each category, or of the best two subsets.

    The runs of the order are the categories present, so absent ones cost nothing. In two subsets
    the missing values are one more category, and ``sides`` gets the side of each run.
    """
    by_pulls, total = level.states[node] == BY_PULLS, level.totals[node, 0]
    dims, n = 1 if by_pulls else table.shape[1] - 1, signed(0)
    for i in range(known if growth.multiway else len(order)):
        entry = order[i] >> 1
        if i == 0 or order[i] & 1:
            clear(table, n, dims)
            n += 1
        table[n - 1, 0] += level.weights[entry]
        if by_pulls:
            table[n - 1, 1] += level.pulls[entry]
        else:
            table[n - 1, 1 + int(level.targets[entry])] += level.weights[entry]
    if n < 2:
        return NO_SPLIT, 0.0
    least = least_side(growth, total)
    if not growth.multiway:
        return best_subset(table, n, dims, growth.criterion, least, ranking, sides) / total, 0.0
    purity, parts, n_large = 0.0, 0.0, 0
    clear(table, n, dims)
    for group in range(n):
        purity += purity_of(table, group, dims, growth.criterion)
        parts += x_log_x(table[group, 0])
        n_large += table[group, 0] >= least
        for k in range(dims + 1):
            table[n, k] += table[group, k]
    gain = (purity - purity_of(table, n, dims, growth.criterion)) / total
    information = (x_log_x(total) - parts - x_log_x(total - table[n, 0])) / total
    return gain if n_large >= 2 else NO_SPLIT, information


@parallel
def search_categories(
    job: Job,
    X: Matrix,
    features: Longs,
    most_values: int,
    orders: Orders,
    level: Frontier,
    impurity: Vector,
    growth: Growth,
    found: Out[Cube],
    sides: Out[ByteMatrix],
) -> None:
    """Fill ``found[:, feature, node]`` for the open nodes, a feature to a thread."""
    most = min(most_values + 1, orders.shape[1])
    table, ranking = np.empty((most + SPARE_ROWS, level.totals.shape[1])), np.empty(most, np.int32)
    for _, first, last in claims(job):
        for at in range(first, last):
            j = features[at]
            for node in range(len(level.states)):
                if level.states[node] == CLOSED or cancelled(job):
                    continue
                start, stop = level.bounds[node], level.bounds[node + 1]
                order, own = orders[j][start:stop], sides[j][start:stop]
                known = count_known(X, level.rows, order, j)
                gain, found[SPLIT_INFORMATION, j, node] = _split_categories(
                    order, known, level, node, growth, table, ranking, own
                )
                scale = impurity[node] if level.states[node] == BY_PULLS else 1.0
                found[GAIN, j, node], found[PENALTY, j, node] = gain * scale, 0.0
