"""The page of an ensemble's members: how the error falls as they join, and what each one saw."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox

from mlstudio.algorithms.base import Estimator
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.trees.listings import figures_of
from mlstudio.gui.explain.trees.member_picker import MemberChoice
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.widgets import ShortLabel, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Ensemble
from mlstudio.workflow.explain.learners import member_of
from mlstudio.workflow.explain.member_report import MemberReport, Roster, member_report, roster_of
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.scene import Spotlight
from mlstudio.workflow.stage import Stage


@dataclass(frozen=True, eq=False)
class _Overview:
    roster: Roster
    figures: Figures
    number: int


@dataclass(frozen=True, eq=False)
class _Detail:
    report: MemberReport
    figures: Figures
    spotlight: Spotlight
    stage: Stage


class MembersPage(Page[_Overview | _Detail]):
    title = "Members"
    side_share = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._members = MemberChoice.of(context)
        self._known: tuple[object, Roster, Figures] | None = None
        """Only the page's work touches it."""
        self._detail: _Detail | None = None
        self.summary = ShortLabel(role="muted")
        self.alone = QCheckBox(tr("Plot the member alone"))
        self.alone.setChecked(True)
        self.alone.setToolTip(tooltip(tr("Otherwise the plot shows the whole ensemble.")))
        self.chart = Chart(tr("Error"), pickable=True)
        self.table, self.rows = FigureTable(tr("Members")), FigureTable(tr("The member's rows"))
        self.heading, self.remark = ShortLabel(role="strong"), label(role="note", wrap=True)
        self.side = frame(column(self.heading, self.remark, (self.rows, 1), spacing=3))
        top = row((self.summary, 1), self.alone)
        self.setLayout(column(top, (self.chart, 2), (self.table, 3), spacing=6))
        self.chart.picked.connect(lambda x: self._members.choose(round(x) - 1))
        self.table.picked.connect(self._members.choose)
        self.alone.clicked.connect(self._light)
        self._members.changed.connect(self.outdated)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Ensemble)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Overview | _Detail]]:
        wanted = self._members.wanted(subject)

        def results() -> Iterator[_Overview | _Detail]:
            member = member_of(subject, wanted)
            assert member is not None
            if self._known is None or self._known[0] is not subject.model:
                roster = roster_of(subject)
                self._known = subject.model, roster, figures_of(roster.members, 4, stretch=1)
            yield _Overview(*self._known[1:], member.number)
            report = member_report(subject, member)
            yield _Detail(
                report, figures_of(report.rows, 4, stretch=2), member.spotlight, subject.stage
            )

        return results

    def show_result(self, result: _Overview | _Detail) -> None:
        if isinstance(result, _Overview):
            self._show_overview(result)
            return
        self.heading.setText(say(result.report.heading))
        self.remark.setText(say(result.report.summary))
        self.rows.show_figures(result.figures)
        self._detail = result
        self._light()

    def _show_overview(self, overview: _Overview) -> None:
        roster = overview.roster
        self.summary.setText(say(roster.summary))
        self.chart.setVisible(bool(roster.curves))
        self.chart.title.setText(say(roster.measure))
        self.chart.plot.y_axis.percent = roster.is_rate
        lines = [
            Line(np.arange(len(ys)) + 1, ys, say(name) if len(roster.curves) > 1 else "", colour)
            for (name, ys), colour in zip(roster.curves, (None, SECOND_COLOUR), strict=False)
        ]
        self.chart.show_lines(lines, marker=overview.number + 1)
        with QSignalBlocker(self.table):
            self.table.show_figures(overview.figures)
            self.table.selectRow(overview.number)

    def _light(self) -> None:
        if detail := self._detail:
            spotlight = detail.spotlight if self.alone.isChecked() else None
            self.context.viewer.set_spotlight(spotlight, detail.stage)
