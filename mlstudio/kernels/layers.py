"""A block of rows passing forward through the layers of a network.

A layer's outputs are stored unit by unit, ``BLOCK`` rows each, so the vector lanes run over rows
and a layer of any width wastes none. After its last unit comes one that is always 1, whose weights
are the biases of the next layer.
"""

import math
from typing import Any

import numpy as np

from mlstudio.kernels.arrays import Ints, Matrix, Out, Vector
from mlstudio.kernels.exponential import power_of_two
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.lanes import if_less, load, store
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tiles import constant, magnitude, multiply

BLOCK = 64
ACTIVATIONS = ("identity", "relu", "tanh", "logistic")
IDENTITY, RELU, TANH, LOGISTIC = range(4)
LOG2_E = math.log2(math.e)


@inlined
def activate(values: Any, at: int, n_units: int, count: int, activation: int) -> None:
    """In place, and then the unit that is always 1.

    Both curves are worked out from exp(-|z|), which cannot overflow, and mirrored by the sign.
    """
    width, end = 64 // values.itemsize, at + n_units * BLOCK
    zero, one = constant(values, 0.0), constant(values, 1.0)
    steepness = constant(values, -2 * LOG2_E if activation == TANH else -LOG2_E)
    for side in range(0, count, width):
        if activation == RELU:
            for i in range(at + side, end, BLOCK):
                z = load(values, i)
                store(values, i, if_less(z, zero, zero, z))
        elif activation != IDENTITY:
            for i in range(at + side, end, BLOCK):
                z = load(values, i)
                small = power_of_two(magnitude(z) * steepness)
                if activation == TANH:
                    above = if_less(z, zero, small - one, one - small)
                else:
                    above = if_less(z, zero, small, one)
                store(values, i, above / (one + small))
        store(values, end + side, one)


@parallel
def forward(
    job: Job, X: Matrix, sizes: Ints, weights: Vector, activation: int, last: int, out: Out[Matrix]
) -> None:
    """The outputs of the last layer of ``sizes``, whose activation is ``last``.

    A block stays in the cache from the inputs to the outputs, in two halves of one buffer that the
    layers take in turn. A row has a lane to itself, so its place does not change its result.
    """
    widest = 0
    for size in sizes:
        widest = max(widest, size)
    half = (widest + 1) * BLOCK
    values = np.zeros(2 * half)
    for _, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            count, here, at = min(BLOCK, stop - first), 0, 0
            for i in range(count):
                for j in range(X.shape[1]):
                    values[j * BLOCK + i] = X[first + i, j]
            for layer in range(len(sizes)):
                n_units, kind = int(sizes[layer]), IDENTITY
                if layer:
                    n_inputs = sizes[layer - 1] + 1
                    left, right = (weights, at, n_inputs, 1), (values, here, BLOCK)
                    here, at = half - here, at + n_units * n_inputs
                    multiply((n_units, n_inputs, count), left, right, (values, here, BLOCK), False)
                    kind = activation if layer < len(sizes) - 1 else last
                activate(values, here, n_units, count, kind)
            for i in range(count):
                for j in range(out.shape[1]):
                    out[first + i, j] = values[here + j * BLOCK + i]
