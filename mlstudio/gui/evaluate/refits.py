"""The views that train models of their own: permutation importance and the learning curve."""

from collections.abc import Callable, Iterable
from typing import TypeVar

import numpy as np
import pyqtgraph as pg

from mlstudio.core.messages import msg
from mlstudio.gui.evaluate.view import View
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import Chooser, ShortLabel, column, label, row
from mlstudio.workflow.evaluate.evaluation import Evaluation
from mlstudio.workflow.evaluate.importance import importances
from mlstudio.workflow.evaluate.learning import LearningCurve, learning_curves
from mlstudio.workflow.evaluate.metrics import Metric, metrics_for

R = TypeVar("R")


class _RefittingView(View[R]):
    refits = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._name: str | None = None
        self.chooser, self.method = Chooser(tr("Metric"), self._choose), ShortLabel(role="muted")
        self.chooser.setFixedWidth(170)
        self.controls = row(label(tr("Metric"), "muted"), self.chooser, (self.method, 1))

    def _metric_for(self, evaluation: Evaluation) -> Metric:
        known = metrics_for(evaluation.plan.data.problem)
        metric = next((metric for metric in known if metric.name == self._name), known[0])
        self.chooser.offer(((m.name, say(m.title)) for m in known), metric.name)
        is_one_by_one = evaluation.plan.scheme.method == "loo"
        self.method.setText(tr("On folds, as one row is too few") if is_one_by_one else "")
        return metric.about(evaluation.positive)

    def _choose(self, name: str) -> None:
        self._name = name
        self.outdated.emit()


class ImportanceView(_RefittingView[Figures]):
    title = "Importance"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.table = FigureTable(tr("Permutation importance"))
        meaning = tr(
            "How much worse the held-out score gets when a feature's values are shuffled. "
            "Features that stand in for each other can all look unimportant."
        )
        self.setLayout(column(self.controls, (self.table, 1), label(meaning, "muted", wrap=True)))

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[Figures]]:
        metric = self._metric_for(evaluation)
        titles = msg("Feature"), msg("{metric} worse by", metric=metric.title), msg("Spread")

        def results() -> Iterable[Figures]:
            for found in importances(evaluation.estimator, evaluation.plan, metric):
                full = max(abs(entry.loss) for entry in found)
                form = "z.1%" if metric.is_share else "z,.0f" if full >= 1000 else "z.3f"
                form = form if metric.is_share or 0.01 <= full < 1e12 else "z.2g"
                yield Figures(titles, found, {1: form, 2: form}, {1: full}, stretch=1)

        return results

    def show_result(self, result: Figures) -> None:
        self.table.show_figures(result)


class LearningView(_RefittingView[LearningCurve]):
    title = "Learning curve"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self._most_rows = 0
        self.chart = Chart("", tr("training rows"))
        self.chart.plot.setAccessibleName(tr("Learning curve"))
        self._bars = pg.ErrorBarItem(x=np.empty(0), y=np.empty(0), pen=pg.mkPen(SECOND_COLOUR))
        self._dots = pg.ScatterPlotItem(size=7, pen=None, brush=SECOND_COLOUR)
        for item in (self._bars, self._dots):
            self.chart.plot.view.addItem(item, ignoreBounds=True)
        self.notes = label(role="muted", wrap=True)
        self.setLayout(column(self.controls, (self.chart, 1), self.notes))

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[LearningCurve]]:
        metric = self._metric_for(evaluation)
        self._most_rows = int(np.mean([len(known) for known, _ in evaluation.plan.splits]))
        return lambda: learning_curves(evaluation.estimator, evaluation.plan, metric)

    def show_result(self, result: LearningCurve) -> None:
        chart, x, held = self.chart, np.array(result.sizes), np.array(result.validation)
        spread = np.array([point.spread or 0 for point in result.points])
        chart.title.setText(say(result.metric.title))
        chart.plot.y_axis.percent = result.metric.is_share
        own = Line(x, result.training, tr("training rows"))
        chart.show_lines([own, Line(x, held, tr("held-out rows"), SECOND_COLOUR)])
        self._bars.setData(x=x, y=held, height=2 * spread)
        self._dots.setData(x, held)
        ends = np.concatenate([held - spread, held + spread, result.training])
        ends = ends.clip(0, 1) if result.metric.is_share else ends
        room = 0.08 * np.ptp(ends) or 0.05
        x_range = 0, 1.03 * max(self._most_rows, x[-1])
        y_range = ends.min() - room, ends.max() + room
        chart.plot.view.setRange(xRange=x_range, yRange=y_range, padding=0)
        meaning = tr(
            "If the held-out score still improves at the right, more rows would help. A wide gap "
            "between the lines is overfitting. Bars show the spread over folds."
        )
        self.notes.setText(" ".join([meaning, *map(say, result.notices[-1:])]))
