"""Fitting one split. The training sees the training rows and nothing else."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message
from mlstudio.core.steps import finish
from mlstudio.core.tasks import current_task
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Problem
from mlstudio.kernels.arrays import Longs
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.evaluate.metrics import Metric, Outcome
from mlstudio.workflow.evaluate.schemes import Split

Train = Callable[[Dataset], FittedModel]


@dataclass(frozen=True, eq=False)
class Fold:
    rows: Longs
    """The held-out rows."""
    outcome: Outcome
    seconds: float
    """Spent in fitting, without compiling."""
    notices: tuple[Message, ...] = ()
    model: FittedModel | None = None
    """If it was asked for, and the training rows held more than one class."""


def fit_fold(
    estimator: Estimator,
    data: Dataset,
    split: Split,
    *,
    probabilities: bool = True,
    keep_model: bool = False,
    train: Train | None = None,
) -> Fold:
    """``train`` stands in for an unwatched run of the estimator's training."""
    known, held = data.take(split[0]), data.take(split[1])
    if data.problem == "classification" and known.y.min() == known.y.max():
        return Fold(split[1], trivial_outcome(data, split), 0.0)
    notices: list[Message] = []
    start = time.perf_counter() - current_task().seconds_compiling
    model = train(known) if train else finish(estimator.training(known), notices)
    seconds = max(0.0, time.perf_counter() - current_task().seconds_compiling - start)
    outcome = outcome_of(model, held, probabilities=probabilities, positive=positive_class(data))
    return Fold(split[1], outcome, seconds, tuple(notices), model if keep_model else None)


def outcome_of(
    model: FittedModel, rows: Dataset, *, probabilities: bool = True, positive: int | None = None
) -> Outcome:
    if rows.problem != "classification" or not probabilities:
        return Outcome(rows.y, model.predict(rows.X), None, positive)
    shares = model.probabilities(rows.X)
    return Outcome(rows.y, shares.argmax(axis=1).astype(np.int32), shares, positive)


def trivial_guess(problem: Problem, known: NDArray[Any], n_rows: int) -> NDArray[Any]:
    """The baseline: always the largest class, or always the mean, of the known answers."""
    is_class = problem == "classification"
    return np.full(n_rows, np.int32(np.bincount(known).argmax()) if is_class else known.mean())


def trivial_outcome(data: Dataset, split: Split) -> Outcome:
    """The baseline's probabilities are the shares of the classes in the training rows."""
    known, truth = data.y[split[0]], data.y[split[1]]
    guess = trivial_guess(data.problem, known, len(truth))
    if data.problem != "classification":
        return Outcome(truth, guess)
    shares = np.bincount(known, minlength=data.n_classes) / len(known)
    for_all = np.broadcast_to(shares, (len(truth), len(shares)))
    return Outcome(truth, guess, for_all, positive_class(data))


def positive_class(data: Dataset) -> int | None:
    """Of two classes, the one that sorts last, as in scikit-learn: 1, "yes", "true"."""
    if data.n_classes != 2:
        return None
    first, second = data.target.classes
    return int(str(first) < str(second) if isinstance(first, str) else first < second)  # type: ignore[operator]


def pooled_score(metric: Metric, outcomes: Sequence[Outcome], repeats: int = 1) -> float:
    """The metric over the held-out rows of all folds together; with repeats, the mean of those."""
    size = max(1, len(outcomes) // repeats)
    runs = (outcomes[start : start + size] for start in range(0, len(outcomes), size))
    return float(np.mean([metric(Outcome.joined(run)) for run in runs]))
