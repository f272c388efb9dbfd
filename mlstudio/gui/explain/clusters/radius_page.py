"""The page of DBSCAN's k-distance curve, on which eps is dragged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.dbscan import DBSCAN, KDistances
from mlstudio.algorithms.parts.radius import USUAL_MIN_SAMPLES
from mlstudio.gui.explain.clusters.level import Level
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import button, column, label, row
from mlstudio.models.base import NOISE, Model
from mlstudio.models.density import Density
from mlstudio.workflow.explain.subject import Subject

_STEP = 1.04
_SMALLEST_SHARE = 0.002
"""Of the height of the plot. A radius must be above zero."""


@dataclass(frozen=True, eq=False)
class _Result:
    curve: KDistances
    settings: DBSCAN
    model: Density
    n_clusters: int
    n_noise: int


class RadiusPage(Page[_Result]):
    title = "Choose eps"
    follows_film = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._known: tuple[object, KDistances] | None = None
        """Only the page's work touches it."""
        self._curve: KDistances | None = None
        self._eps = self._top = 1.0
        self._min_samples = USUAL_MIN_SAMPLES
        self._pinned: int | None = None
        """The suggested min_samples that a drag wrote into the form, so that the curve stays."""
        self.chart = Chart(tr("k-distance curve"), tr("rows, from the most crowded"))
        self.level = Level(self.chart.plot, upright=False)
        self.remark, self.method = label(role="note", wrap=True), label(role="muted", wrap=True)
        self.suggest = button(tr("Use the suggestion"), self._use_suggestion)
        self.setLayout(column((self.chart, 1), row((self.remark, 1), self.suggest), self.method))
        self.level.dragged.connect(lambda eps: self._adopt(max(eps, _SMALLEST_SHARE * self._top)))
        self.level.stepped.connect(lambda steps: self._adopt(self._eps * _STEP**steps))
        self.level.released.connect(self._mark)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, DBSCAN)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        settings, model = subject.estimator, subject.model.learned
        assert isinstance(settings, DBSCAN)
        assert isinstance(model, Density)

        def results() -> Iterator[_Result]:
            case = subject.data, settings.get_params() | {"eps": None}, model.min_samples
            if self._known is None or self._known[0] != case:
                self._known = case, settings.k_distances(subject.data)
            n_noise = int(np.count_nonzero(model.assignment == NOISE))
            yield _Result(self._known[1], settings, model, model.n_clusters, n_noise)

        return results

    def show_result(self, result: _Result) -> None:
        curve, model, k = result.curve, result.model, result.model.min_samples
        self._min_samples = k
        if curve is not self._curve:
            self._curve, distances = curve, curve.distances
            self.chart.plot.x_axis.percent = curve.sampled
            places = np.arange(1, len(distances) + 1) / (len(distances) if curve.sampled else 1)
            self.chart.show_lines([Line(places, distances)])
        rank = min(max(2, k), len(model.assignment)) - 1
        self.chart.title.setText(
            tr("Distance to the nearest other row")
            if rank < 2
            else tr("Distance to the farthest of the {n:,} nearest other rows", n=rank)
        )
        asked = self._asked("eps")
        self._eps = model.eps if isinstance(asked, str) else asked
        self._mark()
        self.remark.setText(
            tr(
                "With eps = {eps:.4g}: {n:# cluster|# clusters} of {core:,} core and {border:,} "
                "border rows, and {noise:# row|# rows} of noise.",
                eps=model.eps,
                n=result.n_clusters,
                core=len(model.rows),
                border=len(model.assignment) - len(model.rows) - result.n_noise,
                noise=result.n_noise,
            )
        )
        self.suggest.setText(tr("Use the suggested {eps:.3g}", eps=curve.suggested))
        self.suggest.setEnabled(not isinstance(asked, str))
        method = [
            tr("Drag the line, or use the arrow keys."),
            tr("Rows under it are core rows; a good radius often lies near the knee.")
            if k > 1
            else tr("Every row is a core row; those above the line are clusters of one."),
            tr("A core holds {n:,} rows, as suggested.", n=k)
            if result.settings.eps == result.settings.min_samples == "auto"
            else "",
            tr("Distances are in scaled units.") if result.settings.scale != "none" else "",
            tr("The curve is of a sample of {n:,} rows.", n=len(curve.distances))
            if curve.sampled
            else "",
        ]
        self.method.setText(" ".join(filter(None, method)))

    def _mark(self) -> None:
        """A few far outliers run off the top, or they would flatten the knee."""
        self.level.show_at(self._eps, f"eps = {self._eps:.4g}")
        if self._curve is not None and not self.level.held:
            distances = self._curve.distances
            usual = min(distances[-1], 2.5 * distances[int(0.98 * (len(distances) - 1))])
            self._top = 1.1 * max(usual, self._eps, self._curve.suggested)
            self.chart.plot.view.setYRange(0, self._top, padding=0)

    def _adopt(self, eps: float) -> None:
        if (eps := float(f"{eps:.3g}")) != self._eps:
            self._eps = eps
            self._mark()
            automatic = self._asked("eps") == self._asked("min_samples") == "auto"
            if automatic and self._min_samples != USUAL_MIN_SAMPLES:
                self._pinned = self._min_samples
                self.context.setup.set("min_samples", self._pinned)
            self.context.setup.set("eps", eps)

    def _use_suggestion(self) -> None:
        if self._asked("min_samples") == self._pinned:
            self.context.setup.reset("min_samples")
        self._pinned = None
        self.context.setup.reset("eps")

    def _asked(self, name: str) -> float | str:
        return getattr(self.context.setup.estimator(), name, "auto")
