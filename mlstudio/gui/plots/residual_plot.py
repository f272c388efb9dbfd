"""Residuals as points, against the predicted value or a feature."""

from collections.abc import Callable, Sequence

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtGui import QColor

from mlstudio.core.messages import msg
from mlstudio.data.schema import Feature
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import Chooser
from mlstudio.workflow.explain.residuals import Scatter

MEANING = msg(
    "A good fit leaves a level, even band. A bend in the orange line of local means is a "
    "curve that the model misses; a funnel is an error that grows."
)
_MOST_CHOICES = 500


class AlongChooser(Chooser):
    """What runs along the plot."""

    def __init__(self, changed: Callable[[], object]) -> None:
        super().__init__(tr("Against"), self._choose)
        self.name: str | None = None
        self._changed = changed

    def show_features(self, features: Sequence[Feature], along: Feature | None) -> None:
        names = [(f.name, f.name) for f in features[:_MOST_CHOICES]]
        self.offer([(None, tr("the predicted value")), *names], along and along.name)

    def _choose(self, name: str | None) -> None:
        self.name = name
        self._changed()


class ResidualPlot(Plot):
    def __init__(self) -> None:
        super().__init__(tr("Residuals"))
        self.view.setMouseEnabled(False, False)
        self.y_axis.show_feature(msg("residual: true − predicted"))
        self.dots, self.ring = pg.ScatterPlotItem(pen=None), pg.ScatterPlotItem(size=13, brush=None)
        self._zero = pg.InfiniteLine(angle=0)
        for item in (self._zero, self.dots, self.ring):
            self.view.addItem(item, ignoreBounds=True)
        self.trend = self.add_line()
        self.trend.setPen(SECOND_COLOUR, width=2.5)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        colours = theme().colours
        tint = QColor(colours.accent)
        tint.setAlpha(120)
        self.dots.setBrush(tint)
        self.ring.setPen(colours.ink, width=2)
        self._zero.setPen(colours.muted)

    def show_points(self, scatter: Scatter, marked: ArrayLike = ()) -> None:
        """The marked residuals get a ring."""
        along, points = scatter.along, scatter.points[scatter.drawn]
        rings = scatter.points[np.asarray(marked, np.intp)]
        rings = rings[~np.isnan(rings[:, 0])]
        self.x_axis.show_feature(along or msg("predicted value"))
        self.dots.setData(pos=points, size=7 if len(points) < 600 else 4)
        self.ring.setData(pos=rings)
        self.trend.setData(*scatter.trend)
        if len(points := np.concatenate([points, rings])):
            low, high = points[:, 0].min(), points[:, 0].max()
            room = (high - low) * 0.04 or abs(high) * 0.1 + 0.5
            room = 0.5 if along and along.is_categorical else room
            top = 1.08 * max(np.abs(points[:, 1]).max(), scatter.rounding) or 1
            self.view.setRange(xRange=(low - room, high + room), yRange=(-top, top), padding=0)
