"""Growing a tree from the root down, a level at a time."""

from copy import copy
from dataclasses import replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.algorithms.parts.tree_sorting import SortedRows
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import Message, msg
from mlstudio.core.steps import Step, Training
from mlstudio.kernels import tree_categories, tree_levels, tree_orders, tree_search
from mlstudio.kernels.arrays import Cube, IntMatrix, Ints, Longs, Vector
from mlstudio.kernels.team import each, split
from mlstudio.kernels.tree_frontier import BY_GAIN, Frontier, Growth, Orders
from mlstudio.kernels.tree_nodes import FEATURE, N_LINKS, WIDTH
from mlstudio.kernels.tree_subsets import ENTROPY, ERRORS, NO_SPLIT, SQUARES
from mlstudio.models.tree import BY_NODE, Criterion, Tree, rounded

CRITERIA = {"gini": SQUARES, "entropy": ENTROPY, "error": ERRORS, "squared_error": SQUARES}

_NODES_SHOWN_SINGLY = 40
_LEVELS_ALL_SHOWN = 24
_NO_LOGS = np.empty(0)
_WORK_PER_ENTRY = 3


def criterion_of(growth: Growth, n_classes: int) -> Criterion:
    names: dict[int, Criterion] = {SQUARES: "gini", ENTROPY: "entropy", ERRORS: "error"}
    return names[growth.criterion] if n_classes else "squared_error"


