"""A bar for each class at each category."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import pyqtgraph as pg

from mlstudio.data.schema import Feature
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.text import tr
from mlstudio.kernels.arrays import Matrix
from mlstudio.workflow.picture.colours import Colour

_GROUP_WIDTH = 0.75


class ShareBars(Plot):
    def __init__(self) -> None:
        super().__init__(tr("Shares of the values in each class"))
        self.view.setMouseEnabled(False, False)
        self.x_axis.percent = True
        self.bars = pg.BarGraphItem(x0=0, y=[0], height=1, width=[0], pen=pg.mkPen(None))
        self.view.addItem(self.bars, ignoreBounds=True)

    def show_shares(self, feature: Feature, shares: Matrix, colours: Sequence[Colour]) -> None:
        """``shares`` has a row for each of the feature's levels, and a column for each colour."""
        n_levels, n_classes = shares.shape
        height = _GROUP_WIDTH / n_classes
        ys = np.arange(n_levels)[:, None] + (np.arange(n_classes) - (n_classes - 1) / 2) * height
        from_top = n_levels - 1 - ys
        brushes = [pg.mkBrush(colour) for colour in colours] * n_levels
        self.bars.setOpts(
            y=from_top.ravel(), width=shares.ravel(), height=0.9 * height, brushes=brushes
        )
        self.y_axis.show_feature(replace(feature, levels=feature.levels[::-1]))
        top = 1.06 * shares.max()
        self.view.setRange(xRange=(-0.02 * top, top), yRange=(-0.55, n_levels - 0.45), padding=0)
