"""The main window: the start page, then the studio, and the ways to open a table."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QMimeData, QSize, QTimer
from PySide6.QtGui import QCloseEvent, QDragEnterEvent, QDropEvent, QGuiApplication, QIcon
from PySide6.QtWidgets import QMainWindow, QStackedWidget, QWidget

from mlstudio.core.messages import Message
from mlstudio.gui.file_dialogs import ask_for_table, remember_file
from mlstudio.gui.menus import Menus
from mlstudio.gui.panels.banner import Banner
from mlstudio.gui.preload import preload
from mlstudio.gui.projects import Projects
from mlstudio.gui.saved_models import SavedModels
from mlstudio.gui.start_page import StartPage, Tile
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import (
    MODEL_SUFFIX,
    PROJECT_SUFFIX,
    Import,
    Source,
    model_in,
    project_in,
)
from mlstudio.gui.text import say, tr
from mlstudio.gui.theme import RESOURCES, theme
from mlstudio.gui.worker import Worker

if TYPE_CHECKING:
    from mlstudio.gui.studio import Studio
    from mlstudio.gui.thumbnails import Dot

_POLL_MS = 150


class MainWindow(QMainWindow):
    """Imports nothing heavy: the studio is loaded and built while the start page is on screen."""

    def __init__(self) -> None:
        super().__init__()
        theme()
        self.setWindowTitle("mlstudio")
        self.setWindowIcon(QIcon(str(RESOURCES / "icon.svg")))
        self.setAcceptDrops(True)
        self.setMinimumSize(1000, 600)
        self.resize(self.screen().availableSize().boundedTo(QSize(1360, 820)))
        self.document = Document(self)
        self.studio: Studio | None = None
        self.start_page = StartPage(self.browse, self.paste)
        self.start_page.chosen.connect(self.open)
        self._pages = QStackedWidget()
        self._pages.addWidget(self.start_page)
        self.setCentralWidget(self._pages)
        self.banner, self.loading = Banner(self, top=-72), Banner(self, top=-72)
        self.projects = Projects(self)
        self.models = SavedModels(self, self._pages)
        self._menus = Menus(self)
        self._pages.currentChanged.connect(self._menus.refresh)
        self._waiting: Source | None = None
        self._command: tuple[str | None, list[str]] | None = None
        self._building: Iterator[None] | None = None
        self._builder, self._poll = QTimer(self), QTimer(self, interval=_POLL_MS)
        self._builder.timeout.connect(self._build_on)
        self._poll.timeout.connect(self._show_loading)
        self.document.worker.busy_changed.connect(self._watch_loading)
        self.document.changed.connect(self._table_changed)
        self.document.failed.connect(self._refuse)
        self._background = Worker(self, "start")
        self._background.call(preload, self._start_building, self.warn)

    def open(self, source: Source, command: tuple[str | None, list[str]] | None = None) -> None:
        """``command`` holds an algorithm's key and settings, as typed at the command line."""
        if path := model_in(source):
            self.models.open(path)
            return
        self.projects.before_leaving(partial(self._open, project_in(source) or source, command))

    def _open(self, source: Source, command: tuple[str | None, list[str]] | None) -> None:
        self.banner.hide()
        self._waiting, self._command = source, command
        if self.studio is not None:
            self.document.open(source)
        self._watch_loading()

    def browse(self) -> None:
        ask_for_table(
            self, tr("Open"), lambda path: self.open(Import(path)), (PROJECT_SUFFIX, MODEL_SUFFIX)
        )

    def browse_with_options(self) -> None:
        ask_for_table(self, tr("Open a table"), lambda path: self.change_options(Import(path)))

    def change_options(self, source: Import | None = None) -> None:
        preload()
        from mlstudio.gui.data.import_dialog import ImportDialog

        if project := project_in(source):
            self.open(project)
        elif isinstance(wanted := source or self.document.source, Import):
            edited = source is None and self.document.undo_stack.canUndo()
            dialog = ImportDialog(wanted, self, drops_edits=edited)
            dialog.chosen.connect(self.open)
            dialog.open()

    def paste(self) -> None:
        if source := _source_in(QGuiApplication.clipboard().mimeData()):
            self._receive(source)
        else:
            self.banner.warn(
                tr("The clipboard holds no cells. Copy some from a spreadsheet first.")
            )

    def show_start_page(self) -> None:
        self._pages.setCurrentWidget(self.start_page)

    def show_studio(self, page: QWidget | None = None) -> None:
        assert self.studio is not None
        self._pages.setCurrentWidget(self.studio)
        if page is not None:
            self.studio.show_page(page)

    def warn(self, message: Message) -> None:
        self.banner.warn(say(message))

    def _start_building(self, _: None) -> None:
        self._building = self._build()
        self._builder.start()

    def _build_on(self) -> None:
        if self._building is None or next(self._building, True):
            self._builder.stop()

    def _build(self) -> Iterator[None]:
        from mlstudio.gui.studio import Studio
        from mlstudio.gui.thumbnails import dots_of

        studio = Studio(self.document)
        yield from studio.build()
        yield
        self._pages.addWidget(studio)
        studio.ensurePolished()
        studio.failed.connect(self.warn)
        studio.data_tab.options_wanted.connect(self.change_options)
        studio.saving.done.connect(self.banner.tell)
        studio.trainer.changed.connect(self._menus.refresh)
        self.studio = studio
        self.projects.attach(studio)
        self.models.open_waiting()
        if self._waiting is not None:
            self.document.open(self._waiting)
        tiles = [(tile, tile.source) for tile in self.start_page.tiles]
        self._background.stream(lambda: ((t, dots_of(s)) for t, s in tiles), _show_dots, self.warn)

    def _table_changed(self) -> None:
        table, source = self.document.table, self.document.source
        assert table is not None and self.studio is not None
        if source is self._waiting:
            self._waiting = None
            self.studio.work.begin()
            self.show_studio()
            if isinstance(source, Import) and isinstance(source.content, Path):
                remember_file(source.content)
            if command := self._command:
                QTimer.singleShot(0, self, partial(self.studio.configure, *command))

    def _refuse(self, message: Message, source: Source | None) -> None:
        self._waiting = None
        if isinstance(source, Import):
            self.banner.warn(
                say(message), (tr("Import options…"), lambda: self.change_options(source))
            )
        else:
            self.warn(message)

    def _watch_loading(self) -> None:
        if not (self.document.worker.busy or (self._waiting and self.studio is None)):
            self._poll.stop()
            self.loading.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_loading(self) -> None:
        task = self.document.worker.task
        text = say(task.activity) if task.activity else tr("Opening…")
        self.loading.working(text, task.progress, (tr("Cancel"), self._cancel_loading))

    def _cancel_loading(self) -> None:
        self._waiting = None
        self.document.worker.cancel()
        self._poll.stop()

    def dragEnterEvent(self, event: QDragEnterEvent) -> None:
        if _source_in(event.mimeData()):
            event.acceptProposedAction()

    def dropEvent(self, event: QDropEvent) -> None:
        if source := _source_in(event.mimeData()):
            self._receive(source)

    def _receive(self, source: Import) -> None:
        if not self.models.takes_as_new_rows(source):
            self.open(source)

    def closeEvent(self, event: QCloseEvent) -> None:
        if not self.projects.allows_closing():
            event.ignore()
            return
        self._builder.stop()
        if self.studio is not None:
            self.studio.trainer.stop()
            self.studio.saving.worker.finish()
            self.studio.predict_tab.predictor.saver.finish()
            self.models.finish_saving()
        workers = self.findChildren(Worker)
        for worker in workers:
            worker.cancel()
        for worker in workers:
            worker.close()


def _show_dots(thumbnail: tuple[Tile, list[Dot]]) -> None:
    thumbnail[0].show_dots(thumbnail[1])


def _source_in(content: QMimeData | None) -> Import | None:
    """The first local file, or else text of more than one line."""
    if content is None:
        return None
    if files := [url.toLocalFile() for url in content.urls() if url.isLocalFile()]:
        return Import(Path(files[0]))
    return Import(content.text()) if len(content.text().strip().splitlines()) > 1 else None
