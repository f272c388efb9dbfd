"""The passes of Newton's method on a linear support vector machine.

A row's ``slack`` is 1 - y f(x), and it pulls on the plane with its cost times
``clip(anchor + gain * slack, 0, cap)``. So it is idle, or in the band where the loss is curved, or
capped. The bias is the weight of a last column of ones, which is never stored.
"""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Bytes, Cube, Longs, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, if_less, load, multiply_add, splat, store, total
from mlstudio.kernels.products import add_multiple, add_outer_products, dot
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job

IDLE, BAND, CAPPED = range(3)
LOSS, CROSSINGS, DRIFT = range(3)
"""What :func:`advance` tallies: the true loss, the rows that changed zone, and the largest
distance of a pull from its anchor."""
_SCAN = 512
_BUFFER = 64


class Rows(NamedTuple):
    """The state of each row of one problem. The vectors are padded with zeros to whole lanes."""

    source: Longs
    """Where the row is in the table."""
    cost: Vector
    """With the sign of the row's class."""
    slack: Vector
    anchor: Vector
    rate: Vector
    """How fast the slack changes along the direction of search."""
    zone: Bytes


class Sums(NamedTuple):
    """An entry for each chunk of rows."""

    gram: Cube
    """Of the rows in the band, weighted by cost. Empty if the table is too wide for one."""
    capped: Matrix
    band: Matrix
    tally: Matrix


@parallel
def project(job: Job, X: Matrix, rows: Rows, direction: Vector) -> None:
    """Each row's rate. With these, the line search never reads the table."""
    bias = direction[X.shape[1]]
    for _, start, stop in claims(job):
        source, cost, rate = rows.source[start:stop], rows.cost[start:stop], rows.rate[start:stop]
        for i in range(len(source)):
            rate[i] = -np.sign(cost[i]) * (dot(X[source[i]], direction) + bias)


@kernel
def search(
    rows: Rows, gain: float, cap: float, plane: Vector, direction: Vector, gradient: Vector
) -> tuple[float, float]:
    """The step of least objective along a direction, and the largest rate.

    The slope is piecewise linear and rising, so Newton's method within a bracket needs few passes.
    The first trial is the full step, which is exact when no row changes zone.
    """
    weights = direction[:-1]
    along, length, first_slope = (
        dot(weights, plane),
        dot(weights, weights),
        dot(direction, gradient),
    )
    step, low, high, fastest, zero = 1.0, 0.0, np.inf, splat(0.0), splat(0.0)
    for _ in range(60):
        slopes = curves = zero
        for at in range(0, len(rows.cost), DOUBLES):
            rate, cost = load(rows.rate, at), load(rows.cost, at)
            slack = multiply_add(splat(step), rate, load(rows.slack, at))
            pull = multiply_add(splat(gain), slack, load(rows.anchor, at))
            force = if_less(zero, pull, if_less(cost, zero, zero - cost, cost) * rate, zero)
            slopes = multiply_add(force, if_less(pull, splat(cap), pull, splat(cap)), slopes)
            curves = multiply_add(force, if_less(pull, splat(cap), rate, zero), curves)
            speed = if_less(rate, zero, zero - rate, rate)
            fastest = if_less(fastest, speed, speed, fastest)
        slope = along + step * length + total(slopes)
        if abs(slope) <= 1e-3 * abs(first_slope):
            break
        low, high = (step, high) if slope < 0 else (low, step)
        if high - low <= 1e-6 * low:
            break
        step -= slope / (length + gain * total(curves))
        if not low < step < high:
            step = 4 * low if high == np.inf else max(np.sqrt(low * high), high / 16)
    lanes = np.empty(DOUBLES)
    store(lanes, 0, fastest)
    largest = 0.0
    for speed_of_lane in lanes:
        largest = max(largest, speed_of_lane)
    return step, largest


@inlined
def _zone(pull: float, cap: float) -> int:
    return (pull > 0) + (pull >= cap)


@inlined
def _add_row(factor: float, row: Vector, into: Out[Vector]) -> None:
    add_multiple(factor, row, into)
    into[len(row)] += factor


