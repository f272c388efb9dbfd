"""Lloyd's rounds with Hamerly's bounds, and the distance passes of seeding."""

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import (
    BLOCK,
    LABEL,
    NEAREST,
    SECOND,
    gather,
    gather_range,
    squared_distances,
    two_nearest,
)
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, if_less, load, splat, square_root, store, total
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job

UNASSIGNED = -1
_SCAN = 1024
_SAFETY = 1 - 1e-9
"""Shrinks a bound by far more than its rounding error."""


@inlined
def _move_row(row: Vector, centre: Vector, sign: float, change: Out[Vector]) -> None:
    """Book a row into or out of a cluster: its offset from the centre, itself, and its square."""
    square = 0.0
    for j in range(len(row)):
        offset = row[j] - centre[j]
        change[j] += sign * offset
        square += offset * offset
    change[len(row)] += sign
    change[len(row) + 1] += sign * square


@parallel
def reassign(
    job: Job,
    X: Matrix,
    centres: Matrix,
    drift: Vector,
    labels: Out[Ints],
    limits: Out[Vector],
    changes: Out[Cube],
    moved: Out[Longs],
) -> None:
    """Give each row its nearest centre, and book the rows that change cluster.

    A row keeps its centre while the lead over the runner-up exceeds how far the two can have moved.
    ``drift`` adds up that movement for each cluster over all rounds, and ``limits`` holds the drift
    at which a row's lead may be gone. So most rows cost one comparison and no write. The others
    are gathered into blocks. The result is exactly Lloyd's.
    """
    block, found = np.zeros((X.shape[1], BLOCK)), np.zeros((4, BLOCK))
    doubtful = np.empty(_SCAN + BLOCK, np.int64)
    for chunk, start, stop in claims(job):
        change = changes[chunk]
        waiting = n_moved = 0
        for first in range(start, stop, _SCAN):
            last = min(first + _SCAN, stop)
            waiting = _list_doubtful(labels, limits, drift, first, last, doubtful, waiting)
            ready = waiting if last == stop else waiting - waiting % BLOCK
            for at in range(0, ready, BLOCK):
                rows, count = doubtful[at:], min(BLOCK, ready - at)
                gather(X, rows, count, block)
                two_nearest(block, centres, found[3], found)
                n_moved += _settle(X, rows, count, found, centres, drift, labels, limits, change)
            waiting -= ready
            for i in range(waiting):
                doubtful[i] = doubtful[ready + i]
            if cancelled(job):
                return
        moved[chunk] = n_moved


@inlined
def _list_doubtful(
    labels: Ints, limits: Vector, drift: Vector, first: int, last: int, rows: Out[Longs], count: int
) -> int:
    """Append the rows whose lead may be gone, without a branch that could be mispredicted."""
    for i in range(np.uint64(first), np.uint64(last)):
        rows[np.uint64(count)] = i
        count += int(limits[i] <= drift[np.uint32(labels[i] - UNASSIGNED)])
    return count


@inlined
def _settle(
    X: Matrix,
    rows: Longs,
    count: int,
    found: Out[Matrix],
    centres: Matrix,
    drift: Vector,
    labels: Out[Ints],
    limits: Out[Vector],
    change: Out[Matrix],
) -> int:
    lead = found[SECOND]
    for at in range(0, BLOCK, DOUBLES):
        nearest = square_root(load(found, NEAREST * BLOCK + at))
        store(lead, at, square_root(load(lead, at)) * splat(_SAFETY) - nearest)
    n_moved = 0
    for lane in range(count):
        i, new = np.uint64(rows[lane]), np.uint32(found[LABEL, lane])
        limits[i] = (lead[lane] + drift[np.uint32(new + 1)]) * _SAFETY
        old = labels[i]
        if old != new:
            if old != UNASSIGNED:
                _move_row(X[i], centres[old], -1.0, change[old])
            _move_row(X[i], centres[new], 1.0, change[new])
            labels[i] = new
            n_moved += 1
    return n_moved


@kernel
def move_centres(
    changes: Out[Cube], sizes: Out[Vector], centres: Out[Matrix], steps: Out[Vector]
) -> float:
    """Move each centre to its cluster's mean; clear the books; return the change in inertia.

    Offsets from a mean add up to zero, so the booked offsets alone give the new mean. Moving there
    by a squared step s lowers a cluster's inertia by its size times s.
    """
    n_columns = centres.shape[1]
    change = np.empty(n_columns + 2)
    inertia = 0.0
    for k in range(len(centres)):
        for j in range(n_columns + 2):
            change[j] = 0.0
        for chunk in range(len(changes)):
            for j in range(n_columns + 2):
                change[j] += changes[chunk, k, j]
                changes[chunk, k, j] = 0.0
        sizes[k] += change[n_columns]
        steps[k] = 0.0
        for j in range(n_columns if sizes[k] else 0):
            before = centres[k, j]
            centres[k, j] += change[j] / sizes[k]
            steps[k] += (centres[k, j] - before) ** 2
        inertia += change[n_columns + 1] - sizes[k] * steps[k]
    return inertia


@kernel
def add_drift(steps: Vector, drift: Out[Vector]) -> float:
    """Add each centre's step and the longest step of another. Returns the sum of squared steps."""
    longest = second = squares = 0.0
    for step in steps:
        squares += step
        longest, second = max(longest, step), max(second, min(longest, step))
    for k in range(len(steps)):
        drift[k + 1] += np.sqrt(steps[k]) + np.sqrt(second if steps[k] == longest else longest)
    return squares


@parallel
def try_seeds(
    job: Job, X: Matrix, closest: Vector, seeds: Matrix, out: Out[Matrix], sums: Out[Matrix]
) -> None:
    """For each candidate seed, what ``closest`` would become, and its sum over each chunk.

    These vectors are padded with zeros to whole blocks, so the padding adds nothing.
    """
    block, squares = np.zeros((X.shape[1], BLOCK)), np.zeros(BLOCK)
    running = np.zeros((len(seeds), DOUBLES))
    for chunk, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            gather_range(X, first, min(BLOCK, stop - first), block)
            for s in range(len(seeds)):
                squared_distances(block, seeds[s], squares)
                subtotal = load(running, s * DOUBLES)
                for at in range(0, BLOCK, DOUBLES):
                    new, old = load(squares, at), load(closest, first + at)
                    nearer = if_less(new, old, new, old)
                    store(out, s * out.shape[1] + first + at, nearer)
                    subtotal = subtotal + nearer
                store(running, s * DOUBLES, subtotal)
        for s in range(len(seeds)):
            sums[chunk, s] = total(load(running, s * DOUBLES))
            store(running, s * DOUBLES, splat(0.0))


@kernel
def draw_rows(weights: Vector, sums: Vector, chunk_size: int, draws: Vector) -> Longs:
    """A row for each draw from 0 to 1, in proportion to weight. ``sums`` lets it skip chunks."""
    rows = np.empty(len(draws), np.int64)
    whole = 0.0
    for value in sums:
        whole += value
    for d in range(len(draws)):
        left, chunk = draws[d] * whole, 0
        for c in range(len(sums)):
            if sums[c] > 0:
                chunk = c
                if left < sums[c]:
                    break
                left -= sums[c]
        for i in range(chunk * chunk_size, min((chunk + 1) * chunk_size, len(weights))):
            if weights[i] > 0:
                rows[d] = i
                left -= weights[i]
                if left < 0:
                    break
    return rows
