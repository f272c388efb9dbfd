"""Gradient descent on a linear model, and the settings that go with it."""

import math
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, ClassVar, NamedTuple

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Estimator, scaling
from mlstudio.algorithms.parts.linear_loss import LinearLoss
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import flag, integer, number
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.kernels.arrays import Matrix, Vector

DESCENTS = {
    "gd": "Batch descent",
    "minibatch": "Mini-batch",
    "sgd": "Stochastic",
}
MOST_STEPS = 1000
_BLOWN_UP = 1e4
"""Descent is given up when the loss is this many times what it was at the start."""
_EPOCHS_IN_FULL = 50
_WORK_PER_CALL = 4_000_000
_SMALL_TABLE = 200_000


class Pace(NamedTuple):
    """What the shape of a loss says about learning rates."""

    limit: float
    """Descent is stable with a rate below this. Half of it is the automatic rate."""
    steepest: Vector
    """The direction in which the loss bends most, and in which too long a step overshoots."""


@dataclass(kw_only=True, eq=False, repr=False)
class Descending(Estimator):
    """A linear model whose ``solver`` may be one of :data:`DESCENTS`."""

    family = "Linear models"
    solver: ClassVar[Any]

    learning_rate: float | str = number(
        "auto",
        low=0,
        above=True,
        high=1e12,
        tune=(0.001, 100),
        log=True,
        words={"auto": "Automatic"},
        label="Learning rate",
        help="The length of a step for each unit of slope. Too much overshoots and diverges.",
        when={"solver": tuple(DESCENTS)},
    )
    batch_size: int = integer(
        32,
        low=1,
        tune=(2, 512),
        log=True,
        label="Batch size",
        help="How many rows decide each step. Fewer give quicker and noisier steps.",
        when={"solver": ("minibatch",)},
    )
    fit_intercept: bool = flag(
        True,
        label="Intercept",
        help="Without one, the model's value is 0 where all features are 0.",
        advanced=True,
    )
    max_iter: int | None = integer(
        None,
        low=1,
        words={None: "Automatic"},
        label="Most epochs",
        help="The most passes over the rows. Automatic is 1,000, or fewer with batches.",
        advanced=True,
        when={"solver": (*DESCENTS, "lbfgs")},
    )
    tol: float = number(
        1e-5,
        low=0,
        label="Tolerance",
        help="Stop when the loss has no slope steeper than this.",
        advanced=True,
        when={"solver": (*DESCENTS, "lbfgs")},
    )
    scale: str = scaling()

    def loss_on(self, data: Dataset, centre: Vector) -> LinearLoss:
        """What these settings minimise on encoded rows."""
        raise NotImplementedError

    def origin_of(self, data: Dataset) -> Vector:
        """What descent measures the inputs from. With no intercept, that is the original zero."""
        zero = np.zeros(data.X.shape[1])
        return zero if self.fit_intercept or not data.encoding else data.encoding.scaled(zero)

    def rows_per_step(self, n_rows: int) -> int:
        return min(n_rows, {"minibatch": int(self.batch_size), "sgd": 1}.get(self.solver, n_rows))

    def too_large(self, limit: float) -> Message:
        """Names the learning rate as the cause of divergence."""
        template = (
            "Gradient descent diverges because the learning rate, {rate:.3g}, is too large; {cure}."
        )
        cure = msg("lower it to under {limit:.2g}", limit=limit)
        if self.scale == "none":
            cure = msg("scale the features, or {cure}", cure=cure)
        return msg(template, rate=self.learning_rate, cure=cure)

    def _descend(
        self, loss: LinearLoss, rng: Generator, model: Callable[[Matrix, int], Any]
    ) -> Training[tuple[Matrix, int]]:
        """From zero, w ← w - rate · gradient, on all rows or on each batch of a new shuffle.

        A given rate stays as it is. The automatic one, on batches, falls evenly to zero, which
        stills their noise. Returns the planes and the number of epochs.
        """
        n, planes = len(loss.X), np.zeros(loss.shape)
        batch, is_automatic = self.rows_per_step(n), self.learning_rate == "auto"
        epochs = self.max_iter or (MOST_STEPS if batch == n else min(200, max(5, 2_000_000 // n)))
        value, gradient = loss(planes)
        losses = [value]
        yield Step(0.0, {"loss": value}, partial(model, planes, 0), msg("All weights at zero"))
        rate = pace_of(loss, batch).limit / 2 if is_automatic else float(self.learning_rate)
        flat = self.tol * (float(loss.values.std()) if len(loss.values) else 1.0)

        for epoch in range(1, epochs + 1):
            if batch == n:
                with np.errstate(over="ignore"):
                    stops: Any = [planes - rate * gradient]
            else:
                fading = 1 - (epoch - 1) / epochs if is_automatic else 1.0
                stops = _epoch_in_batches(loss, planes, batch, rate * fading, epoch, rng)
            for moved in stops:
                if moved is None:
                    yield Step((epoch - 1) / epochs)
                    continue
                value, gradient = loss(moved)
                losses.append(value)
                if math.isfinite(value):
                    planes = moved
                    # An odd stride keeps a swing from side to side in view.
                    filmed = epoch <= _EPOCHS_IN_FULL or epoch % (epoch // 40 * 2 + 1) == 0
                    snapshot = partial(model, planes, epoch) if filmed or _blew_up(losses) else None
                    yield Step(epoch / epochs, {"loss": value}, snapshot, msg("Epoch {i}", i=epoch))
                if _blew_up(losses):
                    break
            if _blew_up(losses) or np.abs(gradient).max() <= flat:
                break

        if not is_automatic and is_diverging(losses, noisy=batch < n):
            yield self.too_large(pace_of(loss, batch).limit)
        elif batch == n and np.abs(gradient).max() > 100 * flat:
            cure = msg("scale the features") if self.scale == "none" else msg("raise max_iter")
            cure = cure if is_automatic else msg("raise the learning rate or {cure}", cure=cure)
            yield msg("Gradient descent stopped before it converged; {cure}.", cure=cure)
        return planes, epoch


def _epoch_in_batches(
    loss: LinearLoss, planes: Matrix, batch: int, rate: float, epoch: int, rng: Generator
) -> Iterator[Matrix | None]:
    """Yields the planes at the end, and None now and then. Most is learned in the first epochs, so
    on a small table those yield planes on the way too."""
    order, watched = rng.permutation(len(loss.X)), loss.X.size <= _SMALL_TABLE and epoch <= 3
    rows = _WORK_PER_CALL // (planes.size + 20 * len(planes) + 100)
    rows = min(rows, len(order) * epoch**2 // 24) if watched else rows
    rows = max(1, rows // batch) * batch
    for start in range(0, len(order), rows):
        planes = loss.descend(planes, order[start : start + rows], batch, rate)
        yield planes if watched or start + rows >= len(order) else None


def _blew_up(losses: Sequence[float]) -> bool:
    return not losses[-1] <= _BLOWN_UP * losses[0]


def is_diverging(losses: Sequence[float], *, noisy: bool) -> bool:
    """With a stable rate, batch descent lowers the loss at every step. Steps on batches may raise
    it by chance, but do not leave it above its start."""
    latest = np.array(losses[-10:])
    if _blew_up(losses) or noisy:
        return _blew_up(losses) or bool(np.median(latest) > 1.1 * losses[0])
    return bool((np.diff(latest) > 1e-9 * losses[0]).any())


def pace_of(loss: LinearLoss, batch: int) -> Pace:
    """Steps are stable below 2 / L, where L is the greatest curvature, found by power iteration.

    For the log loss L is a bound. A batch can bend more than the whole, by its longest row.
    """
    spread = loss.spread()
    direction, bend = np.cos(np.arange(loss.shape[1]) ** 2.0)[None], 0.0
    direction[0, -1] *= loss.has_bias
    for round_ in range(50):
        direction /= np.abs(direction).max() or 1.0
        direction /= np.linalg.norm(direction) or 1.0
        half, direction = spread(direction)
        before, bend = bend, 2 * half
        if round_ >= 8 and bend - before <= 3e-4 * bend:
            break
    if batch < len(loss.X):
        parts = (loss.X[part] - loss.centre for part in pieces(*loss.X.shape))
        bend += (1 + max(float(np.einsum("ij,ij->i", p, p).max()) for p in parts)) / batch
    if len(loss.costs):
        bend *= float(loss.costs.max()) * (0.25 if loss.shape[0] == 1 else 0.5)
    return Pace(2 / max(bend + loss.penalty, 1e-300), direction[0])
