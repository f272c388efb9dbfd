"""A tree to pan, zoom and walk through. It reports what the user asks of the nodes."""

from collections.abc import Mapping
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QEasingCurve, QEvent, QPointF, QRectF, Qt, QVariantAnimation, Signal
from PySide6.QtGui import (
    QFocusEvent,
    QHelpEvent,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QResizeEvent,
    QWheelEvent,
)
from PySide6.QtWidgets import QApplication, QSizePolicy, QToolTip, QWidget

from mlstudio.gui.explain.trees.camera import DETAILED, Camera, fitted, fitting_zoom
from mlstudio.gui.explain.trees.drawing import Drawing, Emphasis, Pose
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.explain.tree_diagram import (
    FOOT,
    HEIGHT,
    PITCH,
    READABLE,
    SMALLEST_WHOLE,
    Diagram,
)
from mlstudio.workflow.explain.tree_report import conditions_text, counts_text
from mlstudio.workflow.explain.tree_sheet import Way

_Key = Qt.Key
_ARROWS = {
    _Key.Key_Left: (-1, 0),
    _Key.Key_Right: (1, 0),
    _Key.Key_Up: (0, -1),
    _Key.Key_Down: (0, 1),
}
_ZOOM_KEYS = {_Key.Key_Plus: 1, _Key.Key_Equal: 1, _Key.Key_Minus: -1}
_ZOOM_STEP = 1.3
_PAN_STEP = 80
_MOVEMENT_MS = 220
_MOST_MOVED = 600


