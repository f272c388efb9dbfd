"""The page of the textbook's kd-tree, and of a search in it."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QDoubleSpinBox

from mlstudio.algorithms.base import Estimator
from mlstudio.data.schema import Feature
from mlstudio.gui.data.words import one_line
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.neighbours.cells_plot import CellsPlot
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, column, label, row
from mlstudio.kernels.arrays import Vector
from mlstudio.models.base import Model
from mlstudio.models.neighbours import Neighbours
from mlstudio.workflow.explain.ballot_report import neighbours_of
from mlstudio.workflow.explain.kd_plan import Box, Plan, Probe, plane_columns
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import figure_text


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    columns: dict[int, Feature]
    plan: Plan
    probe: Probe


class CellsPage(Page[_Result]):
    title = "kd-tree"
    follows_row = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._known: tuple[object, Plan] | None = None
        """Only the page's work touches it."""
        self._result: _Result | None = None
        self._pair: tuple[str, ...] = ()
        self._query: tuple[tuple[Feature, ...], Vector] | None = None
        self._row: int | None = None
        self.axes = [
            Chooser(name, partial(self._choose_axis, axis))
            for axis, name in enumerate((tr("Column across"), tr("Column upward")))
        ]
        self.boxes = [QDoubleSpinBox() for _ in self.axes]
        for axis, name in enumerate((tr("Query, across"), tr("Query, upward"))):
            self.boxes[axis].setAccessibleName(name)
            self.boxes[axis].setKeyboardTracking(False)
            self.boxes[axis].setFixedWidth(84)
            self.boxes[axis].valueChanged.connect(self._typed)
        self.plot = CellsPlot()
        self.remark, self.method = label(role="note", wrap=True), label(role="muted", wrap=True)
        self.side = self.table = FigureTable(tr("Nodes of the kd-tree"))
        first, second = (((c, 1), box) for c, box in zip(self.axes, self.boxes, strict=True))
        top = row(label(tr("Search at"), "muted"), *first, 8, *second, spacing=4)
        self.setLayout(column(top, (self.plot, 1), self.remark, self.method, spacing=4))
        self.plot.clicked.connect(lambda x, y: self._search_at(np.array([x, y])))
        self.table.picked.connect(self._shade)
        context.document.opened.connect(self._forget)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Neighbours)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        if subject.row != self._row:
            self._row, self._query = subject.row, None
        names, asked, model = self._pair, self._query, neighbours_of(subject)

        def results() -> Iterator[_Result]:
            columns = plane_columns(subject.data)
            places = {feature.name: j for j, feature in columns.items()}
            x, y, *_ = dict.fromkeys([*(places[n] for n in names if n in places), *columns])
            case = subject.data, x, y, subject.estimator.scale_in_use(), subject.estimator.impute
            if self._known is None or self._known[0] != case:
                self._known = case, Plan(subject, (x, y))
            plan = self._known[1]
            if asked and asked[0] == plan.features:
                query = asked[1]
            elif subject.row is not None:
                query = plan.point_of(subject.stage.data, subject.row)
            else:
                query = plan.points.mean(axis=0)
            probe = plan.probe(query, model.k, manhattan=model.metric == "manhattan")
            yield _Result(subject, columns, plan, probe)

        return results

    def show_result(self, result: _Result) -> None:
        before, self._result, plan, probe = self._result, result, result.plan, result.probe
        self.plot.show_search(plan, probe)
        with QSignalBlocker(self.table):
            self.table.show_figures(_nodes(plan, probe))
        if before is None or before.plan is not plan:
            self.table.clearSelection()
            self.plot.show_cell(None)
        for axis, (low, high) in enumerate(plan.boxes[0].corners.T):
            options = [(f.name, one_line(f.name)) for f in result.columns.values()]
            self.axes[axis].offer(options, plan.features[axis].name)
            power, box = math.floor(math.log10(high - low)), self.boxes[axis]
            with QSignalBlocker(box):
                box.setDecimals(max(0, 3 - power))
                box.setSingleStep(10.0 ** (power - 1))
                box.setRange(low - 10 * (high - low), high + 10 * (high - low))
                box.setValue(probe.query[axis])
        nearest = next(box for box in plan.boxes if box.cell.row == probe.search.rows[0])
        self.remark.setText(
            tr(
                "The nearest is row {row:,}, {point}, at a distance of {distance}. The search for "
                "{k:# neighbour|# neighbours} measured {n:,} of {total:,} rows, shown in blue.",
                row=nearest.number,
                point=_point_text(nearest),
                distance=figure_text(probe.search.distances[0]),
                k=len(probe.search.rows),
                n=len(probe.search.visited),
                total=len(plan.boxes),
            )
        )
        self.method.setText(_method(result))

    def _choose_axis(self, axis: int, name: str) -> None:
        """Choosing the other axis's column swaps the two."""
        assert self._result is not None
        pair = [feature.name for feature in self._result.plan.features]
        pair[1 - axis], pair[axis] = pair[axis if pair[1 - axis] == name else 1 - axis], name
        self._pair = tuple(pair)
        self.outdated.emit()

    def _typed(self) -> None:
        self._search_at(np.array([box.value() for box in self.boxes]))

    def _search_at(self, query: Vector) -> None:
        if self._result is not None:
            self._query = self._result.plan.features, query
            self.outdated.emit()

    def _shade(self, line: int) -> None:
        assert self._result is not None
        self.plot.show_cell(self._result.plan.boxes[line])

    def _forget(self) -> None:
        self._pair, self._query = (), None


def _point_text(box: Box) -> str:
    return f"({box.point[0]:.6g}, {box.point[1]:.6g})"


def _nodes(plan: Plan, probe: Probe) -> Figures:
    """In preorder, each indented under its parent."""
    turns = {cell: turn for turn, cell in enumerate(probe.search.visited, 1)}
    found = set(probe.search.rows)
    return Figures(
        (tr("Node"), tr("Row"), tr("Visit"), tr("Cuts")),
        [
            (
                "  " * box.cell.depth + _point_text(box),
                box.number,
                turns.get(box.cell),
                plan.features[box.cell.axis].name,
            )
            for box in plan.boxes
        ],
        strong={line for line, box in enumerate(plan.boxes) if box.cell.row in found},
        stretch=3,
        flush_right=(3,),
    )


def _method(result: _Result) -> str:
    subject, plan = result.subject, result.plan
    said = [tr("Click to search elsewhere. Only cells that the ring reaches are entered.")]
    if set(plan.features) != set(subject.data.features):
        said.append(tr("This tree is over these two columns, unlike the model's own search."))
    if plan.is_sampled:
        said.append(tr("It holds a sample of {n:,} rows.", n=len(plan.boxes)))
    if subject.estimator.scale_in_use() != "none":
        said.append(tr("Distances are in scaled units."))
    return " ".join(said)
