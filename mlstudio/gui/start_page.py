"""The first screen: open a file, or start from a sample, a shape or a blank sheet."""

from __future__ import annotations

import math
from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QPointF, Qt, Signal
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QShowEvent
from PySide6.QtWidgets import QLabel, QPushButton, QSizePolicy, QWidget

from mlstudio.data.gallery import SAMPLES, SHAPE_TITLES, Sample
from mlstudio.gui.file_dialogs import recent_files
from mlstudio.gui.state.sources import Import, Shape
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.theme import RESOURCES, theme
from mlstudio.gui.widgets import (
    STRETCH,
    ShortLabel,
    button,
    column,
    empty,
    frame,
    heading,
    label,
    row,
    scrolling,
    styled,
)

if TYPE_CHECKING:
    from mlstudio.gui.thumbnails import Dot

_WIDEST = 1040
_RECENT_SHOWN = 5


class Tile(QPushButton):
    def __init__(self, source: Sample | Shape, title: str, blurb: str = "") -> None:
        super().__init__()
        self.source = source
        self._dots: list[Dot] = []
        self._words = 50 if blurb else 32
        styled(self, "tile").setAccessibleName(title)
        self.setSizePolicy(QSizePolicy.Policy.Expanding, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(152 if blurb else 122)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        lines = [ShortLabel(title, "strong"), *([ShortLabel(blurb, "muted")] if blurb else [])]
        for line in lines:
            line.setAttribute(Qt.WidgetAttribute.WA_TransparentForMouseEvents)
        self.setLayout(column(STRETCH, *lines, spacing=1, margin=(12, 0, 4, 9)))

    def show_dots(self, dots: list[Dot]) -> None:
        self._dots = dots
        self.update()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        area = self.rect().adjusted(16, 14, -16, -self._words - 6)

        def place(x: float, y: float) -> QPointF:
            return QPointF(area.left() + x * area.width(), area.bottom() - y * area.height())

        with QPainter(self) as painter:
            painter.setRenderHint(QPainter.RenderHint.Antialiasing)
            painter.setPen(Qt.PenStyle.NoPen)
            for x, y, colour in self._dots:
                painter.setBrush(QColor(*colour, 215))
                painter.drawEllipse(place(x, y), 1.9, 1.9)
            if isinstance(self.source, Shape) and self.source.name is None:
                painter.setBrush(QColor(theme().colours.accent))
                for step in range(13):
                    x, y = step / 12, 0.5 + 0.4 * math.sin(step / 2)
                    painter.drawEllipse(place(x, y), 1.2 + 0.2 * step, 1.2 + 0.2 * step)


class StartPage(QWidget):
    chosen = Signal(object)

    def __init__(self, browse: Callable[[], None], paste: Callable[[], None]) -> None:
        super().__init__()
        samples = [Tile(sample, tr(sample.title), tr(sample.blurb)) for sample in SAMPLES]
        titles = [*SHAPE_TITLES.items(), (None, "Paint")]
        shapes = [Tile(Shape(name, tr(title)), tr(title)) for name, title in titles]
        self.tiles = samples + shapes
        for tile in self.tiles:
            tile.clicked.connect(lambda _=False, tile=tile: self.chosen.emit(tile.source))

        logo = QLabel()
        logo.setPixmap(QIcon(str(RESOURCES / "icon.svg")).pixmap(52, 52))
        motto = label(tr("Open a table, pick an algorithm, and watch it learn."))
        masthead = row(
            logo, column(label("mlstudio", "display"), motto, spacing=0), STRETCH, spacing=14
        )

        self.open_button = button(tr("Open a file…"), browse, "primary")
        self.paste_button = button(tr("Paste cells"), paste)
        formats = label(tr("CSV, Excel, ARFF, Orange, LIBSVM, Parquet or JSON Lines"), "muted")
        lines = label(tr("Drop a table here"), "title"), formats
        buttons = row(STRETCH, self.open_button, self.paste_button, STRETCH)
        for line in lines:
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        drop = frame(column(STRETCH, *lines, 8, buttons, STRETCH, spacing=3, margin=16), "drop")
        drop.setMinimumHeight(164)
        self._recent_list = column(spacing=0)
        self._recent = frame(
            column(heading(tr("Recent")), self._recent_list, STRETCH, spacing=4, margin=12), "card"
        )
        self._recent.setFixedWidth(338)

        page = frame(
            column(
                masthead,
                10,
                row((drop, 1), self._recent, spacing=12),
                10,
                heading(tr("Samples")),
                row(*samples, spacing=12),
                10,
                heading(tr("Playground")),
                row(*shapes, spacing=10),
            )
        )
        page.setMaximumWidth(_WIDEST)
        centred = column(
            STRETCH, row(STRETCH, (page, 100), STRETCH), STRETCH, margin=(20, 12, 20, 16)
        )
        self.setLayout(column(scrolling(centred)))

    def showEvent(self, event: QShowEvent) -> None:
        paths = recent_files()[:_RECENT_SHOWN]
        empty(self._recent_list)
        for path in paths:
            entry = button(path.name, partial(self.chosen.emit, Import(path)), "quiet")
            entry.setToolTip(tooltip(str(path)))
            self._recent_list.addWidget(entry)
        self._recent.setVisible(bool(paths))
