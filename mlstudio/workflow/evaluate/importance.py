"""Permutation importance (Breiman): how much worse the held-out score is with a column shuffled."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.evaluate.arrivals import arrivals
from mlstudio.workflow.evaluate.folds import fit_fold, outcome_of, pooled_score, positive_class
from mlstudio.workflow.evaluate.metrics import Metric, Outcome
from mlstudio.workflow.evaluate.schemes import Plan

SHUFFLES = 5
_MOST_MODELS = 10
_MOST_ROWS = 5000


class Importance(NamedTuple):
    feature: str
    loss: float
    """How much worse the score gets. Near zero, or below, the model does without the feature."""
    spread: float
    """The standard deviation over the shuffles."""


def importances(estimator: Estimator, plan: Plan, metric: Metric) -> Iterator[list[Importance]]:
    """Ever more features, the most important first. A raw column is shuffled whole, within the
    held-out rows of each fold, and judged by that fold's model."""
    plan = plan.with_whole_folds()
    plan.check(estimator)
    data, splits = plan.data, plan.splits[: min(_MOST_MODELS, len(plan.splits) // plan.repeats)]
    fit = partial(fit_fold, estimator, data, probabilities=False, keep_model=True)
    *_, folds = arrivals(fit, [(known, held[:1]) for known, held in splits], data.X.nbytes)
    judges = [
        (fold.model, data.take(held).sample(_MOST_ROWS // len(splits)))
        for fold, (_, held) in zip(folds, splits, strict=True)
        if fold.model is not None and len(held) > 1
    ]
    if not judges:
        raise InputError(msg("The folds hold too few rows to shuffle."))

    def outcome(model: FittedModel, rows: Dataset) -> Outcome:
        wanted = metric.needs_probabilities
        return outcome_of(model, rows, probabilities=wanted, positive=positive_class(data))

    intact = pooled_score(metric, [outcome(*judge) for judge in judges])

    def importance(j: int) -> Importance:
        rng, losses = np.random.default_rng([plan.scheme.seed, j]), []
        copies = [(model, replace(rows, X=rows.X.copy())) for model, rows in judges]
        for _ in range(SHUFFLES):
            for _, rows in copies:
                rows.X[:, j] = rng.permutation(rows.X[:, j])
            score = pooled_score(metric, [outcome(*judge) for judge in copies])
            losses.append(intact - score if metric.more_is_better else score - intact)
        return Importance(
            data.features[j].name, float(np.mean(losses)), float(np.std(losses, ddof=1))
        )

    copied = sum(rows.X.nbytes for _, rows in judges)
    for found in arrivals(importance, range(len(data.features)), copied):
        yield sorted(found, key=lambda entry: -entry.loss)
