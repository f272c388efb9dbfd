"""The leave-one-out error of kNN under each of many masks over the columns.

Rows are ranked by their closeness x.q - |x|²/2, in floats, at one fused operation for 16 pairs and
a column. Only the closest of each group of 16 rows is kept. The (k + 1)-th closest of those is a
bar that the k nearest other rows all reach, and that few others do, so the long pass has no branch
and almost no store. The bar is lowered by more than all rounding can add. If just k rows pass they
are the neighbours; if more do, they are measured in doubles, as ``spans`` measures them. So the
count is exactly that of the kNN model, ties included.
"""

from typing import Any, NamedTuple

import numpy as np

from mlstudio.kernels.arrays import ByteMatrix, Ints, Matrix, Matrix32, Out, Vector, Vector32
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import FLOATS, if_less, load, multiply_add, splat, store
from mlstudio.kernels.masks import at_most, lowest
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.spans import offer
from mlstudio.kernels.team import Job

PACKET = 4 * FLOATS
"""Queries that pass over the rows together."""
_UNDERFLOW = 1e-30
_GROUPS_FOR_A_LEADER = 8


class Rows(NamedTuple):
    X: Matrix
    columns: Matrix32
    """X transposed, centred, brought to 1 at most, and padded with zeros to whole packets."""
    source: Ints
    """The bit of a mask that governs each column."""
    answers: Vector
    n_classes: int
    """Zero for numbers, whose error is the sum of squares."""
    k: int