class Grower:
    """A tree whose last level can be split. Rows of weight zero take no part."""

    def __init__(self, rows: SortedRows, growth: Growth, weights: Vector | None = None) -> None:
        self.rows, self.growth = rows, growth
        self.n_classes, self.n_features = rows.data.n_classes, len(rows.n_values)
        self.depth = self.n_codes = 0
        self.n_nodes = 1
        self._weighted = weights is not None
        self._store = empty_tree(min(2 * len(rows.targets), 4096), 0, rows, growth)
        self._spare: list[Any] = [np.empty(0, np.uint32)] * 2
        self._orders = rows.orders
        self._undealt: tuple[Ints, IntMatrix, Ints, Ints, Ints] | None = None
        self._last = slice(0, 1)
        self._level = self._root(weights)
        self._describe()

    def tree(self) -> Tree:
        """The tree so far. It shares the grower's memory, and stays as it is when that goes on."""
        return replace(self._store.first_nodes(self.n_nodes), subsets=self._subsets())

    def result(self) -> Tree:
        """The tree, in memory of its own."""
        tree = self.tree().copy()
        fractional = self.n_classes and (self._weighted or self.growth.multiway)
        return replace(tree, values=rounded(tree.values)) if fractional else tree

    def search(self) -> Cube:
        """The figures of the best split of each open node of the last level, on each feature."""
        rows, level, orders = self.rows, self._level, self._current_orders()
        found = np.empty((4, self.n_features, len(level.states)))
        self._sides = np.empty(orders.shape, np.uint8)
        X, work = rows.data.X, _WORK_PER_ENTRY * len(level.rows)
        state = orders, level, self._store.impurity[self._last], self.growth
        if n := len(rows.numeric):
            logs = rows.logs if self.growth.criterion == ENTROPY else _NO_LOGS
            tree_search.search_numbers(
                split(n, work, most=n),
                X,
                rows.numeric,
                rows.has_gaps,
                logs,
                *state,
                self._weighted,
                found,
            )
        if n := len(rows.categorical):
            tree_categories.search_categories(
                split(n, work, most=n),
                X,
                rows.categorical,
                rows.most_values,
                *state,
                found,
                self._sides,
            )
        return found

    def split(self, found: Cube) -> bool:
        """Split each node on its best feature. False if none can be split."""
        level, last, n_entries = self._level, self._last, len(self._level.rows)
        if self.rows.most_values and not self.growth.multiway:
            self._reserve(self.n_nodes, self.n_codes + n_entries + len(level.states))
        branches, moved = np.empty((2, n_entries), np.int32)
        self.bars = np.empty(len(level.states))
        """The gain that a feature had to reach, at each node that was searched."""
        store = self._store
        n_nodes, self.n_codes, n_entries = tree_levels.choose(
            self.rows.data.X,
            self.rows.n_values,
            self._orders,
            level,
            store.impurity[last],
            self.growth,
            found,
            self._sides,
            self.n_nodes,
            self.n_codes,
            store.links[last],
            store.thresholds[last],
            store.subsets,
            branches,
            self.bars,
        )
        if n_nodes == self.n_nodes:
            return False
        below = self._frontier(n_nodes - self.n_nodes, n_entries)
        self._reserve(n_nodes, self.n_codes)
        self._last, self.n_nodes, self.depth = slice(self.n_nodes, n_nodes), n_nodes, self.depth + 1
        links, values = self._store.links[last], self._store.values
        tree_levels.route(
            each(1), level, links, values[last], branches, below, values[self._last], moved
        )
        self._level, self._undealt = below, (level.bounds, links, branches, moved, below.bounds)
        self._describe()
        return True

    def stump(self, found: Cube, feature: int) -> Tree:
        """The tree, were its root split on this feature. The grower stays as it is."""
        trial, only = copy(self), np.full_like(found, NO_SPLIT)
        only[:, feature] = found[:, feature]
        trial.growth = self.growth._replace(selection=BY_GAIN, median=False)
        trial._store = self.tree().copy()
        trial.split(only)
        return trial.tree()

    def _root(self, weights: Vector | None) -> Frontier:
        targets = self.rows.targets
        used = np.arange(len(targets)) if weights is None else np.flatnonzero(weights > 0)
        root = self._frontier(1, len(used))
        root.rows[:], root.bounds[:] = used, (0, len(used))
        root.targets[:] = targets[used]
        root.weights[:] = 1 if weights is None else weights[used]
        if weights is not None and len(used) < len(targets):
            # The orders are dealt as if a split had parted the rows in use from the others.
            moved = np.empty(len(targets), np.int32)
            moved[np.r_[used, np.flatnonzero(weights <= 0)]] = np.arange(len(targets))
            links = np.zeros((1, N_LINKS), np.int32)
            links[0, WIDTH] = 2
            ends = np.array([0, len(used), len(targets)], np.int32)
            self._undealt = ends[::2].copy(), links, moved, moved, ends
        return root

    def _describe(self) -> None:
        store, last = self._store, self._last
        arrays = [getattr(store, name)[last] for name in BY_NODE]
        self.open_weight = tree_levels.describe(self._level, self.growth, self.n_classes, *arrays)
        if self.growth.median:
            tree_levels.take_medians(self._level, self._current_orders(), store.values[last])

    def _current_orders(self) -> Orders:
        """Orders are dealt only when they are needed, which a stump's never are."""
        if self._undealt is not None:
            n_orders, n_entries = len(self._orders), int(self._undealt[-1][-1])
            self._spare.reverse()
            if len(self._spare[0]) < n_orders * n_entries:
                self._spare[0] = np.empty(n_orders * n_entries, np.uint32)
            dealt = self._spare[0][: n_orders * n_entries].reshape(n_orders, n_entries)
            chunks = split(n_orders, 2 * n_entries, most=n_orders)
            tree_orders.partition(chunks, self._orders, *self._undealt, dealt)
            self._orders, self._undealt = dealt, None
        return self._orders

    def _frontier(self, n_nodes: int, n_entries: int) -> Frontier:
        n_sums = 1 + max(1, self.n_classes)
        require_memory(
            n_entries * (8 * self.n_features + 40) + n_nodes * (32 * self.n_features + 32 * n_sums),
            _NEXT_LEVEL,
            _SMALLER_TREE,
        )
        return empty_frontier(n_nodes, n_entries, self.n_classes)

    def _reserve(self, n_nodes: int, n_codes: int) -> None:
        old = self._store
        if n_codes > len(old.subsets):
            self._store = replace(old, subsets=_widened(self._subsets(), 2 * n_codes))
        if n_nodes > len(old):
            arrays = {n: _widened(getattr(old, n)[: self.n_nodes], 3 * n_nodes) for n in BY_NODE}
            self._store = replace(self._store, **arrays)

    def _subsets(self) -> Ints:
        return self._store.subsets[: self.n_codes]


_NEXT_LEVEL = msg("The next level of this tree")
_SMALLER_TREE = msg("limit its depth, or fill in the missing values")


def empty_frontier(n_nodes: int, n_entries: int, n_classes: int) -> Frontier:
    rows, bounds = np.empty(n_entries, np.int32), np.empty(n_nodes + 1, np.int32)
    weights, targets, pulls = np.empty((3, n_entries))
    totals, states = np.empty((n_nodes, 1 + max(1, n_classes))), np.empty(n_nodes, np.uint8)
    return Frontier(rows, weights, targets, pulls, bounds, totals, states)


def empty_tree(n_nodes: int, n_codes: int, rows: SortedRows, growth: Growth) -> Tree:
    """Room for a kernel to fill."""
    n_classes = rows.data.n_classes
    links: IntMatrix = np.empty((n_nodes, N_LINKS), np.int32)
    thresholds, weight, impurity = np.empty((3, n_nodes))
    subsets, values = np.empty(n_codes, np.int32), np.empty((n_nodes, max(1, n_classes)))
    criterion = criterion_of(growth, n_classes)
    return Tree(
        links, thresholds, subsets, weight, impurity, values, criterion, rows.has_gaps, growth
    )


