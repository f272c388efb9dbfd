"""The table of the Data tab, where rows are sorted, selected, copied and excluded."""

from functools import partial

from PySide6.QtCore import QModelIndex, Qt
from PySide6.QtGui import (
    QContextMenuEvent,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QMouseEvent,
    QShowEvent,
)
from PySide6.QtWidgets import QMenu

from mlstudio.gui.data.browser import Browser
from mlstudio.gui.data.grid import Grid
from mlstudio.gui.text import tr
from mlstudio.kernels.arrays import Bools

_Key, _Modifier = Qt.Key, Qt.KeyboardModifier
_UP_AND_DOWN = (_Key.Key_Up, _Key.Key_Down, _Key.Key_PageUp, _Key.Key_PageDown)


class RowGrid(Grid):
    """Selects as any list does: Shift for a range, Ctrl to add or take away."""

    def __init__(self, browser: Browser) -> None:
        super().__init__(tr("Rows of the table"))
        self.setAccessibleDescription(
            tr("Enter sorts by the column, Delete excludes the selection, Insert restores it.")
        )
        self._browser = browser
        self._anchor = 0
        self._base: Bools | None = None
        """What was selected before the range that starts at the anchor."""
        self._adding = True
        self.header.setSectionsClickable(True)
        self.header.sectionClicked.connect(self._sort_by)
        self.verticalHeader().setSectionsClickable(True)
        self.verticalHeader().sectionPressed.connect(
            lambda position: self._pick(position, QGuiApplication.keyboardModifiers())
        )
        self.verticalHeader().sectionEntered.connect(self._extend)
        self.selectionModel().currentColumnChanged.connect(self._follow_cursor)
        browser.opened.connect(lambda: self.horizontalScrollBar().setValue(0))
        browser.rows_changed.connect(self._show_rows)
        browser.selection_changed.connect(self._show_selection)
        browser.column_changed.connect(self._show_column)

    def showEvent(self, event: QShowEvent) -> None:
        super().showEvent(event)
        if (section := self._section()) >= 0:
            self.reveal(section)

    def _show_rows(self) -> None:
        before, after = self.cells.arrangement, self._browser.arrangement
        self.show_rows(after, self._browser.selection)
        resized = (len(after), len(after.table)) != (len(before), len(before.table))
        if resized or after.query is not before.query:
            self._anchor, self._base, self._adding = 0, None, True
            self.verticalScrollBar().setValue(0)
            self.go_to(0, self._section())

    def _show_selection(self) -> None:
        self.cells.selection = self._browser.selection
        self.viewport().update()
        self.verticalHeader().viewport().update()

    def _show_column(self) -> None:
        column = self._browser.column
        self.header.marked = column.name if column else None
        self.header.viewport().update()
        self.go_to(max(0, self.currentIndex().row()), self._section())

    def _section(self) -> int:
        column = self._browser.column
        return self._browser.table.columns.index(column) if column else -1

    def _name(self, section: int) -> str:
        return self.cells.arrangement.table.columns[section].name

    def _follow_cursor(self, index: QModelIndex) -> None:
        if index.isValid():
            self._browser.focus_on(self._name(index.column()))

    def _sort_by(self, section: int) -> None:
        self._browser.focus_on(self._name(section))
        self._browser.cycle_sort(self._name(section))

    def _pick(self, position: int, modifiers: Qt.KeyboardModifier) -> None:
        if not modifiers & _Modifier.ShiftModifier:
            keeping = bool(modifiers & _Modifier.ControlModifier)
            self._anchor, self._base = position, self._browser.selection if keeping else None
            self._adding = not (keeping and self.cells.is_selected(position))
        self._extend(position)

    def _extend(self, position: int) -> None:
        if position >= 0:
            rows = self.cells.arrangement.between(self._anchor, position)
            if self._base is not None:
                rows = self._base | rows if self._adding else self._base & ~rows
            self._browser.select(rows)

    def selectAll(self) -> None:
        if n_rows := self.cells.rowCount():
            self._browser.select(self.cells.arrangement.between(0, n_rows - 1))

    def mousePressEvent(self, event: QMouseEvent) -> None:
        super().mousePressEvent(event)
        position, left = self.rowAt(event.position().toPoint().y()), Qt.MouseButton.LeftButton
        if position < 0:
            self._browser.select(None)
        elif event.button() == left or not self.cells.is_selected(position):
            self._pick(position, event.modifiers())

    def mouseMoveEvent(self, event: QMouseEvent) -> None:
        if event.buttons() & Qt.MouseButton.LeftButton and self._browser.selection is not None:
            y, height = event.position().toPoint().y(), self.viewport().height()
            position = self.rowAt(min(max(y, 0), height - 1))
            if position >= 0:
                position += (y >= height) - (y < 0)
                index = self.cells.index(position, max(0, self.currentIndex().column()))
                if index.isValid() and position != self.currentIndex().row():
                    self.setCurrentIndex(index)
                    self._extend(position)

    def keyPressEvent(self, event: QKeyEvent) -> None:
        key, position, browser = event.key(), self.currentIndex().row(), self._browser
        if event.matches(QKeySequence.StandardKey.Copy):
            browser.copy_selected()
        elif event.matches(QKeySequence.StandardKey.SelectAll):
            self.selectAll()
        elif key == _Key.Key_Escape:
            browser.select(None)
        elif key in (_Key.Key_Delete, _Key.Key_Backspace):
            browser.exclude_selected()
        elif key == _Key.Key_Insert:
            browser.restore_selected()
        elif key in (_Key.Key_Return, _Key.Key_Enter) and browser.column:
            browser.cycle_sort(browser.column.name)
        elif key == _Key.Key_Space and position >= 0:
            self._pick(position, event.modifiers() | _Modifier.ControlModifier)
        else:
            super().keyPressEvent(event)
            moved = self.currentIndex().row() != position or key in _UP_AND_DOWN
            if moved and event.modifiers() & ~_Modifier.KeypadModifier != _Modifier.ControlModifier:
                self._pick(self.currentIndex().row(), event.modifiers())

    def contextMenuEvent(self, event: QContextMenuEvent) -> None:
        browser, menu = self._browser, QMenu(self)
        menu.setAttribute(Qt.WidgetAttribute.WA_DeleteOnClose)
        kept, excluded = browser.count_selected()
        name = browser.column.name if browser.column else None
        for text, action, enabled in (
            (tr("Copy the selected rows"), browser.copy_selected, kept + excluded),
            (tr("Exclude the selected rows"), browser.exclude_selected, kept),
            (tr("Restore the selected rows"), browser.restore_selected, excluded),
            (tr("Select all listed rows"), self.selectAll, self.cells.rowCount()),
            (tr("Sort ascending"), partial(browser.sort, name, False), True),
            (tr("Sort descending"), partial(browser.sort, name, True), True),
            (tr("Order as in the file"), partial(browser.sort, None, False), browser.query.sort),
        ):
            menu.addAction(text, action).setEnabled(bool(enabled))
        menu.insertSeparator(menu.actions()[4])
        menu.popup(event.globalPos())
