"""Mini-batch backpropagation, in single precision.

The forward pass, the backward pass and the gradient are all one tiled matrix product, on a block of
rows that stays in the cache throughout. The noise of a mini-batch is far above the rounding of a
float, and floats fill twice the lanes.
"""

import math
from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Longs, Matrix, Vector, Vector32
from mlstudio.kernels.exponential import power_of_two
from mlstudio.kernels.lanes import (
    FLOATS,
    if_less,
    load,
    multiply_add,
    prefetch,
    square_root,
    store,
    total,
)
from mlstudio.kernels.layers import BLOCK, IDENTITY, LOG2_E, RELU, TANH, activate
from mlstudio.kernels.runtime import inlined, kernel
from mlstudio.kernels.tiles import constant, magnitude, multiply, transpose_tile

ADAM, MOMENTUM, NESTEROV = range(3)
_BETA_1, _BETA_2, _EPSILON = 0.9, 0.999, 1e-8
_NEGLIGIBLE = 1e-15
"""What decays below this becomes 0, before it reaches the slow subnormal numbers."""
_ROWS_AHEAD = 8


class Workspace(NamedTuple):
    """A unit's weights, with its bias last, are padded with zeros to a stride of whole vectors."""

    sizes: Longs
    strides: Longs
    """For each layer, its units and the one that is always 1, rounded up to whole vectors."""
    weights_at: Longs
    """Where the weights that leave each layer start."""
    units_at: Longs
    """Where each layer starts in ``outputs`` and ``errors``."""
    weights: Vector32
    penalised: Vector32
    """1 for a weight, 0 for a bias."""
    gradient: Vector32
    velocity: Vector32
    variance: Vector32
    decays: Vector
    """Adam's two betas, to the power of the updates so far."""
    outputs: Vector32
    errors: Vector32
    rows: Vector32
    """One layer's outputs, row by row."""
    answers: Vector32
    """The targets of the block, and two more rows of working."""


class Rule(NamedTuple):
    activation: int
    n_classes: int
    """0 for a number. Two classes share one output, which speaks for the second."""
    solver: int
    batch_size: int
    momentum: float
    l1: float
    l2: float


@inlined
def _read_block(
    net: Workspace, X: Matrix, targets: Vector32, order: Longs, first: int, count: int
) -> None:
    rows, stride, width = net.rows, net.strides[0], X.shape[1]
    for i in range(count):
        ahead = order[min(first + i + _ROWS_AHEAD, len(order) - 1)]
        prefetch(targets, ahead)
        for j in range(0, min(width + 7, 64), 8):
            prefetch(X, ahead * width + min(j, width - 1))
        row, into = X[order[first + i]], rows[i * stride :]
        store(into, stride - FLOATS, constant(rows, 0.0))
        for j in range(width):
            into[j] = row[j]
        net.answers[i] = targets[order[first + i]]
    for i in range(0, count, FLOATS):
        for j in range(0, width, FLOATS):
            transpose_tile(rows, i * stride + j, stride, net.outputs, j * BLOCK + i, BLOCK)


@inlined
def _forward(net: Workspace, count: int, activation: int) -> None:
    for layer in range(len(net.sizes) - 1):
        n_inputs, at = net.sizes[layer], net.units_at[layer]
        activate(net.outputs, at, n_inputs, count, activation if layer else IDENTITY)
        multiply(
            (net.sizes[layer + 1], n_inputs + 1, count),
            (net.weights, net.weights_at[layer], net.strides[layer], 1),
            (net.outputs, at, BLOCK),
            (net.outputs, net.units_at[layer + 1], BLOCK),
            False,
        )


@inlined
def _squared_error(net: Workspace, count: int) -> float:
    at, loss = net.units_at[len(net.sizes) - 1], 0.0
    for i in range(count):
        net.errors[at + i] = error = net.outputs[at + i] - net.answers[i]
        loss += np.float64(error) ** 2
    return loss / 2


@inlined
def _cross_entropy(net: Workspace, count: int, n_classes: int) -> float:
    """Each output's error is its softmax share, less 1 for the row's own class.

    ``answers`` holds the output of the own class. With two classes the first of them has a second
    output, which is 0. A row's mass lies between 1 and the number of classes, so sixteen can be
    multiplied and share one logarithm.
    """
    scores, errors, answers = net.outputs, net.errors, net.answers
    at, loss = net.units_at[len(net.sizes) - 1], 0.0
    zero, half, one = constant(scores, 0.0), constant(scores, 0.5), constant(scores, 1.0)
    for side in range(0, count, FLOATS):
        start, stop = at + side, at + n_classes * BLOCK
        if n_classes == 2:
            store(scores, start + BLOCK, zero)
        top, mass, own = load(scores, start), zero, zero
        for i in range(start + BLOCK, stop, BLOCK):
            top = if_less(top, load(scores, i), load(scores, i), top)
        for i in range(start, stop, BLOCK):
            share = power_of_two((load(scores, i) - top) * constant(scores, LOG2_E))
            store(errors, i, share)
            mass = mass + share
        label, inverse = load(answers, side), one / mass
        for i in range(start, stop, BLOCK):
            away = magnitude(label)
            store(errors, i, load(errors, i) * inverse - if_less(away, half, one, zero))
            own, label = if_less(away, half, load(scores, i), own), label - one
        store(answers, BLOCK, top - own)
        store(answers, 2 * BLOCK, mass)
        masses = 1.0
        for i in range(min(FLOATS, count - side)):
            loss += answers[BLOCK + i]
            masses *= answers[2 * BLOCK + i]
        loss += math.log(masses)
    return loss


