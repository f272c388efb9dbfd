"""The list of runs, to pin, name and restore."""

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLineEdit, QWidget

from mlstudio.gui.explain.figures import Cell, Figures
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.search.controls import Listing
from mlstudio.gui.state.history import History
from mlstudio.gui.text import score_text, tr
from mlstudio.gui.widgets import STRETCH, button, column, row
from mlstudio.workflow.history import RunRecord
from mlstudio.workflow.search.race import duration
from mlstudio.workflow.search.search_space import changes_text

_LONGEST_NAME = 80


def name_of(record: RunRecord) -> str:
    return record.name or tr("Run {n}", n=record.number)


class HistoryView(QWidget):
    """Pinned runs come first, then the newest. Enter or a double click restores one."""

    def __init__(self, history: History) -> None:
        super().__init__()
        self._history = history
        self._picked: int | None = None
        self.table = Listing(tr("Run history"), self._pick)
        self.table.activated.connect(self._restore)
        self.name = QLineEdit(placeholderText=tr("Name this run"), maxLength=_LONGEST_NAME)
        self.name.setAccessibleName(tr("Name of the run"))
        self.name.setFixedWidth(240)
        self.name.textEdited.connect(self._rename)
        self.pin_button = button(tr("Pin"), self._pin)
        self.pin_button.setCheckable(True)
        self.remove_button = button(tr("Remove"), self._remove)
        self.restore_button = button(tr("Restore"), self._restore)
        self._tools = self.name, self.pin_button, self.remove_button, self.restore_button
        self.setLayout(column((self.table, 1), row(*self._tools[:3], STRETCH, self.restore_button)))
        history.changed.connect(self._refresh)

    @property
    def record(self) -> RunRecord | None:
        history = self._history
        return history.find(self._picked) or history.find(history.current)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _pick(self, number: int) -> None:
        self._picked = number
        self._show_tools()

    def _rename(self, name: str) -> None:
        if record := self.record:
            self._picked = record.number
            self._history.rename(record.number, name)

    def _pin(self) -> None:
        if record := self.record:
            self._history.pin(record.number, not record.pinned)

    def _remove(self) -> None:
        if record := self.record:
            self._history.remove(record.number)

    def _restore(self) -> None:
        if record := self.record:
            self._history.restore(record)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        records = sorted(self._history.records, key=lambda r: (r.pinned, r.number), reverse=True)
        titles = [tr("Run"), tr("Algorithm"), tr("Score"), tr("Fit time"), tr("Seed")]
        figures = Figures(
            [*titles, tr("Columns"), tr("Settings")],
            [_cells(record) for record in records],
            strong=[i for i, r in enumerate(records) if r.number == self._history.current],
            colours={i: SECOND_COLOUR for i, record in enumerate(records) if record.pinned},
            stretch=6,
        )
        picked = self.record.number if self.record else None
        self.table.show_things([record.number for record in records], figures, picked)
        self._show_tools()

    def _show_tools(self) -> None:
        record = self.record
        for tool in self._tools:
            tool.setEnabled(record is not None)
        self.pin_button.setChecked(record is not None and record.pinned)
        if self.name.text().strip() != (name := record.name if record else ""):
            self.name.setText(name)


def _cells(record: RunRecord) -> list[Cell]:
    estimator = record.estimator
    score = score_text(record.score, estimator.problem)
    if record.optimistic and record.honest_score is not None:
        honest = score_text(record.honest_score, estimator.problem)
        score = tr("{score}, optimistic; unseen {honest}", score=score, honest=honest)
    elif record.optimistic:
        score = tr("{score}, optimistic", score=score)
    if record.outdated:
        score = tr("{score} (earlier rows)", score=score)
    columns = tr("{n:# feature|# features}", n=len(record.features))
    if record.target is not None and estimator.problem != "clustering":
        columns = tr("{target:.24} from {features}", target=record.target, features=columns)
    return [
        name_of(record),
        tr(estimator.title),
        score,
        duration(record.seconds),
        str(estimator.random_state),
        columns,
        changes_text(estimator) or tr("Defaults"),
    ]
