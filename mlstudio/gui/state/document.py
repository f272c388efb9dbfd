"""The open table, its edits and the selection of its rows."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QUndoCommand, QUndoStack

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message
from mlstudio.gui.preload import preload
from mlstudio.gui.state.sources import ProjectFile, Shape, Source
from mlstudio.gui.text import tr
from mlstudio.gui.worker import Worker

if TYPE_CHECKING:
    from mlstudio.data.table import Table
    from mlstudio.kernels.arrays import Bools

_UNDO_STEPS = 200


@dataclass(frozen=True)
class _Version:
    table: Table
    source: Source
    painted: bool = False


class _Edit(QUndoCommand):
    def __init__(
        self,
        text: str,
        show: Callable[[_Version], None],
        before: _Version,
        after: _Version,
        gesture: object,
    ) -> None:
        super().__init__(text)
        self._show, self._before, self.after, self.gesture = show, before, after, gesture

    def redo(self) -> None:
        self._show(self.after)

    def undo(self) -> None:
        self._show(self._before)

    def id(self) -> int:
        return -1 if self.gesture is None else 1

    def mergeWith(self, other: QUndoCommand) -> bool:
        if not isinstance(other, _Edit) or other.gesture is not self.gesture:
            return False
        self.after = other.after
        return True


class Document(QObject):
    """Tables are immutable, so an edit is a new table and undoing it is the old one."""

    opened = Signal()
    """Another table, rather than an edit of this one. ``changed`` follows."""
    changed = Signal()
    selection_changed = Signal()
    failed = Signal(object, object)
    """The message, and the source if it was opening that failed."""

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.worker = Worker(self, "load")
        self.undo_stack = QUndoStack(self, undoLimit=_UNDO_STEPS)
        self.selection: Bools | None = None
        """For each row of the table, whether it is selected. None if no row is."""
        self._version: _Version | None = None

    @property
    def table(self) -> Table | None:
        return self._version.table if self._version else None

    @property
    def source(self) -> Source | None:
        return self._version.source if self._version else None

    @property
    def has_unsaved_painting(self) -> bool:
        return self._version is not None and self._version.painted

    def open(self, source: Source) -> None:
        """Load in the background. The present table stays if that fails or is cancelled."""

        def load() -> _Version:
            preload()
            return _Version(source.load(), source)

        self.worker.call(load, self._adopt, lambda message: self.failed.emit(message, source))

    def edit(self, text: str, change: Callable[[Table], Table], *, stroke: object = None) -> None:
        """Make a quick change. The changes of one brush ``stroke`` are undone together."""
        assert self._version is not None
        try:
            table = change(self._version.table)
        except InputError as error:
            self._refuse(error.message)
            return
        after = replace(self._version, table=table, painted=self._version.painted or bool(stroke))
        self.undo_stack.push(_Edit(text, self._show, self._version, after, stroke))

    def edit_slowly(self, text: str, change: Callable[[Table], Table]) -> None:
        """Make a change that looks at every row, in the background."""
        table, source = self.table, self.source
        assert table is not None

        def done(changed: Table) -> None:
            if self.table is table:
                self.edit(text, lambda _: changed)
            elif self.source is source:
                self.edit_slowly(text, change)

        self.worker.then(lambda: [change(table)], done, self._refuse)

    def select(self, rows: Bools | None) -> None:
        self.selection = rows if rows is not None and rows.any() else None
        self.selection_changed.emit()

    def mark_saved(self, table: Table) -> None:
        if self._version and self._version.table is table:
            self._version = replace(self._version, painted=False)

    def _refuse(self, message: Message) -> None:
        self.failed.emit(message, None)
        self.changed.emit()  # Controls that showed the wish go back to the truth.

    def _adopt(self, version: _Version) -> None:
        """Painted points exist nowhere else, so replacing them can be undone.

        Not to or from a project: it would come back without its runs, to be saved over them.
        """
        project = any(isinstance(source, ProjectFile) for source in (self.source, version.source))
        if self._version and not project and (self._version.painted or self._is_reshaping(version)):
            gesture = None if self._version.painted else self
            self.undo_stack.push(
                _Edit(tr("New table"), self._show, self._version, version, gesture)
            )
        else:
            self.undo_stack.clear()
            self._show(version)

    def _is_reshaping(self, version: _Version) -> bool:
        return isinstance(version.source, Shape) and isinstance(self.source, Shape)

    def _show(self, version: _Version) -> None:
        before, reshaping = self._version, self._is_reshaping(version)
        self._version = version
        is_new = before is None or before.source is not version.source
        if self.selection is not None and (is_new or len(self.selection) != len(version.table)):
            self.selection = None
        if is_new and not reshaping:
            self.opened.emit()
        self.changed.emit()
