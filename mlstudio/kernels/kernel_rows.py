"""A bounded cache of the rows of a working set's kernel matrix."""

from typing import NamedTuple

from mlstudio.kernels.arrays import Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK, gather
from mlstudio.kernels.runtime import inlined
from mlstudio.kernels.similarities import Similarity, compare, to_similarities

_AT_ONCE = 8
_NEXT_SLOT, _N_LIKELY = range(2)


class RowCache(NamedTuple):
    """A row is made when first asked for. When the cells are full, the oldest gives way."""

    cells: Vector
    blocks: Matrix
    """The working set, a block after a block."""
    slot_of: Longs
    owner: Longs
    likely: Longs
    """Members whose rows will probably be asked for."""
    batch: Longs
    counters: Longs


@inlined
def start_over(cache: RowCache, X: Matrix, rows: Longs, n_likely: int) -> None:
    """Empty the cache, for a working set of these rows of X, in whole blocks."""
    for i in range(len(rows)):
        cache.slot_of[i] = cache.owner[i] = -1
    cache.counters[_NEXT_SLOT], cache.counters[_N_LIKELY] = 0, n_likely
    for b in range(len(rows) // BLOCK):
        gather(X, rows[b * BLOCK :], BLOCK, cache.blocks[b * X.shape[1] :])


@inlined
def find_row(
    cache: RowCache, X: Matrix, rows: Longs, i: int, kept: int, similarity: Similarity
) -> int:
    """Where the row of member i starts in the cells. That of member ``kept`` is not evicted.

    Making one row is bound by reading the working set, so likely rows are made in the same pass,
    while there are unused slots for them. A value is the same bits however it came to be made.
    """
    size = len(rows)
    if cache.slot_of[i] < 0:
        n_slots = min(size, len(cache.cells) // size)
        slot = cache.counters[_NEXT_SLOT] % n_slots
        if cache.owner[slot] == kept:
            slot = (slot + 1) % n_slots
        if cache.owner[slot] >= 0:
            cache.slot_of[cache.owner[slot]] = -1
        cache.owner[slot], cache.slot_of[i], cache.batch[0], count = i, slot, rows[i], 1
        while cache.counters[_N_LIKELY] and count < min(_AT_ONCE, n_slots - slot):
            cache.counters[_N_LIKELY] -= 1
            other, spare = cache.likely[cache.counters[_N_LIKELY]], slot + count
            if cache.slot_of[other] < 0 and cache.owner[spare] < 0:
                cache.owner[spare], cache.slot_of[other] = other, spare
                cache.batch[count] = rows[other]
                count += 1
        cache.counters[_NEXT_SLOT], made = slot + count, cache.cells[slot * size :]
        for b in range(size // BLOCK):
            block = cache.blocks[b * X.shape[1] :]
            compare(block, X, cache.batch[:count], similarity, made[b * BLOCK :], size)
        to_similarities(made, count * size, similarity)
    return cache.slot_of[i] * size
