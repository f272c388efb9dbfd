"""The columns of the table, ticked where they are features."""

from dataclasses import replace
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QPersistentModelIndex, Qt
from PySide6.QtGui import QKeyEvent
from PySide6.QtWidgets import QFrame, QListView, QWidget

from mlstudio.data.chosen import NOT_CHOSEN
from mlstudio.data.table import Column, Role
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, button, column, row, styled

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


class FeatureList(QAbstractListModel):
    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._columns: list[Column] = []
        document.changed.connect(self._refresh)

    def _refresh(self) -> None:
        table = self._document.table
        columns = [c for c in table.columns if c.role != "target"] if table is not None else []
        if len(columns) != len(self._columns):
            self.beginResetModel()
            self._columns = columns
            self.endResetModel()
        elif columns:
            self._columns = columns
            self.dataChanged.emit(self.index(0), self.index(len(columns) - 1))

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._columns)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        entry = self._columns[index.row()]
        if role == _Role.DisplayRole:
            name = " ".join(entry.name.splitlines())
            return f"{name}  ({say(entry.reason)})" if entry.reason else name
        if role == _Role.CheckStateRole:
            return Qt.CheckState.Checked if entry.role == "feature" else Qt.CheckState.Unchecked
        return None

    def toggle(self, index: Index) -> None:
        entry = self._columns[index.row()]
        self._assign([entry], "ignored" if entry.role == "feature" else "feature")

    def tick_all(self) -> None:
        """All but those that the studio left out for a reason."""
        free = (c for c in self._columns if c.reason in (None, *NOT_CHOSEN))
        self._assign([c for c in free if c.kind != "text"], "feature")

    def tick_none(self) -> None:
        self._assign([c for c in self._columns if c.role == "feature"], "ignored")

    def _assign(self, columns: list[Column], role: Role) -> None:
        changed = [replace(entry, role=role, reason=None) for entry in columns]
        self._document.edit(tr("Choose features"), lambda table: table.with_column(*changed))


class _List(QListView):
    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.key() == Qt.Key.Key_Space and self.currentIndex().isValid():
            self.clicked.emit(self.currentIndex())
        else:
            super().keyPressEvent(event)


class FeaturePopup(QFrame):
    """Stays open while boxes are ticked, with the model retraining behind it."""

    def __init__(self, document: Document, parent: QWidget) -> None:
        super().__init__(parent, Qt.WindowType.Popup)
        styled(self, "card")
        self._model = model = FeatureList(document)
        self.list = _List(uniformItemSizes=True, spacing=2)
        self.list.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
        self.list.setAccessibleName(tr("Features"))
        self.list.setModel(model)
        self.list.clicked.connect(model.toggle)
        everything = button(tr("All"), model.tick_all, "chip")
        nothing = button(tr("None"), model.tick_none, "chip")
        self.setLayout(column(row(everything, nothing, STRETCH), self.list, margin=8))

    def open_below(self, anchor: QWidget) -> None:
        rows = min(16, self._model.rowCount())
        width = min(460, max(250, self.list.sizeHintForColumn(0) + 44))
        self.resize(width, 56 + rows * (self.list.sizeHintForRow(0) + 4))
        self.move(anchor.mapToGlobal(anchor.rect().bottomLeft()))
        self.show()
        self.list.setFocus()
