"""A whole tree of a random forest in one call."""

import numpy as np

from mlstudio.kernels.arrays import Bytes, IntMatrix, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.forest_bins import (
    MISSING,
    Room,
    State,
    make_room,
    number_classes,
    random_below,
    search_categories,
    search_numbers,
)
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, inner, kernel, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_frontier import (
    BY_PULLS,
    CLOSED,
    Frontier,
    Growth,
    Order,
    Orders,
    describe_node,
)
from mlstudio.kernels.tree_nodes import (
    FALLBACK,
    FEATURE,
    FIRST,
    TEST,
    WIDTH,
    make_leaf,
    midpoint,
    signed,
    unsigned,
)
from mlstudio.kernels.tree_subsets import (
    NO_SPLIT,
)

_AT_ONCE = 4
_NO_KEY = 2**62


@kernel
def take_ranks(X: Matrix, order: Order, j: int, is_categorical: bool, ranks: Out[Order]) -> None:
    """Ranks count distinct values from 1. That of a category is its code plus 1."""
    rank = 0
    for i in range(len(order)):
        row = order[i] >> 1
        rank += 1 if i == 0 else order[i] & 1
        if is_categorical and (i == 0 or order[i] & 1) and not np.isnan(X[row, j]):
            rank = int(X[row, j]) + 1
        ranks[row] = rank
    for i in range(len(order) - 1, -1, -1):
        if not np.isnan(X[order[i] >> 1, j]):
            break
        ranks[order[i] >> 1] = MISSING


@inlined
def _draw_and_gather(
    features: Out[Order],
    first: int,
    state: Out[State],
    ranks: Orders,
    rows: Order,
    out: Out[Orders],
) -> None:
    """Shuffle four more features into place, and fetch their ranks in one pass over the rows."""
    last = len(features) - 1
    for at in range(first, min(first + _AT_ONCE, len(features))):
        other = at + random_below(state, len(features) - at)
        features[at], features[other] = features[other], features[at]
    a, b = features[first], features[min(first + 1, last)]
    c, d = features[min(first + 2, last)], features[min(first + 3, last)]
    for i in range(len(rows)):
        row = rows[i]
        out[0, i], out[1, i] = ranks[row, a], ranks[row, b]
        out[2, i], out[3, i] = ranks[row, c], ranks[row, d]


@inlined
def _part(
    rows: Out[Order], ranks: Orders, j: int, cut: int, sides: Bytes, spare: Out[Order]
) -> tuple[int, bool, int, int]:
    """Move the rows that go left to the front, in order: by ``sides`` if the cut is 0.

    Gives their number, whether any row lacks the value, and as rank * 2³² + row the last value on
    the left and the first on the right.
    """
    for i in range(len(rows)):
        spare[i] = ranks[rows[i], unsigned(j)]
    n_left, n_right, lowest, below, above = 0, 0, _NO_KEY, 0, _NO_KEY
    for i in range(len(rows)):
        rank = signed(spare[i])
        beyond, key = rank > abs(cut), (rank << 32) | rows[i]
        below, above = max(below, 0 if beyond else key), min(above, key if beyond else _NO_KEY)
        lowest = min(lowest, rank)
        spare[i] = (beyond | ((rank == MISSING) & (cut > 0))) if cut else rank
    for i in range(0 if cut else len(rows)):
        spare[i] = sides[spare[i]]
    for i in range(len(rows)):
        row, right = rows[i], signed(spare[i])
        rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = row
        n_left, n_right = n_left + 1 - right, n_right + right
    for i in range(n_right):
        rows[np.uint64(n_left + i)] = spare[i]
    return n_left, lowest == MISSING, below, above


@inner
def _list_codes(present: Ints, sides: Bytes, subsets: Out[Ints], start: int) -> int:
    """Write the count and the sorted codes of side 0, and give where they end."""
    end = start + 1
    for rank in present:
        if rank != MISSING and sides[rank] == 0:
            subsets[end] = rank - 1
            end += 1
    gap = subsets[start] = end - start - 1
    while gap > 1:
        gap = 1 if gap < 5 else gap * 5 // 11
        for i in range(start + 1 + gap, end):
            code, at = subsets[i], i
            while at - gap > start and subsets[at - gap] > code:
                subsets[at] = subsets[at - gap]
                at -= gap
            subsets[at] = code
    return end


