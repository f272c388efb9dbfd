"""A population as a grid of bits, with each individual's share of the roulette wheel beside it."""

import math

import numpy as np
from PySide6.QtCore import QPointF, QRectF, Qt, Signal
from PySide6.QtGui import (
    QColor,
    QFontMetrics,
    QImage,
    QKeyEvent,
    QMouseEvent,
    QPainter,
    QPaintEvent,
    QPen,
    QTextOption,
)
from PySide6.QtWidgets import QToolTip, QWidget

from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.search.search_report import Population

_LEFT, _GAP, _BAR, _FIGURE = 24, 12, 64, 38
_LINE = 14
"""The height of a line of small text."""
_TALLEST_NAME, _MOST_NAMED = 92, 400
_NARROWEST_NAMED, _FLAT = 10, 50
"""Widths of a column: names stand upright from the first, and lie in two lines from the second."""
_SMALLEST_RULED, _TALLEST_ROW = 4, 28
_Align = Qt.AlignmentFlag


class BitMap(QWidget):
    """A row for each individual, the fittest on top, and a column for each feature."""

    picked = Signal(int)

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Population"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setMouseTracking(True)
        self.setMinimumSize(260, 140)
        font = self.font()
        font.setPixelSize(11)
        self._font = font
        self.population: Population | None = None
        self._current = 0
        theme().changed.connect(self.update)

    def show_population(self, population: Population, current: int) -> None:
        self.population, self._current = population, current
        self.update()

    def grid(self) -> QRectF:
        """Where the bits are. The names above lie flat if they fit, and else stand upright."""
        width = self.width() - _LEFT - _GAP - _BAR - _FIGURE
        top = _LINE + 4
        if self.population:
            cell, longest = width / len(self.population.names), self._longest_name()
            if _NARROWEST_NAMED <= cell < longest:
                top = max(top, min(_TALLEST_NAME, longest) + 6) if cell < _FLAT else top + _LINE
        size = len(self.population.shares) if self.population else 1
        return QRectF(_LEFT, top, width, min(self.height() - top - 2, size * _TALLEST_ROW))

    def _longest_name(self) -> int:
        assert self.population is not None
        advance = QFontMetrics(self._font).horizontalAdvance
        return max(advance(name) for name in self.population.names[:_MOST_NAMED]) + 6

    def paintEvent(self, event: QPaintEvent) -> None:
        if (population := self.population) is None:
            return
        grid, colours = self.grid(), theme().colours
        height = grid.height() / len(population.shares)
        with QPainter(self) as painter:
            painter.setFont(self._font)
            _paint_bits(painter, grid, population)
            painter.setPen(QColor(colours.muted))
            self._paint_names(painter, grid, population.names)
            _paint_shares(painter, grid, population)
            painter.setPen(QPen(QColor(colours.ink), 2 if self.hasFocus() else 1))
            top = grid.top() + self._current * height
            painter.drawRect(QRectF(grid.left() - 1, top, grid.width() + _GAP + _BAR + 3, height))

    def _paint_names(self, painter: QPainter, grid: QRectF, names: tuple[str, ...]) -> None:
        width = grid.width() / len(names)
        if width < _NARROWEST_NAMED:
            text = tr("{n:,} features; point at one for its name", n=len(names))
            painter.drawText(QRectF(grid.left(), 0, grid.width(), _LINE), text)
            return
        upright, height = width < min(_FLAT, self._longest_name()), grid.top() - 4
        room = height if upright else width if height <= _LINE else 2 * width - 24
        flat = QTextOption(_Align.AlignHCenter | _Align.AlignBottom)
        flat.setWrapMode(QTextOption.WrapMode.WrapAtWordBoundaryOrAnywhere)
        for j, name in enumerate(names):
            line = " ".join(name.split())
            text = painter.fontMetrics().elidedText(line, Qt.TextElideMode.ElideMiddle, int(room))
            painter.save()
            painter.translate(grid.left() + (j + 0.5) * width, grid.top() - 4)
            if upright:
                painter.rotate(-90)
                painter.drawText(QRectF(0, -_LINE, room + 2, 2 * _LINE), _Align.AlignVCenter, text)
            else:
                painter.drawText(QRectF(2 - width / 2, -height, width - 4, height), text, flat)
            painter.restore()

    def _cell_at(self, at: QPointF) -> tuple[int, int]:
        """The individual and the feature, either of which may be out of range."""
        assert self.population is not None
        grid, (size, n_bits) = self.grid(), self.population.individuals.shape
        down, across = (at.y() - grid.top()) / grid.height(), (at.x() - grid.left()) / grid.width()
        return math.floor(down * size), math.floor(across * n_bits)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        if self.population and (row := self._cell_at(event.position())[0]) >= 0:
            self.picked.emit(row)

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if self.population:
            column, names = self._cell_at(event.position())[1], self.population.names
            name = names[column] if 0 <= column < len(names) else ""
            QToolTip.showText(event.globalPosition().toPoint(), tooltip(name), self)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if step := {Qt.Key.Key_Up: -1, Qt.Key.Key_Down: 1}.get(Qt.Key(event.key())):
            self.picked.emit(max(0, self._current + step))
        else:
            event.ignore()


