"""Trying an export against the model's own predictions, before it is written."""

from collections.abc import Callable
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import Feature
from mlstudio.exports.probes import probe_rows
from mlstudio.kernels.arrays import Bools, Matrix
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Ensemble, Preprocessed
from mlstudio.models.fitted import FittedModel
from mlstudio.models.selection import Selection

Columns = dict[str, NDArray[Any]]
"""Numbers with NaN for a gap, and categories as text with "" for a gap."""

_TOLERANCE = 1e-8
_TREMOR = 1e-12
_SHAKES = 4
_LEARNED_NUMBERS = "weights", "bias", "planes", "centres", "rows", "means", "class_counts"
"""The fields that enter sums. A tree has none, so its thresholds must hold to the last bit."""


class Answers(NamedTuple):
    predictions: NDArray[Any]
    probabilities: Matrix | None = None


def check(model: FittedModel, run: Callable[[Columns], Answers]) -> None:
    """Refuse unless ``run`` answers as the model does, wherever rounding does not decide."""
    rows = probe_rows(model)
    with np.errstate(all="ignore"):
        own = _answers(model, rows)
        wrong = np.flatnonzero(_differ(model, own, run(_as_columns(rows, model.features))))
        for shake in range(2 * _SHAKES):
            if not len(wrong):
                return
            # Each shake is tried both ways, so one of the two tips a tie.
            size, rng = _TREMOR * (-1) ** shake, np.random.default_rng(shake // 2)
            shaken = replace(model, learned=_shaken(model.learned, size, rng))
            wrong = wrong[~_differ(model, own, _answers(shaken, rows))[wrong]]
    if len(wrong):
        template = (
            "The export disagrees with the model on {n:,} of {total:,} trial rows, "
            "so it was not written."
        )
        raise InputError(msg(template, n=len(wrong), total=len(rows)))


def _as_columns(rows: Matrix, features: tuple[Feature, ...]) -> Columns:
    """Every other gap among categories is written as a category that the model has not seen."""
    columns: Columns = {}
    for feature, values in zip(features, rows.T, strict=True):
        columns[feature.name] = np.ascontiguousarray(values)
        if feature.is_categorical:
            unseen = "new " + max(feature.levels, key=len, default="")
            codes = np.where(np.isnan(values), -1 - np.arange(len(rows)) % 2, values).astype(int)
            columns[feature.name] = np.array([*feature.levels, unseen, ""], object)[codes]
    return columns


def _answers(model: FittedModel, rows: Matrix) -> Answers:
    shares = model.probabilities(rows) if model.target.classes else None
    return Answers(model.labels(model.predict(rows)), shares)


def _differ(model: FittedModel, own: Answers, other: Answers) -> Bools:
    if model.target.problem == "regression":
        values = other.predictions.astype(float)
        slack = _TOLERANCE * np.median(np.abs(np.nan_to_num(own.predictions)))
        return ~np.isclose(values, own.predictions, _TOLERANCE, slack, equal_nan=True)
    differ = own.predictions.astype(object) != other.predictions.astype(object)
    if own.probabilities is not None and other.probabilities is not None:
        close = np.isclose(other.probabilities, own.probabilities, 0, _TOLERANCE, equal_nan=True)
        differ |= ~close.all(axis=1)
    return differ


def _shaken(model: Model, size: float, rng: Generator) -> Model:
    """The model with its numbers changed in their last digits, as another order of adding might."""
    checkpoint()
    if isinstance(model, Ensemble):
        return replace(model, members=tuple(_shaken(m, size, rng) for m in model.members))
    if isinstance(model, Preprocessed | Selection):
        return replace(model, learned=_shaken(model.learned, size, rng))
    changes = {}
    for name in _LEARNED_NUMBERS:
        if isinstance(values := getattr(model, name, None), np.ndarray) and values.size:
            scale = np.abs(values) + (np.abs(values).mean(axis=0) + _TREMOR)
            changes[name] = values + size * scale * rng.uniform(-1, 1, values.shape)
    return replace(model, **changes)
