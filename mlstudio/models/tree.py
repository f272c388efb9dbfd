"""A decision tree: the one model type of ID3, C4.5, CART and the members of forests."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import pieces
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import tree_descent, tree_pruning
from mlstudio.kernels.arrays import Bools, IntMatrix, Ints, Longs, Matrix, Vector
from mlstudio.kernels.team import Chunks, split
from mlstudio.kernels.tree_frontier import Growth
from mlstudio.kernels.tree_nodes import (
    BY_THRESHOLD,
    BY_VALUE,
    EVERY_BRANCH,
    FALLBACK,
    FEATURE,
    FIRST,
    N_LINKS,
    NO_CHILD,
    TEST,
    WIDTH,
)
from mlstudio.models.base import Model, unstored

Criterion = Literal["gini", "entropy", "error", "squared_error"]

GRAIN = 2.0**40
"""Shares that come from fractions of rows are rounded to one part in this, to keep ties."""
BY_NODE = "links", "thresholds", "weight", "impurity", "values"
ALL_ROWS = np.empty(0, np.int32)
_NO_SUMS = np.empty((0, 0))
_WORK_PER_DESCENT = 60


def rounded(shares: Matrix) -> Matrix:
    return np.rint(shares * GRAIN) / GRAIN


@dataclass(frozen=True, eq=False)
class Pruning:
    """How a tree came from a larger one. Arrays have an entry for each node of ``grown``."""

    method: str
    grown: "Tree"
    as_leaf: Vector
    """The error or cost that the method gave the node as a leaf."""
    as_subtree: Vector
    """What it was compared with."""
    cut: Bools
    """Whether the node was made a leaf."""
    alpha: float = 0.0
    """The price of a leaf, in cost-complexity pruning."""
    as_raised: Vector | None = None
    """With subtree raising, the estimate for the largest branch in the node's place."""
    raised: Ints | None = None
    """With subtree raising, the node whose test this one ended with."""


