"""The kernel functions of support vector machines, between a block of rows and some points.

As for distances, the lanes run over the rows of a block. Values are made a tile at a time and used
while they are in the first-level cache, so no kernel matrix is ever written to memory.
"""

import math
from typing import Any, NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK, gather_range
from mlstudio.kernels.exponential import power_of_two
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, load, multiply_add, splat, store
from mlstudio.kernels.runtime import inlined, inner, parallel
from mlstudio.kernels.team import Job

TILE = 64
"""Points in a tile, which holds BLOCK values for each."""
_LOG2_E = math.log2(math.e)


class Similarity(NamedTuple):
    """``exp(-gamma |x - z|²)`` if radial, else ``(gamma x·z + coef0) ** degree``."""

    radial: bool
    gamma: float
    degree: int
    coef0: float


@inlined
def compare(
    block: Matrix, X: Matrix, points: Longs, similarity: Similarity, out: Out[Vector], stride: int
) -> None:
    """Squared distances, or else dot products, of the block with each of the listed rows of X.

    Each point's values start ``stride`` after the last one's. Two points at a time give eight sums
    in registers, enough to keep the multipliers busy. Distances come from differences, so that
    large offsets cost no digits.
    """
    for p in range(0, len(points), 2):
        paired = p + 1 < len(points)
        one, other = X[points[p]], X[points[p + paired]]
        a = b = c = d = e = f = g = h = splat(0.0)
        for j in range(len(one)):
            u, v, at = splat(one[j]), splat(other[j]), j * BLOCK
            w, x = load(block, at), load(block, at + DOUBLES)
            y, z = load(block, at + 2 * DOUBLES), load(block, at + 3 * DOUBLES)
            if similarity.radial:
                a, b = multiply_add(w - u, w - u, a), multiply_add(x - u, x - u, b)
                c, d = multiply_add(y - u, y - u, c), multiply_add(z - u, z - u, d)
                e, f = multiply_add(w - v, w - v, e), multiply_add(x - v, x - v, f)
                g, h = multiply_add(y - v, y - v, g), multiply_add(z - v, z - v, h)
            else:
                a, b = multiply_add(w, u, a), multiply_add(x, u, b)
                c, d = multiply_add(y, u, c), multiply_add(z, u, d)
                e, f = multiply_add(w, v, e), multiply_add(x, v, f)
                g, h = multiply_add(y, v, g), multiply_add(z, v, h)
        _store_block(out, p * stride, a, b, c, d)
        if paired:
            _store_block(out, (p + 1) * stride, e, f, g, h)


@inlined
def _store_block(out: Out[Vector], at: int, a: Any, b: Any, c: Any, d: Any) -> None:
    store(out, at, a)
    store(out, at + DOUBLES, b)
    store(out, at + 2 * DOUBLES, c)
    store(out, at + 3 * DOUBLES, d)


@inlined
def to_similarities(values: Out[Vector], count: int, similarity: Similarity) -> None:
    """Turn what :func:`compare` gave into kernel values, in place."""
    if similarity.radial:
        rate = splat(-similarity.gamma * _LOG2_E)
        for at in range(0, count, 2 * DOUBLES):
            store(values, at, power_of_two(load(values, at) * rate))
            store(values, at + DOUBLES, power_of_two(load(values, at + DOUBLES) * rate))
    else:
        for at in range(0, count, DOUBLES):
            base = multiply_add(load(values, at), splat(similarity.gamma), splat(similarity.coef0))
            power = base
            for _ in range(1, similarity.degree):
                power = power * base
            store(values, at, power)


@inlined
def add_weighted(tile: Vector, weights: Vector, into: Out[Vector]) -> None:
    """Add each point's BLOCK values, times its weight."""
    a, b = load(into, 0), load(into, DOUBLES)
    c, d = load(into, 2 * DOUBLES), load(into, 3 * DOUBLES)
    for p in range(len(weights)):
        weight, at = splat(weights[p]), p * BLOCK
        a = multiply_add(load(tile, at), weight, a)
        b = multiply_add(load(tile, at + DOUBLES), weight, b)
        c = multiply_add(load(tile, at + 2 * DOUBLES), weight, c)
        d = multiply_add(load(tile, at + 3 * DOUBLES), weight, d)
    _store_block(into, 0, a, b, c, d)


@inner
def aligned(size: int, room: Out[Vector]) -> Out[Vector]:
    """So many values of an array with DOUBLES to spare, such that no load straddles cache lines."""
    skip = -np.int64(room.ctypes.data // 8) % DOUBLES
    return room[skip : skip + size]


@parallel
def expand(
    job: Job,
    X: Matrix,
    vectors: Matrix,
    members: Longs,
    starts: Longs,
    coefficients: Matrix,
    bias: Vector,
    similarity: Similarity,
    out: Out[Matrix],
) -> None:
    """The decision value of each pair of classes: a weighted sum of kernel values, plus a bias.

    ``members[starts[c] : starts[c + 1]]`` are the support vectors of class c, and ``coefficients``
    has a row for each of its rivals. A kernel value is computed once and serves all those pairs.
    """
    n_classes, n_columns = len(starts) - 1, X.shape[1]
    cells = aligned((TILE + n_columns) * BLOCK, np.zeros((TILE + n_columns + 1) * BLOCK))
    tile, block = cells[: TILE * BLOCK], cells[TILE * BLOCK :].reshape((n_columns, BLOCK))
    sums = np.zeros((len(bias), BLOCK))
    for _, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            count = min(BLOCK, stop - first)
            gather_range(X, first, count, block)
            for own in range(n_classes):
                for low in range(starts[own], starts[own + 1], TILE):
                    high = min(low + TILE, starts[own + 1])
                    compare(block, vectors, members[low:high], similarity, tile, BLOCK)
                    to_similarities(tile, (high - low) * BLOCK, similarity)
                    for rival in range(n_classes - 1):
                        a, b = (rival, own) if rival < own else (own, rival + 1)
                        pair = a * (2 * n_classes - a - 1) // 2 + b - a - 1
                        add_weighted(tile, coefficients[rival, low:high], sums[pair])
            for pair in range(len(bias)):
                for lane in range(count):
                    out[first + lane, pair] = sums[pair, lane] + bias[pair]
                for lane in range(BLOCK):
                    sums[pair, lane] = 0.0
            if cancelled(job):
                return
