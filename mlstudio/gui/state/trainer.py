"""The run on screen, and the playing of its film."""

from bisect import bisect_right
from collections.abc import Callable, Iterator
from functools import partial

from PySide6.QtCore import QObject, QTimer, Signal

from mlstudio.core.messages import Message
from mlstudio.data.table import Table
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.worker import Worker
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.headline import Headline, assess
from mlstudio.workflow.history import seeded
from mlstudio.workflow.project import ShownRun
from mlstudio.workflow.run import Frame
from mlstudio.workflow.stage import Stage, Staging
from mlstudio.workflow.take import Take, Update

_REPLAY_SECONDS = 4
_SLOWEST_REPLAY = 3


class Trainer(QObject):
    """The former run stays on screen until the next has something to show, so nothing flickers."""

    changed = Signal()
    scored = Signal(object)
    """The run on screen has its score. Gives the run's ``Staging``."""

    def __init__(self, document: Document, setup: Setup) -> None:
        super().__init__(document)
        self._document, self._setup = document, setup
        self.worker = Worker(self, "train")
        self.automatic = True
        self.speed: float | None = None
        """Steps a second, or None for full speed."""
        self.stage: Stage | None = None
        self.frame: Frame | None = None
        self.position = 0
        """The moment on screen."""
        self.headline: Headline | None = None
        self.error: Message | None = None
        self.playing = False
        self._take: Take | None = None
        """The take that is being trained or that was, unless the settings have changed since."""
        self._shown: Take | None = None
        self._table: Table | None = None
        self._restored: Frame | None = None
        self._stopped = self._scrubbed = False
        self._clock = QTimer(self)
        self._clock.timeout.connect(self._tick)
        document.opened.connect(self._clear)
        document.changed.connect(self._table_changed)
        setup.changed.connect(self._settings_changed)

    @property
    def model(self) -> FittedModel | None:
        frame = self.frame
        return frame.moments[self.position].model if frame and frame.kept else None

    @property
    def is_current(self) -> bool:
        """Whether the run on screen has the settings of the form."""
        return self._take is not None and self._shown is self._take and self.frame is not None

    @property
    def is_outdated(self) -> bool:
        return self._take is None

    @property
    def is_stopped(self) -> bool:
        return self._stopped

    @property
    def is_training(self) -> bool:
        """Whether there is a run that can go on, be it playing or paused."""
        over = self.is_current and self.frame is not None and self.frame.finished
        return not (self._take is None or self._stopped or self.error or over)

    @property
    def is_at_end(self) -> bool:
        """Whether the newest moment of the present run is on screen, if it has any."""
        kept = self.frame.kept if self.frame and self.is_current else ()
        return not kept or self.position >= kept[-1]

    @property
    def is_restored(self) -> bool:
        """Whether the run on screen came from a project, which keeps neither film nor working."""
        return self.frame is not None and self.frame is self._restored

    @property
    def would_restart(self) -> bool:
        if self.is_restored and self.is_current:
            return True
        return self._take is None or self.error is not None or (self._stopped and self.is_at_end)

    @property
    def is_hurrying(self) -> bool:
        return self.is_training and self._take is not None and self._take.flowing.is_set()

    def train(self, *, playing: bool = True) -> None:
        """Start afresh with the present table and settings."""
        self._start(self._new_take(), playing)

    def retrace(self) -> None:
        """Train the run on screen again with the seed that it had, which gives the same model."""
        assert self.stage is not None and self.frame is not None
        self._start(Take(self.stage.staging, self.frame.estimator, self.stage), True)

    def shown_run(self) -> ShownRun | None:
        """The run on screen, if it has a model and the settings of the form."""
        if not (self.is_current and self.stage and self.frame and self.frame.kept):
            return None
        return ShownRun(self.stage, self.frame, self.headline)

    def restore(self, run: ShownRun) -> None:
        """Show a saved run of the table that is being opened, in place of training on it."""
        self.worker.cancel()
        self._clock.stop()
        self.stage, self.frame, self.headline = run.stage, run.frame, run.headline
        self._take = self._shown = take = Take(run.stage.staging, run.frame.estimator, run.stage)
        self._restored, self._table = run.frame, run.stage.staging.table
        self._stopped, self.playing, self.error = not run.frame.finished, False, None
        self._go_to(len(run.frame.moments))
        if run.frame.finished and run.headline is None:
            work = partial(assess, run.frame, run.stage.test)
            self.worker.then(work, partial(self._scored, take), self._scoring_failed)
        QTimer.singleShot(0, self, self.changed.emit)  # Once the views know of the table.

    def _start(self, take: Take, playing: bool) -> None:
        self._take = take
        self._stopped = self._scrubbed = False
        self.error, self.playing = None, playing
        flowing = self._pace()
        work = partial(take.updates, one_step=not flowing)
        self.worker.stream(work, self._receive, partial(self._fail, take), patient=True)
        self.changed.emit()

    def play(self) -> None:
        """Go on from the moment on screen; from the end of a finished film, play it again."""
        if self.would_restart:
            self.train()
            return
        if not self.is_training and self.is_at_end:
            self._go_to(0)
        if not (self.worker.busy or (self.headline and self.headline.method)):
            self._score()  # Stop cut it short.
        self.playing = True
        self._resume()

    def pause(self) -> None:
        self.playing = False
        self._pace()
        self.changed.emit()

    def step(self) -> None:
        if self.would_restart:
            self.train(playing=False)
            return
        self.pause()
        if not self.is_training and self.is_at_end:
            self.seek(0)
        else:
            self._forward(eager=True)

    def step_back(self) -> None:
        self.seek(self.position - 1)

    def seek(self, position: int) -> None:
        self._go_to(position)
        self.pause()

    def stop(self) -> None:
        """End training and scoring now. The model so far stays, marked as unfinished."""
        self._stopped = self.is_training or self._stopped
        if self._stopped and not self.is_current:
            self.frame = self.headline = None
        self.worker.cancel()
        self.pause()

    def set_speed(self, speed: float | None) -> None:
        self.speed = speed
        self._resume()

    def set_automatic(self, automatic: bool) -> None:
        self.automatic = automatic
        if automatic and self._take is None:
            self.train()
        self.changed.emit()

    def _new_take(self) -> Take:
        table, setup, estimator = self._document.table, self._setup, self._setup.estimator()
        assert table is not None
        validation = setup.validation if estimator.uses_validation_rows() else None
        staging = Staging(table, estimator.problem, setup.hold_out, validation)
        return Take(staging, seeded(estimator), self.stage)

    def _clear(self) -> None:
        self.stage = self.frame = self.headline = self._shown = self._table = self._restored = None

    def _table_changed(self) -> None:
        if self._table is not self._document.table:
            first, self._table = self._table is None, self._document.table
            self._settings_changed(first)

    def _settings_changed(self, first: bool = False) -> None:
        if self.automatic or first:
            self.train()
            return
        self.stop()
        self._take, take = None, self._new_take()
        self.error = None
        self.worker.stream(take.staged, self._receive, partial(self._fail, take), patient=True)
        self.changed.emit()

    def _go_to(self, position: int) -> None:
        """To the last moment at or before this one that kept its model."""
        kept = self.frame.kept if self.frame else ()
        self.position = kept[max(0, bisect_right(kept, position) - 1)] if kept else 0
        self._scrubbed = not self.is_at_end

    def _pace(self) -> bool:
        """Let training flow, or set the clock that paces it. Returns whether it flows."""
        flowing = self.playing and self.speed is None and self.is_training and not self._scrubbed
        if self._take is not None:
            (self._take.flowing.set if flowing else self._take.flowing.clear)()
        if self.playing and not flowing:
            steps = len(self.frame.kept) if self.frame else 0
            speed = self.speed or max(_SLOWEST_REPLAY, min(30, steps / _REPLAY_SECONDS))
            self._clock.start(round(1000 / speed))
        else:
            self._clock.stop()
        return flowing

    def _resume(self) -> None:
        if self._pace() and self._take is not None:
            self._continue(self._take.updates)
        self.changed.emit()

    def _continue(self, work: Callable[[], Iterator[Update]]) -> None:
        assert self._take is not None
        self.worker.then(work, self._receive, partial(self._fail, self._take))

    def _tick(self) -> None:
        self._forward(eager=False)
        if self.is_at_end and not self.is_training:
            self.pause()
        elif self.is_at_end and self.speed is None:
            self._resume()

    def _forward(self, *, eager: bool) -> None:
        if self.frame and not self.is_at_end:
            self._go_to(self.frame.kept[bisect_right(self.frame.kept, self.position)])
            self.changed.emit()
        elif self._take is not None and self.is_training and (eager or not self.worker.busy):
            self._continue(partial(self._take.updates, one_step=True))

    def _receive(self, update: Update) -> None:
        take, frame = update.take, update.frame
        if self.stage is not take.stage:
            self.stage, self.frame, self.headline = take.stage, None, None
        if frame is not None:
            self._shown, self.frame, self.headline = take, frame, None
            self._go_to(self.position if self._scrubbed else len(frame.moments))
        if frame is not None and frame.finished and take is self._take and take.stage:
            self.playing = self.playing and self._scrubbed
            self._pace()
            self._score()
        self.changed.emit()

    def _score(self) -> None:
        take, frame = self._take, self.frame
        if self.is_current and take and take.stage and frame and frame.finished:
            work = partial(assess, frame, take.stage.test)
            self.worker.then(work, partial(self._scored, take), self._scoring_failed)

    def _scored(self, take: Take, headline: Headline) -> None:
        self.headline = headline
        if headline.score is not None:
            self.scored.emit(take.staging)
        self.changed.emit()

    def _scoring_failed(self, message: Message) -> None:
        self.headline = Headline(method=message)
        self.changed.emit()

    def _fail(self, take: Take, message: Message) -> None:
        self.stage, self.frame, self.headline = take.stage, None, None
        if take is self._take or self._take is None:
            self.error = message
            self.worker.cancel()
            self.pause()
        else:
            self.changed.emit()
