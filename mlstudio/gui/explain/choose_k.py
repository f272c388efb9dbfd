"""What the "Choose k" pages share: curves over k, on which a click adopts that k."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any, ClassVar, TypeVar

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import Chart
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import column, label, row
from mlstudio.workflow.explain.subject import Subject

R = TypeVar("R")


class ChooseKPage(Page[R]):
    """Another k keeps the sweep, so the curves stay while the model follows."""

    title = "Choose k"
    follows_film = False
    side_share = 0.45
    setting: ClassVar[str]
    usual_reach: ClassVar[int]
    longest_reach: ClassVar[int]

    def __init__(self, context: Context, charts: Sequence[Chart]) -> None:
        super().__init__(context)
        self._charts = charts
        self._known: tuple[object, Callable[[int], Iterable[R]]] | None = None
        """Only the page's work touches it."""
        self._k = 0
        """The k in use, or the one just asked for."""
        self._k_trained = 0
        self.reach = QSpinBox(prefix=tr("Up to") + " ")
        self.reach.setKeyboardTracking(False)
        self.reach.setAccessibleName(tr("Largest k to try"))
        self.reach.setRange(2, self.longest_reach)
        self.reach.setValue(self.usual_reach)
        self.remark, self.method = label(role="note", wrap=True), label(role="muted", wrap=True)
        self.side = self.table = FigureTable(tr("Figures for each k"))
        bottom = row((self.remark, 1), self.reach)
        self.setLayout(column(*((chart, 1) for chart in charts), bottom, self.method, spacing=6))
        for chart in charts:
            chart.picked.connect(lambda k: self._adopt(round(k)))
        self.table.picked.connect(lambda line: self._adopt(line + 1))
        self.reach.valueChanged.connect(self.outdated)
        context.document.opened.connect(lambda: self._reach_to(self.usual_reach))

    def k_of(self, subject: Subject) -> int:
        raise NotImplementedError

    def sweep(self, subject: Subject) -> Callable[[int], Iterable[R]]:
        """It runs on the worker, and so does what it returns, which takes the largest k."""
        raise NotImplementedError

    def work(self, subject: Subject) -> Callable[[], Iterable[R]]:
        if (trained := self.k_of(subject)) != self._k_trained:
            self._k_trained = trained
            self._reach_to(max(trained, self.reach.value()))
        asked = getattr(self.context.setup.estimator(), self.setting, None)
        self._k = asked if isinstance(asked, int) else trained
        settings: dict[str, Any] = subject.estimator.get_params() | {self.setting: None}
        case, most = (subject.data, settings), self.reach.value()

        def results() -> Iterable[R]:
            if self._known is None or self._known[0] != case:
                self._known = case, self.sweep(subject)
            return self._known[1](most)

        return results

    def show_figures(self, figures: Figures, most: int) -> None:
        """After the charts have their lines. The axis spans the whole sweep from the start."""
        for chart in self._charts:
            chart.plot.view.setXRange(0.6, most + 0.4, padding=0.01)
        with QSignalBlocker(self.table):
            self.table.show_figures(figures)
        self._mark()

    def _reach_to(self, most: int) -> None:
        with QSignalBlocker(self.reach):
            self.reach.setValue(most)

    def _mark(self) -> None:
        for chart in self._charts:
            chart.marker.setPos(self._k)
            chart.marker.show()
        with QSignalBlocker(self.table):
            self.table.clearSelection()
            self.table.selectRow(self._k - 1)

    def _adopt(self, k: int) -> None:
        self._k = k
        self._mark()
        if getattr(self.context.setup.estimator(), self.setting, k) != k:
            self.context.setup.set(self.setting, k)
