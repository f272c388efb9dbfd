"""The picture of the model over its rows, to pan, zoom, hover and select in."""

from typing import Any, Protocol

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHideEvent, QImage, QKeyEvent, QMouseEvent, QPainter, QShowEvent
from PySide6.QtWidgets import QToolTip

from mlstudio.data.playground import EXTENT
from mlstudio.data.schema import Feature
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.plots.neighbour_lines import NeighbourLines
from mlstudio.gui.plots.row_card import row_card
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import Shape
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.picture.colours import class_colour
from mlstudio.workflow.picture.painter import Picture
from mlstudio.workflow.picture.viewport import Viewport

_PAN_KEYS = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}
_MANY_LANDMARKS = 60
_ZOOM_KEYS = {Qt.Key.Key_Plus: 0.8, Qt.Key.Key_Equal: 0.8, Qt.Key.Key_Minus: 1.25}


class Tool(Protocol):
    """Takes over the left button. Places are in the plane, where a pixel measures ``unit``."""

    def press(self, at: QPointF, unit: tuple[float, float]) -> None: ...
    def drag(self, at: QPointF, unit: tuple[float, float]) -> None: ...


class _View(pg.ViewBox):
    """Paints the picture under its items. Until the next one comes, the old one is stretched."""

    def __init__(self, viewer: Viewer) -> None:
        super().__init__(enableMenu=False)
        self._viewer = viewer

    def paint(self, painter: QPainter, *_: Any) -> None:
        if (picture := self._viewer.picture) is None:
            return
        view = picture.request.view
        corners = QPointF(view.left, view.top), QPointF(view.right, view.bottom)
        place = QRectF(*(self.mapFromView(corner) for corner in corners))
        painter.setClipRect(self.rect())
        image = QImage(picture.image.data, view.width, view.height, QImage.Format.Format_RGBX8888)
        painter.drawImage(place.toRect() if place.width() < 1e6 else place, image)

    def mouseClickEvent(self, event: Any) -> None:
        if event.button() == Qt.MouseButton.LeftButton and self._viewer.picture:
            at = self.mapToView(event.pos())
            row = self._viewer.picture.row_at(at.x(), at.y())
            self._viewer.select(np.array([] if row is None else [row], np.int64))
            event.accept()

    def mouseDragEvent(self, event: Any, axis: int | None = None) -> None:
        if not (
            event.modifiers() & Qt.KeyboardModifier.ShiftModifier or self.rbScaleBox.isVisible()
        ):
            super().mouseDragEvent(event, axis)
            return
        event.accept()
        self.updateScaleBox(event.buttonDownPos(), event.pos())
        if event.isFinish():
            self.rbScaleBox.hide()
            box = QRectF(
                self.mapToView(event.buttonDownPos()), self.mapToView(event.pos())
            ).normalized()
            if scene := self._viewer.scene:
                self._viewer.select(
                    scene.rows_within(box.left(), box.right(), box.top(), box.bottom())
                )


