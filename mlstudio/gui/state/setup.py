"""The chosen algorithm and its settings."""

from collections import defaultdict
from typing import Any

from PySide6.QtCore import QObject, Signal

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import ALGORITHMS, algorithm_for, default_key, mismatch
from mlstudio.core.parameters import parameters_of
from mlstudio.data.schema import Problem
from mlstudio.data.table import Table
from mlstudio.gui.state.document import Document
from mlstudio.workflow.hindsight import Hindsight

SHARED = ("impute", "scale", "random_state")
"""Settings that, once changed, hold for every algorithm that has them."""


class Setup(QObject):
    """Each algorithm keeps its settings while another is tried."""

    changed = Signal()
    marked = Signal()
    """``hindsight`` has changed."""

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._document = document
        self._chosen: str | None = None
        self._settings: dict[str, dict[str, Any]] = defaultdict(dict)
        self._shared: dict[str, Any] = {}
        self.hold_out = False
        self.validation: Table | None = None
        self.hindsight: tuple[Hindsight, ...] = ()
        """The marks of the searches on this table, the oldest first."""
        document.opened.connect(self._forget)

    @property
    def problem(self) -> Problem:
        """What the table asks for."""
        return "clustering" if self._document.table is None else self._document.table.problem

    @property
    def key(self) -> str:
        """The chosen algorithm while it suits the target, and otherwise one that does."""
        if self._chosen is None or mismatch(self._chosen, self.problem):
            return default_key(self.problem)
        return self._chosen

    @property
    def algorithm(self) -> type[Estimator]:
        return algorithm_for(self.key, self.problem)

    def estimator(self) -> Estimator:
        return self._estimator(self.key)

    def estimators(self) -> tuple[Estimator, ...]:
        """Every algorithm with settings that the chosen one does not carry, and last that one."""
        chosen = self.estimator()
        spare = self._shared.keys() - chosen.changed_params().keys()
        tried = [self._estimator(key) for key in self._settings if key != self.key]
        others = (e for e in tried if self._settings[e.key] or spare & e.changed_params().keys())
        return (*others, chosen)

    def _estimator(self, key: str) -> Estimator:
        """A classifier and its regressor share settings, as far as each takes them."""
        if mismatch(key, self.problem):
            algorithm = next(known for known in ALGORITHMS if known.key == key)
        else:
            algorithm = algorithm_for(key, self.problem)
        known, given = parameters_of(algorithm), self._settings[key] | self._shared
        return algorithm(**{n: v for n, v in given.items() if n in known and known[n].accepts(v)})

    def choose(self, key: str) -> None:
        before, self._chosen = self.key, key
        if key != before:
            self.changed.emit()

    def adopt(self, estimator: Estimator) -> None:
        """Take over an algorithm with all its settings. Shared ones that it agrees with stay."""
        settings = estimator.changed_params()
        self._chosen = estimator.key
        self._shared = {n: v for n, v in self._shared.items() if getattr(estimator, n, v) == v}
        self._shared |= {name: settings.pop(name) for name in SHARED if name in settings}
        self._settings[estimator.key] = settings
        self.changed.emit()

    def set(self, name: str, value: Any) -> None:
        self._store(name)[name] = value
        self.changed.emit()

    def reset(self, name: str) -> None:
        self._store(name).pop(name, None)
        self.changed.emit()

    def set_hold_out(self, hold_out: bool) -> None:
        self.hold_out = hold_out
        self.changed.emit()

    def set_validation(self, table: Table | None) -> None:
        self.validation = table
        self.changed.emit()

    def mark(self, mark: Hindsight, instead_of: Hindsight | None = None) -> None:
        self.hindsight = (*(old for old in self.hindsight if old is not instead_of), mark)
        self.marked.emit()

    def _store(self, name: str) -> dict[str, Any]:
        return self._shared if name in SHARED else self._settings[self.key]

    def _forget(self) -> None:
        self._chosen = self.validation = None
        self.hindsight = ()
        self._settings.clear()
        self._shared.clear()
