"""The best split of one node of a forest's tree on one feature.

A node looks at few of the features, so keeping all of them sorted would be mostly waste. Instead
each value is replaced by its rank, once for all trees. A node counts its rows into bins that
divide its own range of ranks evenly, and cuts between bins. The bins narrow as the nodes do, and
each holds one value once the range is small, so a tree can always be grown until it is pure.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numba.cpython.unsafe.numbers import trailing_zeros
from numpy.typing import NDArray

from mlstudio.kernels.arrays import Bytes, Ints, Layout, Matrix, Out, Vector
from mlstudio.kernels.runtime import inlined, inner
from mlstudio.kernels.tree_frontier import (
    Frontier,
    Growth,
    Order,
)
from mlstudio.kernels.tree_nodes import (
    signed,
    unsigned,
)
from mlstudio.kernels.tree_subsets import (
    NO_SPLIT,
    SPARE_ROWS,
    SQUARES,
    best_subset,
    clear,
    cut_key,
    from_key,
    purity_of,
    shift,
)

State = Annotated[NDArray[np.uint64], Layout(np.uint64, 1)]

MISSING = 0
"""The rank, and the bin, of a missing value."""
_BINS, _FEW_BINS, _FEW_ROWS = 255, 63, 128


class Room(NamedTuple):
    """What the search of one feature works in. ``bins`` is all zero between searches."""

    bins: Matrix
    cells: Vector
    """The bins again, flat."""
    places: Order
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


@inlined
def random_below(state: Out[State], n: int) -> int:
    """The high half of Knuth's 64-bit linear congruential generator, scaled."""
    state[0] = state[0] * np.uint64(6364136223846793005) + np.uint64(1442695040888963407)
    return signed(((state[0] >> np.uint64(32)) * np.uint64(n)) >> np.uint64(32))


@inlined
def _fill_bins(
    ranks: Order, level: Frontier, dims: int, low: int, scale: int, few: bool, room: Room
) -> int:
    """Count the rows into bins, list the bins of known values in order, and say how many.

    Finding the bins is a loop of its own, which is vectorised. A small node marks its bins in one
    word, so that it never looks at an empty one.
    """
    bins, weights, pulls, places = room.bins, level.weights, level.pulls, room.places
    used = n = 0
    for i in range(len(ranks)):
        at = 1 + ((signed(unsigned(ranks[i] - low)) * scale) >> 32) if ranks[i] != MISSING else 0
        places[i] = at * bins.shape[1]
        used |= 1 << (at & 63)
    cells = room.cells
    if dims == 1:
        for i in range(len(ranks)):
            weight, pull = cells[places[i]] + weights[i], cells[places[i] + 1] + pulls[i]
            cells[places[i]], cells[places[i] + 1] = weight, pull
    else:
        for i in range(len(ranks)):
            cells[places[i]] += weights[i]
            cells[places[i] + unsigned(room.labels[i])] += weights[i]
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
    for turn in range(2 if bins[MISSING, 0] > 0 else 1):
        left, pull = turn * bins[MISSING, 0], turn * bins[MISSING, 1]
        key = signed(0)
        for i in range(n):
            at = unsigned(room.filled[i])
            left, pull = left + bins[at, 0], pull + bins[at, 1]
            allowed = (left >= least) & (total - left >= least) & (room.allowed[i] > 0)
            key = max(key, cut_key(pull, left, total - left, i, allowed))
        gain, last = from_key(key)
        if gain > best:
            best, cut = gain, (1 - 2 * turn) * (last + 1)
    return best, cut


@inlined
def _cut_by_counts(
    n: int, dims: int, criterion: int, least: float, room: Room
) -> tuple[float, int]:
    """The same for several classes. The last row of the bins holds the node's totals."""
    bins, best, cut = room.bins, NO_SPLIT, 0
    whole, side = np.uint64(len(bins) - 1), np.uint64(len(bins) - 2)
    total = bins[whole, 0]
    for turn in range(2 if bins[MISSING, 0] > 0 else 1):
        for k in range(dims + 1):
            bins[side, k] = turn * bins[MISSING, k]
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
def search_numbers(
    ranks: Order, level: Frontier, dims: int, growth: Growth, n_random: int, room: Room
) -> tuple[float, int]:
    """The best gain, and the highest rank that goes left; negative if missing values go too."""
    below, high = unsigned(2**32 - 1), unsigned(0)
    for i in range(len(ranks)):
        below, high = min(below, unsigned(ranks[i] - 1)), max(high, ranks[i])  # 0 wraps around.
    if high == MISSING:
        return NO_SPLIT, 0
    low, span = below + 1, signed(high) - signed(below)
    few = len(ranks) <= _FEW_ROWS or span <= _FEW_BINS
    scale = min(1 << 32, int(((_FEW_BINS if few else _BINS) << 32) / span))
    n = _fill_bins(ranks, level, dims, low, scale, few, room)
    if n_random:
        n_cuts = n - (room.bins[MISSING, 0] == 0)
        for i in range(n):
            room.allowed[i] = 0
        for _ in range(n_random):
            room.allowed[random_below(room.state, n_cuts)] = 1
    if dims == 1:
        gain, cut = _cut_by_pulls(n, level.totals[0, 0], growth.least_leaf, room)
    else:
        gain, cut = _cut_by_counts(n, dims, growth.criterion, growth.least_leaf, room)
    room.filled[n] = MISSING
    for i in range(n + 1):
        room.bins[unsigned(room.filled[i]), 0] = room.bins[unsigned(room.filled[i]), 1] = 0.0
    for i in range(n + 1 if dims > 1 else 0):
        clear(room.bins, unsigned(room.filled[i]), dims)
    last = low + ((signed(room.filled[max(abs(cut) - 1, 0)]) << 32) - 1) // scale
    return gain, last if cut > 0 else -last


@inner
def search_categories(
    ranks: Order, level: Frontier, dims: int, growth: Growth, room: Room
) -> tuple[float, int]:
    """The best gain, and how many categories the room lists with their sides."""
    groups, slots, n = room.groups, room.slots, signed(0)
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
def number_classes(level: Frontier, room: Room) -> int:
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


@inner
def make_room(n_rows: int, n_classes: int, most_values: int, state: Out[State]) -> Room:
    n_sums, n_groups = 1 + max(1, n_classes), most_values + 1
    bins = np.empty((_BINS + 1 + SPARE_ROWS, n_sums))
    room = Room(
        bins,
        bins.ravel(),
        np.empty(n_rows, np.uint32),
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
