"""The Model tab: the picture, the score, the curves and the film."""

from PySide6.QtCore import QTimer
from PySide6.QtWidgets import QWidget

from mlstudio.gui.panels.banner import Banner
from mlstudio.gui.panels.brush import BrushBar
from mlstudio.gui.panels.leak_warning import LeakWarning
from mlstudio.gui.panels.notices import Notices
from mlstudio.gui.panels.plane_bar import PlaneBar
from mlstudio.gui.panels.score_card import ScoreCard
from mlstudio.gui.panels.shape_form import ShapeForm
from mlstudio.gui.plots.curves import Curves
from mlstudio.gui.plots.legend import Legend
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.sources import Shape
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import IconButton, ShortLabel, column, frame, row

SIDE_WIDTH = 284
_POLL_MS = 200


class ModelTab(QWidget):
    def __init__(self, document: Document, setup: Setup, trainer: Trainer, viewer: Viewer) -> None:
        super().__init__()
        self._document, self._trainer, self._viewer = document, trainer, viewer
        self.shape_form = ShapeForm(document)
        self.plane_bar = PlaneBar(viewer)
        self.plot = ModelPlot(document, viewer)
        self.brush_bar = BrushBar(document, viewer, self.plot)
        self.fit_button = IconButton("corners-out", tr("Show all rows"), self.plot.fit)
        self.legend, self.caption = Legend(viewer), ShortLabel(role="muted")
        self.message = Banner(self.plot, top=24, closable=False)
        self.score_card = ScoreCard(trainer, LeakWarning(document, setup))
        self.curves = Curves(trainer)
        self.notices = Notices(document, trainer)

        tools = row((self.plane_bar, 1), self.brush_bar, self.fit_button)
        picture = column(
            self.shape_form,
            tools,
            (self.plot, 1),
            self.legend,
            self.caption,
            spacing=4,
            margin=(12, 10, 12, 8),
        )
        curves = frame(column(self.curves, margin=(12, 10, 10, 6)), "card")
        side = frame(column(self.score_card, (curves, 5), (self.notices, 2)))
        side.setFixedWidth(SIDE_WIDTH)
        self.setLayout(row((frame(picture, "card"), 1), side))

        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._show_message)
        for signal in (trainer.changed, trainer.worker.busy_changed, viewer.worker.busy_changed):
            signal.connect(self._show_message)
        viewer.changed.connect(self._show_caption)

    def _show_message(self) -> None:
        busy = [worker for worker in (self._trainer.worker, self._viewer.worker) if worker.busy]
        if bool(busy) != self._poll.isActive():
            (self._poll.start if busy else self._poll.stop)()
        if activity := next(
            (worker.task.activity for worker in busy if worker.task.activity), None
        ):
            self.message.working(say(activity), None)
        elif self._trainer.error is None:
            self.message.hide()
        elif self._is_painting_first_points():
            self.message.hint(tr("Click or drag to paint points of at least two classes."))
        else:
            self.message.warn(say(self._trainer.error))

    def _is_painting_first_points(self) -> bool:
        source, stage = self._document.source, self._trainer.stage
        if not isinstance(source, Shape) or stage is None or stage.data.problem != "classification":
            return False
        return int((stage.data.class_counts() > 0).sum()) < 2

    def _show_caption(self) -> None:
        scene, picture, parts = self._viewer.scene, self._viewer.picture, []
        if scene and scene.plane.caption:
            parts.append(say(scene.plane.caption))
        if scene and any(scene.plane.spread):
            parts.append(tr("Equal values are spread out."))
        if scene and scene.n_unplaced:
            parts.append(tr("{n:# row lacks|# rows lack} a value to plot.", n=scene.n_unplaced))
        if (
            picture
            and not picture.verdict.complete
            and scene
            and scene.data.problem != "regression"
        ):
            parts.append(tr("A sample of the rows is judged."))
        self.caption.setText(" ".join(parts))
