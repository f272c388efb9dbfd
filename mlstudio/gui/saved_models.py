"""Opening a saved model in the window, in front of the table rather than in its place."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtWidgets import QStackedWidget

from mlstudio.gui.file_dialogs import ask_for_model
from mlstudio.gui.state.sources import MODEL_SUFFIX, Import, model_in, project_in

if TYPE_CHECKING:
    from mlstudio.gui.predict.model_page import ModelPage
    from mlstudio.gui.window import MainWindow


class SavedModels:
    """The page is built when it is first needed, and not before the studio is."""

    def __init__(self, window: MainWindow, pages: QStackedWidget) -> None:
        self._window, self._pages = window, pages
        self.page: ModelPage | None = None
        self._waiting: Path | None = None

    @property
    def is_shown(self) -> bool:
        return self.page is not None and self._pages.currentWidget() is self.page

    def browse(self) -> None:
        ask_for_model(self._window, MODEL_SUFFIX, self.open)

    def open(self, path: Path) -> None:
        self._window.banner.hide()
        self._waiting = path
        self.open_waiting()

    def open_waiting(self) -> None:
        if self._waiting is not None and self._window.studio is not None:
            self.page = self.page or self._new_page()
            self.page.open(self._waiting)
            self._waiting = None

    def takes_as_new_rows(self, source: Import) -> bool:
        """A table that is dropped or pasted where predictions are shown is one to predict."""
        studio = self._window.studio
        panels = self.page and self.page.panel, studio and studio.predict_tab
        panel = next((panel for panel in panels if panel and panel.isVisible()), None)
        if panel is None or model_in(source) or project_in(source):
            return False
        panel.open(source)
        return True

    def finish_saving(self) -> None:
        if self.page is not None:
            self.page.finish_saving()

    def _new_page(self) -> ModelPage:
        from mlstudio.gui.predict.model_page import ModelPage

        page = ModelPage(self._leave)
        self._pages.addWidget(page)
        page.opened.connect(lambda: self._pages.setCurrentWidget(page))
        page.done.connect(self._window.banner.tell)
        page.failed.connect(self._window.warn)
        return page

    def _leave(self) -> None:
        if self._window.document.table is None:
            self._window.show_start_page()
        else:
            self._window.show_studio()
