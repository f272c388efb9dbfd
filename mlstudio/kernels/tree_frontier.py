"""The state of a tree that grows a level at a time.

An entry is a row in a node, with a weight; a row that is shared among branches has one in each.
The entries of a node are numbered in one stretch. For each feature, ``orders`` lists that stretch
by value with missing values last. An item there is twice the entry's number, plus one if its value
differs from that of the item before it, so no value is read in the search for a split.
"""

from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlstudio.kernels.arrays import Bytes, Ints, Layout, Matrix, Vector
from mlstudio.kernels.runtime import inlined

Order = Annotated[NDArray[np.uint32], Layout(np.uint32, 1)]
Orders = Annotated[NDArray[np.uint32], Layout(np.uint32, 2)]

CLOSED, BY_PULLS, BY_COUNTS = range(3)
"""How a node is searched: not at all, by one sum (numbers, or Gini on two classes), or by class."""
GAIN, CUT, SPLIT_INFORMATION, PENALTY = range(4)
"""What is found for each feature and node. The cut is how many entries of the order go left; it is
negative if the missing ones go with them."""
BY_GAIN, BY_RATIO, BY_RATIO_ABOVE_AVERAGE = range(3)
RELEASE_8_TIE = 1e-6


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
def count_known(X: Matrix, rows: Ints, order: Order, feature: int) -> int:
    """Missing values are the last run of an order."""
    known = len(order) - 1
    if not np.isnan(X[rows[order[known] >> 1], feature]):
        return len(order)
    while known > 0 and not order[known] & 1:
        known -= 1
    return known
