"""The headline score of a run, beside a trivial baseline, and its learning curves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.splitting import assign_folds, hold_out
from mlstudio.kernels.arrays import Ints, Longs
from mlstudio.kernels.team import parallel_map
from mlstudio.models.base import NOISE
from mlstudio.models.fitted import FittedModel
from mlstudio.models.scores import score_of
from mlstudio.models.silhouette import clustered_silhouettes
from mlstudio.workflow.run import ROWS_FOR_CURVES, Frame, Run, score_on

FOLDS = 5
LARGE_TABLE = 20_000
"""With more rows, one hold-out is precise enough."""
HELD_SHARE = 0.2
_POINTS_ON_A_CURVE = 60
_ROWS_FOR_SILHOUETTE = 5000

Curve = Mapping[int, float]
"""A score by step."""


@dataclass(frozen=True)
class Headline:
    score: float | None = None
    """Accuracy, R² or the silhouette. None while it is worked out, or if there can be none."""
    baseline: float | None = None
    method: Message | None = None
    """How the score was taken, or why there is none."""
    training_curve: Curve = field(default_factory=dict)
    held_out_curve: Curve = field(default_factory=dict)
    notices: tuple[Message, ...] = ()


def split_for_testing(data: Dataset) -> tuple[Longs, Longs]:
    return hold_out(data, HELD_SHARE, np.random.default_rng(0))


def assess(frame: Frame, test: Dataset | None = None) -> Iterator[Headline]:
    """Ever fuller results for a finished run. The last is complete.

    With test rows, they judge the run's own model. Otherwise the algorithm is trained again on each
    fold, and the score is taken over the predictions of all folds together.
    """
    data, model = frame.data, frame.moments[-1].model
    assert model is not None
    if data.problem == "clustering":
        yield _silhouette(model, data)
        return
    headline = Headline(training_curve=_curve(frame, data))
    if test is not None:
        method = msg("On the {n:# test row|# test rows}", n=len(test))
        headline = replace(headline, held_out_curve=_curve(frame, test), method=method)
        yield _scored(
            headline, data, test.y, model.predict(test.X), _trivial(data, data.y, len(test))
        )
        return
    yield headline
    try:
        yield from _cross_validate(frame.estimator, data, headline)
    except InputError as error:
        yield replace(headline, method=msg("No rows can be held out. {why}", why=error.message))


def _cross_validate(estimator: Estimator, data: Dataset, headline: Headline) -> Iterator[Headline]:
    if len(data) <= FOLDS:
        raise InputError(msg("That takes more than {n} rows.", n=FOLDS))
    if len(data) > LARGE_TABLE:
        splits = [split_for_testing(data)]
        method = msg("On {n:,} rows held out from a second fit", n=len(splits[0][1]))
    else:
        folds = assign_folds(data, FOLDS, np.random.default_rng(0))
        splits = [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in range(FOLDS)]
        method = msg("{n}-fold cross-validation", n=FOLDS)
    curve: dict[int, float] = {}

    def predict_fold(split: tuple[Longs, Longs]) -> NDArray[Any]:
        known, held = data.take(split[0]), data.take(split[1])
        if data.problem == "classification" and known.y.min() == known.y.max():
            return _trivial(data, known.y, len(held))
        if split is not splits[0]:
            return finish(estimator.training(known)).predict(held.X)
        frame = Run(estimator, known).advance(np.inf)
        curve.update(_curve(frame, held))
        assert frame.moments[-1].model is not None
        return frame.moments[-1].model.predict(held.X)

    predicted = [predict_fold(splits[0])]
    headline = replace(headline, held_out_curve=curve, notices=_rare_classes(data))
    if len(splits) > 1:
        yield headline
    predicted += parallel_map(predict_fold, splits[1:])
    truth = np.concatenate([data.y[held] for _, held in splits])
    trivial = np.concatenate([_trivial(data, data.y[known], len(held)) for known, held in splits])
    yield _scored(replace(headline, method=method), data, truth, np.concatenate(predicted), trivial)


def _scored(
    headline: Headline, data: Dataset, truth: Any, predicted: Any, trivial: Any
) -> Headline:
    score, baseline = (score_of(data.problem, truth, guess) for guess in (predicted, trivial))
    return replace(headline, score=score, baseline=baseline)


def _trivial(data: Dataset, known: NDArray[Any], n_rows: int) -> NDArray[Any]:
    """Always the largest class, or always the mean, of the known answers."""
    return np.full(n_rows, np.bincount(known).argmax() if data.n_classes else known.mean())


def _rare_classes(data: Dataset) -> tuple[Message, ...]:
    if data.problem != "classification":
        return ()
    alone = [data.target.classes[c] for c in np.flatnonzero(data.class_counts() == 1)]
    template = "{names}: a class with only 1 row cannot be predicted when that row is held out."
    return (msg(template, names=listing(alone)),) if alone else ()


def _curve(frame: Frame, rows: Dataset) -> Curve:
    sample = rows.sample(ROWS_FOR_CURVES)
    picks = np.linspace(0, len(frame.kept) - 1, _POINTS_ON_A_CURVE).round().astype(int)
    models = {frame.kept[pick]: frame.moments[frame.kept[pick]].model for pick in picks}
    return {step: score_on(model, sample) for step, model in models.items() if model}


def rows_for_silhouette(model: FittedModel, data: Dataset) -> tuple[Longs, Ints, int]:
    """The training rows in a cluster, or a sample of them; their clusters; and how many in all."""
    own = model.learned.own_clusters()
    among = np.arange(len(data)) if own is None else np.flatnonzero(own != NOISE)
    # A distance matrix is square, and a sample of its rows would not be one.
    whole = len(among) <= _ROWS_FOR_SILHOUETTE or len(data) == len(data.features)
    rows = among if whole else among[sample_rows(len(among), _ROWS_FOR_SILHOUETTE)]
    return rows, model.predict(data.X[rows]) if own is None else own[rows], len(among)


def _silhouette(model: FittedModel, data: Dataset) -> Headline:
    """Noise is no cluster, so it is left out and its share is said. The baseline deals the same
    rows into groups of the same sizes at random."""
    rows, labels, n_clustered = rows_for_silhouette(model, data)
    whole = len(rows) == n_clustered
    inputs, shuffled = (
        model.encoding.apply(data.X[rows]),
        np.random.default_rng(0).permutation(labels),
    )
    try:
        score = clustered_silhouettes(model.learned, inputs, labels).mean()
    except InputError as error:
        return Headline(method=error.message)
    baseline = clustered_silhouettes(model.learned, inputs, shuffled).mean()
    if n_noise := len(data) - n_clustered:
        method = msg("Without {n:# row|# rows} of noise; 1 is best", n=n_noise)
        if not whole:
            template = "On a sample of {n:,} rows, without {noise:,} of noise; 1 is best"
            method = msg(template, n=len(rows), noise=n_noise)
    elif whole:
        method = msg("Over all rows; 1 is best")
    else:
        method = msg("On a sample of {n:,} rows; 1 is best", n=len(rows))
    return Headline(score, baseline, method)
