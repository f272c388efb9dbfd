"""One search among candidates on one set of splits, with or without early elimination."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.workflow.evaluate.folds import Fold, pooled_score
from mlstudio.workflow.evaluate.metrics import Metric, Undefined
from mlstudio.workflow.search.search_space import Space
from mlstudio.workflow.search.trials import Bench, Result, Trial

ROUNDS = 3
_FACTOR = 3
_FEWEST_ROWS = 1000


@dataclass(frozen=True)
class Standing:
    """What is known of a candidate. Its score took part in the choice, so it is optimistic."""

    score: float | None = None
    spread: float | None = None
    """The standard deviation over the folds."""
    seconds: float | None = None
    """The median of the fits, since the first may have had to load its code."""
    rounds: int = 0
    """How many it has finished."""
    dropped: bool = False
    failure: Message | None = None


def duration(seconds: float | None) -> Message:
    if seconds is None:
        return msg("–")
    if seconds >= 1:
        return msg("{n:,.1f} s", n=seconds)
    return (
        msg("{n:.1f} ms", n=1000 * seconds)
        if seconds < 0.01
        else msg("{n:.0f} ms", n=1000 * seconds)
    )


def fold_scores(metric: Metric, folds: list[Fold]) -> list[float] | None:
    """None if there is only one fold, or if one has no score."""
    try:
        return [metric(fold.outcome) for fold in folds] if len(folds) > 1 else None
    except Undefined:
        return None


def standing_of(metric: Metric, folds: list[Fold], repeats: int) -> Standing:
    try:
        score = pooled_score(metric, [fold.outcome for fold in folds], repeats)
    except Undefined as error:
        return Standing(failure=error.message)
    each = fold_scores(metric, folds)
    spread = None if each is None else float(np.std(each, ddof=1))
    return Standing(score, spread, float(np.median([fold.seconds for fold in folds])))


def ranked(standings: Sequence[Standing], metric: Metric) -> list[int]:
    """The candidates with a score, the best of those that got furthest first. Ties keep order."""
    sign = -1 if metric.more_is_better else 1
    scored = (
        (-s.rounds, sign * s.score, c) for c, s in enumerate(standings) if s.score is not None
    )
    return [candidate for *_, candidate in sorted(scored)]


class Race:
    """Successive halving (Jamieson and Talwalkar) for a random space; one full round for a grid.

    Each round keeps the best third, and gives them more of the folds and, on a large table, three
    times the rows. The settings that the search began with always stay, as the ones to beat.
    """

    def __init__(self, space: Space, bench: Bench, within: int | None, metric: Metric) -> None:
        self._space, self._within, self._metric = space, within, metric
        splits = bench.splits(within)
        self._n_splits = len(splits)
        self._n_rows = max((len(known) for known, _ in splits), default=0)
        self._repeats = bench.plan.repeats if within is None else 1
        self.n_rounds = ROUNDS if space.is_random else 1
        self._round = 0
        self.standings = [Standing()] * len(space.candidates)
        self._alive = list(range(len(space.candidates))) if splits else []
        self._folds: dict[int, dict[int, Fold]] = {candidate: {} for candidate in self._alive}

    @property
    def best(self) -> int | None:
        return next(iter(ranked(self.standings, self._metric)), None)

    def next_round(self) -> Iterator[tuple[int, Trial]]:
        """The trials that it takes, each with its candidate."""
        if self._round:
            self._eliminate()
        former_rows, self._round = self._rows(), self._round + 1
        for candidate in self._alive:
            if self._rows() != former_rows:
                self._folds[candidate] = {}
            estimator = self._space.configured(candidate)
            for split in range(len(self._folds[candidate]), self._splits_wanted()):
                shares = self._metric.needs_probabilities
                yield candidate, Trial(estimator, split, self._within, self._rows(), shares)
            self._score(candidate)

    def record(self, candidate: int, trial: Trial, result: Result) -> None:
        if isinstance(result, Message):
            self.standings[candidate] = Standing(failure=result)
        else:
            self._folds[candidate][trial.split] = result
            self._score(candidate)

    def _splits_wanted(self) -> int:
        return math.ceil(self._n_splits * self._round / self.n_rounds)

    def _rows(self) -> int:
        share = self._n_rows // _FACTOR ** (self.n_rounds - self._round)
        return min(self._n_rows, max(_FEWEST_ROWS, share))

    def _score(self, candidate: int) -> None:
        folds, is_last = self._folds[candidate], self._round == self.n_rounds
        if len(folds) == self._splits_wanted() and not self.standings[candidate].failure:
            in_order = [folds[split] for split in sorted(folds)]
            standing = standing_of(self._metric, in_order, self._repeats if is_last else 1)
            self.standings[candidate] = replace(standing, rounds=self._round)
            if is_last:
                folds.clear()

    def _eliminate(self) -> None:
        ranking = [c for c in ranked(self.standings, self._metric) if c in self._alive]
        staying = {0, *ranking[: max(2, math.ceil(len(self._alive) / _FACTOR))]} & {*ranking}
        for candidate in set(self._alive) - staying:
            self.standings[candidate] = replace(self.standings[candidate], dropped=True)
            self._folds[candidate].clear()
        self._alive = sorted(staying)
