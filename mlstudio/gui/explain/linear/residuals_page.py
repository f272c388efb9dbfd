"""The page of a linear regression's residuals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import pyqtgraph as pg
from PySide6.QtGui import QColor

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import msg
from mlstudio.data.schema import Feature
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.linear.readouts import Readouts
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import stage_rows
from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import number_text, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import Chooser, ShortLabel, column, frame, label, row
from mlstudio.kernels.arrays import Longs, Matrix
from mlstudio.models.base import Model
from mlstudio.models.linear import LinearFunction
from mlstudio.workflow.residuals import residuals_of, trend
from mlstudio.workflow.subject import Subject

_MOST_CHOICES = 500


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    along: Feature | None
    points: Matrix
    rows: Longs
    """Of the stage, for each point."""
    marked: Matrix
    trend: Matrix
    summary: list[str]
    largest: Figures
    largest_rows: Longs


class _Scatter(Plot):
    def __init__(self) -> None:
        super().__init__(tr("Residuals"))
        self.view.setMouseEnabled(False, False)
        self.y_axis.show_feature(msg("residual: true − predicted"))
        self.dots, self.ring = pg.ScatterPlotItem(pen=None), pg.ScatterPlotItem(size=13, brush=None)
        self._zero = pg.InfiniteLine(angle=0)
        for item in (self._zero, self.dots, self.ring):
            self.view.addItem(item, ignoreBounds=True)
        self.trend = self.add_line()
        self.trend.setPen(SECOND_COLOUR, width=2.5)
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        colours = theme().colours
        tint = QColor(colours.accent)
        tint.setAlpha(120)
        self.dots.setBrush(tint)
        self.ring.setPen(colours.ink, width=2)
        self._zero.setPen(colours.muted)

    def show_points(self, result: _Result) -> None:
        points = result.points
        self.x_axis.show_feature(result.along or msg("predicted value"))
        self.dots.setData(pos=points, size=7 if len(points) < 600 else 4)
        self.ring.setData(pos=result.marked)
        self.trend.setData(*result.trend)
        if len(points := np.concatenate([points, result.marked])):
            low, high = points[:, 0].min(), points[:, 0].max()
            room = (high - low) * 0.04 or abs(high) * 0.1 + 0.5
            room = 0.5 if result.along and result.along.is_categorical else room
            top = (
                1.08 * max(np.abs(points[:, 1]).max(), 1e-9 * np.abs(result.subject.data.y[0])) or 1
            )
            self.view.setRange(xRange=(low - room, high + room), yRange=(-top, top), padding=0)


class ResidualsPage(Page[_Result]):
    title = "Residuals"
    follows_row = True
    side_share = 0.45

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._along: str | None = None
        self._result: _Result | None = None
        self.along = Chooser(tr("Against"), self._choose)
        self.readouts = Readouts(tr("RMS error"), tr("Mean error size"), tr("R²"), tr("Rows drawn"))
        self.plot, self.largest = _Scatter(), FigureTable(tr("Largest residuals"))
        meaning = tr(
            "A good fit leaves a level, even band. A bend in the orange line of local means is a "
            "curve that the model misses; a funnel is an error that grows."
        )
        top = row(label(tr("Against"), "muted"), (self.along, 1))
        self.setLayout(
            column(self.readouts, top, (self.plot, 1), label(meaning, "muted", wrap=True))
        )
        heading = ShortLabel(tr("Largest residuals"), "strong")
        self.side = frame(column(heading, (self.largest, 1), spacing=6))
        self.largest.picked.connect(self._pick_listed)
        self.plot.dots.sigClicked.connect(self._pick_dot)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, LinearFunction)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        name = self._along

        def results() -> Iterator[_Result]:
            yield _worked(subject, name)

        return results

    def show_result(self, result: _Result) -> None:
        self._result = result
        features = [(f.name, f.name) for f in result.subject.data.features[:_MOST_CHOICES]]
        self.along.offer(
            [(None, tr("the predicted value")), *features], result.along and result.along.name
        )
        self.readouts.show_texts(result.summary)
        self.plot.show_points(result)
        self.largest.show_figures(result.largest)

    def _choose(self, name: str | None) -> None:
        self._along = name
        self.outdated.emit()

    def _pick_listed(self, place: int) -> None:
        if self._result:
            self.context.viewer.select(self._result.largest_rows[[place]])

    def _pick_dot(self, _: Any, dots: Any, __: Any) -> None:
        if self._result and len(dots):
            self.context.viewer.select(self._result.rows[[dots[0].index()]])


def _worked(subject: Subject, name: str | None) -> _Result:
    data, found = subject.data, residuals_of(subject.model, subject.data)
    j = next((j for j, feature in enumerate(data.features) if feature.name == name), None)
    xs, along = found.predicted, None if j is None else data.features[j]
    xs = xs if j is None else data.X[found.rows, j]
    rows = stage_rows(subject, found.rows)
    drawn = found.drawn[~np.isnan(xs[found.drawn])]
    marked = (
        np.flatnonzero((rows == subject.row) & ~np.isnan(xs)) if subject.row is not None else []
    )
    means = trend(xs, found.residuals)
    if along and along.is_categorical:
        xs, means = xs + np.random.default_rng(0).uniform(-0.25, 0.25, len(xs)), (xs[:0], xs[:0])

    summary = [
        number_text(found.root_mean_square),
        number_text(found.mean_size),
        f"{found.r2:z.3f}",
    ]
    summary.append(
        tr("{n:,} of {total:,}", n=len(drawn), total=len(data))
        if len(drawn) < len(data)
        else tr("all")
    )
    listed = [
        (subject.row_number(rows[i]), data.y[found.rows[i]], found.predicted[i], found.residuals[i])
        for i in found.largest
    ]
    titles = msg("Row"), msg("True"), msg("Predicted"), msg("Residual")
    largest = Figures(titles, listed, bars={3: abs(listed[0][3])}, stretch=3)
    points, ring = (np.column_stack([xs[own], found.residuals[own]]) for own in (drawn, marked))
    return _Result(
        subject,
        along,
        points,
        rows[drawn],
        ring,
        np.array(means),
        summary,
        largest,
        rows[found.largest],
    )
