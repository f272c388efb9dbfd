"""The state of the Data tab: the filter, the order of the rows and the column in focus."""

from dataclasses import replace
from typing import Any

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QGuiApplication

from mlstudio.core.messages import Message
from mlstudio.data.arranging import Arrangement, Query, arranged, tab_separated, with_excluded
from mlstudio.data.table import Column, Table
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import tr
from mlstudio.gui.worker import Worker
from mlstudio.kernels.arrays import Bools

NO_TABLE = Table(())


class Browser(QObject):
    """It follows the document only while it is active, and catches up when it becomes so."""

    table: Table
    query: Query
    selection: Bools | None
    _column: str
    _counted: tuple[Bools, Bools | None, tuple[int, int]] | None

    opened = Signal()
    table_changed = Signal()
    rows_changed = Signal()
    selection_changed = Signal()
    column_changed = Signal()

    def __init__(self, parent: QObject, document: Document) -> None:
        super().__init__(parent)
        self.document = document
        self.worker, self._copier = Worker(self, "rows"), Worker(self, "copy")
        self._active = False
        self._start_over()
        document.opened.connect(self._open)
        document.changed.connect(self._follow)
        document.selection_changed.connect(self._follow)

    @property
    def column(self) -> Column | None:
        if self._column in self.table:
            return self.table.column(self._column)
        return next(iter(self.table.features or self.table.columns), None)

    def set_active(self, active: bool) -> None:
        self._active = active
        if active:
            self._follow()
            if self._answered is not self.arrangement:
                self._arrange()
        else:
            self.worker.cancel()

    def focus_on(self, name: str) -> None:
        if name != self._column:
            self._column = name
            self.column_changed.emit()

    def filter(self, text: str) -> None:
        if text.strip() != self.query.text:
            self._ask(text=text.strip())

    def sort(self, name: str | None, descending: bool = False) -> None:
        self._ask(sort=name, descending=descending)

    def cycle_sort(self, name: str) -> None:
        """Ascending, then descending, then as in the file."""
        if name != self.query.sort:
            self.sort(name)
        else:
            self.sort(None if self.query.descending else name, not self.query.descending)

    def list_selected_only(self, only: bool) -> None:
        """Selecting among these rows does not narrow them further."""
        self._ask(within=self.selection if only else None)

    def select(self, rows: Bools | None) -> None:
        self.selection = rows if rows is not None and rows.any() else None
        self.document.select(self.selection)
        self.selection_changed.emit()

    def exclude_selected(self) -> None:
        if self.count_selected()[0]:
            self._mark(tr("Exclude rows"), self.selection, True)

    def restore_selected(self) -> None:
        if self.count_selected()[1]:
            self._mark(tr("Restore rows"), self.selection, False)

    def restore_all(self) -> None:
        self._mark(tr("Restore all rows"), self.table.excluded, False)

    def count_selected(self) -> tuple[int, int]:
        """How many of the selected rows are in training, and how many are excluded."""
        chosen, excluded = self.selection, self.table.excluded
        if chosen is None:
            return 0, 0
        if (
            self._counted is None
            or chosen is not self._counted[0]
            or excluded is not self._counted[1]
        ):
            out = 0 if excluded is None else int(np.count_nonzero(chosen & excluded))
            self._counted = chosen, excluded, (int(np.count_nonzero(chosen)) - out, out)
        return self._counted[2]

    def copy_selected(self) -> None:
        arrangement, chosen = self.arrangement, self.selection
        if chosen is not None:
            put = QGuiApplication.clipboard().setText
            self._copier.call(lambda: tab_separated(arrangement, chosen), put, self.refuse)

    def refuse(self, message: Message) -> None:
        self.document.failed.emit(message, None)

    def _mark(self, text: str, rows: Bools | None, excluded: bool) -> None:
        if rows is not None:
            self.document.edit(text, lambda table: with_excluded(table, rows, excluded))

    def _start_over(self) -> None:
        self.table, self.query, self._column = NO_TABLE, Query(), ""
        self.selection = self._counted = None
        self.arrangement = self._answered = Arrangement(NO_TABLE, self.query)

    def _open(self) -> None:
        """Even a hidden tab lets go of the former table."""
        self.worker.cancel()
        if self.table is not NO_TABLE:
            self._start_over()
            self.opened.emit()
            self.rows_changed.emit()

    def _follow(self) -> None:
        table, selection = self.document.table, self.document.selection
        if not self._active or table is None:
            return
        if selection is not None and len(selection) != len(table):
            selection = None  # It was made in a picture of an earlier table.
        before, reselected = self.table, selection is not self.selection
        self.table, self.selection = table, selection
        narrowed = self.query.within is not None and (reselected or len(table) != len(before))
        if narrowed:
            self.query = replace(self.query, within=selection)
        if self.query.sort is not None and self.query.sort not in table:
            self.query = replace(self.query, sort=None)
        if table is not before or narrowed:
            self._arrange()
        if table is not before:
            self.table_changed.emit()
            self.column_changed.emit()
        if reselected:
            self.selection_changed.emit()

    def _ask(self, **changes: Any) -> None:
        self.query = replace(self.query, **changes)
        self._arrange()

    def _arrange(self) -> None:
        """Until the answer comes, the rows stay where they are, if they still exist."""
        table, query, earlier = self.table, self.query, self._answered
        if query.is_plain:
            self.worker.cancel()
            self._show(Arrangement(table, query))
            return
        if len(table) == len(self.arrangement.table):
            self.arrangement = replace(self.arrangement, table=table)
        else:
            self.arrangement = Arrangement(table, query, np.empty(0, np.int64))
        self.worker.call(lambda: arranged(table, query, earlier), self._show, self.refuse)
        self.rows_changed.emit()

    def _show(self, arrangement: Arrangement) -> None:
        self.arrangement = self._answered = arrangement
        self.rows_changed.emit()
