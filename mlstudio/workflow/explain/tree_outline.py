"""A tree's nodes as people read them: conditions, counts, rules and the path of a row."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import pieces
from mlstudio.data.schema import Feature, Label, Target
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.tree_nodes import FEATURE
from mlstudio.models.tree import Tree
from mlstudio.models.tree_rules import Condition, Rule, condition_of, rules_of


@dataclass(frozen=True)
class Node:
    number: int
    parent: int | None
    depth: int
    children: range
    condition: Condition | None
    """What leads here from the parent."""
    feature: Feature | None
    """What the node tests, unless it is a leaf."""
    rows: float
    counts: tuple[float, ...]
    """The training rows of each class; empty for numbers."""
    answer: Label
    impurity: float
    """By the tree's ``criterion``: entropy in bits, Gini's index, error rate or variance."""


class Outline:
    """Nodes are described when asked for, so a tree of any size opens at once."""

    def __init__(self, tree: Tree, features: tuple[Feature, ...], target: Target) -> None:
        self.tree, self.features, self.target = tree, features, target
        self.parents, self.depths = tree.lineage()

    def __len__(self) -> int:
        return len(self.tree)

    def node(self, number: int) -> Node:
        tree, classes = self.tree, self.target.classes
        parent, children = int(self.parents[number]), tree.children(number)
        value, rows = tree.values[number], float(tree.weight[number])
        return Node(
            number,
            parent if number else None,
            int(self.depths[number]),
            children,
            condition_of(tree, parent, number, self.features) if number else None,
            self.features[tree.links[number, FEATURE]] if children else None,
            rows,
            tuple(np.round(value * rows, 5).tolist()) if classes else (),
            classes[value.argmax()] if classes else float(value[0]),
            max(0.0, float(tree.impurity[number])),
        )

    def region(self, number: int) -> tuple[Condition, ...]:
        """All that a row must meet to get here, as one condition for each feature."""
        way = []
        while number:
            way.append(condition_of(self.tree, self.parents[number], number, self.features))
            number = int(self.parents[number])
        met: dict[int, Condition] = {}
        for new in reversed(way):
            met[new.column] = met[new.column] & new if new.column in met else new
        return tuple(met.values())

    def reach(self, number: int, X: Matrix) -> Vector:
        """The share of each row, or point of a plot, that gets here."""
        shares = np.ones(len(X))
        for condition in self.region(number):
            for part in pieces(len(X), 8):
                shares[part] *= condition.shares(X[part, condition.column])
        return shares

    def path(self, row: Vector) -> list[tuple[int, float]]:
        """The nodes that a row visits, branch by branch, each with the share of the row in it."""
        visits, waiting = [], [(0, 1.0)]
        while waiting:
            node, share = waiting.pop()
            visits.append((node, share))
            for child in reversed(self.tree.children(node)):
                checkpoint()
                condition = condition_of(self.tree, node, child, self.features)
                if passed := float(condition.shares(row[[condition.column]])[0]):
                    waiting.append((child, share * passed))
        return visits

    def rules(self) -> Iterator[Rule]:
        return rules_of(self.tree, self.features, self.target)

    def importances(self) -> list[tuple[Feature, float]]:
        return ranked(self.features, self.tree.importances())


def ranked(features: tuple[Feature, ...], importances: Vector) -> list[tuple[Feature, float]]:
    return [(features[j], float(importances[j])) for j in np.argsort(-importances, kind="stable")]
