"""The page of inertia and silhouettes over the k of k-means."""

from collections.abc import Callable, Iterable

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.kmeans import KMeans
from mlstudio.gui.explain.choose_k import ChooseKPage
from mlstudio.gui.explain.figures import Figures
from mlstudio.gui.explain.page import Context
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import tr
from mlstudio.models.base import Model
from mlstudio.workflow.explain.k_sweep import Elbow, ElbowSweep
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import decimals_for


class ElbowPage(ChooseKPage[Elbow]):
    setting, usual_reach, longest_reach = "n_clusters", 12, 100

    def __init__(self, context: Context) -> None:
        inertia = Chart(tr("Inertia"), pickable=True)
        silhouette = Chart(tr("Silhouette"), tr("clusters (k)"), pickable=True)
        super().__init__(context, (inertia, silhouette))
        self.inertia, self.silhouette = inertia, silhouette
        for chart in (inertia, silhouette):
            chart.plot.y_axis.setWidth(52)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, KMeans)

    def k_of(self, subject: Subject) -> int:
        return int(subject.model.learned.summary()["clusters"])

    def sweep(self, subject: Subject) -> Callable[[int], Iterable[Elbow]]:
        assert isinstance(subject.estimator, KMeans)
        return ElbowSweep(subject.estimator, subject.data).up_to

    def show_result(self, result: Elbow) -> None:
        ks, inertias, standard, cheap = zip(*result.trials, strict=True)
        self.inertia.show_lines([Line(ks, inertias)])
        self.inertia.show_flag(result.bend if result.complete else None, tr("elbow"))
        self.silhouette.show_lines(
            [Line(ks, standard, tr("standard")), Line(ks, cheap, tr("by centres"), SECOND_COLOUR)]
        )
        figures = Figures(
            ("k", tr("Inertia"), tr("Silhouette"), tr("By centres")),
            result.trials,
            {1: decimals_for(inertias[-1] or inertias[0]), 2: "z.3f", 3: "z.3f"},
            strong=(result.best - 1,) if result.best else (),
            stretch=1,
        )
        self.show_figures(figures, result.most)
        self.remark.setText(_remark(result))
        method = tr(
            "Click a k to use it. The silhouette by centres takes a row's squared distances to "
            "its own centre and to the nearest other."
        )
        if result.n_sampled:
            method += " " + tr("Silhouettes are of a sample of {n:,} rows.", n=result.n_sampled)
        self.method.setText(method)


def _remark(elbow: Elbow) -> str:
    if not elbow.complete:
        return tr("Trying k = {k} of {most}…", k=len(elbow.trials) + 1, most=elbow.most)
    remarks = [
        elbow.bend and tr("The inertia bends most at k = {k}.", k=elbow.bend),
        elbow.best and tr("The standard silhouette is highest at k = {k}.", k=elbow.best),
    ]
    said = " ".join(remark for remark in remarks if remark)
    return said or tr("There are too few distinct rows to compare values of k.")