@parallel
def count_errors(job: Job, rows: Rows, masks: ByteMatrix, errors: Out[Vector]) -> None:
    n, k, n_groups = len(rows.X), rows.k, rows.columns.shape[1] // FLOATS
    columns, tally = np.empty(len(rows.source), np.int32), np.zeros(rows.n_classes, np.int32)
    space = np.empty(n_groups * (len(columns) + 1) * FLOATS + FLOATS, np.float32)
    packed = space[-(space.ctypes.data // 4) % FLOATS :]  # On a cache line, for whole loads.
    closest, leaders = (
        np.empty(n_groups * PACKET, np.float32),
        np.empty((k + 1) * PACKET, np.float32),
    )
    bars, lengths = np.empty(PACKET, np.float32), np.empty(PACKET, np.int32)
    groups, passed = np.empty((PACKET, n_groups), np.int32), np.empty(n + FLOATS, np.int32)
    spans, nearest = np.empty(k), np.empty(k, np.int32)
    for _, start, stop in claims(job):
        for m in range(start, stop):
            width = 0
            for j in range(len(columns)):
                columns[width] = j
                width += masks[m, rows.source[j]] != 0
            kept, error = columns[:width], 0.0
            _pack(rows.columns, kept, n, packed)
            for first in range(0, n, PACKET):
                if cancelled(job):
                    return
                _closest_of_groups(packed, width, first, n, closest, leaders)
                _set_bars(packed, width, first, n, leaders, bars)
                _list_groups(closest, bars, n, groups, lengths)
                for lane in range(min(PACKET, n - first)):
                    i, own = first + lane, groups[lane, : lengths[lane]]
                    _find(rows.X, kept, packed, i, own, bars[lane], passed, spans, nearest)
                    error += _error(rows.answers, i, nearest, tally)
            errors[m] = error


@inlined
def _place(row: int, width: int) -> int:
    """Where a row's first value is. Its others follow ``FLOATS`` apart, and last -|x|²/2."""
    return (row >> 4) * (width + 1) * FLOATS + (row & FLOATS - 1)


@inlined
def _pack(columns: Matrix32, kept: Ints, n: int, packed: Out[Vector32]) -> None:
    width, padded = len(kept), columns.shape[1]
    for first in range(0, padded, FLOATS):
        at, square = _place(first, width), splat(np.float32(0))
        for j in range(width):
            values = load(columns, kept[j] * padded + first)
            square = multiply_add(values, values, square)
            store(packed, at + j * FLOATS, values)
        store(packed, at + width * FLOATS, square * splat(np.float32(-0.5)))
    for row in range(n, padded):
        packed[_place(row, width) + width * FLOATS] = -np.inf


@inlined
def _four(array: Vector32, at: int, stride: int) -> Any:
    a, b = load(array, at), load(array, at + stride)
    return a, b, load(array, at + 2 * stride), load(array, at + 3 * stride)


@inlined
def _all(array: Vector32, at: int) -> Any:
    value = splat(array[np.uint64(at)])
    return value, value, value, value


@inlined
def _plus(sums: Any, queries: Any, packed: Vector32, at: int) -> Any:
    x = splat(packed[np.uint64(at)])
    a, b = multiply_add(queries[0], x, sums[0]), multiply_add(queries[1], x, sums[1])
    return a, b, multiply_add(queries[2], x, sums[2]), multiply_add(queries[3], x, sums[3])


@inlined
def _larger(x: Any, y: Any) -> Any:
    a, b = if_less(x[0], y[0], y[0], x[0]), if_less(x[1], y[1], y[1], x[1])
    return a, b, if_less(x[2], y[2], y[2], x[2]), if_less(x[3], y[3], y[3], x[3])


@inlined
def _smaller(x: Any, y: Any) -> Any:
    a, b = if_less(x[0], y[0], x[0], y[0]), if_less(x[1], y[1], x[1], y[1])
    return a, b, if_less(x[2], y[2], x[2], y[2]), if_less(x[3], y[3], x[3], y[3])


@inlined
def _put(array: Out[Vector32], at: int, values: Any) -> None:
    for part in range(4):
        store(array, at + part * FLOATS, values[part])


@inlined
def _closest_of_groups(
    packed: Vector32, width: int, first: int, n: int, closest: Out[Vector32], leaders: Out[Vector32]
) -> None:
    """Four rows meet the packet at a time, with all their 256 sums in registers.

    Among few groups, neighbours often share one, so there the best of every four rows may lead.
    """
    few = n < _GROUPS_FOR_A_LEADER * FLOATS * (len(leaders) // PACKET)
    stride, queries, never = (width + 1) * FLOATS, _place(first, width), splat(np.float32(-np.inf))
    for at in range(0, len(leaders), FLOATS):
        store(leaders, at, never)
    for group in range(-(-n // FLOATS)):
        best = never, never, never, never
        for x in range(group * stride, group * stride + FLOATS, 4):
            half = x + width * FLOATS
            a, b = _all(packed, half), _all(packed, half + 1)
            c, d = _all(packed, half + 2), _all(packed, half + 3)
            for j in range(width):
                line, at = _four(packed, queries + j * FLOATS, stride), x + j * FLOATS
                a, b = _plus(a, line, packed, at), _plus(b, line, packed, at + 1)
                c, d = _plus(c, line, packed, at + 2), _plus(d, line, packed, at + 3)
            of_four = _larger(_larger(a, b), _larger(c, d))
            best = _larger(best, of_four)
            if few:
                _sink(of_four, leaders)
        if not few:
            _sink(best, leaders)
        _put(closest, group * PACKET, best)


@inlined
def _sink(values: Any, leaders: Out[Vector32]) -> None:
    """Through the sorted leaders, by a maximum and a minimum at each place."""
    for at in range(0, len(leaders), PACKET):
        held = _four(leaders, at, FLOATS)
        _put(leaders, at, _larger(held, values))
        values = _smaller(held, values)


@inlined
def _set_bars(
    packed: Vector32, width: int, first: int, n: int, leaders: Vector32, bars: Out[Vector32]
) -> None:
    """A closeness errs by under e(|x|² + |q|²)/2, with e = (width + 8) / 2²³. For rows as near as
    the bar b, twice that is under e(5|q|² + 4|b|), by the triangle inequality."""
    slack = 16 * (width + 8) * 2.0**-23
    for lane in range(PACKET):
        bar = leaders[np.uint64(len(leaders) - PACKET + lane)]
        half_square = -packed[np.uint64(_place(first + lane, width) + width * FLOATS)]
        lowered = bar - slack * (abs(bar) + half_square) - _UNDERFLOW
        bars[lane] = lowered if first + lane < n else np.inf


@inlined
def _list_groups(closest: Vector32, bars: Vector32, n: int, groups: Any, lengths: Any) -> None:
    """For each query, the groups that hold a row that passes."""
    for lane in range(PACKET):
        lengths[lane] = 0
    bar = _four(bars, 0, FLOATS)
    for group in range(-(-n // FLOATS)):
        best = _four(closest, group * PACKET, FLOATS)
        hits = at_most(bar[0], best[0]) | at_most(bar[1], best[1]) << FLOATS
        hits |= at_most(bar[2], best[2]) << 2 * FLOATS | at_most(bar[3], best[3]) << 3 * FLOATS
        while hits:
            query, hits = lowest(hits), hits & (hits - 1)
            groups[query, np.uint32(lengths[query])] = group
            lengths[query] += 1


@inlined
def _find(
    X: Matrix,
    kept: Ints,
    packed: Vector32,
    i: int,
    groups: Ints,
    bar: Any,
    passed: Out[Ints],
    spans: Out[Vector],
    nearest: Out[Ints],
) -> None:
    """Rows come in order, so k duplicates of the query end the search."""
    width, k, query = len(kept), len(nearest), _place(i, len(kept))
    found = measured = 0
    for place in range(k):
        spans[place], nearest[place] = np.inf, len(X)
    for group in groups:
        at = group * (width + 1) * FLOATS
        closeness = load(packed, at + width * FLOATS)
        for j in range(width):
            q = splat(packed[np.uint64(query + j * FLOATS)])
            closeness = multiply_add(load(packed, at + j * FLOATS), q, closeness)
        hits = at_most(splat(bar), closeness)
        while hits:
            row, hits = group * FLOATS + lowest(hits), hits & (hits - 1)
            passed[np.uint64(found)] = row
            found += (row != i) & (row < len(X))
        while found > k and measured < found:
            other, span = np.uint32(passed[np.uint64(measured)]), 0.0
            for column in kept:
                gap = X[other, np.uint32(column)] - X[np.uint64(i), np.uint32(column)]
                span += gap * gap
            offer(span, int(other), spans, nearest)
            measured += 1
        if spans[k - 1] == 0:
            return
    if not measured:
        for place in range(k):
            nearest[place] = passed[place]


@inlined
def _error(answers: Vector, i: int, nearest: Ints, tally: Out[Ints]) -> float:
    """A tied vote goes to the earlier class."""
    if not len(tally):
        total = 0.0
        for row in nearest:
            total += answers[np.uint32(row)]
        return (total / len(nearest) - answers[i]) ** 2
    for row in nearest:
        tally[np.uint32(answers[np.uint32(row)])] += 1
    own, wrong = np.uint32(answers[i]), False
    for row in nearest:
        label = np.uint32(answers[np.uint32(row)])
        wrong |= tally[label] + (label < own) > tally[own]
    for row in nearest:
        tally[np.uint32(answers[np.uint32(row)])] = 0
    return 1.0 if wrong else 0.0
