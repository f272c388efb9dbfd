"""The best split of every open node on every feature, in one pass over each feature's order."""

import math

import numpy as np

from mlstudio.kernels.arrays import Bools, ByteMatrix, Bytes, Cube, Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, if_less, load, splat, store
from mlstudio.kernels.runtime import inlined, inner, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_frontier import (
    BY_PULLS,
    CLOSED,
    CUT,
    GAIN,
    PENALTY,
    RELEASE_8_TIE,
    SPLIT_INFORMATION,
    Frontier,
    Growth,
    Order,
    Orders,
    count_known,
)
from mlstudio.kernels.tree_nodes import unsigned
from mlstudio.kernels.tree_subsets import (
    ERRORS,
    NO_SPLIT,
    ROUNDING,
    SPARE_ROWS,
    SQUARES,
    best_subset,
    clear,
    cut_key,
    from_key,
    purity_of,
    x_log_x,
)

_LEAST_SHARE = 1e-8
"""A side with less of the weight than this would be judged by rounding errors."""
_MOST_ROWS_ASKED = 25.0
_BLOCK, _FEW_CUTS = 256, 24
_LEFT, _RIGHT, _LEFT_TERM, _RIGHT_TERM = range(4)


@inlined
def _best_in_block(n: int, total: float, least: float, block: Out[Vector]) -> float:
    """Score n cuts in vector lanes, in place of their pulls, and give the best score."""
    store(block, _BLOCK + n, splat(0.0))
    none = best = splat(NO_SPLIT)
    for i in range(0, n, DOUBLES):
        pull, left = load(block, i), load(block, _BLOCK + i)
        right = splat(total) - left
        scores = pull * pull / (left * right)
        scores = if_less(if_less(left, right, left, right), splat(least), none, scores)
        store(block, i, scores)
        best = if_less(best, scores, scores, best)
    store(block, _BLOCK, best)
    most = NO_SPLIT
    for lane in range(_BLOCK, _BLOCK + DOUBLES):
        most = block[lane] if block[lane] > most else most
    return most


@inlined
def _cut_by_pulls(
    order: Order,
    known: int,
    level: Frontier,
    weighted: bool,
    total: float,
    least: float,
    block: Out[Vector],
) -> tuple[float, int]:
    """The share of the variance that the best cut removes, and the cut.

    With a sum s of pulls on the left that share is s² / (left * right). The sums of a block of
    cuts are gathered first and scored afterward, so that no branch waits for memory. A cut between
    equal values is given no weight, which rules it out. Missing values are tried on the right,
    where they stand, and then on the left.
    """
    best, cut = NO_SPLIT, 0
    pulls, weights = level.pulls, level.weights
    for turn in range(2 if known < len(order) else 1):
        pull, left = pulls[order[0] >> 1], weights[order[0] >> 1]
        stop = known if turn else len(order)
        for i in range(stop, len(order)):
            pull += pulls[order[i] >> 1]
            left += weights[order[i] >> 1]
        for first in range(1, stop, _BLOCK):
            n = min(_BLOCK, stop - first)
            if n < _FEW_CUTS:
                key = 0
                for i in range(n):
                    item, right = order[unsigned(first + i)], total - left
                    allowed = (left >= least) & (right >= least) & ((item & 1) == 1)
                    key = max(key, cut_key(pull, left, right, i, allowed))
                    pull, left = pull + pulls[item >> 1], left + weights[item >> 1]
                most, at = from_key(key)
                if most > best + ROUNDING:
                    best, cut = most, (1 - 2 * turn) * (first + at)
                continue
            for i in range(n):
                item = order[unsigned(first + i)]
                block[i], block[unsigned(_BLOCK + i)] = pull, left * (item & 1)
                pull += pulls[item >> 1]
                left += weights[item >> 1] if weighted else 1.0
            most = _best_in_block(n, total, least, block)
            if most > best + ROUNDING:
                at = 0
                while block[unsigned(at)] < most - ROUNDING:
                    at += 1
                best, cut = most, (1 - 2 * turn) * (first + at)
    return best, cut


@inlined
def _term(weight: float, criterion: int, logs: Vector) -> float:
    """What a class adds to a side's purity. Whole weights look up their n log n."""
    if criterion == SQUARES:
        return weight * weight
    whole = np.uint64(np.int64(weight))
    return logs[whole] if np.int64(weight) == weight and weight < len(logs) else x_log_x(weight)


