"""A whole tree of a random forest in one call.

A node looks at few of the features, so keeping all of them sorted would be mostly waste. Instead
each value is replaced by its rank, once for all trees. A node counts its rows into bins that
divide its own range of ranks evenly, and cuts between bins. The bins narrow as the nodes do, and
each holds one value once the range is small, so a tree can always be grown until it is pure.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from mlstudio.kernels.arrays import Bytes, IntMatrix, Ints, Layout, Longs, Matrix, Out, Vector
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
    SPARE_ROWS,
    SQUARES,
    best_subset,
    clear,
    purity_of,
    shift,
)

State = Annotated[NDArray[np.uint64], Layout(np.uint64, 1)]

_MISSING = 0
"""The rank, and the bin, of a missing value."""
_BINS, _FEW_BINS, _FEW_ROWS = 255, 63, 128
_AT_ONCE = 4
_NO_KEY = 2**62


class Room(NamedTuple):
    """What the search of one feature works in. ``bins`` is all zero between searches."""

    bins: Matrix
    filled: Ints
    allowed: Bytes
    groups: Matrix
    ranking: Ints
    slots: Ints
    present: Ints
    sides: Bytes
    classes: Ints
    labels: Ints
    state: State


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
        ranks[order[i] >> 1] = _MISSING


@inlined
def _random_below(state: Out[State], n: int) -> int:
    """The high half of Knuth's 64-bit linear congruential generator, scaled."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return signed(((state[0] >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32))


@inlined
def _fill_bins(
    ranks: Order, level: Frontier, dims: int, low: int, scale: int, few: bool, room: Room
) -> int:
    """Count the rows into bins, list the bins of known values in order, and say how many.

    A small node marks its bins in one word, so that it never looks at an empty one.
    """
    bins, weights, pulls, used, n = room.bins, level.weights, level.pulls, 0, 0
    for i in range(len(ranks)):
        at = np.uint64(1 + (((ranks[i] - low) * scale) >> 32) if ranks[i] != _MISSING else 0)
        bins[at, 0] += weights[i]
        if dims == 1:
            bins[at, 1] += pulls[i]
        else:
            bins[at, unsigned(room.labels[i])] += weights[i]
        used |= 1 << signed(at & np.uint64(63))
    if few:
        used &= ~1
        while used:
            room.filled[np.uint64(n)] = trailing_zeros(used)
            used, n = used & (used - 1), n + 1
    else:
        for each_bin in range(1, _BINS + 1):
            room.filled[np.uint64(n)] = each_bin
            n += bins[each_bin, 0] > 0
    return n


@inlined
def _cut_by_pulls(n: int, total: float, least: float, room: Room) -> tuple[float, int]:
    """The share of the variance removed, and how many bins go left; negative with missing ones."""
    bins, best, cut = room.bins, NO_SPLIT, 0
    for turn in range(2 if bins[_MISSING, 0] > 0 else 1):
        left, pull = turn * bins[_MISSING, 0], turn * bins[_MISSING, 1]
        for i in range(n):
            at = unsigned(room.filled[i])
            left, pull = left + bins[at, 0], pull + bins[at, 1]
            gain = pull * pull / (left * (total - left))
            gain = gain if (min(left, total - left) >= least) & (room.allowed[i] > 0) else NO_SPLIT
            cut = (1 - 2 * turn) * (i + 1) if gain > best else cut
            best = gain if gain > best else best
    return best, cut


