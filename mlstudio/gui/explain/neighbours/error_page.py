"""The page of cross-validated error over the k of kNN."""

from collections.abc import Callable, Iterable

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.knn import LARGEST_AUTOMATIC_K
from mlstudio.gui.explain.choose_k import ChooseKPage
from mlstudio.gui.explain.figures import Figures
from mlstudio.gui.explain.page import Context
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.gui.text import tr
from mlstudio.models.base import Model
from mlstudio.models.neighbours import Neighbours
from mlstudio.workflow.explain.ballot_report import neighbours_of
from mlstudio.workflow.explain.k_sweep import ErrorCurve, ErrorSweep
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import decimals_for


class ErrorPage(ChooseKPage[ErrorCurve]):
    setting, usual_reach, longest_reach = "n_neighbors", LARGEST_AUTOMATIC_K, 300

    def __init__(self, context: Context) -> None:
        chart = Chart(tr("Cross-validated error"), tr("neighbours (k)"), pickable=True)
        super().__init__(context, (chart,))
        self.chart = chart

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Neighbours) and len(model.rows) > 1

    def k_of(self, subject: Subject) -> int:
        return neighbours_of(subject).k

    def sweep(self, subject: Subject) -> Callable[[int], Iterable[ErrorCurve]]:
        return ErrorSweep(neighbours_of(subject)).up_to

    def show_result(self, result: ErrorCurve) -> None:
        errors, ks = result.errors, np.arange(len(result.errors)) + 1
        rate = ".2%" if result.n_judged > 1000 else ".1%"
        form = rate if result.is_rate else decimals_for(errors.min())
        self.chart.title.setText(
            tr("Cross-validated error")
            if result.is_rate
            else tr("Cross-validated mean squared error")
        )
        self.chart.plot.y_axis.percent = result.is_rate
        self.chart.show_lines([Line(ks, errors)])
        if errors.min() == errors.max():
            self.chart.plot.view.setYRange(0, 2 * errors.max() or 0.01)
        self.chart.show_flag(result.best if result.complete else None, tr("lowest"))
        rows = list(enumerate(errors.tolist(), 1))
        figures = Figures(
            ("k", tr("Error")), rows, {1: form}, {1: errors.max()}, (result.best - 1,), stretch=1
        )
        self.show_figures(figures, len(ks))
        least = format(errors.min(), form)
        self.remark.setText(
            tr("The error is lowest at k = {k}, with {error}.", k=result.best, error=least)
            if result.complete
            else tr("{n:,} rows judged so far…", n=result.n_judged)
        )
        self.method.setText(
            tr(
                "Click a k to use it. Each of the {n:,} rows is predicted from all the others.",
                n=result.n_rows,
            )
            if result.n_judged == result.n_rows
            else tr(
                "Click a k to use it. Each row of a sample of {n:,} is predicted from the other "
                "{others:,} rows.",
                n=result.n_judged,
                others=result.n_rows - 1,
            )
        )
