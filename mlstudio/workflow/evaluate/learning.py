"""Learning curves: the training and the held-out score over the number of training rows."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from numbers import Real
from typing import Any, NamedTuple

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.evaluate.arrivals import arrivals
from mlstudio.workflow.evaluate.folds import (
    fit_fold,
    outcome_of,
    pooled_score,
    positive_class,
    trivial_outcome,
)
from mlstudio.workflow.evaluate.metrics import Metric, Outcome, Undefined
from mlstudio.workflow.evaluate.schemes import Plan

SHARES = (0.05, 0.1, 0.2, 0.3, 0.45, 0.6, 0.8, 1.0)
_MOST_SIZES = 100
_MOST_TRAINING_ROWS_SCORED = 5000

_Trial = tuple[Outcome, Outcome, int] | Message
"""The training and the held-out outcome and the number of training rows, or why there are none."""


class Point(NamedTuple):
    rows: int
    """The training rows of a fold, on average."""
    training: float
    validation: float
    spread: float | None
    """The standard deviation of the validation score over the folds, if there are several."""


@dataclass(frozen=True, eq=False)
class LearningCurve:
    metric: Metric
    method: Message
    points: Sequence[Point]
    notices: Sequence[Message]

    @property
    def sizes(self) -> list[int]:
        return [point.rows for point in self.points]

    @property
    def training(self) -> list[float]:
        return [point.training for point in self.points]

    @property
    def validation(self) -> list[float]:
        return [point.validation for point in self.points]

    def to_json(self) -> dict[str, Any]:
        points = [point._asdict() for point in self.points]
        return {"metric": self.metric.name, "method": str(self.method), "points": points}


def learning_curves(
    estimator: Estimator, plan: Plan, metric: Metric, sizes: Sequence[float] | None = None
) -> Iterator[LearningCurve]:
    """Ever longer curves. A size is a share of each fold's training rows up to 1, and a number of
    rows above. Smaller sets lie within larger ones; all are scored on the same held-out rows."""
    plan = plan.with_whole_folds()
    plan.check(estimator)
    data, n_splits, wanted = plan.data, len(plan.splits), metric.needs_probabilities
    steps, orders = _counts(plan, sizes), [_order(plan, known) for known, _ in plan.splits]

    def trial(item: tuple[int, int]) -> _Trial:
        index, count = item
        known, held = np.sort(orders[index][:count]), plan.splits[index][1]
        try:
            fold = fit_fold(estimator, data, (known, held), probabilities=wanted, keep_model=True)
        except InputError as error:
            return error.message
        if fold.model is None:
            return trivial_outcome(data, (known, known)), fold.outcome, count
        seen = data.take(np.sort(orders[index][: min(count, _MOST_TRAINING_ROWS_SCORED)]))
        own = outcome_of(fold.model, seen, probabilities=wanted, positive=positive_class(data))
        return own, fold.outcome, count

    items = [item for counts in steps for item in enumerate(counts)]
    points, notices, n_done = list[Point](), list[Message](), 0
    for trials in arrivals(trial, items, data.X.nbytes):
        for step in range(n_done, len(trials) // n_splits):
            n_done += 1
            try:
                own = trials[step * n_splits : n_done * n_splits]
                points.append(_point(metric, own, plan.repeats))
            except InputError as error:
                if n_done == len(steps) and not points:
                    raise
                template = "No score with {n:# training row|# training rows}. {why}"
                notices.append(msg(template, n=round(np.mean(steps[step])), why=error.message))
        if points:
            yield LearningCurve(metric, plan.description, tuple(points), tuple(notices))


def _counts(plan: Plan, sizes: Sequence[float] | None) -> list[tuple[int, ...]]:
    """For each distinct size, from the smallest, how many rows each fold trains on."""
    available = [len(known) for known, _ in plan.splits]
    given = SHARES if sizes is None else list(sizes) if np.ndim(sizes) == 1 else []
    if not 0 < len(given) <= _MOST_SIZES or not all(isinstance(s, Real) and s > 0 for s in given):
        template = "Give 1 to {most} sizes, each a share up to 1 or a number of rows."
        raise InputError(msg(template, most=_MOST_SIZES))
    if max(given) > max(available):
        template = "A fold has at most {most:,} training rows, not {n:,}."
        raise InputError(msg(template, most=max(available), n=max(given)))
    least = max(2, plan.data.n_classes)
    steps = {
        tuple(min(n, max(least, round(size * n if size <= 1 else size))) for n in available)
        for size in given
    }
    by_mean = {round(np.mean(counts)): counts for counts in sorted(steps, key=sum)}
    return list(by_mean.values())


def _order(plan: Plan, known: Longs) -> Longs:
    """Training rows in the order in which they are added: in time the latest first, and otherwise
    at random, with every class there from the start and in proportion."""
    rows = np.random.default_rng(plan.scheme.seed).permutation(known)
    if plan.scheme.method == "time" and plan.keys is not None:
        return rows[np.argsort(-plan.keys[rows], kind="stable")]
    if plan.data.problem != "classification":
        return rows
    labels = plan.data.y[rows].astype(np.uint16)
    counts, turn = np.bincount(labels), np.empty(len(rows))
    within = np.arange(len(rows)) - np.repeat(np.cumsum(counts) - counts, counts)
    turn[np.argsort(labels, kind="stable")] = within / np.repeat(counts, counts)
    return rows[np.argsort(turn, kind="stable")]


def _point(metric: Metric, trials: Sequence[_Trial], repeats: int) -> Point:
    done = [trial for trial in trials if not isinstance(trial, Message)]
    if len(done) < len(trials):
        raise InputError(next(trial for trial in trials if isinstance(trial, Message)))
    seen, held, counts = zip(*done, strict=True)
    each = []
    for outcome in held:
        try:
            each.append(metric(outcome))
        except Undefined:
            continue
    return Point(
        round(np.mean(counts)),
        pooled_score(metric, seen, repeats),
        pooled_score(metric, held, repeats),
        float(np.std(each, ddof=1)) if len(each) > 1 else None,
    )
