"""Whether two algorithms differ on the same held-out rows by more than chance."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Bools, Vector
from mlstudio.workflow.evaluate.folds import Fold
from mlstudio.workflow.evaluate.metrics import Metric, Outcome, Undefined
from mlstudio.workflow.evaluate.schemes import Plan
from mlstudio.workflow.search.race import fold_scores

LEVEL = 0.05
_GROUPS = 20
_PARTS = 5


@dataclass(frozen=True, eq=False)
class Evidence:
    """How one algorithm's score varies. Either array is None where the metric has no value."""

    by_fold: Vector | None
    by_rows: Vector | None
    """The jackknife's pseudo-values, from leaving out groups of held-out rows."""
    outcome: Outcome
    """Of one pass over the rows."""

    @classmethod
    def of(cls, metric: Metric, folds: list[Fold], plan: Plan) -> Self:
        outcome = Outcome.joined([fold.outcome for fold in folds[: len(folds) // plan.repeats]])
        each = None if plan.scheme.method == "loo" else fold_scores(metric, folds)
        return cls(None if each is None else np.array(each), _jackknife(metric, outcome), outcome)


def p_value(one: Evidence, other: Evidence, plan: Plan) -> float | None:
    """The larger of two paired t-tests' two-sided p, so a difference has to pass both.

    Over the folds it is Nadeau and Bengio's corrected test, whose variance allows for the overlap
    of the training rows. Over the rows it is the jackknife's, which also serves a single split.
    """
    found = []
    if one.by_fold is not None and other.by_fold is not None:
        overlap = float(np.mean([len(held) / len(known) for known, held in plan.splits]))
        found.append(_t_test(one.by_fold - other.by_fold, overlap))
    if one.by_rows is not None and other.by_rows is not None:
        found.append(_t_test(one.by_rows - other.by_rows, 0))
    return max(found, default=None)


def score_of_choosing(metric: Metric, by: Metric, outcomes: Sequence[Outcome]) -> float | None:
    """The best of many scores is partly luck. Here each part of the held-out rows is predicted by
    the algorithm that is best, ``by`` a metric, on the other parts."""
    choose, parts = max if by.more_is_better else min, []
    try:
        for part in _groups(len(outcomes[0].truth), _PARTS):
            parts.append(_rows(choose(outcomes, key=lambda o: by(_rows(o, ~part))), part))
        return metric(Outcome.joined(parts)) if parts else None
    except Undefined:
        return None


def _t_test(differences: Vector, overlap: float) -> float:
    from scipy.special import stdtr

    mean, count = abs(differences.mean()), len(differences)
    error = np.sqrt(differences.var(ddof=1) * (1 / count + overlap))
    return float(2 * stdtr(count - 1, -mean / error) if error else not mean)


def _jackknife(metric: Metric, outcome: Outcome) -> Vector | None:
    try:
        groups = _groups(len(outcome.truth), _GROUPS)
        without = np.array([metric(_rows(outcome, ~group)) for group in groups])
    except Undefined:
        return None
    return len(without) * metric(outcome) - (len(without) - 1) * without if len(without) else None


def _groups(n_rows: int, most: int) -> Iterator[Bools]:
    """Always the same random groups; none of a single row."""
    places = np.random.default_rng(0).permutation(n_rows) % most
    for group in range(min(most, n_rows) if n_rows > 1 else 0):
        checkpoint()
        yield places == group


def _rows(outcome: Outcome, rows: Any) -> Outcome:
    shares = None if outcome.probabilities is None else outcome.probabilities[rows]
    return Outcome(outcome.truth[rows], outcome.predicted[rows], shares, outcome.positive)
