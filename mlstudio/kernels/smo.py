"""Sequential minimal optimisation on working sets, for all pairs of classes at once.

A row's variable is beta = y * alpha, between 0 and its signed ``bound``, and a pair's betas add up
to 0. Its ``wish`` is y - sum(beta * K): the bias that would put it exactly on its margin. The betas
are optimal when no row that can rise wishes for more than one that can fall.
"""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Bools, LongMatrix, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK, gather
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.kernel_rows import RowCache, find_row, start_over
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

TOP, BOTTOM, BIAS, FREE = range(4)
"""The rows of what :func:`survey` finds."""
_WISH, _NO_RISE, _NO_FALL, _DIAGONAL, _BETA, _BOUND, _PLACE, _SPARE = range(8)
"""The rows of a working set. Those that bar a move hold infinity where it is barred, else 0."""
_FLATTEST = 1e-12
_BARRIER = np.array([np.inf, 0.0])
"""Indexed by whether a move is allowed. Unlike a branch, this is never mispredicted."""


class Duals(NamedTuple):
    """Pair p owns the entries from ``starts[p]`` on, in whole blocks. A bound of 0 is padding."""

    starts: Longs
    rows: Longs
    bound: Vector
    beta: Vector
    wish: Vector
    taken: Bools
    """Whether the row cannot be picked: it is in the working set, or asleep, with a stale wish."""
    last_move: Vector
    """The pair's count of iterations when the row last moved; infinity while it is on the margin,
    and minus infinity if it never moved."""
    moved_rows: Longs
    """From a pair's start on, the ``n_moved`` rows whose betas have just fallen by ``moves``."""
    moves: Vector
    n_moved: Longs
    iterations: Longs
    objective: Vector


@kernel
def survey(duals: Duals, pairs: Longs, out: Out[Matrix]) -> None:
    """Each pair's highest wish to rise, lowest to fall, bias and number of rows on the margin.

    Rows on the margin can move both ways, and at the optimum they all wish for the bias.
    """
    for pair in pairs:
        start, stop = duals.starts[pair], duals.starts[pair + 1]
        bound, beta, wish = duals.bound[start:stop], duals.beta[start:stop], duals.wish[start:stop]
        asleep, top, bottom, wishes, n_free = duals.taken[start:stop], -np.inf, np.inf, 0.0, 0
        for i in range(len(beta)):
            rises = (beta[i] < max(bound[i], 0.0)) > asleep[i]
            falls = (beta[i] > min(bound[i], 0.0)) > asleep[i]
            top = max(top, wish[i] - _BARRIER[np.uint8(rises)])
            bottom = min(bottom, wish[i] + _BARRIER[np.uint8(falls)])
            wishes += wish[i] * (rises & falls)
            n_free += rises & falls
        out[TOP, pair], out[BOTTOM, pair], out[FREE, pair] = top, bottom, n_free
        out[BIAS, pair] = wishes / n_free if n_free else (top + bottom) / 2


@inlined
def _most_eager(
    duals: Duals, pair: int, sign: float, most: int, keys: Out[Vector], out: Out[Longs]
) -> int:
    """Take and count the entries that most wish to rise (sign 1) or fall (-1), or last moved (0).

    A heap holds the best so far with the weakest on top, so most entries cost one comparison.
    """
    for k in range(most):
        keys[k], out[k] = -np.inf, -1
    for entry in range(np.uint64(duals.starts[pair]), np.uint64(duals.starts[pair + 1])):
        can_move = sign * duals.beta[entry] < max(sign * duals.bound[entry], 0.0)
        key = sign * duals.wish[entry] - _BARRIER[np.uint8(can_move)]
        key = key if sign else duals.last_move[entry]
        if key > keys[0] and not duals.taken[entry]:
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
def _step(work: Out[Matrix], i: int, j: int, between: float) -> tuple[float, float]:
    """Raise beta i and lower beta j as far as gains most; returns how far, and the gain."""
    ceiling, floor = max(work[_BOUND, i], 0.0), min(work[_BOUND, j], 0.0)
    above, below = ceiling - work[_BETA, i], work[_BETA, j] - floor
    curve = max(work[_DIAGONAL, i] + work[_DIAGONAL, j] - 2 * between, _FLATTEST)
    gap = work[_WISH, i] - work[_WISH, j]
    step = min(gap / curve, min(above, below))
    _set_beta(work, i, ceiling if step >= above else work[_BETA, i] + step)
    _set_beta(work, j, floor if step >= below else work[_BETA, j] - step)
    return step, step * (gap - step * curve / 2)


@inlined
def _optimise(
    job: Job,
    work: Out[Matrix],
    cache: RowCache,
    X: Matrix,
    rows: Longs,
    similarity: Similarity,
    tolerance: float,
    budget: int,
) -> tuple[int, float]:
    """Platt's steps on two rows chosen by the second-order rule; returns how many, and the gain."""
    size, step, gained = len(rows), 0.0, 0.0
    risen = fallen = work[_PLACE]
    for iteration in range(budget + 1):
        top, i = _shift_wishes(work, size, step, risen, fallen)
        if iteration == budget or top == -np.inf or cancelled(job):
            break
        risen = cache.cells[find_row(cache, X, rows, i, i, similarity) :]
        j = _partner(work, size, i, risen, tolerance)
        if j < 0:
            break
        fallen = cache.cells[find_row(cache, X, rows, j, i, similarity) :]
        step, gain = _step(work, i, j, risen[j])
        gained += gain
    return iteration, gained


