"""A number box for the row that a page works through. A click in the plot does the same."""

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from mlstudio.gui.explain.page import Context
from mlstudio.gui.text import tooltip, tr
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.explain.subject import Subject


def stage_rows(subject: Subject, training_rows: Longs) -> Longs:
    """Training rows as rows of the stage, which also has those that are held out."""
    own, every = subject.data.table_rows, subject.stage.data.table_rows
    if subject.data is subject.stage.data or own is None or subject.stage.test is None:
        return training_rows
    return own[training_rows] if every is None else every.searchsorted(own[training_rows])


class RowPicker(QSpinBox):
    """It counts as the table does, and steps over the rows that training leaves out."""

    def __init__(self, context: Context) -> None:
        super().__init__(minimum=1, prefix=tr("Row") + " ")
        self.setKeyboardTracking(False)
        self._viewer = context.viewer
        self._subject: Subject | None = None
        self.setAccessibleName(tr("Row"))
        self.setToolTip(tooltip(tr("Type a row's number, or click the row in the plot.")))
        self.setMinimumWidth(110)
        self.valueChanged.connect(self._select)

    def show_row(self, subject: Subject) -> None:
        self._subject = subject
        with QSignalBlocker(self):
            self.setMaximum(subject.row_number(len(subject.stage.data) - 1))
            if (number := subject.row_number(subject.row or 0)) != self.value():
                self.setValue(number)

    def _select(self, number: int) -> None:
        if (subject := self._subject) is None:
            return
        row, rows = number - 1, subject.stage.data.table_rows
        if rows is not None:
            rising = number > subject.row_number(subject.row or 0)
            row = int(rows.searchsorted(row) if rising else rows.searchsorted(row, "right") - 1)
        self._viewer.select(np.array([max(row, 0)]))
        if max(row, 0) == (subject.row or 0):
            self.show_row(subject)
