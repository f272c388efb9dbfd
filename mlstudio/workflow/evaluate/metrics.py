"""The scores of held-out predictions, by name. They are defined as in scikit-learn."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import Problem
from mlstudio.kernels.arrays import Bools, Longs, Matrix, Vector
from mlstudio.models.scores import score_of

_LEAST_PROBABILITY = float(np.finfo(float).eps)


class Undefined(InputError):
    """These rows give the metric no value. The message says why."""


@dataclass(frozen=True, eq=False)
class Outcome:
    """The right answers of some rows, and what a model said of them."""

    truth: NDArray[Any]
    predicted: NDArray[Any]
    probabilities: Matrix | None = None
    """A column for each class."""
    positive: int | None = None
    """The class that precision, recall and F1 are about. None averages over the classes."""

    @classmethod
    def joined(cls, parts: Sequence["Outcome"]) -> "Outcome":
        shares = [part.probabilities for part in parts if part.probabilities is not None]
        return cls(
            np.concatenate([part.truth for part in parts]),
            np.concatenate([part.predicted for part in parts]),
            np.concatenate(shares) if len(shares) == len(parts) else None,
            parts[0].positive,
        )

    @cached_property
    def tallies(self) -> tuple[Longs, Longs, Longs]:
        """For each class: the rows rightly given to it, those in it, and those given to it."""
        size = 1 + max(self.truth.max(), self.predicted.max(), self.positive or 0)
        hits = self.truth[self.truth == self.predicted]
        right, actual, given = (
            np.bincount(labels, minlength=size) for labels in (hits, self.truth, self.predicted)
        )
        return right, actual, given

    def shares(self) -> Matrix:
        if self.probabilities is None:
            raise Undefined(msg("These predictions come without probabilities."))
        return self.probabilities


@dataclass(frozen=True)
class Metric:
    name: str
    title: Message
    problem: Problem
    compute: Callable[[Outcome], float]
    help: Message
    more_is_better: bool = True
    is_share: bool = False
    """Whether it reads best as a percentage."""
    needs_probabilities: bool = False

    def __call__(self, outcome: Outcome) -> float:
        """A finite number, or else it raises :class:`Undefined`."""
        with np.errstate(over="ignore", invalid="ignore"):
            value = float(self.compute(outcome))
        if not np.isfinite(value):
            raise Undefined(msg("Some predictions are too large, or are not numbers."))
        return value

    def about(self, positive: int | None) -> "Metric":
        """The metric with this positive class, whichever the outcomes name."""
        return replace(self, compute=lambda given: self.compute(replace(given, positive=positive)))

    def text(self, value: float | None) -> str:
        """A score, a spread or a difference, to read."""
        if value is None:
            return "–"
        if self.is_share:
            return f"{value:z.1%}"
        if abs(value) >= 1e12 or (self.name in ("rmse", "mae") and abs(value) < 1000):
            return f"{value:.4g}"
        return f"{value:z,.{0 if abs(value) >= 1000 else 3}f}"


def _balanced_accuracy(outcome: Outcome) -> float:
    right, actual, _ = outcome.tallies
    return (right[actual > 0] / actual[actual > 0]).mean()


def _class_ratio(outcome: Outcome, above: Longs, below: Longs, why_not: Message) -> float:
    """In the mean over the classes that occur, one with nothing below the line counts as 0."""
    if outcome.positive is not None:
        if not below[outcome.positive]:
            raise Undefined(why_not)
        return above[outcome.positive] / below[outcome.positive]
    _, actual, given = outcome.tallies
    return (above / np.maximum(below, 1))[actual + given > 0].mean()


def _precision(outcome: Outcome) -> float:
    right, _, given = outcome.tallies
    return _class_ratio(outcome, right, given, msg("The positive class is never predicted."))


def _recall(outcome: Outcome) -> float:
    right, actual, _ = outcome.tallies
    return _class_ratio(outcome, right, actual, msg("No held-out row is of the positive class."))


def _f1(outcome: Outcome) -> float:
    right, actual, given = outcome.tallies
    why_not = msg("The positive class is neither held out nor predicted.")
    return _class_ratio(outcome, 2 * right, actual + given, why_not)


def area_under_roc(is_member: Bools, scores: Vector) -> float:
    """The chance that a member outscores another row; a tie counts half (Mann and Whitney)."""
    checkpoint()
    members, others = np.sort(scores[is_member]), np.sort(scores[~is_member])
    beaten = sum(np.searchsorted(others, members, side).sum() for side in ("left", "right"))
    return beaten / (2 * len(members) * len(others))


def _auc(outcome: Outcome) -> float:
    shares, present = outcome.shares(), np.flatnonzero(outcome.tallies[1])
    if len(present) < 2:
        raise Undefined(msg("The held-out rows are all of one class, so none can be ranked."))
    classes = present if outcome.positive is None else [outcome.positive]
    return float(np.mean([area_under_roc(outcome.truth == c, shares[:, c]) for c in classes]))


def _log_loss(outcome: Outcome) -> float:
    own = outcome.shares()[np.arange(len(outcome.truth)), outcome.truth]
    return -np.log(own.clip(_LEAST_PROBABILITY, 1 - _LEAST_PROBABILITY)).mean()


def _r2(outcome: Outcome) -> float:
    if outcome.truth.min() == outcome.truth.max():
        raise Undefined(msg("The held-out values do not vary, so there is nothing to explain."))
    return score_of("regression", outcome.truth, outcome.predicted)


_ALL = (
    Metric(
        "accuracy",
        msg("Accuracy"),
        "classification",
        lambda outcome: score_of("classification", outcome.truth, outcome.predicted),
        msg("The share of rows that are predicted rightly."),
        is_share=True,
    ),
    Metric(
        "balanced_accuracy",
        msg("Balanced accuracy"),
        "classification",
        _balanced_accuracy,
        msg("The mean of each class's recall, so that small classes count as much as large ones."),
        is_share=True,
    ),
    Metric(
        "precision",
        msg("Precision"),
        "classification",
        _precision,
        msg("Of the rows given to a class, the share that belong to it."),
        is_share=True,
    ),
    Metric(
        "recall",
        msg("Recall"),
        "classification",
        _recall,
        msg("Of the rows of a class, the share that are found."),
        is_share=True,
    ),
    Metric(
        "f1",
        msg("F1"),
        "classification",
        _f1,
        msg("The harmonic mean of precision and recall."),
        is_share=True,
    ),
    Metric(
        "auc",
        msg("AUC"),
        "classification",
        _auc,
        msg("The chance that a row of a class is ranked above a row that is not of it."),
        needs_probabilities=True,
    ),
    Metric(
        "log_loss",
        msg("Log loss"),
        "classification",
        _log_loss,
        msg("How surprised the model is by the right answers. Less is better."),
        more_is_better=False,
        needs_probabilities=True,
    ),
    Metric(
        "r2",
        msg("R²"),
        "regression",
        _r2,
        msg("The share of the target's variance that the predictions explain."),
    ),
    Metric(
        "rmse",
        msg("RMSE"),
        "regression",
        lambda outcome: np.sqrt(np.square(outcome.truth - outcome.predicted).mean()),
        msg("The root of the mean squared error, in the target's units. Less is better."),
        more_is_better=False,
    ),
    Metric(
        "mae",
        msg("MAE"),
        "regression",
        lambda outcome: np.abs(outcome.truth - outcome.predicted).mean(),
        msg("The mean size of the errors, in the target's units. Less is better."),
        more_is_better=False,
    ),
)
METRICS = {metric.name: metric for metric in _ALL}


def metrics_for(problem: Problem) -> list[Metric]:
    """The first is the headline's."""
    return [metric for metric in _ALL if metric.problem == problem]


def metric_named(name: str | None, problem: Problem) -> Metric:
    """With no name, accuracy or R²."""
    known = {metric.name: metric for metric in metrics_for(problem)}
    if name is None:
        return next(iter(known.values()))
    if name not in known:
        hint = suggestion(str(name), known)
        template = "There is no metric '{name}' for this target; {hint}"
        raise InputError(msg(template, name=name, hint=hint))
    return known[name]
