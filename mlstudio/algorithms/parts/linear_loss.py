"""The function that linear and logistic regression minimise."""

import copy
from typing import Self

import numpy as np

from mlstudio.algorithms.parts.moments import NONE, padded
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.kernels import gradients
from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.team import split

_NO_LABELS = np.empty(0, np.int32)
_COPIES_OF_PLANES = 80


class LinearLoss:
    """The mean of half the squared error, or of the log loss, plus ``penalty`` |w|² / 2.

    It is a function of planes: rows of weights with the bias last, applied to ``x - centre``.
    Numbers and two classes have one plane; more classes have one each.
    """

    def __init__(
        self, data: Dataset, centre: Vector, has_bias: bool, ridge: float, costs: Vector = NONE
    ) -> None:
        """``ridge`` is the penalty against the summed loss; ``costs`` weigh the classes."""
        self.X, self.centre, self.has_bias = data.X, centre, has_bias
        self.values: Vector = NONE if data.n_classes else data.y
        self.labels: Ints = _NO_LABELS
        self.counts: Longs = np.empty(0, np.int64)
        self.classes, self.costs, weight = _NO_LABELS, NONE, float(len(data))
        if data.n_classes:
            counts = data.class_counts()
            self.classes = np.flatnonzero(counts).astype(np.int32)
            places = (np.cumsum(counts > 0) - 1).astype(np.int32)
            self.labels = data.y if counts.all() else places[data.y]
            weight = float((counts * costs).sum())
            self.costs, self.counts = costs[self.classes] * len(data) / weight, counts[self.classes]
        self.penalty = ridge / weight
        self.shape = len(self.classes) if len(self.classes) > 2 else 1, data.X.shape[1] + 1
        self._centre = padded(centre)
        require_memory(
            8 * _COPIES_OF_PLANES * self.shape[0] * self.shape[1],
            msg("Fitting {n:,} weights", n=self.shape[0] * self.shape[1]),
            msg("use fewer columns or classes"),
        )

    def __call__(self, planes: Matrix, stride: int = 1) -> tuple[float, Matrix]:
        """The loss and its gradient. A stride estimates them from one run of rows in so many."""
        runs = -(-len(self.X) // (BLOCK * stride))
        n = (runs - 1) * BLOCK + min(BLOCK, len(self.X) - (runs - 1) * BLOCK * stride)
        chunks = split(runs, BLOCK * (self.shape[1] + 8) * (self.shape[0] + 2) / 8, most=16)
        parts, losses = np.empty((chunks.n, *self.shape)), np.empty(chunks.n)
        targets = self.values, self.labels, self.costs
        gradients.sweep(chunks, self.X, self._centre, *targets, planes, stride, parts, losses)
        with np.errstate(over="ignore", invalid="ignore"):  # Descent may have diverged.
            gradient, pull = parts.sum(axis=0) / n, self.penalty * planes[:, :-1]
            gradient[:, :-1] += pull
            gradient[:, -1] *= self.has_bias
            return float(losses.sum() / n + (pull * planes[:, :-1]).sum() / 2), gradient

    def descend(self, planes: Matrix, order: Longs, batch_size: int, rate: float) -> Matrix:
        """The planes after a step for each batch of the listed rows."""
        planes, rows = planes.copy(), (self.X, self.centre, self.values, self.labels, self.costs)
        gradients.descend(*rows, order, batch_size, rate, self.penalty, self.has_bias, planes)
        return planes

    def on_sample(self, most: int) -> Self:
        """Nearly the same function, from fewer rows."""
        if len(self.X) <= most:
            return self
        rows, loss = sample_rows(len(self.X), most), copy.copy(self)
        loss.X = self.X[rows]
        if len(self.labels):
            loss.labels = self.labels[rows]
        else:
            loss.values = self.values[rows]
        return loss

    def spread(self) -> Self:
        """Half the mean square of one plane's heights. Its gradient is a product with the rows'
        second moments, and so bounds the curvature of any loss on them."""
        loss = copy.copy(self)
        loss.values, loss.labels, loss.costs = np.zeros(len(self.X)), _NO_LABELS, NONE
        loss.penalty, loss.shape = 0.0, (1, self.shape[1])
        return loss


def weights_and_bias(planes: Matrix, centre: Vector) -> tuple[Matrix, Vector]:
    """Planes around a centre as functions of the inputs themselves."""
    weights = planes[:, :-1].copy()
    return weights, planes[:, -1] - (weights * centre).sum(axis=1)
