"""Merging on the table of all distances, which holds each pair once, row after row.

The distances of a merged group follow from the old ones by Lance and Williams's formulas. Each
method makes the merges from start to stop, as (row, row, height), and can be resumed.
"""

from typing import Any, NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.runtime import inlined, inner, kernel, parallel
from mlstudio.kernels.spans import keep, to_point
from mlstudio.kernels.team import Job

LINKAGES = ("single", "complete", "average", "centroid", "ward")
_SINGLE, _COMPLETE, _AVERAGE, _CENTROID, _WARD = range(5)
_UNKNOWN = -1
Index = Any
"""An integer of any width. Callers widen theirs for ``inner`` functions, which compile once."""


class Pairs(NamedTuple):
    """A group is named by its last row."""

    distances: Vector
    offsets: Longs
    """The distance of i < j is at ``offsets[i] + j``."""
    sizes: Vector
    living: Ints
    """The groups in rising order, at the front."""
    linkage: int
    nearest: Ints
    """Each group's first nearest group, until a merge puts that in doubt."""
    gaps: Vector
    """The distance to it."""
    fetched: Matrix
    """Room for two groups' distances to the living."""
    links: Ints
    """The chain, with its length at the end; or each group's partner."""
    bounds: Vector
    heap: Ints
    places: Ints
    """Where each group is in the heap."""


