"""The ways to prune. Each gives every node a cost as a leaf, and compares it with the subtree's."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import partial
from statistics import NormalDist

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.parts.tree_growing import tree_step
from mlstudio.core.messages import msg
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset
from mlstudio.data.splitting import assign_folds
from mlstudio.kernels import tree_pruning
from mlstudio.kernels.arrays import Bools, Vector
from mlstudio.models.tree import Pruning, Tree

LEAF_BONUS = 0.1
"""C4.5 prefers the smaller tree if it is estimated to be at most this many errors worse."""
_ROUNDING = 1e-12
_N_ALPHAS = 48
_N_FOLDS = 5
_MOST_STAGES = 16


def leaf_sums(tree: Tree, cost: Vector, cut: Bools) -> Vector:
    """For each node, a cost summed over the leaves below it, where cut nodes are leaves."""
    sums = np.empty(len(tree))
    tree_pruning.add_up(tree.links, cost, -np.inf, cut, sums)
    return sums


def total_after(tree: Tree, cost: Vector, cut: Bools) -> float:
    return float(cost[0] if cut[0] else leaf_sums(tree, cost, cut)[0])


def from_below(method: str, tree: Tree, as_leaf: Vector, margin: float) -> Pruning:
    """From the leaves up, cut where a leaf costs at most ``margin`` more than the subtree."""
    cut, as_subtree = np.zeros(len(tree), bool), np.empty(len(tree))
    tree_pruning.add_up(tree.links, as_leaf, float(margin), cut, as_subtree)
    return Pruning(method, tree, as_leaf, as_subtree, cut)


def pre_pruning(tree: Tree, check: Dataset) -> Pruning:
    """Keep a split only if its children, as leaves, do better on the validation rows.

    No split depends on those below it, so this is the tree that stops growing at such nodes.
    """
    as_leaf, inner = tree.losses_on(check.X, check.y), ~tree.is_leaf
    as_split = leaf_sums(tree, as_leaf, inner)
    return Pruning("pre", tree, as_leaf, as_split, inner & (as_leaf <= as_split * (1 + _ROUNDING)))


def reduced_error(tree: Tree, check: Dataset, *, on_ties: bool) -> Pruning:
    as_leaf = tree.losses_on(check.X, check.y)
    margin = _ROUNDING * (as_leaf[0] if tree.predicts_numbers else len(check)) or 1e-300
    return from_below("reduced-error", tree, as_leaf, margin if on_ties else -margin)


def error_estimate(tree: Tree, n_classes: int) -> Pruning:
    """A leaf with e errors among n rows is taken to err at the rate (e + 1) / (n + m)."""
    as_leaf = tree.weight * (tree.losses() + 1) / (tree.weight + n_classes)
    return from_below("estimate", tree, as_leaf, _ROUNDING * tree.weight[0])


def normal_deviate(confidence: float) -> float:
    return -NormalDist().inv_cdf(confidence)


def pessimistic(tree: Tree, confidence: float) -> Pruning:
    """A leaf is taken to err at the upper confidence limit of its rate on the training rows."""
    as_leaf, z = np.empty(len(tree)), normal_deviate(confidence)
    tree_pruning.estimate_errors(tree.weight, tree.losses(), float(confidence), z, as_leaf)
    return from_below("pessimistic", tree, as_leaf, LEAF_BONUS)


def cost_complexity(tree: Tree, alpha: float) -> Pruning:
    """The smallest subtree with the least impurity plus ``alpha`` for each leaf with rows."""
    as_leaf = tree.impurity * (tree.weight / tree.weight[0]) + alpha * (tree.weight > 0)
    margin = _ROUNDING * min(alpha, tree.impurity[0]) if alpha else -np.inf
    return replace(from_below("cost-complexity", tree, as_leaf, margin), alpha=float(alpha))


def alphas_for(tree: Tree) -> Vector:
    """Prices of a leaf, from none to one that leaves only the root."""
    if len(tree) == 1:
        return np.zeros(1)
    mass, inner = tree.impurity * (tree.weight / tree.weight[0]), ~tree.is_leaf
    gains = (mass - leaf_sums(tree, mass, inner))[inner]
    highest = max(gains.max(), mass[0] * 1e-9) * 1.01
    lowest = gains[gains > highest * 1e-8].min(initial=highest / 2)
    return np.r_[0, np.geomspace(lowest, highest, _N_ALPHAS)]


def cross_validated_alpha(
    tree: Tree, data: Dataset, regrow: Callable[[Vector], Tree], rng: Generator
) -> Training[float]:
    """The alpha whose trees, grown without a fold, do best on it; of equals, the largest."""
    alphas, n_folds = alphas_for(tree), min(_N_FOLDS, len(data))
    if len(alphas) == 1:
        return 0.0
    folds, losses = assign_folds(data, n_folds, rng), np.zeros(len(alphas))
    for fold in range(n_folds):
        yield Step(fold / n_folds)
        grown, check = (
            regrow((folds != fold).astype(float)),
            data.take(np.flatnonzero(folds == fold)),
        )
        as_leaf = grown.losses_on(check.X, check.y)
        for i, alpha in enumerate(alphas):
            cut = cost_complexity(grown, alpha).cut
            losses[i] += total_after(grown, as_leaf, cut)
            if cut.sum() > len(grown) / 8 > 1000:  # A higher price only cuts more.
                smaller = replace(grown, origin=None).without(cut)
                grown, as_leaf = smaller, as_leaf[smaller.origin]
    return float(alphas[losses <= losses.min() * (1 + _ROUNDING)][-1])


def pruned(pruning: Pruning) -> Tree:
    return replace(pruning.grown.without(pruning.cut), pruning=pruning)


def pruning_steps(pruning: Pruning, result: Tree) -> Iterator[Step]:
    """The cuts from the deepest up: one by one if they are few, and else in stages."""
    grown, nodes = pruning.grown, np.flatnonzero(pruning.cut)[::-1]
    n_stages = min(len(nodes), _MOST_STAGES if len(grown) < 10_000 else 3)
    if n_stages > 1:
        figures, uncut = [], np.zeros(len(grown), bool)
        for cost in grown.losses(), np.ones(len(grown)):
            changes = (cost - leaf_sums(grown, cost, pruning.cut))[nodes]
            figures.append(total_after(grown, cost, uncut) + np.cumsum(changes))
        for stage in range(1, n_stages):
            last = len(nodes) * stage // n_stages - 1
            loss, leaves = figures[0][last], figures[1][last]
            note = msg("Pruned to {n:# leaf|# leaves}", n=int(leaves))
            snapshot = partial(_partly_pruned, pruning, nodes[last])
            yield tree_step(grown, stage / n_stages, loss, leaves, snapshot, note)
    if len(result) < len(grown):
        leaf = result.is_leaf
        note = msg("Pruned to {n:# leaf|# leaves}", n=int(leaf.sum()))
        yield tree_step(result, 1, result.losses()[leaf].sum(), leaf.sum(), lambda: result, note)


def _partly_pruned(pruning: Pruning, from_node: int) -> Tree:
    cut = pruning.cut.copy()
    cut[:from_node] = False
    return pruned(replace(pruning, cut=cut))