@inlined
def _through_activation(net: Workspace, layer: int, count: int, activation: int) -> None:
    """Multiply the errors by the activation's slope, which follows from its output."""
    outputs, errors, at = net.outputs, net.errors, net.units_at[layer]
    zero, one = constant(outputs, 0.0), constant(outputs, 1.0)
    for side in range(0, count, FLOATS):
        for i in range(at + side, at + net.sizes[layer] * BLOCK, BLOCK):
            output, error = load(outputs, i), load(errors, i)
            if activation == RELU:
                error = if_less(zero, output, error, zero)
            elif activation == TANH:
                error = error * (one - output * output)
            elif activation != IDENTITY:
                error = error * output * (one - output)
            store(errors, i, error)


@inlined
def _backward(net: Workspace, count: int, activation: int) -> None:
    """Add the block's gradient. Only its first ``count`` rows are summed; other lanes are stale."""
    for layer in range(len(net.sizes) - 2, -1, -1):
        n_inputs, n_units, stride = net.sizes[layer], net.sizes[layer + 1], net.strides[layer]
        at, above, weights_at = net.units_at[layer], net.units_at[layer + 1], net.weights_at[layer]
        for i in range(0, count, FLOATS):
            for j in range(0, stride, FLOATS):
                tile = at + j * BLOCK + i
                transpose_tile(net.outputs, tile, BLOCK, net.rows, i * stride + j, stride)
        left, into = (net.errors, above, BLOCK, 1), (net.gradient, weights_at, stride)
        multiply((n_units, count, stride), left, (net.rows, 0, stride), into, True)
        if layer:
            left, right = (net.weights, weights_at, 1, stride), (net.errors, above, BLOCK)
            multiply((n_inputs, n_units, count), left, right, (net.errors, at, BLOCK), False)
            _through_activation(net, layer, count, activation)


@inlined
def _update(net: Workspace, rule: Rule, rate: float) -> None:
    """One pass that applies the gradient and clears it.

    L1 is a proximal step: it moves a weight toward 0 as far as its gradient would, and no further.
    """
    weights, gradient, velocity, variance = net.weights, net.gradient, net.velocity, net.variance
    keep = _BETA_1 if rule.solver == ADAM else rule.momentum
    if rule.solver == ADAM:
        net.decays[0] *= _BETA_1 * (net.decays[0] > _NEGLIGIBLE)
        net.decays[1] *= _BETA_2 * (net.decays[1] > _NEGLIGIBLE)
        rate *= math.sqrt(1 - net.decays[1]) / (1 - net.decays[0])
    zero, tiny = constant(weights, 0.0), constant(weights, _NEGLIGIBLE)
    mean, l2 = constant(weights, 1 / rule.batch_size), constant(weights, rule.l2)
    l1 = constant(weights, rule.l1 / rule.batch_size / (1 if rule.solver == ADAM else 1 - keep))
    kept, plain_step = constant(weights, keep), constant(weights, rate)
    for i in range(0, len(weights), FLOATS):
        weight, penalised, step = load(weights, i), load(net.penalised, i), plain_step
        slope = multiply_add(l2 * penalised, weight, load(gradient, i)) * mean
        if rule.solver == ADAM:
            speed = multiply_add(kept, load(velocity, i) - slope, slope)
            square = multiply_add(slope, slope, tiny * tiny)
            square = multiply_add(constant(weights, _BETA_2), load(variance, i) - square, square)
            store(variance, i, square)
            step, move = step / (square_root(square) + constant(weights, _EPSILON)), speed
        else:
            speed = multiply_add(kept, load(velocity, i), slope)
            move = multiply_add(kept, speed, slope) if rule.solver == NESTEROV else speed
        weight, pull = weight - step * move, step * l1 * penalised
        shrunk = weight - if_less(weight, zero, zero - pull, pull)
        store(weights, i, if_less(magnitude(weight), pull + tiny, zero, shrunk))
        store(velocity, i, if_less(magnitude(speed), tiny, zero, speed))
        store(gradient, i, zero)


@kernel
def run(
    net: Workspace,
    rule: Rule,
    X: Matrix,
    targets: Vector32,
    order: Longs,
    start: int,
    stop: int,
    rate: float,
) -> float:
    """The summed loss of the rows ``order[start:stop]``, learning from them unless the rate is 0.

    A batch may span calls, as its gradient waits in the workspace. The short batch that ends
    ``order`` is divided by the full size too, so that every row has the same say.
    """
    loss, first = 0.0, start
    while first < stop:
        batch_end = len(order)
        if rate:
            batch_end = min(batch_end, (first // rule.batch_size + 1) * rule.batch_size)
        count = min(BLOCK, stop - first, batch_end - first)
        _read_block(net, X, targets, order, first, count)
        _forward(net, count, rule.activation)
        if rule.n_classes:
            loss += _cross_entropy(net, count, rule.n_classes)
        else:
            loss += _squared_error(net, count)
        first += count
        if rate:
            _backward(net, count, rule.activation)
            if first == batch_end:
                _update(net, rule, rate)
    return loss


@kernel
def penalty(weights: Vector32, penalised: Vector32, l1: float, l2: float) -> float:
    """It is not finite if any weight or bias is not, as infinity times 0 is NaN."""
    sizes = squares = constant(weights, 0.0)
    for i in range(0, len(weights), FLOATS):
        weight = load(weights, i) * load(penalised, i)
        sizes, squares = sizes + magnitude(weight), multiply_add(weight, weight, squares)
    return l1 * total(sizes) + l2 * total(squares) / 2
