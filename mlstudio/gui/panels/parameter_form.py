"""The form of the chosen algorithm, generated from its declarations."""

from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.core.parameters import parameters_of
from mlstudio.gui.panels.parameter_rows import Editor, editor_for
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, ShortLabel, button, column, empty, frame, icon, row


class ParameterForm(QWidget):
    validation_wanted = Signal()
    """The user wants to pick a file of validation rows."""
    rebuilt = Signal()

    def __init__(self, document: Document, setup: Setup) -> None:
        super().__init__()
        self._setup = setup
        self._algorithm: type[Estimator] | None = None
        self.editors: dict[str, Editor] = {}
        self._basic, self._advanced = column(spacing=7), column(spacing=7)
        self.validation = Chooser(tr("Validation rows"), self._choose_validation)
        self.validation.setFixedWidth(138)
        self._validation_row = frame(row((ShortLabel(tr("Validation rows")), 1), self.validation))
        self._drawer = frame(self._advanced)
        self.advanced_button = button(tr("Advanced"), self._toggle, "quiet")
        self.setLayout(
            column(self._basic, self._validation_row, self.advanced_button, self._drawer, spacing=7)
        )
        self._toggle()
        document.changed.connect(self._refresh)
        setup.changed.connect(self._refresh)

    def _toggle(self) -> None:
        opening = self._drawer.isHidden() and bool(self.editors)
        self._drawer.setVisible(opening)
        self.advanced_button.setIcon(icon("caret-down" if opening else "caret-right", "muted"))

    def _choose_validation(self, choice: str) -> None:
        if choice == "file":
            self._refresh()
            self.validation_wanted.emit()
        elif choice == "own":
            self._setup.set_validation(None)

    def _rebuild(self) -> None:
        self._algorithm, self.editors = self._setup.algorithm, {}
        empty(self._basic)
        empty(self._advanced)
        for name, parameter in parameters_of(self._algorithm).items():
            editor = editor_for(
                parameter, partial(self._setup.set, name), partial(self._setup.reset, name)
            )
            (self._advanced if parameter.advanced else self._basic).addWidget(editor)
            self.editors[name] = editor
        self.rebuilt.emit()

    def _refresh(self) -> None:
        if self._algorithm is not self._setup.algorithm:
            self._rebuild()
        estimator, given = self._setup.estimator(), self._setup.validation
        settings = estimator.get_params()
        for name, editor in self.editors.items():
            editor.show_value(settings[name])
            editor.setVisible(editor.parameter.applies(settings))
        self._validation_row.setVisible(estimator.uses_validation_rows())
        own, file = ("own", tr("From the table")), ("file", tr("From a file…"))
        options = [own, file] if given is None else [own, ("given", given.name), file]
        self.validation.offer(options, "own" if given is None else "given")
