"""A table view whose cost depends on what is on screen, and not on the size of the table."""

from PySide6.QtCore import QRect, QSize, Qt
from PySide6.QtGui import QColor, QPainter, QPaintEvent, QResizeEvent
from PySide6.QtWidgets import QHeaderView, QTableView, QWidget

from mlstudio.data.arranging import Arrangement
from mlstudio.gui.data.cells import LEFT, PADDING, RIGHT, CellModel, CellPainter
from mlstudio.gui.data.drawing import sized, write
from mlstudio.gui.data.words import cell_text, one_line
from mlstudio.gui.theme import theme
from mlstudio.kernels.arrays import Bools

_ROW_HEIGHT = 24
_HEADER_HEIGHT = 42
_WIDEST = 230
_ARROW = 14
_MEASURED_ROWS = 30


class _ColumnHeader(QHeaderView):
    """The name, and below it the kind and the role."""

    def __init__(self, cells: CellModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Horizontal, parent)
        self._cells = cells
        self.marked: str | None = None
        self.setMinimumSectionSize(40)

    def sizeHint(self) -> QSize:
        return QSize(0, _HEADER_HEIGHT)

    def sectionSizeFromContents(self, section: int) -> QSize:
        name = one_line(self._cells.arrangement.table.columns[section].name)
        width = max(
            sized(self, 13, bold=True)[1].horizontalAdvance(name) + _ARROW,
            sized(self, 11)[1].horizontalAdvance(self._cells.caption(section)),
        )
        return QSize(min(_WIDEST, width + 2 * PADDING + 2), _HEADER_HEIGHT)

    def paintSection(self, painter: QPainter, box: QRect, section: int) -> None:
        arrangement, colours = self._cells.arrangement, theme().colours
        column, query = arrangement.table.columns[section], arrangement.query
        role = column.role if self._cells.with_roles else "feature"
        side = RIGHT if column.kind == "numeric" else LEFT
        painter.fillRect(box, QColor(colours.window if role == "ignored" else colours.card))
        thickness, rule = (2, colours.accent) if column.name == self.marked else (1, colours.line)
        painter.fillRect(box.adjusted(0, box.height() - thickness, 0, 0), QColor(rule))
        painter.fillRect(box.adjusted(box.width() - 1, 9, 0, -9), QColor(colours.line))
        line = QRect(box.x() + PADDING, box.y() + 4, box.width() - 2 * PADDING - 1, 18)
        painter.setFont(sized(self, 11)[0])
        tone = colours.accent if role == "target" else colours.muted
        write(painter, line.translated(0, 16), self._cells.caption(section), tone, side)
        if query.sort == column.name:
            arrow = "▼" if query.descending else "▲"
            write(painter, line, arrow, colours.accent, LEFT if side == RIGHT else RIGHT)
            line.adjust(_ARROW * (side == RIGHT), 0, -_ARROW * (side == LEFT), 0)
        painter.setFont(sized(self, 13, bold=True)[0])
        write(painter, line, column.name, colours.muted if role == "ignored" else colours.ink, side)


class _RowHeader(QHeaderView):
    """Each row's number in the table, whatever the order."""

    def __init__(self, cells: CellModel, parent: QWidget) -> None:
        super().__init__(Qt.Orientation.Vertical, parent)
        self._cells = cells
        self.setMinimumSectionSize(_ROW_HEIGHT)
        self.setDefaultSectionSize(_ROW_HEIGHT)
        self.setSectionResizeMode(QHeaderView.ResizeMode.Fixed)

    def sizeHint(self) -> QSize:
        longest = f"{max(99, len(self._cells.arrangement.table)):,}"
        return QSize(sized(self, 11)[1].horizontalAdvance(longest) + 2 * PADDING + 2, 0)

    def paintSection(self, painter: QPainter, box: QRect, section: int) -> None:
        colours, selected = theme().colours, self._cells.is_selected(section)
        painter.fillRect(box, QColor(colours.accent_wash if selected else colours.card))
        if selected:
            painter.fillRect(box.adjusted(0, 0, 3 - box.width(), 0), QColor(colours.accent))
        font = sized(self, 11)[0]
        font.setStrikeOut(self._cells.is_excluded(section))
        painter.setFont(font)
        number = self._cells.headerData(section, Qt.Orientation.Vertical)
        write(painter, box.adjusted(0, 0, -PADDING, 0), number, colours.muted, RIGHT)


