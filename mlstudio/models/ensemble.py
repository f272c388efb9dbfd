"""Models made of other models: a vote or a mean over members."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.encoding import Encoding
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.models.base import Model, unstored
from mlstudio.models.fitted import FittedModel
from mlstudio.models.packed_trees import add_leaves, packable
from mlstudio.models.tree import ALL_ROWS, Tree, rounded


@dataclass(frozen=True, eq=False)
class Preprocessed(Model):
    """A member with an encoding of its own, fitted on its own sample."""

    stored_as = "preprocessed"

    encoding: Encoding
    learned: Model

    @property
    def holds_training_rows(self) -> bool:  # type: ignore[override]
        return self.learned.holds_training_rows

    def predict(self, X: Matrix) -> NDArray[Any]:
        return self._fitted().predict(X)

    def probabilities(self, X: Matrix) -> Matrix:
        return self._fitted().probabilities(X)

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        if self.encoding.features != inputs or not self.encoding.is_sound():
            return False
        return self.learned.is_sound(self.encoding.inputs, target)

    def summary(self) -> Mapping[str, float]:
        return self.learned.summary()

    def _fitted(self) -> FittedModel:
        return FittedModel(self.encoding, Target("", "regression"), self.learned)


def outputs_of(
    member: Model, X: Matrix, n_classes: int, hard: bool, rows: Ints = ALL_ROWS
) -> Matrix:
    """A column of values, or class shares; if ``hard``, all of it goes to the predicted class."""
    if isinstance(member, Tree):
        outputs = member.outputs(X, rows)
        return one_hot(outputs.argmax(axis=1), n_classes) if hard else outputs
    X = X[rows] if len(rows) else X
    if not n_classes:
        return member.predict(X)[:, None]
    return one_hot(member.predict(X), n_classes) if hard else member.probabilities(X)


def one_hot(labels: NDArray[Any], n_classes: int, height: float = 1.0) -> Matrix:
    out = np.zeros((len(labels), n_classes))
    out.ravel()[np.arange(0, out.size, n_classes) + labels] = height
    return out


@dataclass(frozen=True, eq=False)
class Ensemble(Model):
    """The mean of its members' outputs, weighted by their votes."""

    stored_as = "ensemble"

    members: tuple[Model, ...]
    votes: Vector
    n_classes: int
    """Zero for numbers."""
    hard: bool
    """Whether a member gives its whole vote to one class."""
    out_of_bag: float | None = None
    """Accuracy or R² of the training rows, each judged by the members that did not see it."""
    seeds: Longs | None = unstored(lambda: None)
    """What each member's sample was drawn with."""
    subsets: tuple[Ints, ...] = unstored(tuple)
    """In a triplet, the training rows that each member saw."""

    @property
    def holds_training_rows(self) -> bool:  # type: ignore[override]
        return any(member.holds_training_rows for member in self.members)

    def sums(self, X: Matrix) -> Matrix:
        """Members are added in order, so that every way of predicting gives the same bits."""
        sums = np.zeros((len(X), max(1, self.n_classes)))
        if trees := packable(self.members, X):
            add_leaves(zip(trees, map(self._adds, trees, self.votes), strict=True), X, sums)
            return sums
        for member, vote in zip(self.members, self.votes.tolist(), strict=True):
            tree = member if isinstance(member, Tree) and not member.shares_rows else None
            if tree is not None and vote == 1 and not self.hard:
                tree.stops(X, sums=sums)
            elif tree is not None and self.hard and len(tree) <= len(X):
                replace(tree, values=self._adds(tree, vote)).stops(X, sums=sums)
            else:
                sums += vote * outputs_of(member, X, self.n_classes, self.hard)
        return sums

    def _adds(self, tree: Tree, vote: float) -> Matrix:
        """What each node of a member adds to the sums."""
        return one_hot(tree.answers(), self.n_classes, vote) if self.hard else vote * tree.values

    def probabilities(self, X: Matrix) -> Matrix:
        return rounded(self.sums(X) / self.votes.sum())

    def predict(self, X: Matrix) -> NDArray[Any]:
        return super().predict(X) if self.n_classes else self.sums(X)[:, 0] / self.votes.sum()

    def latest_subset(self) -> Ints | None:
        if not self.subsets:
            return None
        within = self.members[-1].latest_subset()
        return self.subsets[-1] if within is None else within

    def importances(self) -> Vector | None:
        """The members' importances, weighted by their votes. Only trees have any."""
        parts = [m.importances() if isinstance(m, Tree | Ensemble) else None for m in self.members]
        if any(part is None for part in parts):
            return None
        totals = self.votes @ np.array(parts)
        return totals / (totals.sum() or 1.0)

    def summary(self) -> Mapping[str, float]:
        figures: dict[str, float] = {"members": len(self.members)}
        if self.out_of_bag is not None:
            figures["out-of-bag score"] = self.out_of_bag
        return figures

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return bool(
            target.problem != "clustering"
            and self.n_classes == len(target.classes)
            and (self.n_classes or not self.hard)
            and len(self.members) == len(self.votes)
            and (self.votes >= 0).all()
            and 0 < self.votes.sum() < np.inf
            and all(member.is_sound(inputs, target) for member in self.members)
        )


@dataclass(frozen=True, eq=False, kw_only=True)
class Boosted(Ensemble):
    """AdaBoost's vote. Probabilities are those for which its exponential loss is least."""

    stored_as = "boosted"

    errors: Vector
    """Each member's error on the rows as they were weighted in its round."""
    pace: float
    """A wrong row's weight grows by exp(pace * vote): 2 for two classes, else 1."""

    def probabilities(self, X: Matrix) -> Matrix:
        scores = rounded(self.sums(X)) * self.pace
        odds = np.exp(scores - scores.max(axis=1, keepdims=True))
        return odds / odds.sum(axis=1, keepdims=True)

    def predict(self, X: Matrix) -> Ints:
        return rounded(self.sums(X)).argmax(axis=1).astype(np.int32)

    def row_weights(self, X: Matrix, labels: Ints) -> Vector:
        """A row has grown by the votes against it, and been divided by each round's total."""
        right = self.sums(X)[np.arange(len(X)), labels]
        with np.errstate(divide="ignore"):
            growth = np.log(self.errors) + self.pace * self.votes
            totals = np.logaddexp(np.log1p(-self.errors), growth)
        return np.exp(np.minimum(self.pace * (self.votes.sum() - right) - totals.sum(), 700))

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        rates = (
            len(self.errors) == len(self.votes) and ((self.errors >= 0) & (self.errors <= 1)).all()
        )
        return bool(rates and self.hard and self.pace in (1, 2)) and super().is_sound(
            inputs, target
        )
