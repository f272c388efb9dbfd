"""Every suitable algorithm on the same splits, quick ones first, within a time budget."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Literal

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import report
from mlstudio.data.schema import Problem
from mlstudio.workflow.evaluate.folds import Fold
from mlstudio.workflow.evaluate.metrics import Metric, metric_named
from mlstudio.workflow.evaluate.schemes import Plan
from mlstudio.workflow.history import seeded
from mlstudio.workflow.search.paired_test import LEVEL, Evidence, p_value, score_of_choosing
from mlstudio.workflow.search.race import standing_of
from mlstudio.workflow.search.search_space import changes_text
from mlstudio.workflow.search.trials import Runner, Trial, runner_for
from mlstudio.workflow.search.tuning import baseline_folds

BUDGET_SECONDS = 60.0
_QUICK_FIRST = (
    *("bayes", "linear", "logistic", "id3", "c45", "linear-svm", "cart", "perceptron", "lvq"),
    *("schapire", "adaboost", "knn", "mlp", "bagging", "forest", "svm", "genetic"),
)
_SHARE_FOR_ONE = 0.5
"""Of the time that is left, so that a slow algorithm does not starve those after it."""

Status = Literal["waiting", "done", "failed", "unsuitable", "out of time"]


@dataclass(frozen=True, eq=False)
class Entry:
    estimator: Estimator | None
    """None is the trivial baseline."""
    status: Status = "waiting"
    score: float | None = None
    spread: float | None = None
    seconds: float | None = None
    """Of one fit."""
    p_value: float | None = None
    """Of the difference from the leader."""
    reason: Message | None = None
    """Why there is no score."""
    evidence: Evidence | None = None

    @property
    def key(self) -> str:
        return self.estimator.key if self.estimator else "baseline"

    @property
    def title(self) -> Message:
        if self.estimator is None:
            return msg("Trivial baseline")
        title, changed = Message(self.estimator.title), changes_text(self.estimator)
        return msg("{title} ({how})", title=title, how=changed) if changed else title


@dataclass(frozen=True, eq=False)
class Leaderboard:
    """A comparison at one moment."""

    metric: Metric
    entries: tuple[Entry, ...]
    """The best first. Those without a score follow in the order of their turns."""
    method: Message
    notices: tuple[Message, ...] = ()
    score: float | None = None
    """What to expect of taking the leader, without the luck of being the best of many."""
    headline_score: float | None = None
    """The same as accuracy or R²."""

    @property
    def progress(self) -> float:
        return sum(entry.status != "waiting" for entry in self.entries) / len(self.entries)

    @property
    def best(self) -> Estimator | None:
        """The algorithm with the best score, unfitted."""
        return next((e.estimator for e in self.entries if e.estimator and e.status == "done"), None)

    @property
    def summary(self) -> Message:
        if self.score is None:
            return msg("{how}.", how=self.method)
        template = "{how}. The best of many is partly luck; without that, expect {score}."
        return msg(template, how=self.method, score=self.metric.text(self.score))

    def may_be_best(self, entry: Entry) -> bool:
        """Whether it leads, or trails by no more than noise."""
        return entry.status == "done" and (entry.p_value is None or entry.p_value >= LEVEL)

    def verdict(self, entry: Entry) -> Message:
        if entry.status != "done":
            return entry.reason or msg("Waiting…")
        if entry is self.entries[0]:
            return msg("Best")
        if entry.p_value is None:
            return msg("Too few rows to tell")
        shown = msg("p < 0.001") if entry.p_value < 0.001 else msg("p = {p:.2g}", p=entry.p_value)
        if not self.may_be_best(entry):
            return msg("Worse ({p})", p=shown)
        return msg("Within noise ({p})", p=shown)

    def to_json(self) -> dict[str, Any]:
        return {
            "metric": self.metric.name,
            "method": str(self.method),
            "best": self.best and self.best.key,
            "score": self.score,
            "leaderboard": [
                {
                    "algorithm": entry.key,
                    "title": str(entry.title),
                    "status": entry.status,
                    "score": entry.score,
                    "spread": entry.spread,
                    "fit_seconds": entry.seconds,
                    "p_value": entry.p_value,
                    "verdict": str(self.verdict(entry)),
                }
                for entry in self.entries
            ],
            "notices": list(map(str, self.notices)),
        }

    def __repr__(self) -> str:
        scores = {str(e.title): e.score and round(e.score, 4) for e in self.entries}
        return f"Leaderboard({self.metric.name}: {scores})"


def all_algorithms(problem: Problem, seed: int = 0) -> list[Estimator]:
    """With their default settings."""
    return [kind(random_state=seed) for kind in ALGORITHMS if kind.problem == problem]


def leaderboards(
    estimators: Iterable[Estimator],
    plan: Plan,
    metric: Metric,
    budget: float | None = BUDGET_SECONDS,
    scheduler: str | None = None,
) -> Iterator[Leaderboard]:
    """A new leaderboard whenever an algorithm is through. The last is complete.

    ``budget`` is in seconds. Compiling does not count.
    """
    if budget is not None and not (isinstance(budget, Real) and budget > 0):
        raise InputError(msg("The time budget must be above 0 seconds, not {n}.", n=budget))
    entries = [_admitted(seeded(estimator), plan) for estimator in sorted(estimators, key=_turn)]
    if not entries:
        raise InputError(msg("There are no algorithms to compare."))
    if entries[0].reason and all(entry.reason for entry in entries):
        raise InputError(entries[0].reason)
    entries.append(_scored(Entry(None), baseline_folds(plan), plan, metric))
    board = Leaderboard(metric, tuple(entries), plan.description, plan.notices)
    with runner_for(plan, scheduler) as runner:
        yield replace(board, entries=_ranked(entries, plan, metric))
        waiting = [i for i, entry in enumerate(entries) if entry.status == "waiting"]
        turns = [waiting] if runner.is_remote else [[i] for i in waiting]
        for turn in turns:
            left = (math.inf if budget is None else budget) - runner.seconds
            until = runner.seconds + left * (1 if turn is turns[-1] else _SHARE_FOR_ONE)
            for i, entry in _run({i: entries[i] for i in turn}, runner, metric, until):
                entries[i] = entry
                board = replace(board, entries=_ranked(entries, plan, metric))
                report(board.progress)
                yield board
    outcomes = [e.evidence.outcome for e in entries if e.evidence and e.estimator]
    if len(outcomes) > 1:
        headline = metric_named(None, plan.data.problem)
        scores = {m.name: score_of_choosing(m, metric, outcomes) for m in {metric, headline}}
        yield replace(board, score=scores[metric.name], headline_score=scores[headline.name])


def _turn(estimator: Estimator) -> int:
    known = estimator.key in _QUICK_FIRST
    return _QUICK_FIRST.index(estimator.key) if known else len(_QUICK_FIRST) // 2


def _admitted(estimator: Estimator, plan: Plan) -> Entry:
    try:
        if estimator.problem != plan.data.problem:
            raise InputError(msg("It does not predict this kind of target."))
        plan.check(estimator)
    except InputError as error:
        return Entry(estimator, "unsuitable", reason=error.message)
    return Entry(estimator)


def _run(
    entries: dict[int, Entry], runner: Runner, metric: Metric, until: float
) -> Iterator[tuple[int, Entry]]:
    """Each entry once its fate is known."""
    plan, shares = runner.bench.plan, metric.needs_probabilities
    pairs = [
        (i, Trial(entry.estimator, split, probabilities=shares))
        for i, entry in entries.items()
        for split in range(len(plan.splits))
        if entry.estimator
    ]
    open_: dict[int, dict[int, Fold]] = {i: {} for i in entries}
    with closing(runner.run([trial for _, trial in pairs], until)) as results:
        for position, result in results:
            i, trial = pairs[position]
            if i in open_ and isinstance(result, Message):
                del open_[i]
                yield i, replace(entries[i], status="failed", reason=result)
            elif i in open_ and isinstance(result, Fold):
                open_[i][trial.split] = result
                if len(open_[i]) == len(plan.splits):
                    folds = [fold for _, fold in sorted(open_.pop(i).items())]
                    yield i, _scored(entries[i], folds, plan, metric)
            if not open_:
                break
    for i in open_:
        yield i, replace(entries[i], status="out of time", reason=msg("Out of time"))


def _scored(entry: Entry, folds: list[Fold], plan: Plan, metric: Metric) -> Entry:
    standing = standing_of(metric, folds, plan.repeats)
    if standing.failure:
        return replace(entry, status="failed", reason=standing.failure)
    seconds = standing.seconds if entry.estimator else None
    evidence = Evidence.of(metric, folds, plan)
    return Entry(
        entry.estimator, "done", standing.score, standing.spread, seconds, evidence=evidence
    )


def _ranked(entries: Sequence[Entry], plan: Plan, metric: Metric) -> tuple[Entry, ...]:
    """A tie goes to the baseline, and then to the algorithm whose turn came first."""
    sign = -1 if metric.more_is_better else 1
    scored = sorted(
        (entry for entry in entries if entry.evidence),
        key=lambda entry: (sign * (entry.score or 0), entry.estimator is not None),
    )
    for place, entry in enumerate(scored[1:], 1):
        assert entry.evidence is not None and scored[0].evidence is not None
        scored[place] = replace(entry, p_value=p_value(scored[0].evidence, entry.evidence, plan))
    rest = sorted((e for e in entries if not e.evidence), key=lambda e: e.status == "unsuitable")
    return (*scored, *rest)
