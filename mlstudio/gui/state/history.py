"""The runs on the open table."""

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from PySide6.QtCore import QObject, Qt, QTimer, Signal
from PySide6.QtGui import QGuiApplication

from mlstudio.data.chosen import not_chosen
from mlstudio.data.table import Table
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import tr
from mlstudio.workflow.hindsight import Hindsight, hindsight_of
from mlstudio.workflow.history import RunRecord, columns_of, has_same_cells, within_limits
from mlstudio.workflow.stage import Staging

_SETTLE_MS = 700


class History(QObject):
    """A run that was only passed through, on the way along a slider, gives its place to the next.

    Running the same settings again renews their record. Another table empties the history, so
    whoever brings records along calls :meth:`load` after the table is open.
    """

    changed = Signal()

    def __init__(self, document: Document, setup: Setup, trainer: Trainer) -> None:
        super().__init__(document)
        self._document, self._setup, self._trainer = document, setup, trainer
        self.records: tuple[RunRecord, ...] = ()
        """The oldest first."""
        self.current: int | None = None
        """The number of the run that was scored last."""
        self._table: Table | None = None
        self._step: frozenset[str] = frozenset()
        """What was changed to get to the current run, if that made a new record."""
        self._passed = False
        self._settling = QTimer(self, singleShot=True, interval=_SETTLE_MS)
        self._settling.timeout.connect(self._settle)
        document.opened.connect(lambda: self.load(()))
        document.changed.connect(self._table_changed)
        setup.changed.connect(self._settings_changed)
        setup.marked.connect(self._marks_changed)
        trainer.scored.connect(self._scored)

    def load(self, records: Iterable[RunRecord]) -> None:
        """Take these records, which belong to the table that is open, in place of all others."""
        self._table, self.current, self._step = self._document.table, None, frozenset()
        self._set(records)
        for record in self.records:
            tuned = record.honest_score is not None or not record.not_chosen
            if record.optimistic and tuned and self._table is not None:
                self._setup.mark(Hindsight.of_record(record, self._table))

    def find(self, number: int | None) -> RunRecord | None:
        return next((record for record in self.records if record.number == number), None)

    def latest(self) -> dict[str, RunRecord]:
        """The newest run of each algorithm on the present cells and target, the oldest first."""
        target = columns_of(self._table)[0] if self._table else None
        fitting = [r for r in self.records if r.target == target and not r.outdated]
        fitting.sort(key=lambda record: record.number == self.current)
        newest = {record.estimator.key: record for record in fitting}
        return dict(sorted(newest.items(), key=lambda entry: entry[1].number))

    def add(self, record: RunRecord) -> None:
        record, former = self._with_hindsight(record), self.find(self.current)
        step = record.differences(former) if former else frozenset()
        passed = self._passed and len(step) == 1 and step == self._step
        is_setting = step <= record.estimator.get_params().keys()
        records = [
            r for r in self.records if not (r is former and passed and is_setting and not r.is_kept)
        ]
        same = (r for r in records if not (r.outdated and r.is_kept) and not r.differences(record))
        if twin := next(same, None):
            records.remove(twin)
            record = replace(record, number=twin.number, name=twin.name, pinned=twin.pinned)
        else:
            record = replace(record, number=max((r.number for r in records), default=0) + 1)
        self.current, self._step, self._passed = record.number, frozenset() if twin else step, False
        self._settling.start()
        self._set([*records, record])

    def pin(self, number: int, pinned: bool) -> None:
        self._amend(number, pinned=pinned)

    def rename(self, number: int, name: str) -> None:
        self._amend(number, name=name.strip())

    def remove(self, number: int) -> None:
        self._set(record for record in self.records if record.number != number)

    def restore(self, record: RunRecord) -> None:
        """Go back to a run's columns, algorithm, settings and seed."""
        table, self._step = self._document.table, frozenset()
        assert table is not None
        same_problem = record.estimator.problem in ("clustering", table.problem)
        if columns_of(table) != (record.target, record.features) or not same_problem:
            self._document.edit(tr("Restore a run"), record.columns_restored)
        if self._setup.hold_out != record.hold_out:
            self._setup.set_hold_out(record.hold_out)
        self._setup.adopt(record.estimator)

    def _scored(self, staging: Staging) -> None:
        frame, headline = self._trainer.frame, self._trainer.headline
        if frame is None or headline is None or headline.score is None or self._table is None:
            return
        target, features = columns_of(staging.table)
        self.add(
            RunRecord(
                estimator=frame.estimator,
                target=target,
                features=features,
                hold_out=staging.hold_out,
                score=headline.score,
                baseline=headline.baseline,
                optimistic=staging.is_optimistic,
                not_chosen=not_chosen(staging.table) if staging.is_optimistic else (),
                seconds=frame.seconds,
                outdated=not has_same_cells(staging.table, self._table),
                model=frame.moments[-1].model,
            )
        )

    def _with_hindsight(self, record: RunRecord) -> RunRecord:
        table = self._table
        mark = (
            None if table is None else hindsight_of(self._setup.hindsight, record.estimator, table)
        )
        if mark is None or table is None:
            return record
        return replace(record, optimistic=True, honest_score=mark.score_on(table))

    def _marks_changed(self) -> None:
        """A search may get its own score after its winner was taken."""
        if record := self.find(self.current):
            self._set(self._with_hindsight(r) if r is record else r for r in self.records)

    def _amend(self, number: int, **changes: Any) -> None:
        self._set(replace(r, **changes) if r.number == number else r for r in self.records)

    def _set(self, records: Iterable[RunRecord]) -> None:
        self.records = within_limits(list(records))
        self.changed.emit()

    def _table_changed(self) -> None:
        before, self._table = self._table, self._document.table
        if before and self._table and not has_same_cells(before, self._table):
            self._set(replace(record, outdated=True) for record in self.records)
        else:
            self.changed.emit()

    def _settings_changed(self) -> None:
        self._passed = self._passed or self._settling.isActive()

    def _settle(self) -> None:
        """A handle that is held still is not at rest yet."""
        if QGuiApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._settling.start()
