"""The menu bar, which also gives every action its shortcut."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject
from PySide6.QtGui import QAction, QActionGroup, QKeySequence
from PySide6.QtWidgets import QMenu

from mlstudio.gui.file_dialogs import recent_files
from mlstudio.gui.state.sources import Import
from mlstudio.gui.text import tr, without_mnemonics
from mlstudio.gui.theme import MODES, theme

if TYPE_CHECKING:
    from mlstudio.gui.studio import Studio
    from mlstudio.gui.window import MainWindow

_Key = QKeySequence.StandardKey


def _has_model(studio: Studio) -> bool:
    return studio.trainer.model is not None


class Menus(QObject):
    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window = window
        self._conditions: list[tuple[QAction, Callable[[Studio], object]]] = []
        bar = window.menuBar()
        self._file_menu(bar.addMenu(tr("&File")))
        self._edit_menu(bar.addMenu(tr("&Edit")))
        self._run_menu(bar.addMenu(tr("&Run")))
        self._view_menu(bar.addMenu(tr("&View")))
        self.refresh()

    def refresh(self) -> None:
        studio = self._window.studio if self._window.document.table is not None else None
        studio = None if self._window.models.is_shown else studio
        for action, condition in self._conditions:
            action.setEnabled(studio is not None and bool(condition(studio)))

    def _add(
        self,
        menu: QMenu,
        text: str,
        shortcut: str | QKeySequence.StandardKey,
        act: Callable[[Studio], object],
        condition: Callable[[Studio], object] = lambda _: True,
    ) -> None:
        """An action that needs an open table."""
        action = menu.addAction(
            text, QKeySequence(shortcut), lambda: self._window.studio and act(self._window.studio)
        )
        self._conditions.append((action, condition))

    def _file_menu(self, menu: QMenu) -> None:
        window = self._window
        menu.addAction(tr("&Open…"), QKeySequence(_Key.Open), window.browse)
        menu.addAction(
            tr("Open with &options…"), QKeySequence("Ctrl+Shift+O"), window.browse_with_options
        )
        menu.addAction(tr("Open a saved mode&l…"), QKeySequence("Ctrl+Alt+O"), window.models.browse)
        recent = menu.addMenu(tr("Open &recent"))
        recent.aboutToShow.connect(partial(self._list_recent, recent))
        self._add(
            menu,
            tr("Change the &import options…"),
            "Ctrl+I",
            lambda _: window.change_options(),
            lambda _: isinstance(window.document.source, Import),
        )
        menu.addAction(tr("Start &page"), QKeySequence(_Key.New), window.show_start_page)
        menu.addSeparator()
        self._add(menu, tr("&Save the project"), "Ctrl+S", lambda _: window.projects.save())
        self._add(
            menu, tr("Save the project &as…"), "Ctrl+Shift+S", lambda _: window.projects.save_as()
        )
        menu.addSeparator()
        self._add(
            menu,
            tr("Save the &model…"),
            "Ctrl+Shift+M",
            lambda s: s.saving.save_model(),
            _has_model,
        )
        self._add(
            menu, tr("&Export to ONNX…"), "Ctrl+E", lambda s: s.saving.export_onnx(), _has_model
        )
        self._code_menu(menu.addMenu(tr("Export as co&de")))
        self._add(menu, tr("Save the &table…"), "Ctrl+Shift+T", lambda s: s.saving.save_table())
        self._add(
            menu,
            tr("Save the table with &clusters…"),
            "Ctrl+Shift+K",
            lambda s: s.saving.save_clusters(),
            lambda s: s.saving.has_clusters,
        )
        menu.addSeparator()
        self._picture_entries(menu)
        menu.addSeparator()
        menu.addAction(tr("&Quit"), QKeySequence("Ctrl+Q"), window.close)

    def _code_menu(self, menu: QMenu) -> None:
        add, has_tree = partial(self._add, menu), lambda s: s.saving.has_tree
        add(tr("&Python module…"), "Ctrl+Shift+E", lambda s: s.saving.export_python(), _has_model)
        add(tr("&SQL query…"), "", lambda s: s.saving.export_sql(), has_tree)
        add(tr("&Graphviz drawing…"), "", lambda s: s.saving.export_graphviz(), has_tree)
        add(tr("&Rules…"), "", lambda s: s.saving.export_rules(), has_tree)
        menu.addSeparator()
        add(tr("Copy as P&ython"), "Ctrl+Shift+Y", lambda s: s.copying.copy_python(), _has_model)
        add(tr("Copy as &command"), "Ctrl+Shift+L", lambda s: s.copying.copy_command(), _has_model)

    def _picture_entries(self, menu: QMenu) -> None:
        add, window = partial(self._add, menu), self._window
        pictures = menu.addMenu(tr("Save a pict&ure"))

        def list_pictures() -> None:
            if window.studio:
                window.studio.pictures.list_pictures(pictures)

        pictures.aboutToShow.connect(list_pictures)
        self._conditions.append((pictures.menuAction(), lambda _: True))
        add(tr("Cop&y the picture"), "Ctrl+Shift+C", lambda s: s.pictures.copy_foremost())
        add(tr("Save the training as a &GIF…"), "", lambda s: s.productions.save_gif(), _has_model)
        add(
            tr("Sa&ve a report…"), "Ctrl+Shift+R", lambda s: s.productions.save_report(), _has_model
        )

    def _list_recent(self, menu: QMenu) -> None:
        menu.clear()
        for path in recent_files():
            menu.addAction(without_mnemonics(str(path)), partial(self._window.open, Import(path)))
        if menu.isEmpty():
            menu.addAction(tr("No files yet")).setEnabled(False)

    def _edit_menu(self, menu: QMenu) -> None:
        stack = self._window.document.undo_stack
        undo, redo = (
            stack.createUndoAction(self, tr("&Undo")),
            stack.createRedoAction(self, tr("&Redo")),
        )
        undo.setShortcuts(_Key.Undo)
        redo.setShortcuts(_Key.Redo)
        menu.addActions([undo, redo])
        menu.addSeparator()
        menu.addAction(tr("&Paste cells as a table"), QKeySequence(_Key.Paste), self._window.paste)

    def _run_menu(self, menu: QMenu) -> None:
        self._add(menu, tr("&Train again"), "Ctrl+R", lambda s: s.trainer.train())
        self._add(menu, tr("&Play or pause"), "F5", lambda s: s.transport.toggle())
        self._add(menu, tr("One step &back"), "F6", lambda s: s.trainer.step_back())
        self._add(menu, tr("&One step"), "F7", lambda s: s.trainer.step())
        self._add(menu, tr("&Stop"), "F8", lambda s: s.trainer.stop())
        menu.addSeparator()
        self._add(menu, tr("&Where searches run…"), "", lambda s: s.tune_tab.ask_where())

    def _view_menu(self, menu: QMenu) -> None:
        window = self._window
        self._add(menu, tr("&Data"), "Ctrl+1", lambda s: window.show_studio(s.data_tab))
        self._add(menu, tr("&Model"), "Ctrl+2", lambda s: window.show_studio(s.model_tab))
        self._add(menu, tr("&Explain"), "Ctrl+3", lambda s: window.show_studio(s.explain_tab))
        self._add(menu, tr("E&valuate"), "Ctrl+4", lambda s: window.show_studio(s.evaluate_tab))
        self._add(menu, tr("T&une"), "Ctrl+5", lambda s: window.show_studio(s.tune_tab))
        self._add(menu, tr("&Compare"), "Ctrl+6", lambda s: window.show_studio(s.compare_tab))
        self._add(menu, tr("&Predict"), "Ctrl+7", lambda s: window.show_studio(s.predict_tab))
        themes, group = menu.addMenu(tr("&Theme")), QActionGroup(self)
        for mode, text in MODES.items():
            action = group.addAction(themes.addAction(tr(text), partial(theme().set_mode, mode)))
            action.setCheckable(True)
            action.setChecked(mode == theme().mode)
