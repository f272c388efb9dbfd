"""The residuals of held-out predictions."""

from collections.abc import Callable, Iterable
from typing import Any

import numpy as np

from mlstudio.core.messages import msg
from mlstudio.gui.evaluate.view import View
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.plots.residual_plot import MEANING, AlongChooser, ResidualPlot
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import column, label, row
from mlstudio.workflow.evaluate.evaluation import Evaluation
from mlstudio.workflow.explain.residuals import Residuals, Scatter, residuals_from, scatter_of

_Result = tuple[Evaluation, Residuals, Scatter]


class ResidualsView(View[_Result]):
    title = "Residuals"
    problem = "regression"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._result: _Result | None = None
        self.along = AlongChooser(self.outdated.emit)
        self.plot, self.largest = ResidualPlot(), FigureTable(tr("Largest residuals"))
        self.largest.setFixedHeight(126)
        top = row(label(tr("Against"), "muted"), (self.along, 1))
        meaning = label(say(MEANING), "muted", wrap=True)
        self.setLayout(column(top, (self.plot, 1), meaning, self.largest))
        self.largest.picked.connect(self._pick_listed)
        self.plot.dots.sigClicked.connect(self._pick_dot)

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[_Result]]:
        name = self.along.name

        def results() -> Iterable[_Result]:
            outcome = evaluation.outcome
            found = residuals_from(evaluation.held, outcome.truth, outcome.predicted)
            yield evaluation, found, scatter_of(found, evaluation.plan.data, name)

        return results

    def show_result(self, result: _Result) -> None:
        self._result = evaluation, found, scatter = result
        self.along.show_features(evaluation.plan.data.features, scatter.along)
        self.plot.show_points(scatter)
        truth, first = evaluation.outcome.truth, msg("Row with a large residual")
        rows = [
            (int(evaluation.rows[i]) + 1, truth[i], found.predicted[i], found.residuals[i])
            for i in found.largest
        ]
        titles = first, msg("True"), msg("Predicted"), msg("Residual")
        self.largest.show_figures(Figures(titles, rows, bars={3: abs(rows[0][3])}, stretch=3))

    def _pick_listed(self, place: int) -> None:
        if self._result:
            self._pick(self._result[1].largest[place])

    def _pick_dot(self, _: Any, dots: Any, __: Any) -> None:
        if self._result and len(dots):
            self._pick(self._result[2].drawn[dots[0].index()])

    def _pick(self, index: int) -> None:
        assert self._result is not None
        evaluation, _, scatter = self._result
        self.plot.show_points(scatter, [index])
        self.select(evaluation, np.array([index]))
