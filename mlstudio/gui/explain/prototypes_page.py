"""The page of LVQ's prototypes, with the working of one row's update."""

from collections.abc import Callable, Iterator

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message, msg
from mlstudio.data.schema import Feature
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import RowPicker
from mlstudio.gui.plots.row_card import value_text
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import ShortLabel, button, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.models.codebook import Codebook
from mlstudio.workflow.explain.prototype_report import (
    MOST_ROWS_COUNTED,
    PrototypeReport,
    report_prototypes,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.colours import class_colour

Result = tuple[PrototypeReport, Figures, Figures]


class PrototypesPage(Page[Result]):
    title = "Prototypes"
    follows_row = True
    side_share = 0.42

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._report: PrototypeReport | None = None
        self.meaning, self.table = label(role="muted", wrap=True), FigureTable(tr("Prototypes"))
        self.table.picked.connect(self._light)
        self.all_button = button(tr("Show all"), self._unpick, "chip")
        self.all_button.hide()
        self.setLayout(column(row((self.meaning, 1), self.all_button), (self.table, 1)))
        self.heading, self.row_picker = ShortLabel(role="strong"), RowPicker(context)
        self.story, self.working = label(role="note", wrap=True), FigureTable(tr("Working"))
        top = row((self.heading, 1), self.row_picker)
        self.side = frame(column(top, self.story, (self.working, 1), spacing=5))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Codebook)

    def work(self, subject: Subject) -> Callable[[], Iterator[Result]]:
        def results() -> Iterator[Result]:
            report = report_prototypes(subject)
            yield report, _prototypes(report), _working(report)

        return results

    def show_result(self, result: Result) -> None:
        report, prototypes, working = result
        self._report, met = report, report.encounter
        meaning = [tr("In original units. Pick one to see its cell and the rows that it wins.")]
        if len(report.subject.data) > MOST_ROWS_COUNTED:
            meaning.append(tr("Rows are counted in a sample of {n:,}.", n=MOST_ROWS_COUNTED))
        self.meaning.setText(" ".join(meaning))
        self.table.show_figures(prototypes)
        self.working.show_figures(working)
        self.row_picker.show_row(report.subject)
        self.row_picker.setVisible(met.rate is None)
        name = report.subject.data.target.classes[met.label]
        self.heading.setText(tr("Row {n:,} is '{name}'", n=met.number, name=name))
        self.story.setText(_story(report))
        picked = self.table.selectionModel().selectedRows()
        self._light(picked[0].row() if picked else None)

    def _light(self, prototype: int | None) -> None:
        assert self._report is not None
        light = None if prototype is None else self._report.spotlight(prototype)
        self.context.viewer.set_spotlight(light, self._report.subject.stage)
        self.all_button.setVisible(light is not None)

    def _unpick(self) -> None:
        self.table.clearSelection()
        self._light(None)


def _cell(feature: Feature, value: float) -> Cell:
    return float(value) if feature.kind == "numeric" else value_text(feature, value)


def _prototypes(report: PrototypeReport) -> Figures:
    features, target = report.subject.model.features, report.subject.data.target
    titles: list[str | Message] = [
        msg("Prototype"),
        msg("Rows"),
        msg("Right"),
        *(feature.name for feature in features),
    ]
    rows: list[list[Cell]] = []
    for i, place in enumerate(report.places):
        won = int(report.won[i])
        counts: list[Cell] = [
            f"{i + 1}  {target.classes[report.owners[i]]}",
            won,
            report.right[i] / (won or np.nan),
        ]
        rows.append([*counts, *map(_cell, features, place)])
    colours = dict(enumerate(map(class_colour, report.owners.tolist())))
    return Figures(
        titles, rows, {2: ".0%"}, {1: int(report.won.max())}, colours=colours, stretch=-1
    )


def _working(report: PrototypeReport) -> Figures:
    """The winner's move by column, the largest first; or with no move, the distances."""
    met, model = report.encounter, report.subject.model
    if met.moved is not None:
        inputs = model.encoding.inputs
        farthest = np.argsort(
            -np.abs(met.moved[2] - met.moved[1]) * model.encoding.factor, kind="stable"
        )
        moves = ((inputs[j], met.moved[:, j]) for j in farthest)
        rows = [[feature.name, *(_cell(feature, v) for v in values)] for feature, values in moves]
        return Figures((msg("Feature"), msg("Row x"), msg("Before p"), msg("After")), rows)
    order = sorted(range(len(met.distances)), key=lambda i: (i != met.winner, met.distances[i]))
    rows = [
        [f"{i + 1}  {model.target.classes[report.owners[i]]}", float(met.distances[i])]
        for i in order
    ]
    colours = dict(enumerate(class_colour(int(report.owners[i])) for i in order))
    return Figures((msg("Prototype"), msg("Distance")), rows, strong={0}, colours=colours)


def _story(report: PrototypeReport) -> str:
    met = report.encounter
    agrees = report.owners[met.winner] == met.label
    nearest = tr(
        "Prototype {i} is nearest, at {d:.4g}.", i=met.winner + 1, d=met.distances[met.winner]
    )
    if met.rate is None:
        verdict = tr("The row would attract it.") if agrees else tr("The row would repel it.")
    elif agrees:
        verdict = tr(
            "It is of that class, so it is attracted: p + {rate:.3g} (x − p).", rate=met.rate
        )
    else:
        verdict = tr(
            "It is of another class, so it is repelled: p − {rate:.3g} (x − p).", rate=met.rate
        )
    return f"{nearest} {verdict}"
