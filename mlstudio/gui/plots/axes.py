"""Plots in the studio's style, with axes for numbers, dates and categories."""

import html
import math
from typing import Any

import pyqtgraph as pg
from PySide6.QtGui import QColor, QFont

from mlstudio.core.messages import Message
from mlstudio.data.schema import Feature
from mlstudio.gui.text import date_text, say
from mlstudio.gui.theme import theme

_LONGEST_TICK = 16
_LONGEST_TITLE = 60
_LARGE_UNITS = ((1e6, "M"), (1e9, "G"), (1e12, "T"))
_DAY = 86_400
_DATE_STEPS = (1, 10, 60, 600, 3600, 6 * 3600, _DAY, 2 * _DAY, 7 * _DAY, 14 * _DAY)


class Axis(pg.AxisItem):
    def __init__(self, orientation: str) -> None:
        self._feature = Feature("")
        self._blank = False
        self.percent = self.whole = False
        self.powers = False
        """Whether a place is the logarithm of a count."""
        super().__init__(orientation, maxTickLength=0)
        font = QFont()
        font.setPixelSize(11)
        self.setStyle(tickFont=font, tickTextOffset=5, hideOverlappingLabels=True)
        self.enableAutoSIPrefix(False)

    def show_feature(self, feature: Feature | Message | None) -> None:
        """None is an axis that means nothing, along which points are only spread out."""
        self._blank = feature is None
        self._feature = (
            feature if isinstance(feature, Feature) else Feature(say(feature) if feature else "")
        )
        self.setLabel(html.escape(_shortened(self._feature.name, _LONGEST_TITLE)) or None)
        self.picture = None
        self.update()

    def tickValues(self, low: float, high: float, size: float) -> list[tuple[float, list[float]]]:
        """One level of round ticks, spaced for their labels."""
        if self._blank or not low < high or size <= 0:
            return []
        across = self.orientation == "bottom"
        wide = self._feature.kind == "datetime" or max(abs(low), abs(high)) >= 1e6
        least = (high - low) * ((120 if wide else 60) if across else 34) / size
        if self.powers:
            firsts = (1, 2, 5) if least < 0.45 else (1,)
            places = (power + math.log10(first) for power in range(-3, 12) for first in firsts)
            return [(1, [place for place in places if low <= place <= high])]
        if levels := self._feature.levels:
            longest = min(_LONGEST_TICK, max(map(len, levels[:200])))
            step: float = math.ceil((high - low) * (7 * longest + 10 if across else 15) / size)
            low, high = max(low, 0), min(high, len(levels) - 1)
        elif self._feature.kind == "datetime":
            step = next((s for s in _DATE_STEPS if s >= least), _DAY * _round_up(least / _DAY))
        else:
            step = max(1, _round_up(least)) if self.whole else _round_up(least)
        return [
            (step, [i * step for i in range(math.ceil(low / step), math.floor(high / step) + 1)])
        ]

    def tickStrings(self, values: list[float], scale: float, spacing: float) -> list[str]:
        if levels := self._feature.levels:
            return [_shortened(levels[int(value)], _LONGEST_TICK) for value in values]
        if self._feature.kind == "datetime":
            return [date_text(value) for value in values]
        if self.powers:
            return [f"{10**value:,.{max(0, math.ceil(-value - 1e-9))}f}" for value in values]
        factor, unit = (100.0, "%") if self.percent else (1.0, "")
        for size, letter in _LARGE_UNITS:
            if spacing >= size / 10:
                factor, unit = 1 / size, letter
        decimals = max(0, math.ceil(-math.log10(spacing * factor) - 1e-9))
        if decimals > 7 or any(abs(value) >= 1e15 for value in values):
            return [f"{value:.6g}" for value in values]
        return [f"{value * factor:,.{decimals}f}{unit}" for value in values]


def _round_up(least: float) -> float:
    power = 10.0 ** math.floor(math.log10(least))
    return next(power * multiple for multiple in (1, 2, 5, 10, 20) if power * multiple >= least)


def _shortened(text: str, most: int) -> str:
    line = " ".join(text.split())
    return line if len(line) <= most else line[: most - 1] + "…"


class Plot(pg.PlotWidget):
    """A plot that follows the theme, with no menu and no buttons of pyqtgraph's."""

    def __init__(self, name: str, view_box: Any = None) -> None:
        x_axis, y_axis = Axis("bottom"), Axis("left")
        axes = {"bottom": x_axis, "left": y_axis}
        super().__init__(viewBox=view_box, axisItems=axes, enableMenu=False)
        self.x_axis, self.y_axis = x_axis, y_axis
        self.view = self.getPlotItem().getViewBox()
        self.setAccessibleName(name)
        self.view.sigResized.connect(self._repaint_whole)
        self.getPlotItem().hideButtons()
        self.view.disableAutoRange()
        theme().changed.connect(self.recolour)
        Plot.recolour(self)

    def _repaint_whole(self) -> None:
        """An axis that changes its size would leave its old corner behind."""
        self.viewport().update()

    def recolour(self) -> None:
        colours = theme().colours
        self.setBackground(QColor(colours.card))
        for axis in (self.x_axis, self.y_axis):
            axis.setPen(colours.line)
            axis.setTextPen(colours.muted)

    def add_line(self) -> Any:
        """Wide antialiased paths are very slow in Qt; separate segments are not."""
        line = pg.PlotCurveItem(antialias=True)
        line.setSegmentedLineMode("on")
        self.view.addItem(line, ignoreBounds=True)
        return line
