"""The import dialog: how a file is read, beside a live preview of the result."""

from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSize, Qt, Signal
from PySide6.QtGui import QFontDatabase
from PySide6.QtWidgets import QButtonGroup, QDialog, QPlainTextEdit, QStackedWidget, QWidget

from mlstudio.core.messages import Message
from mlstudio.data.arranging import Arrangement, Query
from mlstudio.data.options import ImportOptions
from mlstudio.data.reading import Preview, preview
from mlstudio.data.table import Table
from mlstudio.gui.data.grid import Grid
from mlstudio.gui.data.import_form import ImportForm
from mlstudio.gui.state.sources import Import
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, ShortLabel, button, column, frame, label, row, scrolling
from mlstudio.gui.worker import Worker

_ROWS = 100
_LONGEST_LINE = 400


class ImportDialog(QDialog):
    """It deletes itself once it is closed and its thread has ended."""

    chosen = Signal(object)

    def __init__(self, source: Import, parent: QWidget, *, drops_edits: bool = False) -> None:
        super().__init__(parent)
        self.setWindowTitle(tr("Import options"))
        self.resize(QSize(980, 600).boundedTo(parent.size() - QSize(40, 40)))
        self._source = source
        self._table: Table | None = None
        self._finished = False
        self._worker = Worker(self, "preview")
        self._worker.busy_changed.connect(self._leave_when_idle)
        self.form = ImportForm(source.options)
        self.form.changed.connect(self._read)
        self.grid = Grid(tr("Preview of the table"), with_roles=False)
        self.text = QPlainTextEdit(readOnly=True, tabChangesFocus=True)
        self.text.setAccessibleName(tr("First lines of the file"))
        self.text.setLineWrapMode(QPlainTextEdit.LineWrapMode.NoWrap)
        self.text.setFrameShape(QPlainTextEdit.Shape.NoFrame)
        self.text.setFont(QFontDatabase.systemFont(QFontDatabase.SystemFont.FixedFont))
        self._pages, self.page_buttons = QStackedWidget(), QButtonGroup(self)
        self.table_button = button(tr("Table"), role="chip")
        self.text_button = button(tr("Text of the file"), role="chip")
        for choice, page in ((self.table_button, self.grid), (self.text_button, self.text)):
            choice.setCheckable(True)
            self.page_buttons.addButton(choice, self._pages.addWidget(page))
        self.page_buttons.idToggled.connect(
            lambda: self._pages.setCurrentIndex(self.page_buttons.checkedId())
        )
        self.table_button.setChecked(True)
        self.status = ShortLabel(role="muted")
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self.error, self.notices = label(wrap=True), label(role="note", wrap=True)
        self.open_button = button(tr("Open"), self.accept, "primary")
        self.cancel_button = button(tr("Cancel"), self.reject)
        for other in (self.table_button, self.text_button, self.cancel_button):
            other.setAutoDefault(False)
        self.open_button.setDefault(True)
        self._lay_out(drops_edits)
        self._read()

    def _lay_out(self, drops_edits: bool) -> None:
        content = self._source.content
        name = ShortLabel(content.name if isinstance(content, Path) else tr("Pasted"), "title")
        side = frame(column(name, (self.form, 1), spacing=12, margin=16), "sidebar")
        side.setFixedWidth(310)
        self._alarm = frame(column(self.error, margin=(12, 8, 12, 8)), "alarm")
        notices = scrolling(column(self.notices, STRETCH, spacing=0))
        notices.setAccessibleName(tr("Notices"))
        notices.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._remarks = frame(column(notices, margin=(12, 8, 6, 8)), "card")
        self._alarm.hide()
        self._remarks.hide()
        top = row(
            self.table_button, self.text_button, (self.status, 1), spacing=5, margin=(12, 9, 12, 8)
        )
        card = frame(
            column(top, frame(role="rule"), (self._pages, 1), spacing=0, margin=(0, 0, 0, 5)),
            "card",
        )
        warning = tr("Opening again drops your edits of this table.") if drops_edits else ""
        self.warning = ShortLabel(warning, "error")
        bottom = row((self.warning, 1), self.cancel_button, self.open_button)
        main = column(self._alarm, (card, 1), self._remarks, bottom, margin=12)
        self.setLayout(row(side, (main, 1), spacing=0))

    def _read(self) -> None:
        content, options = self._source.content, self.form.options
        self.status.setText(tr("Reading…"))
        self._table = None
        self.open_button.setEnabled(True)
        self._worker.call(lambda: preview(content, options, _ROWS), self._show, self._fail)
        self._worker.then(lambda: _guesses(content, options), self.form.show_guesses, self._fail)

    def _fail(self, message: Message) -> None:
        self._show(
            Preview(None, self.form.options, frozenset(vars(ImportOptions())), error=message)
        )

    def _show(self, result: Preview) -> None:
        self._table, had_failed = result.table, not self._alarm.isHidden()
        table = Table(()) if result.table is None else result.table
        self.form.show_preview(result)
        self.grid.show_rows(Arrangement(table, Query()))
        digits = len(str(len(result.lines)))
        lines = (line[:_LONGEST_LINE].rstrip("\r\n") for line in result.lines)
        self.text.setPlainText("\n".join(f"{n:>{digits}} │ {t}" for n, t in enumerate(lines, 1)))
        self.error.setText(say(result.error) if result.error else "")
        self._alarm.setVisible(result.error is not None)
        self.notices.setText("\n".join(map(say, table.notices)))
        self._remarks.setFixedHeight(
            20 + min(90, self.notices.heightForWidth(self._pages.width() - 40))
        )
        self._remarks.setVisible(bool(table.notices))
        self.open_button.setEnabled(result.error is None)
        self.text_button.setVisible(bool(result.lines))
        self.grid.placeholder = tr("Nothing to show.")
        if result.error and result.lines:
            self.text_button.setChecked(True)
        elif had_failed or not result.lines:
            self.table_button.setChecked(True)
        shape = {"c": len(table.columns), "r": len(table)}
        if len(table) < _ROWS:
            size = tr("{r:# row|# rows}, {c:# column|# columns}", **shape)
        else:
            size = tr("The first {r:,} rows, {c:# column|# columns}", **shape)
        self.status.setText("" if result.error else size)

    def done(self, result: int) -> None:
        super().done(result)
        if self._finished:
            return
        self._finished = True
        self._worker.cancel()
        if result == QDialog.DialogCode.Accepted:
            self.chosen.emit(Import(self._source.content, self.form.options, self._roles()))
        self._leave_when_idle()

    def _roles(self) -> dict[str, Any]:
        """What the command line said of columns, as far as these columns still exist."""
        roles, table = self._source.roles, self._table
        if table is None or not roles:
            return roles
        return {
            "target": roles.get("target") if roles.get("target", "") in table else None,
            "ignore": [name for name in roles.get("ignore") or () if name in table],
            "kinds": {name: k for name, k in (roles.get("kinds") or {}).items() if name in table},
        }

    def _leave_when_idle(self) -> None:
        """Waiting for the thread at once could hold up the window: a workbook is read whole."""
        if self._finished and not self._worker.busy:
            self._worker.close()
            self.deleteLater()


def _guesses(content: Path | str, options: ImportOptions) -> Iterator[dict[str, Any]]:
    """For each option that is given, what would be guessed without it."""
    for name, value in vars(options).items():
        if value is not None:
            unset: dict[str, Any] = {name: None}
            yield {name: getattr(preview(content, replace(options, **unset), 1).options, name)}
