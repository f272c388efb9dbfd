"""Tuning, with a score for the winner from rows that the search never saw."""

import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from typing import Any

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import report
from mlstudio.workflow.evaluate.folds import Fold, pooled_score, trivial_outcome
from mlstudio.workflow.evaluate.metrics import Metric, Undefined, metrics_for
from mlstudio.workflow.evaluate.schemes import Plan, Scheme
from mlstudio.workflow.search.race import Race, Standing, duration, ranked, standing_of
from mlstudio.workflow.search.search_space import Space, applies, setting, value_text
from mlstudio.workflow.search.trials import INNER_FOLDS, Runner, Trial, runner_for

_SECONDS_BETWEEN_UPDATES = 0.08
_MOST_SEARCHES_ONE_BY_ONE = 100
_FOLDS_INSTEAD = 10
_SHARE_OF_LAST_FITS = 0.05


@dataclass(frozen=True, eq=False)
class Tuning:
    """A search at one moment."""

    space: Space
    metric: Metric
    standings: Sequence[Standing]
    """One for each candidate."""
    method: Message
    """How ``score`` is taken."""
    notices: tuple[Message, ...] = ()
    best: int | None = None
    progress: float = 0
    searched: bool = False
    """Whether ``best`` is final."""
    score: float | None = None
    """Of the search as a whole, on rows that it never saw. It comes last."""
    spread: float | None = None
    baseline: float | None = None
    untuned: float | None = None
    """The score of the settings that the search began with, on the same rows."""
    metrics: Mapping[str, float] = field(default_factory=dict)
    """Like ``score``, by every metric that has a value."""
    model: Estimator | None = None
    """The winner fitted on all rows, if that was asked for."""

    @property
    def best_params(self) -> dict[str, Any]:
        return {} if self.best is None else dict(self.space.candidates[self.best])

    def table(self) -> tuple[list[Message], dict[int, list[Message | str]]]:
        """The titles, and a row for each candidate that has been tried, the best first."""
        space, text, rows = self.space, self.metric.text, {}
        failed = [c for c, standing in enumerate(self.standings) if standing.failure]
        for c in ranked(self.standings, self.metric) + failed:
            own, settled = self.standings[c], space.configured(c)
            cells: list[Message | str] = [
                value_text(setting(settled, name)) if applies(settled, name) else "–"
                for name in space.names
            ]
            note = msg("Dropped after round {n}", n=own.rounds) if own.dropped else ""
            note = msg("As it was") if not space.candidates[c] else note
            rest = text(own.spread), duration(own.seconds), own.failure or note
            rows[c] = [text(own.score), *cells, *rest]
        names = [msg("{name}", name=name) for name in space.names]
        return [msg("In the search"), *names, msg("Spread"), msg("Fit time"), msg("Note")], rows

    def to_json(self) -> dict[str, Any]:
        return {
            "algorithm": self.space.estimator.key,
            "metric": self.metric.name,
            "best_params": _plain(self.best_params),
            "score": self.score,
            "spread": self.spread,
            "baseline": self.baseline,
            "untuned": self.untuned,
            "metrics": dict(self.metrics),
            "method": str(self.method),
            "trials": [
                {
                    "params": _plain(settings),
                    "search_score": standing.score,
                    "spread": standing.spread,
                    "fit_seconds": standing.seconds,
                    "dropped": standing.dropped,
                    "error": standing.failure and str(standing.failure),
                }
                for settings, standing in zip(self.space.candidates, self.standings, strict=True)
            ],
            "notices": list(map(str, self.notices)),
        }

    def __repr__(self) -> str:
        return f"Tuning(best_params={self.best_params}, {self.metric.name}={self.score})"


