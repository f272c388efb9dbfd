"""An algorithm judged on the splits of a plan: every metric, with its spread and its baseline."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.data.schema import Label
from mlstudio.kernels.arrays import Longs, Matrix
from mlstudio.workflow.evaluate import class_curves
from mlstudio.workflow.evaluate.arrivals import arrivals
from mlstudio.workflow.evaluate.folds import (
    Fold,
    fit_fold,
    pooled_score,
    positive_class,
    trivial_outcome,
)
from mlstudio.workflow.evaluate.importance import Importance
from mlstudio.workflow.evaluate.metrics import Metric, Outcome, Undefined, metrics_for
from mlstudio.workflow.evaluate.schemes import Plan

_MOST_FOLD_NOTICES = 5


@dataclass(frozen=True)
class Score:
    """A figure that cannot be computed is None, and ``note`` says why."""

    value: float | None
    """Over the held-out rows of all folds together."""
    spread: float | None
    """The standard deviation over the folds."""
    baseline: float | None
    folds: tuple[float | None, ...]
    note: Message | None = None


@dataclass(frozen=True, eq=False, repr=False)
class Evaluation:
    """The folds so far. Figures are worked out when they are first asked for."""

    estimator: Estimator
    plan: Plan
    folds: Sequence[Fold]
    positive: int | None
    """The class that precision, recall, F1 and AUC are about. None averages over the classes."""
    importances: Sequence[Importance] = ()
    """Filled in only on request."""

    @property
    def finished(self) -> bool:
        return len(self.folds) == len(self.plan.splits)

    @property
    def classes(self) -> tuple[Label, ...]:
        return self.plan.data.target.classes

    def about(self, label: Label | None) -> Self:
        """The same predictions with another positive class; None for the mean over the classes."""
        return replace(self, positive=None if label is None else class_named(label, self.classes))

    @cached_property
    def scores(self) -> dict[str, Score]:
        data, size = self.plan.data, len(self.plan.splits) // self.plan.repeats
        count = len(self.folds) // size * size or len(self.folds)  # Whole repeats, if any.
        own = [fold.outcome for fold in self.folds[:count]]
        trivial = [trivial_outcome(data, split) for split in self.plan.splits[:count]]
        own, trivial = (
            [replace(o, positive=self.positive) for o in part] for part in (own, trivial)
        )
        by_fold = own if self.plan.scheme.method != "loo" else []
        own, trivial = (
            [Outcome.joined(part[i : i + size]) for i in range(0, count, size)]
            for part in (own, trivial)
        )
        return {m.name: _score(m, own, trivial, by_fold) for m in metrics_for(data.problem)}

    @property
    def metrics(self) -> dict[str, float | None]:
        return {name: score.value for name, score in self.scores.items()}

    @cached_property
    def _first_round(self) -> Sequence[Fold]:
        return self.folds[: len(self.plan.splits) // self.plan.repeats]

    @cached_property
    def outcome(self) -> Outcome:
        """Each held-out row once: with repeats, from the first."""
        return Outcome.joined([fold.outcome for fold in self._first_round])

    @cached_property
    def held(self) -> Longs:
        """Where the rows of ``outcome`` are in the plan's data."""
        return np.concatenate([fold.rows for fold in self._first_round])

    @cached_property
    def rows(self) -> Longs:
        """Where the rows of ``outcome`` are in the table, or in the test file; from 0."""
        places = self.plan.data.table_rows
        rows = self.held if places is None else places[self.held]
        return np.where(rows < 0, -1 - rows, rows)

    @property
    def truth(self) -> NDArray[Any]:
        return self._labels(self.outcome.truth)

    @property
    def predicted(self) -> NDArray[Any]:
        return self._labels(self.outcome.predicted)

    @property
    def probabilities(self) -> Matrix | None:
        return self.outcome.probabilities

    @cached_property
    def confusion(self) -> Longs:
        """A row for each true class, and a column for each predicted one."""
        n, outcome = len(self._need_classes()), self.outcome
        return np.bincount(outcome.truth * n + outcome.predicted, minlength=n * n).reshape(n, n)

    def roc_curve(self, label: Label | None = None) -> class_curves.Curve:
        return class_curves.roc(self.outcome, self._one_class(label))

    def precision_recall_curve(self, label: Label | None = None) -> class_curves.Curve:
        return class_curves.precision_recall(self.outcome, self._one_class(label))

    def calibration_curve(self, label: Label | None = None) -> class_curves.Curve:
        return class_curves.calibration(self.outcome, self._one_class(label))

    @cached_property
    def notices(self) -> tuple[Message, ...]:
        """The plan's, then the first few different ones from training."""
        own = {str(notice): notice for fold in self.folds for notice in fold.notices}
        template = "In training a fold: {notice}"
        told = (msg(template, notice=notice) for notice in list(own.values())[:_MOST_FOLD_NOTICES])
        return (*self.plan.notices, *told)

    @property
    def baseline(self) -> Message:
        if self.classes:
            return msg("The baseline always predicts the largest class of the training rows.")
        return msg("The baseline always predicts the mean of the training rows.")

    @property
    def focus(self) -> Message:
        if self.positive is None:
            return msg("Precision, recall, F1 and AUC are means over the classes.")
        label = self.classes[self.positive]
        return msg("Precision, recall, F1 and AUC are for the class '{label}'.", label=label)

    def remarks(self) -> list[Message]:
        """Why figures are missing, with the metrics that share a reason named together."""
        titles: dict[str, tuple[Message, Message]] = {}
        for metric in metrics_for(self.plan.data.problem):
            if note := self.scores[metric.name].note:
                before, names = titles.get(str(note)), metric.title
                titles[str(note)] = msg("{a}, {b}", a=before[0], b=names) if before else names, note
        remarks = [msg("{names}: {note}", names=names, note=why) for names, why in titles.values()]
        if self.plan.scheme.method == "loo":
            remarks.append(msg("Each fold is a single row, so there is no spread over folds."))
            if self.classes:
                remarks.append(msg("Leaving a row out makes its class rarer, which can lower AUC."))
        elif len(self.plan.splits) == 1:
            remarks.append(msg("There is one split, so there is no spread over folds."))
        return remarks

    def to_json(self) -> dict[str, Any]:
        data, scores = self.plan.data, self.scores
        result: dict[str, Any] = {
            "algorithm": self.estimator.key,
            "target": data.target.name,
            "problem": data.problem,
            "features": [feature.name for feature in data.features],
            "scheme": self.plan.scheme.to_json(),
            "method": str(self.plan.description),
            "rows": len(data),
            "scored_rows": len(self.held),
            "metrics": self.metrics,
            "spread": {name: score.spread for name, score in scores.items()},
            "baseline": {name: score.baseline for name, score in scores.items()},
            "folds": {name: list(score.folds) for name, score in scores.items()},
            "notes": {name: str(score.note) for name, score in scores.items() if score.note},
            "fit_seconds": sum(fold.seconds for fold in self.folds),
            "notices": [str(notice) for notice in self.notices],
        }
        if self.classes:
            result["classes"], result["confusion"] = list(self.classes), self.confusion.tolist()
            result["positive"] = None if self.positive is None else self.classes[self.positive]
        if self.importances:
            result["importances"] = [entry._asdict() for entry in self.importances]
        return result

    def __repr__(self) -> str:
        figures = (f"{name}={v:.4g}" for name, v in self.metrics.items() if v is not None)
        return f"Evaluation({self.plan.description}: {', '.join(figures)})"

    def _labels(self, values: NDArray[Any]) -> NDArray[Any]:
        return np.array(self.classes)[values] if self.classes else values

    def _need_classes(self) -> tuple[Label, ...]:
        if not self.classes:
            raise InputError(msg("That is for classes, and the target holds numbers."))
        return self.classes

    def _one_class(self, label: Label | None) -> int:
        classes = self._need_classes()
        if label is not None:
            return class_named(label, classes)
        if self.positive is None:
            raise InputError(msg("Name the class to set against the others."))
        return self.positive