class TreeView(QWidget):
    """Until the user zooms or pans, it keeps the tree fitted."""

    picked = Signal(object)
    """A way, or None."""
    fold_wanted = Signal(object, bool)
    """A way, and whether it is to be unfolded."""
    resized = Signal()

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Tree"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(200, 140)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Expanding)
        self.diagram: Diagram | None = None
        self.n_painted = 0
        self._way: Way | None = None
        self._path: Mapping[int, float] = {}
        self._hovered: int | None = None
        self._least_zoom: float | None = SMALLEST_WHOLE
        """How small the tree may get to stay fitted. None once the user has moved it."""
        self._wanted: tuple[Way, bool] | None = None
        """The node to bring into view with the next diagram, and whether with its children."""
        self._start = self._end = Pose(Camera(), *np.empty((3, 0)))
        self._press: tuple[QPointF, Camera] | None = None
        self._dragged = False
        self.movement = QVariantAnimation(self, startValue=0.0, endValue=1.0, duration=_MOVEMENT_MS)
        self.movement.setEasingCurve(QEasingCurve.Type.OutCubic)
        self.movement.valueChanged.connect(self._repaint)
        theme().changed.connect(self._repaint)

    @property
    def is_moving(self) -> bool:
        return self.movement.state() == QVariantAnimation.State.Running

    @property
    def pose(self) -> Pose:
        if self.is_moving:
            return self._start.towards(self._end, self.movement.currentValue())
        return self._end

    @property
    def current(self) -> int | None:
        """The place of the picked node, or of the nearest above it that is on show."""
        return None if self._way is None or not self.diagram else self.diagram.nearest(self._way)

    def show_diagram(self, diagram: Diagram, path: Mapping[int, float]) -> None:
        """Nodes glide from where they were, and new ones grow out of their parents."""
        old, pose, self._path = self.diagram, self.pose, path
        if diagram is old and self._wanted is None:
            self.update()
            return
        camera = self._camera_for(diagram)
        self.diagram, self._hovered, self._wanted = diagram, None, None
        self._end = Pose.at_rest(diagram, camera)
        self.movement.stop()
        if old is not None and max(len(old), len(diagram)) <= _MOST_MOVED and self.isVisible():
            before = [old.nearest(way) for way in diagram.ways]
            opacity = pose.opacity[before] * [way in old.places for way in diagram.ways]
            self._start = Pose(pose.camera, pose.xs[before], pose.ys[before], opacity)
            self.movement.start()
        self.set_picked(self._way)

    def set_picked(self, way: Way | None) -> None:
        self._way = way
        place = self.current
        self.setAccessibleDescription("" if place is None else self._describe(place))
        self.update()

    def expect(self, way: Way, *, with_children: bool = False) -> None:
        """Bring this node into view when the next diagram comes."""
        self._wanted = way, with_children

    def keep_fitted(self, least_zoom: float = SMALLEST_WHOLE) -> None:
        """From the next diagram on."""
        self._least_zoom, self._wanted = least_zoom, ((), False)

    def fit(self) -> None:
        if self.diagram:
            is_small = fitting_zoom(self.diagram, self.size()) < SMALLEST_WHOLE
            self._least_zoom = 0 if is_small else SMALLEST_WHOLE
            self._glide(fitted(self.diagram, self.size()))

    def zoom_by(self, steps: float, at: QPointF | None = None) -> None:
        """Around a point, or else the picked node, or the middle of the nodes in view."""
        if self.diagram:
            camera = self._end.camera
            zoom = camera.zoom * _ZOOM_STEP**steps
            self._steer(camera.zoomed(zoom, at or self._pivot(), self.diagram, self.size()))

    def box_of(self, place: int) -> QRectF:
        """A node's card in the view."""
        assert self.diagram is not None
        pose = self.pose
        (xs, ys), width = pose.on_screen(), self.diagram.faces[place].width * pose.camera.zoom
        return QRectF(xs[place] - width / 2, ys[place], width, HEIGHT * pose.camera.stretch)

    def _pivot(self) -> QPointF:
        xs, ys = self._end.on_screen()
        middle = QRectF(self.rect()).center()
        place = self.current
        if place is None or not self.rect().contains(int(xs[place]), int(ys[place])):
            place = int(np.hypot(xs - middle.x(), ys - middle.y() / 2).argmin())
        return QPointF(xs[place], ys[place])

    def _camera_for(self, new: Diagram) -> Camera:
        """Fitted if that is wanted and readable. Otherwise the node in focus stays where it is."""
        old, view, least = self.diagram, self.size(), self._least_zoom
        if least is not None and fitting_zoom(new, view) >= least:
            return fitted(new, view)
        if old is None or (least is not None and self._wanted == ((), False)):
            return fitted(new, view, READABLE)
        camera = self._end.camera
        way = self._wanted[0] if self._wanted else old.ways[self._nearest_to(self._pivot())]
        if least is not None and self._wanted is None and self._way is None:
            way = ()
        while way not in old.places or way not in new.places:
            way = way[:-2]
        shift = (old.xs[old.places[way]] - new.xs[new.places[way]]) * camera.zoom
        at = QPointF(camera.x + old.xs[old.places[way]] * camera.zoom, camera.y)
        zoom = camera.zoom if least is None else READABLE
        camera = camera.moved(shift, 0).zoomed(zoom, at, new, view)
        if self._wanted:
            camera = camera.showing(
                _extent(new, new.nearest(self._wanted[0]), self._wanted[1]), view
            )
        return camera.bounded(new, view)

    def _nearest_to(self, at: QPointF) -> int:
        xs, ys = self._end.on_screen()
        return int(np.hypot(xs - at.x(), ys - at.y()).argmin())

    def _glide(self, camera: Camera) -> None:
        self._start, self._end = self.pose, replace(self._end, camera=camera)
        self.movement.stop()
        if self.diagram and len(self.diagram) <= _MOST_MOVED:
            self.movement.start()
        self.update()

    def _steer(self, camera: Camera) -> None:
        assert self.diagram is not None
        self.movement.stop()
        self._least_zoom = None
        self._end = replace(self._end, camera=camera.bounded(self.diagram, self.size()))
        self.update()

    def _repaint(self) -> None:
        self.update()

    def _describe(self, place: int) -> str:
        assert self.diagram is not None
        sheet, number = self.diagram.sheet, self.diagram.nodes[place]
        face = self.diagram.faces[place]
        does = tr("Predicts {x}", x=face.title) if face.answers else tr("Tests {x}", x=face.title)
        lines = [say(conditions_text(sheet, number)), f"{does} · {face.detail}"]
        if (node := sheet.node(number)).counts and node.rows:
            lines.append(say(counts_text(node, sheet.outline)))
        if face.faded or face.dropped:
            lines.append(tr("Pruned away") if face.faded else tr("Pruned to a leaf"))
        if self.diagram.is_folded(place):
            lines.append(tr("{n:# leaf is|# leaves are} folded away", n=face.leaves_below))
        return "\n".join(lines)

    def _hit(self, at: QPointF) -> tuple[int | None, bool]:
        """The node under a point, and whether the point is on its badge."""
        if self.diagram is None:
            return None, False
        pose = self.pose
        (xs, ys), camera = pose.on_screen(), pose.camera
        across, down = np.abs(at.x() - xs), (at.y() - ys) / camera.stretch
        near = across <= np.maximum(3, self.diagram.spans * camera.zoom / 2)
        if not len(places := np.flatnonzero(near & (down >= -19) & (down <= HEIGHT + FOOT))):
            return None, False
        place = int(places[across[places].argmin()])
        has_badge = self.diagram.faces[place].leaves_below and camera.zoom >= DETAILED
        return place, bool(
            has_badge and down[place] > HEIGHT - 3 and across[place] < 26 * camera.zoom
        )

    def _toggle(self, place: int) -> None:
        assert self.diagram is not None
        if self.diagram.faces[place].leaves_below:
            way, unfold = self.diagram.ways[place], self.diagram.is_folded(place)
            self.expect(way, with_children=unfold)
            self.fold_wanted.emit(way, unfold)

    def _walk(self, across: int, down: int) -> None:
        diagram, place = self.diagram, self.current
        assert diagram is not None
        if place is None:
            place = 0
        elif down > 0 and diagram.is_folded(place):
            way = diagram.ways[place]
            self._toggle(place)
            self.picked.emit((*way, diagram.sheet.column(diagram.nodes[place]), 0))
            return
        elif down:
            place = (
                int(diagram.parents[place])
                if down < 0
                else [*diagram.children[place][:1], place][0]
            )
        elif 0 <= place + across < len(diagram):
            place += across * int(diagram.depths[place + across] == diagram.depths[place])
        self._go_to(place)

    def _go_to(self, place: int) -> None:
        assert self.diagram is not None
        self._glide(self._end.camera.showing(_extent(self.diagram, place, False), self.size()))
        self.picked.emit(self.diagram.ways[place])

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.diagram is not None:
            emphasis = Emphasis(self.current, self._hovered, self._path)
            with QPainter(self) as painter:
                drawing = Drawing(painter, self.size(), self.diagram, self.pose, emphasis)
                self.n_painted = drawing.paint()

    def resizeEvent(self, event: QResizeEvent) -> None:
        if self.diagram is not None and self._least_zoom is not None:
            readable = fitting_zoom(self.diagram, self.size()) >= self._least_zoom
            camera = fitted(self.diagram, self.size(), 0 if readable else READABLE)
            self._end = replace(self._end, camera=camera)
        self.resized.emit()

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if event.button() != Qt.MouseButton.RightButton:  # A menu would swallow its release.
            self._press, self._dragged = (event.position(), self._end.camera), False

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self._press and self.diagram:
            shift = event.position() - self._press[0]
            if self._dragged or shift.manhattanLength() >= QApplication.startDragDistance():
                self._dragged = True
                self.setCursor(Qt.CursorShape.ClosedHandCursor)
                self._steer(self._press[1].moved(shift.x(), shift.y()))
        else:
            self._hover(self._hit(event.position())[0])

    def _hover(self, place: int | None) -> None:
        shapes = Qt.CursorShape
        self.setCursor(shapes.OpenHandCursor if place is None else shapes.PointingHandCursor)
        if place != self._hovered:
            self._hovered = place
            self.update()

    def mouseReleaseEvent(self, event: QMouseEvent) -> None:
        clicked, self._press = self._press and not self._dragged, None
        place, on_badge = self._hit(event.position())
        self._hover(place)
        if clicked and self.diagram and event.button() == Qt.MouseButton.LeftButton:
            if place is not None and on_badge:
                self._toggle(place)
            else:
                self.picked.emit(None if place is None else self.diagram.ways[place])

    def mouseDoubleClickEvent(self, event: QMouseEvent) -> None:
        place, on_badge = self._hit(event.position())
        if place is None:
            self.fit()
        elif self._end.camera.zoom < DETAILED and self.diagram:
            self._steer(
                self._end.camera.zoomed(1, self.box_of(place).center(), self.diagram, self.size())
            )
            self._go_to(place)
        elif not on_badge:
            self._toggle(place)

    def wheelEvent(self, event: QWheelEvent) -> None:
        turn = event.angleDelta()
        if abs(turn.x()) > abs(turn.y()) and self.diagram:
            self._steer(self._end.camera.moved(turn.x() / 2, 0))
        else:
            self.zoom_by(turn.y() / 120, event.position())

    def leaveEvent(self, event: QEvent) -> None:
        self._hover(None)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, place = _Key(event.key()), self.current
        if self.diagram is None:
            event.ignore()
        elif key in _ARROWS and event.modifiers() & Qt.KeyboardModifier.ShiftModifier:
            self._steer(self._end.camera.moved(*(-_PAN_STEP * step for step in _ARROWS[key])))
        elif key in _ARROWS:
            self._walk(*_ARROWS[key])
        elif key in (_Key.Key_Return, _Key.Key_Enter, _Key.Key_Space) and place is not None:
            self._toggle(place)
        elif key in _ZOOM_KEYS:
            self.zoom_by(_ZOOM_KEYS[key])
        elif key == _Key.Key_0:
            self.fit()
        elif key == _Key.Key_Home:
            self._go_to(0)
        elif key == _Key.Key_Escape:
            self.picked.emit(None)
        else:
            event.ignore()

    def focusInEvent(self, event: QFocusEvent) -> None:
        """The picked node is what shows the focus."""
        by_key = event.reason() in (
            Qt.FocusReason.TabFocusReason,
            Qt.FocusReason.BacktabFocusReason,
        )
        if by_key and self.diagram and self._way is None and not self._path:
            self.picked.emit(())

    def event(self, event: QEvent) -> bool:
        if event.type() == QEvent.Type.ToolTip and isinstance(event, QHelpEvent):
            place = self._hit(QPointF(event.pos()))[0]
            text = "" if place is None else tooltip(self._describe(place))
            QToolTip.showText(event.globalPos(), text, self)
            return True
        return super().event(event)


def _extent(diagram: Diagram, place: int, with_children: bool) -> QRectF:
    """A node with its labels, in the units of the diagram."""
    places = [place, *(diagram.children[place] if with_children else ())]
    xs, reach = diagram.xs[places], diagram.spans[places] / 2
    top = diagram.depths[place] * PITCH - (PITCH - HEIGHT if place else 0)
    bottom = diagram.depths[places[-1]] * PITCH + HEIGHT + FOOT
    return QRectF(QPointF((xs - reach).min(), top), QPointF((xs + reach).max(), bottom))
