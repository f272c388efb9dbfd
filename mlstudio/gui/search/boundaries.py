"""Two runs' pictures side by side, on one plane. They pan and zoom together."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial

from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QStackedWidget, QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message
from mlstudio.gui.panels.plane_bar import PlaneBar
from mlstudio.gui.plots.legend import Legend
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.search.controls import centred
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import Chooser, ShortLabel, column, frame, row
from mlstudio.gui.worker import Worker
from mlstudio.kernels.arrays import Longs
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture.scene import Scene, Spotlight
from mlstudio.workflow.picture.side_by_side import drawable
from mlstudio.workflow.stage import Stage


@dataclass(frozen=True, eq=False)
class Option:
    """A run of the history, or an entry of the leaderboard."""

    key: str
    text: str
    estimator: Estimator
    features: tuple[str, ...]
    model: FittedModel | None = None


class _RunViewer(Viewer):
    """Draws a given model in place of the trainer's."""

    leader: Viewer | None = None

    def show_model(self, model: FittedModel, stage: Stage) -> None:
        self.picture = None
        self.set_spotlight(Spotlight(model=model), stage)

    def follow(self, scene: Scene | None) -> None:
        if scene is not None and scene is not self.scene:
            self.worker.cancel()
            before, self.scene, self._asked = self.scene, scene, ()
            if before is None or before.plane.axes != scene.plane.axes:
                self.picture = None
                self.axes_changed.emit()
            self._draw()

    def select(self, rows: Longs) -> None:
        Viewer.select(self.leader or self, rows)


class Pane(QWidget):
    def __init__(self, name: str, document: Document, trainer: Trainer) -> None:
        super().__init__()
        self._trainer, self._worker = trainer, Worker(self, "side")
        self.viewer = _RunViewer(document, trainer)
        self.plot, self.message = ModelPlot(document, self.viewer), centred()
        self.chooser = Chooser(name, self._choose)
        self._options: dict[str, Option] = {}
        self.wish: str | None = None
        self._default: str | None = None
        self._shown: tuple[object, ...] = ()
        self._stack = QStackedWidget()
        self._stack.addWidget(self.message)
        self._stack.addWidget(frame(column((self.plot, 1), Legend(self.viewer), spacing=0)))
        self.setLayout(column(self.chooser, (self._stack, 1), spacing=6))
        self.viewer.failed.connect(self._fail)

    def offer(self, options: Sequence[Option], default: Option | None) -> None:
        self._options = {option.key: option for option in options}
        self._default = default.key if default else None
        self.refresh()

    def refresh(self) -> None:
        option = self._options.get(self.wish or "") or self._options.get(self._default or "")
        self.chooser.offer(((o.key, o.text) for o in self._options.values()), option and option.key)
        stage = self._trainer.stage
        if option is None or stage is None:
            self._shown = ()
            self._worker.cancel()
            self._say(tr("Train another algorithm, or press Try all, to have a run to show here."))
        elif (asked := (stage, option.estimator, option.features)) != self._shown:
            self._shown = asked
            self._say(tr("Training…"))
            work = partial(drawable, stage, option.estimator, option.features, option.model)
            self._worker.call(work, partial(self._draw, stage), self._fail)

    def hideEvent(self, event: QHideEvent) -> None:
        if self._worker.busy:
            self._worker.cancel()
            self._shown = ()

    def _choose(self, key: str) -> None:
        self.wish = key
        self.refresh()

    def _draw(self, stage: Stage, model: FittedModel) -> None:
        self.viewer.show_model(model, stage)
        self._stack.setCurrentIndex(1)

    def _fail(self, message: Message) -> None:
        self._say(say(message))

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._stack.setCurrentIndex(0)


class Boundaries(QWidget):
    def __init__(self, document: Document, trainer: Trainer, main: Viewer) -> None:
        super().__init__()
        self._main, self._linking = main, False
        self.panes = [Pane(n, document, trainer) for n in (tr("Left run"), tr("Right run"))]
        left, right = self.panes
        right.viewer.leader = left.viewer
        self.plane_bar, self.caption = PlaneBar(left.viewer), ShortLabel(role="muted")
        pictures = row((left, 1), (right, 1), spacing=14)
        self.setLayout(column((pictures, 1), row((self.plane_bar, 1)), self.caption, spacing=4))
        left.viewer.changed.connect(self._follow_left)
        for pane, other in ((left, right), (right, left)):
            pane.plot.view.sigRangeChanged.connect(partial(self._link, pane, other))
        trainer.changed.connect(self._refresh)
        document.opened.connect(self._forget)

    def offer(self, options: Sequence[Option]) -> None:
        """The first two are shown until others are chosen."""
        for place, pane in enumerate(self.panes):
            pane.offer(options, options[place] if place < len(options) else None)

    def showEvent(self, event: QShowEvent) -> None:
        self.panes[0].viewer.follow(self._main.scene)
        self._follow_left()
        self._refresh()

    def _refresh(self) -> None:
        for pane in self.panes if self.isVisible() else ():
            pane.refresh()

    def _forget(self) -> None:
        for pane in self.panes:
            pane.wish = None

    def _follow_left(self) -> None:
        scene = self.panes[0].viewer.scene
        self.panes[1].viewer.follow(scene)
        self.caption.setText(say(scene.plane.caption) if scene and scene.plane.caption else "")

    def _link(self, moved: Pane, other: Pane, *_: object) -> None:
        if not self._linking and moved.plot.isVisible() and other.plot.isVisible():
            self._linking = True
            other.plot.view.setRange(moved.plot.view.targetRect(), padding=0)
            self._linking = False
