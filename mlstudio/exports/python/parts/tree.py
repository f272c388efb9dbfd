"""A decision tree."""

from dataclasses import dataclass

import numpy as np

from mlstudio.exports.python.parts.base import Array, Model, in_blocks, rounded


@dataclass
class Tree(Model):
    """A decision tree. The arrays have an entry for each node, and node 0 is the root."""

    branches: Array  # How many children the node has; 0 for a leaf.
    first_child: Array  # The others follow it.
    column: Array  # The column that the node tests.
    test: Array  # 0: at most the threshold or above; 1: in a subset or not; 2: a branch a category.
    threshold: Array
    subsets: Array  # The pairs of a node and a category that take the first branch.
    if_missing: Array  # The branch of a missing value; -1 shares the row among all branches.
    share: Array  # If rows are shared: the part of its parent's training rows that the node got.
    leaves: Array  # A line for each leaf, in order: the shares of the classes, or the answer.

    def outputs(self, x: Array) -> Array:
        return in_blocks(self.descend, x, max(len(self.share) // 8, self.leaves.shape[1]))

    def descend(self, x: Array) -> Array:
        """Take all rows down a level at a time. A row that is shared is listed once a branch."""
        out = np.zeros((len(x), self.leaves.shape[1]))
        leaf_number = np.cumsum(self.branches == 0) - 1
        rows, nodes, parts = np.arange(len(x)), np.zeros(len(x), int), np.ones(len(x))
        while len(rows):
            done = self.branches[nodes] == 0
            np.add.at(out, rows[done], parts[done, None] * self.leaves[leaf_number[nodes[done]]])
            rows, nodes, parts = rows[~done], nodes[~done], parts[~done]
            branch = self.branch(nodes, x[rows, self.column[nodes]])
            if (branch >= 0).all():
                nodes = self.first_child[nodes] + branch
                continue
            copies = np.where(branch < 0, self.branches[nodes], 1)
            rows, nodes, parts, branch = (a.repeat(copies) for a in (rows, nodes, parts, branch))
            each = np.arange(len(rows)) - (np.cumsum(copies) - copies).repeat(copies)
            nodes = self.first_child[nodes] + np.where(branch < 0, each, branch)
            parts = np.where(branch < 0, parts * self.share[nodes], parts)
        return rounded(out) if len(self.share) else out

    def branch(self, nodes: Array, values: Array) -> Array:
        test = self.test[nodes]
        branch = np.where(test == 2, values, values > self.threshold[nodes])
        if (by_subset := test == 1).any():
            listed = self.subsets[:, 0] + self.subsets[:, 1] * float(len(self.test))
            asked = nodes[by_subset] + values[by_subset] * len(self.test)
            branch[by_subset] = ~np.isin(asked, listed)
        return np.where(np.isnan(values), self.if_missing[nodes], branch).astype(int)
