"""Why a node is split as it is. The figures come from the search that training uses, run again."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.algorithms.parts.tree_growing import Grower
from mlstudio.algorithms.parts.tree_sorting import SortedRows
from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Cube, Vector
from mlstudio.kernels.tree_frontier import (
    BY_GAIN,
    GAIN,
    PENALTY,
    RELEASE_8_ALLOWANCE,
    SPLIT_INFORMATION,
    Growth,
)
from mlstudio.kernels.tree_nodes import FEATURE
from mlstudio.kernels.tree_subsets import ENTROPY, NO_SPLIT, ROUNDING
from mlstudio.workflow.explain.tree_outline import Outline

_MOST_ALTERNATIVES = 64
_CELLS_FOR_ALTERNATIVES = 2**24


@dataclass(frozen=True)
class Candidate:
    """The best split of a node on one feature."""

    column: int
    feature: Feature
    gain: float
    """The impurity removed from the rows with a known value, times their share."""
    remaining: float
    """The node's impurity less the gain. By Gini's measure, this is the books' Gini index."""
    penalty: float
    """What release 8 of C4.5 takes off the gain of a numeric feature."""
    split_information: float | None
    gain_ratio: float | None
    threshold: float | None
    stump: Outline
    """The node as a root, with the children that this split would give it."""


@dataclass(frozen=True)
class Choice:
    candidates: tuple[Candidate, ...]
    """In the order of the columns. A feature that cannot split the node has none."""
    winner: Candidate | None
    """The split that the tree has here."""
    least_gain: float | None
    """The gain that a feature needs to compete: the average, or in release 8 just under it."""
    why: Message


@dataclass(frozen=True)
class Alternative:
    """One cut of a number, or one category against the rest."""

    threshold: float | None
    category: str | None
    gain: float
    remaining: float


def choice_at(
    rows: Dataset, weights: Vector, growth: Growth, taken: int | None, *, drawn: bool = False
) -> Choice:
    """``taken`` is the column that the node tests. It was one of a few if they were ``drawn``."""
    if not len(rows):
        return Choice((), None, None, msg("No training row gets here; it answers as its parent."))
    grower = Grower(SortedRows(rows), growth._replace(median=False), weights)
    if not grower.open_weight:
        pure = grower.tree().losses()[0] <= (growth.sliver if rows.n_classes else 0)
        why = msg("The rows here agree.") if pure else msg("There are too few rows to split.")
        return Choice((), None, None, why)
    found = grower.search()
    columns = np.flatnonzero(found[GAIN, :, 0] > NO_SPLIT).tolist()
    candidates = {j: _candidate(grower, found, j) for j in columns}
    best = int(grower.tree().links[0, FEATURE]) if grower.split(found) else None
    bar = float(grower.bars[0]) if math.isfinite(grower.bars[0]) else None
    winner = None if taken is None else candidates.get(taken)
    if winner is None and best is not None:
        why = msg("The depth is at its limit, or the splits below would correct no error.")
    elif winner is None and candidates:
        why = msg("No feature gains enough to be worth a split.")
    elif winner is None:
        why = msg("No feature parts these rows into branches that are large enough.")
    elif drawn:
        why = msg("'{name}' was the best of the few features drawn here.", name=winner.feature.name)
    else:
        why = _why_it_won(winner, list(candidates.values()), growth, bar)
    return Choice(tuple(candidates.values()), winner, bar, why)


def _candidate(grower: Grower, found: Cube, j: int) -> Candidate:
    data, growth, figures = grower.rows.data, grower.growth, found[:, j, 0].tolist()
    stump, gain = grower.stump(found, j), max(0.0, figures[GAIN])
    has_ratio = growth.multiway and growth.criterion == ENTROPY
    penalty = figures[PENALTY] if growth.multiway else 0.0
    return Candidate(
        j,
        data.features[j],
        gain,
        max(0.0, float(stump.impurity[0]) - gain),
        penalty,
        figures[SPLIT_INFORMATION] if has_ratio else None,
        (gain - penalty) / figures[SPLIT_INFORMATION] if has_ratio else None,
        None if data.features[j].is_categorical else float(stump.thresholds[0]),
        Outline(stump, data.features, data.target),
    )


def _why_it_won(
    winner: Candidate, candidates: list[Candidate], growth: Growth, bar: float | None
) -> Message:
    name, tree, by_gain = winner.feature.name, winner.stump.tree, growth.selection == BY_GAIN
    if by_gain:
        reasons = {
            "entropy": msg("'{name}' gains the most, {x:.4g} bits", name=name, x=winner.gain),
            "gini": msg(
                "'{name}' has the lowest Gini index, {x:.4g}", name=name, x=winner.remaining
            ),
            "error": msg("'{name}' leaves the least error, {x:.4g}", name=name, x=winner.remaining),
        }
        least_variance = msg(
            "'{name}' leaves the least variance, {x:.4g}", name=name, x=winner.remaining
        )
        reason = reasons.get(tree.criterion, least_variance)
    else:
        reason = msg("'{name}' has the highest gain ratio, {x:.4g}", name=name, x=winner.gain_ratio)
    if bar is not None:
        template = "{reason}, of the features whose gain reaches the average, {bar:.4g}"
        reason = msg(template, reason=reason, bar=bar + RELEASE_8_ALLOWANCE * growth.release_8)
        candidates = [other for other in candidates if other.gain - other.penalty >= bar]

    def merit(candidate: Candidate) -> float:
        return candidate.gain / tree.impurity[0] if by_gain else candidate.gain_ratio or 0.0

    rivals = (other for other in candidates if other is not winner)
    if tied := [c.feature.name for c in rivals if abs(merit(c) - merit(winner)) <= ROUNDING]:
        template = "{reason}. It ties with {names}, and is the earlier column."
        return msg(template, reason=reason, names=listing(tied))
    return msg("{reason}.", reason=reason)


def alternatives_at(
    rows: Dataset, weights: Vector, growth: Growth, column: int
) -> list[Alternative]:
    """Every cut of a feature, or a sample of many. Each is searched as a column of its own."""
    feature, values = rows.features[column], rows.X[:, column]
    cuts = np.unique(values[~np.isnan(values)])
    if len(cuts) < 2:
        return []
    most = max(4, min(_MOST_ALTERNATIVES, _CELLS_FOR_ALTERNATIVES // len(rows)))
    picked = sample_rows(len(cuts) - (not feature.is_categorical), most)
    compare = np.equal if feature.is_categorical else np.less_equal
    sides = np.where(np.isnan(values)[:, None], np.nan, compare(values[:, None], cuts[picked]))
    table = replace(rows, X=sides, features=(Feature(feature.name),) * len(picked))
    grower = Grower(SortedRows(table), growth._replace(median=False), weights)
    if not grower.open_weight:
        return []
    impurity, found = float(grower.tree().impurity[0]), []
    for at, gain in zip(picked, grower.search()[GAIN, :, 0].tolist(), strict=True):
        if gain == NO_SPLIT:
            continue
        if feature.is_categorical:
            found.append(Alternative(None, feature.levels[int(cuts[at])], gain, impurity - gain))
        else:
            threshold = float(cuts[at] + cuts[at + 1]) / 2
            found.append(Alternative(threshold, None, gain, impurity - gain))
    return found
