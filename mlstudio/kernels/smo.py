"""Sequential minimal optimisation on working sets, for all pairs of classes at once.

A row's variable is beta = y * alpha, between 0 and its signed ``bound``, and a pair's betas add up
to 0. Its ``wish`` is y - sum(beta * K): the bias that would put it exactly on its margin. The betas
are optimal when no row that can rise wishes for more than one that can fall.
"""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Bools, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK, gather
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, if_less, load, multiply_add, splat, store
from mlstudio.kernels.products import dot
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.similarities import (
    TILE,
    Similarity,
    add_weighted,
    aligned,
    compare,
    to_similarities,
)
from mlstudio.kernels.team import Job

GAP, BIAS, OBJECTIVE, FREE = range(4)
"""The rows of what :func:`survey` finds."""
_WISH, _NO_RISE, _NO_FALL, _DIAGONAL, _BETA, _BOUND, _PLACE, _SPARE = range(8)
"""The rows of a working set. Those that bar a move hold infinity where it is barred, else 0."""
_FLATTEST = 1e-12


class Duals(NamedTuple):
    """Pair p owns the entries from ``starts[p]`` on, in whole blocks. A bound of 0 is padding."""

    starts: Longs
    rows: Longs
    bound: Vector
    beta: Vector
    wish: Vector
    taken: Bools
    moved_rows: Longs
    """From a pair's start on, the ``n_moved`` rows whose betas have just fallen by ``moves``."""
    moves: Vector
    n_moved: Longs
    iterations: Longs


@kernel
def survey(duals: Duals, pairs: Longs, out: Out[Matrix]) -> None:
    """Each pair's largest violation, bias, dual objective and number of rows on the margin.

    The wishes hold K @ beta already, so one pass with no kernel values gives all four.
    """
    for pair in pairs:
        start, stop = duals.starts[pair], duals.starts[pair + 1]
        bound, beta, wish = duals.bound[start:stop], duals.beta[start:stop], duals.wish[start:stop]
        top, bottom, objective, wishes, n_free = -np.inf, np.inf, 0.0, 0.0, 0
        for i in range(len(beta)):
            rises, falls = beta[i] < max(bound[i], 0.0), beta[i] > min(bound[i], 0.0)
            top = max(top, wish[i] - (0.0 if rises else np.inf))
            bottom = min(bottom, wish[i] + (0.0 if falls else np.inf))
            objective -= abs(beta[i]) + beta[i] * wish[i]
            wishes += wish[i] * (rises & falls)
            n_free += rises & falls
        out[GAP, pair], out[OBJECTIVE, pair], out[FREE, pair] = top - bottom, objective / 2, n_free
        out[BIAS, pair] = wishes / n_free if n_free else (top + bottom) / 2


@inlined
def _most_eager(
    duals: Duals, pair: int, sign: float, most: int, keys: Out[Vector], out: Out[Longs]
) -> int:
    """Take the entries that wish most to rise (sign 1) or to fall (-1), and count them.

    A heap holds the best so far with the weakest on top, so most entries cost one comparison.
    """
    for k in range(most):
        keys[k], out[k] = -np.inf, -1
    for entry in range(np.uint64(duals.starts[pair]), np.uint64(duals.starts[pair + 1])):
        key = sign * duals.wish[entry]
        can_move = sign * duals.beta[entry] < max(sign * duals.bound[entry], 0.0)
        if key - (0.0 if can_move else np.inf) > keys[0] and not duals.taken[entry]:
            at, child = 0, 1
            while child < most:
                child += keys[min(child + 1, most - 1)] < keys[child]
                if keys[child] >= key:
                    break
                keys[at], out[at] = keys[child], out[child]
                at, child = child, 2 * child + 1
            keys[at], out[at] = key, entry
    count = 0
    for k in range(most):
        if out[k] >= 0:
            duals.taken[out[k]] = True
            out[count] = out[k]
            count += 1
    return count


@inlined
def _set_beta(work: Out[Matrix], i: int, beta: float) -> None:
    work[_BETA, i] = beta
    work[_NO_RISE, i] = 0.0 if beta < max(work[_BOUND, i], 0.0) else np.inf
    work[_NO_FALL, i] = 0.0 if beta > min(work[_BOUND, i], 0.0) else np.inf


