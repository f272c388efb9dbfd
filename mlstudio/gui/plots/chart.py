"""A small line chart with a title, a key, and a marker that the user may move."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from numpy.typing import ArrayLike
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent
from PySide6.QtWidgets import QWidget

from mlstudio.data.schema import Feature
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, column, empty, label, row
from mlstudio.workflow.picture.colours import Colour

SECOND_COLOUR = (224, 138, 0)
"""For held-out and validation figures, beside the accent."""
_MOST_POINTS = 600
_MOST_DOTS = 40
_MOST_KEYS = 6


@dataclass(frozen=True, eq=False)
class Line:
    xs: ArrayLike
    ys: ArrayLike
    name: str = ""
    colour: Colour | None = None
    """None is the theme's accent."""


class Chart(QWidget):
    picked = Signal(float)
    """The x of the nearest point of the first line, after a click or an arrow key."""

    def __init__(self, title: str, x_title: str = "", *, pickable: bool = False) -> None:
        super().__init__()
        self.title, self._keys = ShortLabel(title, "strong"), row()
        self.plot = Plot(title)
        self.plot.view.setMouseEnabled(False, False)
        self.plot.x_axis.show_feature(Feature(x_title))
        self.plot.setMinimumHeight(80)
        self.plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus if pickable else Qt.FocusPolicy.NoFocus)
        self._most_dots = _MOST_DOTS if pickable else 1
        self.lines: Sequence[Line] = ()
        self._drawn: list[Any] = []
        self._key_texts: list[tuple[str, str]] = []
        self._dots, self.marker = pg.ScatterPlotItem(size=6, pen=None), pg.InfiniteLine()
        self.flag = pg.InfiniteLine(label="", labelOpts={"position": 0.9})
        for item in (self._dots, self.marker, self.flag):
            self.plot.view.addItem(item, ignoreBounds=True)
        self.marker.hide()
        self.flag.hide()
        self.flag.setPen(SECOND_COLOUR, style=Qt.PenStyle.DotLine, width=1.5)
        self.flag.label.setColor(SECOND_COLOUR)
        self.setLayout(column(row((self.title, 1), self._keys), (self.plot, 1), spacing=2))
        if pickable:
            self.plot.setCursor(Qt.CursorShape.PointingHandCursor)
            self.plot.scene().sigMouseClicked.connect(self._clicked)
            self.plot.installEventFilter(self)
        theme().changed.connect(self._redraw)

    def show_lines(self, lines: Sequence[Line], *, marker: float | None = None) -> None:
        self.lines = lines
        self.marker.setVisible(marker is not None)
        self.marker.setPos(marker or 0)
        self._redraw()

    def show_flag(self, x: float | None, text: str = "") -> None:
        """Name a place along the x axis, such as where training stopped early."""
        self.flag.setVisible(x is not None)
        self.flag.setPos(x or 0)
        self.flag.label.setFormat(text)

    def _redraw(self) -> None:
        self.marker.setPen(theme().colours.muted, style=Qt.PenStyle.DashLine)
        self._drawn += [self.plot.add_line() for _ in self.lines[len(self._drawn) :]]
        for item in self._drawn[len(self.lines) :]:
            item.setData([], [])
        self._dots.clear()
        keys, shown = [], [np.empty((0, 2))]
        for item, line in zip(self._drawn, self.lines, strict=False):
            colour = QColor(*line.colour) if line.colour else QColor(theme().colours.accent)
            points = np.column_stack([line.xs, line.ys]).astype(float)
            points = points[np.isfinite(points).all(axis=1)]
            if len(points) > _MOST_POINTS:
                points = points[np.linspace(0, len(points) - 1, _MOST_POINTS).astype(int)]
            item.setData(*points.T, pen=pg.mkPen(colour, width=2))
            if 0 < len(points) <= self._most_dots:
                self._dots.addPoints(pos=points, brush=colour)
            shown.append(points)
            keys += [(line.name[:24], colour.name())] if line.name else []
        self._show_keys(keys[:_MOST_KEYS])
        if len(points := np.concatenate(shown)):
            low, high = points.min(axis=0), points.max(axis=0)
            room = np.where(high > low, (high - low) * (0.03, 0.08), np.abs(high) * 0.1 + 0.5)
            x_range, y_range = zip(low - room, high + room, strict=True)
            self.plot.x_axis.whole = bool((points[:, 0] == points[:, 0].round()).all())
            self.plot.view.setRange(xRange=x_range, yRange=y_range, padding=0)
        else:
            self.plot.view.setRange(xRange=(0, 1), yRange=(0, 1), padding=0)

    def _show_keys(self, keys: list[tuple[str, str]]) -> None:
        if keys != self._key_texts:
            self._key_texts = keys
            empty(self._keys)
            for text, colour in keys:
                key = label(f"— {text}", "muted")
                key.setStyleSheet(f"color: {colour}")
                self._keys.addWidget(key)

    def _pick(self, near: float, step: int = 0) -> None:
        if self.lines and len(xs := np.unique(self.lines[0].xs)):
            index = np.abs(xs - near).argmin() + step
            self.picked.emit(float(xs[np.clip(index, 0, len(xs) - 1)]))

    def _clicked(self, event: Any) -> None:
        self._pick(self.plot.view.mapSceneToView(event.scenePos()).x())

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.KeyPress and isinstance(event, QKeyEvent):
            steps = {Qt.Key.Key_Left: -1, Qt.Key.Key_Right: 1}
            if step := steps.get(Qt.Key(event.key())):
                self._pick(self.marker.value(), step)
                return True
        return False
