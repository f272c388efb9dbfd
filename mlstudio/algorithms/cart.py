"""CART: classification and regression trees."""

from dataclasses import dataclass
from typing import Any

from mlstudio.algorithms.base import Classifier, Regressor
from mlstudio.algorithms.parts import tree_pruning
from mlstudio.algorithms.parts.tree_base import (
    AUTOMATIC,
    PRUNINGS,
    ROW_ROUNDING,
    ClassTreeLearner,
    TreeLearner,
    depth_limit,
    leaf_price,
    leaf_size,
    pruning_choice,
    split_size,
)
from mlstudio.algorithms.parts.tree_growing import CRITERIA
from mlstudio.core.parameters import choice
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.tree_frontier import Growth
from mlstudio.models.tree import Pruning, Tree

_FOR_NUMBERS = "none", "pre", "reduced-error", "cost-complexity"
_FEW_ROWS = 50
"""Automatic pruning leaves a smaller table alone, so that a textbook's table gives its tree."""
_AUTOMATIC_CONFIDENCE = 0.1
_NOISE_PER_LEAF = 12.0
"""The best of many cuts through pure noise removes a good many times its variance."""


def binary_growth(
    criterion: str, least: float, to_split: int = 2, *, median: bool = False
) -> Growth:
    least = least - ROW_ROUNDING
    least_node = max(2 * least, to_split - 2 * ROW_ROUNDING)
    return Growth(CRITERIA[criterion], least, least_node, ROW_ROUNDING, median=median)


def impurity_choice() -> Any:
    return choice(
        "gini",
        {"gini": "Gini", "entropy": "Entropy"},
        label="Impurity",
        help="The measure of mixed classes that each split lowers.",
        advanced=True,
    )


class _CART(TreeLearner):
    key = "cart"
    title = "CART"

    def method(self, data: Dataset) -> str:
        if self.pruning != "auto":
            return self.pruning
        if self.ccp_alpha != "auto":
            return "cost-complexity"
        return "auto" if len(data) >= _FEW_ROWS else "none"


@dataclass(kw_only=True, eq=False, repr=False)
class CARTClassifier(_CART, ClassTreeLearner, Classifier):
    """A tree of yes-or-no questions, each chosen to make the classes purest.

    Breiman's CART. A number is cut at a midpoint, and categories are parted into two subsets.
    Missing values go to the side where they help most, in place of surrogate splits. Automatic
    pruning is C4.5's pessimistic one, which needs no further trees.
    """

    pruning: str = pruning_choice("auto", AUTOMATIC | PRUNINGS)
    max_depth: int | None = depth_limit()
    min_samples_leaf: int = leaf_size(1)
    min_samples_split: int = split_size()
    ccp_alpha: float | str = leaf_price("auto")
    criterion: str = impurity_choice()

    def growth(self, data: Dataset) -> Growth:
        return binary_growth(self.criterion, self.min_samples_leaf, self.min_samples_split)

    def judge(self, tree: Tree, data: Dataset) -> Pruning:
        if self.method(data) == "auto":
            return tree_pruning.pessimistic(tree, _AUTOMATIC_CONFIDENCE)
        return super().judge(tree, data)


@dataclass(kw_only=True, eq=False, repr=False)
class CARTRegressor(_CART, Regressor):
    """A tree of yes-or-no questions, each chosen to lower the squared error most.

    Breiman's CART, with the splits of :class:`CARTClassifier`. Automatic pruning keeps some rows
    in every leaf, and sets the cost of a leaf by the variance that is left in them.
    """

    pruning: str = pruning_choice("auto", AUTOMATIC | {k: PRUNINGS[k] for k in _FOR_NUMBERS})
    max_depth: int | None = depth_limit()
    min_samples_leaf: int | str = leaf_size("auto", words=AUTOMATIC)
    min_samples_split: int = split_size()
    ccp_alpha: float | str = leaf_price("auto")
    leaf_value: str = choice(
        "mean",
        {"mean": "Mean", "median": "Median"},
        label="Leaf value",
        help="What a leaf predicts from its rows. The median is not swayed by outliers.",
    )

    def growth(self, data: Dataset) -> Growth:
        least = self.min_samples_leaf
        if isinstance(least, str):
            least = round(1.5 * len(data) ** 0.25) if self.method(data) == "auto" else 1
        median = self.leaf_value == "median"
        return binary_growth("squared_error", least, self.min_samples_split, median=median)

    def judge(self, tree: Tree, data: Dataset) -> Pruning:
        if self.method(data) != "auto":
            return super().judge(tree, data)
        leaf, n_rows = tree.is_leaf, tree.weight[0]
        noise = tree.losses()[leaf].sum() / max(1, n_rows - leaf.sum())
        return tree_pruning.cost_complexity(tree, _NOISE_PER_LEAF * noise / n_rows)