def class_named(label: Label, classes: tuple[Label, ...]) -> int:
    if not classes:
        raise InputError(msg("The target holds numbers, so it has no positive class."))
    spelled = [str(known) for known in classes]
    if label not in classes and str(label) not in spelled:
        hint = suggestion(str(label), spelled)
        raise InputError(msg("There is no class '{label}'; {hint}", label=label, hint=hint))
    return classes.index(label) if label in classes else spelled.index(str(label))


def evaluations(
    estimator: Estimator, plan: Plan, positive: Label | None = None
) -> Iterator[Evaluation]:
    """Ever fuller results. The last is complete."""
    data = plan.data
    code = positive_class(data) if positive is None else class_named(positive, data.target.classes)
    plan.check(estimator)
    for folds in arrivals(partial(fit_fold, estimator, data), plan.splits, data.X.nbytes):
        yield Evaluation(estimator, plan, folds, code)


def _attempt(metric: Metric, *runs: Outcome) -> tuple[float | None, Message | None]:
    try:
        return pooled_score(metric, runs, len(runs)), None
    except Undefined as error:
        return None, error.message


def _score(
    metric: Metric, runs: list[Outcome], trivial: list[Outcome], folds: list[Outcome]
) -> Score:
    value, note = _attempt(metric, *runs)
    baseline, no_baseline = _attempt(metric, *trivial)
    if metric.name == "auc" and baseline is not None:
        baseline = 0.5  # A constant ranks nothing, though it differs a little from fold to fold.
    each = [_attempt(metric, fold) for fold in folds]
    known = [score for score, _ in each if score is not None]
    spread = float(np.std(known, ddof=1)) if len(known) > 1 else None
    if note is None and len(known) < len(each):
        template = "{n:# fold has|# folds have} no score to count in the spread. {why}"
        note = msg(template, n=len(each) - len(known), why=next(why for _, why in each if why))
    if note is None and no_baseline:
        never = msg("It never predicts the positive class.")
        why = never if metric.name in ("precision", "f1") else no_baseline
        note = msg("The baseline has no score. {why}", why=why)
    return Score(value, spread, baseline, tuple(score for score, _ in each), note)