@inlined
def _best_lane(values: object, places: object, spare: Out[Vector]) -> tuple[float, int]:
    store(spare, 0, values)
    store(spare, DOUBLES, places)
    best, place = spare[0], spare[DOUBLES]
    for lane in range(1, DOUBLES):
        place = spare[DOUBLES + lane] if spare[lane] > best else place
        best = max(best, spare[lane])
    return best, int(place)


@inlined
def _shift_wishes(
    work: Out[Matrix], size: int, step: float, risen: Vector, fallen: Vector
) -> tuple[float, int]:
    """Follow a step, and in the same pass find the highest wish of a row that can rise."""
    wish, best, place = work[_WISH], splat(-np.inf), splat(0.0)
    for at in range(0, size, DOUBLES):
        new = multiply_add(splat(step), load(fallen, at) - load(risen, at), load(wish, at))
        store(wish, at, new)
        new = new - load(work[_NO_RISE], at)
        place = if_less(best, new, load(work[_PLACE], at), place)
        best = if_less(best, new, new, best)
    return _best_lane(best, place, work[_SPARE])


@inlined
def _partner(work: Out[Matrix], size: int, i: int, row: Vector, tolerance: float) -> int:
    """The row whose fall against the rise of row i gains most, or -1 if none is worth a step."""
    best = place = widest = zero = splat(0.0)
    top, own, flattest = splat(work[_WISH, i]), splat(work[_DIAGONAL, i]), splat(_FLATTEST)
    for at in range(0, size, DOUBLES):
        gap = top - load(work[_WISH], at) - load(work[_NO_FALL], at)
        gap = if_less(zero, gap, gap, zero)
        curve = multiply_add(splat(-2.0), load(row, at), own + load(work[_DIAGONAL], at))
        gain = gap * gap / if_less(flattest, curve, curve, flattest)
        place = if_less(best, gain, load(work[_PLACE], at), place)
        best, widest = if_less(best, gain, gain, best), if_less(widest, gap, gap, widest)
    if _best_lane(widest, place, work[_SPARE])[0] <= tolerance:
        return -1
    return _best_lane(best, place, work[_SPARE])[1]


@inlined
def _step(work: Out[Matrix], i: int, j: int, between: float) -> float:
    """Raise beta i and lower beta j to the least objective. A bound is reached exactly."""
    ceiling, floor = max(work[_BOUND, i], 0.0), min(work[_BOUND, j], 0.0)
    above, below = ceiling - work[_BETA, i], work[_BETA, j] - floor
    curve = max(work[_DIAGONAL, i] + work[_DIAGONAL, j] - 2 * between, _FLATTEST)
    step = min((work[_WISH, i] - work[_WISH, j]) / curve, min(above, below))
    _set_beta(work, i, ceiling if step >= above else work[_BETA, i] + step)
    _set_beta(work, j, floor if step >= below else work[_BETA, j] - step)
    return step


class _Cache(NamedTuple):
    """Rows of the working set's kernel matrix, made when first asked for; the oldest gives way."""

    cells: Vector
    slot_of: Longs
    owner: Longs
    turn: Longs


