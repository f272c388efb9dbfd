"""The page of training and held-out error over the size of a tree."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.tree_base import TreeLearner
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import button, column, label, row
from mlstudio.models.base import Model
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import decimals_for
from mlstudio.workflow.explain.tree_sizes import ErrorBySize, Size, error_by_size
from mlstudio.workflow.picture.scene import Spotlight


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    curve: ErrorBySize
    picked: Size | None
    model: FittedModel | None
    """The tree of the picked size."""


class SizePage(Page[_Result]):
    title = "Error by size"
    follows_film = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._known: tuple[Subject, ErrorBySize] | None = None
        """Only the page's work touches it."""
        self._wish: tuple[ErrorBySize, Size] | None = None
        self._result: _Result | None = None
        self.chart = Chart(tr("Error"), tr("leaves"), pickable=True)
        self.chart.plot.x_axis.powers = True
        self.remark, self.method = label(role="note", wrap=True), label(role="muted", wrap=True)
        self.adopt = button(tr("Prune like this"), self._adopt)
        self.adopt.setToolTip(tooltip(tr("Prune by cost-complexity, with the picked size's α.")))
        self.side = self.table = FigureTable(tr("Error by size"))
        self.setLayout(column((self.chart, 1), row((self.remark, 1), self.adopt), self.method))
        self.chart.picked.connect(self._pick_at)
        self.table.picked.connect(self._pick)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, TreeLearner) and isinstance(model, Tree)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        wish, estimator = self._wish, subject.estimator
        assert isinstance(estimator, TreeLearner)

        def results() -> Iterator[_Result]:
            if self._known is None or self._known[0] != subject:
                given = subject.stage.test or subject.data.validation
                self._known = subject, error_by_size(estimator, subject.data, check=given)
            curve = self._known[1]
            picked = wish[1] if wish and wish[0] is curve else None
            yield _Result(subject, curve, picked, curve.model(picked) if picked else None)

        return results

    def show_result(self, result: _Result) -> None:
        before, self._result, curve = self._result, result, result.curve
        sizes, is_rate = curve.sizes, bool(curve.grown.target.classes)
        form = ".1%" if is_rate else decimals_for(sizes[0].training_error)
        best, marked = (
            min(sizes, key=lambda size: size.held_out_error),
            result.picked or curve.chosen,
        )
        xs = np.log10([size.leaves for size in sizes])
        self.chart.title.setText(tr("Error") if is_rate else tr("Mean squared error"))
        self.chart.plot.y_axis.percent = is_rate
        lines = [
            Line(xs, [size.training_error for size in sizes], tr("training")),
            Line(xs, [size.held_out_error for size in sizes], tr("held out"), SECOND_COLOUR),
        ]
        self.chart.show_lines(lines, marker=float(np.log10(marked.leaves)))
        if before is None or before.curve is not curve:
            titles = tr("Leaves"), tr("Training"), tr("Held out"), "α"
            rows = [(f"{s.leaves:,}", s.training_error, s.held_out_error, s.alpha) for s in sizes]
            formats, strong = {1: form, 2: form, 3: ".3g"}, (sizes.index(best),)
            self.table.show_figures(Figures(titles, rows, formats, strong=strong))
            self.table.clearSelection()
        self.remark.setText(
            tr(
                "Your settings give {n:# leaf|# leaves} and a held-out error of {error}. "
                "The curve is lowest at {least}, with {best:# leaf|# leaves}.",
                n=curve.chosen.leaves,
                error=format(curve.chosen.held_out_error, form),
                least=format(best.held_out_error, form),
                best=best.leaves,
            )
        )
        self.method.setText(
            tr(
                "A tree grown on {n:# row|# rows}, cut back by cost-complexity and judged on "
                "{held:# other|# others}. Pick a size to see it in the plot.",
                n=curve.n_learned,
                held=curve.n_held_out,
            )
        )
        self.adopt.setEnabled(result.picked is not None)
        spotlight = Spotlight(model=result.model) if result.model else None
        self.context.viewer.set_spotlight(spotlight, result.subject.stage)

    def _pick_at(self, x: float) -> None:
        self.table.selectRow(int(np.abs(np.asarray(self.chart.lines[0].xs) - x).argmin()))

    def _pick(self, line: int) -> None:
        if self._result is not None:
            self._wish = self._result.curve, self._result.curve.sizes[line]
            self.outdated.emit()

    def _adopt(self) -> None:
        if self._result and (picked := self._result.picked):
            setup, alpha = self.context.setup, float(f"{picked.alpha:.4g}")
            setup.adopt(setup.estimator().set_params(pruning="cost-complexity", ccp_alpha=alpha))
