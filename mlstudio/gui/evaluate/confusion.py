"""The confusion matrix. A cell lists its rows and selects them."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

import numpy as np
from PySide6.QtCore import QAbstractTableModel, QModelIndex, QSignalBlocker, Qt
from PySide6.QtGui import QColor, QResizeEvent
from PySide6.QtWidgets import QStyle, QStyledItemDelegate, QTableView

from mlstudio.core.messages import Message, msg
from mlstudio.data.schema import Feature
from mlstudio.gui.evaluate.view import View
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable, Index
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import date_text, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import Chooser, ShortLabel, button, column, label, row
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.evaluate.evaluation import Evaluation

_Role = Qt.ItemDataRole
_TOP = QModelIndex()
_MOST_ROWS, _MOST_FEATURES = 500, 20
_UNITS = {None: "Counts", 1: "Share of the true class", 0: "Share of the predicted class"}


@dataclass(frozen=True, eq=False)
class _Counts:
    names: list[str]
    cells: Longs
    totals: tuple[Longs, Longs]
    """Summed along each axis."""


class _Model(QAbstractTableModel):
    counts = _Counts([], np.empty((0, 0), np.int64), (np.empty(0, np.int64),) * 2)
    axis: int | None = None

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.counts.names)

    columnCount = rowCount

    def headerData(self, section: int, _: Qt.Orientation, role: int = _Role.DisplayRole) -> Any:
        if section >= self.rowCount() or role not in (_Role.DisplayRole, _Role.ToolTipRole):
            return None
        name = self.counts.names[section]
        return tooltip(name) if role == _Role.ToolTipRole else " ".join(name.splitlines())

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        i, j, counts = index.row(), index.column(), self.counts
        n = int(counts.cells[i, j])
        share = n / max(1, counts.totals[0][j] if self.axis == 0 else counts.totals[1][i])
        if role == _Role.DisplayRole:
            return "·" if not n else f"{n:,}" if self.axis is None else f"{share:.1%}"
        if role == _Role.UserRole and n:
            colour = QColor(theme().colours.accent) if i == j else QColor(*SECOND_COLOUR)
            colour.setAlpha(round(18 + 110 * share**0.6))
            return colour
        if role in (_Role.ToolTipRole, _Role.AccessibleTextRole):
            text = _cell_text(n, counts.names[i], counts.names[j])
            return tooltip(text) if role == _Role.ToolTipRole else text
        return None


class _Tiles(QStyledItemDelegate):
    def paint(self, painter: Any, option: Any, index: Index) -> None:
        colours, tile = theme().colours, option.rect.adjusted(1, 1, -1, -1)
        wash = index.data(_Role.UserRole)
        painter.fillRect(tile, wash or QColor(colours.window))
        painter.setPen(QColor(colours.ink if wash else colours.faint))
        painter.drawText(tile, Qt.AlignmentFlag.AlignCenter, index.data())
        if option.state & (QStyle.StateFlag.State_Selected | QStyle.StateFlag.State_HasFocus):
            chosen = option.state & QStyle.StateFlag.State_Selected
            painter.setPen(QColor(colours.ink if chosen else colours.muted))
            for inset in range(2 if chosen else 1):
                painter.drawRect(tile.adjusted(inset, inset, -1 - inset, -1 - inset))


class _Matrix(QTableView):
    def __init__(self, model: _Model) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(tr("Confusion matrix"))
        self.widest = ""
        self.setModel(model)
        self.setItemDelegate(_Tiles(self))
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setMaximumWidth(140)
        for header in (self.horizontalHeader(), self.verticalHeader()):
            header.setHighlightSections(False)
            header.setTextElideMode(Qt.TextElideMode.ElideRight)
            header.setSectionResizeMode(header.ResizeMode.Fixed)

    def fit(self) -> None:
        """Fill the room, with cells no smaller than their figures."""
        n, room = max(1, self.model().rowCount()), self.viewport().size()
        least = self.fontMetrics().horizontalAdvance(self.widest) + 8
        self.horizontalHeader().setDefaultSectionSize(max(least, room.width() // n))
        self.verticalHeader().setDefaultSectionSize(max(22, room.height() // n))

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self.fit()


class ConfusionView(View[Evaluation]):
    title = "Confusion"
    problem = "classification"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._evaluation: Evaluation | None = None
        self._model = _Model(self)
        self.matrix, self.rows = _Matrix(self._model), FigureTable(tr("Rows of the chosen cells"))
        self.units = Chooser(tr("Show as"), self._show_as)
        self.units.offer(((axis, tr(text)) for axis, text in _UNITS.items()), None)
        self.units.setFixedWidth(215)
        self.caption, self._legend = ShortLabel(role="strong"), ShortLabel(role="muted")
        self.show_rows = button(tr("Show in the table"), self.rows_wanted.emit, "chip")
        self._hint = label(tr("Choose a cell to list its rows and select them."), "muted")
        top, middle = row((self._legend, 1), self.units), row((self.caption, 1), self.show_rows)
        self.setLayout(column(top, (self.matrix, 3), self._hint, middle, (self.rows, 2), spacing=6))
        self.matrix.selectionModel().selectionChanged.connect(self._pick)

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[Evaluation]]:
        def counted() -> Iterable[Evaluation]:
            evaluation.confusion, evaluation.rows  # noqa: B018 (They are kept once worked out.)
            yield evaluation

        return counted

    def show_result(self, result: Evaluation) -> None:
        before, self._evaluation, cells = self._evaluation, result, result.confusion
        counts = _Counts([str(c) for c in result.classes], cells, (cells.sum(0), cells.sum(1)))
        if before is None or before.plan is not result.plan:
            with QSignalBlocker(self.matrix.selectionModel()):
                self._model.beginResetModel()
                self._model.counts = counts
                self._model.endResetModel()
            self.matrix.updateGeometries()
        self._model.counts = counts
        self._show_as(self._model.axis)
        legend = tr("True class down, predicted across")
        self._legend.setText(legend + (tr("; first repeat") if result.plan.repeats > 1 else ""))
        self._list_rows()

    def _show_as(self, axis: int | None) -> None:
        self._model.axis, largest = axis, self._model.counts.cells.max(initial=100)
        self.matrix.widest = f"{largest:,}" if axis is None else f"{1:.1%}"
        self.matrix.fit()
        self.matrix.viewport().update()

    def _pick(self) -> None:
        if self._evaluation:
            self.select(self._evaluation, self._list_rows())

    def _list_rows(self) -> Longs:
        result, names = self._evaluation, self._model.counts.names
        assert result is not None
        chosen = np.zeros((len(names), len(names)), bool)
        for part in self.matrix.selectionModel().selection():  # type: ignore[attr-defined]
            chosen[part.top() : part.bottom() + 1, part.left() : part.right() + 1] = True
        among = np.empty(0, np.int64)
        if n_cells := np.count_nonzero(chosen):
            among = np.flatnonzero(chosen[result.outcome.truth, result.outcome.predicted])
            i, j = divmod(int(chosen.argmax()), len(names))
            text = tr("{n:# row|# rows} in {cells:,} cells", n=len(among), cells=n_cells)
            text = text if n_cells > 1 else _cell_text(len(among), names[i], names[j])
            more = tr("; the first {n} are listed", n=_MOST_ROWS) if len(among) > _MOST_ROWS else ""
            self.caption.setText(text + more)
            self.rows.show_figures(_listed(result, among))
        self._hint.setVisible(not n_cells)
        self.caption.setVisible(bool(n_cells))
        self.rows.setVisible(bool(n_cells))
        self.show_rows.setVisible(len(among) > 0 and not result.plan.is_test)
        return among


def _cell_text(n: int, true: str, predicted: str) -> str:
    return tr("{n:# row|# rows} of '{a}' predicted as '{b}'", n=n, a=true, b=predicted)


def _listed(result: Evaluation, among: Longs) -> Figures:
    if len(among) > _MOST_ROWS:
        among = among[np.argpartition(result.rows[among], _MOST_ROWS)[:_MOST_ROWS]]
    among, data = among[np.argsort(result.rows[among])], result.plan.data
    features, sureness = data.features[:_MOST_FEATURES], result.outcome.shares()[among].max(axis=1)
    values = data.X[result.held[among], :_MOST_FEATURES].tolist()
    rows = [
        (int(number) + 1, float(sure), *map(_cell, features, own))
        for number, sure, own in zip(result.rows[among], sureness, values, strict=True)
    ]
    first = msg("Test row") if result.plan.is_test else msg("Row")
    titles: list[str | Message] = [first, msg("Confidence"), *(f.name for f in features)]
    return Figures(titles, rows, {1: ".0%"}, {1: 1}, stretch=len(titles) - 1)


def _cell(feature: Feature, value: float) -> Cell:
    if value != value or feature.kind == "numeric":
        return value
    return feature.levels[int(value)] if feature.is_categorical else date_text(value)
