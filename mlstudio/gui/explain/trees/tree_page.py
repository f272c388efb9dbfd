"""The page that draws a tree, and shows the working of the node that is picked."""

from collections.abc import Callable, Iterable
from functools import partial

import numpy as np
from PySide6.QtCore import QSignalBlocker, Qt
from PySide6.QtGui import QHideEvent
from PySide6.QtWidgets import QCheckBox, QSpinBox

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.trees.camera import room_in
from mlstudio.gui.explain.trees.drawing import lettering_for
from mlstudio.gui.explain.trees.member_picker import MemberChoice, MemberPicker
from mlstudio.gui.explain.trees.tree_view import TreeView
from mlstudio.gui.explain.trees.working_panel import WorkingPanel
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.widgets import IconButton, ShortLabel, column, label, row
from mlstudio.gui.worker import Worker
from mlstudio.models.base import Model
from mlstudio.workflow.explain.learners import has_trees
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_diagram import Folding
from mlstudio.workflow.explain.tree_inspection import Inspector, Showing, TreeShown
from mlstudio.workflow.explain.tree_report import Report, conditions_text
from mlstudio.workflow.explain.tree_sheet import Way
from mlstudio.workflow.picture.scene import Spotlight


class TreePage(Page[TreeShown]):
    """The working has a worker of its own, so that the tree never waits for it."""

    title = "Tree"
    side_share = 0.6
    follows_row = True

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._worker, self._members = Worker(self, "working"), MemberChoice.of(context)
        self._showing, self._inspector = Showing(lettering_for(self.font())), Inspector()
        self._folding, self._key = Folding(), context.setup.key
        self._column: int | None = None
        self._row: int | None = None
        self._shown: TreeShown | None = None
        self._asked: object = None
        self.view, self.member = TreeView(), MemberPicker(self._members)
        self.side = self.working = WorkingPanel()
        self.summary, self.footer = ShortLabel(role="muted"), ShortLabel(role="muted")
        self.pruned = QCheckBox(tr("Pruned"))
        self.pruned.setChecked(True)
        self.pruned.setToolTip(tooltip(tr("Show the branches that pruning took, faded.")))
        self.row_box = QSpinBox()
        self.row_box.setKeyboardTracking(False)
        self.row_box.setSpecialValueText(tr("none"))
        self.row_box.setAccessibleName(tr("Row whose path is shown"))
        self.row_box.setToolTip(tooltip(tr("Type a row's number, or click its point in the plot.")))
        self.row_box.setAlignment(Qt.AlignmentFlag.AlignRight)
        self.row_box.setFixedWidth(72)
        self.buttons = {
            "unfold": IconButton("arrows-out-line-vertical", tr("Unfold all"), self._unfold_all),
            "fold": IconButton(
                "arrows-in-line-vertical", tr("Fold to what fits"), self._start_over
            ),
            "out": IconButton(
                "magnifying-glass-minus", tr("Zoom out"), partial(self.view.zoom_by, -1)
            ),
            "in": IconButton("magnifying-glass-plus", tr("Zoom in"), partial(self.view.zoom_by, 1)),
            "fit": IconButton("corners-out", tr("Fit to the view"), self.view.fit),
        }
        top = row(self.member, (self.summary, 1), self.pruned, 6, *self.buttons.values(), spacing=2)
        bottom = row((self.footer, 1), label(tr("Path of row"), "muted"), self.row_box, spacing=6)
        self.setLayout(column(top, (self.view, 1), bottom, spacing=2))
        self.view.picked.connect(self._pick)
        self.view.fold_wanted.connect(self._fold)
        self.view.resized.connect(self.outdated, Qt.ConnectionType.QueuedConnection)
        self.pruned.clicked.connect(self.outdated)
        self.row_box.valueChanged.connect(self._select_row)
        self.working.feature_wanted.connect(self._choose_feature)
        self._members.changed.connect(self._start_afresh)
        context.document.opened.connect(self._start_afresh)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return has_trees(model)

    def work(self, subject: Subject) -> Callable[[], Iterable[TreeShown]]:
        if subject.estimator.key != self._key:
            self._key = subject.estimator.key
            self._forget()
        if subject.row != self._row:
            self._row = subject.row
            if subject.row is not None:
                self._folding = self._folding.without_folds()
                self.view.set_picked(None)
        show = partial(
            self._showing.show,
            subject,
            self._members.wanted(subject),
            self._folding,
            room_in(self.view.size()),
            with_pruned=self.pruned.isChecked(),
        )
        return lambda: [show()]

    def show_result(self, result: TreeShown) -> None:
        before, self._shown = self._shown, result
        if result.end is not None and (before is None or before.subject.row != result.subject.row):
            self.view.expect(result.end)
        self.view.show_diagram(result.diagram, result.path)
        self.member.show_member(result.member)
        self.summary.setText(say(result.summary))
        self.pruned.setVisible(result.diagram.sheet.is_pruned)
        subject = result.subject
        with QSignalBlocker(self.row_box):
            self.row_box.setMaximum(len(subject.stage.staging.table))
            self.row_box.setValue(0 if subject.row is None else subject.row_number(subject.row))
        self._inspect()

    def hideEvent(self, event: QHideEvent) -> None:
        self._worker.cancel()
        self._asked = None

    def _inspect(self) -> None:
        if (shown := self._shown) is None:
            return
        sheet, place = shown.diagram.sheet, self.view.current
        node = None if place is None else shown.diagram.nodes[place]
        hint = tr("Click a node for its working; double-click to fold it.")
        self.footer.setText(hint if node is None else say(conditions_text(sheet, node)))
        if (asked := (sheet, node, self._column, shown.subject.row)) != self._asked:
            self._asked = asked
            work = partial(self._inspector.inspect, shown, node, self._column)
            self._worker.stream(
                work, partial(self._receive, shown.subject), self._fail, patient=True
            )

    def _receive(self, subject: Subject, result: Report | Spotlight | None) -> None:
        if isinstance(result, Report):
            self.working.show_report(result)
        else:
            self.context.viewer.set_spotlight(result, subject.stage)

    def _fail(self, message: Message) -> None:
        self.working.show_report(Report(Message(""), Message(""), (message,)))

    def _pick(self, way: Way | None) -> None:
        self.view.set_picked(way)
        self._inspect()

    def _choose_feature(self, column: int | None) -> None:
        self._column = column
        self._inspect()

    def _fold(self, way: Way, unfolded: bool) -> None:
        self._folding = self._folding.with_(way, unfolded)
        self.outdated.emit()

    def _unfold_all(self) -> None:
        self._folding = Folding(everything=True)
        self.view.keep_fitted(0)
        self.summary.setText(tr("Unfolding…"))
        self.outdated.emit()

    def _start_over(self) -> None:
        self._folding = Folding()
        self.view.keep_fitted()
        self.outdated.emit()

    def _forget(self) -> None:
        self._folding, self._column = Folding(), None
        self.view.set_picked(None)
        self.view.keep_fitted()

    def _start_afresh(self) -> None:
        self._forget()
        self.outdated.emit()

    def _select_row(self, number: int) -> None:
        """A row that was left out of training gives way to its neighbour."""
        if self._shown is None:
            return
        subject, rows = self._shown.subject, [number - 1][:number]
        if rows and (used := subject.stage.data.table_rows) is not None:
            stepping_down = (
                subject.row is not None and number == subject.row_number(subject.row) - 1
            )
            at = (
                np.searchsorted(used, number) - 1
                if stepping_down
                else np.searchsorted(used, number - 1)
            )
            rows = [min(int(at), len(used) - 1)] if at >= 0 else []
        self.context.viewer.select(np.array(rows, np.int64))
        self.outdated.emit()
