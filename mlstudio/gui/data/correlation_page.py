"""The heat map of correlations and the list of the strongest pairs."""

from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRectF, QSize, Qt
from PySide6.QtGui import QColor, QHideEvent, QPainter, QShowEvent
from PySide6.QtWidgets import (
    QCheckBox,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
    QWidget,
)

from mlstudio.data.correlations import Correlations, Pair, correlations_of
from mlstudio.gui.data.browser import Browser
from mlstudio.gui.data.cells import RIGHT, ROOT, Index
from mlstudio.gui.data.drawing import sized, write
from mlstudio.gui.data.heat_map import HeatMap, pair_text, shade, value_text
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, column, frame, heading, label
from mlstudio.gui.worker import Worker

_Role = Qt.ItemDataRole


class PairList(QAbstractListModel):
    pairs: tuple[Pair, ...] = ()

    def show(self, pairs: tuple[Pair, ...]) -> None:
        self.beginResetModel()
        self.pairs = pairs
        self.endResetModel()

    def rowCount(self, parent: Index = ROOT) -> int:
        return 0 if parent.isValid() else len(self.pairs)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        if role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        text = pair_text(self.pairs[index.row()])
        return text if role == _Role.DisplayRole else tooltip(text)


class _PairPainter(QStyledItemDelegate):
    def __init__(self, model: PairList) -> None:
        super().__init__(model)
        self._model = model

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(0, 40)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        pair, colours = self._model.pairs[index.row()], theme().colours
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(option.rect, QColor(colours.accent_wash))
        box = QRectF(option.rect).adjusted(13, 4, -8, -4)
        painter.setFont(sized(option.widget, 12)[0])
        write(painter, box.adjusted(0, 0, -58, -16), pair.first, colours.ink)
        write(painter, box.adjusted(0, 16, -58, 0), pair.second, colours.muted)
        write(painter, box.adjusted(0, 0, 0, -14), value_text(pair.value), colours.ink, RIGHT)
        bar = QRectF(box.right() - 50, box.y() + 21, 50, 5)
        painter.fillRect(bar, QColor(colours.line))
        bar.setWidth(50 * abs(pair.value))
        painter.fillRect(bar, shade(1 if pair.value > 0 else -1, pair.measure))


class CorrelationPage(QWidget):
    """Computes only while it is on screen. Its ``card`` goes beside it."""

    def __init__(self, browser: Browser) -> None:
        super().__init__()
        self._browser = browser
        self._worker = Worker(self, "correlations")
        self._current = False
        self.map = HeatMap()
        self.map.pointed.connect(self._point_at)
        self.readout, self.note = ShortLabel(role="note"), label(role="muted", wrap=True)
        self.setLayout(
            column(self.readout, (self.map, 1), self.note, margin=(14, 2, 14, 10), spacing=6)
        )
        self.pairs = PairList(self)
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName(tr("Strongest pairs"))
        self.list.setModel(self.pairs)
        self.list.setItemDelegate(_PairPainter(self.pairs))
        self.list.selectionModel().currentChanged.connect(self._follow_cursor)
        self.with_target = QCheckBox(tr("Only with the target"))
        self.with_target.clicked.connect(self._list_pairs)
        top = column(heading(tr("Strongest pairs")), self.with_target, margin=(13, 10, 13, 0))
        self.card = frame(column(top, (self.list, 1), margin=(0, 0, 0, 6)), "card")
        browser.opened.connect(lambda: self._show(Correlations()))
        browser.table_changed.connect(self._outdate)

    def showEvent(self, event: QShowEvent) -> None:
        self._compute()

    def hideEvent(self, event: QHideEvent) -> None:
        self._worker.cancel()

    def _outdate(self) -> None:
        self._current = False
        self._compute()

    def _compute(self) -> None:
        if self.isVisible() and not self._current:
            table = self._browser.table
            self._show(Correlations(), tr("Comparing the columns…"))
            self._worker.call(lambda: correlations_of(table), self._finish, self._browser.refuse)

    def _finish(self, result: Correlations) -> None:
        self._current = True
        self._show(result, tr("Correlations need two columns in use and three rows."))

    def _show(self, result: Correlations, placeholder: str = "") -> None:
        self.map.show_result(result, placeholder)
        self.readout.setText(tr("Point at a cell to read its value.") if result.grid else "")
        self.note.setText(" ".join(map(say, result.notices)))
        self.note.setVisible(bool(result.notices))
        self.with_target.setEnabled(bool(result.with_target))
        self._list_pairs()

    def _list_pairs(self) -> None:
        result = self.map.result
        self.pairs.show((self.with_target.isChecked() and result.with_target) or result.strongest)

    def _follow_cursor(self, index: QModelIndex) -> None:
        if index.isValid():
            self._point_at(self.pairs.pairs[index.row()])

    def _point_at(self, pair: Pair) -> None:
        self.map.mark(pair)
        self.readout.setText(pair_text(pair))