@inlined
def _cut_by_counts(
    n: int, dims: int, criterion: int, least: float, room: Room
) -> tuple[float, int]:
    """The same for several classes. The last row of the bins holds the node's totals."""
    bins, best, cut = room.bins, NO_SPLIT, 0
    whole, side = np.uint64(len(bins) - 1), np.uint64(len(bins) - 2)
    total = bins[whole, 0]
    for turn in range(2 if bins[_MISSING, 0] > 0 else 1):
        for k in range(dims + 1):
            bins[side, k] = turn * bins[_MISSING, k]
        for i in range(n):
            at = unsigned(room.filled[i])
            if criterion == SQUARES:  # The default is worth a loop with no call and no branch.
                left = bins[side, 0] = bins[side, 0] + bins[at, 0]
                ours = theirs = 0.0
                for k in range(np.uint64(1), np.uint64(dims + 1)):
                    here = bins[side, k] = bins[side, k] + bins[at, k]
                    there = bins[whole, k] - here
                    ours, theirs = ours + here * here, theirs + there * there
                purity = (ours * (total - left) + theirs * left) / (left * (total - left))
                purity = purity if min(left, total - left) >= least else NO_SPLIT
            else:
                purity = shift(bins, signed(at), 1.0, dims, criterion, least)
            purity = purity if room.allowed[i] else NO_SPLIT
            cut = (1 - 2 * turn) * (i + 1) if purity > best else cut
            best = purity if purity > best else best
    return (best - purity_of(bins, len(bins) - 1, dims, criterion)) / total, cut


@inlined
def _search_numbers(
    ranks: Order, level: Frontier, dims: int, growth: Growth, n_random: int, room: Room
) -> tuple[float, int]:
    """The best gain, and the highest rank that goes left; negative if missing values go too."""
    below, high = unsigned(2**32 - 1), unsigned(0)
    for i in range(len(ranks)):
        below, high = min(below, unsigned(ranks[i] - 1)), max(high, ranks[i])  # 0 wraps around.
    if high == _MISSING:
        return NO_SPLIT, 0
    low, span = below + 1, signed(high) - signed(below)
    few = len(ranks) <= _FEW_ROWS or span <= _FEW_BINS
    scale = min(1 << 32, int(((_FEW_BINS if few else _BINS) << 32) / span))
    n = _fill_bins(ranks, level, dims, low, scale, few, room)
    if n_random:
        n_cuts = n - (room.bins[_MISSING, 0] == 0)
        for i in range(n):
            room.allowed[i] = 0
        for _ in range(n_random):
            room.allowed[_random_below(room.state, n_cuts)] = 1
    if dims == 1:
        gain, cut = _cut_by_pulls(n, level.totals[0, 0], growth.least_leaf, room)
    else:
        gain, cut = _cut_by_counts(n, dims, growth.criterion, growth.least_leaf, room)
    room.filled[n] = _MISSING
    for i in range(n + 1):
        room.bins[unsigned(room.filled[i]), 0] = room.bins[unsigned(room.filled[i]), 1] = 0.0
    for i in range(n + 1 if dims > 1 else 0):
        clear(room.bins, unsigned(room.filled[i]), dims)
    last = low + ((signed(room.filled[max(abs(cut) - 1, 0)]) << 32) - 1) // scale
    return gain, last if cut > 0 else -last


@inner
def _search_categories(
    ranks: Order, level: Frontier, dims: int, growth: Growth, room: Room
) -> tuple[float, int]:
    """The best gain, and how many categories the room lists with their sides."""
    groups, slots, n = room.groups, room.slots, 0
    for i in range(len(ranks)):
        if slots[ranks[i]] < 0:
            slots[ranks[i]], room.present[n] = n, ranks[i]
            clear(groups, n, dims)
            n += 1
        group = unsigned(slots[ranks[i]])
        groups[group, 0] += level.weights[i]
        if dims == 1:
            groups[group, 1] += level.pulls[i]
        else:
            groups[group, unsigned(room.labels[i])] += level.weights[i]
    for group in range(n):
        slots[room.present[group]] = -1
    if n < 2:
        return NO_SPLIT, 0
    least = growth.least_leaf
    gain = best_subset(groups, n, dims, growth.criterion, least, room.ranking, room.sides)
    return gain / level.totals[0, 0], n


