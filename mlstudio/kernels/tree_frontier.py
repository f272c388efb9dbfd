"""The state of a tree that grows a level at a time.

An entry is a row in a node, with a weight; a row that is shared among branches has one in each.
The entries of a node are numbered in one stretch. For each feature, ``orders`` lists that stretch
by value with missing values last. An item there is twice the entry's number, plus one if its value
differs from that of the item before it, so no value is read in the search for a split.
"""

import math
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlstudio.kernels.arrays import Bytes, Ints, Layout, Matrix, Out, Vector
from mlstudio.kernels.runtime import inlined
from mlstudio.kernels.tree_subsets import SQUARES, impurity_of

Order = Annotated[NDArray[np.uint32], Layout(np.uint32, 1)]
Orders = Annotated[NDArray[np.uint32], Layout(np.uint32, 2)]

CLOSED, BY_PULLS, BY_COUNTS = range(3)
"""How a node is searched: not at all, by one sum (numbers, or Gini on two classes), or by class."""
GAIN, CUT, SPLIT_INFORMATION, PENALTY = range(4)
"""What is found for each feature and node. The cut is how many entries of the order go left; it is
negative if the missing ones go with them."""
BY_GAIN, BY_RATIO, BY_RATIO_ABOVE_AVERAGE = range(3)
RELEASE_8_TIE = 1e-6
RELEASE_8_ALLOWANCE = 1e-3
"""By how much a gain may fall short of the average."""
_LEAST_SHARE = 1e-8


class Growth(NamedTuple):
    """How a tree chooses its splits. Amounts of rows are weights."""

    criterion: int
    least_leaf: float
    least_node: float
    sliver: float
    """A node is pure if no more than this disagrees with its majority."""
    multiway: bool = False
    """A branch for each category, and missing values shared among the branches."""
    selection: int = BY_GAIN
    release_8: bool = False
    many_values: float = np.inf
    """A feature with so many categories does not count toward the average gain."""
    median: bool = False
    """Whether nodes answer with their median. The last row of ``orders`` is then the target's."""


class Frontier(NamedTuple):
    rows: Ints
    weights: Vector
    targets: Vector
    pulls: Vector
    """Weight times the target's standard score within the node."""
    bounds: Ints
    """Where each node's entries start, and where the last one's end."""
    totals: Matrix
    """Each node's weight, then its class weights."""
    states: Bytes


@inlined
def least_side(growth: Growth, total: float) -> float:
    """A side with a tiny share of the node's weight would be judged by rounding errors."""
    return max(growth.least_leaf, _LEAST_SHARE * total)


@inlined
def count_known(X: Matrix, rows: Ints, order: Order, feature: int) -> int:
    """Missing values are the last run of an order."""
    known = len(order) - 1
    if not np.isnan(X[rows[order[known] >> 1], feature]):
        return len(order)
    while known > 0 and not order[known] & 1:
        known -= 1
    return known


@inlined
def describe_node(
    level: Frontier, node: int, growth: Growth, n_classes: int, value: Out[Vector]
) -> float:
    """Fill in a node's totals, state, pulls and value, and give its impurity.

    Pulls are centred and scaled within the node, so neither the target's offset nor its units
    cost digits. An empty node keeps the value that it has from its parent.
    """
    targets, weights, totals = level.targets, level.weights, level.totals[node]
    start, stop = np.uint64(level.bounds[node]), np.uint64(level.bounds[node + 1])
    level.states[node], totals[0] = CLOSED, 0.0
    if start == stop:
        return 0.0
    total = mean = variance = 0.0
    major = n_present = 0
    if n_classes == 2:  # Two sums stay in registers.
        first = second = 0.0
        for i in range(start, stop):
            first += weights[i] * (1 - targets[i])
            second += weights[i] * targets[i]
        totals[1], totals[2] = first, second
    elif n_classes:
        for k in range(n_classes):
            totals[k + 1] = 0.0
        for i in range(start, stop):
            totals[np.uint64(1 + int(targets[i]))] += weights[i]
    if n_classes:
        for k in range(n_classes):
            total += totals[k + 1]
            n_present += totals[k + 1] > 0
            major = k if totals[k + 1] > totals[major + 1] else major
        for k in range(n_classes):
            value[k] = totals[k + 1] / total
        mean, wrong = value[major], total - totals[major + 1]
        impurity, variance = impurity_of(value, growth.criterion), mean * wrong / total
        mixed = wrong > growth.sliver
    else:
        for i in range(start, stop):
            total += weights[i]
            mean += weights[i] * (targets[i] - targets[start])
        mean = value[0] = targets[start] + mean / total
        for i in range(start, stop):
            variance += weights[i] * (targets[i] - mean) * (targets[i] - mean)
        impurity = variance = variance / total
        mixed = variance > 0
    totals[0] = total
    if mixed and total >= growth.least_node:
        by_class = n_present > 2 or growth.criterion != SQUARES or growth.multiway
        level.states[node], scale = BY_COUNTS if by_class else BY_PULLS, 1 / math.sqrt(variance)
        for i in range(start, start if by_class else stop):
            target = np.float64(targets[i] == major) if n_classes else targets[i]
            level.pulls[i] = weights[i] * (target - mean) * scale
    return impurity
