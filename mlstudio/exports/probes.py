"""Rows on which to try an export, made from the model alone: a loaded one has no others."""

from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Matrix
from mlstudio.kernels.tree_nodes import BY_THRESHOLD, BY_VALUE
from mlstudio.models.base import Model
from mlstudio.models.bayes import NaiveBayes
from mlstudio.models.ensemble import Ensemble, Preprocessed
from mlstudio.models.fitted import FittedModel
from mlstudio.models.selection import Selection
from mlstudio.models.tree import Tree

_MOST_ROWS, _FEWEST_ROWS = 600, 12
_MOST_CELLS = 200_000
_MOST_COMPARISONS = 30_000_000
_MOST_MEMBERS = 30
_SHARE_OF_GAPS = 0.15


def probe_rows(model: FittedModel) -> Matrix:
    """Raw rows where the model decides: at its thresholds, and at and between its points.

    They come once whole and then with gaps, and the last has no value at all.
    """
    rng, width = np.random.default_rng(0), len(model.encoding.source)
    affordable = min(_MOST_CELLS // width, _MOST_COMPARISONS // (1 + _stored_cells(model.learned)))
    n = max(_FEWEST_ROWS, min(_MOST_ROWS, affordable))
    whole = _rows(Preprocessed(model.encoding, model.learned), model.features, n, rng)
    gappy = whole[rng.permutation(len(whole))[: n // 2]]
    gappy[rng.random(gappy.shape) < _SHARE_OF_GAPS] = np.nan
    return np.vstack([whole, gappy, np.full(whole.shape[1], np.nan)])


def _stored_cells(model: Model) -> int:
    """How many numbers each row is compared with."""
    if isinstance(model, Ensemble):
        return sum(map(_stored_cells, model.members))
    if isinstance(model, Preprocessed | Selection):
        return _stored_cells(model.learned)
    return 0 if (points := _points(model)) is None else points.size


def _points(model: Model) -> Matrix | None:
    points = getattr(model, "rows", model.landmarks())
    return points if points is not None and len(points) else None


def _rows(model: Model, inputs: tuple[Feature, ...], n: int, rng: Generator) -> Matrix:
    checkpoint()
    if isinstance(model, Preprocessed):
        return model.encoding.decode(_rows(model.learned, model.encoding.inputs, n, rng))
    if isinstance(model, Ensemble):
        picked = rng.permutation(len(model.members))[: min(n, _MOST_MEMBERS)]
        each = -(-n // len(picked))
        return np.vstack([_rows(model.members[at], inputs, each, rng) for at in picked])[:n]
    n_levels = np.array([len(feature.levels) for feature in inputs])
    rows = rng.normal(size=(n, len(inputs)))
    categorical = np.array([feature.is_categorical for feature in inputs])
    codes = rng.integers(np.maximum(n_levels, 1), size=rows.shape)
    rows[:, categorical] = np.where(n_levels > 0, codes, np.nan)[:, categorical]
    if isinstance(model, Selection):
        rows[:, model.support] = _rows(model.learned, model.chosen(inputs), n, rng)
    elif isinstance(model, Tree):
        _lead_to_nodes(model, rows, rng)
    elif isinstance(model, NaiveBayes):
        own = rng.integers(len(model.means), size=n)
        spread = np.sqrt(model.variances[own])
        rows[:, model.numeric] = model.means[own] + rows[:, model.numeric] * spread
    elif (points := _points(model)) is not None:
        here, there = points[rng.integers(len(points), size=(2, n))]
        rows = here + (there - here) * rng.choice([0, 0.02, 0.1, 0.3, 0.45], size=(n, 1))
    return rows


def _lead_to_nodes(tree: Tree, rows: Matrix, rng: Generator) -> None:
    """Give each row the values that only just take it to a node: a threshold, or the next number.

    From the node upwards, the first test of a column sets it, as it lies within those above.
    """
    parents, settled = tree.lineage()[0], np.zeros(rows.shape, bool)
    at = np.arange(len(rows))
    nodes: NDArray[Any] = np.resize(rng.permutation(len(tree)), len(rows))
    while (below_root := nodes > 0).any():
        at, nodes = at[below_root], nodes[below_root]
        first, _, column, test, _ = tree.links[parents[nodes]].T
        branch, threshold = nodes - first, tree.thresholds[parents[nodes]]
        edge = np.where(branch, np.nextafter(threshold, np.inf), threshold)
        edge = np.where(np.abs(edge) < 1e300, edge, np.where(branch, np.nan, rows[at, column]))
        values = np.select([test == BY_THRESHOLD, test == BY_VALUE], [edge, branch], np.nan)
        for i in np.flatnonzero((test >= 0) & (branch == 0)):
            listed = tree.listed(parents[nodes[i]])
            values[i] = listed[rng.integers(len(listed))] if len(listed) else np.nan
        free = ~settled[at, column] & ((test < 0) | (branch == 0))
        rows[at[free], column[free]], settled[at[free], column[free]] = values[free], True
        nodes = parents[nodes]
