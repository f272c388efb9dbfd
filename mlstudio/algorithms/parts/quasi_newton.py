"""Minimising the log loss by L-BFGS, started from measured curvature."""

from collections import deque
from collections.abc import Callable
from functools import partial
from typing import Any

import numpy as np

from mlstudio.algorithms.parts.linear_loss import LinearLoss, weights_and_bias
from mlstudio.algorithms.parts.moments import products
from mlstudio.core.messages import msg
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import pieces
from mlstudio.kernels import gram
from mlstudio.kernels.arrays import Bools, Matrix, Vector
from mlstudio.models.scored import linear_values, softmax

_MEMORY = 12
_SMALL_TABLE = 20_000
"""Up to this many cells, the first steps are cut short so that there is something to watch."""
_SHORT_STEPS = 6
_USUAL_STEPS = 4
_WIDEST = 600
_MOST_ENTRIES = 4_000_000
_STRIDE = 12
_ROWS_PER_WEIGHT = 40

History = deque[tuple[Matrix, Matrix, float]]
"""The latest steps, the changes of the gradient along them, and the products of the two."""


class _Curvature:
    """Each plane's own block of the Hessian, from a sample of the rows.

    With two classes that is the whole Hessian. On a very wide table it is only a diagonal. Either
    way it takes out the units of the columns, which are what slows plain L-BFGS.
    """

    def __init__(self, loss: LinearLoss) -> None:
        n_planes, size = loss.shape
        self._loss = loss
        self._whole = size <= _WIDEST and n_planes * size**2 <= _MOST_ENTRIES
        fewest = max(2000, min(_ROWS_PER_WEIGHT * size, 2_000_000 // size))
        self._sample = loss.on_sample(fewest if self._whole else 500)
        self._squares, self._unseen = _mean_squares(loss, self._sample.X)
        self._penalties = np.append(np.full(size - 1, loss.penalty), 0.0)
        self.units = np.sqrt(self._squares + self._penalties)
        evaluating = size * (n_planes + 4) / 6 + 4 * n_planes
        self._rows_per_pass = len(loss.X) * evaluating / (n_planes * (size**2 / 24 + 80))
        """How many rows can be measured in the time that one evaluation of the loss takes."""

    @property
    def passes(self) -> float:
        return len(self._sample.X) / self._rows_per_pass

    def afford(self, passes: int) -> None:
        """A fit that has taken so many evaluations may spend as much again on a larger sample."""
        if self._whole and (rows := int(passes * self._rows_per_pass)) > 2 * len(self._sample.X):
            self._sample = self._loss.on_sample(rows if rows < len(self._loss.X) / 4 else 4 * rows)

    def measure(self, planes: Matrix) -> None:
        loss, X = self._loss, self._sample.X
        scores = linear_values(X, *weights_and_bias(planes, loss.centre))
        if len(planes) == 1:
            odds = np.exp(-np.minimum(np.abs(scores), 50))
            bends = odds / (1 + odds) ** 2
        else:
            shares = softmax(scores, 1.0, np.arange(len(planes), dtype=np.int32), len(planes))
            bends = shares * (1 - shares)
        bends = (bends.T + 1e-12) * (loss.costs[self._sample.labels] / len(X))
        typical = bends.sum(axis=1, keepdims=True) * self._squares
        if not self._whole:
            self._factors = typical + self._penalties
            return
        roots = np.sqrt(bends, order="C")
        self._factors = np.array([products(X, loss.centre, roots=own) for own in roots])
        if not loss.has_bias:
            self._factors[:, -1, :-1] = 0
        # A rare category may be all but missing from the sample, so each column gets some credit.
        missed = 1 - len(X) / len(loss.X)
        credit = 1e-10 + missed * np.where(self._unseen, 1.0, 1 / len(X))
        np.einsum("kjj->kj", self._factors)[:] += self._penalties + credit * typical
        gram.factorise(self._factors, 1e-12)

    def divide(self, gradient: Matrix) -> Matrix:
        if self._whole:
            gram.substitute(self._factors, step := gradient.copy())
        else:
            step = gradient / self._factors
        # Adding one plane to all changes no probability, and the best planes add up to zero.
        return step - step.mean(axis=0) if len(step) > 1 else step


def _mean_squares(loss: LinearLoss, some: Matrix) -> tuple[Vector, Bools]:
    """Of each column and of the bias's, and which columns vary only outside these rows."""
    rows = some - loss.centre
    squares = np.append(np.einsum("ij,ij->j", rows, rows) / len(rows), 1.0)
    unseen = np.append((some == some[0]).all(axis=0) & (len(some) < len(loss.X)), False)
    if len(columns := np.flatnonzero(unseen)):
        parts = (loss.X[part][:, columns] - loss.centre[columns] for part in pieces(*loss.X.shape))
        squares[columns] = sum(np.einsum("ij,ij->j", p, p) for p in parts) / len(loss.X)
    return np.where(squares > 1e-300, squares, 1.0), unseen


def minimise(
    loss: LinearLoss, tol: float, max_iter: int, model: Callable[[Matrix, int], Any]
) -> Training[tuple[Matrix, int]]:
    """Returns the planes and the number of steps.

    L-BFGS with a backtracking line search. In place of the usual multiple of the identity it starts
    from :class:`_Curvature`; where that is exact, this is Newton's method. On a large table the
    first steps read only some of the rows.
    """
    curvature, planes = _Curvature(loss), _priors(loss)
    history: History = deque(maxlen=_MEMORY)
    short_steps = _SHORT_STEPS if loss.X.size <= _SMALL_TABLE else 0
    is_large = loss.counts.min() >= _STRIDE * max(500, 10 * loss.shape[1])
    round_ = due = 0
    for stride in (_STRIDE, 1) if is_large else (1,):
        value, gradient = loss(planes, stride)
        if not round_:
            yield Step(0.0, {"loss": value}, partial(model, planes, 0), msg("The class shares"))
        enough = tol if stride == 1 else max(tol, 0.2 * (stride / len(loss.X)) ** 0.5)
        while np.abs(gradient / curvature.units).max() > enough:
            if round_ == max_iter:
                yield msg("The fit stopped before it converged; raise max_iter or lower C.")
                return planes, round_
            if round_ >= due:
                curvature.afford(round_ - _USUAL_STEPS)
                curvature.measure(planes)
                if len(planes) == 1:
                    history.clear()
                due = round_ + 1 + int(max(curvature.passes / 2, (round_ - short_steps) / 3))
            share = min(1.0, (round_ + 1) / (short_steps + 1))
            direction = -share * _newton_step(gradient, history, curvature)
            if not (
                found := _search(partial(loss, stride=stride), planes, value, gradient, direction)
            ):
                if not history:
                    break  # Rounding hides any further gain.
                history.clear()
                due = round_
                continue
            step, change = found[0] - planes, found[2] - gradient
            if (bend := _dot(step, change)) > 0:
                history.append((step, change, bend))
            (planes, value, gradient), round_ = found, round_ + 1
            note = msg("Step {i}", i=round_)
            progress = max(round_ / max_iter, round_ / (round_ + 8))
            yield Step(progress, {"loss": value}, partial(model, planes, round_), note)
    return planes, round_


def _priors(loss: LinearLoss) -> Matrix:
    """The best planes with no weights."""
    planes, logs = np.zeros(loss.shape), np.log(loss.counts * loss.costs)
    if loss.has_bias:
        planes[:, -1] = logs - logs.mean() if len(planes) > 1 else logs[1] - logs[0]
    return planes


def _dot(a: Matrix, b: Matrix) -> float:
    return float(np.einsum("kj,kj", a, b))


def _newton_step(gradient: Matrix, history: History, curvature: _Curvature) -> Matrix:
    """Nocedal's two-loop recursion."""
    rest, shares = gradient, []
    for step, change, bend in reversed(history):
        shares.append(_dot(step, rest) / bend)
        rest = rest - shares[-1] * change
    result = curvature.divide(rest)
    if history:
        _, change, bend = history[-1]
        result *= bend / (_dot(change, curvature.divide(change)) or bend)
    for step, change, bend in history:
        result += (shares.pop() - _dot(change, result) / bend) * step
    return result


def _search(
    loss: Callable[[Matrix], tuple[float, Matrix]],
    planes: Matrix,
    value: float,
    gradient: Matrix,
    direction: Matrix,
) -> tuple[Matrix, float, Matrix] | None:
    """The first point along the direction that lowers the loss enough, by Armijo's rule."""
    slope, length = _dot(gradient, direction), 1.0
    while -slope * length > 1e-16 * value and length > 1e-30:
        trial = planes + length * direction
        new_value, new_gradient = loss(trial)
        if new_value < value + 1e-4 * length * slope:
            return trial, new_value, new_gradient
        lowest = -slope * length / (2 * (new_value - value - slope * length))
        length *= min(0.5, lowest) if lowest > 0.1 else 0.1
    return None
