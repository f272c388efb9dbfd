"""The working of a fitted tree: what a student would compute by hand, for any node."""

from dataclasses import dataclass, replace
from enum import IntEnum

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Bytes, Longs, Vector
from mlstudio.kernels.tree_frontier import Growth
from mlstudio.kernels.tree_nodes import FEATURE, FIRST
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.tree_choices import Alternative, Choice, alternatives_at, choice_at
from mlstudio.workflow.explain.tree_outline import Outline


class Fate(IntEnum):
    """What pruning did to a node."""

    KEPT = 0
    MADE_LEAF = 1
    REPLACED = 2
    """Its largest branch was raised into its place."""
    REMOVED = 3


@dataclass(frozen=True)
class Verdict:
    """The comparison by which a node was pruned or kept."""

    measure: Message
    as_leaf: float
    as_subtree: float
    as_raised: float | None
    cut: bool

    def text(self) -> Message:
        figures = msg(
            "{measure}: {leaf:.4g} as a leaf, against {subtree:.4g} with its branches",
            measure=self.measure,
            leaf=self.as_leaf,
            subtree=self.as_subtree,
        )
        if self.as_raised is None:
            return msg("{figures}.", figures=figures)
        return msg(
            "{figures} and {x:.4g} with only the largest.", figures=figures, x=self.as_raised
        )


def encoded_rows(model: FittedModel, data: Dataset) -> Dataset:
    """The rows as the model's trees see them. Trees scale nothing, so the units are the user's."""
    encoding = model.encoding
    return replace(data, X=encoding.apply(data.X), features=encoding.inputs, validation=None)


class TreeWorking:
    """Node numbers are those of ``grown``, the tree before pruning; ``final`` is what predicts.

    ``data`` must be the encoded rows that the tree was trained on, and ``weights`` how often each
    counted. A loaded tree has no record of its pruning, and needs its ``growth`` to be given.
    """

    def __init__(
        self,
        tree: Tree,
        data: Dataset,
        weights: Vector | None = None,
        growth: Growth | None = None,
        *,
        drawn_features: bool = False,
    ) -> None:
        self.data, self.pruning = data, tree.pruning
        self.final = Outline(tree, data.features, data.target)
        self.grown = self.final
        if tree.pruning:
            self.grown = Outline(tree.pruning.grown, data.features, data.target)
        self._growth, self.drawn_features = tree.growth or growth, drawn_features
        self.weights = np.ones(len(data)) if weights is None else weights.astype(float)
        if tree.held_out is not None:
            sample = np.repeat(np.arange(len(data)), self.weights.astype(np.intp))
            self.weights -= np.bincount(sample[tree.held_out], minlength=len(data))

    @classmethod
    def of(cls, model: FittedModel, data: Dataset, growth: Growth | None = None) -> "TreeWorking":
        """For a tree or a snapshot of one, and the raw rows that it was trained on."""
        assert isinstance(model.learned, Tree)
        return cls(model.learned, encoded_rows(model, data), growth=growth)

    @property
    def growth(self) -> Growth:
        assert self._growth is not None, "a loaded tree needs its estimator's growth"
        return self._growth

    def in_grown(self) -> Longs:
        """For each node of ``final``, the node of ``grown`` whose place it has."""
        origin = self.final.tree.origin
        return origin if self.pruning and origin is not None else np.arange(len(self.final))

    def fates(self) -> Bytes:
        """A :class:`Fate` for each node."""
        fates, kept = np.full(len(self.grown), Fate.REMOVED, np.uint8), self.in_grown()
        fates[kept] = Fate.KEPT
        if self.pruning and self.pruning.raised is not None:
            inner = kept[~self.final.tree.is_leaf]
            firsts = kept[self.final.tree.links[~self.final.tree.is_leaf, FIRST]]
            replaced = inner[self.grown.parents[firsts] != inner]
            fates[replaced], fates[self.pruning.raised[replaced]] = Fate.REPLACED, Fate.KEPT
        fates[kept[self.final.tree.is_leaf & ~self.grown.tree.is_leaf[kept]]] = Fate.MADE_LEAF
        return fates

    def verdict(self, node: int) -> Verdict | None:
        """None for a leaf, and for a tree that was not pruned."""
        pruning, tree = self.pruning, self.grown.tree
        if pruning is None or not tree.children(node):
            return None
        if pruning.method == "cost-complexity":
            measure = msg("Impurity plus {alpha:.4g} for each leaf", alpha=pruning.alpha)
        elif pruning.method in ("estimate", "pessimistic"):
            measure = msg("Estimated errors")
        elif tree.predicts_numbers:
            measure = msg("Squared error on the validation rows")
        else:
            measure = msg("Errors on the validation rows")
        raised = None if pruning.as_raised is None else float(pruning.as_raised[node])
        figures = float(pruning.as_leaf[node]), float(pruning.as_subtree[node])
        return Verdict(measure, *figures, raised, bool(pruning.cut[node]))

    def rows(self, node: int) -> tuple[Longs, Vector]:
        """The positions in ``data`` of the rows that the node was grown on, and their weights."""
        weights = self.weights * self.grown.reach(node, self.data.X)
        rows = np.flatnonzero(weights > 0)
        return rows, weights[rows]

    def choice(self, node: int) -> Choice:
        """Each feature's best split, and why the winner won. It sorts the node's rows."""
        tree = self.grown.tree
        taken = int(tree.links[node, FEATURE]) if tree.children(node) else None
        return choice_at(*self._situation(node), taken, drawn=self.drawn_features)

    def alternatives(self, node: int, column: int) -> list[Alternative]:
        """The gain of each cut of one feature, or of each of its categories against the rest."""
        return alternatives_at(*self._situation(node), column)

    def _situation(self, node: int) -> tuple[Dataset, Vector, Growth]:
        rows, weights = self.rows(node)
        return (
            self.data if len(rows) == len(self.data) else self.data.take(rows),
            weights,
            self.growth,
        )
