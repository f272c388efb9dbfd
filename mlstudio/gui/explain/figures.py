"""A read-only table of figures, with bars behind some columns. Ctrl+C copies from it."""

import csv
import io
import math
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, field
from numbers import Real
from typing import Any

from PySide6.QtCore import (
    QAbstractTableModel,
    QModelIndex,
    QPersistentModelIndex,
    QRectF,
    Qt,
    Signal,
)
from PySide6.QtGui import (
    QColor,
    QFont,
    QGuiApplication,
    QKeyEvent,
    QKeySequence,
    QPainter,
    QResizeEvent,
)
from PySide6.QtWidgets import QStyledItemDelegate, QStyleOptionViewItem, QTableView

from mlstudio.core.messages import Message
from mlstudio.exports.table_file import as_plain_cell
from mlstudio.gui.plots.chart import SECOND_COLOUR
from mlstudio.gui.text import number_text, say, tooltip
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import swatch
from mlstudio.workflow.picture.colours import Colour

Index = QModelIndex | QPersistentModelIndex
Cell = str | Message | float | None
_Role = Qt.ItemDataRole
_TINT = _Role.UserRole + 1
_TOP = QModelIndex()
_ROW_HEIGHT = 24
_WIDEST_COLUMN = 340
_WIDEST_PINNED = 220


@dataclass(frozen=True, eq=False)
class Figures:
    """Made on a worker. ``rows`` may be a lazy sequence: only what is on screen is asked for."""

    titles: Sequence[str | Message] = ()
    rows: Sequence[Sequence[Cell]] = ()
    formats: Mapping[int, str] = field(default_factory=dict)
    """A format such as ``.3f`` or ``.1%``, by column."""
    bars: Mapping[int, float] = field(default_factory=dict)
    """For each column with bars, the size of a full one."""
    strong: Collection[int] = ()
    """The rows to show in bold, such as the winner."""
    colours: Mapping[int, Colour] = field(default_factory=dict)
    """A dot before a row."""
    stretch: int = 0
    """The column that takes the spare width."""
    tints: Mapping[tuple[int, int], float] = field(default_factory=dict)
    """A wash over a cell, by row and column: from -1 to 1, with a colour for each sign."""
    flush_right: Collection[int] = ()
    """The columns whose text stands for figures."""
    pinned: bool = False
    """Whether the first column stays in view while a wide table scrolls. None then stretches."""

    def text(self, cell: Cell, column: int) -> str:
        if isinstance(cell, Message):
            return say(cell)
        if cell is None or isinstance(cell, str):
            return cell or ""
        if math.isnan(cell):
            return "–"
        return format(cell, self.formats[column]) if column in self.formats else number_text(cell)


class _Model(QAbstractTableModel):
    figures = Figures()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.figures.rows)

    def columnCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.figures.titles)

    def headerData(
        self, section: int, orientation: Qt.Orientation, role: int = _Role.DisplayRole
    ) -> Any:
        if orientation == Qt.Orientation.Vertical and self.figures.pinned:
            return self.data(self.index(section, 0), role) if section < self.rowCount() else None
        if orientation != Qt.Orientation.Horizontal or section >= self.columnCount():
            return None
        if role == _Role.TextAlignmentRole and self.rowCount():
            return self.data(self.index(0, section), role)
        return (
            self.figures.text(self.figures.titles[section], section)
            if role == _Role.DisplayRole
            else None
        )

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        figures, row, column = self.figures, index.row(), index.column()
        if role == _Role.FontRole and row in figures.strong:
            font = QFont()
            font.setBold(True)
            return font
        if role == _Role.DecorationRole and column == 0 and row in figures.colours:
            return swatch(figures.colours[row])
        if role == _TINT:
            return figures.tints.get((row, column))
        if role not in (
            _Role.DisplayRole,
            _Role.ToolTipRole,
            _Role.TextAlignmentRole,
            _Role.UserRole,
        ):
            return None
        cell = figures.rows[row][column]
        if role == _Role.UserRole:
            full = figures.bars.get(column)
            return float(cell) / full if full and isinstance(cell, Real) else None
        if role == _Role.TextAlignmentRole:
            side = (
                Qt.AlignmentFlag.AlignLeft
                if isinstance(cell, str | Message) and column not in figures.flush_right
                else Qt.AlignmentFlag.AlignRight
            )
            return side | Qt.AlignmentFlag.AlignVCenter
        text = figures.text(cell, column)
        return tooltip(text) if role == _Role.ToolTipRole else " ".join(text.splitlines())


