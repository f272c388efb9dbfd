"""The silhouette plot: a band for each cluster, with its best-placed rows on top."""

from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt, Signal
from PySide6.QtGui import QColor
from PySide6.QtWidgets import QGraphicsPolygonItem

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.explain.cluster_report import Silhouettes
from mlstudio.workflow.picture.colours import MOST_COLOURS, class_colour

_MOST_STEPS = 150
_GAPS = 0.12
"""Between the bands, all together, as a share of the rows."""
_SHARE_FOR_A_NAME = 0.06


class SilhouettePlot(Plot):
    picked = Signal(int)
    """The cluster whose band was clicked."""

    def __init__(self) -> None:
        super().__init__(tr("Silhouette plot"))
        self.bands: dict[int, QGraphicsPolygonItem] = {}
        self.mean = pg.InfiniteLine()
        self.mean.setZValue(1)
        self.view.addItem(self.mean, ignoreBounds=True)
        self.view.setMouseEnabled(False, False)
        self.view.invertY()
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(80)
        self.scene().sigMouseClicked.connect(self._clicked)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        self.mean.setPen(theme().colours.ink, style=Qt.PenStyle.DashLine)

    def show_silhouettes(self, found: Silhouettes) -> None:
        for band in self.bands.values():
            self.view.removeItem(band)
        self.bands, names = {}, []
        total = sum(map(len, found.by_cluster.values()))
        top, lowest = 0.0, -0.05
        for cluster, values in found.by_cluster.items():
            edges = np.unique(np.linspace(0, len(values), _MOST_STEPS).round().astype(int))
            xs = np.pad(values[(edges[:-1] + edges[1:]) // 2].repeat(2), 1)
            outline = pg.functions.create_qpolygonf(len(xs))
            pg.functions.ndarray_from_qpolygonf(outline).T[:] = xs, top + edges.repeat(2)
            self.bands[cluster] = band = QGraphicsPolygonItem(outline)
            band.setPen(Qt.PenStyle.NoPen)
            band.setBrush(QColor(*class_colour(cluster % MOST_COLOURS)))
            self.view.addItem(band, ignoreBounds=True)
            if len(values) >= _SHARE_FOR_A_NAME * total:
                names.append((top + len(values) / 2, str(cluster)))
            top += len(values) + _GAPS * total / len(found.by_cluster)
            lowest = min(lowest, values[-1])
        self.y_axis.setTicks([names])
        self.mean.setPos(np.nan_to_num(found.mean))
        self.view.setRange(xRange=(lowest, 1), yRange=(0, top or 1), padding=0.03)

    def stress(self, cluster: int | None) -> None:
        for number, band in self.bands.items():
            band.setOpacity(1 if cluster in (None, number) else 0.25)

    def _clicked(self, event: Any) -> None:
        place = self.view.mapSceneToView(event.scenePos()).y()
        for cluster, band in self.bands.items():
            if band.boundingRect().top() <= place <= band.boundingRect().bottom():
                self.picked.emit(cluster)
