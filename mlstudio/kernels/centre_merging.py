"""Centroid and Ward linkage from the groups' centres alone, in linear memory.

Each group remembers its partner and the cost of merging with it. A new group looks at all others,
so every pair is covered by the cost of one of its two groups, and stays covered when a partner is
merged away. Thus the lowest cost is the true next merge if its partner is unchanged; if not, only
that one group looks again. Living groups stay packed in blocks, which each look scans in lanes.
"""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.masks import lowest
from mlstudio.kernels.runtime import inlined, kernel
from mlstudio.kernels.spans import all_of, below, keep, spans_at, to_point


class Groups(NamedTuple):
    """A group is named by one of its rows. The first three arrays go by slot, the rest by name."""

    centres: Cube
    costs: Vector
    """Squared heights, and infinity up to a whole block."""
    names: Ints
    slots: Ints
    sizes: Vector
    """0 once merged away."""
    partners: Ints
    partner_sizes: Vector
    ward: bool


@kernel
def merge_nearest(groups: Groups, start: int, stop: int, edges: Out[Matrix]) -> None:
    """Make the merges from start to stop, as (row, row, squared height)."""
    centres, costs, names, slots, sizes = groups[:5]
    point, found = np.empty(centres.shape[1]), np.empty(BLOCK)
    for turn in range(start, stop):
        living = len(names) - turn
        slot = _cheapest(costs, living)
        while sizes[groups.partners[names[slot]]] != groups.partner_sizes[names[slot]]:
            _find_partner(groups, slot, living, point, found)
            slot = _cheapest(costs, living)
        a, b = names[slot], groups.partners[names[slot]]
        edges[turn, 0], edges[turn, 1], edges[turn, 2] = a, b, costs[slot]

        hole, last, share = slots[b], living - 1, sizes[b] / (sizes[a] + sizes[b])
        kept, gone = (
            centres[slot // BLOCK, :, slot % BLOCK],
            centres[hole // BLOCK, :, hole % BLOCK],
        )
        moved = centres[last // BLOCK, :, last % BLOCK]
        for j in range(len(point)):
            kept[j] += (gone[j] - kept[j]) * share
            gone[j] = moved[j]
            moved[j] = np.nan
        sizes[a], sizes[b] = sizes[a] + sizes[b], 0
        names[hole], costs[hole] = names[last], costs[last]
        slots[names[hole]], costs[last] = hole, np.inf
        _find_partner(groups, slots[a], last, point, found)


@inlined
def _cheapest(costs: Vector, living: int) -> int:
    cheapest = 0
    for first in range(0, living, BLOCK):
        hits = below(spans_at(costs, first), all_of(costs[np.uint64(cheapest)]))
        while hits:
            slot, hits = first + lowest(hits), hits & (hits - 1)
            cheapest = slot if costs[slot] < costs[cheapest] else cheapest
    return cheapest


@inlined
def _find_partner(
    groups: Groups, slot: int, living: int, point: Out[Vector], found: Out[Vector]
) -> None:
    own = groups.names[slot]
    for j in range(len(point)):
        point[j] = groups.centres[slot // BLOCK, j, slot % BLOCK]
    best, bar, partner = np.inf, np.inf, own
    for block in range(-(-living // BLOCK)):
        spans = to_point(groups.centres, block, point, False)
        hits = below(spans, all_of(bar))
        if hits:
            keep(spans, found)
            best, partner = best_of(groups, own, block, hits, found, best, partner)
            bar = best / factor(groups, groups.sizes[own], 1.0)
    groups.costs[slot], groups.partners[own] = best, partner
    groups.partner_sizes[own] = groups.sizes[partner]


@inlined
def factor(groups: Groups, size: float, other: float) -> float:
    """From a span to a cost. Ward's grows with each size, so most groups fail on the bare span."""
    return 2 * size * other / (size + other) if groups.ward else 1.0


@inlined
def best_of(
    groups: Groups, own: int, block: int, hits: int, spans: Vector, best: float, partner: int
) -> tuple[float, int]:
    """The cost and the partner, after some lanes of a block have had their chance."""
    while hits:
        lane, hits = lowest(hits), hits & (hits - 1)
        other = groups.names[block * BLOCK + lane]
        cost = spans[lane] * factor(groups, groups.sizes[own], groups.sizes[other])
        if cost < best and other != own:
            best, partner = cost, other
    return best, partner
