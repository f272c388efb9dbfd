"""Counting for naive Bayes, and adding up the logarithms of its factors."""

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, if_less, load, multiply_add, splat, store
from mlstudio.kernels.row_blocks import turn
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.team import Job

KNOWN, ORIGIN, SUM, SQUARES = range(4)
"""What :func:`tally` gathers on each class and column."""
FURTHEST = 1e200
"""The most that one factor takes off a log, so that no sum overflows."""


@inlined
def _add_numbers(X: Matrix, at: int, width: int, moments: Out[Vector]) -> None:
    zero, one = splat(0.0), splat(1.0)
    for j in range(0, width, DOUBLES):
        value, place = load(X, at + j), 4 * j
        present, known = if_less(value, splat(np.inf), one, zero), load(moments, place)
        origin = if_less(known, present, value, load(moments, place + ORIGIN * DOUBLES))
        offset = if_less(zero, present, value - origin, zero)
        sums, squares = place + SUM * DOUBLES, place + SQUARES * DOUBLES
        store(moments, place, known + present)
        store(moments, place + ORIGIN * DOUBLES, origin)
        store(moments, sums, load(moments, sums) + offset)
        store(moments, squares, multiply_add(offset, offset, load(moments, squares)))


@parallel
def tally(
    job: Job,
    X: Matrix,
    labels: Ints,
    categorical: Ints,
    starts: Longs,
    run: int,
    moments: Out[Cube],
    counts: Out[Cube],
) -> None:
    """An item is one part of the rows, which are dealt out to the parts in runs.

    For each part and class, ``moments`` has the four figures for 8 columns, then for the next 8;
    ``counts`` has the rows of each category, and last the rows of the class. Sums are taken around
    the first known value, so one pass keeps their digits and a constant has no variance at all.
    """
    width = X.shape[1]
    spare = np.zeros((1, width + DOUBLES))
    for _, start, stop in claims(job):
        for part in range(start, stop):
            for first in range(part * run, len(X), len(counts) * run):
                for i in range(first, min(first + run, len(X))):
                    own = counts[part, labels[i]]
                    own[-1] += 1
                    for c in range(len(categorical)):
                        code = X[i, categorical[c]]
                        if code >= 0:
                            own[starts[c] + int(code)] += 1
                    if (i + 1) * width + DOUBLES <= X.size:
                        _add_numbers(X, i * width, width, moments[part, labels[i]])
                    else:
                        for j in range(width):
                            spare[0, j] = X[i, j]
                        _add_numbers(spare, 0, width, moments[part, labels[i]])
                if cancelled(job):
                    return


@inlined
def _log_density(value: Vector, mean: Vector, precision: Vector, peak: Vector) -> Vector:
    """On lanes. NaN fails the last comparison, and gives 0."""
    z = (value - mean) * precision
    drop = if_less(z * z, splat(FURTHEST), z * z, splat(FURTHEST))
    return if_less(value, splat(np.inf), peak - drop, splat(0.0))


@parallel
def log_joint(
    job: Job,
    X: Matrix,
    priors: Vector,
    numeric: Ints,
    means: Matrix,
    precisions: Matrix,
    peaks: Matrix,
    categorical: Ints,
    starts: Longs,
    table: Matrix,
    out: Out[Matrix],
) -> None:
    """The log of prior times factors. A number adds ``peak - ((x - mean) * precision)²``, and a
    category its row of ``table``. The lanes run over rows, so they are full for any table."""
    block, sums = np.zeros((X.shape[1] + DOUBLES, BLOCK)), np.zeros(BLOCK)
    origin = np.zeros(len(block))
    for _, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            count = min(BLOCK, stop - first)
            turn(X, first, count, origin, block)
            for k in range(len(priors)):
                a = b = c = d = splat(priors[k])
                for j in range(len(numeric)):
                    mean, precision = splat(means[k, j]), splat(precisions[k, j])
                    peak, at = splat(peaks[k, j]), numeric[j] * BLOCK
                    a = a + _log_density(load(block, at), mean, precision, peak)
                    b = b + _log_density(load(block, at + 8), mean, precision, peak)
                    c = c + _log_density(load(block, at + 16), mean, precision, peak)
                    d = d + _log_density(load(block, at + 24), mean, precision, peak)
                at = 0
                for lanes in (a, b, c, d):
                    store(sums, at, lanes)
                    at += DOUBLES
                for i in range(count):
                    out[first + i, k] = sums[i]
            for j in range(len(categorical)):
                for i in range(count):
                    code = block[categorical[j], i]
                    if 0 <= code < starts[j + 1] - starts[j]:
                        level = starts[j] + int(code)
                        for k in range(len(priors)):
                            out[first + i, k] += table[level, k]
