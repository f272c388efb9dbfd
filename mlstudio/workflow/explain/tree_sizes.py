"""Training and held-out error over the size of a tree: the picture of overfitting."""

from dataclasses import dataclass, replace

import numpy as np

from mlstudio.algorithms.parts.tree_base import TreeLearner
from mlstudio.algorithms.parts.tree_pruning import alphas_for, cost_complexity
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset
from mlstudio.data.splitting import hold_out
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.tree_working import encoded_rows

_TOO_FEW = msg("There are too few rows to hold any out.")
_HELD_OUT = 0.3
_MOST_ROWS_JUDGED = 50_000


@dataclass(frozen=True)
class Size:
    """Errors are rates for classes, and mean squares for numbers."""

    leaves: int
    training_error: float
    held_out_error: float
    alpha: float = 0.0
    """The cost of a leaf at which this subtree is the best."""


@dataclass(frozen=True)
class ErrorBySize:
    sizes: tuple[Size, ...]
    """From one leaf up to the tree as it was grown: the best subtrees by cost-complexity."""
    chosen: Size
    """The tree that the settings give on the same rows."""
    grown: FittedModel
    n_learned: int
    n_held_out: int

    def model(self, size: Size) -> FittedModel:
        """The tree of one of the sizes."""
        tree = self.grown.learned
        assert isinstance(tree, Tree)
        return replace(self.grown, learned=tree.without(cost_complexity(tree, size.alpha).cut))


def error_by_size(
    estimator: TreeLearner, data: Dataset, seed: int = 0, check: Dataset | None = None
) -> ErrorBySize:
    """Grows a tree of its own, on only part of the raw rows if there are none to ``check`` with."""
    learn = data
    if check is None:
        if len(data) < 2:
            raise InputError(_TOO_FEW)
        learn, check = map(data.take, hold_out(data, _HELD_OUT, np.random.default_rng(seed)))
        if data.n_classes and learn.y.min() == learn.y.max():
            raise InputError(_TOO_FEW)
    model = finish(estimator.training(learn))
    parts = [encoded_rows(model, part.sample(_MOST_ROWS_JUDGED)) for part in (learn, check)]

    def size_of(tree: Tree) -> Size:
        misses = (tree.predict(part.X) - part.y for part in parts)
        errors = (np.square(miss) if tree.predicts_numbers else miss != 0 for miss in misses)
        return Size(int(tree.is_leaf.sum()), *(float(error.mean()) for error in errors))

    assert isinstance(model.learned, Tree)
    tree = model.learned.pruning.grown if model.learned.pruning else model.learned
    sizes, grown = [size_of(tree)], replace(model, learned=tree)
    for alpha in alphas_for(tree):
        if (cut := cost_complexity(tree, alpha).cut).any():
            tree = replace(tree.without(cut), origin=None)
            sizes.append(replace(size_of(tree), alpha=float(alpha)))
    return ErrorBySize(
        tuple(reversed(sizes)), size_of(model.learned), grown, len(learn), len(check)
    )
