"""The page of a linear regression's residuals."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import msg
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.linear.readouts import Readouts
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import stage_rows
from mlstudio.gui.plots.residual_plot import MEANING, AlongChooser, ResidualPlot
from mlstudio.gui.text import number_text, say, tr
from mlstudio.gui.widgets import ShortLabel, column, frame, label, row
from mlstudio.kernels.arrays import Longs
from mlstudio.models.base import Model
from mlstudio.models.linear import LinearFunction
from mlstudio.workflow.explain.residuals import Scatter, residuals_of, scatter_of
from mlstudio.workflow.explain.subject import Subject


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    scatter: Scatter
    rows: Longs
    """Of the stage, for each point that is drawn."""
    marked: Longs
    summary: list[str]
    largest: Figures
    largest_rows: Longs


class ResidualsPage(Page[_Result]):
    title = "Residuals"
    follows_row = True
    side_share = 0.45

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._result: _Result | None = None
        self.along = AlongChooser(self.outdated.emit)
        self.readouts = Readouts(tr("RMS error"), tr("Mean error size"), tr("R²"), tr("Rows drawn"))
        self.plot, self.largest = ResidualPlot(), FigureTable(tr("Largest residuals"))
        top = row(label(tr("Against"), "muted"), (self.along, 1))
        self.setLayout(
            column(self.readouts, top, (self.plot, 1), label(say(MEANING), "muted", wrap=True))
        )
        heading = ShortLabel(tr("Largest residuals"), "strong")
        self.side = frame(column(heading, (self.largest, 1), spacing=6))
        self.largest.picked.connect(self._pick_listed)
        self.plot.dots.sigClicked.connect(self._pick_dot)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, LinearFunction)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        name = self.along.name

        def results() -> Iterator[_Result]:
            yield _worked(subject, name)

        return results

    def show_result(self, result: _Result) -> None:
        self._result = result
        self.along.show_features(result.subject.data.features, result.scatter.along)
        self.readouts.show_texts(result.summary)
        self.plot.show_points(result.scatter, result.marked)
        self.largest.show_figures(result.largest)

    def _pick_listed(self, place: int) -> None:
        if self._result:
            self.context.viewer.select(self._result.largest_rows[[place]])

    def _pick_dot(self, _: Any, dots: Any, __: Any) -> None:
        if self._result and len(dots):
            self.context.viewer.select(self._result.rows[[dots[0].index()]])


def _worked(subject: Subject, name: str | None) -> _Result:
    data, found = subject.data, residuals_of(subject.model, subject.data)
    scatter, rows = scatter_of(found, data, name), stage_rows(subject, found.rows)
    drawn, marked = scatter.drawn, np.flatnonzero(rows == subject.row)
    summary = [
        number_text(found.root_mean_square),
        number_text(found.mean_size),
        f"{found.r2:z.3f}",
    ]
    summary.append(f"{len(drawn):,}")
    listed = [
        (subject.row_number(rows[i]), data.y[found.rows[i]], found.predicted[i], found.residuals[i])
        for i in found.largest
    ]
    titles = msg("Row"), msg("True"), msg("Predicted"), msg("Residual")
    largest = Figures(titles, listed, bars={3: abs(listed[0][3])}, stretch=3)
    return _Result(subject, scatter, rows[drawn], marked, summary, largest, rows[found.largest])
