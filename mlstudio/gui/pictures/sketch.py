"""What a picture paints, apart from where it is painted."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass
from functools import reduce
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import QBuffer, QPoint, QRect, QRectF, QSize
from PySide6.QtGui import QColor, QFont, QImage, QPainter, QPen, QRegion
from PySide6.QtWidgets import QWidget

from mlstudio.gui.explain.trees.camera import Camera
from mlstudio.gui.explain.trees.drawing import Drawing, Emphasis, Pose
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Image
from mlstudio.workflow.explain.tree_diagram import Diagram

SHARP = 2
"""Pixels of a saved picture for each pixel of its layout."""
MARGIN = 12
_MOST_PIXELS = 12e6


@dataclass(frozen=True)
class Sketch:
    """It paints from widgets, so only on the GUI thread, and before they change."""

    name: str
    size: QSize
    paint: Callable[[QPainter], object]
    has_plot: bool = False

    def paint_on_paper(self, painter: QPainter) -> None:
        painter.fillRect(QRect(QPoint(), self.size), QColor(theme().colours.card))
        self.paint(painter)

    def image(self, ratio: float = SHARP) -> QImage:
        ratio = min(ratio, (_MOST_PIXELS / self.size.width() / self.size.height()) ** 0.5)
        image = QImage(self.size * ratio, QImage.Format.Format_RGB32)
        image.setDevicePixelRatio(ratio)
        image.fill(QColor(theme().colours.card))
        with QPainter(image) as painter:
            self.paint(painter)
        image.setDevicePixelRatio(1)
        return image


def png_of(image: QImage) -> bytes:
    """On any thread."""
    buffer = QBuffer()
    image.save(buffer, "PNG")  # type: ignore[call-overload]
    return bytes(buffer.data().data())


def pixels_of(image: QImage) -> Image:
    """Red, green and blue, by row and column. On any thread."""
    image = image.convertToFormat(QImage.Format.Format_RGBX8888)
    pixels = np.frombuffer(image.constBits(), np.uint8)
    return pixels.reshape(image.height(), image.width(), 4)[..., :3].copy()


def sketch_of(name: str, widget: QWidget) -> Sketch:
    """A widget and all within it, as they are laid out."""
    parts = list(_leaves(widget))
    places = [QRect(part.mapTo(widget, QPoint()), part.size()) for part in parts]
    bounds = reduce(QRect.united, places).adjusted(-MARGIN, -MARGIN, MARGIN, MARGIN)

    def paint(painter: QPainter) -> None:
        for part, place in zip(parts, places, strict=True):
            painter.save()
            _paint_widget(painter, part, place.translated(-bounds.topLeft()))
            painter.restore()

    return Sketch(name, bounds.size(), paint, any(isinstance(part, Plot) for part in parts))


def tree_sketch(name: str, diagram: Diagram, font: QFont) -> Sketch:
    """Every unfolded node at its full size, wherever the view has been moved to."""
    width, height = diagram.size()
    size = QSize(round(width) + 2 * MARGIN, round(height) + 2 * MARGIN)
    pose = Pose.at_rest(diagram, Camera(x=MARGIN - diagram.edges()[0], y=MARGIN))

    def paint(painter: QPainter) -> None:
        painter.setFont(font)
        Drawing(painter, size, diagram, pose, Emphasis(None, None, {})).paint()

    return Sketch(name, size, paint)


def _leaves(widget: QWidget) -> Iterator[QWidget]:
    inner: Sequence[QWidget] = [
        child for child in widget.children() if isinstance(child, QWidget) and not child.isHidden()
    ]
    if isinstance(widget, Plot) or widget.layout() is None or not inner:
        yield widget
    else:
        for child in inner:
            yield from _leaves(child)


def _paint_widget(painter: QPainter, widget: QWidget, place: QRect) -> None:
    if not isinstance(widget, Plot):
        widget.render(painter, place.topLeft(), QRegion(), QWidget.RenderFlag.DrawChildren)
        return
    with ExitStack() as changes:
        for item in widget.scene().items():
            _prepare(item, painter.device().devicePixelRatioF(), changes)
        widget.render(painter, QRectF(place), widget.viewport().rect())


def _prepare(item: Any, ratio: float, changes: ExitStack) -> None:
    """pyqtgraph stamps markers from bitmaps made for the screen, and its pens ignore the ratio."""
    if isinstance(item, pg.ScatterPlotItem):
        item.setExportMode(True, {"antialias": True})
        changes.callback(item.setExportMode, False)
    elif isinstance(item, pg.PlotCurveItem) and (pen := item.opts["pen"]) is not None:
        item.opts["pen"] = _widened(pen, ratio)
        changes.callback(item.opts.update, pen=pen)
        _recentre(item, changes)
    elif isinstance(item, pg.InfiniteLine):
        changes.callback(setattr, item, "currentPen", item.currentPen)
        item.currentPen = _widened(item.currentPen, ratio)


def _recentre(curve: Any, changes: ExitStack) -> None:
    """Qt writes six digits to SVG, too few for the hours of a date. Offsets need no more."""
    (xs, ys), view = curve.getData(), curve.getViewBox()
    if len(xs) and view and curve.opts["fillLevel"] is None and curve.pos().isNull():
        centre = view.viewRect().center()
        curve.setData(xs - centre.x(), ys - centre.y())
        curve.setPos(centre)
        changes.callback(curve.setPos, 0, 0)
        changes.callback(curve.setData, xs, ys)


def _widened(pen: QPen, ratio: float) -> QPen:
    wide = QPen(pen)
    wide.setWidthF(pen.widthF() * ratio)
    return wide
