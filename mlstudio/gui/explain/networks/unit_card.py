"""One unit of a network, large: its map under the rows, and its weights."""

from PySide6.QtCore import QPointF, QRectF
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QPen
from PySide6.QtWidgets import QWidget

from mlstudio.core.messages import msg
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.networks.diagram import draw_map, name_text
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, column, row
from mlstudio.workflow.network_picture import Unit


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
    def __init__(self) -> None:
        super().__init__()
        self.title, self.range = ShortLabel(role="strong"), ShortLabel(role="muted")
        self._map, self.weights = _LargeMap(), FigureTable(tr("Weights of the unit"))
        picture = column(self.title, self.range, 4, (self._map, 1), spacing=1)
        self.setLayout(row((picture, 11), (self.weights, 10)))

    def show_unit(self, unit: Unit, *, is_input: bool, is_probability: bool) -> None:
        self.title.setText(name_text(unit.name))
        self.range.setText(
            tr("Probability {low:.0%} to {high:.0%}", low=unit.low, high=unit.high)
            if is_probability
            else tr("From {low:z.3g} to {high:z.3g}", low=unit.low, high=unit.high)
        )
        self._map.unit = unit
        self._map.update()
        titles = msg("To") if is_input else msg("From"), msg("Weight")
        self.weights.show_figures(Figures(titles, unit.links, formats={1: "+z.3f"}))
