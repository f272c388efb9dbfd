"""Painting the part of a tree's diagram that is on screen."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QLineF, QPointF, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QFont, QFontMetricsF, QPainter, QPainterPath, QPen

from mlstudio.gui.explain.trees.camera import DETAILED, Camera
from mlstudio.gui.text import say
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Longs, Vector
from mlstudio.workflow.explain.tree_diagram import (
    FOOT,
    HEIGHT,
    PADDING,
    PITCH,
    SMALL_PIXELS,
    TITLE_PIXELS,
    Diagram,
    Face,
    Lettering,
    pruned_text,
)

FADED = 0.4
_RADIUS = 7.0
_THINNEST, _THICKEST = 1.4, 13.0
_NARROW_FAN = 12
_FAR = 1500
"""An edge that leaves the view is cut short here, as Qt strokes all of a path, seen or not."""
_CENTRED = Qt.AlignmentFlag.AlignCenter


@dataclass(frozen=True, eq=False)
class Pose:
    """Where the nodes are at one moment of a movement."""

    camera: Camera
    xs: Vector
    ys: Vector
    opacity: Vector

    @classmethod
    def at_rest(cls, diagram: Diagram, camera: Camera) -> "Pose":
        faded = np.array([face.faded for face in diagram.faces])
        ys = diagram.depths.astype(float) * PITCH
        return cls(camera, diagram.xs, ys, np.where(faded, FADED, 1.0))

    def towards(self, other: "Pose", share: float) -> "Pose":
        pairs = (self.xs, other.xs), (self.ys, other.ys), (self.opacity, other.opacity)
        camera = self.camera.towards(other.camera, share)
        return Pose(camera, *(a + (b - a) * share for a, b in pairs))

    def on_screen(self) -> tuple[Vector, Vector]:
        """The middle of each node's top."""
        camera = self.camera
        return self.xs * camera.zoom + camera.x, self.ys * camera.stretch + camera.y


@dataclass(frozen=True)
class Emphasis:
    picked: int | None
    hovered: int | None
    path: Mapping[int, float]
    """By node number, the share of the selected row that gets there."""


def _fonts(base: QFont) -> tuple[QFont, QFont]:
    small, title = QFont(base), QFont(base)
    for font, pixels in ((small, SMALL_PIXELS), (title, TITLE_PIXELS)):
        font.setPixelSize(pixels)
        font.setHintingPreference(QFont.HintingPreference.PreferNoHinting)
    title.setWeight(QFont.Weight.DemiBold)
    return small, title


def lettering_for(base: QFont) -> Lettering:
    def advances(font: QFont) -> dict[str, float]:
        metrics, letters = QFontMetricsF(font), [*map(chr, range(32, 127)), *"≤·…"]
        return {c: metrics.horizontalAdvance(c) / font.pixelSize() for c in letters}

    small, title = _fonts(base)
    return Lettering(advances(small), advances(title), say)


def _mixed(colour: QColor, paper: QColor, share: float) -> QColor:
    channels = zip(colour.getRgb(), paper.getRgb(), strict=True)  # type: ignore[call-overload]
    return QColor(*(round(b + (a - b) * share) for a, b in channels))


