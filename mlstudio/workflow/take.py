"""One attempt to train on a table, from preparing its rows to the last frame."""

import os
import threading
from collections.abc import Iterator
from dataclasses import dataclass

from mlstudio.algorithms.base import Estimator
from mlstudio.workflow.run import Frame, Run
from mlstudio.workflow.stage import Stage, Staging, prepare

_SLOW_TO_START = 20_000
CORES_ARE_SCARCE = (os.cpu_count() or 1) < 4
"""Then each frame that is drawn is time taken from training."""
_FRAME_SECONDS = 0.03
_LONGEST_FRAME_SECONDS = 0.25 if CORES_ARE_SCARCE else _FRAME_SECONDS


@dataclass(frozen=True, eq=False)
class Update:
    take: "Take"
    frame: Frame | None = None


class Take:
    """Its updates are pulled on one thread. Any thread may clear ``flowing`` to pause it."""

    def __init__(self, staging: Staging, estimator: Estimator, stage: Stage | None = None) -> None:
        self.staging, self.estimator = staging, estimator
        self.stage = stage if stage and stage.staging == staging else None
        self.flowing = threading.Event()
        self._run: Run | None = None
        self._frame: Frame | None = None
        self._failure: Exception | None = None

    def staged(self) -> Iterator[Update]:
        self.stage = self.stage or prepare(self.staging)
        yield Update(self)

    def updates(self, *, one_step: bool = False) -> Iterator[Update]:
        """Frames for as long as it flows, or else the next step alone."""
        if self._failure is not None:  # A step can be asked for before the failure is heard of.
            raise self._failure
        if self.stage is None:
            self.stage = prepare(self.staging)
            if len(self.stage.data) > _SLOW_TO_START:
                yield Update(self)
        self._run = self._run or Run(self.estimator, self.stage.training)
        while (one_step or self.flowing.is_set()) and not (self._frame and self._frame.finished):
            so_far = self._frame.seconds if self._frame else 0
            seconds = min(_FRAME_SECONDS + so_far, _LONGEST_FRAME_SECONDS)
            try:
                self._frame = self._run.advance(seconds, one_step=one_step)
            except Exception as error:
                self._failure = error
                raise
            yield Update(self, self._frame)
            if one_step:
                return
