"""The cells of a table as an item model, and how they are painted."""

from typing import Any, NamedTuple

from PySide6.QtCore import QAbstractTableModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QStyleOptionViewItem

from mlstudio.data.arranging import Arrangement, Query
from mlstudio.data.table import Table
from mlstudio.gui.data.words import Cell, cell_text, kind_names, one_line, role_names, why_ignored
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Bools

Index = QModelIndex | QPersistentModelIndex
ROOT = QModelIndex()
LEFT = Qt.AlignmentFlag.AlignLeft | Qt.AlignmentFlag.AlignVCenter
RIGHT = Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter
PADDING = 8

_Role = Qt.ItemDataRole
_LONGEST_TOOLTIP = 1000


class Look(NamedTuple):
    value: Cell
    is_number: bool
    selected: bool
    excluded: bool
    ignored: bool


class CellModel(QAbstractTableModel):
    """Reads single cells through the arrangement, so no cost depends on the size of the table."""

    def __init__(self, parent: QObject, *, with_roles: bool = True) -> None:
        super().__init__(parent)
        self.with_roles = with_roles
        self.arrangement = Arrangement(Table(()), Query())
        self.selection: Bools | None = None
        self._n_rows = 0

    def show(self, arrangement: Arrangement, selection: Bools | None = None) -> None:
        self.beginResetModel()
        self.arrangement, self.selection, self._n_rows = arrangement, selection, len(arrangement)
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else self._n_rows

    def columnCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.arrangement.table.columns)

    def is_selected(self, position: int) -> bool:
        return self._is_marked(self.selection, position)

    def is_excluded(self, position: int) -> bool:
        return self._is_marked(self.arrangement.table.excluded, position)

    def _is_marked(self, marks: Bools | None, position: int) -> bool:
        return marks is not None and bool(marks[self.arrangement.row_at(position)])

    def look(self, position: int, section: int) -> Look:
        column = self.arrangement.table.columns[section]
        return Look(
            column.values[self.arrangement.row_at(position)],
            column.kind == "numeric",
            self.is_selected(position),
            self.is_excluded(position),
            self.with_roles and column.role == "ignored",
        )

    def caption(self, section: int) -> str:
        """The line below a column's name."""
        column = self.arrangement.table.columns[section]
        kind = kind_names()[column.kind]
        if column.role == "feature" or not self.with_roles:
            return kind
        return f"{kind} · {role_names()[column.role]}"

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole, _Role.AccessibleDescriptionRole):
            return None
        look = self.look(index.row(), index.column())
        if role == _Role.DisplayRole:
            return one_line(cell_text(look.value))
        if role == _Role.ToolTipRole:
            return tooltip(cell_text(look.value)[:_LONGEST_TOOLTIP])
        states = {tr("selected"): look.selected, tr("excluded"): look.excluded}
        return ", ".join(word for word, holds in states.items() if holds)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical:
            shown = role == _Role.DisplayRole and 0 <= section < self._n_rows
            return f"{self.arrangement.row_at(section) + 1:,}" if shown else None
        if not 0 <= section < self.columnCount():
            return None
        column = self.arrangement.table.columns[section]
        if role == _Role.DisplayRole:
            return one_line(column.name)
        if role == _Role.ToolTipRole:
            reason = why_ignored(column) if self.with_roles else ""
            return tooltip("\n".join(filter(None, [column.name, self.caption(section), reason])))
        return self.caption(section) if role == _Role.AccessibleDescriptionRole else None


class CellPainter(QStyledItemDelegate):
    """One call for each cell, where Qt's own delegate would ask the model seven times."""

    def __init__(self, model: CellModel) -> None:
        super().__init__(model)
        self._model = model

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        look, colours, box = (
            self._model.look(index.row(), index.column()),
            theme().colours,
            option.rect,
        )
        missing, dim = look.value is None, look.excluded or look.ignored
        if look.selected:
            painter.fillRect(box, QColor(colours.accent_wash))
        elif dim:
            painter.fillRect(box, QColor(colours.window))
        font = QFont(option.font)
        font.setItalic(missing)
        font.setStrikeOut(look.excluded)
        painter.setFont(font)
        painter.setPen(QColor(colours.faint if missing else colours.muted if dim else colours.ink))
        inner = box.adjusted(PADDING, 0, -PADDING, 0)
        text = fitted(look.value, option.fontMetrics, inner.width())
        painter.drawText(inner, RIGHT if look.is_number else LEFT, text)
        if option.state & QStyle.StateFlag.State_HasFocus:
            painter.setPen(QColor(colours.accent))
            painter.drawRect(box.adjusted(0, 0, -1, -1))


def fitted(value: Cell, metrics: QFontMetrics, width: int) -> str:
    """A number that is too wide is rounded and marked so; cutting it would change its size."""
    text = one_line(cell_text(value))
    if not isinstance(value, float):
        return metrics.elidedText(text, Qt.TextElideMode.ElideRight, width)
    if metrics.horizontalAdvance(text) <= width:
        return text
    rounded = (f"≈{value:.{digits}g}" for digits in range(min(len(text) - 2, 12), 0, -1))
    return next((text for text in rounded if metrics.horizontalAdvance(text) <= width), "…")