@parallel
def advance(
    job: Job, X: Matrix, rows: Rows, step: float, gain: float, cap: float, sums: Sums
) -> None:
    """Take a step, and gather what the next gradient and Hessian need.

    The Gram matrix and the pull of the capped rows change only by the rows that change zone. So a
    branch-free scan lists those and the rows in the band, and no other row of the table is read.
    """
    n_columns, width = X.shape[1], sums.gram.shape[1]
    plain, weighted = np.zeros((_BUFFER, width)), np.zeros((_BUFFER, width))
    listed = np.zeros(_SCAN, np.int64)
    for chunk, start, stop in claims(job):
        capped, band, gram = sums.capped[chunk], sums.band[chunk], sums.gram[chunk]
        for j in range(len(band)):
            band[j] = 0.0
        loss, drift, crossings, buffered = 0.0, 0.0, 0, 0
        for first in range(start, stop, _SCAN):
            count = 0
            for i in range(np.uint64(first), np.uint64(min(first + _SCAN, stop))):
                slack = rows.slack[i] = rows.slack[i] + step * rows.rate[i]
                pull = rows.anchor[i] + gain * slack
                loss += abs(rows.cost[i]) * max(slack, 0.0) * (1.0 if cap == 1 else slack)
                drift = max(drift, abs(min(max(pull, 0.0), cap) - rows.anchor[i]))
                listed[np.uint64(count)] = i
                count += (_zone(pull, cap) != rows.zone[i]) | (rows.zone[i] == BAND)
            for k in listed[:count]:
                row, cost = X[rows.source[k]], rows.cost[k]
                pull = rows.anchor[k] + gain * rows.slack[k]
                old, new = rows.zone[k], _zone(pull, cap)
                rows.zone[k] = new
                crossings += old != new
                if new == BAND:
                    _add_row(cost * pull, row, band)
                if (old == CAPPED) != (new == CAPPED):
                    _add_row(cost if new == CAPPED else -cost, row, capped)
                if width and (old == BAND) != (new == BAND):
                    weight = abs(cost) if new == BAND else -abs(cost)
                    for j in range(n_columns):
                        plain[buffered, j], weighted[buffered, j] = row[j], weight * row[j]
                    plain[buffered, n_columns], weighted[buffered, n_columns] = 1.0, weight
                    buffered += 1
                    if buffered == _BUFFER:
                        add_outer_products(plain, weighted, buffered, gram)
                        buffered = 0
            if cancelled(job):
                return
        if buffered:
            add_outer_products(plain, weighted, buffered, gram)
        tally = sums.tally[chunk]
        tally[LOSS], tally[CROSSINGS], tally[DRIFT] = loss, crossings, drift


@kernel
def collect(sums: Sums, plane: Vector, gradient: Out[Vector]) -> tuple[float, float, float]:
    """Merge the chunks in order into the gradient, the true objective, crossings and drift."""
    for j in range(len(plane)):
        gradient[j] = plane[j] if j < len(plane) - 1 else 0.0
    objective, crossings, drift = dot(plane[:-1], plane) / 2, 0.0, 0.0
    for chunk in range(len(sums.tally)):
        for j in range(len(plane)):
            gradient[j] -= sums.capped[chunk, j] + sums.band[chunk, j]
        objective += sums.tally[chunk, LOSS]
        crossings += sums.tally[chunk, CROSSINGS]
        drift = max(drift, sums.tally[chunk, DRIFT])
    return objective, crossings, drift


@kernel
def solve(gram: Cube, gain: float, least: float, gradient: Vector, out: Out[Vector]) -> None:
    """Newton's direction, by Cholesky's factors of ``I + gain * gram``, made row by row.

    In exact arithmetic no pivot of a weight is below 1; the bias has no penalty, and gets ``least``
    instead. Holding pivots above that and above their rounding error keeps the direction downhill.
    """
    size = len(gradient)
    factor = np.zeros((size, size))
    for i in range(size):
        row = factor[i]
        for chunk in range(len(gram)):
            add_multiple(gain, gram[chunk, i, : i + 1], row)
        for j in range(i):
            row[j] = (row[j] - dot(row[:j], factor[j])) / factor[j, j]
        pivot = max(row[i] - dot(row[:i], row), 1e-13 * abs(row[i]))
        row[i] = np.sqrt(pivot + 1 if i < size - 1 else max(pivot, least))
        out[i] = (-gradient[i] - dot(row[:i], out)) / row[i]
    for i in range(size - 1, -1, -1):
        out[i] /= factor[i, i]
        add_multiple(-out[i], factor[i, :i], out)


@parallel
def bend(job: Job, X: Matrix, rows: Rows, vector: Vector, out: Out[Matrix]) -> None:
    """Each chunk's Gram matrix times a vector, without the matrix, reading each row once."""
    for chunk, start, stop in claims(job):
        for i in range(start, stop):
            if rows.zone[i] == BAND:
                row = X[rows.source[i]]
                _add_row(abs(rows.cost[i]) * (dot(row, vector) + vector[-1]), row, out[chunk])
