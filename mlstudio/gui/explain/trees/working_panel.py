"""The working of a node, or the path of a row, under the plot."""

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QWidget

from mlstudio.gui.explain.figures import FigureTable
from mlstudio.gui.explain.trees.listings import figures_of
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, Chooser, ShortLabel, column, label, row, scrolling
from mlstudio.workflow.explain.tree_report import Report

_MOST_LINES_UNSCROLLED = 70


class WorkingPanel(QWidget):
    feature_wanted = Signal(object)
    """A column to be shown in detail, or None for the best split of each."""

    def __init__(self) -> None:
        super().__init__()
        self._report: Report | None = None
        self.heading, self.summary = ShortLabel(role="strong"), ShortLabel(role="muted")
        self.remarks = label(role="note", wrap=True)
        self.remarks.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.feature = Chooser(tr("Feature to show in detail"), self.feature_wanted.emit)
        self.feature.setFixedWidth(118)
        self.feature.setStyleSheet("QComboBox { padding: 1px 8px; }")
        self.tables = FigureTable(tr("Working")), FigureTable(tr("Cuts"))
        self.tables[0].activated.connect(lambda index: self._open(index.row()))
        self._scroll = scrolling(column(self.remarks, *self.tables, STRETCH, spacing=4))
        top = row((self.heading, 1), self.feature)
        self.setLayout(column(top, self.summary, 3, (self._scroll, 1), spacing=0))
        for table in self.tables:
            table.verticalHeader().setDefaultSectionSize(21)
            table.setTextElideMode(Qt.TextElideMode.ElideMiddle)  # The threshold comes last.
            table.setStyleSheet("* { font-size: 12px; } QHeaderView::section { padding: 3px; }")
            table.picked.connect(lambda line, table=table: self._reveal(table, line))

    def show_report(self, report: Report) -> None:
        self._report = report
        self.heading.setText(say(report.heading))
        self.summary.setText(say(report.summary))
        self.remarks.setText("\n".join(map(say, report.remarks)))
        self.remarks.setVisible(bool(report.remarks))
        names = [(j, " ".join(name.splitlines())) for j, name in report.features]
        self.feature.offer([(None, tr("All features")), *names], report.column)
        self.feature.setVisible(bool(names))
        for i, table in enumerate(self.tables):
            table.setVisible(i < len(report.listings))
            if i < len(report.listings):
                table.show_figures(figures_of(report.listings[i]))
                lines = min(_MOST_LINES_UNSCROLLED, len(table.figures.rows))
                height = lines * table.verticalHeader().defaultSectionSize() + 12
                table.setFixedHeight(table.horizontalHeader().sizeHint().height() + height)

    def _open(self, line: int) -> None:
        if self._report and self._report.column is None and self._report.features:
            self.feature_wanted.emit(self._report.features[line][0])

    def _reveal(self, table: FigureTable, line: int) -> None:
        y = table.y() + table.horizontalHeader().height() + table.rowViewportPosition(line)
        self._scroll.ensureVisible(0, y, 0, 30)
