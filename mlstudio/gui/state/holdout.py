"""How rows are held out. Evaluate, Tune and Compare share it, so their scores can be compared."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QObject, Signal

from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.workflow.evaluate.planning import plan_for
from mlstudio.workflow.evaluate.schemes import Plan, Scheme


class Holdout(QObject):
    changed = Signal()

    def __init__(self, document: Document, setup: Setup) -> None:
        super().__init__(document)
        self._document, self.setup = document, setup
        self.scheme = Scheme()
        self._target: str | None = None
        document.opened.connect(self._start_afresh)
        document.changed.connect(self._follow_target)

    def _start_afresh(self) -> None:
        """A project's scheme is adopted next, and must not be taken for the former target's."""
        self._follow_target()
        self.adopt(Scheme())

    def _follow_target(self) -> None:
        """A mapping of labels holds for one target only."""
        table = self._document.table
        name = table.target.name if table and table.target else None
        before, self._target = self._target, name
        if name != before:
            self.set(labels=())

    def set(self, **fields: Any) -> None:
        self.adopt(replace(self.scheme, **fields))

    def adopt(self, scheme: Scheme) -> None:
        if scheme != self.scheme:
            self.scheme = scheme
            self.changed.emit()

    def planner(self) -> Callable[[], Plan]:
        """Makes the plan for the table and scheme of this moment. Call the result on a worker."""
        table, setup = self._document.table, self.setup
        assert table is not None
        validation = setup.validation if setup.estimator().uses_validation_rows() else None
        return partial(plan_for, self.scheme, table, validation=validation)
