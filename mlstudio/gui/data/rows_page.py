"""The rows of the table, between their filter and the buttons that act on the selection."""

import numpy as np
from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mlstudio.gui.data.browser import Browser
from mlstudio.gui.data.row_grid import RowGrid
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.widgets import IconButton, ShortLabel, button, column, frame, label, row

_TYPING_MS = 180


class RowsPage(QWidget):
    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self._browser = browser
        self.filter = QLineEdit(clearButtonEnabled=True)
        self.filter.setAccessibleName(tr("Filter"))
        self.filter.setPlaceholderText(tr("Filter: any text, age > 30 and sex = male, missing"))
        self.filter.setToolTip(
            tooltip(
                tr(
                    "Type text to find in any cell, or conditions joined by 'and':\n"
                    "column = value (also != < <= > >= contains)\n"
                    "column is missing, column is not missing\n"
                    "'missing' alone finds rows with a gap, 'excluded' the excluded rows."
                )
            )
        )
        self._typing = QTimer(self, singleShot=True, interval=_TYPING_MS)
        self._typing.timeout.connect(self._apply_filter)
        self.filter.textChanged.connect(lambda: self._typing.start())
        self.filter.returnPressed.connect(self._apply_filter)
        find = QShortcut(QKeySequence.StandardKey.Find, self)
        find.activated.connect(lambda: self.filter.setFocus(Qt.FocusReason.ShortcutFocusReason))
        self.fault = label(role="error", wrap=True)
        self.fault.hide()
        self.selected_only = QCheckBox(tr("Selected only"))
        self.selected_only.clicked.connect(browser.list_selected_only)
        self.grid = RowGrid(browser)
        self.status = ShortLabel(role="muted")
        self.copy_button = IconButton("copy", tr("Copy the selected rows"), browser.copy_selected)
        self.exclude_button = button(tr("Exclude"), browser.exclude_selected)
        self.exclude_button.setToolTip(tooltip(tr("Keep the selected rows out of training.")))
        self.restore_button = button(tr("Restore"), browser.restore_selected)
        self.restore_button.setToolTip(tooltip(tr("Train on the selected rows again.")))
        self.restore_all_button = button(tr("Restore all"), browser.restore_all)
        buttons = (self.exclude_button, self.restore_button, self.restore_all_button)
        top = column(
            row((self.filter, 1), self.selected_only, spacing=12),
            self.fault,
            margin=(12, 0, 12, 8),
            spacing=4,
        )
        bottom = row((self.status, 1), self.copy_button, *buttons, margin=(12, 7, 12, 7), spacing=6)
        rules = frame(role="rule"), frame(role="rule")
        self.setLayout(column(top, rules[0], (self.grid, 1), rules[1], bottom, spacing=0))
        browser.opened.connect(self.filter.clear)
        for signal in (
            browser.rows_changed,
            browser.selection_changed,
            browser.worker.busy_changed,
        ):
            signal.connect(self._refresh)

    def _apply_filter(self) -> None:
        self._typing.stop()
        self._browser.filter(self.filter.text())

    def _refresh(self) -> None:
        browser = self._browser
        table, fault, busy = browser.table, browser.arrangement.fault, browser.worker.busy
        kept, excluded = browser.count_selected()
        self.fault.setText(say(fault) if fault else "")
        self.fault.setVisible(fault is not None)
        self.selected_only.setChecked(browser.query.within is not None)
        self.selected_only.setEnabled(bool(kept + excluded) or self.selected_only.isChecked())
        self.copy_button.setEnabled(bool(kept + excluded))
        self.exclude_button.setEnabled(bool(kept))
        self.restore_button.setEnabled(bool(excluded))
        self.restore_all_button.setEnabled(table.excluded is not None)
        self.status.setText(tr("Arranging the rows…") if busy else self._counts(kept + excluded))
        if not len(table):
            self.grid.placeholder = tr("No rows yet. Paint some on the Model tab.")
        else:
            self.grid.placeholder = "" if busy else tr("No row matches the filter.")
        self.grid.viewport().update()

    def _counts(self, n_selected: int) -> str:
        browser = self._browser
        table, listed, chosen = browser.table, browser.arrangement.listed, browser.selection
        if listed is None:
            parts = [tr("{n:# row|# rows}", n=len(table))]
        else:
            n_listed = len(browser.arrangement)
            parts = [tr("{n:,} of {total:# row|# rows}", n=n_listed, total=len(table))]
        if chosen is not None:
            if hidden := 0 if listed is None else n_selected - np.count_nonzero(chosen & listed):
                parts.append(tr("{n:,} selected ({hidden:,} hidden)", n=n_selected, hidden=hidden))
            else:
                parts.append(tr("{n:,} selected", n=n_selected))
        if table.excluded is not None:
            parts.append(tr("{n:,} excluded", n=np.count_nonzero(table.excluded)))
        return " · ".join(parts)