@inner
def _cut_by_counts(
    order: Order,
    known: int,
    level: Frontier,
    node: int,
    growth: Growth,
    logs: Vector,
    sums: Out[Matrix],
) -> tuple[float, int, float, float]:
    """The gain of the best cut, the cut, its split information and its penalty.

    A row changes one class on each side, so the purities are updated in constant time.
    """
    targets, weights, criterion = level.targets, level.weights, growth.criterion
    total, n_classes = level.totals[node, 0], sums.shape[1]
    slack = total * (RELEASE_8_TIE if growth.release_8 else ROUNDING)
    least = max(growth.least_leaf, _LEAST_SHARE * total)
    best, cut, n_cuts, best_left, best_right, unsplit = NO_SPLIT, 0, 0, 0.0, 0.0, 0.0
    for turn in range(2 if known < len(order) and not growth.multiway else 1):
        stop = known if turn or growth.multiway else len(order)
        left, right, ours, theirs, largest = 0.0, total, 0.0, 0.0, 0.0
        for k in range(n_classes):
            sums[_LEFT, k], sums[_RIGHT, k] = 0.0, level.totals[node, k + 1]
        for i in range(stop, len(order)):
            k, weight = int(targets[order[i] >> 1]), weights[order[i] >> 1]
            sums[_RIGHT, k] -= weight
            sums[_LEFT, k] += turn * weight
            left, right = left + turn * weight, right - weight
        for k in range(n_classes):
            sums[_LEFT_TERM, k] = _term(sums[_LEFT, k], criterion, logs)
            sums[_RIGHT_TERM, k] = _term(sums[_RIGHT, k], criterion, logs)
            ours, theirs = ours + sums[_LEFT_TERM, k], theirs + sums[_RIGHT_TERM, k]
            largest = max(largest, sums[_RIGHT, k])
        if turn == 0:
            unsplit = theirs / right if criterion == SQUARES else theirs - x_log_x(right)
            unsplit = largest if criterion == ERRORS else unsplit
        if growth.release_8:
            least = max(least, min(0.1 * right / n_classes, _MOST_ROWS_ASKED) - RELEASE_8_TIE)
        for i in range(stop):
            item = order[i]
            if item & 1 and i > 0 and left >= least and right >= least:
                n_cuts += 1
                if criterion == SQUARES:
                    purity = (ours * right + theirs * left) / (left * right)
                elif criterion == ERRORS:
                    here = there = 0.0
                    for k in range(n_classes):
                        here, there = max(here, sums[_LEFT, k]), max(there, sums[_RIGHT, k])
                    purity = here + there
                else:
                    sizes = _term(left, criterion, logs) + _term(right, criterion, logs)
                    purity = ours + theirs - sizes
                if purity > best + slack:
                    best, cut, best_left, best_right = purity, -i if turn else i, left, right
            label, weight = np.uint64(np.int64(targets[item >> 1])), weights[item >> 1]
            here, there = sums[_LEFT, label] + weight, sums[_RIGHT, label] - weight
            sums[_LEFT, label], sums[_RIGHT, label] = here, there
            if criterion != ERRORS:
                here, there = _term(here, criterion, logs), _term(there, criterion, logs)
                ours += here - sums[_LEFT_TERM, label]
                theirs += there - sums[_RIGHT_TERM, label]
                sums[_LEFT_TERM, label], sums[_RIGHT_TERM, label] = here, there
            left, right = left + weight, right - weight
    if cut == 0:
        return NO_SPLIT, 0, 0.0, 0.0
    if not growth.multiway:
        return (best - unsplit) / total, cut, 0.0, 0.0
    parts = x_log_x(best_left) + x_log_x(best_right) + x_log_x(total - best_left - best_right)
    penalty = math.log2(n_cuts) / total if growth.release_8 else 0.0
    return (best - unsplit) / total, cut, (x_log_x(total) - parts) / total, penalty


