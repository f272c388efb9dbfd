"""The working of an ensemble: its members, the rows that each saw, and AdaBoost's rounds."""

from dataclasses import dataclass, replace

import numpy as np

from mlstudio.algorithms.adaboost import drawn, reweighted
from mlstudio.algorithms.bagging import bootstrap
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Vector
from mlstudio.models.ensemble import Boosted, Ensemble
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.tree_outline import ranked
from mlstudio.workflow.explain.tree_working import TreeWorking, encoded_rows


@dataclass(frozen=True)
class Round:
    error: float
    """The weight of the rows that the round's learner gets wrong."""
    vote: float


class EnsembleWorking:
    """For an ensemble or a snapshot of one, and the raw rows that it was trained on.

    Say ``drawn_features`` of a random forest, whose nodes chose among only some of the features.
    """

    def __init__(self, model: FittedModel, data: Dataset, *, drawn_features: bool = False) -> None:
        assert isinstance(model.learned, Ensemble)
        self.model, self.ensemble, self._raw = model, model.learned, data
        self.data, self._drawn = encoded_rows(model, data), drawn_features

    def __len__(self) -> int:
        return len(self.ensemble.members)

    def member(self, i: int) -> FittedModel:
        """A model of its own, which can be drawn and scored like any other."""
        return replace(self.model, learned=self.ensemble.members[i])

    def inside(
        self, i: int, counts: Vector | None = None
    ) -> "TreeWorking | EnsembleWorking | None":
        """The working of a member that is a tree, or is itself one of Schapire's triplets."""
        member = self.ensemble.members[i]
        if isinstance(member, Ensemble) and member.subsets and self.ensemble.subsets:
            return EnsembleWorking(self.member(i), self._raw)
        counts = self.counts(i) if counts is None else counts
        if isinstance(member, Tree) and member.growth and counts is not None:
            return TreeWorking(member, self.data, counts, drawn_features=self._drawn)
        return None

    def counts(self, i: int) -> Vector | None:
        """How much each row counted for a member: its draws, its weight, or 1 in a subset.

        A model file does not keep samples, so this is None for most loaded ensembles.
        """
        ensemble, n_rows = self.ensemble, len(self.data)
        if isinstance(ensemble, Boosted):
            weights = self._weights_before(i)
            return weights if ensemble.seeds is None else drawn(weights, ensemble.seeds[i])
        if ensemble.subsets:
            return np.bincount(ensemble.subsets[i], minlength=n_rows).astype(float)
        return None if ensemble.seeds is None else bootstrap(n_rows, ensemble.seeds[i])

    def rounds(self) -> list[Round]:
        """AdaBoost's; other ensembles have none."""
        if not isinstance(self.ensemble, Boosted):
            return []
        return list(map(Round, self.ensemble.errors.tolist(), self.ensemble.votes.tolist()))

    def row_weights(self, rounds_done: int) -> Vector:
        """AdaBoost's weights after so many rounds. They add up to 1, as in the books."""
        return self._weights_before(rounds_done) / len(self.data)

    def weights_around(self, i: int) -> tuple[Vector, Vector]:
        """AdaBoost's weights before and after a round."""
        before = self._weights_before(i)
        return before / len(before), self._weights_after(i, before) / len(before)

    def importances(self) -> list[tuple[Feature, float]]:
        """The most important first; none unless the members are trees."""
        importances = self.ensemble.importances()
        return [] if importances is None else ranked(self.data.features, importances)

    def _weights_before(self, i: int) -> Vector:
        weights = np.ones(len(self.data))
        for earlier in range(min(i, len(self))):
            weights = self._weights_after(earlier, weights)
        return weights

    def _weights_after(self, i: int, weights: Vector) -> Vector:
        boosted = self.ensemble
        assert isinstance(boosted, Boosted)
        wrong = boosted.members[i].predict(self.data.X) != self.data.y
        growth = boosted.pace * boosted.votes[i]
        return reweighted(weights, wrong, growth) if wrong.any() else weights
