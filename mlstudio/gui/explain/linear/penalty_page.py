"""The page that shows how an SVM's margin follows C."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.soft_margin import SoftMargin
from mlstudio.core.messages import msg
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.linear.side_chooser import SideChooser
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import column, label, row
from mlstudio.models.base import Model
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.explain.margins import (
    PENALTIES,
    margin_of,
    sample_for_penalties,
    with_penalty,
)
from mlstudio.workflow.explain.subject import Subject


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    n_rows: int
    lines: list[tuple[float, ...]]


class PenaltyPage(Page[_Result]):
    title = "Effect of C"
    follows_film = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._fits: tuple[object, Dataset, dict[float, FittedModel]] | None = None
        """Kept while only C changes. Only the page's work touches it."""
        self.sides, self.table = SideChooser(context), FigureTable(tr("The margin for each C"))
        self.widths, self.counts = (
            Chart(title, tr("C"), pickable=True)
            for title in (tr("Margin width"), tr("Support vectors"))
        )
        self.caption = label(role="muted", wrap=True)
        for chart in (self.widths, self.counts):
            chart.plot.x_axis.powers = True
            chart.picked.connect(lambda power: self._adopt(float(f"{10**power:.2g}")))
        charts = row((self.widths, 1), (self.counts, 1))
        self.setLayout(column(self.sides, (charts, 2), (self.table, 4), self.caption))
        self.sides.changed.connect(self.outdated)
        self.table.picked.connect(lambda place: self._adopt(PENALTIES[place]))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, SoftMargin)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        estimator, index = subject.estimator, self.sides.index_in(subject.model)
        assert isinstance(estimator, SoftMargin)
        key = subject.data, repr(with_penalty(estimator, 1.0))

        def results() -> Iterator[_Result]:
            if self._fits is None or self._fits[0] != key:
                self._fits = key, sample_for_penalties(subject.data), {}
            _, data, fits = self._fits
            lines: list[tuple[float, ...]] = []
            for C in PENALTIES:
                settings = with_penalty(estimator, C)
                if C not in fits:
                    if lines:
                        yield _Result(subject, len(data), list(lines))
                    fits[C] = finish(settings.training(data))
                margin = margin_of(settings, fits[C], data, index)
                sums = margin.slack.sum(), margin.losses.mean(), margin.n_wrong
                lines.append((C, margin.width, len(margin.support), *sums))
            yield _Result(subject, len(data), lines)

        return results

    def show_result(self, result: _Result) -> None:
        self.sides.show_sides(result.subject.model)
        now = result.subject.estimator.get_params()["C"]
        titles = (
            msg("C"),
            msg("Width"),
            msg("Vectors"),
            msg("Total slack"),
            msg("Mean loss"),
            msg("Wrong"),
        )
        strong = [place for place, line in enumerate(result.lines) if line[0] == now]
        formats = {1: ".4g", 3: ",.2f", 4: ".4f"}
        self.table.show_figures(Figures(titles, result.lines, formats, strong=strong))
        penalties, widths, counts, *_ = np.array(result.lines).T
        self.widths.show_lines([Line(np.log10(penalties), widths)], marker=np.log10(now))
        self.counts.show_lines(
            [Line(np.log10(penalties), counts, colour=SECOND_COLOUR)], marker=np.log10(now)
        )
        caption = tr("A higher C pays more for slack, so the margin narrows. Pick one to use it.")
        if result.n_rows < len(result.subject.data):
            caption += " " + tr("These models trained on a sample of {n:,} rows.", n=result.n_rows)
        self.caption.setText(caption)

    def _adopt(self, C: float) -> None:
        self.context.setup.set("C", C)
