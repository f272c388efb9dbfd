"""A file of new rows with their predictions, to sort, look through and save."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QModelIndex, Qt, QTimer, Signal
from PySide6.QtGui import QKeySequence, QShortcut
from PySide6.QtWidgets import QMenu, QStackedWidget, QWidget

from mlstudio.core.messages import listing
from mlstudio.data.arranging import Arrangement, Query, arranged
from mlstudio.data.table import Table
from mlstudio.gui.data.grid import Grid
from mlstudio.gui.data.import_dialog import ImportDialog
from mlstudio.gui.file_dialogs import ask_for_table, ask_where_to_save
from mlstudio.gui.panels.banner import Banner
from mlstudio.gui.predict.predictor import Predictor
from mlstudio.gui.state.sources import Import
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, ShortLabel, button, column, frame, label, row, scrolling
from mlstudio.gui.worker import Worker

_POLL_MS = 150
_NO_ROWS = Table(())
_TALLEST_NOTICES = 72


class RowsPage(QWidget):
    row_wanted = Signal(object)
    """A raw row, to try changes on."""

    def __init__(self, predictor: Predictor) -> None:
        super().__init__()
        self._predictor, self._sorter = predictor, Worker(self, "sort-predictions")
        self._table, self._query = _NO_ROWS, Query()
        self.grid = Grid(tr("New rows and their predictions"))
        self.grid.header.setSectionsClickable(True)
        self.grid.header.sectionClicked.connect(self._sort)
        self.grid.doubleClicked.connect(self._try_row)
        for key, action in (
            ("Return", lambda: self._try_row(self.grid.currentIndex())),
            ("Alt+Down", lambda: self._sort(self.grid.currentIndex().column())),
        ):
            shortcut = QShortcut(QKeySequence(key), self.grid, action)
            shortcut.setContext(Qt.ShortcutContext.WidgetShortcut)
        self.open_button = button(tr("Open new rows…"), self.browse)
        self.options_button = button(tr("Import options…"), self.change_options)
        self.save_button = button(tr("Save the predictions") + "   ")
        self.save_menu = QMenu(self)
        for text, kind, suffix in (
            (tr("As CSV…"), tr("CSV table"), ".csv"),
            (tr("As an Excel workbook…"), tr("Excel workbook"), ".xlsx"),
            (tr("As Parquet…"), tr("Parquet table"), ".parquet"),
        ):
            self.save_menu.addAction(text, partial(self._save, kind, suffix))
        self.save_button.setMenu(self.save_menu)
        self.status, self.notices = ShortLabel(role="muted"), label(role="note", wrap=True)
        self.title, self.message = label(role="title"), label(wrap=True)
        self._lay_out()
        self.progress = Banner(self, top=-24, closable=False)
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._show_progress)
        self._workers = predictor.saver, predictor.reader, predictor.worker
        for worker in self._workers:
            worker.busy_changed.connect(self._watch)
        predictor.changed.connect(self._refresh)
        self._refresh()

    def _lay_out(self) -> None:
        for line in (self.title, self.message):
            line.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._pages = QStackedWidget()
        words = column(STRETCH, self.title, self.message, STRETCH, margin=(90, 12, 90, 40))
        self._pages.addWidget(frame(words))
        self._pages.addWidget(self.grid)
        tools = self.open_button, self.options_button, 4, (self.status, 1), self.save_button
        top = row(*tools, margin=(12, 9, 12, 9), spacing=6)
        card = column(top, frame(role="rule"), (self._pages, 1), spacing=0, margin=(0, 0, 0, 5))
        notices = scrolling(column(self.notices, STRETCH, spacing=0))
        notices.setAccessibleName(tr("Notices"))
        notices.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self._remarks = frame(column(notices, margin=(12, 8, 6, 8)), "info")
        self.setLayout(column((frame(card, "card"), 1), self._remarks))

    def browse(self) -> None:
        ask_for_table(self, tr("Open new rows"), lambda path: self._predictor.open(Import(path)))

    def change_options(self) -> None:
        if (source := self._predictor.source) is not None:
            dialog = ImportDialog(source, self.window())
            dialog.chosen.connect(self._predictor.open)
            dialog.open()

    def _name(self) -> str:
        source = self._predictor.source
        return source.content.name if source and isinstance(source.content, Path) else tr("Pasted")

    def _save(self, kind: str, suffix: str) -> None:
        if (result := self._predictor.result) is not None:
            name = f"{Path(self._name()).stem}-predicted{suffix}"
            write = partial(self._predictor.save, result)
            ask_where_to_save(self, tr("Save the predictions"), kind, name, write)

    def _refresh(self) -> None:
        predictor = self._predictor
        table = predictor.result.table if predictor.result else _NO_ROWS
        self.options_button.setEnabled(predictor.source is not None)
        self.save_button.setEnabled(predictor.is_current)
        self.grid.setEnabled(predictor.is_current)
        self._pages.setCurrentIndex(int(predictor.result is not None))
        for line, text in zip((self.title, self.message), self._words(), strict=True):
            line.setText(text)
        status = tr(
            "{name}: {n:# row|# rows}. Double-click one to try changes on it.",
            name=self._name(),
            n=len(table),
        )
        if not predictor.is_current:
            status = self._name() if predictor.source else ""
        self.status.setText(status)
        self.notices.setText("\n".join(map(say, table.notices)))
        height = self.notices.heightForWidth(self._pages.width() - 40)
        self._remarks.setFixedHeight(20 + min(_TALLEST_NOTICES, max(0, height)))
        self._remarks.setVisible(bool(table.notices))
        if table is not self._table:
            self._table = table
            self._arrange(self._query if (self._query.sort or "") in table else Query())

    def _words(self) -> tuple[str, str]:
        model, source, error = self._predictor.model, self._predictor.source, self._predictor.error
        if error is not None:
            return tr("These rows cannot be predicted"), say(error)
        if model is None or source is not None:
            return "", tr("Waiting for the model…") if model is None else tr("Reading…")
        names = listing((feature.name for feature in model.features), most=12)
        text = tr("They need the columns {names}, in any order. Others are kept.", names=names)
        return tr("Drop or paste new rows here"), text

    def _sort(self, section: int) -> None:
        """Ascending, then descending, then as in the file."""
        if 0 <= section < len(self._table.columns):
            name, query = self._table.columns[section].name, self._query
            again = name == query.sort
            self._arrange(Query() if again and query.descending else Query("", name, again))

    def _arrange(self, query: Query) -> None:
        self._query, table = query, self._table
        self._sorter.cancel()
        if query.is_plain or table is not self.grid.cells.arrangement.table:
            self.grid.show_rows(Arrangement(table, Query()))
        if not query.is_plain:
            work = partial(arranged, table, query)
            self._sorter.call(work, self.grid.show_rows, self._predictor.failed.emit)

    def _try_row(self, index: QModelIndex) -> None:
        if (result := self._predictor.result) is not None and index.isValid():
            self.row_wanted.emit(result.rows.row(self.grid.cells.arrangement.row_at(index.row())))

    def _watch(self) -> None:
        if not any(worker.busy for worker in self._workers):
            self._poll.stop()
            self.progress.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        task = next((w.task for w in self._workers if w.busy and w.task.activity), None)
        if task is not None and task.activity is not None:
            cancel = tr("Cancel"), self._predictor.cancel
            self.progress.working(say(task.activity), task.progress, cancel)