@inlined
def _best_test(
    job: Job,
    own: Order,
    ranks: Orders,
    n_values: Ints,
    level: Frontier,
    growth: Growth,
    tries: tuple[int, int],
    draw: tuple[Order, Orders, Ints, Bytes],
    room: Room,
) -> tuple[int, int, int]:
    """The feature, or -1, with its cut or else the number of categories that ``draw`` lists."""
    n_tried, n_random = tries
    features, gathered, best_present, best_sides = draw
    dims = signed(1) if level.states[0] == BY_PULLS else number_classes(level, room)
    best, winner, cut, n_present = NO_SPLIT, -1, 0, 0
    for tried in range(len(features)):
        if (tried >= n_tried and winner >= 0) or cancelled(job):
            break
        if tried % _AT_ONCE == 0:
            _draw_and_gather(features, tried, room.state, ranks, own, gathered)
        j, column = features[tried], gathered[tried % _AT_ONCE][: len(own)]
        if n_values[j]:
            gain, found = search_categories(column, level, dims, growth, room)
        else:
            gain, found = search_numbers(column, level, dims, growth, n_random, room)
        if gain > best:
            best, winner = gain, signed(j)
            cut, n_present = (0, found) if n_values[j] else (found, 0)
            for group in range(n_present):
                best_present[group] = room.present[group]
                best_sides[room.present[group]] = room.sides[group]
    return winner, cut, n_present


@parallel
def grow_tree(
    job: Job,
    X: Matrix,
    ranks: Orders,
    n_values: Ints,
    targets: Vector,
    counts: Vector,
    rows: Out[Order],
    level: Frontier,
    growth: Growth,
    n_classes: int,
    max_depth: int,
    n_tried: int,
    n_random: int,
    state: Out[State],
    links: Out[IntMatrix],
    thresholds: Out[Vector],
    subsets: Out[Ints],
    weight: Out[Vector],
    impurity: Out[Vector],
    values: Out[Matrix],
    sizes: Out[Longs],
) -> None:
    """Grow a tree on ``rows``, each taken ``counts`` times. It is one chunk, to be cancellable.

    A node tries ``n_tried`` random features, and more if none of them can split it. ``sizes`` gets
    the numbers of nodes and codes; more codes than ``subsets`` holds mean that it was too short.
    Nodes are taken depth first, and ranks lie row by row, so a subtree soon fits in the cache.
    """
    n_features, most_values = len(n_values), signed(0)
    features = np.empty(n_features, np.uint32)
    for j in range(n_features):
        features[j], most_values = j, max(most_values, n_values[j])
    room = make_room(len(rows), n_classes, most_values, state)
    gathered = np.empty((_AT_ONCE, len(rows)), np.uint32)
    best_present = np.empty(most_values + 1, np.int32)
    best_sides = np.empty(most_values + 1, np.uint8)
    draw = features, gathered, best_present, best_sides
    waiting = np.empty((len(rows) + 1, 4), np.int32)
    for _ in claims(job):
        n_nodes, n_codes, n_waiting = 1, signed(0), 1
        waiting[0, 0], waiting[0, 1], waiting[0, 2], waiting[0, 3] = 0, 0, len(rows), 0
        while n_waiting and not cancelled(job):
            n_waiting -= 1
            node, start = waiting[n_waiting, 0], waiting[n_waiting, 1]
            stop, depth = waiting[n_waiting, 2], waiting[n_waiting, 3]
            own = rows[start:stop]
            for i in range(len(own)):
                level.weights[i], level.targets[i] = counts[own[i]], targets[own[i]]
            level.bounds[0], level.bounds[1] = 0, len(own)
            make_leaf(links, thresholds, node)
            impurity[node] = describe_node(level, signed(0), growth, n_classes, values[node])
            weight[node] = level.totals[0, 0]
            if level.states[0] == CLOSED or depth == max_depth:
                continue
            winner, cut, n_present = _best_test(
                job, own, ranks, n_values, level, growth, (n_tried, n_random), draw, room
            )
            if winner < 0:
                continue

            n_left, has_gaps, below, above = _part(own, ranks, winner, cut, best_sides, gathered[0])
            if cut:
                last = X[below & (2**32 - 1), winner]
                first = np.inf if above == _NO_KEY else X[above & (2**32 - 1), winner]
                thresholds[node] = np.inf if above == _NO_KEY else midpoint(last, first)
                fallback = signed(cut > 0 if has_gaps else 2 * n_left <= len(own))
            else:
                if n_codes + n_present >= len(subsets):
                    n_codes = len(subsets) + 1
                    break
                fallback = signed(best_sides[MISSING]) if has_gaps else 1
                links[node, TEST] = n_codes
                n_codes = _list_codes(best_present[:n_present], best_sides, subsets, n_codes)
            links[node, FIRST], links[node, WIDTH] = n_nodes, 2
            links[node, FEATURE], links[node, FALLBACK] = winner, fallback
            for side in range(2):
                at = n_waiting + 1 - side
                waiting[at, 0], waiting[at, 3] = n_nodes + side, depth + 1
                waiting[at, 1] = start + n_left if side else start
                waiting[at, 2] = stop if side else start + n_left
            n_nodes, n_waiting = n_nodes + 2, n_waiting + 2
        sizes[0], sizes[1] = n_nodes, n_codes
