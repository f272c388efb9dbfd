"""The heat map of a sweep over two parameters."""

from PySide6.QtCore import QRectF, Qt, Signal
from PySide6.QtGui import QColor, QKeyEvent, QMouseEvent, QPainter, QPaintEvent, QPen, qGray
from PySide6.QtWidgets import QWidget

from mlstudio.gui.data.cells import RIGHT
from mlstudio.gui.data.drawing import sized, write
from mlstudio.gui.data.heat_map import shade
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.search.space_form import title_of
from mlstudio.gui.text import tr
from mlstudio.gui.theme import DARK, LIGHT, theme
from mlstudio.workflow.search.search_space import settings_text, value_text
from mlstudio.workflow.search.tuning import Tuning

_CENTRE = Qt.AlignmentFlag.AlignCenter
_LEFT, _BELOW, _LINE = 96, 38, 16
_STEPS: dict[int, tuple[int, int]] = {
    Qt.Key.Key_Left: (-1, 0),
    Qt.Key.Key_Right: (1, 0),
    Qt.Key.Key_Up: (0, 1),
    Qt.Key.Key_Down: (0, -1),
}


class ScoreMap(QWidget):
    """The first parameter runs across and the second upwards. The shade follows a score's rank,
    since a few hopeless settings would otherwise make all good ones look alike."""

    picked = Signal(int)
    """The candidate that was clicked, or moved to with the arrow keys."""

    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Heat map of scores"))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setCursor(Qt.CursorShape.PointingHandCursor)
        self.tuning: Tuning | None = None
        self._chosen: int | None = None
        self._shape = (1, 1)

    def show_tuning(self, tuning: Tuning, chosen: int | None) -> None:
        self.tuning, self._chosen = tuning, chosen
        across, up = (len(dimension.values) for dimension in tuning.space.dimensions)
        self._shape = across, up
        if chosen is not None:
            score = tuning.metric.text(tuning.standings[chosen].score)
            self.setAccessibleDescription(
                f"{settings_text(tuning.space.candidates[chosen])}: {score}"
            )
        self.update()

    def cell(self, candidate: int) -> QRectF:
        (across, up), (x, y) = self._shape, divmod(candidate, self._shape[1])
        width, height = (self.width() - _LEFT - 2) / across, (self.height() - _BELOW - 2) / up
        return QRectF(_LEFT + x * width, 2 + (up - 1 - y) * height, width, height)

    def mousePressEvent(self, event: QMouseEvent) -> None:
        for candidate in range(len(self.tuning.standings) if self.tuning else 0):
            if self.cell(candidate).contains(event.position()):
                self.picked.emit(candidate)
                return

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if self.tuning is None or (step := _STEPS.get(event.key())) is None:
            super().keyPressEvent(event)
            return
        start = self.tuning.best if self._chosen is None else self._chosen
        (across, up), (x, y) = self._shape, divmod(start or 0, self._shape[1])
        if 0 <= x + step[0] < across and 0 <= y + step[1] < up:
            self.picked.emit((x + step[0]) * up + y + step[1])

    def paintEvent(self, event: QPaintEvent) -> None:
        if self.tuning is not None:
            with QPainter(self) as painter:
                painter.setFont(sized(self, 11)[0])
                self._paint_cells(painter, self.tuning)
                self._paint_axes(painter, self.tuning)

    def _paint_cells(self, painter: QPainter, tuning: Tuning) -> None:
        colours, scores = theme().colours, {s.score for s in tuning.standings} - {None}
        rising = sorted(map(float, scores), reverse=not tuning.metric.more_is_better)  # type: ignore[arg-type]
        strength = {score: ((rank + 1) / len(rising)) ** 2 for rank, score in enumerate(rising)}
        for candidate, standing in enumerate(tuning.standings):
            box, text = self.cell(candidate), tuning.metric.text(standing.score)
            fill = QColor(colours.window)
            if standing.score is not None:
                fill = shade(0.08 + 0.92 * strength[standing.score], "pearson")
            painter.fillRect(box.adjusted(0, 0, -1, -1), fill)
            fits = box.width() > painter.fontMetrics().horizontalAdvance(text) + 2
            if fits and box.height() > 12 and (standing.score is not None or standing.failure):
                write(
                    painter, box, text, LIGHT.ink if qGray(fill.rgb()) > 135 else DARK.ink, _CENTRE
                )
        frames = (tuning.best, QColor(*SECOND_COLOUR), 0), (self._chosen, QColor(colours.ink), 2)
        for framed, colour, inset in frames:
            if framed is not None:
                painter.setPen(QPen(colour, 2))
                painter.drawRect(self.cell(framed).adjusted(inset, inset, -1 - inset, -1 - inset))

    def _paint_axes(self, painter: QPainter, tuning: Tuning) -> None:
        (first, second), muted, size = tuning.space.dimensions, theme().colours.muted, self.cell(0)
        stride = 1 + int(46 // size.width())
        for x in range(0, len(first.values), stride):
            box = QRectF(0, size.bottom() + 3, size.width() * stride, _LINE)
            box.moveLeft(self.cell(x * self._shape[1]).center().x() - box.width() / 2)
            write(painter, box, value_text(first.values[x]), muted, _CENTRE)
        for y in range(0, len(second.values), 1 + int(13 // max(1, size.height()))):
            box = QRectF(_LINE + 2, self.cell(y).center().y() - _LINE / 2, _LEFT - 24, _LINE)
            write(painter, box, value_text(second.values[y]), muted, RIGHT)
        painter.setFont(self.font())
        below = QRectF(_LEFT, self.height() - _LINE - 1, self.width() - _LEFT, _LINE)
        write(painter, below, title_of(first.name, first.parameter), muted, _CENTRE)
        painter.rotate(-90)
        beside = QRectF(-size.bottom(), 0, size.bottom(), _LINE)
        write(painter, beside, title_of(second.name, second.parameter), muted, _CENTRE)
