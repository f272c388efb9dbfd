"""A tree as it is put before the user: with or without the branches that pruning took."""

from dataclasses import replace
from functools import cached_property

import numpy as np

from mlstudio.algorithms.parts.tree_pruning import leaf_sums
from mlstudio.data.schema import Label
from mlstudio.kernels.arrays import Vector
from mlstudio.kernels.tree_nodes import FEATURE
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.tree_outline import Node
from mlstudio.workflow.explain.tree_wording import Rounding
from mlstudio.workflow.explain.tree_working import Fate, TreeWorking
from mlstudio.workflow.picture.colours import SHADES, Colour, class_colour, number_colours

_RAMP = number_colours()

Way = tuple[int, ...]
"""The column and the branch of each test from the root. It names a node from one tree to the next,
while node numbers change."""


class Sheet:
    """Node numbers are those of ``outline``: the grown tree if ``with_pruned``, else the final."""

    def __init__(self, working: TreeWorking, model: FittedModel, *, with_pruned: bool) -> None:
        self.working, self.model, self.rounded = working, model, Rounding(working.data)
        grown, final, pruning = working.grown, working.final, working.pruning
        self.outline = grown if with_pruned else final
        self._fates, self._in_grown = working.fates(), working.in_grown()
        self._in_final = np.full(len(grown), -1)
        self._in_final[self._in_grown] = np.arange(len(final))
        self._ends = self.outline.tree.is_leaf
        self._bypassed: set[int] = set()
        if pruning is not None and pruning.raised is not None:
            replaced = np.flatnonzero(self._fates == Fate.REPLACED)
            self._in_final[pruning.raised[replaced]] = self._in_final[replaced]
            self._in_final[replaced] = -1
            for top, node in zip(replaced.tolist(), pruning.raised[replaced].tolist(), strict=True):
                while node > top:
                    self._bypassed.add(node := int(grown.parents[node]))
        if pruning is not None and pruning.method == "pre":
            # It tries one split and stops. In the film, some nodes have not had their turn.
            waiting = (self._fates == Fate.MADE_LEAF) & ~pruning.cut
            self._fates[waiting] = Fate.KEPT
            if with_pruned:
                self._ends = self._ends | waiting | (self._fates == Fate.REMOVED)
        self.is_pruned = bool(np.isin(self._fates, (Fate.MADE_LEAF, Fate.REPLACED)).any())

    def children(self, node: int) -> range:
        return range(0) if self._ends[node] else self.outline.tree.children(node)

    def column(self, node: int) -> int:
        return int(self.outline.tree.links[node, FEATURE])

    def in_grown(self, node: int) -> int:
        return node if self.outline is self.working.grown else int(self._in_grown[node])

    def in_final(self, node: int) -> int | None:
        """None for a node that pruning took."""
        found = node if self.outline is self.working.final else int(self._in_final[node])
        return found if found >= 0 else None

    def from_final(self, node: int) -> int:
        if self.outline is self.working.final:
            return node
        return self._raised_into(int(self._in_grown[node]))

    def _raised_into(self, node: int) -> int:
        """The node whose test ended in this one's place."""
        pruning = self.working.pruning
        if self.is_bypassed(node) and pruning and pruning.raised is not None:
            return int(pruning.raised[node])
        return node

    def fate(self, node: int) -> Fate:
        return Fate(self._fates[self.in_grown(node)])

    def is_bypassed(self, node: int) -> bool:
        """Whether pruning took the node's test, but raised a branch below it into its place."""
        return self.outline is self.working.grown and node in self._bypassed

    def node(self, number: int) -> Node:
        """A node that stays has its final figures, which differ below a raised branch."""
        node, final = self.outline.node(number), self.in_final(number)
        if final is not None and self.outline is not self.working.final:
            kept = self.working.final.node(final)
            return replace(node, rows=kept.rows, counts=kept.counts, answer=kept.answer)
        return node

    def colour(self, answer: Label) -> Colour:
        """As in the plot."""
        if classes := self.outline.target.classes:
            return class_colour(classes.index(answer))
        red, green, blue = _RAMP[int(self.height(float(answer)) * (SHADES - 1))].tolist()
        return red, green, blue

    def height(self, value: float) -> float:
        """Where a number lies in the target's range, from 0 to 1."""
        low, high = self._value_range
        return min(1.0, max(0.0, (value - low) / ((high - low) or 1)))

    def leaves_below(self, node: int) -> int:
        """Of the final tree; under a node that has none there, those that were pruned."""
        final = self.in_final(self._raised_into(node))
        if final is not None and self.working.final.tree.children(final):
            return int(self._final_leaves[final])
        pruning = self.working.pruning
        if pruning is not None and pruning.method == "pre":
            return len(self.children(node))
        return int(self._grown_leaves[self.in_grown(node)])

    def visits(self, row: Vector) -> dict[int, float]:
        """The nodes on a raw row's path, each with the share of the row that gets there."""
        shares: dict[int, float] = {}
        for final, share in self.working.final.path(self.model.encoding.apply(row[None])[0]):
            node = self.from_final(final)
            while node >= 0 and node not in shares:
                shares[node], node = share, int(self.outline.parents[node])
        return shares

    @cached_property
    def _value_range(self) -> tuple[float, float]:
        return float(self.working.data.y.min()), float(self.working.data.y.max())

    @cached_property
    def _final_leaves(self) -> Vector:
        return _count_leaves(self.working.final.tree)

    @cached_property
    def _grown_leaves(self) -> Vector:
        return _count_leaves(self.working.grown.tree)


def _count_leaves(tree: Tree) -> Vector:
    return leaf_sums(tree, np.ones(len(tree)), np.zeros(len(tree), bool))
