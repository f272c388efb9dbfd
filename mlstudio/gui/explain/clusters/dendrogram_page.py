"""The page of the dendrogram, whose cut is dragged."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message, msg
from mlstudio.gui.data.words import one_line
from mlstudio.gui.explain.clusters.dendrogram_plot import DendrogramPlot
from mlstudio.gui.explain.clusters.level import Level
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import Chooser, ShortLabel, column, label, row
from mlstudio.gui.worker import Worker
from mlstudio.models.base import Model
from mlstudio.models.hierarchy import Hierarchy
from mlstudio.workflow.explain.merge_report import (
    Dendrogram,
    dendrogram,
    group_names,
    hierarchy_of,
    last_merges,
    rows_merged,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import decimals_for
from mlstudio.workflow.picture.scene import Spotlight

_DETAILS = (30, 100, 300, 1000)
"""How many leaves can be drawn."""
_DRAWN_IN_FULL = 200
_MERGES_LISTED = 300


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    detail: int
    drawing: Dendrogram
    names: list[Message | str]
    merges: Figures


class DendrogramPage(Page[_Result]):
    title = "Dendrogram"
    side_share = 0.4

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._worker = Worker(self, "merge")
        self._result: _Result | None = None
        self._detail: int | None = None
        self._asked: int | None = None
        """The clusters of the cut that the user made, until the model has followed."""
        self.summary, self.method = ShortLabel(role="strong"), label(role="muted", wrap=True)
        self.detail = Chooser(tr("How much of the tree is drawn"), self._choose_detail)
        self.detail.setFixedWidth(150)
        self.plot = DendrogramPlot()
        self.level = Level(self.plot, upright=True)
        self.side = self.table = FigureTable(tr("Merges"))
        top = row((self.summary, 1), self.detail)
        self.setLayout(column(top, (self.plot, 1), self.method, spacing=4))
        self.level.dragged.connect(lambda height: self._cut(self._tree().count_at(height)))
        self.level.stepped.connect(lambda steps: self._cut(self._count - steps))
        self.level.released.connect(self._mark)
        self.table.picked.connect(self._light)
        context.setup.changed.connect(self._settings_changed)
        context.document.opened.connect(self._forget)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Hierarchy) and model.n_rows > 1

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        tree, detail = hierarchy_of(subject), self._detail
        if detail is None:
            # Enough leaves for the finished cut, so that the drawing stands still during the film.
            last = subject.frame.moments[-1].model if subject.frame.finished else None
            count = last.learned.summary()["clusters"] if last else 1
            least = tree.n_rows if tree.n_rows <= _DRAWN_IN_FULL else count + 1
            detail = next((leaves for leaves in _DETAILS if leaves >= least), _DETAILS[-1])

        def results() -> Iterator[_Result]:
            drawing = dendrogram(tree, detail)
            names = group_names(subject, drawing.leaves)
            yield _Result(subject, detail, drawing, names, _merges(subject, drawing.top))

        return results

    def show_result(self, result: _Result) -> None:
        self._result, drawing, tree = result, result.drawing, hierarchy_of(result.subject)
        names = [one_line(name if isinstance(name, str) else say(name)) for name in result.names]
        unscaled = tree.precomputed or result.subject.estimator.scale_in_use() == "none"
        self.plot.x_axis.show_feature(msg("height") if unscaled else msg("height, in scaled units"))
        self.plot.show_drawing(drawing, names)
        frame = result.subject.frame
        if frame.finished and frame.estimator.get_params()["n_clusters"] == self._asked:
            self._asked = None
        self._mark()
        self.summary.setText(
            tr("{k:# cluster|# clusters} of {n:,} rows", k=tree.n_clusters, n=tree.n_rows)
        )
        options = {min(leaves, tree.n_rows): leaves for leaves in reversed(_DETAILS)}
        self.detail.offer(
            [
                (leaves, tr("Last {n:,} groups", n=n) if n < tree.n_rows else tr("Every row"))
                for n, leaves in sorted(options.items())
            ],
            options[len(drawing.leaves)],
        )
        self.detail.setVisible(len(options) > 1)
        self._worker.cancel()
        self.context.viewer.set_spotlight(None)
        with QSignalBlocker(self.table):
            self.table.show_figures(result.merges)
            self.table.clearSelection()
        method = tr("Drag the cut, or use the arrow keys. Pick a merge to see its rows.")
        if drawing.n_inversions:
            method += " " + tr(
                "{n:# merge is|# merges are} lower than an earlier one; the keys cut there too.",
                n=drawing.n_inversions,
            )
        self.method.setText(method)

    def _tree(self) -> Hierarchy:
        assert self._result is not None
        return hierarchy_of(self._result.subject)

    @property
    def _count(self) -> int:
        return self._asked or self._tree().n_clusters

    def _mark(self) -> None:
        height = self._tree().cut(self._count).height_of_cut()
        self.level.show_at(height, tr("{k:# cluster|# clusters}", k=self._count))

    def _cut(self, count: int) -> None:
        setup, count = self.context.setup, min(max(1, count), self._tree().n_rows)
        settings = setup.estimator().get_params()
        if settings.get("distance_threshold") is not None:
            setup.reset("distance_threshold")
        if settings.get("n_clusters", count) != count or count != self._count:
            setup.set("n_clusters", count)
            self._asked = count
        self._mark()

    def _settings_changed(self) -> None:
        self._asked = None

    def _forget(self) -> None:
        self._asked = self._detail = None

    def _choose_detail(self, leaves: int) -> None:
        self._detail = leaves
        self.outdated.emit()

    def _light(self, line: int) -> None:
        assert self._result is not None
        tree, stage = self._tree(), self._result.subject.stage

        def show(light: object) -> None:
            if self.isVisible() and isinstance(light, Spotlight):
                self.context.viewer.set_spotlight(light, stage)

        self._worker.call(lambda: Spotlight(rows_merged(tree, tree.n_rows - 2 - line)), show, show)


def _merges(subject: Subject, top: float) -> Figures:
    tree = hierarchy_of(subject)
    merges = last_merges(subject, _MERGES_LISTED)
    return Figures(
        (msg("Merge of"), msg("and"), msg("Height"), msg("Groups left")),
        [(*merge.parts, merge.height, merge.n_left) for merge in merges],
        {2: decimals_for(top)},
        {2: top},
        (tree.n_clusters - 1,),
        stretch=2,
    )
