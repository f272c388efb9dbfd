"""Schapire's boosting by triplets."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, field
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Classifier
from mlstudio.algorithms.parts.ensemble_base import Members, WithBase, base_choice, draw_seeds
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import integer, number
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Ints
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Ensemble

_ROWS_FOR_THE_CURVE = 5000
_FEWEST_ROWS = 10
_VOTES = {1: np.ones(1), 2: np.array([1.0, 0.0]), 3: np.ones(3)}
"""The second learner has no say until there is a third to settle their differences."""

Whole = Callable[[Model], Model]
"""Puts a model that is in the making into the triplets around it."""


@dataclass(eq=False, repr=False)
class SchapireBoostClassifier(WithBase, Classifier):
    """Lets three models vote, of which the second and third learn what the first gets wrong.

    Schapire's boosting, as in Kubat's book. The first learner sees a random subset; the second, a
    subset on which the first is right half the time; the third, rows on which the two disagree.
    If the second or third subset cannot be formed, the first learner stands alone.
    """

    key = "schapire"
    title = "Schapire's boosting"

    estimator: Any = base_choice("classification")
    _: KW_ONLY
    depth: int = integer(
        1,
        low=1,
        high=6,
        tune=(1, 4),
        label="Levels",
        help="With each further level, every member is itself a triplet.",
    )
    subset_size: float = number(
        0.7,
        low=0,
        above=True,
        high=1,
        tune=(0.1, 1.0),
        label="Subset share",
        help="The largest share of a triplet's rows that one member sees.",
    )

    def train(self, data: Dataset, rng: Generator) -> Training[Ensemble]:
        members = Members(self.base(), data)
        boosting = _Boosting(data, members, self.subset_size, 3.0**-self.depth, rng)
        everyone = np.arange(len(data), dtype=np.int32)
        model = yield from boosting.triplet(everyone, self.depth, lambda model: model)
        if len(model.members) == 1:
            yield boosting.reason
        yield from members.notices()
        return model


@dataclass
class _Boosting:
    data: Dataset
    members: Members
    share: float
    stride: float
    """The progress that one learner makes."""
    rng: Generator
    progress: float = 0.0
    reason: Message = field(init=False)
    """Why the last triplet that is incomplete is so."""

    def __post_init__(self) -> None:
        self._watched = self.data.sample(_ROWS_FOR_THE_CURVE)

    def triplet(self, rows: Ints, depth: int, whole: Whole) -> Training[Ensemble]:
        learners: list[Model] = []
        subsets: list[Ints] = []
        size = min(len(rows), max(_FEWEST_ROWS, round(self.share * len(rows))))
        own = self.data if len(rows) == len(self.data) else self.data.take(rows)

        def vote(*members: Model) -> Ensemble:
            n = len(members)
            return Ensemble(members, _VOTES[n], own.n_classes, True, subsets=tuple(subsets[:n]))

        def learn(subset: Ints, note: Message) -> Training[Ints]:
            subsets.append(np.sort(subset))
            if depth > 1:
                member: Model = yield from self.triplet(
                    subsets[-1], depth - 1, lambda part: whole(vote(*learners, part))
                )
            else:
                counts = np.bincount(subset, minlength=len(self.data)).astype(float)
                member = self.members.fit(counts, draw_seeds(self.rng, 1)[0])
                self.progress = min(1.0, self.progress + self.stride)
                yield self._step(whole(vote(*learners, member)), note)
            learners.append(member)
            return member.predict(own.X)

        def alone(reason: Message) -> Training[Ensemble]:
            self.reason = msg("The first learner stands alone: {reason}.", reason=reason)
            yield self._step(whole(vote(learners[0])), self.reason)
            return vote(learners[0])

        first = yield from learn(self._some(rows, size), msg("A random subset"))
        right, wrong = rows[first == own.y], rows[first != own.y]
        if not len(wrong):
            return (yield from alone(msg("it makes no error for a second one to learn from")))
        if not len(right):
            return (yield from alone(msg("it is never right, so no subset is half right")))
        half = min(len(right), len(wrong), max(1, size // 2))
        halves = np.r_[self._some(right, half), self._some(wrong, half)]
        second = yield from learn(halves, msg("A subset on which the first is right half the time"))
        if not len(disputed := rows[first != second]):
            return (yield from alone(msg("the second agrees with it on every row")))
        yield from learn(self._some(disputed, size), msg("The rows on which the two disagree"))
        return vote(*learners)

    def _some(self, rows: Ints, most: int) -> Ints:
        return self.rng.choice(rows, min(most, len(rows)), replace=False, shuffle=False)

    def _step(self, model: Model, note: Message) -> Step:
        error = float(np.mean(model.predict(self._watched.X) != self._watched.y))
        return Step(self.progress, {"training error": error}, lambda: model, note)
