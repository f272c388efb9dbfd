"""A network while it learns: its weights, the state of its optimiser, and passes over rows."""

import math
from collections.abc import Generator as Passing
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlstudio.core.steps import Step
from mlstudio.kernels import backpropagation as kernels
from mlstudio.kernels.arrays import Longs, Matrix, Vector, Vector32
from mlstudio.kernels.backpropagation import Rule, Workspace
from mlstudio.kernels.lanes import FLOATS
from mlstudio.kernels.layers import BLOCK, LOGISTIC

_WORK_PER_CALL = 200_000_000
"""Rows times weights, which keeps a call to the kernel short enough to stop."""
_ROWS_IN_AN_UPDATE = 24
"""An update, or a batch of one row, costs about as much as this many rows of a full batch."""
_LEAST_WORK_PER_ROW = 2000


class Examples(NamedTuple):
    X: Matrix
    targets: Vector32
    """A standardised number, or the output that stands for the row's class."""
    rows: Longs


def _zeros(length: int) -> Vector32:
    """They start on a cache line, so that no vector straddles two."""
    spare = np.zeros(length + FLOATS, np.float32)
    start = -spare.ctypes.data % 64 // spare.itemsize
    return spare[start : start + length]


class Learner:
    def __init__(self, sizes: Sequence[int], rule: Rule) -> None:
        self.sizes, self.rule = np.array(sizes, np.int64), rule
        strides = (self.sizes // FLOATS + 1) * FLOATS
        weights_at = np.cumsum([0, *strides[:-1] * self.sizes[1:]])
        units_at = np.cumsum([0, *strides * BLOCK])
        self._net = Workspace(
            self.sizes,
            strides,
            weights_at,
            units_at,
            weights=_zeros(weights_at[-1]),
            penalised=_zeros(weights_at[-1]),
            gradient=_zeros(weights_at[-1]),
            velocity=_zeros(weights_at[-1]),
            variance=_zeros(weights_at[-1]),
            decays=np.ones(2),
            outputs=_zeros(units_at[-1]),
            errors=_zeros(units_at[-1]),
            rows=_zeros(strides.max() * BLOCK),
            answers=_zeros(3 * BLOCK),
        )
        self.weights = self._net.weights
        """In the kernel's padded layout. Copy them to keep a state, and assign to restore it."""
        self.layers = self._layers_of(self.weights)
        """Views of the weights: a row for each unit, with its bias last."""
        for layer in self._layers_of(self._net.penalised):
            layer[:, :-1] = 1

    def _layers_of(self, padded: Vector32) -> list[Vector32]:
        return [
            padded[start:stop].reshape(self.sizes[depth + 1], -1)[:, : self.sizes[depth] + 1]
            for depth, (start, stop) in enumerate(pairwise(self._net.weights_at))
        ]

    def flat_weights(self) -> Vector:
        return np.concatenate([layer.ravel() for layer in self.layers], dtype=float)

    def randomise(self, rng: Generator) -> None:
        """Glorot's uniform weights, which keep the signal's variance from layer to layer."""
        gain = 4 if self.rule.activation == LOGISTIC else 1
        for layer in self.layers:
            bound = math.sqrt(6 / (sum(layer.shape) - 1))
            layer[:] = rng.uniform(-bound, bound, layer.shape)
            layer *= gain if layer is not self.layers[-1] else 1

    def shake(self, strength: float, rng: Generator) -> None:
        """Add noise in proportion to the size of each layer's weights, which keep that size."""
        for layer in self.layers:
            size = math.sqrt(np.square(layer, dtype=float).mean())
            shaken = layer + rng.normal(0, strength * size, layer.shape)
            layer[:] = shaken / math.hypot(1, strength)

    def forget_momentum(self) -> None:
        self._net.velocity[:] = self._net.variance[:] = 0
        self._net.decays[:] = 1

    def penalty(self) -> float:
        """What L1 and L2 add to the mean loss. It is not finite if any weight is not."""
        rule = self.rule
        return (
            kernels.penalty(self.weights, self._net.penalised, rule.l1, rule.l2) / rule.batch_size
        )

    def mean_loss(
        self, examples: Examples, progress: float, rate: float = 0
    ) -> Passing[Step, None, float]:
        """One pass over the rows in their order. With a learning rate, it is an epoch."""
        X, targets, order = examples
        updates = _ROWS_IN_AN_UPDATE / self.rule.batch_size if rate else 0
        work = max(len(self.weights), _LEAST_WORK_PER_ROW) * (1 + updates)
        size, loss = math.ceil(_WORK_PER_CALL / work), 0.0
        size = size // FLOATS * FLOATS or size
        for start in range(0, len(order), size):
            if start:
                yield Step(progress)
            stop = min(start + size, len(order))
            loss += kernels.run(self._net, self.rule, X, targets, order, start, stop, rate)
        return loss / len(order)
