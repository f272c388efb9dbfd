"""How missing values are filled and features are scaled before training."""

from functools import partial

from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame

from mlstudio.core.parameters import parameters_of
from mlstudio.gui.data.browser import Browser
from mlstudio.gui.panels.parameter_rows import ChoiceEditor, Editor, editor_for
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import column, empty, follow_layout, heading, label, styled

_SETTINGS = ("impute", "scale")


class PreparationCard(QFrame):
    def __init__(self, browser: Browser, setup: Setup) -> None:
        super().__init__()
        styled(self, "card")
        self._setup = setup
        self.editors: dict[str, Editor] = {}
        self._rows, self.note = column(spacing=2), label(role="muted", wrap=True)
        title = heading(tr("Before training"))
        self.setLayout(column(title, self._rows, self.note, margin=(14, 10, 14, 10), spacing=4))
        setup.changed.connect(self._refresh)
        browser.table_changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        setup = self._setup
        known, settings = parameters_of(setup.algorithm), setup.estimator().get_params()
        wanted = [known[n] for n in _SETTINGS if n in known and known[n].applies(settings)]
        if wanted != [editor.parameter for editor in self.editors.values()]:
            empty(self._rows)
            self.editors = {
                p.name: editor_for(p, partial(setup.set, p.name), partial(setup.reset, p.name))
                for p in wanted
            }
            for editor in self.editors.values():
                self._rows.addWidget(editor)
                if isinstance(editor, ChoiceEditor):  # Below its title, it has room for its words.
                    editor.setMinimumHeight(editor.reset_button.height())
                    editor.chooser.setMaximumWidth(self.maximumWidth())
                    editor.chooser.setToolTip(editor.toolTip())
                    self._rows.addWidget(editor.chooser)
            follow_layout(self.parentWidget() or self)
        for name, editor in self.editors.items():
            editor.show_value(settings[name])
        if "estimator" in known:
            self.note.setText(tr("Each member scales its rows if it must."))
        else:
            self.note.setText(tr("{name} needs no scaling.", name=tr(setup.algorithm.title)))
        self.note.setVisible("scale" not in self.editors)
