"""The cells of a kd-tree, and a search through them."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsRectItem

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.explain.kd_plan import Box, Plan, Probe

_WIDTHS = (2.6, 2.0, 1.5, 1.2, 1.01)
"""Of the cuts, by depth."""
_FEW_POINTS = 60


class CellsPlot(Plot):
    clicked = Signal(float, float)

    def __init__(self) -> None:
        super().__init__(tr("Cells of the kd-tree"))
        self._shown: tuple[Plan, Probe] | None = None
        self.shade = QGraphicsRectItem()
        self.shade.setPen(Qt.PenStyle.NoPen)
        self.view.addItem(self.shade, ignoreBounds=True)
        self.cuts, self.ball = [self.add_line() for _ in _WIDTHS], self.add_line()
        self.points, self.measured = pg.ScatterPlotItem(pen=None), pg.ScatterPlotItem(pen=None)
        self.found = pg.ScatterPlotItem(brush=None)
        self.query = pg.ScatterPlotItem(symbol="x", size=13, pen=None, brush=SECOND_COLOUR)
        for item in (self.points, self.measured, self.found, self.query):
            self.view.addItem(item, ignoreBounds=True)
        self.view.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setCursor(Qt.CursorShape.CrossCursor)
        self.scene().sigMouseClicked.connect(self._clicked)

    def show_search(self, plan: Plan, probe: Probe) -> None:
        self._shown = plan, probe
        for axis, feature in zip((self.x_axis, self.y_axis), plan.features, strict=True):
            axis.show_feature(feature)
        x_range, y_range = plan.boxes[0].corners.T
        self.view.setRange(xRange=x_range, yRange=y_range, padding=0)
        self.recolour()

    def show_cell(self, box: Box | None) -> None:
        self.shade.setRect(QRectF(*(QPointF(*c) for c in box.corners)) if box else QRectF())

    def recolour(self) -> None:
        super().recolour()
        if self._shown is None:
            return
        (plan, probe), colours = self._shown, theme().colours
        self.shade.setBrush(QColor(colours.accent_wash))
        for level, (line, width) in enumerate(zip(self.cuts, _WIDTHS, strict=True)):
            cuts = [b.cut for b in plan.boxes if min(b.cell.depth, len(_WIDTHS) - 1) == level]
            line.setPen(colours.muted if level < len(_WIDTHS) - 1 else colours.faint, width=width)
            line.setData(*np.reshape(cuts, (-1, 2)).T, connect="pairs")
        self.ball.setPen(SECOND_COLOUR, width=1.8)
        self.ball.setData(*probe.ball.T)
        size = 9 if len(plan.points) <= _FEW_POINTS else 5
        measured = plan.points[[cell.row for cell in probe.search.visited]]
        self.points.setData(pos=plan.points, size=size, brush=colours.muted)
        self.measured.setData(pos=measured, size=size + 2, brush=colours.accent)
        ring = pg.mkPen(colours.ink, width=1.4)
        self.found.setData(pos=plan.points[probe.search.rows], size=size + 8, pen=ring)
        self.query.setData(pos=[probe.query])

    def _clicked(self, event: Any) -> None:
        if self.view.sceneBoundingRect().contains(event.scenePos()):
            at = self.view.mapSceneToView(event.scenePos())
            self.clicked.emit(at.x(), at.y())
