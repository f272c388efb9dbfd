"""Bagging: models of bootstrap samples, which vote or are averaged."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Classifier, Estimator, Regressor
from mlstudio.algorithms.parts.ensemble_base import (
    EnsembleLearner,
    Members,
    RunningScore,
    WithBase,
    base_choice,
    draw_seeds,
    member_count,
)
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.core.parameters import choice, flag
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.kernels.team import parallel_map, team
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Ensemble, outputs_of
from mlstudio.models.tree import Tree

_ROWS_IN_A_BATCH = 400_000
_MOST_TURNS = 10


def bootstrap(n_rows: int, seed: int) -> Vector:
    """How often each row comes up in as many draws as there are rows."""
    draws = np.random.default_rng(seed).integers(n_rows, size=n_rows)
    return np.bincount(draws, minlength=n_rows).astype(float)


def voting_choice() -> Any:
    return choice(
        "soft",
        {"soft": "Mean probability", "hard": "Majority"},
        label="Vote",
        help="Whether a member shares its vote by its probabilities, or gives it to one class.",
        advanced=True,
    )


def out_of_bag_flag() -> Any:
    help_ = "Judges each row by the members that did not see it. Off saves that time."
    return flag(True, label="Out-of-bag score", help=help_, advanced=True)


class Bagger(EnsembleLearner):
    n_estimators: int
    oob_score: bool

    def bag(
        self, data: Dataset, fit: Callable[[Vector, int], Model], rng: Generator
    ) -> Training[Ensemble]:
        """Fit each member on a bootstrap sample, and judge it on the rows that are not in it.

        Members are trained side by side, each from a seed of its own, and join in order.
        """
        hard = getattr(self, "voting", "soft") == "hard"
        seeds, votes = draw_seeds(rng, self.n_estimators), np.ones(self.n_estimators)
        members: list[Model] = []
        out_of_bag = RunningScore(data)
        loss_name = "out-of-bag error" if data.n_classes else "out-of-bag squared error"

        def trained(seed: int) -> tuple[Model, Ints, Matrix | None]:
            counts = bootstrap(len(data), seed)
            member, unseen = fit(counts, seed), np.flatnonzero(counts == 0).astype(np.int32)
            if not (len(unseen) and self.oob_score):
                return member, unseen, None
            return member, unseen, outputs_of(member, data.X, data.n_classes, hard, unseen)

        def first(n: int) -> Ensemble:
            return Ensemble(tuple(members[:n]), votes[:n], data.n_classes, hard, seeds=seeds[:n])

        batch = team.size
        while (done := len(members)) < self.n_estimators:
            for member, unseen, outputs in parallel_map(
                trained, seeds[done : done + batch].tolist()
            ):
                members.append(member)
                if outputs is not None:
                    out_of_bag.add(unseen, outputs)
                n = len(members)
                note = msg("{n:# member|# members}", n=n)
                metrics = {loss_name: out_of_bag.loss()} if self.oob_score else {"members": n}
                yield Step(n / len(seeds), metrics, partial(first, n), note)
            if isinstance(member, Tree):
                _require_room(member, self.n_estimators - len(members))
                batch = team.size * max(1, min(_MOST_TURNS, _ROWS_IN_A_BATCH // len(data)))
        return replace(first(len(members)), out_of_bag=out_of_bag.score())

    @property
    def oob_score_(self) -> float:
        """Accuracy or R² of the training rows, each judged by the members that did not see it."""
        score = self._learned.out_of_bag
        return np.nan if score is None else score


def _require_room(tree: Tree, n_more: int) -> None:
    size = tree.links.nbytes + tree.values.nbytes + 3 * tree.weight.nbytes
    purpose = msg("Keeping {n:,} more trees", n=n_more)
    require_memory(size * n_more, purpose, msg("use fewer trees, or more rows per leaf"))


class _Bagging(WithBase, Bagger):
    key = "bagging"
    title = "Bagging"

    def base(self) -> Estimator:
        """Averaging does what pruning would, so CART is grown in full."""
        base = super().base()
        return base.set_params(pruning="none") if self.estimator == "cart" else base

    def train(self, data: Dataset, rng: Generator) -> Training[Ensemble]:
        members = Members(self.base(), data)
        model = yield from self.bag(data, members.fit, rng)
        yield from members.notices()
        return model


@dataclass(eq=False, repr=False)
class BaggingClassifier(_Bagging, Classifier):
    """Lets models vote that were each trained on a random sample of the rows.

    Breiman's bagging. A sample has as many rows as the table, drawn with replacement.
    """

    estimator: Any = base_choice("classification")
    n_estimators: int = member_count(25, 100)
    voting: str = voting_choice()
    oob_score: bool = out_of_bag_flag()


@dataclass(eq=False, repr=False)
class BaggingRegressor(_Bagging, Regressor):
    """Averages models that were each trained on a random sample of the rows.

    Breiman's bagging. A sample has as many rows as the table, drawn with replacement.
    """

    estimator: Any = base_choice("regression")
    n_estimators: int = member_count(25, 100)
    oob_score: bool = out_of_bag_flag()
