"""The Data tab: the rows, the columns at a glance and their correlations."""

from PySide6.QtCore import Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from mlstudio.gui.data.browser import Browser
from mlstudio.gui.data.column_card import ColumnCard
from mlstudio.gui.data.correlation_page import CorrelationPage
from mlstudio.gui.data.overview import Overview
from mlstudio.gui.data.preparation import PreparationCard
from mlstudio.gui.data.profile_store import ProfileStore
from mlstudio.gui.data.rows_page import RowsPage
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.sources import Import
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import STRETCH, IconButton, button, column, frame, row

_SIDE_WIDTH = 284


class DataTab(QWidget):
    """While it is hidden it computes nothing, and an edit of the table costs it one comparison."""

    options_wanted = Signal()
    """The user wants to change how the file is read."""

    def __init__(self, document: Document, setup: Setup) -> None:
        super().__init__()
        self._document = document
        self.browser = browser = Browser(self, document)
        self._profiles = profiles = ProfileStore(browser)
        self.rows, self.overview = RowsPage(browser), Overview(browser, profiles)
        self.correlations = CorrelationPage(browser)
        self.column_card = ColumnCard(browser, profiles)
        self.preparation = PreparationCard(browser, setup)
        self._pages, self._cards = QStackedWidget(), QStackedWidget()
        self._cards.addWidget(self.column_card)
        self._cards.addWidget(self.correlations.card)
        self.page_buttons = QButtonGroup(self)
        for title, page in (
            (tr("Rows"), self.rows),
            (tr("Columns"), self.overview),
            (tr("Correlations"), self.correlations),
        ):
            choice = button(title, role="chip")
            choice.setCheckable(True)
            choice.setChecked(page is self.rows)
            self.page_buttons.addButton(choice, self._pages.addWidget(page))
        self.page_buttons.idToggled.connect(self._turn_page)

        stack = document.undo_stack
        self.undo_button = IconButton("arrow-u-up-left", tr("Undo"), stack.undo)
        self.redo_button = IconButton("arrow-u-up-right", tr("Redo"), stack.redo)
        self.options_button = button(tr("Import options…"), self.options_wanted.emit, "chip")
        browser.table_changed.connect(self._refresh)
        stack.indexChanged.connect(self._refresh)
        tools = self.undo_button, self.redo_button, self.options_button
        top = row(*self.page_buttons.buttons(), STRETCH, *tools, spacing=5, margin=(12, 9, 12, 8))
        main = frame(column(top, (self._pages, 1), spacing=0, margin=(0, 0, 0, 3)), "card")
        side = frame(column((self._cards, 1), self.preparation))
        side.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row((main, 1), side))

    def showEvent(self, event: QShowEvent) -> None:
        self.browser.set_active(True)
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self.browser.set_active(False)
        self._profiles.rest()

    def _turn_page(self, index: int, chosen: bool) -> None:
        if chosen:
            self._pages.setCurrentIndex(index)
            self._cards.setCurrentIndex(int(self._pages.currentWidget() is self.correlations))

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        stack = self._document.undo_stack
        for control, possible, edit in (
            (self.undo_button, stack.canUndo(), stack.undoText()),
            (self.redo_button, stack.canRedo(), stack.redoText()),
        ):
            control.setEnabled(possible)
            control.setToolTip(tooltip(": ".join(filter(None, [control.accessibleName(), edit]))))
        self.options_button.setVisible(isinstance(self._document.source, Import))
