"""The warning beside a score whose features or settings were chosen on the rows that give it."""

from PySide6.QtWidgets import QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.genetic import GeneticFeatureSelector
from mlstudio.algorithms.parts.nesting import Nesting
from mlstudio.data.chosen import before_selection
from mlstudio.data.table import Table
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import score_text, tooltip, tr
from mlstudio.gui.widgets import button, column, frame, label, row
from mlstudio.workflow.hindsight import hindsight_of
from mlstudio.workflow.stage import Staging

_SEARCH = GeneticFeatureSelector.key


class LeakWarning(QWidget):
    """Hidden unless it applies. Put one wherever a held-out score is read."""

    def __init__(self, document: Document, setup: Setup, *, wide: bool = False) -> None:
        super().__init__()
        self._document, self._setup, self.marked = document, setup, setup.marked
        text = tr("Optimistic: the genetic search saw these rows when it chose the features.")
        self.text = label(text, "error", wrap=True)
        self.button = button(tr("Score without the leak"), self._search_in_each_fold)
        meaning = tr(
            "Brings the other features back and puts the search before this algorithm, "
            "so that each fold chooses from its own training rows."
        )
        self.button.setToolTip(tooltip(meaning))
        self.button.setAccessibleDescription(meaning)
        self.tuned = label(role="error", wrap=True)
        texts = column(self.text, self.tuned, spacing=3)
        if wide:
            self.setLayout(row(frame(row((texts, 1), self.button, margin=(12, 5, 6, 5)), "alarm")))
        else:
            self.setLayout(column(texts, self.button, spacing=5, margin=(0, 5, 0, 0)))
        self.hide()

    def show_for(self, staging: Staging | None, estimator: Estimator | None) -> None:
        table = staging.table if staging else None
        self.warn_of(table, bool(staging and staging.is_optimistic), estimator)

    def warn_of(self, table: Table | None, selected: bool, estimator: Estimator | None) -> None:
        """Of features that were ``selected`` on the scored rows, and of tuned settings."""
        tuned = "" if table is None or estimator is None else self._tuned_text(estimator, table)
        self.tuned.setText(tuned)
        self.tuned.setVisible(bool(tuned))
        self.text.setVisible(selected)
        self.button.setVisible(selected)
        self.setVisible(selected or bool(tuned))

    def _tuned_text(self, estimator: Estimator, table: Table) -> str:
        if (mark := hindsight_of(self._setup.hindsight, estimator, table)) is None:
            return ""
        why = tr("Optimistic: these settings were tuned on these rows.")
        if mark.is_comparison:
            why = tr("Optimistic: this was the best of many algorithms on these rows.")
        if (score := mark.score_on(table)) is None:
            return why
        honest = score_text(score, estimator.problem)
        return tr("{why} On rows that the search never saw: {score}.", why=why, score=honest)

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
