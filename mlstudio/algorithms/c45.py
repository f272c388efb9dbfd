"""C4.5: a decision tree that chooses by gain ratio."""

from dataclasses import dataclass, replace

import numpy as np

from mlstudio.algorithms.base import Classifier
from mlstudio.algorithms.id3 import textbook_growth
from mlstudio.algorithms.parts import tree_pruning
from mlstudio.algorithms.parts.tree_base import (
    AUTOMATIC,
    PRUNINGS,
    ROW_ROUNDING,
    ClassTreeLearner,
    confidence_level,
    leaf_size,
    pruning_choice,
)
from mlstudio.core.parameters import choice, flag
from mlstudio.data.dataset import Dataset
from mlstudio.kernels import tree_raising
from mlstudio.kernels.arrays import Vector
from mlstudio.kernels.team import each
from mlstudio.kernels.tree_frontier import BY_RATIO, BY_RATIO_ABOVE_AVERAGE, Growth
from mlstudio.kernels.tree_subsets import ENTROPY
from mlstudio.models.tree import Pruning, Tree, rounded

_MANY_VALUES = 0.3
"""A feature with this many categories for each row is left out of the average gain."""
_NO_FEWER_ERRORS = 1e-3


@dataclass(kw_only=True, eq=False, repr=False)
class C45Classifier(ClassTreeLearner, Classifier):
    """A tree that picks features by gain ratio, and prunes by a pessimistic estimate of error.

    Quinlan's C4.5, release 8, as in Weka's J48. A number is cut at the midpoint itself, where
    release 8 moves down to the nearest training value; the two part the training rows alike.
    """

    key = "c45"
    title = "C4.5"

    preset: str = choice(
        "release8",
        {"release8": "Release 8 (J48)", "textbook": "Textbook"},
        label="Form",
        help="Release 8 wants two rows a leaf, charges numeric cuts and prunes. The books do not.",
    )
    pruning: str = pruning_choice("auto", AUTOMATIC | PRUNINGS)
    confidence: float = confidence_level("auto")
    min_samples_leaf: int | str = leaf_size("auto", words=AUTOMATIC)
    criterion: str = choice(
        "above-average",
        {"above-average": "Ratio, if gain ≥ mean", "ratio": "Plain gain ratio"},
        label="Criterion",
        help="Whether only features of at least average gain compete by gain ratio.",
        advanced=True,
    )
    subtree_raising: bool = flag(
        True,
        label="Subtree raising",
        help="Lets pruning put a node's largest branch in its place.",
        advanced=True,
        when={"pruning": ("pessimistic", "auto"), "preset": ("release8",)},
    )

    def method(self, data: Dataset) -> str:
        if self.pruning != "auto":
            return self.pruning
        return "pessimistic" if self.preset == "release8" else "none"

    def growth(self, data: Dataset) -> Growth:
        selection = BY_RATIO if self.criterion == "ratio" else BY_RATIO_ABOVE_AVERAGE
        least = self.min_samples_leaf
        if self.preset == "textbook":
            growth = textbook_growth("entropy", 1 if isinstance(least, str) else least)
            return growth._replace(selection=selection)
        rows = float(2 if isinstance(least, str) else least) - ROW_ROUNDING
        many = _MANY_VALUES * len(data)
        if all(len(feature.levels) >= many for feature in data.features):
            many = np.inf
        return Growth(ENTROPY, rows, 2 * rows, ROW_ROUNDING, True, selection, True, many)

    def tidied(self, tree: Tree) -> Tree:
        """Even unpruned, release 8 keeps no subtree that errs as often as a leaf would."""
        if self.preset == "textbook":
            return tree
        losses = tree.losses()
        below = tree_pruning.leaf_sums(tree, losses, np.zeros(len(tree), bool))
        return replace(tree.without(below >= losses - _NO_FEWER_ERRORS), origin=None)

    def pruned(self, tree: Tree, data: Dataset, weights: Vector | None = None) -> Tree:
        raises = self.subtree_raising and self.preset == "release8"
        if not raises or self.method(data) != "pessimistic":
            return super().pruned(tree, data)
        new, compared = tree.copy(), np.zeros((3, len(tree)))
        cut, raised = np.zeros(len(tree), bool), np.arange(len(tree), dtype=np.int32)
        tree_raising.prune_and_raise(
            each(1),
            data.X,
            data.y,
            np.ones(len(data)) if weights is None else weights,
            float(self.confidence),
            tree_pruning.normal_deviate(self.confidence),
            tree_pruning.LEAF_BONUS,
            new.links,
            new.thresholds,
            new.subsets,
            new.weight,
            new.impurity,
            new.values,
            compared,
            cut,
            raised,
        )
        as_leaf, as_subtree, as_raised = compared
        pruning = Pruning("pessimistic", tree, as_leaf, as_subtree, cut, 0.0, as_raised, raised)
        new = new.without(cut)
        return replace(new, values=rounded(new.values), pruning=pruning)
