"""Choosing among the two-class functions of a classifier."""

from PySide6.QtCore import Signal

from mlstudio.gui.explain.page import Context
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import Chooser
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.explain.coefficients import sides_of


class SideChooser(Chooser):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(tr("Classes"))
        self._wanted = 0
        self.activated.connect(self._choose)
        context.document.opened.connect(lambda: self._choose(0))

    def index_in(self, model: FittedModel) -> int:
        return self._wanted if self._wanted < len(sides_of(model.learned)) else 0

    def show_sides(self, model: FittedModel) -> None:
        sides = sides_of(model.learned)
        self.offer(enumerate(say(own.title(model)) for own in sides), self.index_in(model))
        self.setVisible(len(sides) > 1)

    def _choose(self, index: int) -> None:
        self._wanted = index
        self.changed.emit()
