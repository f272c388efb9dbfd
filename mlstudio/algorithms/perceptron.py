"""Rosenblatt's perceptron."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import scaling
from mlstudio.algorithms.parts.calibration import UNCALIBRATED, fit_sharpness
from mlstudio.algorithms.parts.scored_base import LinearClassifier
from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.parameters import choice, flag, integer, number
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.kernels.arrays import Ints, Longs, Matrix
from mlstudio.kernels.perceptron import present
from mlstudio.models.linear import Linear

_FEWEST_JUDGED, _MOST_JUDGED = 100, 2000
_WORK_PER_CALL = 10_000_000
_CORRECTIONS_SHOWN = 20
_ROWS_SHOWN_ONE_BY_ONE = 200
_ROWS_OF_PATIENCE = 50_000
_PROGRESS = 0.98
"""An epoch makes progress if it has less than this share of the fewest mistakes so far."""


class _Units:
    """A threshold unit for each class, or one for two. A unit's bias is its last weight."""

    def __init__(self, data: Dataset, rate: float) -> None:
        self._data, self._rate = data, rate
        self.classes = np.flatnonzero(data.class_counts()).astype(np.int32)
        self.positives = self.classes[1:] if data.n_classes == 2 else self.classes
        self.weights = np.zeros((len(self.positives), data.X.shape[1] + 1))
        self.mistakes = np.zeros(len(self.positives), np.int64)
        self.rows_per_call = max(1, _WORK_PER_CALL // (self.weights.size + 50))
        judged = min(_MOST_JUDGED, max(_FEWEST_JUDGED, self.rows_per_call // 10))
        self.sample = sample_rows(len(data), judged)
        self.rows_shown = 0
        self._dated = np.zeros_like(self.weights)

    def _present(self, rows: Longs, rate: float) -> int:
        state = self.rows_shown, self.weights, self._dated, self.mistakes
        return present(self._data.X, self._data.y, self.positives, rows, rate, *state)

    def learn(self, rows: Longs) -> int:
        """Returns how many of the rows called for a correction."""
        wrong = self._present(rows, self._rate)
        self.rows_shown += len(rows)
        return wrong

    def mistake_rate(self) -> float:
        """The share of a sample of the rows that some unit now gets wrong."""
        return self._present(self.sample, 0.0) / len(self.sample)

    def average(self) -> Matrix:
        """The mean of the weights after each row that was shown."""
        return self.weights - self._dated / self.rows_shown

    def model(self, epochs: int) -> Linear:
        weights, bias = self.weights[:, :-1].copy(), self.weights[:, -1].copy()
        return Linear(self.classes, self._data.n_classes, UNCALIBRATED, weights, bias, epochs)

    def step(self, progress: float, epoch: int, note: Message) -> Step:
        metrics = {"mistake rate": self.mistake_rate()}
        return Step(progress, metrics, partial(self.model, epoch), note)


@dataclass(kw_only=True, eq=False, repr=False)
class Perceptron(LinearClassifier):
    """Nudges a flat boundary toward each row that it gets wrong.

    Rosenblatt's rule on McCulloch-Pitts threshold units, each class against the rest, from weights
    of zero. It ends after an epoch with no mistake. Where none comes the textbook's rule never
    ends; this one gives up, says so, and by default keeps the mean of all its weights.
    """

    key = "perceptron"
    title = "Perceptron"
    family = "Neural networks"

    eta0: float = number(
        1.0,
        low=1e-9,
        high=1e9,
        tune=(0.01, 10),
        log=True,
        label="Learning rate",
        help="The size of a correction. From weights of zero it only scales them.",
    )
    keep: str = choice(
        "average",
        {"average": "The average", "pocket": "The best", "last": "The last"},
        label="If it fails, keep",
        help="Which weights stay if the classes cannot be separated. The textbook keeps the last.",
    )
    max_iter: int = integer(
        1000,
        low=1,
        tune=(1, 1000),
        log=True,
        label="Most epochs",
        help="The most passes over the rows.",
    )
    shuffle: bool = flag(
        True, label="Shuffle the rows", help="Takes the rows in a new order in each epoch."
    )
    n_iter_no_change: int | str = integer(
        "auto",
        low=1,
        words={"auto": "Automatic"},
        label="Patience",
        help="Gives up after this many epochs without fewer mistakes. Automatic goes by the rows.",
        advanced=True,
    )
    scale: str = scaling()

    def train(self, data: Dataset, rng: Generator) -> Training[Linear]:
        units = _Units(data, float(self.eta0))
        patience = self.n_iter_no_change
        if isinstance(patience, str):
            patience = min(100, max(5, _ROWS_OF_PATIENCE // len(data)))
        pocket, lowest, fewest, stalled = units.weights.copy(), math.inf, math.inf, 0
        for epoch in range(1, self.max_iter + 1):
            progress = max(epoch / self.max_iter, epoch / (epoch + 2 * patience))
            units.mistakes[:] = 0
            order = rng.permutation(len(data)) if self.shuffle else np.arange(len(data))
            yield from _epoch(units, order, epoch, progress)
            mistakes = int(units.mistakes.sum())
            note = msg("Epoch {i:,}: {n:# correction|# corrections}", i=epoch, n=mistakes)
            yield (step := units.step(progress, epoch, note))
            if step.metrics["mistake rate"] < lowest:
                pocket, lowest = units.weights.copy(), step.metrics["mistake rate"]
            stalled = 0 if mistakes < _PROGRESS * fewest else stalled + 1
            fewest = min(fewest, mistakes)
            if not mistakes or stalled >= patience:
                break

        failed = units.mistakes > 0
        if failed.any():
            if self.keep == "average":
                units.weights[:] = np.where(failed[:, None], units.average(), units.weights)
            elif self.keep == "pocket":
                units.weights[:] = pocket
            yield units.step(1, epoch, msg("Gave up"))
            yield _failure(data, units.positives[failed], epoch, stalled >= patience)
        model = units.model(epoch)
        sharpness = fit_sharpness(model, data, units.sample, np.ones(data.n_classes))
        return replace(model, sharpness=sharpness)


def _epoch(units: _Units, order: Longs, epoch: int, progress: float) -> Iterator[Step]:
    """The first corrections are each a step of the film; after them, rows go by in bulk."""
    start, size = 0, units.rows_per_call
    if epoch == 1:
        corrections = 0
        while corrections < _CORRECTIONS_SHOWN and start < min(len(order), _ROWS_SHOWN_ONE_BY_ONE):
            start += 1
            if units.learn(order[start - 1 : start]):
                corrections += 1
                yield units.step(0, 0, msg("Correction {n}", n=corrections))
    for first in range(start, len(order), size):
        if first > start:
            yield Step(progress)
        units.learn(order[first : first + size])


def _failure(data: Dataset, classes: Ints, epochs: int, stalled: bool) -> Message:
    what = msg("the two classes")
    if data.n_classes > 2:
        what = msg("{names} from the rest", names=listing(data.target.classes[c] for c in classes))
    if not stalled:
        template = "The perceptron did not separate {what} in {n:# epoch|# epochs}; raise max_iter."
        return msg(template, what=what, n=epochs)
    return msg(
        "The perceptron cannot separate {what}: after {n:# epoch|# epochs} its mistakes no longer "
        "fall. They are probably not linearly separable; a multilayer perceptron can bend.",
        what=what,
        n=epochs,
    )
