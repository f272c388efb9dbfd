"""The roulette wheel on which the next generation's survivors are drawn."""

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Vector

_TURN = 360 * 16
"""In Qt's units."""
_MOST_SECTORS = 120
_HUB = 0.27


class Wheel(QWidget):
    """Clockwise from the top, the fittest first. The picked individual's sector stands out."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Roulette wheel"))
        self.setFixedWidth(132)
        self._shares, self._current = np.ones(1), 0
        theme().changed.connect(self.update)

    def show_shares(self, shares: Vector, current: int) -> None:
        self._shares, self._current = shares, current
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        colours, side = theme().colours, min(self.width(), self.height()) - 4
        disc = QRectF((self.width() - side) / 2, (self.height() - side) / 2, side, side)
        edges = (_TURN / 4 - _TURN * np.r_[0, self._shares.cumsum()]).round().astype(int).tolist()
        drawn = [*edges[: -1 : -(-len(self._shares) // _MOST_SECTORS)], edges[-1]]
        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for i in range(len(drawn) - 1):
                painter.setBrush(QColor(*SECOND_COLOUR, 120 if i % 2 else 230))
                painter.drawPie(disc, drawn[i], drawn[i + 1] - drawn[i])
            painter.setBrush(QColor(colours.ink))
            start, end = edges[self._current : self._current + 2]
            painter.drawPie(disc, start, end - start)
            painter.setBrush(QColor(colours.card))
            painter.drawEllipse(disc.center(), side * _HUB, side * _HUB)
            painter.setPen(QColor(colours.ink))
            painter.drawText(
                disc, Qt.AlignmentFlag.AlignCenter, f"{self._shares[self._current]:.1%}"
            )
