"""Painting, moving and erasing points."""

import math
from functools import partial

import numpy as np
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QCursor, QPainter, QPen, QPixmap
from PySide6.QtWidgets import QButtonGroup, QWidget

from mlstudio.data.canvas import Canvas
from mlstudio.data.playground import CLASSES
from mlstudio.data.schema import Feature, Label
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import Shape
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, IconButton, row, swatch
from mlstudio.workflow.picture.colours import class_colour

Unit = tuple[float, float]

_PIXELS_BETWEEN_DABS = 9
_POINTS_IN_A_DAB = 2


class Brush:
    """A click paints one point where it is; a drag sprays some around its path."""

    radius = 22.0

    def __init__(self, document: Document) -> None:
        self._document = document
        self.mode = "paint"
        self.canvas: Canvas | None = None
        self.label: Label | None = None
        self._rng = np.random.default_rng(0)
        self._last, self._stroke, self._held = QPointF(), object(), np.empty(0, bool)

    def press(self, at: QPointF, unit: Unit) -> None:
        self._last, self._stroke = at, object()
        if self.mode == "paint":
            self._paint(np.array([[at.x(), at.y()]]))
        elif self.mode == "move":
            self._held = self._under(at, unit)
        else:
            self.drag(at, unit)

    def drag(self, at: QPointF, unit: Unit) -> None:
        if (canvas := self.canvas) is None or (table := self._document.table) is None:
            return
        step = at - self._last
        if self.mode == "paint":
            if math.hypot(step.x() / unit[0], step.y() / unit[1]) < _PIXELS_BETWEEN_DABS:
                return
            spray = self._rng.normal(0, self.radius / 2, (_POINTS_IN_A_DAB, 2)) * unit
            self._paint(spray + np.array([at.x(), at.y()]))
        elif self.mode == "move" and len(self._held) == len(table) and self._held.any():
            move = partial(canvas.moved, rows=self._held, dx=step.x(), dy=step.y())
            self._document.edit(tr("Move points"), move, stroke=self._stroke)
        elif self.mode == "erase" and (rows := self._under(at, unit)).any():
            erase = partial(canvas.erased, rows=rows)
            self._document.edit(tr("Erase points"), erase, stroke=self._stroke)
        self._last = at

    def _under(self, at: QPointF, unit: Unit) -> np.ndarray:
        if self.canvas is None or (table := self._document.table) is None:
            return np.empty(0, bool)
        return self.canvas.under(
            table, (at.x(), at.y()), (self.radius * unit[0], self.radius * unit[1])
        )

    def _paint(self, points: np.ndarray) -> None:
        if self.canvas is not None:
            add = partial(self.canvas.added, xs=points[:, 0], ys=points[:, 1], label=self.label)
            self._document.edit(tr("Paint points"), add, stroke=self._stroke)


class BrushBar(QWidget):
    """Shown when the table is no more than the two axes and a class."""

    def __init__(self, document: Document, viewer: Viewer, plot: ModelPlot) -> None:
        super().__init__()
        self._document, self._viewer, self._plot = document, viewer, plot
        self._brush = Brush(document)
        self._labels: list[Label] = []
        self.buttons = {
            "look": IconButton("cursor", tr("Pan and select")),
            "paint": IconButton("paint-brush", tr("Paint points")),
            "move": IconButton("arrows-out-cardinal", tr("Move points")),
            "erase": IconButton("eraser", tr("Erase points")),
        }
        group = QButtonGroup(self)
        for mode, tool in self.buttons.items():
            tool.setCheckable(True)
            tool.clicked.connect(lambda _=False, mode=mode: self._pick(mode))
            group.addButton(tool)
        self.classes = Chooser(tr("Class to paint"), self._pick_label)
        self.setLayout(row(*self.buttons.values(), 4, self.classes, spacing=2))
        self._pick("look")
        self.hide()
        document.changed.connect(self._table_changed)
        document.opened.connect(lambda: self._pick("look"))
        viewer.changed.connect(self._refresh)

    def _pick(self, mode: str) -> None:
        self.buttons[mode].setChecked(True)
        self._brush.mode = mode
        self._use_brush()

    def _pick_label(self, label: Label) -> None:
        self._brush.label = label
        self._pick("paint")

    def _use_brush(self) -> None:
        active = self._brush.canvas is not None and self._brush.mode != "look"
        self._plot.tool = self._brush if active else None
        cursor = _ring(int(self._brush.radius)) if active else QCursor(Qt.CursorShape.ArrowCursor)
        self._plot.viewport().setCursor(cursor)

    def _table_changed(self) -> None:
        table = self._document.table
        if table is not None and not len(table) and self._brush.mode == "look":
            self._pick("paint")
        self._refresh()

    def _refresh(self) -> None:
        scene, table, canvas = self._viewer.scene, self._document.table, None
        names = (
            [axis.name for axis in scene.plane.axes if isinstance(axis, Feature)] if scene else []
        )
        if table is not None and len(set(names)) == 2:
            canvas = Canvas.of(table, *names)
        if canvas != self._brush.canvas:
            self._brush.canvas = canvas
            self._use_brush()
        self.setVisible(canvas is not None)
        labels = canvas.labels(table) if canvas and table is not None else []
        if labels and isinstance(self._document.source, Shape):
            labels += [name for name in CLASSES if name not in labels][:1]
        if labels != self._labels:
            self._labels = labels
            if self._brush.label not in labels:
                self._brush.label = next(iter(labels), None)
            self.classes.offer([(label, str(label)) for label in labels], self._brush.label)
            for index in range(len(labels)):
                self.classes.setItemIcon(index, swatch(class_colour(index)))
        self.classes.setVisible(bool(labels))


def _ring(radius: int) -> QCursor:
    pixmap = QPixmap(2 * radius + 4, 2 * radius + 4)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(QColor("#7F8A9C"), 1.5))
        painter.drawEllipse(2, 2, 2 * radius, 2 * radius)
        painter.drawEllipse(radius + 1, radius + 1, 2, 2)
    return QCursor(pixmap)