@parallel
def fill_distances(job: Job, X: Matrix, blocks: Cube, manhattan: bool, pairs: Pairs) -> None:
    found = np.empty(BLOCK)
    for _, start, stop in claims(job):
        for i in range(start, stop):
            for block in range((i + 1) // BLOCK, len(blocks)):
                keep(to_point(blocks, block, X[i], manhattan), found)
                first, last = max(i + 1, block * BLOCK), min(len(X), (block + 1) * BLOCK)
                out, spans = pairs.distances[pairs.offsets[i] + first :], found[first % BLOCK :]
                for j in range(last - first):
                    out[j] = spans[j] if manhattan else np.sqrt(spans[j])


@inlined
def _at(pairs: Pairs, i: Index, j: Index) -> np.uint64:
    return np.uint64(pairs.offsets[np.uint32(min(i, j))] + max(i, j))


@inlined
def _merged(linkage: int, a: float, b: float, ab: float, na: float, nb: float, n: float) -> float:
    """From a group of n rows to the union of two that were a and b from it, and ab apart."""
    if linkage == _SINGLE:
        return min(a, b)
    if linkage == _COMPLETE:
        return max(a, b)
    if linkage == _AVERAGE:
        return (na * a + nb * b) / (na + nb)
    if linkage == _CENTROID:
        square = (na * a * a + nb * b * b - na * nb * ab * ab / (na + nb)) / (na + nb)
    else:
        t = 1 / (na + nb + n)
        square = (n + na) * t * a * a + (n + nb) * t * b * b - n * t * ab * ab
    return np.sqrt(max(square, 0.0))


@inner
def _merge(pairs: Pairs, a: Index, b: Index, turn: Index, edges: Out[Matrix]) -> None:
    """The distances are fetched in loops of their own, which keep many loads in flight."""
    a, b, D, sizes = min(a, b), max(a, b), pairs.distances, pairs.sizes
    height, na, nb = D[_at(pairs, a, b)], float(sizes[a]), float(sizes[b])
    edges[turn, 0], edges[turn, 1], edges[turn, 2] = a, b, height
    living, to_a, to_b = pairs.living[: len(sizes) - turn - 1], pairs.fetched[0], pairs.fetched[1]
    for place in range(_place(living, a), len(living)):
        living[np.uint64(place)] = pairs.living[np.uint64(place + 1)]
    _fetch(pairs, a, living, to_a)
    _fetch(pairs, b, living, to_b)
    gap, nearest = np.inf, _UNKNOWN
    for place, i in enumerate(living):
        if i != b:
            old_a, old_b, own = to_a[np.uint64(place)], to_b[np.uint64(place)], np.uint32(i)
            new = _merged(pairs.linkage, old_a, old_b, height, na, nb, sizes[own])
            D[_at(pairs, i, b)] = new
            if min(old_a, old_b, new) <= pairs.gaps[own]:
                pairs.nearest[own] = _UNKNOWN
            if new < gap:
                gap, nearest = new, i
    sizes[a], sizes[b], pairs.gaps[b], pairs.nearest[b] = 0, na + nb, gap, nearest


@inlined
def _place(rising: Ints, group: Index) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if rising[middle] < group else (low, middle)
    return low


@inlined
def _fetch(pairs: Pairs, own: Index, living: Ints, out: Out[Vector]) -> None:
    """The distances from one group to these. That to itself is left undefined."""
    D, offsets, split = pairs.distances, pairs.offsets, np.uint64(_place(living, own))
    for place in range(split):
        out[place] = D[np.uint64(offsets[np.uint32(living[place])] + own)]
    for place in range(split, np.uint64(len(living))):
        out[place] = D[np.uint64(offsets[np.uint32(own)] + living[place])]


@kernel
def meet_rows(pairs: Pairs, start: int, stop: int) -> None:
    """Fill ``nearest`` in one pass along the table, where looking down it would stride."""
    for i in range(start, stop):
        gaps, nearest = pairs.gaps[i + 1 :], pairs.nearest[i + 1 :]
        distances = pairs.distances[pairs.offsets[i] + i + 1 :]
        for j in range(len(gaps)):
            if distances[j] < gaps[j]:
                gaps[j], nearest[j] = distances[j], i
            if distances[j] < pairs.gaps[i]:
                pairs.gaps[i], pairs.nearest[i] = distances[j], i + 1 + j


@inlined
def _nearest(pairs: Pairs, own: Index, turn: Index) -> Index:
    if pairs.nearest[own] == _UNKNOWN:
        gap, nearest = np.inf, _UNKNOWN
        living, distances = pairs.living[: len(pairs.sizes) - turn], pairs.fetched[0]
        _fetch(pairs, own, living, distances)
        for place in range(len(living)):
            if distances[place] < gap and living[place] != own:
                gap, nearest = distances[place], living[place]
        pairs.gaps[own], pairs.nearest[own] = gap, nearest
    return pairs.nearest[own]


@kernel
def follow_chain(pairs: Pairs, start: int, stop: int, edges: Out[Matrix]) -> None:
    """Go from nearest to nearest until two groups choose each other. For linkages in which a merge
    brings nothing nearer, those two are merged sooner or later, so sorting gives the order."""
    chain, length = pairs.links, pairs.links[-1]
    for turn in range(start, stop):
        if not length:
            chain[0], length = pairs.living[0], 1
        while True:
            last = chain[length - 1]
            chain[length] = _nearest(pairs, last, turn)
            if (
                length > 1
                and pairs.distances[_at(pairs, last, chain[length - 2])] <= pairs.gaps[last]
            ):
                break
            length += 1
        length -= 2
        _merge(pairs, np.int64(chain[length]), np.int64(chain[length + 1]), turn, edges)
    chain[-1] = length


@kernel
def grow_tree(pairs: Pairs, start: int, stop: int, edges: Out[Matrix]) -> None:
    """Prim's minimum spanning tree, for single linkage. ``bounds`` starts at infinity."""
    for turn in range(start, stop):
        last, best, kept = int(edges[turn - 1, 1]) if turn else 0, np.inf, 0
        for i in pairs.living[: len(pairs.sizes) - turn]:
            if i != last:
                pairs.living[kept], kept = i, kept + 1
                bound = pairs.bounds[i] = min(pairs.bounds[i], pairs.distances[_at(pairs, i, last)])
                if bound < best:
                    best, edges[turn, 1] = bound, i
        edges[turn, 0], edges[turn, 2] = last, best


@kernel
def merge_closest(pairs: Pairs, start: int, stop: int, edges: Out[Matrix]) -> None:
    """Müllner's generic method, for centroids. A heap holds a lower bound of each group's distance
    to the later groups; a bound is made exact only when it comes to the top."""
    n_rows, D, bounds, partners = len(pairs.sizes), pairs.distances, pairs.bounds, pairs.links
    if not start:
        for row in range(n_rows - 1):
            _look_ahead(pairs, row)
        for place in range((n_rows - 1) // 2 - 1, -1, -1):
            _sink(pairs, place, n_rows - 1)
    for turn in range(start, stop):
        queued, a = n_rows - 1 - turn, pairs.heap[0]
        while bounds[a] != D[_at(pairs, a, partners[a])]:
            _look_ahead(pairs, np.int64(a))
            _sink(pairs, np.int64(0), queued)
            a = pairs.heap[0]
        b, queued = partners[a], queued - 1
        _swap(pairs, 0, queued)
        _sink(pairs, np.int64(0), queued)
        _merge(pairs, np.int64(a), np.int64(b), turn, edges)
        for i in pairs.living[: queued + 1]:
            partners[i] = b if partners[i] == a else partners[i]
            if i < b and D[_at(pairs, i, b)] < bounds[i]:
                partners[i], bounds[i] = b, D[_at(pairs, i, b)]
                _rise(pairs, i)
        if b < n_rows - 1:
            _look_ahead(pairs, np.int64(b))
            _rise(pairs, b)
            _sink(pairs, np.int64(pairs.places[b]), queued)


@inner
def _look_ahead(pairs: Pairs, own: Index) -> None:
    pairs.bounds[own] = np.inf
    for i in range(own + 1, len(pairs.sizes)):
        if pairs.distances[_at(pairs, own, i)] < pairs.bounds[own] and pairs.sizes[i]:
            pairs.bounds[own], pairs.links[own] = pairs.distances[_at(pairs, own, i)], i


@inlined
def _swap(pairs: Pairs, i: Index, j: Index) -> None:
    pairs.heap[i], pairs.heap[j] = pairs.heap[j], pairs.heap[i]
    pairs.places[pairs.heap[i]], pairs.places[pairs.heap[j]] = i, j


@inlined
def _rise(pairs: Pairs, group: Index) -> None:
    place = np.int64(pairs.places[group])
    while place and pairs.bounds[group] < pairs.bounds[pairs.heap[(place - 1) // 2]]:
        _swap(pairs, place, (place - 1) // 2)
        place = (place - 1) // 2


@inner
def _sink(pairs: Pairs, place: Index, size: Index) -> None:
    bounds, heap = pairs.bounds, pairs.heap
    while 2 * place + 1 < size:
        child = 2 * place + 1
        if child + 1 < size and bounds[heap[child + 1]] < bounds[heap[child]]:
            child += 1
        if bounds[heap[place]] <= bounds[heap[child]]:
            return
        _swap(pairs, place, child)
        place = child


@kernel
def replay(pairs: Pairs, merges: Matrix) -> None:
    """Make the given merges, which are in SciPy's layout."""
    n_rows = len(pairs.sizes)
    names, edges = np.empty(2 * n_rows, np.int64), np.empty((n_rows, 3))
    for row in range(n_rows):
        names[row] = row
    for turn in range(len(merges)):
        a, b = names[int(merges[turn, 0])], names[int(merges[turn, 1])]
        _merge(pairs, a, b, turn, edges)
        names[n_rows + turn] = max(a, b)
