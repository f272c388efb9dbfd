"""Choosing how sharply scores turn into probabilities."""

from collections.abc import Callable
from dataclasses import replace
from typing import TypeVar

import numpy as np
from numpy.random import Generator

from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.kernels.arrays import Bools, Longs, Vector
from mlstudio.models.scored import Scored, softmax

M = TypeVar("M", bound=Scored)

ROUGH = 0.2
"""A tolerance that is enough for judging a model on rows set aside."""
UNCALIBRATED = 1.0
"""For snapshots. With two classes it gives 88% on the edge of the margin."""
_FEWEST_ROWS = 25
_MOST_SET_ASIDE = 500
_ONE_IN = 5
_ROWS_PER_WEIGHT = 10
_MOST_JUDGED = 3000


def calibrated_linear(
    fit: Callable[[Vector, float], Training[M]],
    data: Dataset,
    costs: Vector,
    class_weights: Vector,
    tol: float,
    rng: Generator,
) -> Training[M]:
    """Train a linear model by ``fit(costs, tol)``, and give it its sharpness.

    With many rows for each weight it does as well on new rows as on its own, which can then judge
    it. Otherwise a rough second fit is judged on rows that it did not see.
    """
    model = judged = yield from fit(costs, tol)
    rows = sample_rows(len(data), _MOST_JUDGED)
    if len(data) < _ROWS_PER_WEIGHT * data.X.shape[1] and (unseen := set_aside(data, rng)).any():
        trial = fit(costs * ~unseen, max(ROUGH, tol))
        judged, rows = (yield from _unheard(trial)), np.flatnonzero(unseen)
    return replace(model, sharpness=fit_sharpness(judged, data, rows, class_weights))


def _unheard(training: Training[M]) -> Training[M]:
    """Run a training outside the film, and without its notices."""
    try:
        while True:
            next(training)
            yield Step(1.0)
    except StopIteration as end:
        return end.value


def set_aside(data: Dataset, rng: Generator) -> Bools:
    """Marks a fifth of each class, or less on a large table. A tiny one can spare no rows."""
    marked = np.zeros(len(data), bool)
    if len(data) >= _FEWEST_ROWS:
        order = rng.permutation(len(data))
        order = order[np.argsort(data.y[order].astype(np.int16), kind="stable")]
        labels, stride = data.y[order], max(_ONE_IN, len(data) // _MOST_SET_ASIDE)
        turns = np.arange(stride // 2, len(data), stride)
        # Every class keeps its first row.
        marked[order[turns[labels[turns] == labels[turns - 1]]]] = True
    return marked


def fit_sharpness(model: Scored, data: Dataset, rows: Longs, class_weights: Vector) -> float:
    """The sharpness under which these rows are most likely, by Newton's method in a bracket.

    This is Platt's scaling without its offset, which would let the most probable class differ from
    the label. As there, each answer is doubted a little, so that a clean split stays finite.
    """
    labels = data.y[rows]
    scores = model.scores(data.X[rows])
    scores -= scores.max(axis=1, keepdims=True)
    if not 1e-100 < (unit := -scores.mean()) < np.inf:
        return UNCALIBRATED
    scores /= unit
    n, k = scores.shape
    weights = class_weights[labels] / class_weights[labels].sum()
    own = scores[np.arange(n), np.searchsorted(model.classes, labels)]
    wanted = (weights * (own + ((scores.sum(axis=1) - own) / (k - 1) - own) / (n + 2))).sum()

    sharpness, low, high = 1.0, 1e-3, 1e3
    for _ in range(30):
        terms = softmax(scores, sharpness, np.arange(k, dtype=np.int32), k) * scores
        means = np.einsum("ik->i", terms)
        slope = (weights * means).sum() - wanted
        curve = (weights * (np.einsum("ik,ik->i", terms, scores) - means**2)).sum()
        low, high = (sharpness, high) if slope < 0 else (low, sharpness)
        before, sharpness = sharpness, sharpness - slope / max(curve, 1e-12)
        if not low <= sharpness <= high:
            sharpness = np.sqrt(low * high)
        if abs(sharpness - before) < 1e-3 * before:
            break
    return float(sharpness / unit)
