"""A column's histogram, stacked by class: upright bins for numbers and dates, else named bars."""

import math
from collections.abc import Sequence

import numpy as np
from PySide6.QtCore import QEvent, QPointF, QRectF, Qt
from PySide6.QtGui import QColor, QHelpEvent, QPainter, QPaintEvent
from PySide6.QtWidgets import QSizePolicy, QToolTip, QWidget

from mlstudio.data.profiles import Profile
from mlstudio.gui.data.cells import LEFT, RIGHT
from mlstudio.gui.data.drawing import sized, write
from mlstudio.gui.data.words import cell_text, one_line
from mlstudio.gui.text import date_text, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Vector
from mlstudio.workflow.picture.colours import class_colour

_LINE = 16
_LEGEND = _LINE + 6
_HEIGHTS = (120, 260)
_TALLEST_BAR = 28
_MOST_NAMED_CLASSES = 12
_CENTRE = Qt.AlignmentFlag.AlignCenter


def paint_stack(painter: QPainter, box: QRectF, profile: Profile, bar: int, upright: bool) -> None:
    """One bar, of which the longest would fill the box. No row is too rare to be seen."""
    counts, colours = profile.counts[bar], theme().colours
    total, room = int(counts.sum()), box.height() if upright else box.width()
    length, start = max(1.5, room * total / profile.counts.sum(axis=1).max()), 0.0
    for group in np.flatnonzero(counts):
        size = length * counts[group] / total
        if group < len(profile.classes):
            colour = QColor(*class_colour(int(group)))
        else:
            colour = QColor(colours.faint if profile.classes else colours.accent)
        if upright:
            part = QRectF(box.x(), box.bottom() - start - size, box.width(), size)
        else:
            part = QRectF(box.x() + start, box.y(), size, box.height())
        painter.fillRect(part, colour)
        start += size


def paint_bins(painter: QPainter, box: QRectF, profile: Profile) -> None:
    step = box.width() / max(1, len(profile.counts))
    for bar in range(len(profile.counts)):
        left, right = (round(box.x() + step * edge) for edge in (bar, bar + 1))
        slot = QRectF(left, box.y(), max(1, right - left - 1), box.height())
        paint_stack(painter, slot, profile, bar, upright=True)


def _edge_text(profile: Profile, edge: float) -> str:
    return date_text(edge) if profile.kind == "datetime" else cell_text(float(edge))


def bar_name(profile: Profile, bar: int) -> str:
    if profile.edges is None:
        others = profile.n_distinct - len(profile.labels)
        return profile.labels[bar] if bar < len(profile.labels) else tr("{n:,} others", n=others)
    low, high = profile.edges[bar : bar + 2]
    if profile.kind == "numeric" and profile.whole:
        ends = dict.fromkeys(_edge_text(profile, edge) for edge in (low, high - 1))
        return " – ".join(ends)
    return tr("{low} to under {high}", low=_edge_text(profile, low), high=_edge_text(profile, high))


def bar_text(profile: Profile, bar: int) -> str:
    counts, names = profile.counts[bar], [*profile.classes, tr("no class")]
    title = tr("{name}: {n:# row|# rows}", name=bar_name(profile, bar)[:200], n=int(counts.sum()))
    groups = [g for g in np.argsort(-counts, kind="stable") if counts[g] and profile.classes]
    lines = [f"{one_line(names[g])}: {counts[g]:,}" for g in groups[:_MOST_NAMED_CLASSES]]
    return "\n".join([title, *lines, *["…"] * (len(groups) > len(lines))])


class Histogram(QWidget):
    def __init__(self) -> None:
        super().__init__()
        self.setAccessibleName(tr("Histogram"))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        self.profile: Profile | None = None
        self._target = ""

    def show_profile(self, profile: Profile | None, target: str) -> None:
        if profile is not self.profile:
            self.profile, self._target = profile, target
            least, most = _HEIGHTS
            if profile and profile.labels:
                legend = _LEGEND * bool(profile.classes)
                least, most = (bar * len(profile.counts) + legend for bar in (_LINE, _TALLEST_BAR))
            self.setMinimumHeight(least)
            self.setMaximumHeight(most)
            bars = [bar_text(profile, i) for i in range(len(profile.counts))] if profile else []
            self.setAccessibleDescription("\n".join(bars))
            self.update()

    def _plot(self, profile: Profile) -> QRectF:
        """Where the bars are. The legend goes below."""
        box = QRectF(self.rect()).adjusted(0, 0, 0, -_LEGEND * bool(profile.classes))
        return box if profile.edges is None else box.adjusted(0, _LINE, 0, -_LINE - 2)

    def text_at(self, point: QPointF) -> str:
        profile = self.profile
        if profile is None or not len(profile.counts) or not self._plot(profile).contains(point):
            return ""
        box, n_bars = self._plot(profile), len(profile.counts)
        across, down = point.x() / box.width(), (point.y() - box.y()) / box.height()
        share = down if profile.edges is None else across
        return bar_text(profile, min(n_bars - 1, int(share * n_bars)))

    def event(self, event: QEvent) -> bool:
        if isinstance(event, QHelpEvent):
            QToolTip.showText(event.globalPos(), tooltip(self.text_at(QPointF(event.pos()))), self)
            return True
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        profile = self.profile
        with QPainter(self) as painter:
            painter.setFont(sized(self, 11)[0])
            if profile is None or not len(profile.counts):
                text = tr("No values") if profile else tr("Counting…")
                write(painter, self.rect(), text, theme().colours.muted, _CENTRE)
                return
            box = self._plot(profile)
            if profile.edges is None:
                _paint_bars(painter, box, profile)
            else:
                _paint_histogram(painter, box, profile)
            if profile.classes:
                below = QRectF(0, self.height() - _LINE - 2, self.width(), _LINE)
                _paint_legend(painter, below, self._target, profile.classes)