@parallel
def improve(
    job: Job,
    X: Matrix,
    duals: Duals,
    similarity: Similarity,
    pairs: Longs,
    tolerances: Vector,
    most: int,
    fresh: int,
    budget: int,
    caches: Out[Matrix],
) -> None:
    """For each listed pair, optimise a working set of ``most`` rows.

    It holds the ``fresh`` worst violators in each direction, so every call gains, and then the rows
    that moved last, which keeps rounds from undoing each other. Steps touch only this set, which
    stays in the processor's cache; it is left ``taken``, and :func:`spread` tells the other rows.
    A chunk is one of the caches with its share of the pairs. What is cached changes no result.
    """
    n_columns = X.shape[1]
    cells = aligned((8 + n_columns) * most, np.zeros((9 + n_columns) * most))
    work, blocks = cells[: 8 * most].reshape((8, most)), cells[8 * most :].reshape((-1, BLOCK))
    indices = np.zeros((7, most), np.int64)
    entries, rows = indices[0], indices[1]
    for chunk, _, _ in claims(job):
        room = aligned(caches.shape[1] - DOUBLES, caches[chunk])
        cache = RowCache(room, blocks, indices[2], indices[3], indices[4], indices[5], indices[6])
        for pair in pairs[chunk :: len(caches)]:
            count = n_likely = 0
            for sign in (1.0, -1.0, 0.0):
                quota = fresh if sign else most - count
                if quota:
                    count += _most_eager(duals, pair, sign, quota, work[_SPARE], entries[count:])
            size = -(-count // BLOCK) * BLOCK
            for i in range(size):
                entry = entries[min(i, count - 1)]
                rows[i] = duals.rows[entry]
                work[_WISH, i], work[_PLACE, i] = duals.wish[entry], i
                work[_BOUND, i] = duals.bound[entry] * (i < count)
                _set_beta(work, i, duals.beta[entry] * (i < count))
                work[_DIAGONAL, i] = 0.0 if similarity.radial else dot(X[rows[i]], X[rows[i]])
                cache.likely[n_likely] = i
                n_likely += work[_NO_RISE, i] + work[_NO_FALL, i] == 0
            to_similarities(work[_DIAGONAL], size, similarity)
            start_over(cache, X, rows[:size], n_likely if budget >= n_likely else 0)
            steps, gained = _optimise(
                job, work, cache, X, rows[:size], similarity, tolerances[pair], budget
            )
            duals.iterations[pair] += max(1, steps)
            duals.objective[pair] -= gained
            at = duals.starts[pair]
            for i in range(count):
                duals.wish[entries[i]] = work[_WISH, i]
                move = duals.beta[entries[i]] - work[_BETA, i]
                if move != 0:
                    duals.moved_rows[at], duals.moves[at] = rows[i], move
                    duals.beta[entries[i]] = work[_BETA, i]
                    free = work[_NO_RISE, i] == work[_NO_FALL, i]
                    duals.last_move[entries[i]] = np.inf if free else duals.iterations[pair]
                    at += 1
            duals.n_moved[pair] = at - duals.starts[pair]


@parallel
def spread(
    job: Job, X: Matrix, duals: Duals, similarity: Similarity, entries: Longs, blocks: LongMatrix
) -> None:
    """Bring wishes up to date with their pairs' moves. A block is a pair and a span of ``entries``.

    A block belongs to one thread and takes its moves in order, so threads change nothing. The
    kernel values are made afresh, which at some tens of columns is as fast as reading them back.
    """
    n_columns = X.shape[1]
    cells = aligned((TILE + n_columns) * BLOCK, np.zeros((TILE + n_columns + 1) * BLOCK))
    tile, block = cells[: TILE * BLOCK], cells[TILE * BLOCK :].reshape((n_columns, BLOCK))
    rows, wishes = np.zeros(BLOCK, np.int64), np.zeros(BLOCK)
    for _, start, stop in claims(job):
        for b in range(start, stop):
            pair, own = blocks[b, 0], entries[blocks[b, 1] : blocks[b, 2]]
            for lane in range(len(own)):
                rows[lane], wishes[lane] = duals.rows[own[lane]], duals.wish[own[lane]]
            gather(X, rows, len(own), block)
            last = duals.starts[pair] + duals.n_moved[pair]
            for low in range(duals.starts[pair], last, TILE):
                high = min(low + TILE, last)
                compare(block, X, duals.moved_rows[low:high], similarity, tile, BLOCK)
                to_similarities(tile, (high - low) * BLOCK, similarity)
                add_weighted(tile, duals.moves[low:high], wishes)
            for lane in range(len(own)):
                duals.wish[own[lane]] = wishes[lane]
            if cancelled(job):
                return
