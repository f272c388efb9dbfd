"""Random forests."""

import math
from dataclasses import KW_ONLY, dataclass, replace
from numbers import Integral
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.bagging import Bagger, out_of_bag_flag, voting_choice
from mlstudio.algorithms.base import Classifier, Regressor
from mlstudio.algorithms.cart import binary_growth, impurity_choice
from mlstudio.algorithms.parts.ensemble_base import member_count
from mlstudio.algorithms.parts.tree_base import (
    depth_limit,
    identifier_notices,
    leaf_size,
    split_size,
)
from mlstudio.algorithms.parts.tree_growing import empty_frontier, empty_tree
from mlstudio.algorithms.parts.tree_sorting import SortedRows
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Training
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.kernels import forest
from mlstudio.kernels.arrays import Vector
from mlstudio.kernels.team import each, parallel_map
from mlstudio.kernels.tree_frontier import Orders
from mlstudio.models.ensemble import Ensemble
from mlstudio.models.tree import Tree


def _features_tried(default: Any) -> Any:
    return number(
        default,
        low=0,
        above=True,
        tune=(0.05, 1.0),
        words={"sqrt": "Square root", "log2": "Logarithm", None: "All"},
        label="Features per split",
        help="The share of the features that a node draws. A whole number in code is a count.",
    )


def _ranks_of(rows: SortedRows) -> Orders:
    """The rank of each value in its column, row by row. This uses up the orders."""
    X, orders = rows.data.X, rows.orders

    def rank(j: int) -> None:
        forest.take_ranks(X, orders[j].copy(), j, bool(rows.n_values[j]), orders[j])

    parallel_map(rank, range(len(orders)))
    ranks = np.empty(X.shape, np.uint32)
    for part in pieces(len(X), X.shape[1], 2**17):
        ranks[part] = orders[:, part].T
    return ranks


@dataclass(eq=False, repr=False)
class _Forest(Bagger):
    key = "forest"
    title = "Random forest"

    n_estimators: int = member_count(100, 300, "Trees")
    _: KW_ONLY
    max_features: float | str | None = _features_tried("sqrt")
    max_depth: int | None = depth_limit()
    min_samples_leaf: int = leaf_size(1)
    min_samples_split: int = split_size()
    splitter: str = choice(
        "best",
        {"best": "Best", "random": "Best of a few"},
        label="Threshold",
        help="Whether a node looks for a feature's best threshold, or only tries a few.",
        advanced=True,
    )
    n_thresholds: int = integer(
        3,
        low=1,
        high=1000,
        tune=(1, 20),
        label="Thresholds tried",
        help="How many random thresholds a node tries on each feature.",
        advanced=True,
        when={"splitter": ("random",)},
    )
    oob_score: bool = out_of_bag_flag()

    def train(self, data: Dataset, rng: Generator) -> Training[Ensemble]:
        yield from identifier_notices(data)
        criterion = getattr(self, "criterion", "squared_error")
        growth = binary_growth(criterion, self.min_samples_leaf, self.min_samples_split)
        rows = SortedRows(data)
        ranks = _ranks_of(rows)
        purpose = msg("Growing a tree on {n:,} rows", n=len(data))
        require_memory(12 * len(data) * data.n_classes, purpose, msg("use fewer rows or classes"))

        def grown(counts: Vector, seed: int, codes_per_row: int = 2) -> Tree:
            used, sizes = np.flatnonzero(counts > 0).astype(np.uint32), np.zeros(2, np.int64)
            n_codes = codes_per_row * len(used) if rows.most_values else 0
            room = empty_tree(2 * len(used), n_codes, rows, growth)
            forest.grow_tree(
                each(1),
                data.X,
                ranks,
                rows.n_values,
                rows.targets,
                counts,
                used,
                empty_frontier(1, len(used), data.n_classes),
                growth,
                data.n_classes,
                self.max_depth or -1,
                self._count_features(len(data.features)),
                self.n_thresholds if self.splitter == "random" else 0,
                np.array([seed * 0x9E3779B97F4A7C15 % 2**64], np.uint64),
                room.links,
                room.thresholds,
                room.subsets,
                room.weight,
                room.impurity,
                room.values,
                sizes,
            )
            if sizes[1] > n_codes:
                return grown(counts, seed, 8 * codes_per_row)
            return replace(room, subsets=room.subsets[: sizes[1]]).first_nodes(sizes[0]).copy()

        return (yield from self.bag(data, grown, rng))

    def _count_features(self, n: int) -> int:
        wanted: Any = self.max_features
        if wanted is None or isinstance(wanted, str):
            wanted = {None: n, "sqrt": math.sqrt(n), "log2": math.log2(n)}[wanted]
        elif wanted <= 1 and not isinstance(wanted, Integral):
            wanted *= n
        return max(1, min(n, int(wanted + 1e-9)))


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestClassifier(_Forest, Classifier):
    """Lets many trees vote, each grown on random rows and choosing among random features.

    Breiman's random forest, of unpruned CART trees. A node looks for a threshold between up to 255
    bins of its own range of values, and cuts at the midpoint between two rows.
    """

    criterion: str = impurity_choice()
    voting: str = voting_choice()


@dataclass(kw_only=True, eq=False, repr=False)
class RandomForestRegressor(_Forest, Regressor):
    """Averages many trees, each grown on random rows and choosing among random features.

    Breiman's random forest, with the trees of :class:`RandomForestClassifier`.
    """

    max_features: float | str | None = _features_tried(0.7)
