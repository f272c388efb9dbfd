"""What ID3, C4.5 and CART share: grow a tree, then prune it."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts import tree_pruning
from mlstudio.algorithms.parts.tree_growing import grow, grow_in_view, replay
from mlstudio.algorithms.parts.tree_sorting import SortedRows
from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.parameters import choice, flag, integer, number
from mlstudio.core.steps import Step, Training, quietly, relay
from mlstudio.data.dataset import Dataset
from mlstudio.data.splitting import hold_out
from mlstudio.kernels.arrays import Vector
from mlstudio.kernels.tree_frontier import Growth
from mlstudio.models.tree import Pruning, Tree
from mlstudio.models.tree_rules import rules_of

PRUNINGS = {
    "none": "None",
    "pre": "Pre-pruning",
    "reduced-error": "Reduced error",
    "estimate": "Error estimate",
    "pessimistic": "Pessimistic",
    "cost-complexity": "Cost-complexity",
}
AUTOMATIC = {"auto": "Automatic"}
ROW_ROUNDING = 1e-6
"""Weights that differ by less than this much of a row are equal."""
_VALIDATING = ("pre", "reduced-error")
_GROWING = 0.9
"""The share of the work that is growing, unless more trees are grown to choose alpha."""
_MANY_CATEGORIES = 64


def pruning_choice(default: str, words: Mapping[str, str] = PRUNINGS) -> Any:
    help_ = "How branches that only fit noise are cut off."
    return choice(default, words, label="Pruning", help=help_)


def depth_limit(default: Any = None, **more: Any) -> Any:
    common: dict[str, Any] = {
        "words": {None: "No limit"},
        "help": "The most tests on the way to a leaf.",
    }
    return integer(default, low=1, tune=(1, 20), label="Depth", **common | more)


def leaf_size(default: Any, **more: Any) -> Any:
    help_ = "A split must leave this many rows in two of its branches."
    return integer(
        default, low=1, tune=(1, 50), log=True, label="Rows per leaf", help=help_, **more
    )


def split_size() -> Any:
    help_ = "A node with fewer rows is not split."
    return integer(2, low=2, label="Rows to split", help=help_, advanced=True)


def identifier_notices(data: Dataset) -> Iterator[Message]:
    """Categories of a row or two each can part the rows perfectly, and tell nothing of new ones."""

    def tells_rows_apart(j: int) -> bool:
        codes = data.X[:, j]
        counts = np.bincount(codes[codes >= 0].astype(np.intp))
        return bool(np.count_nonzero(counts) > max(_MANY_CATEGORIES, counts.sum() / 2))

    many = (j for j, feature in enumerate(data.features) if len(feature.levels) > _MANY_CATEGORIES)
    if names := [data.features[j].name for j in many if tells_rows_apart(j)]:
        yield msg(
            "Most categories of {names} have only a row or two, so a tree can learn the rows by "
            "heart and fail on new ones; leave such columns out.",
            names=listing(names),
        )


def leaf_price(*prunings: str) -> Any:
    return number(
        "auto",
        low=0,
        tune=(1e-5, 0.1),
        log=True,
        words=AUTOMATIC,
        label="Leaf cost (α)",
        help="The impurity that a leaf must remove. Cost-complexity can cross-validate it.",
        when={"pruning": ("cost-complexity", *prunings)},
    )


def confidence_level(*prunings: str) -> Any:
    return number(
        0.25,
        low=0,
        above=True,
        high=0.5,
        tune=(0.001, 0.5),
        log=True,
        label="Confidence",
        help="Lower values expect more errors of small leaves, and so prune more.",
        when={"pruning": ("pessimistic", *prunings)},
    )


@dataclass(kw_only=True, eq=False, repr=False)
class TreeLearner(Estimator):
    """Subclasses say how splits are chosen, and declare ``pruning`` and ``min_samples_leaf``."""

    family = "Trees"
    native = True

    pruning: str = pruning_choice("none")
    max_depth: int | None = depth_limit()
    min_samples_leaf: int | str = leaf_size(1)
    ccp_alpha: float | str = leaf_price()
    prune_ties: bool = flag(
        False,
        label="Prune on ties",
        help="Also cut a branch that does no better than a leaf on the validation rows.",
        when={"pruning": ("reduced-error",)},
    )
    validation_fraction: float = number(
        0.3,
        low=0,
        above=True,
        high=0.9,
        tune=(0.1, 0.5),
        label="Validation share",
        help="The share of the rows set aside to prune with, unless a validation table is given.",
        when={"pruning": _VALIDATING},
    )

    def growth(self, data: Dataset) -> Growth:
        raise NotImplementedError

    def method(self, data: Dataset) -> str:
        """The pruning that these settings come to on these rows."""
        return self.pruning

    def uses_validation_rows(self) -> bool:
        return self.pruning in _VALIDATING

    def train(self, data: Dataset, rng: Generator) -> Training[Tree]:
        growth, method = self.growth(data), self.method(data)
        yield from identifier_notices(data)
        rows = SortedRows(data, by_target_too=growth.median)
        check, held_out, weights = data.validation, None, None
        if self.uses_validation_rows() and check is None:
            held_out = hold_out(data, self.validation_fraction, rng)[1]
            check, weights = data.take(held_out), np.ones(len(data))
            weights[held_out] = 0

        growing = grow_in_view(rows, growth, self.max_depth, weights)
        if method == "pre":
            assert check is not None
            tree = replace((yield from quietly(growing, 0, _GROWING)), held_out=held_out)
            tree = tree_pruning.pruned(tree_pruning.pre_pruning(tree, check))
            return (yield from _between(_GROWING, 1, replay(rows, tree)))
        cross_validates = method == "cost-complexity" and self.ccp_alpha == "auto"
        grown_at = 0.2 if cross_validates else _GROWING
        tree = yield from _between(0, grown_at, growing, held_out)
        tree = self.tidied(replace(tree, held_out=held_out))
        if method == "none":
            return tree

        if method == "reduced-error":
            assert check is not None
            pruning = tree_pruning.reduced_error(tree, check, on_ties=self.prune_ties)
        elif cross_validates:
            regrow = partial(grow, rows, growth, self.max_depth)
            choosing = tree_pruning.cross_validated_alpha(tree, data, regrow, rng)
            alpha = yield from quietly(choosing, grown_at, _GROWING)
            pruning = tree_pruning.cost_complexity(tree, alpha)
        else:
            pruning = None
        result = self.pruned(tree, data) if pruning is None else tree_pruning.pruned(pruning)
        assert result.pruning is not None
        for step in tree_pruning.pruning_steps(result.pruning, result):
            yield replace(step, progress=_GROWING + (1 - _GROWING) * step.progress)
        return result

    def prunes_by_training_rows(self, data: Dataset) -> bool:
        """Whether :meth:`fit_weighted` can stand in for ``train``."""
        method = self.method(data)
        cross_validates = method == "cost-complexity" and self.ccp_alpha == "auto"
        return not (method in _VALIDATING or cross_validates)

    def fit_weighted(self, rows: SortedRows, weights: Vector) -> Tree:
        """A member of an ensemble, on rows that count as often as their weights say."""
        tree = self.tidied(grow(rows, self.growth(rows.data), self.max_depth, weights))
        if self.method(rows.data) != "none":
            tree = self.pruned(tree, rows.data, weights)
        return replace(tree, pruning=None, origin=None)

    def tidied(self, tree: Tree) -> Tree:
        """The grown tree, as pruning gets it."""
        return tree

    def pruned(self, tree: Tree, data: Dataset, weights: Vector | None = None) -> Tree:
        """Prune by a method that needs only the rows that the tree was grown on."""
        return tree_pruning.pruned(self.judge(tree, data))

    def judge(self, tree: Tree, data: Dataset) -> Pruning:
        return tree_pruning.cost_complexity(tree, float(self.ccp_alpha))

    def get_n_leaves(self) -> int:
        """Empty branches count too."""
        return int(self._learned.is_leaf.sum())

    def get_depth(self) -> int:
        return self._learned.summary()["depth"]

    def rules(self) -> list[str]:
        """An if-then rule for each leaf. They exclude each other, and cover every row."""
        model = self.fitted_model()
        return [str(rule) for rule in rules_of(self._learned, model.features, model.target)]

    @property
    def feature_importances_(self) -> Vector:
        """Each feature's share of the impurity that the splits remove."""
        return self._learned.importances()


@dataclass(kw_only=True, eq=False, repr=False)
class ClassTreeLearner(TreeLearner):
    """Adds the prunings that count misclassified rows."""

    confidence: float = confidence_level()

    def judge(self, tree: Tree, data: Dataset) -> Pruning:
        method = self.method(data)
        if method == "estimate":
            return tree_pruning.error_estimate(tree, int(np.count_nonzero(data.class_counts())))
        if method == "pessimistic":
            return tree_pruning.pessimistic(tree, self.confidence)
        return super().judge(tree, data)


def _between(
    start: float, end: float, growing: Training[Tree], held_out: Any = None
) -> Training[Tree]:
    """Show growth as a stretch of the progress, with snapshots that know the rows set aside."""

    def moved(step: Step) -> Step:
        snapshot = tree = step.snapshot
        if tree and held_out is not None:
            snapshot = lambda: replace(tree(), held_out=held_out)  # noqa: E731
        return Step(start + (end - start) * step.progress, step.metrics, snapshot, step.note)

    return relay(growing, moved)
