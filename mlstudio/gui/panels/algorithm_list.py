"""The algorithms by family, with those that do not suit the data greyed out."""

from itertools import groupby
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QObject, QPersistentModelIndex, Qt
from PySide6.QtGui import QColor, QFont

from mlstudio.algorithms.catalog import KEYS, mismatch, variants
from mlstudio.core.messages import Message
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.theme import theme

Index = QModelIndex | QPersistentModelIndex
_Role = Qt.ItemDataRole


class AlgorithmList(QAbstractListModel):
    """A row is the heading of a family, or an algorithm with its key as the user role."""

    def __init__(self, parent: QObject, setup: Setup, trainer: Trainer) -> None:
        super().__init__(parent)
        self._setup, self._trainer = setup, trainer
        self._rows: list[tuple[str | None, str]] = []
        for family, keys in groupby(KEYS, lambda key: variants(key)[0].family):
            self._rows += [(None, family), *((key, variants(key)[0].title) for key in keys)]

    def reason_against(self, key: str) -> Message | None:
        stage = self._trainer.stage
        return mismatch(key, self._setup.problem) or (stage.objections.get(key) if stage else None)

    def rowCount(self, parent: Index = QModelIndex()) -> int:  # noqa: B008
        return 0 if parent.isValid() else len(self._rows)

    def flags(self, index: Index) -> Qt.ItemFlag:
        key = self._rows[index.row()][0] if index.isValid() else None
        usable = key and (key == self._setup.key or not self.reason_against(key))
        return super().flags(index) if usable else Qt.ItemFlag.NoItemFlags

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        key, title = self._rows[index.row()]
        if role == _Role.UserRole:
            return key
        if key is None:
            return self._heading(tr(title), role)
        if role in (_Role.DisplayRole, _Role.EditRole):
            return tr(title)
        if role in (_Role.ToolTipRole, _Role.AccessibleDescriptionRole):
            reason = self.reason_against(key)
            text = say(reason) if reason else tr(variants(key)[0].purpose())
            return tooltip(text) if role == _Role.ToolTipRole else text
        if role == _Role.ForegroundRole and self.reason_against(key):
            return QColor(theme().colours.faint)
        return None

    def _heading(self, text: str, role: int) -> Any:
        if role == _Role.FontRole:
            font = QFont()
            font.setPixelSize(10)
            font.setBold(True)
            return font
        if role == _Role.ForegroundRole:
            return QColor(theme().colours.accent)
        return text.upper() if role == _Role.DisplayRole else None
