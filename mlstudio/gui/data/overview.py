"""All columns at a glance, one to a line."""

from typing import Any

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QRectF, Qt
from PySide6.QtGui import QColor, QPainter, QShowEvent
from PySide6.QtWidgets import (
    QHeaderView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QTableView,
)

from mlstudio.data.profiles import Profile
from mlstudio.data.table import Column
from mlstudio.gui.data.browser import Browser
from mlstudio.gui.data.cells import LEFT, RIGHT, ROOT, Index
from mlstudio.gui.data.drawing import sized, write
from mlstudio.gui.data.histogram import paint_bins
from mlstudio.gui.data.profile_store import ProfileStore
from mlstudio.gui.data.words import kind_names, role_names, share_text, statistic_text
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.theme import theme

NAME, SHAPE, VALUES, MISSING = range(4)
_Role = Qt.ItemDataRole
_LINE_HEIGHT = 46
_MARGIN = 12


class OverviewModel(QAbstractTableModel):
    def __init__(self, browser: Browser, profiles: ProfileStore) -> None:
        super().__init__(browser)
        self._profiles = profiles
        self.columns: tuple[Column, ...] = ()

    def show(self, columns: tuple[Column, ...]) -> None:
        self.beginResetModel()
        self.columns = columns
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.columns)

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else MISSING + 1

    def profile(self, index: Index) -> Profile | None:
        return self._profiles.get(self.columns[index.row()])

    def lines(self, index: Index) -> tuple[str, str]:
        """A cell's main line and the small one below it."""
        column = self.columns[index.row()]
        if index.column() == NAME:
            role = role_names()[column.role]
            why = f": {say(column.reason)}" if column.reason and column.role == "ignored" else ""
            return column.name, f"{kind_names()[column.kind]} · {role}{why}"
        if index.column() == SHAPE or (profile := self.profile(index)) is None:
            return "", ""
        if index.column() == MISSING:
            count, _, share = share_text(profile.n_missing, profile.n_rows).partition(" ")
            return count, share.strip("()")
        distinct = tr("{n:,} distinct", n=profile.n_distinct)
        if profile.spread is None:
            return ", ".join(profile.labels), distinct
        low, high = (statistic_text(profile, v) for v in (profile.spread.low, profile.spread.high))
        return tr("{low} to {high}", low=low, high=high), distinct

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        text = "\n".join(line[:500] for line in self.lines(index) if line)
        return text if role == _Role.DisplayRole else tooltip(text)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            return None
        if role == _Role.DisplayRole:
            return (tr("Column"), tr("Distribution"), tr("Values"), tr("Missing"))[section]
        return (RIGHT if section == MISSING else LEFT) if role == _Role.TextAlignmentRole else None


class _Painter(QStyledItemDelegate):
    def __init__(self, model: OverviewModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        colours, role, part = theme().colours, self._model.columns[index.row()].role, index.column()
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.accent_wash))
        painter.fillRect(option.rect.adjusted(0, _LINE_HEIGHT - 1, 0, 0), QColor(colours.hover))
        box = QRectF(option.rect).adjusted(_MARGIN if part == NAME else 8, 6, -8, -7)
        if part == SHAPE:
            if profile := self._model.profile(index):
                box.setWidth(min(box.width(), 18 * len(profile.counts)))
                painter.setOpacity(0.4 if role == "ignored" else 1)
                paint_bins(painter, box, profile)
                painter.setOpacity(1)
            return
        (main, small), side = self._model.lines(index), RIGHT if part == MISSING else LEFT
        upper, lower = box.adjusted(0, 0, 0, -16), box.adjusted(0, 17, 0, 0)
        painter.setFont(sized(option.widget, 13 if part == NAME else 12, bold=part == NAME)[0])
        tone = colours.muted if role == "ignored" else colours.ink
        write(painter, upper if small else box, main, tone, side)
        painter.setFont(sized(option.widget, 11)[0])
        tone = colours.accent if role == "target" and part == NAME else colours.muted
        write(painter, lower, small, tone, side)


class Overview(QTableView):
    def __init__(self, browser: Browser, profiles: ProfileStore) -> None:
        super().__init__(showGrid=False)
        self.setTabKeyNavigation(False)
        self.setAccessibleName(tr("Columns of the table"))
        self._browser = browser
        self.lines = OverviewModel(browser, profiles)
        self.setModel(self.lines)
        self.setItemDelegate(_Painter(self.lines))
        self.setSelectionMode(QTableView.SelectionMode.SingleSelection)
        self.setSelectionBehavior(QTableView.SelectionBehavior.SelectRows)
        self.verticalHeader().hide()
        self.verticalHeader().setDefaultSectionSize(_LINE_HEIGHT)
        header = self.horizontalHeader()
        header.setSectionsClickable(False)
        header.setHighlightSections(False)
        header.setSectionResizeMode(QHeaderView.ResizeMode.Stretch)
        for section, width in ((SHAPE, 140), (MISSING, 84)):
            header.setSectionResizeMode(section, QHeaderView.ResizeMode.Fixed)
            header.resizeSection(section, width)
        self.selectionModel().currentRowChanged.connect(self._follow_cursor)
        browser.opened.connect(lambda: self.lines.show(()))
        browser.column_changed.connect(self._refresh)
        profiles.changed.connect(self.viewport().update)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def keyboardSearch(self, search: str) -> None:
        """Go to the next column that begins with the letter, without asking for profiles."""
        names, start = [c.name.casefold() for c in self.lines.columns], self.currentIndex().row()
        found = [i for i, name in enumerate(names) if name.startswith(search.casefold())]
        if found:
            self.selectRow(next((i for i in found if i > start), found[0]))

    def _follow_cursor(self, index: QModelIndex) -> None:
        if index.isValid():
            self._browser.focus_on(self.lines.columns[index.row()].name)

    def _refresh(self) -> None:
        columns, chosen = self._browser.table.columns, self._browser.column
        if self.isVisible() and chosen is not None:
            if columns is not self.lines.columns:
                self.lines.show(columns)
            if (place := columns.index(chosen)) != self.currentIndex().row():
                self.setCurrentIndex(self.lines.index(place, NAME))
            self.viewport().update()