@inlined
def _kernel_row(
    cache: _Cache, blocks: Matrix, X: Matrix, rows: Longs, i: int, kept: int, similarity: Similarity
) -> int:
    """Where row i of the kernel matrix starts. Row ``kept`` is in use and is not evicted."""
    size, n_columns = len(rows), X.shape[1]
    if cache.slot_of[i] < 0:
        n_slots = min(size, len(cache.cells) // size)
        slot = cache.turn[0] % n_slots
        if cache.owner[slot] == kept:
            slot = (slot + 1) % n_slots
        if cache.owner[slot] >= 0:
            cache.slot_of[cache.owner[slot]] = -1
        cache.owner[slot], cache.slot_of[i], cache.turn[0] = i, slot, slot + 1
        row = cache.cells[slot * size :]
        for b in range(size // BLOCK):
            compare(
                blocks[b * n_columns :], X, rows[i : i + 1], similarity.radial, row[b * BLOCK :]
            )
        to_similarities(row, size, similarity)
    return cache.slot_of[i] * size


@inlined
def _optimise(
    job: Job,
    work: Out[Matrix],
    cache: _Cache,
    blocks: Matrix,
    X: Matrix,
    rows: Longs,
    similarity: Similarity,
    tolerance: float,
    budget: int,
) -> int:
    """Platt's steps on two rows at a time, chosen by the second-order rule. Returns how many."""
    size, step = len(rows), 0.0
    risen = fallen = work[_PLACE]
    for iteration in range(budget):
        top, i = _shift_wishes(work, size, step, risen, fallen)
        if top == -np.inf or cancelled(job):
            return iteration
        risen = cache.cells[_kernel_row(cache, blocks, X, rows, i, i, similarity) :]
        j = _partner(work, size, i, risen, tolerance)
        if j < 0:
            return iteration
        fallen = cache.cells[_kernel_row(cache, blocks, X, rows, j, i, similarity) :]
        step = _step(work, i, j, risen[j])
    return budget


@parallel
def improve(
    job: Job,
    X: Matrix,
    duals: Duals,
    similarity: Similarity,
    pairs: Longs,
    tolerances: Vector,
    most: int,
    budget: int,
    caches: Out[Matrix],
) -> None:
    """For each listed pair, optimise the ``most`` rows that are furthest from optimal.

    They include the worst violators, so every call gains. Steps touch only this working set, which
    stays in the processor's cache; :func:`spread` then tells all the other rows at once. A chunk is
    one of the caches with its share of the pairs. The result does not depend on what is cached.
    """
    n_columns = X.shape[1]
    cells = aligned((8 + n_columns) * most, np.zeros((9 + n_columns) * most))
    work, blocks = cells[: 8 * most].reshape((8, most)), cells[8 * most :].reshape((-1, BLOCK))
    indices = np.zeros((5, most), np.int64)
    entries, rows = indices[0], indices[1]
    for chunk, _, _ in claims(job):
        room = aligned(caches.shape[1] - DOUBLES, caches[chunk])
        cache = _Cache(room, indices[2], indices[3], indices[4])
        for pair in pairs[chunk :: len(caches)]:
            count = 0
            for sign in (1.0, -1.0):
                count += _most_eager(duals, pair, sign, most // 2, work[_SPARE], entries[count:])
            size = -(-count // BLOCK) * BLOCK
            for i in range(size):
                entry = entries[min(i, count - 1)]
                rows[i], duals.taken[entry] = duals.rows[entry], False
                work[_WISH, i], work[_PLACE, i] = duals.wish[entry], i
                work[_BOUND, i] = duals.bound[entry] * (i < count)
                _set_beta(work, i, duals.beta[entry] * (i < count))
                work[_DIAGONAL, i] = 0.0 if similarity.radial else dot(X[rows[i]], X[rows[i]])
                cache.slot_of[i], cache.owner[i], cache.turn[i] = -1, -1, 0
            to_similarities(work[_DIAGONAL], size, similarity)
            for b in range(size // BLOCK):
                gather(X, rows[b * BLOCK :], BLOCK, blocks[b * n_columns :])
            steps = _optimise(
                job, work, cache, blocks, X, rows[:size], similarity, tolerances[pair], budget
            )
            duals.iterations[pair] += max(1, steps)
            at = duals.starts[pair]
            for i in range(count):
                move = duals.beta[entries[i]] - work[_BETA, i]
                if move != 0:
                    duals.moved_rows[at], duals.moves[at] = rows[i], move
                    duals.beta[entries[i]] = work[_BETA, i]
                    at += 1
            duals.n_moved[pair] = at - duals.starts[pair]


@parallel
def spread(
    job: Job, X: Matrix, duals: Duals, similarity: Similarity, blocks: Longs, owners: Longs
) -> None:
    """Bring the wishes of the listed blocks up to date with the moves of the pairs that own them.

    A block belongs to one thread and takes its moves in order, so threads change nothing. The
    kernel values are made afresh, which at some tens of columns is as fast as reading them back.
    """
    n_columns = X.shape[1]
    cells = aligned((TILE + n_columns) * BLOCK, np.zeros((TILE + n_columns + 1) * BLOCK))
    tile, block = cells[: TILE * BLOCK], cells[TILE * BLOCK :].reshape((n_columns, BLOCK))
    for _, start, stop in claims(job):
        for b in blocks[start:stop]:
            first = duals.starts[owners[b]]
            last = first + duals.n_moved[owners[b]]
            gather(X, duals.rows[b * BLOCK :], BLOCK, block)
            for low in range(first, last, TILE):
                high = min(low + TILE, last)
                compare(block, X, duals.moved_rows[low:high], similarity.radial, tile)
                to_similarities(tile, (high - low) * BLOCK, similarity)
                add_weighted(tile, duals.moves[low:high], duals.wish[b * BLOCK :])
