"""The picture of the model, cut through a made-up row, with that row's point to drag."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QFrame

from mlstudio.gui.panels.plane_bar import PlaneBar
from mlstudio.gui.plots.legend import Legend
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, column, styled
from mlstudio.kernels.arrays import Vector
from mlstudio.models.base import NOISE
from mlstudio.workflow.picture.colours import MOST_COLOURS, class_colour
from mlstudio.workflow.picture.scene import Scene, Spotlight
from mlstudio.workflow.predict.what_if import Answer, cut_alike


class RowPlot(QFrame):
    pointed = Signal(object, float, float)
    """A plane, and the place in it where the user put the point."""

    def __init__(self, document: Document, viewer: Viewer) -> None:
        super().__init__()
        styled(self, "card")
        self._viewer = viewer
        self._row: Vector | None = None
        self._answer: Answer | None = None
        self._cut: tuple[Scene, Vector] | None = None
        self.plot, self.caption = ModelPlot(document, viewer), ShortLabel(role="muted")
        self.plot.tool = self
        self._halo = pg.ScatterPlotItem(size=30, pen=None)
        self.point = pg.ScatterPlotItem(symbol="star", size=26)
        for item in (self._halo, self.point):
            self.plot.view.addItem(item, ignoreBounds=True)
        parts = PlaneBar(viewer), (self.plot, 1), Legend(viewer), self.caption
        self.setLayout(column(*parts, spacing=4, margin=(12, 10, 12, 8)))
        viewer.changed.connect(self._refresh)

    def show_row(self, row: Vector | None, answer: Answer | None) -> None:
        self._row, self._answer = row, answer
        self._refresh()

    def press(self, at: QPointF, unit: tuple[float, float]) -> None:
        if (scene := self._scene()) is not None:
            self.pointed.emit(scene.plane, at.x(), at.y())

    drag = press

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        if self._cut is not None:
            self._cut = None
            self._viewer.set_spotlight(None)

    def _scene(self) -> Scene | None:
        """The one on screen, if the row has its columns."""
        scene, answer = self._viewer.scene, self._answer
        return scene if scene and answer and scene.data.features == answer.model.features else None

    def _refresh(self) -> None:
        scene, row, answer = self._scene(), self._row, self._answer
        if not self.isVisible() or scene is None or row is None or answer is None:
            self._halo.clear()
            self.point.clear()
            return
        if (
            self._cut is None
            or self._cut[0] is not scene
            or not cut_alike(scene.plane, self._cut[1], row)
        ):
            self._cut = scene, row
            self._viewer.set_spotlight(Spotlight(through=row))
        xs, ys = scene.plane.locate(row[None])
        place = np.array([[xs[0], answer.value if scene.plane.shows_curve else ys[0]]])
        place, colours = place[np.isfinite(place).all(axis=1)], theme().colours
        plain = answer.model.target.problem == "regression" or answer.value == NOISE
        fill = colours.accent if plain else class_colour(int(answer.value) % MOST_COLOURS)
        self._halo.setData(pos=place, brush=colours.card)
        self.point.setData(pos=place, brush=fill, pen=pg.mkPen(colours.ink, width=1.5))
        if not len(place):
            self.caption.setText(tr("The row lacks a value to plot; click to give it one."))
        elif scene.choice.components:
            self.caption.setText(tr("Drag the star. The row may lie off this plane."))
        else:
            self.caption.setText(tr("Drag the star. The model is shown at this row's values."))
