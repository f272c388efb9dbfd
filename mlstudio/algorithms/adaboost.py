"""AdaBoost."""

import math
from collections.abc import Callable, Iterator
from dataclasses import KW_ONLY, dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.algorithms.base import Classifier, Estimator
from mlstudio.algorithms.cart import CARTClassifier
from mlstudio.algorithms.parts.ensemble_base import (
    Members,
    RunningScore,
    WithBase,
    base_choice,
    draw_seeds,
    member_count,
)
from mlstudio.algorithms.parts.tree_base import depth_limit, identifier_notices
from mlstudio.algorithms.parts.tree_growing import CRITERIA, grow
from mlstudio.algorithms.parts.tree_sorting import SortedRows
from mlstudio.core.messages import msg
from mlstudio.core.parameters import choice, number
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Bools, Matrix, Vector
from mlstudio.kernels.tree_frontier import Growth
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Boosted, one_hot
from mlstudio.models.tree import rounded

_SMALL_TREE = "auto"
_DEEPEST = 10
_DRAWS = 10
"""How often a round draws a new sample, while its learner is no better than chance."""
_NO_WEIGHT = 1e-9
_ROUNDING = 1e-10


def reweighted(weights: Vector, wrong: Bools, growth: float) -> Vector:
    """The wrong rows gain on the others by exp(growth). Weights are 1 on average."""
    weights = weights * np.array([math.exp(-growth), 1]).take(wrong)
    return weights * (len(weights) / weights.sum())


def drawn(weights: Vector, seed: int) -> Vector:
    """How often each row comes up in as many draws by weight as there are rows."""
    n = len(weights)
    return np.random.default_rng(seed).multinomial(n, weights / n).astype(float)


@dataclass(eq=False, repr=False)
class AdaBoostClassifier(WithBase, Classifier):
    """Trains weak models in turn, each on rows weighted toward the mistakes of those before.

    Freund and Schapire's AdaBoost, and SAMME for more than two classes. It ends early at a learner
    that makes no error, or at one that is no better than chance.
    """

    key = "adaboost"
    title = "AdaBoost"

    estimator: Any = base_choice("classification", _SMALL_TREE, auto="Stump or tree")
    _: KW_ONLY
    n_estimators: int = member_count(100, 300, "Rounds")
    max_depth: int | str = depth_limit(
        "auto",
        words={"auto": "Automatic"},
        help="Automatic gives stumps for two classes, and deeper trees for more.",
        when={"estimator": (_SMALL_TREE,)},
    )
    sampling: str = choice(
        "reweight",
        {"reweight": "Reweighting", "resample": "Resampling"},
        label="Weights by",
        help="Whether a learner is told the weights, or gets rows drawn by them.",
    )
    learning_rate: float = number(
        1.0,
        low=0,
        above=True,
        high=2,
        tune=(0.05, 1.5),
        log=True,
        label="Learning rate",
        help="Scales each learner's vote, and with it the growth of the weights.",
        advanced=True,
    )
    criterion: str = choice(
        "gini",
        {"gini": "Gini", "entropy": "Entropy", "error": "Weighted error"},
        label="Split by",
        help="What the small trees lower. The books use the weighted error.",
        advanced=True,
        when={"estimator": (_SMALL_TREE,)},
    )

    def base(self) -> Estimator:
        return CARTClassifier() if self.estimator == _SMALL_TREE else super().base()

    def train(self, data: Dataset, rng: Generator) -> Training[Boosted]:
        n, n_present = len(data), int(np.count_nonzero(data.class_counts()))
        resamples, others = self.sampling == "resample", None
        if self.estimator == _SMALL_TREE:
            yield from identifier_notices(data)
            fit = self._small_trees(data, n_present)
        else:
            others = Members(self.base(), data)
            fit = others.fit
            if not (resamples or others.takes_weights):
                resamples = True
                yield msg("This base learner takes no weights, so its rows are drawn by weight.")

        members: list[Model] = []
        votes, errors = np.empty((2, self.n_estimators))
        seeds = np.zeros(self.n_estimators, np.int64)
        pace, chance = 2.0 if n_present == 2 else 1.0, 1 - 1 / n_present - _ROUNDING
        weights, score, everyone = np.ones(n), RunningScore(data), np.arange(n, dtype=np.int32)

        def first(t: int) -> Boosted:
            vote = tuple(members[:t]), votes[:t], data.n_classes, True
            return Boosted(
                *vote, seeds=seeds[:t] if resamples else None, errors=errors[:t], pace=pace
            )

        for t in range(self.n_estimators):
            for seed in draw_seeds(rng, _DRAWS) if resamples else [0]:
                member, seeds[t] = fit(drawn(weights, seed) if resamples else weights, seed), seed
                wrong = (predicted := member.predict(data.X)) != data.y
                if (error := float((weights * wrong).sum() / n)) < chance:
                    break
            if error >= chance:
                template = "Boosting ended in round {t}, whose learner was no better than chance."
                yield msg(template, t=t + 1)
                if members:
                    break
            members.append(member)
            errors[t], votes[t] = min(error, 1), self._vote(error, n_present, votes[:t]) / pace

            score.add(everyone, one_hot(predicted, data.n_classes, votes[t]))
            metrics = {"training error": score.loss(), "weighted error": error}
            note = msg("Round {t}: error {e:.3f}, vote {v:.3f}", t=t + 1, e=error, v=votes[t])
            yield Step((t + 1) / self.n_estimators, metrics, partial(first, t + 1), note)
            if not 0 < error < chance:
                yield Step(1, metrics, partial(first, t + 1), msg("Nothing is left to boost"))
                break
            weights = reweighted(weights, wrong, pace * votes[t])
        yield from others.notices() if others else ()
        return first(len(members))

    def _vote(self, error: float, n_classes: int, earlier: Vector) -> float:
        """SAMME's. A faultless learner outvotes all before it; one at chance is only ever alone."""
        if error == 0:
            return 2 * float(earlier.sum()) + math.log(1 / _NO_WEIGHT)
        if error >= 1 - 1 / n_classes - _ROUNDING:
            return _NO_WEIGHT
        odds = (1 - error) / max(error, 1e-100) * (n_classes - 1)
        return self.learning_rate * math.log(odds)

    def _small_trees(self, data: Dataset, n_classes: int) -> Callable[[Vector, int], Model]:
        depth = self.max_depth
        if isinstance(depth, str):
            depth = min(_DEEPEST, 2 * math.ceil(math.log2(n_classes)) - 1)
        rows, growth = (
            SortedRows(data),
            Growth(CRITERIA[self.criterion], _NO_WEIGHT, 0.0, _NO_WEIGHT),
        )
        return lambda weights, _: grow(rows, growth, depth, weights)

    def decision_function(self, X: Any) -> Matrix:
        """The votes for each of ``classes_``. With two, the book's weighted sum of -1 and +1."""
        sums = rounded(self._learned.sums(self._inputs(X)))
        return sums[:, 1] - sums[:, 0] if sums.shape[1] == 2 else sums

    def staged_predict(self, X: Any) -> Iterator[NDArray[Any]]:
        """The labels after each round."""
        model, inputs = self._learned, self._inputs(X)
        sums = np.zeros((len(inputs), model.n_classes))
        for member, vote in zip(model.members, model.votes, strict=True):
            sums += one_hot(member.predict(inputs), model.n_classes, vote)
            yield self.fitted_model().labels(rounded(sums).argmax(axis=1))

    @property
    def estimator_weights_(self) -> Vector:
        """Each round's vote."""
        return self._learned.votes

    @property
    def estimator_errors_(self) -> Vector:
        return self._learned.errors
