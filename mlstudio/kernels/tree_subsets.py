"""Impurity, and the best way to part groups of rows in two.

A group is a row of a table: its weight, then ``dims`` sums. Those are class weights, or for
numbers one sum of deviations. Gini impurity is the variance of the class indicators, so one formula
serves it and squared error.
"""

import math

import numpy as np

from mlstudio.kernels.arrays import Bytes, Ints, Matrix, Out, Vector
from mlstudio.kernels.runtime import inlined, inner
from mlstudio.kernels.tree_nodes import signed

SQUARES, ENTROPY, ERRORS = range(3)
NO_SPLIT = -np.inf
ROUNDING = 1e-11
"""Gains that differ by less than this share of the impurity are tied."""

_KEY_GRAIN = 2.0**42

SPARE_ROWS = 3
"""A table ends with rows for the work here: the total, one side, and the classes not yet tried."""
_MOST_FOR_ALL_SUBSETS = 12
_MOST_ORDERINGS = 8
_MOST_SWEEPS = 8


@inlined
def cut_key(pull: float, left: float, right: float, place: int, allowed: bool) -> int:
    """The share of the variance that a cut removes and its place (below 256), in one number.

    The largest key is the best cut, and of equals the first; it is 0 if the cut is not allowed.
    A maximum of integers takes no branch, where a running best would be mispredicted.
    """
    share = pull * pull / (left * right)
    grains = signed((share if 0 <= share < 2 else 2.0) * _KEY_GRAIN + 1.5)
    return ((grains << 8) - place) * allowed


@inlined
def from_key(key: int) -> tuple[float, int]:
    return (((key + 255) >> 8) - 1) / _KEY_GRAIN if key else NO_SPLIT, -key & 255


@inlined
def x_log_x(x: float) -> float:
    return x * math.log2(x) if x > 0 else 0.0


@inlined
def _with_class(purity: float, weight: float, criterion: int) -> float:
    if criterion == SQUARES:
        return purity + weight * weight
    if criterion == ENTROPY:
        return purity + x_log_x(weight)
    return weight if weight > purity else purity


@inlined
def _of_weight(purity: float, weight: float, criterion: int) -> float:
    if criterion == SQUARES:
        return purity / weight
    return purity - x_log_x(weight) if criterion == ENTROPY else purity


@inlined
def impurity_of(shares: Vector, criterion: int) -> float:
    """Gini's index, the entropy in bits, or the error rate."""
    purity = 0.0
    for k in range(len(shares)):
        purity = _with_class(purity, shares[k], criterion)
    return (0.0 if criterion == ENTROPY else 1.0) - purity


@inner
def purity_of(table: Matrix, group: int, dims: int, criterion: int) -> float:
    """Minus weight times impurity, but for a term that is the same however rows are grouped."""
    purity = 0.0
    for k in range(1, dims + 1):
        purity = _with_class(purity, table[group, k], criterion)
    return _of_weight(purity, table[group, 0], criterion)


@inner
def shift(
    table: Out[Matrix], group: int, sign: float, dims: int, criterion: int, least: float
) -> float:
    """Move a group into or out of the one side, and give the purity of both sides together."""
    whole, side = len(table) - 1, len(table) - 2
    for k in range(dims + 1):
        table[side, k] += sign * table[group, k]
    here, there = table[side, 0], table[whole, 0] - table[side, 0]
    if here < least or there < least:
        return NO_SPLIT
    ours = theirs = 0.0
    for k in range(1, dims + 1):
        ours = _with_class(ours, table[side, k], criterion)
        theirs = _with_class(theirs, table[whole, k] - table[side, k], criterion)
    return _of_weight(ours, here, criterion) + _of_weight(theirs, there, criterion)


@inlined
def clear(table: Out[Matrix], group: int, dims: int) -> None:
    for k in range(dims + 1):
        table[group, k] = 0.0


@inlined
def _sort_by_share(table: Matrix, n: int, k: int, ranking: Out[Ints]) -> None:
    """Shell's sort: quick on a few groups, and fair on thousands."""
    for group in range(n):
        ranking[group] = group
    gap = n
    while gap > 1:
        gap = 1 if gap < 5 else gap * 5 // 11
        for i in range(gap, n):
            group, at = ranking[i], i
            share = table[group, k] / table[group, 0]
            while at >= gap and table[ranking[at - gap], k] > share * table[ranking[at - gap], 0]:
                ranking[at] = ranking[at - gap]
                at -= gap
            ranking[at] = group


@inner
def best_subset(
    table: Out[Matrix],
    n: int,
    dims: int,
    criterion: int,
    least: float,
    ranking: Out[Ints],
    sides: Out[Bytes],
) -> float:
    """Part the first n groups, and give the purity gained. Side 0 is the lighter one.

    For numbers and two classes the best subset is a prefix of the groups in order of their means
    (Breiman). With more classes, a few groups are parted in every way, in Gray's order, where one
    group moves at a time. Many are ordered by the share of each of the largest classes, and the
    best prefix is improved by moving single groups.
    """
    whole, side, untried = len(table) - 1, len(table) - 2, len(table) - 3
    clear(table, whole, dims)
    for group in range(n):
        for k in range(dims + 1):
            table[whole, k] += table[group, k]
    n_present = 0
    for k in range(1, dims + 1):
        table[untried, k] = table[whole, k]
        n_present += table[whole, k] > 0
    slack, best = ROUNDING * table[whole, 0], NO_SPLIT
    exhaustive = n_present > 2 and n <= _MOST_FOR_ALL_SUBSETS

    if exhaustive:
        clear(table, side, dims)
        chosen = 0
        for turn in range(1, 1 << (n - 1)):
            subset, group = turn ^ (turn >> 1), signed(0)
            while not (turn >> group) & 1:
                group += 1
            purity = shift(table, group, 2.0 * ((subset >> group) & 1) - 1, dims, criterion, least)
            if purity > best + slack:
                best, chosen = purity, subset
        for group in range(n):
            sides[group] = (chosen >> group) & 1
    else:
        for _ in range(1 if n_present <= 2 else min(n_present, _MOST_ORDERINGS)):
            largest = signed(1)
            for k in range(2, dims + 1):
                largest = k if table[untried, k] > table[untried, largest] else largest
            table[untried, largest] = 0.0
            _sort_by_share(table, n, largest, ranking)
            clear(table, side, dims)
            cut = 0
            for i in range(n - 1):
                purity = shift(table, signed(ranking[i]), 1.0, dims, criterion, least)
                if purity > best + slack:
                    best, cut = purity, i + 1
            for i in range(n if cut else 0):
                sides[ranking[i]] = i < cut
    if best == NO_SPLIT:
        return best

    clear(table, side, dims)
    for group in range(n):
        for k in range(dims + 1):
            table[side, k] += sides[group] * table[group, k]
    for _ in range(_MOST_SWEEPS if n_present > 2 and not exhaustive else 0):
        before = best
        for group in range(n):
            sign = 1.0 - 2.0 * sides[group]
            purity = shift(table, group, sign, dims, criterion, least)
            if purity > best + slack:
                best, sides[group] = purity, 1 - sides[group]
            else:
                shift(table, group, -sign, dims, criterion, np.inf)
        if best == before:
            break
    if 2 * table[side, 0] < table[whole, 0] or (2 * table[side, 0] == table[whole, 0] and sides[0]):
        for group in range(n):
            sides[group] = 1 - sides[group]
    return best - purity_of(table, whole, dims, criterion)