@inner
def _split_categories(
    order: Order,
    known: int,
    level: Frontier,
    node: int,
    growth: Growth,
    table: Out[Matrix],
    ranking: Out[Ints],
    sides: Out[Bytes],
) -> tuple[float, float]:
    """The gain and split information of a branch for each category, or of the best two subsets.

    The runs of the order are the categories present, so absent ones cost nothing. In two subsets
    the missing values are one more category, and ``sides`` gets the side of each run.
    """
    by_pulls, total = level.states[node] == BY_PULLS, level.totals[node, 0]
    dims, n = 1 if by_pulls else table.shape[1] - 1, 0
    for i in range(known if growth.multiway else len(order)):
        entry = order[i] >> 1
        if i == 0 or order[i] & 1:
            clear(table, n, dims)
            n += 1
        table[n - 1, 0] += level.weights[entry]
        if by_pulls:
            table[n - 1, 1] += level.pulls[entry]
        else:
            table[n - 1, 1 + int(level.targets[entry])] += level.weights[entry]
    if n < 2:
        return NO_SPLIT, 0.0
    least = max(growth.least_leaf, _LEAST_SHARE * total)
    if not growth.multiway:
        return best_subset(table, n, dims, growth.criterion, least, ranking, sides) / total, 0.0
    purity, parts, n_large = 0.0, 0.0, 0
    clear(table, n, dims)
    for group in range(n):
        purity += purity_of(table, group, dims, growth.criterion)
        parts += x_log_x(table[group, 0])
        n_large += table[group, 0] >= least
        for k in range(dims + 1):
            table[n, k] += table[group, k]
    gain = (purity - purity_of(table, n, dims, growth.criterion)) / total
    information = (x_log_x(total) - parts - x_log_x(total - table[n, 0])) / total
    return gain if n_large >= 2 else NO_SPLIT, information


@inlined
def _search_feature(
    job: Job,
    X: Matrix,
    j: int,
    facts: tuple[bool, bool, bool],
    logs: Vector,
    feature_order: Order,
    level: Frontier,
    impurity: Vector,
    growth: Growth,
    scratch: tuple[Matrix, Ints, Matrix, Vector],
    found: Out[Cube],
    feature_sides: Out[Bytes],
) -> None:
    is_categorical, has_gaps, weighted = facts
    table, ranking, sums, block = scratch
    for node in range(len(level.states)):
        if level.states[node] == CLOSED or cancelled(job):
            continue
        start, stop = level.bounds[node], level.bounds[node + 1]
        order = feature_order[start:stop]
        known = count_known(X, level.rows, order, j) if has_gaps else len(order)
        by_pulls = level.states[node] == BY_PULLS
        cut, information, penalty = 0, 0.0, 0.0
        if known == 0:
            gain = NO_SPLIT
        elif is_categorical:
            gain, information = _split_categories(
                order, known, level, node, growth, table, ranking, feature_sides[start:stop]
            )
        elif by_pulls:
            total = level.totals[node, 0]
            least = max(growth.least_leaf, _LEAST_SHARE * total)
            gain, cut = _cut_by_pulls(order, known, level, weighted, total, least, block)
        else:
            gain, cut, information, penalty = _cut_by_counts(
                order, known, level, node, growth, logs, sums
            )
        found[GAIN, j, node] = gain * impurity[node] if by_pulls else gain
        found[CUT, j, node] = cut
        if growth.multiway:
            found[SPLIT_INFORMATION, j, node], found[PENALTY, j, node] = (
                information,
                penalty,
            )


@parallel
def search(
    job: Job,
    X: Matrix,
    n_values: Ints,
    has_gaps: Bools,
    logs: Vector,
    orders: Orders,
    level: Frontier,
    impurity: Vector,
    growth: Growth,
    weighted: bool,
    found: Out[Cube],
    sides: Out[ByteMatrix],
) -> None:
    """Fill ``found[:, feature, node]`` for the open nodes. Of equal cuts the lowest is kept.

    A thread takes a feature through all nodes, so it reads one order from end to end, and looks up
    entries only within one node's stretch at a time, which soon fits in the cache.
    """
    n_sums, most = level.totals.shape[1], 0
    for j in range(len(n_values)):
        most = max(most, n_values[j])
    most = min(most + 1, orders.shape[1])
    table, ranking = np.empty((most + SPARE_ROWS, n_sums)), np.empty(most, np.int32)
    sums, block = np.empty((4, n_sums - 1)), np.zeros(2 * _BLOCK + DOUBLES)
    for _, first, last in claims(job):
        for j in range(first, last):
            scratch = table, ranking, sums, block
            facts = n_values[j] > 0, has_gaps[j], weighted
            _search_feature(
                job, X, j, facts, logs, orders[j], level, impurity, growth, scratch, found, sides[j]
            )