class _Bars(QStyledItemDelegate):
    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        super().paint(painter, option, index)
        if (share := index.data(_Role.UserRole)) and math.isfinite(share):
            bar = QRectF(option.rect).adjusted(4, 4, -2, -4)
            bar.setWidth(bar.width() * min(1, abs(share)))
            painter.fillRect(bar, _wash(math.copysign(1, share)))
        if tint := index.data(_TINT):
            painter.fillRect(option.rect.adjusted(1, 1, 0, 0), _wash(tint))


def _wash(strength: float) -> QColor:
    colour = QColor(theme().colours.accent) if strength > 0 else QColor(*SECOND_COLOUR)
    colour.setAlpha(round(70 * min(1, abs(strength))))
    return colour


class FigureTable(QTableView):
    picked = Signal(int)
    """The row that the user moved to, by mouse or keyboard."""

    def __init__(self, name: str) -> None:
        super().__init__(showGrid=False, wordWrap=False)
        self.setAccessibleName(name)
        self._model, self._widths = _Model(self), list[int]()
        self.setModel(self._model)
        self.setItemDelegate(_Bars(self))
        self.setTabKeyNavigation(False)
        self.setSelectionBehavior(self.SelectionBehavior.SelectRows)
        self.setSelectionMode(self.SelectionMode.SingleSelection)
        self.setHorizontalScrollMode(self.ScrollMode.ScrollPerPixel)
        self.verticalHeader().hide()
        self.verticalHeader().setMaximumWidth(_WIDEST_PINNED)
        self.verticalHeader().setHighlightSections(False)
        self.verticalHeader().setSectionResizeMode(self.verticalHeader().ResizeMode.Fixed)
        self.verticalHeader().setTextElideMode(Qt.TextElideMode.ElideRight)
        self.setCornerButtonEnabled(False)
        self.verticalHeader().setDefaultSectionSize(_ROW_HEIGHT)
        self.horizontalHeader().setHighlightSections(False)
        self.horizontalHeader().setResizeContentsPrecision(30)
        self.selectionModel().selectionChanged.connect(self._report)

    @property
    def figures(self) -> Figures:
        return self._model.figures

    def show_figures(self, figures: Figures) -> None:
        """A table of the same shape keeps its place and its picked row."""
        model = self._model
        if (len(figures.rows), len(figures.titles)) == (model.rowCount(), model.columnCount()):
            model.figures = figures
            self.viewport().update()
            self.horizontalHeader().viewport().update()
        else:
            model.beginResetModel()
            model.figures = figures
            model.endResetModel()
        self.verticalHeader().setVisible(figures.pinned)
        self.setColumnHidden(0, figures.pinned)
        if figures.pinned:
            model.headerDataChanged.emit(Qt.Orientation.Vertical, 0, model.rowCount() - 1)
        self._widths = [
            min(
                _WIDEST_COLUMN,
                max(self.sizeHintForColumn(j) + 10, self.horizontalHeader().sectionSizeHint(j)),
            )
            for j in range(min(40, model.columnCount()))
        ]
        self._fit_columns()

    def as_text(self) -> str:
        """The whole table, with tabs between the cells."""
        figures, text = self.figures, io.StringIO()
        lines = (
            [as_plain_cell(figures.text(c, j)) for j, c in enumerate(r)]
            for r in (figures.titles, *figures.rows)
        )
        csv.writer(text, delimiter="\t", lineterminator="\n").writerows(lines)
        return text.getvalue()

    def _fit_columns(self) -> None:
        spare = self.viewport().width() - sum(self._widths)
        for j, width in enumerate(self._widths):
            self.setColumnWidth(
                j, max(min(width, 80), width + spare) if j == self.figures.stretch else width
            )

    def _report(self) -> None:
        if rows := self.selectionModel().selectedRows():
            self.picked.emit(rows[0].row())

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_columns()

    def keyPressEvent(self, event: QKeyEvent) -> None:
        if event.matches(QKeySequence.StandardKey.Copy):
            QGuiApplication.clipboard().setText(self.as_text())
        else:
            super().keyPressEvent(event)
