"""The drawing of a network: units as small maps, and weights as edges between them."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRect, QRectF, QSize, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QToolTip, QWidget

from mlstudio.algorithms.mlp import MOST_LAYERS
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import IconButton
from mlstudio.kernels.arrays import Image
from mlstudio.workflow.explain.network_picture import NEGATIVE, POSITIVE, Layer, Name, Place

_HEAD, _FOOT = 42, 16
_SMALLEST_PITCH, _LARGEST_PITCH = 22, 58
_MOST_UNITS = 24
_BUTTON = 20
_WIDEST_NAMES = 0.2
_Align = Qt.AlignmentFlag
_MOVES = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, -1),
    Qt.Key.Key_Down: (0, 1),
    Qt.Key.Key_PageUp: (0, -10),
    Qt.Key.Key_PageDown: (0, 10),
}


def name_text(name: Name) -> str:
    return " ".join(name.splitlines()) if isinstance(name, str) else say(name)


def draw_map(painter: QPainter, place: QRectF, image: Image) -> None:
    height, width, _ = image.shape
    painter.drawImage(place, QImage(image.data, width, height, QImage.Format.Format_RGBA8888))


class Diagram(QWidget):
    """A layer with more units than fit shows a stretch of them, which scrolls."""

    picked = Signal(object)
    """A place, or None."""
    scrolled = Signal(int, int)
    """A layer, and the unit that should be its first."""
    resized = Signal()

    def __init__(self, change_units: Callable[[int, int], None]) -> None:
        super().__init__()
        self.setAccessibleName(tr("Network"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumHeight(_HEAD + _FOOT + 3 * _SMALLEST_PITCH)
        self.layers: list[Layer] = []
        self.place: Place | None = None
        self._tiles: list[list[QRectF]] = []
        self.steppers: list[tuple[IconButton, IconButton]] = []
        """For each hidden layer, the buttons that remove and add a unit."""
        for index in range(MOST_LAYERS):
            texts = "Remove a unit from layer {n}", "Add a unit to layer {n}"
            fewer, more = (
                IconButton(sign, tr(text, n=index + 1), partial(change_units, index, change))
                for sign, text, change in zip(("minus", "plus"), texts, (-1, 1), strict=True)
            )
            for stepper in (fewer, more):
                stepper.setParent(self)
                stepper.setIconSize(QSize(12, 12))
                stepper.setAutoRepeat(True)
                stepper.hide()
            self.steppers.append((fewer, more))
        theme().changed.connect(self.update)

    @property
    def capacity(self) -> int:
        """How many units of a layer fit."""
        return max(3, min(_MOST_UNITS, (self.height() - _HEAD - _FOOT) // _SMALLEST_PITCH))

    def show_layers(self, layers: list[Layer], place: Place | None) -> None:
        self.layers, self.place = layers, place
        self._lay_out()
        self.update()

    def tile(self, place: Place) -> QRectF:
        return self._tiles[place[0]][place[1] - self.layers[place[0]].first]

    def _lay_out(self) -> None:
        if not self.layers:
            return
        left, right = (self._room_for_names(layer) for layer in (self.layers[0], self.layers[-1]))
        span, height = self.width() - left - right, self.height() - _HEAD - _FOOT
        widest = min(_LARGEST_PITCH, 0.55 * span / len(self.layers))
        pitches = [min(_LARGEST_PITCH, height / len(layer.maps)) for layer in self.layers]
        sides = [max(6, round(min(widest, 0.88 * pitch - 1))) for pitch in pitches]
        centres = np.linspace(left + sides[0] / 2, left + span - sides[-1] / 2, len(sides))
        self._tiles = []
        for layer, x, pitch, side in zip(self.layers, centres, pitches, sides, strict=True):
            top = _HEAD + (height - pitch * len(layer.maps) + pitch - side) / 2
            tops = (round(top + pitch * unit) for unit in range(len(layer.maps)))
            self._tiles.append([QRectF(round(x - side / 2), y, side, side) for y in tops])
        for index, pair in enumerate(self.steppers):
            for shift, stepper in zip((-_BUTTON, 0), pair, strict=True):
                stepper.setVisible(index < len(self.layers) - 2)
                if index < len(self.layers) - 2:
                    stepper.setGeometry(round(centres[index + 1]) + shift, 18, _BUTTON, _BUTTON)

    def _room_for_names(self, layer: Layer) -> float:
        widths = (self.fontMetrics().horizontalAdvance(name_text(name)) for name in layer.names)
        return max(32, min(_WIDEST_NAMES * self.width(), max(widths) + 8))

    def _edges(self) -> Iterator[tuple[Place, Place, float, QLineF]]:
        for depth, layer in enumerate(self.layers[1:], 1):
            starts = [QPointF(t.right(), t.center().y()) for t in self._tiles[depth - 1]]
            for unit, weights in enumerate(layer.weights.tolist()):
                tile, first = self._tiles[depth][unit], self.layers[depth - 1].first
                end, into = QPointF(tile.left(), tile.center().y()), (depth, layer.first + unit)
                for source, weight in enumerate(weights):
                    yield (depth - 1, first + source), into, weight, QLineF(starts[source], end)

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            hints = QPainter.RenderHint
            painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
            self._paint_edges(painter)
            for depth in range(len(self.layers)):
                self._paint_units(painter, depth)
                self._paint_titles(painter, depth)

    def _paint_edges(self, painter: QPainter) -> None:
        """Thin lines are drawn far faster than wide ones, so weak weights only fade."""
        for source, into, weight, line in self._edges():
            if not weight:
                continue
            size = abs(weight) / max(1, self.layers[into[0]].largest)
            faded = self.place not in (None, source, into)
            opacity = (0.1 + 0.85 * size) * (0.4 if faded else 1 if self.place is None else 1.8)
            colour = QColor(*(POSITIVE if weight > 0 else NEGATIVE), int(255 * min(1, opacity)))
            painter.setPen(QPen(colour, 1 if faded or size < 0.3 else 3.4 * size))
            painter.drawLine(line)

    def _paint_units(self, painter: QPainter, depth: int) -> None:
        layer, colours = self.layers[depth], theme().colours
        for unit, tile in enumerate(self._tiles[depth]):
            draw_map(painter, tile, layer.maps[unit])
            if self.place == (depth, layer.first + unit):
                painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else colours.ink), 2))
            else:
                painter.setPen(QColor(colours.faint))
            painter.drawRoundedRect(tile.adjusted(-0.5, -0.5, 0.5, 0.5), 2, 2)
            if depth in (0, len(self.layers) - 1):
                start, stop = (tile.right() + 6, self.width()) if depth else (0, tile.left() - 6)
                text = self.fontMetrics().elidedText(
                    name_text(layer.names[unit]),
                    Qt.TextElideMode.ElideMiddle,
                    int(stop - start) + 1,
                )
                side = _Align.AlignLeft if depth else _Align.AlignRight
                painter.setPen(QColor(colours.ink))
                box = QRectF(start, tile.center().y() - 10, stop - start, 20)
                painter.drawText(box, side | _Align.AlignVCenter, text)

    def _paint_titles(self, painter: QPainter, depth: int) -> None:
        layer, n = self.layers[depth], self.layers[depth].size
        roomy = self.width() > 90 * len(self.layers)
        title = tr("{n:# unit|# units}", n=n) if roomy else str(n)
        if roomy and depth in (0, len(self.layers) - 1):
            title = tr("{n:# output|# outputs}", n=n) if depth else tr("{n:# input|# inputs}", n=n)
        painter.setPen(QColor(theme().colours.muted))
        box = QRect(round(self._tiles[depth][0].center().x()) - 45, 0, 90, 16)
        painter.drawText(box, _Align.AlignCenter, title)
        if len(layer.maps) < n:
            stretch = f"{layer.first + 1}–{layer.first + len(layer.maps)}"
            box.moveBottom(self.height())
            painter.drawText(box, _Align.AlignCenter, f"↕ {stretch}" if roomy else "↕")

    def _place_at(self, point: QPointF) -> Place | None:
        for depth, tiles in enumerate(self._tiles):
            for unit, tile in enumerate(tiles):
                if tile.adjusted(-2, -2, 2, 2).contains(point):
                    return depth, self.layers[depth].first + unit
        return None

    def _name(self, place: Place) -> str:
        layer = self.layers[place[0]]
        return name_text(layer.names[place[1] - layer.first])

    def describe(self, point: QPointF) -> str:
        """The unit here, or else the strongest weight whose edge passes close by."""
        if place := self._place_at(point):
            return self._name(place)
        near = []
        for source, into, weight, line in self._edges():
            if weight and line.x1() < point.x() < line.x2():
                on_line = line.pointAt((point.x() - line.x1()) / line.dx())
                if abs(on_line.y() - point.y()) * line.dx() < 3 * line.length():
                    near.append((self.place in (source, into), abs(weight), weight, source, into))
        if not near:
            return ""
        *_, weight, source, into = max(near)
        return f"{self._name(source)} → {self._name(into)}: {weight:+.3g}"

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        over_unit = self._place_at(event.position()) is not None
        self.setCursor(
            Qt.CursorShape.PointingHandCursor if over_unit else Qt.CursorShape.ArrowCursor
        )
        text = tooltip(self.describe(event.position()))
        QToolTip.showText(event.globalPosition().toPoint(), text, self)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        self.picked.emit(self._place_at(event.position()))

    def wheelEvent(self, event: QWheelEvent) -> None:
        if self.layers and (turn := event.angleDelta().y()):
            gaps = [abs(tiles[0].center().x() - event.position().x()) for tiles in self._tiles]
            depth, units = gaps.index(min(gaps)), max(1, abs(turn) // 40)
            self.scrolled.emit(depth, self.layers[depth].first + (-units if turn > 0 else units))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key = Qt.Key(event.key())
        if key == Qt.Key.Key_Escape:
            self.picked.emit(None)
        elif key in _MOVES and self.layers:
            (across, down), (depth, unit) = _MOVES[key], self.place or (0, 0)
            if self.place is not None:
                depth = max(0, min(len(self.layers) - 1, depth + across))
                unit = max(0, min(self.layers[depth].size - 1, unit + down))
            self.place = depth, unit
            self.picked.emit(self.place)
        else:
            super().keyPressEvent(event)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._lay_out()
        self.resized.emit()
