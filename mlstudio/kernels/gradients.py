"""The loss of a linear model and its gradient: squared error for numbers, log loss for classes.

A plane is a row of weights with its bias last, and applies to ``x - centre``. Two classes share
one plane, which scores the second while the first scores 0.
"""

import math

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Longs, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.exponential import power_of_two
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, if_less, load, multiply_add, splat, store, total
from mlstudio.kernels.products import add_multiple, dot
from mlstudio.kernels.row_blocks import add_products, turn
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job

_BITS_PER_NAT = 1 / math.log(2)
_COST, _TOP, _MASS = range(3)


@inlined
def _score(block: Matrix, plane: Vector, out: Out[Vector]) -> None:
    a = b = c = d = splat(0.0)
    for j in range(len(plane)):
        w, at = splat(plane[j]), j * BLOCK
        a, b = multiply_add(w, load(block, at), a), multiply_add(w, load(block, at + 8), b)
        c, d = multiply_add(w, load(block, at + 16), c), multiply_add(w, load(block, at + 24), d)
    store(out, 0, a)
    store(out, 8, b)
    store(out, 16, c)
    store(out, 24, d)


@inlined
def _class_errors(
    scores: Out[Matrix], labels: Ints, costs: Vector, work: Out[Matrix], masses: Out[Vector]
) -> float:
    """Turn scores into cost * (probability - truth), and return the loss, less the logarithms of
    the softmax's denominators. Those are multiplied up by class, so that few logs are taken."""
    loss = 0.0
    for i in range(BLOCK):
        work[_COST, i] = costs[labels[i]] if i < len(labels) else 0.0
    for at in range(0, BLOCK, DOUBLES):
        top = load(scores, at)
        for k in range(1, len(scores)):
            score = load(scores, k * BLOCK + at)
            top = if_less(top, score, score, top)
        store(work, _TOP * BLOCK + at, top)
    for i in range(len(labels)):
        loss += work[_COST, i] * (work[_TOP, i] - scores[np.uint32(labels[i]), i])
    for at in range(0, BLOCK, DOUBLES):
        top, mass = load(work, _TOP * BLOCK + at), splat(0.0)
        for k in range(len(scores)):
            share = power_of_two((load(scores, k * BLOCK + at) - top) * splat(_BITS_PER_NAT))
            store(scores, k * BLOCK + at, share)
            mass = mass + share
        store(work, _MASS * BLOCK + at, mass)
        factor = load(work, _COST * BLOCK + at) / mass
        for k in range(len(scores)):
            store(scores, k * BLOCK + at, load(scores, k * BLOCK + at) * factor)
    for i in range(len(labels)):
        own = np.uint32(labels[i])
        scores[own, i] -= work[_COST, i]
        masses[own] *= work[_MASS, i]
        if masses[own] > 1e300:
            loss, masses[own] = loss + costs[own] * np.log(masses[own]), 1.0
    return loss


@parallel
def sweep(
    job: Job,
    X: Matrix,
    centre: Vector,
    values: Vector,
    labels: Ints,
    costs: Vector,
    planes: Matrix,
    stride: int,
    gradients: Out[Cube],
    losses: Out[Vector],
) -> None:
    """Each chunk's summed loss and gradient. An item is ``stride`` blocks, of which the first is
    read. The targets are ``labels``, with a cost for each class, or else ``values``.

    A block stays in the fastest cache from its scores to its gradient, so the table is read once.
    """
    n_planes, size = planes.shape
    block, work = np.zeros((size + DOUBLES, BLOCK)), np.zeros((3, BLOCK))
    scores, masses = np.zeros((max(1, len(costs)), BLOCK)), np.ones(len(costs))
    sums, unscored = np.zeros((n_planes, size, DOUBLES)), len(scores) - n_planes
    for chunk, start, stop in claims(job):
        loss = 0.0
        for first in range(start * stride * BLOCK, stop * stride * BLOCK, stride * BLOCK):
            count = min(BLOCK, len(X) - first)
            turn(X, first, count, centre, block)
            for i in range(BLOCK):
                block[size - 1, i], scores[0, i] = 1.0, 0.0
            for k in range(n_planes):
                _score(block, planes[k], scores[unscored + k])
            if len(costs):
                loss += _class_errors(scores, labels[first : first + count], costs, work, masses)
            else:
                for i in range(BLOCK):
                    scores[0, i] = scores[0, i] - values[first + i] if i < count else 0.0
                loss += dot(scores[0], scores[0]) / 2
            for k in range(n_planes):
                add_products(block, scores[unscored + k], sums[k])
            if cancelled(job):
                return
        for k in range(len(costs)):
            loss, masses[k] = loss + costs[k] * np.log(masses[k]), 1.0
        losses[chunk] = loss
        for k in range(n_planes):
            for j in range(size):
                gradients[chunk, k, j] = total(load(sums[k], j * DOUBLES))
                store(sums[k], j * DOUBLES, splat(0.0))


@kernel
def descend(
    X: Matrix,
    centre: Vector,
    values: Vector,
    labels: Ints,
    costs: Vector,
    order: Longs,
    batch_size: int,
    rate: float,
    penalty: float,
    has_bias: bool,
    planes: Out[Matrix],
) -> None:
    """A step against the mean gradient of each batch of the listed rows, in turn.

    Each step needs the one before, so this is serial; many steps in one call spare Python's cost.
    """
    n_planes, size = planes.shape
    row, scores = np.ones(size), np.zeros(max(1, len(costs)))
    gradient, unscored = np.zeros((n_planes, size)), len(scores) - n_planes
    for first in range(0, len(order), batch_size):
        batch = order[first : first + batch_size]
        for i in batch:
            for j in range(size - 1):
                row[j] = X[i, j] - centre[j]
            scores[0], top, mass = 0.0, 0.0 if unscored else -np.inf, 0.0
            for k in range(n_planes):
                scores[unscored + k] = dot(row, planes[k])
                top = max(top, scores[unscored + k])
            for k in range(len(costs)):
                scores[k] = np.exp(scores[k] - top)
                mass += scores[k]
            for k in range(n_planes):
                if len(costs):
                    truth = labels[i] == unscored + k
                    error = costs[labels[i]] * (scores[unscored + k] / mass - truth)
                else:
                    error = scores[0] - values[i]
                add_multiple(error, row, gradient[k])
        # A short last batch takes a shorter step, so that every row counts alike.
        step, kept = rate / batch_size, 1 - rate * penalty * len(batch) / batch_size
        for k in range(n_planes):
            for j in range(size - 1):
                planes[k, j], gradient[k, j] = kept * planes[k, j] - step * gradient[k, j], 0.0
            planes[k, -1], gradient[k, -1] = planes[k, -1] - has_bias * step * gradient[k, -1], 0.0