def _paint_bits(painter: QPainter, grid: QRectF, population: Population) -> None:
    colours, (size, n_bits) = theme().colours, population.individuals.shape
    paints = np.array([QColor(colours.hover).rgb(), QColor(colours.accent).rgb()], np.uint32)
    # Where several features share a pixel, it is lit by any of them.
    firsts = np.linspace(0, n_bits, min(n_bits, int(grid.width())), endpoint=False).astype(int)
    rows = population.individuals[:: math.ceil(size / grid.height())]
    pixels = np.ascontiguousarray(paints[np.logical_or.reduceat(rows, firsts, axis=1).astype(int)])
    painter.drawImage(grid, QImage(pixels.data, len(firsts), len(rows), QImage.Format.Format_RGB32))
    paper = QColor(colours.card)
    if (width := grid.width() / n_bits) >= _SMALLEST_RULED:
        for j in range(1, n_bits):
            painter.fillRect(
                QRectF(round(grid.left() + j * width), grid.top(), 1, grid.height()), paper
            )
    if (height := grid.height() / size) >= _SMALLEST_RULED:
        for i in range(1, size):
            painter.fillRect(
                QRectF(grid.left(), round(grid.top() + i * height), grid.width(), 1), paper
            )


def _paint_shares(painter: QPainter, grid: QRectF, population: Population) -> None:
    """Bars for all, and places and figures for as many as there is room for."""
    shares, left = population.shares, grid.right() + _GAP
    height, bar = grid.height() / len(shares), QColor(*SECOND_COLOUR)
    title = QRectF(left, grid.top() - _LINE - 4, _BAR + _FIGURE, _LINE)
    painter.drawText(title, _Align.AlignVCenter, tr("Roulette share"))
    thickness = height - 1 if height >= _SMALLEST_RULED else math.ceil(height) + 1
    for i in range(0, len(shares), math.ceil(1 / height)):
        top: float = round(grid.top() + i * height) + (height >= _SMALLEST_RULED)
        painter.fillRect(QRectF(left, top, _BAR * shares[i] / shares[0], thickness), bar)
    flush = _Align.AlignVCenter | _Align.AlignRight
    for i in range(0, len(shares), math.ceil(_LINE / height)):
        top = min(grid.top() + (i + 0.5) * height - _LINE / 2, grid.bottom() - _LINE + 4)
        painter.drawText(QRectF(-_LEFT, top, 2 * _LEFT - 5, _LINE), flush, str(i + 1))
        painter.drawText(QRectF(left + _BAR, top, _FIGURE, _LINE), flush, f"{shares[i]:.1%}")
