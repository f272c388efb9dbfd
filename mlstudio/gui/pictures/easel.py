"""The picture of a model with its legend, laid out away from the screen."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from PySide6.QtCore import QEvent, QSize, Qt
from PySide6.QtWidgets import QApplication, QWidget

from mlstudio.core.messages import Message
from mlstudio.gui.pictures.sketch import Sketch, sketch_of
from mlstudio.gui.plots.legend import Legend
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer, theme_paints
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import ShortLabel, column, label
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture.painter import Painter, Picture, Request
from mlstudio.workflow.picture.scene import Scene
from mlstudio.workflow.picture.viewport import Viewport

Pose = tuple[FittedModel | None, tuple[FittedModel, ...], str]
"""A model, those before it that leave trails, and a line to put above it."""

_PAGE_SIZE = QSize(760, 500)


def off_screen(widget: QWidget, owner: QWidget) -> None:
    """Have a widget lay itself out and paint as if it were shown."""
    widget.setParent(owner, Qt.WindowType.Tool | Qt.WindowType.WindowDoesNotAcceptFocus)
    widget.setAttribute(Qt.WidgetAttribute.WA_DontShowOnScreen)
    widget.setAttribute(Qt.WidgetAttribute.WA_ShowWithoutActivating)


def settled_sketch(name: str, widget: QWidget) -> Sketch:
    """An axis learns how much room its labels need only when it is painted."""
    for child in widget.findChildren(QWidget):  # One that was just added waits to be shown.
        QApplication.sendPostedEvents(child, QEvent.Type.MetaCall)
    for _ in range(2):
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        sketch_of(name, widget).image(1)
    return sketch_of(name, widget)


class _Still(Viewer):
    """Shows the pictures that it is given, and does not follow the run."""

    def _draw(self) -> None:
        pass

    def show(self, scene: Scene | None, picture: Picture | None) -> None:
        self.scene, self.picture = scene, picture
        self.changed.emit()


class Easel(QWidget):
    """Works at any resolution and whichever tab is in front. It does one job at a time."""

    def __init__(
        self, owner: QWidget, document: Document, trainer: Trainer, viewer: Viewer
    ) -> None:
        super().__init__()
        off_screen(self, owner)
        self._viewer, self._still = viewer, _Still(document, trainer)
        self._plot, self._line = ModelPlot(document, self._still), ShortLabel(role="strong")
        self._caption = label(role="muted", wrap=True)
        legend = Legend(self._still)
        self.setLayout(column(self._line, self._plot, legend, self._caption, spacing=4))

    def paint(
        self,
        find_scene: Callable[[], Scene],
        poses: Sequence[Pose],
        ratio: float,
        each: Callable[[Sketch], None],
        failed: Callable[[Message], None],
        *,
        as_on_screen: bool = False,
    ) -> None:
        """Hand over a sketch of each pose, in a scene that is found on a worker.

        ``as_on_screen`` also keeps the plot's size, its selection and what is highlighted.
        """
        picture, worker = self._viewer.picture, self._still.worker

        def laid_out(scene: Scene) -> None:
            shown = picture.request if picture and picture.request.scene is scene else None
            view = self._lay_out(scene, shown, poses[0][2], ratio, as_on_screen)
            request = Request(scene, view, theme_paints())
            if shown and as_on_screen:
                request = replace(request, selection=shown.selection, spotlight=shown.spotlight)
            worker.stream(lambda: _pictures(request, poses), show, failed)

        def show(result: tuple[Picture, str]) -> None:
            self._line.setText(result[1])
            self._still.show(result[0].request.scene, result[0])
            each(sketch_of(self._plot.accessibleName(), self))

        worker.call(find_scene, laid_out, failed)

    def clear(self) -> None:
        self._still.worker.cancel()
        self._still.show(None, None)
        self.hide()

    def _lay_out(
        self, scene: Scene, shown: Request | None, line: str, ratio: float, same_size: bool
    ) -> Viewport:
        size, plot = _PAGE_SIZE, self._plot
        if shown and same_size:
            inner = QSize(shown.view.width, shown.view.height) / shown.view.pixel_ratio
            size = (inner + QSize(50, 40)).expandedTo(QSize(560, 360))
        notes = [say(scene.plane.caption)] if scene.plane.caption else []
        notes += [tr("Equal values are spread out.")] * any(scene.plane.spread)
        self._caption.setText(" ".join(notes))
        self._caption.setVisible(bool(notes))
        self._line.setVisible(bool(line))
        self._still.show(scene, None)
        plot.setFixedSize(size)
        self.resize(size.width(), size.height() + 90)
        self.show()
        self.resize(size.width(), max(self.heightForWidth(size.width()), self.minimumHeight()))
        for _ in range(2):  # With equal units on both axes, the ranges depend on the layout.
            plot.fit()
            if shown:
                view = shown.view
                ranges = {"xRange": (view.left, view.right), "yRange": (view.bottom, view.top)}
                plot.view.setRange(**ranges, padding=0)
            QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
            sketch_of("", self).image(1)
        QApplication.sendPostedEvents(None, QEvent.Type.LayoutRequest)
        (left, right), (bottom, top) = plot.view.viewRange()
        width, height = (round(side * ratio) for side in (plot.view.width(), plot.view.height()))
        return Viewport(left, right, bottom, top, width, height, ratio)


def _pictures(request: Request, poses: Sequence[Pose]) -> Iterator[tuple[Picture, str]]:
    painter = Painter()
    for model, earlier, line in poses:
        *_, finest = painter.pictures(replace(request, model=model, earlier=earlier))
        yield finest, line