def _widened(array: NDArray[Any], length: int) -> Any:
    wider = np.empty((length, *array.shape[1:]), array.dtype)
    wider[: len(array)] = array
    return wider


def grow(
    rows: SortedRows, growth: Growth, max_depth: int | None, weights: Vector | None = None
) -> Tree:
    """Split every node that is mixed on its best feature, until none is left that can be."""
    grower = Grower(rows, growth, weights)
    while _deepen(grower, max_depth):
        pass
    return grower.result()


def _deepen(grower: Grower, max_depth: int | None) -> bool:
    return grower.depth != max_depth and grower.open_weight > 0 and grower.split(grower.search())


def grow_in_view(
    rows: SortedRows, growth: Growth, max_depth: int | None, weights: Vector | None = None
) -> Training[Tree]:
    """:func:`grow` as a film."""
    grower = Grower(rows, growth, weights)
    film = GrowthFilm(rows, grower.tree())
    yield film.opening()
    expected_depth = min(max_depth or np.inf, 1.5 * np.log2(len(rows.targets) + 1))
    while _deepen(grower, max_depth):
        done = max(
            1 - grower.open_weight / film.total, grower.depth / (grower.depth + expected_depth)
        )
        yield from film.steps_to(grower.tree(), grower.depth, done)
    return grower.result()


def tree_step(
    tree: Tree, progress: float, loss: float, leaves: float, snapshot: Any, note: Message
) -> Step:
    """``loss`` is a sum over the leaves of what :meth:`Tree.losses` gives."""
    name = "variance in leaves" if tree.predicts_numbers else "training error"
    metrics = {name: max(0.0, float(loss / tree.weight[0])), "leaves": int(leaves)}
    return Step(progress, metrics, snapshot, note)


class GrowthFilm:
    """The first splits one by one, then whole levels, and of a very deep tree only some."""

    def __init__(self, rows: SortedRows, root: Tree) -> None:
        self.total = float(root.weight[0])
        self._features, self._root = rows.data.features, root
        self._last, self._last_losses = slice(0, 1), root.losses()
        self._loss, self._leaves, self._shown, self._progress = self._last_losses[0], 1, 1, 0.0

    def opening(self) -> Step:
        root = self._root
        return tree_step(root, 0, self._loss, 1, lambda: root, msg("All rows in one leaf"))

    def steps_to(self, tree: Tree, depth: int, progress: float) -> list[Step]:
        """The steps to a tree with one level more."""
        start, self._progress = self._last.stop, min(1.0, max(self._progress, progress))
        parents: Longs = np.flatnonzero(tree.links[self._last, WIDTH])
        old, new = self._last_losses[parents], tree.losses(slice(start, None))
        parents += self._last.start
        self._last, self._last_losses = slice(start, len(tree)), new
        steps, n = [], start
        if len(tree) <= _NODES_SHOWN_SINGLY or depth == 1:
            for parent, loss in zip(parents.tolist(), old.tolist(), strict=True):
                width, column = int(tree.links[parent, WIDTH]), tree.links[parent, FEATURE]
                self._loss += new[n - start : n - start + width].sum() - loss
                n, self._leaves = n + width, self._leaves + width - 1
                note = msg("Split on '{name}'", name=self._features[column].name)
                steps.append(self._step(tree, n, note))
            return steps
        self._loss += new.sum() - old.sum()
        self._leaves += len(new) - len(old)
        if depth > _LEVELS_ALL_SHOWN and len(tree) < 1.05 * self._shown:
            return [Step(self._progress)]
        note = msg("Level {depth}: {n:# split|# splits}", depth=depth, n=len(old))
        return [self._step(tree, len(tree), note)]

    def _step(self, tree: Tree, n: int, note: Message) -> Step:
        self._shown = n
        return tree_step(
            tree, self._progress, self._loss, self._leaves, lambda: tree.first_nodes(n), note
        )


def replay(rows: SortedRows, tree: Tree) -> Training[Tree]:
    """Show how a tree whose nodes are in order of depth would have grown."""
    film = GrowthFilm(rows, tree.first_nodes(1))
    yield film.opening()
    sizes = np.cumsum(np.bincount(tree.lineage()[1]))
    for depth, size in enumerate(sizes[1:].tolist(), 1):
        yield from film.steps_to(tree.first_nodes(size), depth, size / len(tree))
    return tree
