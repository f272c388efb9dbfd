"""Saving the project, and the questions about work that is not saved."""

from __future__ import annotations

import os
from collections.abc import Callable
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from platformdirs import user_state_path
from PySide6.QtCore import QObject, Qt
from PySide6.QtWidgets import QMessageBox

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.gui.file_dialogs import ask_where_to_save, remember_file
from mlstudio.gui.state.sources import PROJECT_SUFFIX, ProjectFile
from mlstudio.gui.text import tr

if TYPE_CHECKING:
    from mlstudio.gui.autosave import Autosave, Leftover
    from mlstudio.gui.studio import Studio
    from mlstudio.gui.window import MainWindow

_Role = QMessageBox.ButtonRole
Act = Callable[[], object]


def recovery_folder() -> Path:
    chosen = os.environ.get("MLSTUDIO_RECOVERY_DIR")
    return Path(chosen) if chosen else user_state_path("mlstudio", False) / "recovery"


class Projects(QObject):
    """A question never blocks: what was asked for goes on once it is answered."""

    def __init__(self, window: MainWindow) -> None:
        super().__init__(window)
        self._window, self._document = window, window.document
        self.path: Path | None = None
        """The project file that the work was opened from or saved to."""
        self.asks = True
        """Whether unsaved work is asked about. A program that drives the window turns it off."""
        self.recovery_folder: Path | None = None
        """Set it before the studio is built, to turn autosave on."""
        self.autosave: Autosave | None = None
        self.question: QMessageBox | None = None
        self._recovering: Leftover | None = None
        self._may_close = False
        self._beginnings = 0

    def attach(self, studio: Studio) -> None:
        from mlstudio.gui.autosave import Autosave

        studio.work.begun.connect(self._begun)
        studio.work.changed.connect(self._show_title)
        if self.recovery_folder:
            self.autosave = Autosave(self, studio.work, self.recovery_folder)
            self.autosave.failed.connect(self._window.warn)
            self.autosave.find(self._offer)

    def save(self, then: Act | None = None) -> None:
        if self.path is None:
            self.save_as(then)
        else:
            self._write(then, self.path)

    def save_as(self, then: Act | None = None) -> None:
        assert self._document.table is not None
        name = f"{(self.path or Path(self._document.table.name)).stem}{PROJECT_SUFFIX}"
        title, kind = tr("Save the project"), tr("mlstudio project")
        ask_where_to_save(self._window, title, kind, name, partial(self._write_new, then))

    def before_leaving(self, leave: Act) -> None:
        """Leave the work at once if nothing would be lost, and otherwise if the user says so."""
        if not self._would_lose_work():
            leave()
            return
        question = tr("Save the work on '{name}' as a project?", name=self._name())
        self._ask(
            tr("Save the changes to '{name}'?", name=self._name()) if self.path else question,
            tr("Unsaved edits, settings and runs will be lost."),
            (tr("&Save"), partial(self.save, leave)),
            (tr("&Don't save"), leave),
            (tr("Cancel"), lambda: None),
        )

    def allows_closing(self) -> bool:
        """If not, it asks, and closes the window itself once that is settled."""
        if self._would_lose_work() and not self._may_close:
            self.before_leaving(self._close)
            return False
        if self.autosave:
            self.autosave.close()
            self.autosave = None
        return True

    def _close(self) -> None:
        self._may_close = True
        self._window.close()

    def _would_lose_work(self) -> bool:
        return self.asks and self._window.studio is not None and self._window.studio.work.is_unsaved

    def _name(self) -> str:
        table = self._document.table
        return self.path.name if self.path else "" if table is None else table.name

    def _show_title(self) -> None:
        if (studio := self._window.studio) and self._document.table is not None:
            name, unsaved = self._name().replace("[*]", "[*][*]"), studio.work.is_unsaved
            self._window.setWindowTitle(f"{name}{'[*]' * unsaved} – mlstudio")
            self._window.setWindowModified(unsaved)

    def _begun(self) -> None:
        source, self.path = self._document.source, None
        self._beginnings += 1
        if not isinstance(source, ProjectFile):
            return
        if not source.recovered:
            self.path = source.path.absolute()
            remember_file(self.path)
        elif self.autosave and self._recovering:
            self.autosave.adopt(self._recovering)
            self._recovering = None

    def _write_new(self, then: Act | None, path: Path) -> None:
        """Projects are known by their suffix. The dialog adds it only to a name without a dot."""
        if path.suffix.lower() == PROJECT_SUFFIX:
            self._write(then, path)
        else:
            self._write(then, path.with_name(path.name + PROJECT_SUFFIX), replaces=False)

    def _write(self, then: Act | None, path: Path, *, replaces: bool = True) -> None:
        from mlstudio.exports.project_file import save_project

        studio, beginnings = self._window.studio, self._beginnings
        assert studio is not None
        project, receipt = studio.work.project(), studio.work.receipt()

        def write() -> None:
            if not replaces and path.exists():
                raise InputError(msg("'{path}' exists already; pick it to replace it.", path=path))
            save_project(project, path)

        def written() -> None:
            remember_file(path)
            if beginnings == self._beginnings:
                self.path = path
            receipt()
            if then:
                then()

        studio.saving.write(path, write, "", written)

    def _offer(self, leftover: Leftover) -> None:
        autosave, moment = self.autosave, datetime.fromtimestamp(leftover.written)
        assert autosave is not None

        def restore() -> None:
            self._recovering = leftover
            self._window.open(ProjectFile(leftover.work, recovered=True))

        def discard() -> None:
            autosave.discard(leftover)
            autosave.find(self._offer)

        self._ask(
            tr("Restore the unsaved work from {moment:%Y-%m-%d %H:%M}?", moment=moment),
            tr("mlstudio ended before it was saved."),
            (tr("&Restore"), restore),
            (tr("&Discard"), discard),
            (tr("Later"), leftover.claim.lock.unlock),
        )

    def _ask(self, question: str, detail: str, *answers: tuple[str, Act]) -> None:
        """The answers keep, discard and put off, in that order."""
        if self.question is not None:
            return
        box = self.question = QMessageBox(self._window, textFormat=Qt.TextFormat.PlainText)
        box.setWindowTitle("mlstudio")
        box.setText(question)
        box.setInformativeText(detail)
        roles = _Role.AcceptRole, _Role.DestructiveRole, _Role.RejectRole
        buttons = [
            box.addButton(text, role) for (text, _), role in zip(answers, roles, strict=True)
        ]
        box.setDefaultButton(buttons[0])
        box.setEscapeButton(buttons[-1])

        def answered() -> None:
            self.question, clicked = None, box.clickedButton()
            box.deleteLater()
            answers[buttons.index(clicked) if clicked in buttons else -1][1]()

        box.finished.connect(answered)
        box.open()