class Drawing:
    """One painting of a view."""

    def __init__(
        self, painter: QPainter, view: QSize, diagram: Diagram, pose: Pose, emphasis: Emphasis
    ) -> None:
        self._painter, self._view, self._diagram = painter, view, diagram
        self._pose, self._emphasis, self._camera = pose, emphasis, pose.camera
        self._xs, self._ys = pose.on_screen()
        self._small, self._title = _fonts(painter.font())
        colours = theme().colours
        self._paper, self._ink, self._muted, self._faint, self._line, self._accent = (
            QColor(getattr(colours, name))
            for name in ("card", "ink", "muted", "faint", "line", "accent")
        )

    def paint(self) -> int:
        """Returns how many nodes that took."""
        self._painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        nodes, edges = self._in_view()
        if self._camera.zoom < DETAILED:
            return self._overview(nodes, edges)
        for place in edges.tolist():
            self._edge(place)
        for part in (self._branch_label, self._node):
            for place in nodes.tolist():
                self._at(place, part)
        return len(nodes)

    def _in_view(self) -> tuple[Longs, Longs]:
        """The places of the nodes to paint, and of those whose edge from above is."""
        diagram, xs, ys, view = self._diagram, self._xs, self._ys, self._view
        reach, pitch = diagram.spans * self._camera.zoom / 2, PITCH * self._camera.stretch
        level = (ys > -pitch) & (ys < view.height() + pitch)
        seen = level & (xs + reach > 0) & (xs - reach < view.width())
        above = xs[diagram.parents]
        crosses = level & (np.maximum(xs, above) > 0) & (np.minimum(xs, above) < view.width())
        narrow = np.bincount(diagram.parents)[diagram.parents] <= _NARROW_FAN
        turns = np.diff(diagram.parents, prepend=-1, append=-1) != 0
        outermost = turns[:-1] | turns[1:] | (np.arange(len(xs)) == 1)
        edges = np.flatnonzero(seen | (crosses & (narrow | outermost)))
        return np.flatnonzero(seen), edges[edges > 0]

    def _on_path(self, place: int) -> bool:
        return self._diagram.nodes[place] in self._emphasis.path

    def _overview(self, nodes: Longs, edges: Longs) -> int:
        """Without text, and of the nodes that share a few pixels only one."""
        painter, diagram, camera = self._painter, self._diagram, self._camera
        xs, ys, height = self._xs, self._ys, max(2.0, 0.6 * HEIGHT * camera.stretch)

        def thinned(places: Longs) -> Longs:
            cells = (ys[places] // 3).astype(int) * 2**32 + (xs[places] // 3).astype(int)
            return places[np.unique(cells, return_index=True)[1]]

        def lines(places: Longs) -> list[QLineF]:
            above = diagram.parents[places]
            ends = np.column_stack([xs[above], ys[above] + height, xs[places], ys[places]])
            return [QLineF(*end) for end in ends.tolist()]

        painter.setPen(QPen(_mixed(self._faint, self._paper, 0.7), 0))
        painter.drawLines(lines(thinned(edges)))
        painter.setRenderHint(QPainter.RenderHint.Antialiasing, False)
        nodes = thinned(nodes)
        for place, x, y in zip(*(a.tolist() for a in (nodes, xs[nodes], ys[nodes])), strict=True):
            face = diagram.faces[place]
            width, alpha = max(2.0, face.width * camera.zoom), 60 if face.faded else 255
            colour = QColor(*face.colour)
            colour.setAlpha(alpha if face.answers else alpha // 2)
            painter.fillRect(QRectF(x - width / 2, y, width, height), colour)
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(QPen(self._accent, 2))
        if self._emphasis.path:
            on_path = np.isin(np.array(diagram.nodes)[edges], list(self._emphasis.path))
            painter.drawLines(lines(edges[on_path]))
        if (picked := self._emphasis.picked) is not None:
            width = diagram.faces[picked].width * camera.zoom
            box = QRectF(xs[picked] - width / 2, ys[picked], width, height)
            painter.drawRoundedRect(box.adjusted(-4, -3, 4, 3), 3, 3)
        return len(nodes)

    def _edge(self, place: int) -> None:
        """As thick as its share of the rows, and in the colour of their answer."""
        diagram, zoom, face = self._diagram, self._camera.zoom, self._diagram.faces[place]
        above = diagram.parents[place]
        x0, x1 = (min(max(self._xs[p], -_FAR), self._view.width() + _FAR) for p in (above, place))
        y0, y1 = self._ys[above] + (HEIGHT - 2) * zoom, self._ys[place] + 2 * zoom
        curve = QPainterPath(QPointF(x0, y0))
        curve.cubicTo(x0, y0 + 0.62 * (y1 - y0), x1, y0 + 0.1 * (y1 - y0), x1, y1 - 10 * zoom)
        curve.lineTo(x1, y1)
        width = _THINNEST + (_THICKEST - _THINNEST) * face.rows / diagram.faces[0].rows
        strength = 0.45 if self._paper.lightness() > 127 else 0.7
        pen = QPen(_mixed(QColor(*face.colour), self._paper, strength), width * zoom)
        if self._on_path(place):
            pen = QPen(self._accent, max(2.5, width) * zoom)
        elif (face.faded and not face.bypassed) or not face.rows:
            pen = QPen(self._muted if face.faded else self._faint, zoom, Qt.PenStyle.DashLine)
        pen.setCapStyle(Qt.PenCapStyle.FlatCap)
        self._painter.setOpacity(self._pose.opacity[place] / (FADED if face.bypassed else 1))
        self._painter.strokePath(curve, pen)

    def _at(self, place: int, part: Callable[[int, Face], None]) -> None:
        """Paint in the units of the diagram, from the middle of a node's top."""
        painter = self._painter
        painter.resetTransform()
        painter.translate(self._xs[place], self._ys[place])
        painter.scale(self._camera.zoom, self._camera.zoom)
        part(place, self._diagram.faces[place])

    def _branch_label(self, place: int, face: Face) -> None:
        if not face.branch:
            return
        text, share = face.branch, self._emphasis.path.get(self._diagram.nodes[place], 1)
        box = self._pill(text, face.span + 6, -19)
        self._painter.setOpacity(min(1.0, self._pose.opacity[place] / FADED))
        self._box(box, self._paper, None, 5)
        above = self._diagram.parents[place]
        tested = self._pose.opacity[above if face.bypassed else [place, above]].min()
        self._painter.setOpacity(min(1.0, tested * 1.3))
        self._text(box, text, self._small, self._accent if self._on_path(place) else self._ink)
        if share < self._emphasis.path.get(self._diagram.nodes[above], 0):
            box = self._pill(f"{share:.0%}", 60, -33)
            self._box(box, self._accent, None, 7)
            self._text(box, f"{share:.0%}", self._small, QColor(theme().colours.on_accent))

    def _node(self, place: int, face: Face) -> None:
        painter, emphasis, opacity = self._painter, self._emphasis, self._pose.opacity[place]
        card, colour = QRectF(-face.width / 2, 0, face.width, HEIGHT), QColor(*face.colour)
        is_picked, is_hovered = place == emphasis.picked, place == emphasis.hovered
        painter.setOpacity(min(1.0, opacity / FADED))
        if is_picked:
            halo = _mixed(self._accent, self._paper, 0.25)
            self._box(card.adjusted(-4, -4, 4, 4), halo, None, _RADIUS + 4)
        self._box(card, self._paper, None, _RADIUS)
        painter.setOpacity(max(opacity, 0.8) if is_picked or is_hovered else opacity)
        fill, edge = self._paper, QPen(self._muted if is_hovered else self._faint, 1)
        if face.answers:
            fill = _mixed(colour, self._paper, 0.17 if face.rows else 0.06)
            edge.setColor(_mixed(colour, self._paper, 1 if is_hovered else 0.6))
        if is_picked or self._on_path(place):
            edge = QPen(self._accent, 1.8)
        elif face.faded:
            edge = QPen(self._muted, 1, Qt.PenStyle.DashLine)
        if self._diagram.is_folded(place) and not face.answers:
            self._box(card.adjusted(4, 4, -4, 4), self._paper, QPen(self._faint, 1), _RADIUS)
        self._box(card, fill, edge, _RADIUS)
        inner, font = card.adjusted(3, 0, -3, 0), QFont(self._title)
        font.setStrikeOut(face.bypassed)
        self._text(QRectF(inner.x(), 3, inner.width(), 18), face.title, font, self._ink)
        self._text(QRectF(inner.x(), 20, inner.width(), 14), face.detail, self._small, self._muted)
        self._bar(QRectF(card.x() + PADDING, 35.5, face.width - 2 * PADDING, 5), face)
        self._badge(place, face)

    def _bar(self, box: QRectF, face: Face) -> None:
        painter, outline, x = self._painter, QPainterPath(), box.x()
        outline.addRoundedRect(box, 2, 2)
        painter.fillPath(outline, self._line)
        for colour, share in face.bar:
            if (width := share * box.width()) > 0.05:
                part = QRectF(x, box.y(), width, box.height())
                self._box(part, QColor(*colour), None, 1.5)
            x += width

    def _badge(self, place: int, face: Face) -> None:
        """How many leaves are folded away, and the test that pruning struck out."""
        folded = self._diagram.is_folded(place)
        pointed_at = place in (self._emphasis.hovered, self._emphasis.picked)
        if not (folded or face.dropped or (face.leaves_below and pointed_at)):
            return
        font, text = QFont(self._small), f"+{face.leaves_below:,}" if folded else "−"
        if face.dropped and folded:
            text = say(pruned_text(face.leaves_below))
        elif face.dropped:
            font.setStrikeOut(True)
            text = face.dropped
        box = self._pill(text, face.span + 6, HEIGHT + FOOT - 17)
        edge = QPen(self._faint, 1, Qt.PenStyle.DashLine if face.dropped else Qt.PenStyle.SolidLine)
        self._box(box, self._paper, edge, 7.5)
        self._text(box, text, font, self._muted if face.dropped else self._accent)

    def _pill(self, text: str, widest: float, top: float) -> QRectF:
        width = min(widest, QFontMetricsF(self._small).horizontalAdvance(text) + 9)
        return QRectF(-width / 2, top, width, 15)

    def _box(self, box: QRectF, fill: QColor, edge: QPen | None, radius: float) -> None:
        self._painter.setPen(edge or Qt.PenStyle.NoPen)
        self._painter.setBrush(fill)
        self._painter.drawRoundedRect(box, radius, radius)

    def _text(self, box: QRectF, text: str, font: QFont, colour: QColor) -> None:
        self._painter.setFont(font)
        self._painter.setPen(colour)
        text = QFontMetricsF(font).elidedText(text, Qt.TextElideMode.ElideRight, box.width())
        self._painter.drawText(box, _CENTRED | Qt.TextFlag.TextDontClip, text)
