"""The page of an SVM's margin: its width, its support vectors and their slack."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.soft_margin import SoftMargin
from mlstudio.core.messages import Message, msg
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.linear.readouts import Readouts
from mlstudio.gui.explain.linear.side_chooser import SideChooser
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import stage_rows
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import number_text, tr
from mlstudio.gui.widgets import column, label
from mlstudio.kernels.arrays import Longs
from mlstudio.models.base import Model
from mlstudio.workflow.explain.margins import ON_THE_EDGE, Margin, margin_of
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.colours import class_colour

_MOST_LISTED = 1000
_RANGE = (-2.0, 4.0)
_BARS = 36


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    figures: list[str]
    objective: str
    caption: str
    table: Figures
    rows: Longs
    """Of the stage, for each line of the table."""
    lines: list[Line]
    marker: float | None


class MarginPage(Page[_Result]):
    title = "Margin"
    follows_row = True
    side_share = 0.36

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._margin: tuple[object, Margin] | None = None
        """Only the page's work touches it."""
        self._rows: Longs = np.empty(0, np.int64)
        self.sides, self.table = SideChooser(context), FigureTable(tr("Support vectors"))
        names = tr("Margin width"), tr("Support vectors"), tr("Total slack"), tr("Mean loss")
        self.readouts = Readouts(*names)
        self.objective, self.caption = label(role="note", wrap=True), label(role="muted", wrap=True)
        self.side = self.chart = Chart(
            tr("Hinge loss"), tr("y·f(x): 0 is the boundary, 1 the edge")
        )
        self.setLayout(
            column(self.sides, self.readouts, self.objective, (self.table, 1), self.caption)
        )
        self.sides.changed.connect(self.outdated)
        self.table.picked.connect(lambda place: context.viewer.select(self._rows[[place]]))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, SoftMargin)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        estimator, model = subject.estimator, subject.model
        index = self.sides.index_in(model)
        assert isinstance(estimator, SoftMargin)

        def results() -> Iterator[_Result]:
            if self._margin is None or self._margin[0] != (model, index):
                self._margin = (model, index), margin_of(estimator, model, subject.data, index)
            yield _worked(subject, self._margin[1])

        return results

    def show_result(self, result: _Result) -> None:
        self._rows = result.rows
        self.sides.show_sides(result.subject.model)
        self.readouts.show_texts(result.figures)
        self.objective.setText(result.objective)
        self.caption.setText(result.caption)
        self.table.show_figures(result.table)
        self.chart.show_lines(result.lines, marker=result.marker)


def _place(margin: float) -> Message:
    if abs(margin - 1) <= ON_THE_EDGE:
        return msg("on the edge")
    if margin < 0:
        return msg("wrong side")
    return msg("inside the margin") if margin < 1 else msg("outside")


def _worked(subject: Subject, margin: Margin) -> _Result:
    data, support, slack = subject.data, margin.support, margin.slack
    rows = stage_rows(subject, margin.rows)
    ranked = support[np.argsort(margin.margins[support], kind="stable")]
    listed = ranked[
        np.linspace(0, len(ranked) - 1, min(len(ranked), _MOST_LISTED)).round().astype(int)
    ]
    labels = data.y[margin.rows[listed]].tolist()
    lines = [
        (
            subject.row_number(rows[i]),
            str(data.target.classes[own]),
            _place(margin.margins[i]),
            margin.margins[i],
            margin.alphas[i],
            slack[i],
        )
        for i, own in zip(listed, labels, strict=True)
    ]
    titles = msg("Row"), msg("Class"), msg("Place"), msg("y·f(x)"), msg("α"), msg("Slack")
    colours = {place: class_colour(own) for place, own in enumerate(labels)}
    formats = {3: "z.3f", 4: ".4g", 5: ".3f"}
    table = Figures(titles, lines, formats, {5: max(1.0, slack.max())}, (), colours, stretch=5)

    figures = [
        "–" if np.isnan(margin.width) else f"{margin.width:.4g}",
        tr("{n:,} of {total:,}", n=len(support), total=len(rows))
        if len(rows) < 10_000
        else f"{len(support):,}",
        number_text(round(slack.sum(), 3)),
        f"{margin.losses.mean():.4f}",
    ]
    objective = tr(
        "Objective = |w|²/2 + C × Σ {loss} = {first} + {second} = {total}",
        loss=msg("slack²") if margin.is_squared else msg("slack"),
        first=number_text(margin.squared_length / 2),
        second=number_text(round(margin.price, 6)),
        total=number_text(margin.squared_length / 2 + margin.price),
    )
    caption = tr(
        "Only these rows hold the boundary in place, each with the force α, its dual coefficient. "
        "Slack is 1 − y·f(x), and {n:# row is|# rows are} on the wrong side. The width is 2 / |w|, "
        "measured on the inputs as the kernel sees them.",
        n=margin.n_wrong,
    )
    if len(listed) < len(support):
        caption += " " + tr("{n:,} are listed, evenly from the worst to the edge.", n=len(listed))
    own = margin.margins[rows == (-1 if subject.row is None else subject.row)]
    marker = float(np.clip(own[0], *_RANGE)) if len(own) else None
    return _Result(
        subject, figures, objective, caption, table, rows[listed], _curves(margin), marker
    )


def _curves(margin: Margin) -> list[Line]:
    """The loss of a row by its margin, over the outline of where the rows are."""
    xs = np.linspace(*_RANGE, 61)
    losses = np.maximum(1 - xs, 0) ** (2 if margin.is_squared else 1)
    half = (_RANGE[1] - _RANGE[0]) / _BARS / 2
    edges = np.linspace(_RANGE[0] - half, _RANGE[1] + half, _BARS + 2)
    counts = np.histogram(margin.margins.clip(*_RANGE), edges)[0]
    heights = np.repeat(counts / max(1, counts.max()) * losses[0], 2)
    name = tr("squared hinge") if margin.is_squared else tr("hinge")
    return [
        Line(np.repeat(edges, 2)[1:-1], heights, tr("rows"), SECOND_COLOUR),
        Line(xs, losses, name),
    ]
