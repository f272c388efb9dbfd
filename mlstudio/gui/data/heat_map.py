"""The heat map of correlations."""

import math

from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, qGray
from PySide6.QtWidgets import QWidget

from mlstudio.data.correlations import Correlations, Measure, Pair
from mlstudio.gui.data.cells import LEFT, RIGHT
from mlstudio.gui.data.drawing import sized, write
from mlstudio.gui.data.words import one_line
from mlstudio.gui.text import tr
from mlstudio.gui.theme import DARK, LIGHT, theme

_POSITIVE, _NEGATIVE, _UNSIGNED = QColor("#0B6FB8"), QColor("#D55E00"), QColor("#8457C9")
_CENTRE = Qt.AlignmentFlag.AlignCenter
_LONGEST_NAME = 130
_LARGEST_CELL = (84, 56)
_LEGEND = 26
_SLANT = 50
_STEPS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Up: (-1, 0),
    Qt.Key.Key_Down: (1, 0),
    Qt.Key.Key_Left: (0, -1),
    Qt.Key.Key_Right: (0, 1),
}


def shade(value: float, measure: Measure) -> QColor:
    """From the theme's background to a hue for the sign; a third where the measure has none."""
    full = _UNSIGNED if measure != "pearson" else _POSITIVE if value > 0 else _NEGATIVE
    paper, share = QColor(theme().colours.window), 0 if math.isnan(value) else abs(value)
    ends = (paper.red(), full.red()), (paper.green(), full.green()), (paper.blue(), full.blue())
    red, green, blue = (round(low + (high - low) * share) for low, high in ends)
    return QColor(red, green, blue)


def value_text(value: float, digits: int = 2) -> str:
    return "–" if math.isnan(value) else f"{value:z.{digits}f}".replace("-", "−")


def pair_text(pair: Pair) -> str:
    measures = {
        "pearson": tr("Pearson's r"),
        "eta": tr("correlation ratio"),
        "cramer": tr("Cramér's V"),
    }
    names = tr("{first} and {second}", first=pair.first[:40], second=pair.second[:40])
    if math.isnan(pair.value):
        return tr("{names}: too few shared values that differ", names=names)
    return tr(
        "{names}: {measure} {value} over {n:# row|# rows}",
        names=names,
        measure=measures[pair.measure],
        value=value_text(pair.value, 3),
        n=pair.n_rows,
    )


class HeatMap(QWidget):
    pointed = Signal(object)
    """The pair under the mouse or the keyboard's cursor."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Heat map of correlations"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.result = Correlations()
        self.placeholder = ""
        self._cursor: tuple[int, int] | None = None

    def show_result(self, result: Correlations, placeholder: str) -> None:
        self.result, self.placeholder, self._cursor = result, placeholder, None
        self.update()

    def mark(self, pair: Pair) -> None:
        names = self.result.names
        mapped = pair.first in names and pair.second in names
        self._cursor = (names.index(pair.first), names.index(pair.second)) if mapped else None
        self.setAccessibleDescription(pair_text(pair))
        self.update()

    def cell(self, line: int, place: int) -> QRectF:
        """Where the cell of one column's line and another's place is."""
        names, measure = self.result.names, sized(self, 11)[1].horizontalAdvance
        longest = min(_LONGEST_NAME, max(measure(one_line(name)) for name in names) + 2)
        left, below = longest + 8, longest * math.sin(math.radians(_SLANT)) + 14 + _LEGEND
        width = min(_LARGEST_CELL[0], (self.width() - left - 2) / len(names))
        height = min(_LARGEST_CELL[1], (self.height() - below - 2) / len(names))
        x = left + (self.width() - left - width * len(names)) / 2
        y = (self.height() - below - height * len(names)) / 2
        return QRectF(x + width * place, y + height * line, width, height)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.result.grid:
            first = self.cell(0, 0)
            offset = event.position() - first.topLeft()
            self._point(int(offset.y() // first.height()), int(offset.x() // first.width()))

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := _STEPS.get(event.key()):
            line, place = self._cursor or (-step[0], -step[1])
            self._point(line + step[0], place + step[1])
        else:
            super().keyPressEvent(event)

    def _point(self, line: int, place: int) -> None:
        span = range(len(self.result.grid))
        if line in span and place in span and (line, place) != self._cursor:
            self.pointed.emit(self.result.grid[line][place])

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            if not self.result.grid:
                write(painter, self.rect(), self.placeholder, theme().colours.muted, _CENTRE)
                return
            painter.setFont(sized(self, 11)[0])
            self._paint_cells(painter)
            self._paint_names(painter)
            self._paint_legend(painter)

    def _paint_cells(self, painter: QPainter) -> None:
        first, colours = self.cell(0, 0), theme().colours
        roomy = first.width() >= painter.fontMetrics().horizontalAdvance("−0.00") + 1
        for line, pairs in enumerate(self.result.grid):
            for place, pair in enumerate(pairs):
                box = first.translated(first.width() * place, first.height() * line)
                fill = QColor(colours.line) if line == place else shade(pair.value, pair.measure)
                painter.fillRect(box.adjusted(0, 0, -1, -1), fill)
                if line != place and (roomy or math.isnan(pair.value)):
                    ink = LIGHT.ink if qGray(fill.rgb()) > 135 else DARK.ink
                    write(painter, box, value_text(pair.value), ink, _CENTRE)
        if self._cursor:
            painter.setPen(QPen(QColor(colours.accent if self.hasFocus() else colours.ink), 2))
            painter.drawRect(self.cell(*self._cursor).adjusted(0, 0, -1, -1))

    def _paint_names(self, painter: QPainter) -> None:
        names, colours, first = self.result.names, theme().colours, self.cell(0, 0)
        line, place = self._cursor or (-1, -1)
        box = QRectF(-_LONGEST_NAME, -8, _LONGEST_NAME, 16)
        widest = max(painter.fontMetrics().horizontalAdvance(one_line(name)) for name in names)
        for i, name in enumerate(names):
            end = QPointF(first.x() - 6, first.y() + first.height() * (i + 0.5))
            tone = colours.accent if i == line else colours.ink
            write(painter, box.translated(end), name, tone, RIGHT)
            x, y = first.x() + first.width() * (i + 0.5), first.y() + first.height() * len(names)
            tone = colours.accent if i == place else colours.ink
            painter.save()
            if widest + 6 <= first.width():
                painter.translate(x + _LONGEST_NAME / 2, y + 11)
                write(painter, box, name, tone, _CENTRE)
            else:
                painter.translate(x, y + 7)
                painter.rotate(-_SLANT)
                write(painter, box, name, tone, RIGHT)
            painter.restore()

    def _paint_legend(self, painter: QPainter) -> None:
        signed = {pair.measure == "pearson" for pairs in self.result.grid for pair in pairs}
        ramps: list[tuple[str, Measure, int]] = []
        if True in signed:
            ramps.append((tr("Two numbers:  −1"), "pearson", -10))
        if False in signed:
            ramps.append((tr("With a category:  0"), "cramer", 0))
        x, y, muted = 0.0, self.height() - 18, theme().colours.muted
        for text, measure, lowest in ramps:
            width = painter.fontMetrics().horizontalAdvance(text)
            write(painter, QRectF(x, y, width, 16), text, muted, LEFT)
            x += width + 5
            for tenths in range(lowest, 11):
                painter.fillRect(QRectF(x, y + 4, 5, 9), shade(tenths / 10, measure))
                x += 5
            write(painter, QRectF(x + 5, y, 20, 16), "1", muted, LEFT)
            x += 36
