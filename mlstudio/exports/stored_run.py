"""Settings, the history and the run on screen, as the plain fields of a project file."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, fields
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message
from mlstudio.data.dataset import Dataset
from mlstudio.data.table import Table
from mlstudio.exports.archive import DamagedError
from mlstudio.exports.model_file import stored_settings, with_settings
from mlstudio.exports.stored_table import sentence
from mlstudio.kernels.arrays import Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.headline import Curve, Headline
from mlstudio.workflow.history import RunRecord
from mlstudio.workflow.picture.planes import NOTHING, PlaneChoice
from mlstudio.workflow.project import ShownRun
from mlstudio.workflow.run import Frame, Moment
from mlstudio.workflow.stage import Staging, prepare


@dataclass(frozen=True)
class StoredSettings:
    algorithm: str
    settings: dict

    @classmethod
    def of(cls, estimator: Estimator) -> "StoredSettings":
        return cls(type(estimator).__name__, stored_settings(estimator))

    def estimator(self, too_new: Message) -> Estimator:
        estimator = with_settings(self.algorithm, dict(self.settings), too_new)
        settings = estimator.get_params(deep=False).items()
        if not all(estimator.parameter(name).accepts(value) for name, value in settings):
            raise DamagedError
        return estimator


class Models:
    """Each model is stored once, and referred to by its position."""

    def __init__(self, models: Sequence[FittedModel] = ()) -> None:
        self.all = list(models)

    def place_of(self, model: FittedModel) -> int:
        if model not in self.all:
            self.all.append(model)
        return self.all.index(model)

    def at(self, place: int, estimator: Estimator) -> FittedModel:
        if place < 0 or self.all[place].target.problem != estimator.problem:
            raise DamagedError
        return self.all[place]


@dataclass(frozen=True, kw_only=True)
class StoredRecord:
    """The fields of a :class:`RunRecord`, fixed here because they are the file format."""

    estimator: StoredSettings
    model: int | None = None
    number: int
    name: str = ""
    pinned: bool = False
    target: str | None
    features: tuple[str, ...]
    hold_out: bool = False
    score: float
    baseline: float | None = None
    optimistic: bool = False
    not_chosen: tuple[str, ...] = ()
    honest_score: float | None = None
    seconds: float = 0
    outdated: bool = False

    @classmethod
    def of(cls, record: RunRecord, models: Models) -> "StoredRecord":
        model = None if record.model is None else models.place_of(record.model)
        return cls(estimator=StoredSettings.of(record.estimator), model=model, **_plain(record))

    def record(self, models: Models, too_new: Message) -> RunRecord:
        estimator = self.estimator.estimator(too_new)
        model = None if self.model is None else models.at(self.model, estimator)
        _check_seconds(self.seconds)
        return RunRecord(estimator=estimator, model=model, **_plain(self))


def _plain(record: RunRecord | StoredRecord) -> dict[str, Any]:
    names = (f.name for f in fields(StoredRecord) if f.name not in ("estimator", "model"))
    return {name: getattr(record, name) for name in names}


@dataclass(frozen=True)
class StoredMetric:
    name: str
    values: Vector


@dataclass(frozen=True)
class StoredPlane:
    x: int
    y: int
    components: bool

    def choice(self, data: Dataset) -> PlaneChoice | None:
        if not (0 <= self.x < len(data.features) and NOTHING <= self.y < len(data.features)):
            raise DamagedError
        return PlaneChoice(self.x, self.y, self.components).carried(data, data)


@dataclass(frozen=True, kw_only=True)
class StoredRun:
    """A curve has a value for each step, and NaN where none was taken."""

    estimator: StoredSettings
    model: int
    seconds: float
    progress: float
    notices: tuple[str, ...]
    metrics: tuple[StoredMetric, ...]
    training_curve: Vector
    held_out_curve: Vector
    score: float | None = None
    baseline: float | None = None
    method: str | None = None
    """How the score was taken, or why there is none. None if scoring had not ended."""
    plane: StoredPlane | None = None

    @classmethod
    def of(cls, shown: ShownRun, models: Models) -> "StoredRun":
        frame, headline = shown.frame, shown.headline or Headline()
        moments = frame.moments[: frame.kept[-1] + 1]
        assert moments[-1].model is not None
        names = dict.fromkeys(name for moment in moments for name in moment.metrics)
        scores = {step: m.score for step, m in enumerate(moments) if m.score is not None}
        held_out, plane = headline.held_out_curve, shown.plane
        return cls(
            estimator=StoredSettings.of(frame.estimator),
            model=models.place_of(moments[-1].model),
            seconds=frame.seconds,
            progress=frame.progress,
            notices=tuple(dict.fromkeys(map(str, frame.notices + headline.notices))),
            metrics=tuple(
                StoredMetric(name, np.array([m.metrics.get(name, np.nan) for m in moments], float))
                for name in names
            ),
            training_curve=_vector(headline.training_curve or scores, len(moments)),
            held_out_curve=_vector(held_out, max(held_out, default=-1) + 1),
            score=headline.score,
            baseline=headline.baseline,
            method=str(headline.method) if headline.method else None,
            plane=StoredPlane(plane.x, plane.y, bool(plane.components)) if plane else None,
        )

    def run(
        self,
        models: Models,
        too_new: Message,
        table: Table,
        hold_out: bool,
        validation: Table | None,
    ) -> ShownRun:
        """Kernels will give the model the table's rows, so the two must have the same columns."""
        estimator = self.estimator.estimator(too_new)
        model = models.at(self.model, estimator)
        validation = validation if estimator.uses_validation_rows() else None
        try:
            stage = prepare(Staging(table, estimator.problem, hold_out, validation))
        except InputError as error:
            raise DamagedError from error
        data = stage.training
        if (model.features, model.target) != (data.features, data.target):
            raise DamagedError
        if not (len(data) and 0 <= self.progress <= 1):
            raise DamagedError
        _check_seconds(self.seconds)
        moments = self._moments(model)
        notices, kept = tuple(map(sentence, self.notices)), (len(moments) - 1,)
        frame = Frame(
            estimator, data, moments, notices, self.progress, self.seconds, model.finished, kept
        )
        headline = None
        if self.method is not None:
            curves = _curve(self.training_curve), _curve(self.held_out_curve)
            headline = Headline(self.score, self.baseline, sentence(self.method), *curves)
        return ShownRun(stage, frame, headline, self.plane.choice(data) if self.plane else None)

    def _moments(self, model: FittedModel) -> tuple[Moment, ...]:
        steps, scores = len(self.training_curve), _curve(self.training_curve)
        # The window translates the name of a metric, which makes it a template.
        if not steps or any(len(m.values) != steps or {*"{}"} & {*m.name} for m in self.metrics):
            raise DamagedError
        curves = {metric.name: _curve(metric.values) for metric in self.metrics}
        return tuple(
            Moment(
                {name: curve[step] for name, curve in curves.items() if step in curve},
                model=model if step == steps - 1 else None,
                score=scores.get(step),
            )
            for step in range(steps)
        )


def _check_seconds(seconds: float) -> None:
    if not 0 <= seconds < math.inf:
        raise DamagedError


def _vector(curve: Mapping[int, float], steps: int) -> Vector:
    return np.array([curve.get(step, np.nan) for step in range(steps)], float)


def _curve(values: Vector) -> Curve:
    return {step: value for step, value in enumerate(values.tolist()) if not math.isnan(value)}