class Grid(QTableView):
    """Qt's selection is off: it keeps a range for each run of rows, and freezes on many."""

    def __init__(self, name: str, *, with_roles: bool = True) -> None:
        super().__init__()
        self.setAccessibleName(name)
        self.cells = CellModel(self, with_roles=with_roles)
        self.placeholder = ""
        """What to say while there are no rows."""
        self._fitted: set[int] = set()
        self.header = _ColumnHeader(self.cells, self)
        self.setHorizontalHeader(self.header)
        self.setVerticalHeader(_RowHeader(self.cells, self))
        self.setModel(self.cells)
        self.setItemDelegate(CellPainter(self.cells))
        self.setSelectionMode(QTableView.SelectionMode.NoSelection)
        self.setEditTriggers(QTableView.EditTrigger.NoEditTriggers)
        self.setHorizontalScrollMode(QTableView.ScrollMode.ScrollPerPixel)
        self.setTabKeyNavigation(False)
        self.setCornerButtonEnabled(False)
        self.horizontalScrollBar().valueChanged.connect(self._fit_visible)

    def show_rows(self, arrangement: Arrangement, selection: Bools | None = None) -> None:
        """The place in the list and the columns' widths stay, as far as they can."""
        before, current = self.cells.arrangement.table.columns, self.currentIndex()
        position, section, after = current.row(), current.column(), arrangement.table.columns
        self._fitted = {
            i
            for i in self._fitted
            if i < len(after)
            and after[i].values is before[i].values
            and after[i].role == before[i].role
        }
        self.cells.show(arrangement, selection)
        self.go_to(min(position, len(arrangement) - 1), section)
        self.updateGeometries()
        self._fit_visible()

    def go_to(self, position: int, section: int) -> None:
        """Move the cursor without scrolling."""
        self.setAutoScroll(False)
        self.setCurrentIndex(self.cells.index(position, section))
        self.setAutoScroll(True)

    def reveal(self, section: int) -> None:
        """Scroll sideways until a column is in view."""
        self.executeDelayedItemsLayout()
        for _ in range(2):  # The columns that come into view change their widths.
            self.scrollTo(self.cells.index(max(0, self.rowAt(0)), section))

    def keyboardSearch(self, search: str) -> None:
        """Qt would read every row to find the letter that was typed."""

    def sizeHintForColumn(self, section: int) -> int:
        values = self.cells.arrangement.table.columns[section].values
        rows = range(0, len(values), max(1, len(values) // _MEASURED_ROWS))
        samples = [values[row] for row in rows] + [None] * values.has_nulls()
        metrics = self.fontMetrics()
        widths = (metrics.horizontalAdvance(one_line(cell_text(value))) for value in samples)
        return min(_WIDEST, max(widths, default=0) + 2 * PADDING + 10)

    def _fit_visible(self) -> None:
        """A column gets its width when it first comes into view."""
        for section in range(max(0, self.columnAt(0)), self.cells.columnCount()):
            if self.columnViewportPosition(section) > self.viewport().width():
                break
            if section not in self._fitted:
                self._fitted.add(section)
                self.resizeColumnToContents(section)

    def resizeEvent(self, event: QResizeEvent) -> None:
        super().resizeEvent(event)
        self._fit_visible()

    def paintEvent(self, event: QPaintEvent) -> None:
        super().paintEvent(event)
        if not self.cells.rowCount():
            with QPainter(self.viewport()) as painter:
                centre = Qt.AlignmentFlag.AlignCenter
                write(
                    painter, self.viewport().rect(), self.placeholder, theme().colours.muted, centre
                )
