"""The warning beside a score whose features were chosen on the very rows that give it."""

from PySide6.QtWidgets import QWidget

from mlstudio.algorithms.genetic import GeneticFeatureSelector
from mlstudio.algorithms.nesting import Nesting
from mlstudio.data.chosen import before_selection
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import button, column, frame, label, row
from mlstudio.workflow.stage import Staging

_SEARCH = GeneticFeatureSelector.key


class LeakWarning(QWidget):
    """Hidden unless it applies. Put one wherever a held-out score is read."""

    def __init__(self, document: Document, setup: Setup, *, wide: bool = False) -> None:
        super().__init__()
        self._document, self._setup = document, setup
        text = tr("Optimistic: the genetic search saw these rows when it chose the features.")
        self.text = label(text, "error", wrap=True)
        self.button = button(tr("Score without the leak"), self._search_in_each_fold)
        meaning = tr(
            "Brings the other features back and puts the search before this algorithm, "
            "so that each fold chooses from its own training rows."
        )
        self.button.setToolTip(tooltip(meaning))
        self.button.setAccessibleDescription(meaning)
        if wide:
            self.setLayout(
                row(frame(row((self.text, 1), self.button, margin=(12, 5, 6, 5)), "alarm"))
            )
        else:
            self.setLayout(column(self.text, self.button, spacing=5, margin=(0, 5, 0, 0)))
        self.hide()

    def show_for(self, staging: Staging | None) -> None:
        self.setVisible(staging is not None and staging.is_optimistic)

    def _search_in_each_fold(self) -> None:
        setup, follower = self._setup, self._setup.estimator()
        self._document.edit(tr("Bring the features back"), before_selection)
        if follower.key != _SEARCH:
            setup.choose(_SEARCH)
            setup.set("estimator", follower.key)
            nested = setup.estimator()
            assert isinstance(nested, Nesting)
            if repr(nested.base()) != repr(follower):
                setup.set("estimator", follower)
