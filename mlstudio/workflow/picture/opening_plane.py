"""Choosing the plane on which the plot opens."""

from itertools import combinations
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.models.scores import score_of
from mlstudio.workflow.picture.planes import (
    NOTHING,
    TARGET,
    PlaneChoice,
    Slice,
    has_components,
    is_discrete,
    numeric_columns,
)

_ROWS_FOR_RANKING = 3000
_ROWS_FOR_SLICES = 400
_CANDIDATES = 10


def opening_choice(data: Dataset, model: FittedModel | None = None) -> PlaneChoice:
    """The pair that tells most about the target. Without a target, the principal components.

    Given a model, it is the informative pair on whose slice the model predicts best, as on any
    other the regions would seem to contradict the points.
    """
    if len(data.features) == 1:
        return PlaneChoice(0, TARGET if data.problem == "regression" else NOTHING)
    if data.problem == "clustering" or len(data.features) == 2 or not len(data):
        x, y = [*numeric_columns(data), *range(len(data.features))][:2]
        y = (x + 1) % len(data.features) if x == y else y
        many = len(numeric_columns(data)) > 2 and has_components(data)
        return PlaneChoice(min(x, y), max(x, y), components=many)
    sample = data.sample(_ROWS_FOR_RANKING)
    n_bins = int(np.clip(len(sample) ** 0.5 / 3, 2, 8))
    bins = [_bins(sample.X[:, j], feature, n_bins) for j, feature in enumerate(data.features)]
    answers = np.eye(data.n_classes)[sample.y] if data.n_classes else sample.y[:, None]
    answers = answers[:, np.argsort(-answers.sum(axis=0))[:30]]
    answers = answers - answers.mean(axis=0)

    def merit(*columns: int) -> float:
        """Numbers make a better picture than categories, and rows with a gap are not in it."""
        cells = sum(bins[j] * (n_bins + 1) ** place for place, j in enumerate(columns))
        drawn = np.mean(~np.isnan(sample.X[:, columns]).any(axis=1))
        appeal = 0.8 ** sum(is_discrete(sample.X[:, j], data.features[j]) for j in columns)
        return (_explained(np.asarray(cells), answers) + 0.01) * drawn * appeal

    best = sorted(sorted(range(len(bins)), key=merit, reverse=True)[:_CANDIDATES])
    merits = {pair: merit(*pair) for pair in combinations(best, 2)}
    if model is not None:
        few = sample.sample(_ROWS_FOR_SLICES)
        merits = {pair: m * _fidelity(model, few, pair) ** 3 for pair, m in merits.items()}
    x, y = max(merits, key=merits.__getitem__)
    return PlaneChoice(y, x) if data.features[x].is_categorical else PlaneChoice(x, y)


def _fidelity(model: FittedModel, rows: Dataset, pair: tuple[int, int]) -> float:
    plane = Slice(rows, PlaneChoice(*pair))
    predicted = model.predict(plane.rows(*plane.locate(rows.X)))
    return max(0.01, score_of(rows.problem, rows.y, predicted))


def _bins(values: Vector, feature: Feature, n_bins: int) -> NDArray[Any]:
    """Quantiles, or the most frequent categories; missing values get the bin after those."""
    known = ~np.isnan(values)
    bins = np.full(len(values), n_bins)
    if feature.is_categorical:
        codes = values[known].astype(int)
        rank = np.argsort(np.argsort(-np.bincount(codes), kind="stable"))
        bins[known] = np.minimum(rank[codes], n_bins - 1)
    elif known.any():
        edges = np.quantile(values[known], np.arange(1, n_bins) / n_bins)
        bins[known] = np.searchsorted(edges, values[known])
    return bins


def _explained(cells: NDArray[Any], centred: Matrix) -> float:
    """The share of variance that the cells' means explain, less what chance would give."""
    sizes = np.bincount(cells)
    between = sum((np.bincount(cells, c) ** 2 / np.maximum(sizes, 1)).sum() for c in centred.T)
    share = between / max(np.square(centred).sum(), 1e-300)
    return max(
        0.0, 1 - (1 - share) * len(cells) / max(1, len(cells) - int(np.count_nonzero(sizes)))
    )