@inlined
def _number_classes(level: Frontier, room: Room) -> int:
    """Give the classes present the first columns of a table, as deep nodes have few."""
    whole, dims = len(room.bins) - 1, 0
    room.bins[whole, 0] = level.totals[0, 0]
    for k in range(len(room.classes)):
        if level.totals[0, k + 1] > 0:
            dims += 1
            room.classes[k], room.bins[whole, dims] = dims, level.totals[0, k + 1]
    for i in range(level.bounds[1]):
        room.labels[i] = room.classes[unsigned(int(level.targets[i]))]
    return dims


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
        other = at + _random_below(state, len(features) - at)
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
    n_left, n_right, has_gaps, below, above = 0, 0, False, 0, _NO_KEY
    for i in range(len(rows)):
        row = rows[i]
        rank = signed(ranks[row, unsigned(j)])
        beyond, key = rank > abs(cut), (rank << 32) | row
        below, above = max(below, 0 if beyond else key), min(above, key if beyond else _NO_KEY)
        right = signed(beyond | ((rank == _MISSING) & (cut > 0))) if cut else signed(sides[rank])
        has_gaps |= rank == _MISSING
        rows[np.uint64(n_left)] = spare[np.uint64(n_right)] = row
        n_left, n_right = n_left + 1 - right, n_right + right
    for i in range(n_right):
        rows[np.uint64(n_left + i)] = spare[i]
    return n_left, has_gaps, below, above


@inner
def _list_codes(present: Ints, sides: Bytes, subsets: Out[Ints], start: int) -> int:
    """Write the count and the sorted codes of side 0, and give where they end."""
    end = start + 1
    for rank in present:
        if rank != _MISSING and sides[rank] == 0:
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


@inner
def _make_room(n_rows: int, n_classes: int, most_values: int, state: Out[State]) -> Room:
    n_sums, n_groups = 1 + max(1, n_classes), most_values + 1
    room = Room(
        np.empty((_BINS + 1 + SPARE_ROWS, n_sums)),
        np.empty(_BINS + 2, np.int32),
        np.empty(_BINS + 2, np.uint8),
        np.empty((n_groups + SPARE_ROWS, n_sums)),
        np.empty(n_groups, np.int32),
        np.empty(n_groups, np.int32),
        np.empty(n_groups, np.int32),
        np.empty(n_groups, np.uint8),
        np.empty(n_classes, np.int32),
        np.empty(n_rows, np.int32),
        state,
    )
    for at in range(_BINS + 2):
        clear(room.bins, at, n_sums - 1)
        room.allowed[at] = 1
    for rank in range(n_groups):
        room.slots[rank] = -1
    return room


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
    n_features, most_values = len(n_values), 0
    features = np.empty(n_features, np.uint32)
    for j in range(n_features):
        features[j], most_values = j, max(most_values, n_values[j])
    room = _make_room(len(rows), n_classes, most_values, state)
    gathered, waiting = (
        np.empty((_AT_ONCE, len(rows)), np.uint32),
        np.empty((len(rows) + 1, 4), np.int32),
    )
    best_present, best_sides = (
        np.empty(most_values + 1, np.int32),
        np.empty(most_values + 1, np.uint8),
    )
    for _ in claims(job):
        n_nodes, n_codes, n_waiting = 1, 0, 1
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
            impurity[node] = describe_node(level, 0, growth, n_classes, values[node])
            weight[node] = level.totals[0, 0]
            if level.states[0] == CLOSED or depth == max_depth:
                continue
            dims = 1 if level.states[0] == BY_PULLS else _number_classes(level, room)

            best, winner, cut, n_present = NO_SPLIT, -1, 0, 0
            for tried in range(n_features):
                if (tried >= n_tried and winner >= 0) or cancelled(job):
                    break
                if tried % _AT_ONCE == 0:
                    _draw_and_gather(features, tried, state, ranks, own, gathered)
                j, column = features[tried], gathered[tried % _AT_ONCE][: len(own)]
                if n_values[j]:
                    gain, found = _search_categories(column, level, dims, growth, room)
                else:
                    gain, found = _search_numbers(column, level, dims, growth, n_random, room)
                if gain > best:
                    best, winner = gain, signed(j)
                    cut, n_present = (0, found) if n_values[j] else (found, 0)
                    for group in range(n_present):
                        best_present[group] = room.present[group]
                        best_sides[room.present[group]] = room.sides[group]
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
                fallback = signed(best_sides[_MISSING]) if has_gaps else 1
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
