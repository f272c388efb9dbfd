"""A line across a plot that the user moves by mouse or by arrow keys."""

import pyqtgraph as pg
from PySide6.QtCore import QEvent, QObject, Qt, Signal
from PySide6.QtGui import QKeyEvent, QMouseEvent

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.theme import theme

_STEPS: dict[int, int] = {
    Qt.Key.Key_Up: 1,
    Qt.Key.Key_Right: 1,
    Qt.Key.Key_Down: -1,
    Qt.Key.Key_Left: -1,
    Qt.Key.Key_PageUp: 5,
    Qt.Key.Key_PageDown: -5,
}
_MOUSE = (QEvent.Type.MouseButtonPress, QEvent.Type.MouseButtonDblClick, QEvent.Type.MouseMove)


class Level(QObject):
    """A press anywhere in the plot takes hold of it, so there is no thin line to hit."""

    dragged = Signal(float)
    stepped = Signal(int)
    """By so many steps toward higher values."""
    released = Signal()

    def __init__(self, plot: Plot, *, upright: bool) -> None:
        super().__init__(plot)
        self._plot, self._axis = plot, 0 if upright else 1
        self.held = False
        sides = [(0, 0), (1, 0)] if upright else [(0, 1), (0, 0)]
        options = {"position": 0 if upright else 0.02, "anchors": sides}
        self.line = pg.InfiniteLine(angle=90 if upright else 0, label="", labelOpts=options)
        self.line.setZValue(10)
        plot.view.addItem(self.line, ignoreBounds=True)
        plot.view.setMouseEnabled(False, False)
        plot.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        plot.setCursor(Qt.CursorShape.SplitHCursor if upright else Qt.CursorShape.SplitVCursor)
        plot.installEventFilter(self)
        plot.viewport().installEventFilter(self)
        theme().changed.connect(self._recolour)
        self._recolour()

    def show_at(self, value: float, text: str) -> None:
        """While it is held, it stays under the pointer."""
        if not self.held:
            self.line.setPos(value)
        self.line.label.setFormat(text)
        self._plot.setAccessibleDescription(text)

    def _recolour(self, focused: bool = False) -> None:
        colours = theme().colours
        colour = colours.accent if focused else colours.ink
        self.line.setPen(colour, width=2, style=Qt.PenStyle.DashLine)
        self.line.label.setColor(colour)

    def _drag(self, event: QMouseEvent) -> None:
        view = self._plot.view
        at = view.mapSceneToView(self._plot.mapToScene(event.position().toPoint()))
        low, high = view.viewRange()[self._axis]
        value = min(max((at.x(), at.y())[self._axis], low, 0), high)
        self.held = True
        self.line.setPos(value)
        self.dragged.emit(value)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        kind = event.type()
        if kind in (QEvent.Type.FocusIn, QEvent.Type.FocusOut):
            self._recolour(kind == QEvent.Type.FocusIn)
        elif isinstance(event, QKeyEvent) and kind == QEvent.Type.KeyPress:
            if step := _STEPS.get(event.key()):
                self.stepped.emit(step)
                return True
        elif isinstance(event, QMouseEvent) and kind in _MOUSE:
            if event.buttons() & Qt.MouseButton.LeftButton:
                self._drag(event)
                return True
        elif self.held and kind in (QEvent.Type.MouseButtonRelease, QEvent.Type.Hide):
            self.held = False
            self.released.emit()
            return kind == QEvent.Type.MouseButtonRelease
        return False
