"""Lines from the place under the pointer to the training rows that decide its prediction."""

from functools import partial

import numpy as np
import pyqtgraph as pg

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.theme import theme
from mlstudio.gui.worker import Worker
from mlstudio.workflow.explain.neighbourhood import Neighbourhood, has_neighbours, neighbourhood
from mlstudio.workflow.picture.painter import Picture


class NeighbourLines:
    """Away from the pointer they show the row that is selected alone, if one is."""

    def __init__(self, plot: Plot, viewer: Viewer) -> None:
        self._viewer, self._worker = viewer, Worker(plot, "hover", serial=True)
        self._lines, self.rings = plot.add_line(), pg.ScatterPlotItem(size=15, brush=None)
        plot.view.addItem(self.rings, ignoreBounds=True)
        self._pointer: tuple[float, float] | None = None
        self._asked: tuple[object, ...] = ()

    def point_at(self, place: tuple[float, float] | None) -> None:
        self._pointer = place
        self.refresh()

    def refresh(self) -> None:
        picture = self._viewer.picture
        subject = self._subject(picture) if picture and has_neighbours(picture.request) else None
        if picture is None or subject is None:
            if self._asked:
                self._asked = ()
                self._worker.cancel()
                self._show(None)
            return
        request = picture.request
        asked = request.scene, request.model, request.paints, subject
        if asked != self._asked:
            self._asked, work = asked, partial(neighbourhood, request, subject)
            self._worker.stream(
                lambda: [work()], self._show, lambda _: self._show(None), patient=True
            )

    def _subject(self, picture: Picture) -> int | tuple[float, float] | None:
        if self._pointer is None:
            row = self._viewer.selected_row()
            return row if row is not None and row < len(picture.request.scene.data) else None
        row = picture.row_at(*self._pointer)
        return self._pointer if row is None else row

    def _show(self, found: Neighbourhood | None) -> None:
        if found is None or not len(found.places):
            self._lines.setData([], [])
            self.rings.clear()
            return
        ink = theme().colours.ink
        ends = np.insert(found.places, np.arange(len(found.places)), found.origin, axis=0)
        self._lines.setPen(ink, width=1.1)
        self._lines.setData(*ends.T, connect="pairs")
        self.rings.setData(pos=found.places, pen=pg.mkPen(ink, width=1.4))
