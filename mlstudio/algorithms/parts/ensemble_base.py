"""What the ensembles share: a base algorithm, members made from it, and a running score."""

from dataclasses import replace
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.cart import binary_growth
from mlstudio.algorithms.parts.nesting import Nesting, Titles
from mlstudio.algorithms.parts.tree_base import TreeLearner, identifier_notices
from mlstudio.algorithms.parts.tree_growing import grow
from mlstudio.algorithms.parts.tree_sorting import SortedRows
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import choice, integer
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Problem
from mlstudio.kernels import ensemble_votes
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Ensemble, Preprocessed
from mlstudio.models.tree import Tree

FAMILY = "Ensembles"
_MOST_NOTICES = 3


def base_choice(problem: Problem, default: str = "cart", **first: str) -> Any:
    return choice(
        default,
        Titles(problem, lambda algorithm: algorithm.family != FAMILY, **first),
        also=(Estimator,),
        label="Base learner",
        help="The algorithm of the members. Code may give an estimator with its own settings.",
    )


def member_count(default: int, most: int, label: str = "Members") -> Any:
    help_ = "How many models are trained and combined."
    return integer(default, low=1, high=100_000, tune=(1, most), log=True, label=label, help=help_)


def draw_seeds(rng: np.random.Generator, n: int) -> Any:
    return rng.integers(2**32, size=n)


class EnsembleLearner(Estimator):
    family = FAMILY
    native = True

    @property
    def estimators_(self) -> tuple[Model, ...]:
        return self._learned.members

    @property
    def feature_importances_(self) -> Vector:
        """The mean over the members, by their votes. Only trees have importances."""
        learned: Ensemble = self._learned
        if (importances := learned.importances()) is None:
            raise AttributeError("feature_importances_ needs members that are trees")
        return importances


class WithBase(Nesting, EnsembleLearner):
    """An ensemble whose members are made by ``estimator``."""


class Members:
    """Trains a base algorithm on samples of one table. Trees share one sorting of its rows."""

    def __init__(self, base: Estimator, data: Dataset) -> None:
        self._base, self._data = base, data
        self._notices: dict[str, Message] = {}
        self.takes_weights = (
            isinstance(base, TreeLearner)
            and base.impute == "auto"
            and base.prunes_by_training_rows(data)
        )
        self._sorted: SortedRows | None = None
        if isinstance(base, TreeLearner) and self.takes_weights:
            self._sorted = SortedRows(data, by_target_too=base.growth(data).median)

    def fit(self, counts: Vector, seed: int) -> Model:
        """A member that saw each row so many times. Only trees take fractions."""
        base, data = self._base, self._data
        if isinstance(base, TreeLearner) and self._sorted:
            return base.fit_weighted(self._sorted, counts)
        sample = data.take(np.repeat(np.arange(len(data)), counts.astype(np.intp)))
        if data.n_classes and sample.y.min() == sample.y.max():
            return _lone_leaf(sample)
        notices: list[Message] = []
        fitted = finish(replace(base, random_state=int(seed)).training(sample), notices)
        self._notices.update((notice.template, notice) for notice in notices)
        if base.native and base.impute == "auto" and getattr(base, "scale", "none") == "none":
            return fitted.learned
        return Preprocessed(fitted.encoding, fitted.learned)

    def notices(self) -> list[Message]:
        """One of each kind that a member gave."""
        kinds = sorted(self._notices)[:_MOST_NOTICES]
        given = [msg("In a member: {notice}", notice=self._notices[kind]) for kind in kinds]
        return [*identifier_notices(self._data), *given] if self._sorted else given


def _lone_leaf(sample: Dataset) -> Tree:
    """All that can be learned from rows of one class."""
    return grow(SortedRows(sample.sample(1)), binary_growth("gini", 1), 0)


class RunningScore:
    """The loss of the members so far, where each has judged some of the rows."""

    def __init__(self, data: Dataset) -> None:
        self._y, self._squared = data.y.astype(float), not data.n_classes
        self._sums = np.zeros((len(data), max(1, data.n_classes)))
        self._counts, self._losses = np.zeros(len(data), np.int32), np.zeros(len(data))

    def add(self, rows: Ints, outputs: Matrix) -> None:
        arrays = self._sums, self._counts, self._losses
        ensemble_votes.book(rows, outputs, self._y, self._squared, *arrays)

    def loss(self) -> float:
        """The error rate or mean squared error of the rows judged."""
        return float(self._losses.sum() / max(1, np.count_nonzero(self._counts)))

    def score(self) -> float | None:
        """Their accuracy or R², if there is one."""
        if not self._counts.any():
            return None
        spread = float(self._y[self._counts > 0].var()) if self._squared else 1.0
        return 1 - self.loss() / spread if spread else None
