"""A training that is watched: advanced a little at a time, and recorded as a film."""

import time
from collections.abc import Mapping
from dataclasses import dataclass, field, fields, is_dataclass, replace
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message, msg
from mlstudio.core.steps import Step
from mlstudio.core.tasks import checkpoint, current_task
from mlstudio.data.dataset import Dataset
from mlstudio.models.fitted import FittedModel
from mlstudio.models.scores import score_of

ROWS_FOR_CURVES = 2000
MOST_SNAPSHOTS = 400
SNAPSHOT_BYTES = 256 * 2**20

# Watching may take this long, plus this share of the time that training has taken.
_FREE_SECONDS = 0.012
_SHARE_OF_TIME = 0.05


@dataclass(frozen=True, slots=True)
class Moment:
    """One step of the film. Every moment keeps its metrics; not all keep their model."""

    metrics: Mapping[str, float]
    note: Message | None = None
    restart: bool = False
    model: FittedModel | None = None
    score: float | None = None
    """On a sample of the training rows."""


@dataclass(frozen=True, eq=False)
class Frame:
    """All that is known of a run at one time. It never changes, so any thread may read it."""

    estimator: Estimator
    data: Dataset
    moments: tuple[Moment, ...] = ()
    notices: tuple[Message, ...] = ()
    progress: float = 0
    seconds: float = 0
    """Spent in training itself."""
    finished: bool = False
    kept: tuple[int, ...] = field(default=())
    """The moments that have a model."""


def score_on(model: FittedModel, rows: Dataset) -> float:
    return score_of(rows.problem, rows.y, model.predict(rows.X))


class Run:
    """Drives the generator that ``fit`` drives, so watching cannot change the result."""

    def __init__(self, estimator: Estimator, data: Dataset) -> None:
        self._training = estimator.training(data)
        self._frame = Frame(estimator, data, notices=data.notices)
        self._sample = None if data.problem == "clustering" else data.sample(ROWS_FOR_CURVES)
        self._moments: list[Moment] = []
        self._sizes: dict[int, int] = {}
        self._stride = 1
        self._training_seconds = self._watching_seconds = 0.0

    def advance(self, seconds: float = 0.03, *, one_step: bool = False) -> Frame:
        """Train for about this long, or else up to the next step of the film."""
        frame, deadline = self._frame, time.perf_counter() + seconds
        while not frame.finished:
            checkpoint()
            before = len(self._moments)
            frame = self._next(frame, one_step)
            if len(self._moments) > before if one_step else time.perf_counter() > deadline:
                break
        if self._sizes and not (frame.finished and not self._frame.moments):
            self._score(max(self._sizes), one_step)
        self._frame = replace(
            frame,
            moments=tuple(self._moments),
            kept=tuple(self._sizes),
            seconds=self._training_seconds,
        )
        return self._frame

    def _next(self, frame: Frame, wanted: bool) -> Frame:
        start = _clock()
        try:
            event = next(self._training)
        except StopIteration as end:
            metrics = self._moments[-1].metrics if self._moments else {}
            self._keep(Moment(metrics, msg("Finished"), model=end.value))
            return replace(frame, progress=1, finished=True)
        finally:
            self._training_seconds += _clock() - start
        if isinstance(event, Message):
            return replace(frame, notices=(*frame.notices, event))
        self._record(event, wanted)
        return replace(frame, progress=event.progress)

    def _can_afford_watching(self) -> bool:
        return self._watching_seconds < _FREE_SECONDS + _SHARE_OF_TIME * self._training_seconds

    def _record(self, step: Step, wanted: bool) -> None:
        if step.snapshot is None:
            return
        moment = Moment(step.metrics, step.note, step.restart)
        due = len(self._moments) % self._stride == 0 and self._can_afford_watching()
        if not (wanted or due or not self._sizes):
            self._moments.append(moment)
            return
        start = _clock()
        self._keep(replace(moment, model=step.snapshot()))
        self._watching_seconds += _clock() - start

    def _keep(self, moment: Moment) -> None:
        """Over the budget, every other snapshot goes; the first and the newest stay."""
        assert moment.model is not None
        self._sizes[len(self._moments)] = _own_bytes(moment.model.learned)
        self._moments.append(moment)
        if len(self._sizes) > MOST_SNAPSHOTS or sum(self._sizes.values()) > SNAPSHOT_BYTES:
            for index in list(self._sizes)[1:-1:2]:
                self._moments[index] = replace(self._moments[index], model=None)
                del self._sizes[index]
            self._stride = max(1, len(self._moments) // len(self._sizes))

    def _score(self, index: int, wanted: bool) -> None:
        moment, start = self._moments[index], _clock()
        if self._sample is None or moment.model is None or moment.score is not None:
            return
        if wanted or self._can_afford_watching():
            self._moments[index] = replace(moment, score=score_on(moment.model, self._sample))
            self._watching_seconds += _clock() - start


def _clock() -> float:
    """Stands still while a kernel compiles."""
    return time.perf_counter() - current_task().seconds_compiling


def _own_bytes(model: Any) -> int:
    """Views, members and training rows are shared with other snapshots, and count for nothing."""
    assert is_dataclass(model)
    stored = (getattr(model, f.name) for f in fields(model) if f.metadata.get("stored", True))
    return sum(a.nbytes for a in stored if isinstance(a, np.ndarray) and a.flags.owndata)
