"""The best split of every open node on each number, in one pass over each feature's order."""

import math

import numpy as np

from mlstudio.kernels.arrays import Bools, Cube, Longs, Matrix, Out, Vector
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
    least_side,
)
from mlstudio.kernels.tree_nodes import signed, unsigned
from mlstudio.kernels.tree_subsets import (
    ERRORS,
    NO_SPLIT,
    ROUNDING,
    SQUARES,
    cut_key,
    from_key,
    x_log_x,
)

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
                key = signed(0)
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
    least = least_side(growth, total)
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


@inlined
def _search_feature(
    job: Job,
    X: Matrix,
    j: int,
    has_gaps: bool,
    logs: Vector,
    orders: Orders,
    level: Frontier,
    impurity: Vector,
    growth: Growth,
    weighted: bool,
    scratch: tuple[Matrix, Vector],
    found: Out[Cube],
) -> None:
    sums, block = scratch
    for i in range(len(block)):
        block[i] = 0.0
    for node in range(len(level.states)):
        if level.states[node] == CLOSED or cancelled(job):
            continue
        order = orders[j][level.bounds[node] : level.bounds[node + 1]]
        known = count_known(X, level.rows, order, j) if has_gaps else len(order)
        total = level.totals[node, 0]
        gain, cut, information, penalty = NO_SPLIT, 0, 0.0, 0.0
        if known and level.states[node] == BY_PULLS:
            least = least_side(growth, total)
            gain, cut = _cut_by_pulls(order, known, level, weighted, total, least, block)
            gain *= impurity[node]
        elif known:
            gain, cut, information, penalty = _cut_by_counts(
                order, known, level, node, growth, logs, sums
            )
        found[GAIN, j, node], found[CUT, j, node] = gain, cut
        if growth.multiway:
            found[SPLIT_INFORMATION, j, node], found[PENALTY, j, node] = information, penalty


@parallel
def search_numbers(
    job: Job,
    X: Matrix,
    features: Longs,
    has_gaps: Bools,
    logs: Vector,
    orders: Orders,
    level: Frontier,
    impurity: Vector,
    growth: Growth,
    weighted: bool,
    found: Out[Cube],
) -> None:
    """Fill ``found[:, feature, node]`` for the open nodes. Of equal cuts the lowest is kept.

    A thread takes a feature through all nodes, so it reads one order from end to end, and looks up
    entries only within one node's stretch at a time, which soon fits in the cache.
    """
    scratch = np.empty((4, level.totals.shape[1] - 1)), np.empty(2 * _BLOCK + DOUBLES)
    for _, first, last in claims(job):
        for at in range(first, last):
            j = features[at]
            _search_feature(
                job,
                X,
                j,
                has_gaps[j],
                logs,
                orders,
                level,
                impurity,
                growth,
                weighted,
                scratch,
                found,
            )
