"""The page of one row's neighbours, and how they vote."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QModelIndex
from PySide6.QtWidgets import QCheckBox

from mlstudio.algorithms.base import Estimator
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import RowPicker, stage_rows
from mlstudio.gui.plots.row_card import answer_text, value_text
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import STRETCH, column, label, row
from mlstudio.kernels.arrays import Vector
from mlstudio.models.base import Model
from mlstudio.models.neighbours import Neighbours
from mlstudio.workflow.explain.ballot_report import BallotReport, ballot_report, neighbours_of
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import decimals_for
from mlstudio.workflow.picture.colours import class_colour

_MOST_NEIGHBOURS = 200
_MOST_FEATURES = 12


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    report: BallotReport


class VotesPage(Page[_Result]):
    title = "Neighbours"
    follows_row = True
    side_share = 0.35

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._result: _Result | None = None
        self.row_box = RowPicker(context)
        self.without = QCheckBox(tr("Leave the row itself out"))
        self.without.setToolTip(
            tooltip(tr("A training row is its own nearest neighbour. A new row would not be."))
        )
        self.verdict, self.method = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self.table = FigureTable(tr("Neighbours of the row"))
        self.side = self.votes = FigureTable(tr("Votes"))
        top = row(self.row_box, STRETCH, self.without)
        self.setLayout(column(top, self.verdict, (self.table, 1), self.method, spacing=6))
        self.without.clicked.connect(self.outdated)
        self.table.activated.connect(self._go_to)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Neighbours)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        without = self.without.isChecked()

        def results() -> Iterator[_Result]:
            yield _Result(subject, ballot_report(subject, subject.row or 0, without_itself=without))

        return results

    def show_result(self, result: _Result) -> None:
        self._result, subject, report = result, result.subject, result.report
        self.row_box.show_row(subject)
        self.without.setEnabled(report.own_place is not None)
        self.verdict.setText(_verdict(subject, report))
        self.table.show_figures(_neighbours(subject, report))
        self.votes.show_figures(_votes(subject, report))
        rules = {
            "uniform": tr("Every neighbour weighs 1."),
            "distance": tr("A neighbour weighs 1 / distance; any at distance 0 take all."),
            "linear": tr("Weights fall with distance, from 1 for the first to 0 for the last."),
        }
        method = [rules[neighbours_of(subject).weighting]]
        if subject.estimator.scale_in_use() != "none":
            method.append(tr("Distances are in scaled units."))
        if len(report.rows) > _MOST_NEIGHBOURS:
            method.append(tr("The nearest {n} are listed.", n=_MOST_NEIGHBOURS))
        method.append(tr("Click a point in the plot, or double-click a neighbour, to turn to it."))
        self.method.setText(" ".join(method))

    def _go_to(self, index: QModelIndex) -> None:
        if self._result is not None and (line := index.row()):
            rows = self._result.report.rows[line - 1 : line].astype(np.int64)
            self.context.viewer.select(stage_rows(self._result.subject, rows))


def _verdict(subject: Subject, report: BallotReport) -> str:
    data, result, n = subject.stage.data, report.result, len(report.rows)
    truth = answer_text(data.target, data.y[report.row])
    if not data.n_classes:
        mean = answer_text(data.target, result[0])
        return tr(
            "{n:# neighbour gives|# neighbours give} {mean}; the row has {truth}.",
            n=n,
            mean=mean,
            truth=truth,
        )
    said = tr(
        "{winner} wins with {share:.0%} of the vote; the row is {truth}.",
        winner=answer_text(data.target, int(result.argmax())),
        share=result.max(),
        truth=truth,
    )
    tied = np.count_nonzero(result == result.max()) > 1
    return f"{said} {tr('A tie goes to the earlier class.')}" if tied else said


def _neighbours(subject: Subject, report: BallotReport) -> Figures:
    """The row itself comes first, to compare them with."""
    data, every = subject.data, subject.stage.data
    features, rows = data.features[:_MOST_FEATURES], report.rows[:_MOST_NEIGHBOURS]

    def cells(values: Vector) -> Iterator[Cell]:
        return (value_text(f, value) for f, value in zip(features, values.tolist(), strict=False))

    truth = answer_text(data.target, every.y[report.row])
    name = tr("Row {n:,}", n=subject.row_number(report.row))
    lines: list[tuple[Cell, ...]] = [(name, truth, None, None, *cells(every.X[report.row]))]
    for i, place in enumerate(rows):
        name = tr("Row {n:,}", n=report.numbers[i])
        answer = answer_text(data.target, data.y[place])
        name = tr("Itself") if place == report.own_place else name
        values = cells(data.X[place, :_MOST_FEATURES])
        lines.append((name, answer, report.distances[i], report.weights[i], *values))
    answers = [every.y[report.row], *data.y[rows]] if data.n_classes else []
    return Figures(
        ("", data.target.name, tr("Distance"), tr("Weight"), *(f.name for f in features)),
        lines,
        {2: decimals_for(report.distances.max()), 3: decimals_for(report.weights.max())},
        {3: report.weights.max()},
        (0,),
        {line: class_colour(answer) for line, answer in enumerate(answers)},
        stretch=3,
        flush_right=range(2 if data.n_classes else 1, 4 + len(features)),
    )


def _votes(subject: Subject, report: BallotReport) -> Figures:
    data, weights = subject.data, report.weights
    answers, total = data.y[report.rows], weights.sum()
    if not data.n_classes:
        sums = [
            (tr("Sum of weight × value"), weights @ answers),
            (tr("Sum of weights"), total),
            (tr("Weighted mean"), report.result[0]),
        ]
        return Figures(("", data.target.name), sums, strong=(2,))
    counts = np.bincount(answers, minlength=data.n_classes)
    voted = [c for c in np.argsort(-report.result, kind="stable").tolist() if counts[c]]
    shares = report.result
    return Figures(
        (data.target.name, tr("Votes"), tr("Weight"), tr("Share")),
        [(str(data.target.classes[c]), counts[c], shares[c] * total, shares[c]) for c in voted],
        {2: decimals_for(total), 3: ".1%"},
        {3: 1},
        (0,),
        {line: class_colour(c) for line, c in enumerate(voted)},
        stretch=3,
    )
