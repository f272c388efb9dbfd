"""The contours of a loss, with the path of training on them."""

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QRectF
from PySide6.QtGui import QColor, QPainter

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Matrix
from mlstudio.workflow.explain.loss_landscape import BANDS, Contours

_FURTHEST = 50
"""In pictures. Qt cannot draw to points much further out."""


class ContourPlot(Plot):
    def __init__(self) -> None:
        super().__init__(tr("Loss contours"))
        self.view.setMouseEnabled(False, False)
        self.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
        self._contours: Contours | None = None
        self._diverges = False
        self._image = pg.ImageItem(axisOrder="col-major")
        self.view.addItem(self._image, ignoreBounds=True)
        self._future, self.path = self.add_line(), self.add_line()
        self._steps = pg.ScatterPlotItem(size=6, pen=None)
        self._minimum, self.head = (
            pg.ScatterPlotItem(size=15, symbol="+"),
            pg.ScatterPlotItem(size=12),
        )
        for item in (self._steps, self._minimum, self.head):
            self.view.addItem(item, ignoreBounds=True)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        colours = theme().colours
        paper, tint = np.array([QColor(c).getRgb() for c in (colours.card, colours.accent)])[:, :3]
        depths = np.linspace(0.62, 0.0, BANDS)[:, None]
        self._image.setLookupTable((paper + (tint - paper) * depths).astype(np.uint8))
        stroke = QColor(colours.danger) if self._diverges else QColor(*SECOND_COLOUR)
        self.path.setPen(stroke, width=2)
        self._future.setPen(colours.muted, width=1)
        self._steps.setBrush(stroke)
        self.head.setBrush(stroke)
        self.head.setPen(colours.ink, width=1.5)
        self._minimum.setBrush(colours.ink)
        self._minimum.setPen(None)

    def show_path(self, contours: Contours, path: Matrix, n_taken: int, diverges: bool) -> None:
        """The steps after the first ``n_taken`` are drawn thin."""
        centre, reach = contours.centre, contours.reach
        if contours is not self._contours:
            self._contours, area = contours, QRectF(*(centre - reach), *(2 * reach))
            self._image.setImage(contours.bands, levels=(0, BANDS), rect=area)
            self.view.setRange(area, padding=0)
            self._minimum.setData(pos=centre[None])
        distance = np.abs((path - centre) / reach).max(axis=1, keepdims=True)
        path = centre + (path - centre) / np.maximum(distance / _FURTHEST, 1)
        self._future.setData(*path[n_taken - 1 :].T)
        self.path.setData(*path[:n_taken].T)
        self._steps.setData(pos=path[:n_taken])
        self.head.setData(pos=path[n_taken - 1 : n_taken])
        if diverges != self._diverges:
            self._diverges = diverges
            self.recolour()
