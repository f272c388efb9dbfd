"""A bar for each class at each category."""

from collections.abc import Sequence

import numpy as np
import pyqtgraph as pg

from mlstudio.data.schema import Feature
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.text import tr
from mlstudio.kernels.arrays import Matrix
from mlstudio.workflow.colours import Colour

_GROUP_WIDTH = 0.75


class ShareBars(Plot):
    def __init__(self) -> None:
        super().__init__(tr("Shares of the values in each class"))
        self.view.setMouseEnabled(False, False)
        self.y_axis.percent = True
        self.bars = pg.BarGraphItem(x=[0], height=[0], width=1, pen=pg.mkPen(None))
        self.view.addItem(self.bars, ignoreBounds=True)

    def show_shares(self, feature: Feature, shares: Matrix, colours: Sequence[Colour]) -> None:
        """``shares`` has a row for each of the feature's levels, and a column for each colour."""
        n_levels, n_classes = shares.shape
        width = _GROUP_WIDTH / n_classes
        xs = np.arange(n_levels)[:, None] + (np.arange(n_classes) - (n_classes - 1) / 2) * width
        brushes = [pg.mkBrush(colour) for colour in colours] * n_levels
        self.bars.setOpts(x=xs.ravel(), height=shares.ravel(), width=0.9 * width, brushes=brushes)
        self.x_axis.show_feature(feature)
        top = 1.06 * shares.max()
        self.view.setRange(xRange=(-0.55, n_levels - 0.45), yRange=(-0.02 * top, top), padding=0)
