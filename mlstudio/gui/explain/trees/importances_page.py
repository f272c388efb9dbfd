"""The page of how much each feature does in a tree, or in the trees of an ensemble."""

from collections.abc import Callable, Iterator

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import msg
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import column, label
from mlstudio.models.base import Model
from mlstudio.models.ensemble import Ensemble
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.learners import has_trees
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_outline import ranked


class ImportancesPage(Page[Figures]):
    title = "Importances"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.table = FigureTable(tr("Feature importances"))
        meaning = tr(
            "Each feature's share of the impurity that the splits remove from the training rows. "
            "This flatters features with many values, and features that are alike share credit."
        )
        self.setLayout(column(label(meaning, "muted", wrap=True), (self.table, 1)))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return has_trees(model)

    def work(self, subject: Subject) -> Callable[[], Iterator[Figures]]:
        def results() -> Iterator[Figures]:
            model = subject.model
            assert isinstance(model.learned, Tree | Ensemble)
            shares = model.learned.importances()
            pairs = [] if shares is None else ranked(model.encoding.inputs, shares)
            rows = [(feature.name, share) for feature, share in pairs]
            bars = {1: pairs[0][1]} if pairs else {}
            yield Figures((msg("Feature"), msg("Importance")), rows, {1: ".1%"}, bars, stretch=1)

        return results

    def show_result(self, result: Figures) -> None:
        self.table.show_figures(result)
