"""The page of the distances between the groups, merge by merge."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QSpinBox

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import msg
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import STRETCH, IconButton, column, label, row
from mlstudio.models.base import Model
from mlstudio.models.hierarchy import Hierarchy
from mlstudio.workflow.explain.merge_report import (
    ROWS_FOR_A_MATRIX,
    MergeMatrix,
    hierarchy_of,
    merge_matrix,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import decimals_for
from mlstudio.workflow.picture.colours import MOST_COLOURS, class_colour
from mlstudio.workflow.picture.scene import Spotlight

_GROUPS_THAT_FIT = 6


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    matrix: MergeMatrix
    figures: Figures


class MatrixPage(Page[_Result]):
    """It follows the film, and its own box also reaches the merges that the film skips."""

    title = "Distance matrix"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._subject: Subject | None = None
        self._wish: int | None = None
        self.box = QSpinBox(prefix=tr("After merge") + " ")
        self.box.setKeyboardTracking(False)
        self.box.setAccessibleName(tr("Merges made"))
        self.box.setSpecialValueText(tr("Before any merge"))
        self.box.setMinimumWidth(180)
        self.previous = IconButton("caret-left", tr("Previous merge"), self.box.stepDown)
        self.next = IconButton("caret-right", tr("Next merge"), self.box.stepUp)
        self.remark, self.method = label(role="note", wrap=True), label(role="muted", wrap=True)
        self.table = FigureTable(tr("Distances between the groups"))
        top = row(self.previous, self.box, self.next, STRETCH, spacing=0)
        self.setLayout(column(top, self.remark, (self.table, 1), self.method, spacing=6))
        self.box.valueChanged.connect(self._turn_to)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Hierarchy) and 1 < model.n_rows <= ROWS_FOR_A_MATRIX

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        if subject != self._subject:
            self._subject, self._wish = subject, None
        wish = self._wish

        def results() -> Iterator[_Result]:
            matrix = merge_matrix(subject, wish)
            yield _Result(subject, matrix, _figures(matrix))

        return results

    def show_result(self, result: _Result) -> None:
        matrix, figures = result.matrix, result.figures
        if self._wish is None:
            with QSignalBlocker(self.box):
                self.box.setMaximum(matrix.n_merges)
                self.box.setValue(matrix.n_made)
        self.box.setSuffix(" " + tr("of {n:,}", n=matrix.n_merges))
        self.table.show_figures(figures)
        if matrix.next_pair is None:
            self.remark.setText(tr("All rows are in one group."))
        else:
            a, b = matrix.next_pair
            self.table.scrollTo(
                self.table.model().index(b, a + 1), self.table.ScrollHint.PositionAtCenter
            )
            self.remark.setText(
                tr(
                    "{a} and {b} are nearest, at {distance}, so they merge next into G{n}.",
                    a=matrix.names[a],
                    b=matrix.names[b],
                    distance=figures.text(matrix.distances[a, b], b + 1),
                    n=matrix.n_merges + matrix.n_made + 2,
                )
            )
        self.method.setText(_rule(hierarchy_of(result.subject).linkage))
        light = None if self._wish is None else Spotlight(model=matrix.model)
        self.context.viewer.set_spotlight(light, result.subject.stage)

    def _turn_to(self, n_made: int) -> None:
        self._wish = n_made
        self.outdated.emit()


def _figures(matrix: MergeMatrix) -> Figures:
    distances, places = matrix.distances, range(len(matrix.names))
    whole = bool((distances == distances.round()).all())
    form = ",.0f" if whole and distances.max() < 1e9 else decimals_for(distances.max())
    pair = matrix.next_pair
    return Figures(
        (msg("Group"), *matrix.names),
        [
            (msg("{group}: {rows}", group=name, rows=members), *line)
            for name, members, line in zip(
                matrix.names, matrix.members, distances.tolist(), strict=True
            )
        ],
        {place + 1: form for place in places},
        strong=() if matrix.newest is None else (matrix.newest,),
        colours={place: class_colour(matrix.clusters[place] % MOST_COLOURS) for place in places},
        stretch=-1,
        pinned=len(places) > _GROUPS_THAT_FIT,
        tints={(a, b + 1): 1 for a, b in (pair, pair[::-1])} if pair else {},
    )


def _rule(linkage: str) -> str:
    return {
        "single": tr("Single linkage: two groups are as far apart as their nearest rows."),
        "complete": tr("Complete linkage: two groups are as far apart as their farthest rows."),
        "average": tr(
            "Average linkage: the mean distance from a row of one to a row of the other."
        ),
        "centroid": tr("Centroid linkage: two groups are as far apart as their centres."),
        "ward": tr(
            "Ward's linkage: the distance between the centres of groups of m and n rows, times "
            "√(2mn / (m + n))."
        ),
    }[linkage]