def _paint_histogram(painter: QPainter, box: QRectF, profile: Profile) -> None:
    assert profile.edges is not None
    colours, metrics, edges = theme().colours, painter.fontMetrics(), profile.edges
    for y in (box.top(), box.bottom()):
        painter.fillRect(QRectF(0, y, box.width(), 1), QColor(colours.line))
    peak = tr("{n:# row|# rows}", n=int(profile.counts.sum(axis=1).max()))
    write(painter, QRectF(0, 0, box.width(), _LINE), peak, colours.muted, RIGHT)
    paint_bins(painter, box, profile)
    # A bin that holds one whole number is labelled in its middle.
    single = profile.kind == "numeric" and profile.whole and edges[1] - edges[0] == 1
    texts = _tick_texts(profile, edges[:-1] if single else edges)
    step, free = box.width() / (len(edges) - 1), 0.0
    needed = (max(map(metrics.horizontalAdvance, texts)) + 14) / step
    for tick in _ticks(profile, texts, needed):
        x, width = step * (tick + single / 2), metrics.horizontalAdvance(texts[tick])
        left = max(0, min(x - width / 2, box.width() - width))
        if left >= free:
            painter.fillRect(QRectF(min(x, box.width() - 1), box.bottom(), 1, 4), colours.faint)
            write(painter, QRectF(left, box.bottom() + 3, width, _LINE), texts[tick], colours.muted)
            free = left + width + 6


def _tick_texts(profile: Profile, edges: Vector) -> list[str]:
    """Bins of whole months or years are named without the day."""
    texts = [_edge_text(profile, edge) for edge in edges]
    for _ in range(2):
        if profile.kind == "datetime" and all(text.endswith("-01") for text in texts):
            texts = [text.removesuffix("-01") for text in texts]
    return texts


def _ticks(profile: Profile, texts: list[str], least_apart: float) -> Sequence[int]:
    """The edges to label: round ones if at least two fit, else both ends."""
    assert profile.edges is not None
    if profile.kind == "datetime":
        ticks = range(0, len(texts), math.ceil(1.3 * least_apart))
    else:
        every = next((n for n in (1, 2, 5, 10) if n >= least_apart), 20)
        first, second = map(float, profile.edges[:2])
        ticks = range(-round(first / (second - first)) % every, len(texts), every)
    return ticks if len(ticks) > 1 else (0, len(texts) - 1)


def _paint_bars(painter: QPainter, box: QRectF, profile: Profile) -> None:
    colours, measure = theme().colours, painter.fontMetrics().horizontalAdvance
    names = [one_line(bar_name(profile, bar)) for bar in range(len(profile.counts))]
    totals = [f"{total:,}" for total in profile.counts.sum(axis=1)]
    left = min(box.width() * 0.42, max(map(measure, names))) + 8
    right, step = max(map(measure, totals)) + 8, box.height() / len(names)
    for bar, (name, total) in enumerate(zip(names, totals, strict=True)):
        line = QRectF(0, step * bar, box.width(), step)
        tone = colours.ink if bar < len(profile.labels) else colours.muted
        write(painter, QRectF(0, line.y(), left - 8, step), name, tone)
        write(painter, line, total, colours.muted, RIGHT)
        paint_stack(painter, line.adjusted(left, step / 6, -right, -step / 6), profile, bar, False)


def _paint_legend(painter: QPainter, box: QRectF, target: str, classes: tuple[str, ...]) -> None:
    """The target's name comes first if there is room to spare."""
    colours, measure, x = theme().colours, painter.fontMetrics().horizontalAdvance, 0.0
    if sum(measure(one_line(name)) + 22 for name in (target, *classes)) <= box.width():
        write(painter, box, target, colours.muted)
        x = measure(one_line(target)) + 10
    painter.setRenderHint(QPainter.RenderHint.Antialiasing)
    for group, name in enumerate(classes):
        width = min(90, measure(one_line(name)))
        if x + 12 + width > box.width() - 28 * (group + 1 < len(classes)):
            write(painter, box.adjusted(x, 0, 0, 0), f"+{len(classes) - group}", colours.muted)
            return
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(*class_colour(group)))
        painter.drawEllipse(QRectF(x, box.center().y() - 4, 8, 8))
        write(painter, QRectF(x + 12, box.y(), width, box.height()), name, colours.ink, LEFT)
        x += width + 22
