"""The single models inside the model on screen: itself, or the members of an ensemble."""

from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from mlstudio.algorithms.forest import RandomForestClassifier, RandomForestRegressor
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.kernels.arrays import Vector
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Boosted, Ensemble
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.ensemble_working import EnsembleWorking
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_sheet import Sheet
from mlstudio.workflow.explain.tree_working import TreeWorking
from mlstudio.workflow.picture.scene import Spotlight

Address = tuple[int, ...]
"""A member's position, after those of the triplets around it."""


def learners_of(model: Model, address: Address = ()) -> Iterator[tuple[Address, Model]]:
    """In the order in which they were trained."""
    if isinstance(model, Ensemble) and (model.subsets or not address):
        for i, member in enumerate(model.members):
            yield from learners_of(member, (*address, i))
    else:
        yield address, model


def has_trees(model: Model) -> bool:
    return isinstance(next(learners_of(model))[1], Tree)


def name_of(address: Address) -> str:
    return ".".join(str(i + 1) for i in address)


@dataclass(frozen=True, eq=False)
class Member:
    """One learner of an ensemble, with what it was trained on."""

    number: int
    total: int
    address: Address
    working: EnsembleWorking
    """Of the ensemble that holds it directly."""

    @cached_property
    def model(self) -> FittedModel:
        return self.working.member(self.address[-1])

    @cached_property
    def counts(self) -> Vector:
        counts = self.working.counts(self.address[-1])
        assert counts is not None, "the window trains its models, so they know their samples"
        return counts

    @cached_property
    def spotlight(self) -> Spotlight:
        """Its own picture. Rows that it never saw fade, and those that count more are larger."""
        ensemble = self.working.ensemble
        by_weight = isinstance(ensemble, Boosted) and ensemble.seeds is None
        rows = None if by_weight else np.flatnonzero(self.counts)
        return Spotlight(rows, model=self.model, weights=None if ensemble.subsets else self.counts)


def member_of(subject: Subject, wanted: int | None) -> Member | None:
    """With no wish, the newest member while the film runs, and the first at its end."""
    model = subject.model
    if not isinstance(model.learned, Ensemble):
        return None
    addresses = [address for address, _ in learners_of(model.learned)]
    if wanted is None:
        wanted = 0 if model.finished else len(addresses)
    number = min(wanted, len(addresses) - 1)
    is_forest = isinstance(subject.estimator, RandomForestClassifier | RandomForestRegressor)
    working = EnsembleWorking(model, subject.data, drawn_features=is_forest)
    for i in addresses[number][:-1]:
        working = EnsembleWorking(working.member(i), subject.data)
    return Member(number, len(addresses), addresses[number], working)


def sheet_of(subject: Subject, member: Member | None, *, with_pruned: bool) -> Sheet:
    """The tree on screen, or the member's."""
    if member is None:
        working = TreeWorking.of(subject.model, subject.data)
        return Sheet(working, subject.model, with_pruned=with_pruned)
    inside = member.working.inside(member.address[-1], member.counts)
    if not isinstance(inside, TreeWorking):
        raise InputError(msg("This member is no tree."))
    return Sheet(inside, member.model, with_pruned=with_pruned)