class ModelPlot(Plot):
    def __init__(self, document: Document, viewer: Viewer) -> None:
        super().__init__(tr("Picture of the model"), _View(viewer))
        self._document, self._viewer = document, viewer
        self.tool: Tool | None = None
        self._using_tool = False
        self._curve, self._trails = self.add_line(), self.add_line()
        self.links, self.neighbours = self.add_line(), NeighbourLines(self, viewer)
        self._halos = pg.ScatterPlotItem(size=20)
        self._landmarks = pg.ScatterPlotItem(symbol="+", size=14, pen=None)
        self.view.addItem(self._halos, ignoreBounds=True)
        self.view.addItem(self._landmarks, ignoreBounds=True)
        self.view.sigRangeChanged.connect(self._report_viewport)
        self.view.sigResized.connect(self._report_viewport)
        viewer.axes_changed.connect(self.fit)
        viewer.changed.connect(self._refresh)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        colours, wash = theme().colours, QColor(theme().colours.accent)
        self._curve.setPen(colours.ink, width=2.2)
        self._trails.setPen(colours.ink, width=1.4)
        faint = QColor(colours.ink)
        faint.setAlpha(80)
        self.links.setPen(faint, width=1)
        wash.setAlpha(40)
        self.view.rbScaleBox.setPen(pg.mkPen(colours.accent))
        self.view.rbScaleBox.setBrush(wash)

    def fit(self) -> None:
        """Show all rows. Generated shapes keep one frame, with equal units on both axes."""
        if (scene := self._viewer.scene) is None:
            return
        is_shape = isinstance(self._document.source, Shape)
        ranges, limits = [], {}
        for name, axis, feature, bounds in zip(
            "XY", (self.x_axis, self.y_axis), scene.plane.axes, scene.bounds, strict=True
        ):
            axis.show_feature(feature)
            low, high = (-EXTENT, EXTENT) if is_shape and feature else _padded(feature, *bounds)
            ranges.append((low, high))
            limits[f"min{name}Range"] = max((high - low) * 1e-7, max(-low, high) * 1e-12)
            limits[f"max{name}Range"] = (high - low) * 1e4
        self.view.setAspectLocked(is_shape and scene.plane.axes[1] is not None)
        self.view.setLimits(**limits)
        self.view.setRange(xRange=ranges[0], yRange=ranges[1], padding=0)

    def _report_viewport(self) -> None:
        (left, right), (bottom, top) = self.view.viewRange()
        ratio = self.devicePixelRatioF()
        width, height = round(self.view.width() * ratio), round(self.view.height() * ratio)
        usable = self.isVisible() and min(width, height) > 1 and left < right and bottom < top
        view = Viewport(left, right, bottom, top, width, height, ratio) if usable else None
        self._viewer.set_viewport(self, view)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        picture = self._viewer.picture
        curve = picture.curve if picture else None
        self._curve.setData(*(np.empty((2, 0)) if curve is None else curve))
        links = picture.links if picture else None
        self.links.setData(*(np.empty((2, 0)) if links is None else links.T), connect="pairs")
        self._show_landmarks(picture)
        self.neighbours.refresh()
        self.view.update()

    def _show_landmarks(self, picture: Picture | None) -> None:
        if picture is None or picture.trails is None:
            self._trails.setData([], [])
            self._halos.clear()
            self._landmarks.clear()
            return
        count, steps, _ = picture.trails.shape
        joined = np.arange(1, count * steps + 1) % steps > 0
        self._trails.setData(*picture.trails.reshape(-1, 2).T, connect=joined)
        model = picture.request.model
        classes = model.learned.landmark_classes() if model else None
        groups = range(count) if classes is None else classes.tolist()
        brushes = [pg.mkBrush(class_colour(index)) for index in groups]
        places, colours = picture.trails[:, -1], theme().colours
        outline = pg.mkPen(colours.ink, width=1.5)
        if classes is None:
            self._halos.setData(pos=places, brush=colours.card, pen=outline, symbol="o", size=20)
            self._landmarks.setData(pos=places, brush=brushes, pen=None, symbol="+", size=14)
        else:  # There are many to a class, so they are smaller and leave their trails in sight.
            size = 18 if count <= _MANY_LANDMARKS else 10
            self._halos.setData(pos=places, brush=colours.card, pen=None, symbol="d", size=size + 7)
            self._landmarks.setData(pos=places, brush=brushes, pen=outline, symbol="d", size=size)

    def _place(self, event: QMouseEvent) -> tuple[QPointF, tuple[float, float]]:
        at = self.view.mapSceneToView(self.mapToScene(event.position().toPoint()))
        (left, right), (bottom, top) = self.view.viewRange()
        return at, ((right - left) / self.view.width(), (top - bottom) / self.view.height())

    def mousePressEvent(self, event: QMouseEvent) -> None:
        inside = self.view.sceneBoundingRect().contains(self.mapToScene(event.position().toPoint()))
        self._using_tool = (
            bool(self.tool) and inside and event.button() == Qt.MouseButton.LeftButton
        )
        if self.tool and self._using_tool:
            self.tool.press(*self._place(event))
        else:
            super().mousePressEvent(event)

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        if self.tool:
            self.mousePressEvent(event)
        else:
            self.fit()

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.tool and self._using_tool:
            self.tool.drag(*self._place(event))
            return
        super().mouseMoveEvent(event)
        picture, card, pointer = self._viewer.picture, "", None
        if picture and not self.tool and event.buttons() == Qt.MouseButton.NoButton:
            at, _ = self._place(event)
            row = picture.row_at(at.x(), at.y())
            card = "" if row is None else row_card(picture, row)
            pointer = (at.x(), at.y()) if self.view.viewRect().contains(at) else None
        self.neighbours.point_at(pointer)
        QToolTip.showText(event.globalPosition().toPoint(), card, self)

    def leaveEvent(self, event: QEvent) -> None:
        super().leaveEvent(event)
        self.neighbours.point_at(None)

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        if not self._using_tool:
            super().mouseReleaseEvent(event)
        self._using_tool = False

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, rect = Qt.Key(event.key()), self.view.viewRect()
        if key in _PAN_KEYS:
            across, up = _PAN_KEYS[key]
            self.view.translateBy(x=across * rect.width() / 10, y=up * rect.height() / 10)
        elif key in _ZOOM_KEYS:
            self.view.scaleBy((_ZOOM_KEYS[key],) * 2)
        elif key in (Qt.Key.Key_0, Qt.Key.Key_Home):
            self.fit()
        elif key == Qt.Key.Key_Escape:
            self._viewer.select(np.empty(0, np.int64))
        else:
            event.ignore()

    def event(self, event: QEvent) -> bool:
        handled = super().event(event)
        if isinstance(event, QShowEvent | QHideEvent):
            self._refresh()
            self._report_viewport()
        return handled


def _padded(feature: object, low: float, high: float) -> tuple[float, float]:
    if feature is None:
        return -0.6, 0.6
    if isinstance(feature, Feature) and feature.is_categorical:
        return round(low) - 0.5, round(high) + 0.5
    room = 0.06 * (high - low) or max(1, abs(low) * 1e-6)
    return low - room, high + room