@dataclass(frozen=True, eq=False)
class Tree(Model):
    """Arrays have an entry for each node; :mod:`mlstudio.kernels.tree_nodes` gives the layout."""

    stored_as = "tree"

    links: IntMatrix
    thresholds: Vector
    subsets: Ints
    weight: Vector
    """How many training rows reached the node."""
    impurity: Vector
    values: Matrix
    """Class shares, or one column with the answer. An empty branch has its parent's."""
    criterion: Criterion
    has_gaps: Bools
    """For each feature, whether a training row lacked it."""
    growth: Growth | None = unstored(lambda: None)
    held_out: Longs | None = unstored(lambda: None)
    """The training rows that were set aside to prune with."""
    pruning: Pruning | None = unstored(lambda: None)
    origin: Longs | None = unstored(lambda: None)
    """If it was pruned, where each node is in the tree that was grown."""

    def __len__(self) -> int:
        return len(self.links)

    @property
    def predicts_numbers(self) -> bool:
        return self.criterion == "squared_error"

    @property
    def is_leaf(self) -> Bools:
        return self.links[:, FIRST] >= len(self)

    @cached_property
    def shares_rows(self) -> bool:
        """Whether a missing value goes down all branches."""
        return bool((self.links[~self.is_leaf, FALLBACK] == EVERY_BRANCH).any())

    def children(self, node: int) -> range:
        first, width = map(int, self.links[node, [FIRST, WIDTH]])
        return range(first, first + width) if first < len(self) else range(0)

    def lineage(self) -> tuple[Ints, Ints]:
        """Each node's parent (-1 for the root) and depth."""
        return _lineage(self.links)

    def answers(self) -> NDArray[Any]:
        """What each node predicts."""
        if self.predicts_numbers:
            return self.values[:, 0]
        return self.values.argmax(axis=1).astype(np.int32)

    def losses(self, nodes: slice = slice(None)) -> Vector:
        """Each node's training rows that are not of its class, or their squares about the mean."""
        weight, values = self.weight[nodes], self.values[nodes]
        if self.predicts_numbers:
            return weight * self.impurity[nodes]
        losses = np.empty(len(weight))
        for part in pieces(len(values), values.shape[1], 2**19):
            losses[part] = weight[part] * (1 - values[part].max(axis=1))
        return losses

    def losses_on(self, X: Matrix, y: NDArray[Any]) -> Vector:
        """For each node as a leaf, the errors or squared errors on those rows that reach it."""
        chunks = split(len(X), _WORK_PER_DESCENT, most=4)
        losses, answers = np.zeros((chunks.n, len(self))), self.answers().astype(float)
        tree_descent.tally_losses(
            chunks,
            X,
            y.astype(float),
            *self._tests,
            self.weight,
            answers,
            self.predicts_numbers,
            losses,
        )
        return losses.sum(axis=0)

    def stops(self, X: Matrix, rows: Ints = ALL_ROWS, sums: Matrix = _NO_SUMS) -> Ints:
        """Each row's leaf, or the node from which it is shared. Its value is added to ``sums``."""
        stops = np.empty(len(rows) or len(X), np.int32)
        tree_descent.descend(_chunks(len(stops)), X, rows, *self._tests, self.values, stops, sums)
        return stops

    def outputs(self, X: Matrix, rows: Ints = ALL_ROWS) -> Matrix:
        """Class shares, or one column of values."""
        out = np.zeros((len(rows) or len(X), self.values.shape[1]))
        stops = self.stops(X, rows, out)
        if self.shares_rows and len(shared := np.flatnonzero(~self.is_leaf[stops])):
            picked = rows[shared] if len(rows) else shared.astype(np.int32)
            blends = np.zeros((len(shared), out.shape[1]))
            arrays = *self._tests, self.weight, self.values
            tree_descent.blend(_chunks(len(shared)), X, picked, *arrays, blends)
            out[shared] = rounded(blends)
        return out

    def probabilities(self, X: Matrix) -> Matrix:
        return self.outputs(X)

    def predict(self, X: Matrix) -> NDArray[Any]:
        if self.predicts_numbers:
            return self.outputs(X)[:, 0]
        if len(X) < len(self):
            return super().predict(X)
        stops = self.stops(X)
        labels = self.answers()[stops]
        if self.shares_rows and len(shared := np.flatnonzero(~self.is_leaf[stops])):
            labels[shared] = self.outputs(X, shared.astype(np.int32)).argmax(axis=1)
        return labels

    def importances(self) -> Vector:
        """Each feature's share of the impurity that the splits remove."""
        parents, mass = self.lineage()[0], self.weight * self.impurity
        inner = ~self.is_leaf
        removed = (mass - np.bincount(parents[1:], mass[1:], len(self)))[inner]
        totals = np.bincount(self.links[inner, FEATURE], np.maximum(removed, 0), len(self.has_gaps))
        return totals / (totals.sum() or 1.0)

    def first_nodes(self, n: int) -> Self:
        """The tree as it was when it had so many nodes. It shares this one's memory."""
        arrays = {name: getattr(self, name)[:n] for name in BY_NODE}
        return replace(self, **arrays, origin=None if self.origin is None else self.origin[:n])

    def copy(self) -> Self:
        """The same tree, holding on to no larger arrays."""
        arrays = {}
        for name in (*BY_NODE, "subsets"):
            checkpoint()
            arrays[name] = getattr(self, name).copy()
        return replace(self, **arrays)

    def without(self, cut: Bools) -> Self:
        """The tree with these nodes made leaves, and no nodes that cannot be reached."""
        links = self.links.copy()
        links[cut | self.is_leaf] = NO_CHILD, 0, 0, BY_THRESHOLD, 0
        kept = _lineage(links)[1] >= 0
        origin = np.flatnonzero(kept)
        arrays: dict[str, Any] = {}
        for name in BY_NODE:
            checkpoint()
            arrays[name] = (links if name == "links" else getattr(self, name)).take(origin, axis=0)
        first = arrays["links"][:, FIRST]
        first[first < NO_CHILD] = (np.cumsum(kept) - 1)[first[first < NO_CHILD]]
        return replace(
            self, **arrays, origin=origin if self.origin is None else self.origin[origin]
        )

    def summary(self) -> Mapping[str, float]:
        leaves, depth = int(self.is_leaf.sum()), int(self.lineage()[1].max())
        return {"leaves": leaves, "nodes": len(self), "depth": depth}

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        n = len(self)
        if (
            target.problem != ("regression" if self.predicts_numbers else "classification")
            or self.links.shape != (max(n, 1), N_LINKS)
            or self.values.shape != (n, len(target.classes) or 1)
            or not len(self.thresholds) == len(self.weight) == len(self.impurity) == n
            or not (np.isfinite(self.values).all() and np.isfinite(self.weight).all())
            or np.isnan(self.thresholds).any()
            or len(self.has_gaps) != len(inputs)
        ):
            return False
        columns = self.links[:, FEATURE]  # Those of leaves too, which the descent reads in passing.
        if columns.min() < 0 or columns.max() >= len(inputs):
            return False
        inner = np.flatnonzero(~self.is_leaf)
        first, width, feature, test, fallback = self.links[inner].astype(np.int64).T
        in_range = (width > 0) & (test >= BY_VALUE)
        in_range &= (fallback >= EVERY_BRANCH) & (fallback < width) & (test < len(self.subsets))
        if not (in_range & (first > inner) & (self.weight[inner] > 0)).all():
            return False
        # Children follow their parent, and their stretches tile the nodes: each has one parent.
        order = np.argsort(first)
        if not np.array_equal(np.r_[first[order], n], np.r_[1, (first + width)[order]]):
            return False
        n_values = np.array([len(column.levels) for column in inputs])[feature]
        listed = test[test >= 0]
        # A tree shares rows everywhere and has no subsets, or nowhere and has two branches.
        shared = fallback == EVERY_BRANCH
        return bool(
            (width == np.where(test == BY_VALUE, n_values, 2)).all()
            and ((test == BY_THRESHOLD) == (n_values == 0)).all()
            and (shared.all() and not len(listed) if shared.any() else (test != BY_VALUE).all())
            and self._lists_known_codes(listed, n_values[test >= 0])
        )

    def _lists_known_codes(self, tests: Longs, n_values: Longs) -> bool:
        counts = self.subsets[tests]
        if ((counts < 0) | (tests + counts >= len(self.subsets))).any():
            return False
        if counts.sum() > len(self.subsets):
            return False
        places = np.repeat(tests + 1 - (np.cumsum(counts) - counts), counts)
        codes = self.subsets[places + np.arange(len(places))]
        return bool(((codes >= 0) & (codes < np.repeat(n_values, counts))).all())

    def listed(self, node: int) -> Ints:
        """The categories that a test by subset sends down its first branch."""
        at = self.links[node, TEST]
        return self.subsets[at + 1 : at + 1 + self.subsets[at]]

    @property
    def _tests(self) -> tuple[IntMatrix, Vector, Ints]:
        return self.links, self.thresholds, self.subsets


def _chunks(n_rows: int) -> Chunks:
    return split(n_rows, _WORK_PER_DESCENT, most=256)


def _lineage(links: IntMatrix) -> tuple[Ints, Ints]:
    parents, depths = np.full((2, len(links)), -1, np.int32)
    tree_pruning.trace(links, parents, depths)
    return parents, depths
