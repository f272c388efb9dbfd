"""The dendrogram, lying on its side so that its leaves can be read."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.explain.merge_report import ABOVE_THE_CUT, Dendrogram
from mlstudio.workflow.picture.colours import class_colour, cluster_colours

_LINE_HEIGHT = 12
_LONGEST_NAME = 18
_FEW_LEAVES = 200


class DendrogramPlot(Plot):
    def __init__(self) -> None:
        super().__init__(tr("Dendrogram"))
        self.drawing: Dendrogram | None = None
        self.names: Sequence[str] = ()
        self._lines: list[Any] = []
        self.view.invertY()
        self.y_axis.setStyle(hideOverlappingLabels=False, textFillLimits=[(0, 10)])
        self.view.sigResized.connect(self._name_leaves)

    def show_drawing(self, drawing: Dendrogram, names: Sequence[str]) -> None:
        self.drawing, self.names = drawing, names
        n_leaves = len(drawing.leaves)
        ranges = (0, 1.1 * drawing.top or 1), (-0.5 - 0.05 * n_leaves, n_leaves - 0.4)
        self.view.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)
        self._name_leaves()
        self._draw()

    def recolour(self) -> None:
        super().recolour()
        self._draw()

    @property
    def names_fit(self) -> bool:
        return bool(self.view.height() >= _LINE_HEIGHT * 1.05 * len(self.names))

    def _name_leaves(self) -> None:
        """All or none: every few names would seem to stand for the leaves between them."""
        names = self.names if self.names_fit else ()
        short = (n if len(n) <= _LONGEST_NAME else f"{n[: _LONGEST_NAME - 1]}…" for n in names)
        self.y_axis.setTicks([list(enumerate(short))])

    def _draw(self) -> None:
        if (drawing := self.drawing) is None:
            return
        colours = cluster_colours(drawing.clusters)
        present = np.unique(colours).tolist()
        self._lines += [self.add_line() for _ in present[len(self._lines) :]]
        for line in self._lines[len(present) :]:
            line.setData([], [])
        for line, colour in zip(self._lines, present, strict=False):
            line.setPen(
                theme().colours.muted if colour == ABOVE_THE_CUT else class_colour(colour),
                width=1.8 if len(drawing.leaves) <= _FEW_LEAVES else 1.01,
            )
            line.setData(*drawing.segments[colours == colour].reshape(-1, 2).T, connect="pairs")
