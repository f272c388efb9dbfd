"""The state of the studio as one project, and whether any of it is unsaved."""

from collections.abc import Callable
from dataclasses import replace

from PySide6.QtCore import QObject, QSignalBlocker, Signal

from mlstudio.data.table import Table
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.history import History
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.sources import ProjectFile
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.workflow.project import Project

_Runs = frozenset[tuple[int, str, bool]]


class Work(QObject):
    """What opening a table leads to by itself, such as its first run, is not unsaved work."""

    changed = Signal()
    begun = Signal()
    """Other work has taken the place of the former."""

    def __init__(
        self,
        document: Document,
        setup: Setup,
        holdout: Holdout,
        trainer: Trainer,
        history: History,
        viewer: Viewer,
    ) -> None:
        super().__init__(document)
        self._document, self._setup, self._holdout = document, setup, holdout
        self._trainer, self._history, self._viewer = trainer, history, viewer
        self._table: Table | None = None
        self._edits = self._saved_edits = self._edits_at_start = 0
        self._saved_runs: _Runs = frozenset()
        document.opened.connect(self._opened)
        document.changed.connect(self._table_changed)
        setup.changed.connect(self._edited)
        holdout.changed.connect(self._edited)
        history.changed.connect(self.changed)
        trainer.scored.connect(self._scored)

    @property
    def is_unsaved(self) -> bool:
        edited = self._edits != self._saved_edits or self._runs() != self._saved_runs
        return edited or self._document.has_unsaved_painting

    def project(self) -> Project:
        table, setup = self._document.table, self._setup
        assert table is not None
        shown, scene = self._trainer.shown_run(), self._viewer.scene
        if shown and scene:
            shown = replace(shown, plane=scene.choice.carried(scene.data, shown.stage.data))
        return Project(
            table=table,
            estimators=setup.estimators(),
            hold_out=setup.hold_out,
            validation=setup.validation,
            scheme=self._holdout.scheme,
            runs=self._history.records,
            current_run=self._history.current,
            shown=shown,
        )

    def receipt(self) -> Callable[[], None]:
        """Call it once the work of this moment is on disk. What was done since stays unsaved."""
        table, edits, runs, start = self._table, self._edits, self._runs(), self._edits_at_start

        def saved() -> None:
            if table is not None and start == self._edits_at_start:
                self._saved_edits, self._saved_runs = edits, runs
                self._document.mark_saved(table)
                self.changed.emit()

        return saved

    def begin(self) -> None:
        """Take the present state as the one that was opened."""
        source = self._document.source
        self._table, self._saved_runs = self._document.table, self._runs()
        self._edits = self._saved_edits = self._edits_at_start = self._edits + 1
        self._edits += isinstance(source, ProjectFile) and source.recovered
        self.begun.emit()
        self.changed.emit()

    def excuse(self) -> None:
        """Settings that came with the command that opened a table are not unsaved work."""
        if not isinstance(self._document.source, ProjectFile):
            self.begin()

    def _runs(self) -> _Runs:
        return frozenset((run.number, run.name, run.pinned) for run in self._history.records)

    def _opened(self) -> None:
        source = self._document.source
        if isinstance(source, ProjectFile) and (project := source.take()):
            self._restore(project)
        self.begin()

    def _restore(self, project: Project) -> None:
        """The views hear of it with the table, which follows; until then nothing must train."""
        with QSignalBlocker(self._setup):
            for estimator in project.estimators:
                self._setup.adopt(estimator)
            self._setup.set_hold_out(project.hold_out)
            self._setup.set_validation(project.validation)
        self._history.load(project.runs)
        self._history.current = project.current_run
        if project.shown:
            self._trainer.restore(project.shown)
            if project.shown.plane:
                self._viewer.open_on(project.shown.stage, project.shown.plane)
        self._holdout.adopt(project.scheme)

    def _table_changed(self) -> None:
        if self._table is not self._document.table:
            self._table = self._document.table
            self._edited()

    def _edited(self) -> None:
        self._edits += 1
        self.changed.emit()

    def _scored(self) -> None:
        is_first_look = self._edits == self._edits_at_start
        if is_first_look and not isinstance(self._document.source, ProjectFile):
            self._saved_runs |= self._runs() & {(self._history.current, "", False)}
        self.changed.emit()
