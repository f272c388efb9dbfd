"""The headline score of a run, beside a trivial baseline, and its learning curves."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import partial
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.kernels.arrays import Ints, Longs
from mlstudio.kernels.team import parallel_map
from mlstudio.models.base import NOISE
from mlstudio.models.fitted import FittedModel
from mlstudio.models.scores import score_of
from mlstudio.models.silhouette import clustered_silhouettes
from mlstudio.workflow.evaluate.folds import fit_fold, trivial_guess, trivial_outcome
from mlstudio.workflow.evaluate.metrics import Outcome
from mlstudio.workflow.evaluate.schemes import Plan, Scheme, splits
from mlstudio.workflow.run import ROWS_FOR_CURVES, Frame, Run, score_on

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
    return splits(Scheme("holdout"), data)[0]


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
        trivial = trivial_guess(data.problem, data.y, len(test))
        yield _scored(headline, data, test.y, model.predict(test.X), trivial)
        return
    yield headline
    try:
        yield from _cross_validate(frame.estimator, data, headline)
    except InputError as error:
        yield replace(headline, method=msg("No rows can be held out. {why}", why=error.message))


def _cross_validate(estimator: Estimator, data: Dataset, headline: Headline) -> Iterator[Headline]:
    """By the default scheme, so the score is the one that an evaluation gives."""
    if len(data) <= (least := Scheme().folds):
        raise InputError(msg("That takes more than {n} rows.", n=least))
    plan = Plan.of(Scheme(), replace(data, notices=()))
    first, curve = plan.splits[0], dict[int, float]()

    def watched(known: Dataset) -> FittedModel:
        frame = Run(estimator, known).advance(np.inf)
        curve.update(_curve(frame, data.take(first[1])))
        assert frame.moments[-1].model is not None
        return frame.moments[-1].model

    fit = partial(fit_fold, estimator, data, probabilities=False)
    folds = [fit(first, train=watched)]
    headline = replace(headline, held_out_curve=curve, notices=plan.notices)
    if len(plan.splits) > 1:
        yield headline
    folds += parallel_map(fit, plan.splits[1:])
    whole = Outcome.joined([fold.outcome for fold in folds])
    trivial = np.concatenate([trivial_outcome(data, split).predicted for split in plan.splits])
    method = plan.description
    if len(plan.splits) == 1:
        method = msg("On {n:,} rows held out from a second fit", n=len(first[1]))
    headline = replace(headline, method=method)
    yield _scored(headline, data, whole.truth, whole.predicted, trivial)


def _scored(
    headline: Headline, data: Dataset, truth: Any, predicted: Any, trivial: Any
) -> Headline:
    score, baseline = (score_of(data.problem, truth, guess) for guess in (predicted, trivial))
    return replace(headline, score=score, baseline=baseline)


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