def tunings(
    space: Space, plan: Plan, metric: Metric, scheduler: str | None = None, *, nested: bool = True
) -> Iterator[Tuning]:
    """Ever fuller results of nested cross-validation. The last is complete.

    The search that is shown picks the winner. Then the whole search is repeated within the training
    rows of each split, and its winner there predicts the held-out rows. With a single split, the
    search that is shown is already that one.
    """
    plan = _affordable(plan)
    if plan.data.y.min() == plan.data.y.max():
        plan.check(space.estimator)
    is_single = len(plan.splits) == 1
    how = (
        msg("Searched on the training rows alone")
        if is_single
        else msg("Searched anew in each fold")
    )
    method = msg("{how}. {description}.", how=how, description=plan.description)
    standings = [Standing()] * len(space.candidates)
    tuning = Tuning(space, metric, standings, method, plan.notices)
    yield tuning
    # A search within a split trains on fewer rows and folds than the one over the plan.
    share = 1 if is_single or not nested else 1 / INNER_FOLDS
    share *= 1 - _SHARE_OF_LAST_FITS
    with runner_for(plan, scheduler) as runner:
        shown = Race(space, runner.bench, 0 if is_single else None, metric)
        for done in _run([shown], runner):
            standings = list(shown.standings)
            tuning = replace(tuning, standings=standings, best=shown.best, progress=share * done)
            report(tuning.progress)
            yield tuning
        if shown.best is None:
            why = next((standing.failure for standing in standings if standing.failure), None)
            raise InputError(why or msg("There are too few training rows to search within them."))
        yield (tuning := replace(tuning, searched=True, notices=tuning.notices + _remarks(tuning)))
        if not nested:
            return
        races = [shown]
        if not is_single:
            races = [Race(space, runner.bench, i, metric) for i in range(len(plan.splits))]
            for done in _run(races, runner):
                report(progress := share + (1 - _SHARE_OF_LAST_FITS - share) * done)
                yield replace(tuning, progress=progress)
        yield _judged(tuning, races, runner)


def baseline_folds(plan: Plan) -> list[Fold]:
    return [Fold(split[1], trivial_outcome(plan.data, split), 0.0) for split in plan.splits]


def _affordable(plan: Plan) -> Plan:
    if plan.scheme.method != "loo" or len(plan.splits) <= _MOST_SEARCHES_ONE_BY_ONE:
        return plan
    folded = Plan.of(Scheme("folds", _FOLDS_INSTEAD, seed=plan.scheme.seed), plan.data)
    notice = msg(
        "Leave-one-out would take a search for each row; {k} folds are used.", k=_FOLDS_INSTEAD
    )
    return replace(folded, notices=(*plan.notices, notice))


def _run(races: Sequence[Race], runner: Runner) -> Iterator[float]:
    """Take the races through their rounds side by side, and tell now and then how far they are."""
    n_rounds, due = races[0].n_rounds, 0.0
    for round_ in range(n_rounds):
        entries = [(race, *entry) for race in races for entry in race.next_round()]
        with closing(runner.run([trial for *_, trial in entries])) as results:
            for count, (i, result) in enumerate(results, 1):
                race, candidate, trial = entries[i]
                race.record(candidate, trial, result)
                if time.perf_counter() > due:
                    yield (round_ + count / len(entries)) / n_rounds
                    due = time.perf_counter() + _SECONDS_BETWEEN_UPDATES
    yield 1


def _judged(tuning: Tuning, races: Sequence[Race], runner: Runner) -> Tuning:
    """A split within which nothing could be searched keeps the first settings."""
    space, plan, metric = tuning.space, runner.bench.plan, tuning.metric
    winners = [space.estimator if r.best is None else space.configured(r.best) for r in races]
    trials = [Trial(winner, i, probabilities=True) for i, winner in enumerate(winners)]
    trials += [replace(trial, estimator=space.estimator) for trial in trials]
    results = dict(runner.run(trials))
    tuned, untuned = (
        [fold for i in range(start, start + len(races)) if isinstance(fold := results[i], Fold)]
        for start in (0, len(races))
    )
    if len(tuned) < len(races):
        why = next(result for _, result in sorted(results.items()) if isinstance(result, Message))
        final = Standing(failure=why)
    else:
        final = standing_of(metric, tuned, plan.repeats)
    if final.failure:
        notice = msg("The winner cannot be scored on unseen rows. {why}", why=final.failure)
        return replace(tuning, progress=1, notices=(*tuning.notices, notice))
    metrics = {}
    for other in metrics_for(plan.data.problem):
        with suppress(Undefined):
            metrics[other.name] = pooled_score(other, [f.outcome for f in tuned], plan.repeats)
    before = standing_of(metric, untuned, plan.repeats) if len(untuned) == len(races) else None
    return replace(
        tuning,
        progress=1,
        score=final.score,
        spread=final.spread,
        baseline=standing_of(metric, baseline_folds(plan), plan.repeats).score,
        untuned=before.score if before else None,
        metrics=metrics,
        notices=tuple({str(n): n for n in (*tuning.notices, *tuned[0].notices)}.values()),
    )


def _remarks(tuning: Tuning) -> tuple[Message, ...]:
    failures = [standing.failure for standing in tuning.standings if standing.failure]
    template = "{n:# setting|# settings} could not be scored. {why}"
    return (msg(template, n=len(failures), why=failures[0]),) if failures else ()


def _plain(settings: Mapping[str, Any]) -> dict[str, Any]:
    simple = str | int | float | tuple | list | None
    return {n: v if isinstance(v, simple) else value_text(v) for n, v in settings.items()}
