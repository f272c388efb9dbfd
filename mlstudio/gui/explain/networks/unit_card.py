"""One unit of a network, large: its map under the rows, and its weights."""

from PySide6.QtCore import QPointF, QRectF, Signal
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mlstudio.core.messages import msg
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.networks.diagram import draw_map, name_text
from mlstudio.gui.text import number_text, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import IconButton, ShortLabel, Slider, column, row
from mlstudio.workflow.explain.network_picture import Unit

_STOPS = 100
"""Of the slider, on each side of zero. It reaches twice as far as the unit's largest weight."""


class _LargeMap(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Map of the unit"))
        self.unit: Unit | None = None
        theme().changed.connect(self.update)

    def paintEvent(self, event: QPaintEvent) -> None:
        if (unit := self.unit) is None:
            return
        width, height = self.width() - 2, self.height() - 2
        place = QRectF(1, 1, width, min(height, width))
        with QPainter(self) as painter:
            hints = QPainter.RenderHint
            painter.setRenderHints(hints.Antialiasing | hints.SmoothPixmapTransform)
            painter.setOpacity(0.55)
            draw_map(painter, place, unit.map)
            painter.setOpacity(1)
            painter.setPen(QColor(theme().colours.faint))
            painter.drawRect(place.adjusted(-0.5, -0.5, 0.5, 0.5))
            painter.setPen(QPen(QColor(theme().colours.card), 0.8))
            for (x, y), colour in zip(unit.dots.tolist(), unit.dot_colours, strict=True):
                painter.setBrush(QColor(*colour))
                painter.drawEllipse(QPointF(1 + x * width, 1 + y * place.height()), 2.2, 2.2)


class UnitCard(QWidget):
    edited = Signal(int, float)
    """The position of a weight, and the value to try."""

    def __init__(self) -> None:
        super().__init__()
        self.title, self.range = ShortLabel(role="strong"), ShortLabel(role="muted")
        self._map, self.weights = _LargeMap(), FigureTable(tr("Weights of the unit"))
        picture = column(self.title, self.range, 4, (self._map, 1), spacing=1)
        self.slider = Slider(tr("Try another value for the picked weight"))
        self.slider.setToolTip(tooltip(self.slider.accessibleName()))
        self.slider.setRange(-_STOPS, _STOPS)
        self.undo = IconButton("arrow-counter-clockwise", tr("Back to the trained weights"))
        weights = column((self.weights, 1), row((self.slider, 1), self.undo, spacing=2), spacing=2)
        self.setLayout(row((picture, 11), (weights, 10)))
        self.weights.picked.connect(self._follow_pick)
        self.slider.valueChanged.connect(self._edit)

    def show_unit(self, unit: Unit, *, is_input: bool, is_probability: bool) -> None:
        self.title.setText(name_text(unit.name))
        self.range.setText(
            tr("Probability {low:.0%} to {high:.0%}", low=unit.low, high=unit.high)
            if is_probability
            else tr("From {low} to {high}", low=_rounded(unit.low), high=_rounded(unit.high))
        )
        self._map.unit = unit
        self._map.update()
        titles = msg("To") if is_input else msg("From"), msg("Weight")
        self.weights.show_figures(Figures(titles, unit.links, formats={1: "+z.3f"}))
        if not self.weights.selectionModel().hasSelection():
            self.weights.selectRow(0)
        self._follow_pick()

    def _picked(self) -> tuple[int, float, float]:
        """The picked weight's position and value, and the size of one stop of the slider."""
        unit, index = self._map.unit, max(0, self.weights.currentIndex().row())
        assert unit is not None
        return unit.positions[index], unit.links[index][1], 2 * (unit.reach or 1) / _STOPS

    def _follow_pick(self) -> None:
        _, weight, stop = self._picked()
        self.slider.show_value(round(weight / stop))

    def _edit(self, stops: int) -> None:
        position, _, stop = self._picked()
        self.edited.emit(position, stops * stop)


def _rounded(value: float) -> str:
    return number_text(float(f"{value:z.3g}"))
