"""The left of the window: what to learn, and how."""

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QCheckBox, QFrame, QGridLayout

from mlstudio.data.preparing import features_for, with_problem
from mlstudio.data.schema import Problem
from mlstudio.gui.panels.algorithm_list import AlgorithmList
from mlstudio.gui.panels.feature_list import FeaturePopup
from mlstudio.gui.panels.parameter_form import ParameterForm
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import (
    STRETCH,
    Chooser,
    ShortLabel,
    button,
    column,
    follow_layout,
    frame,
    heading,
    label,
    row,
    scrolling,
    styled,
)

WIDTH = 292


class Sidebar(QFrame):
    def __init__(self, document: Document, setup: Setup, trainer: Trainer) -> None:
        super().__init__()
        styled(self, "sidebar").setFixedWidth(WIDTH)
        self._document, self._setup, self._trainer = document, setup, trainer
        self._name, self._size = ShortLabel(role="title"), ShortLabel(role="muted")
        self.target = Chooser(tr("Target"), self._choose_target)
        self.problems = {
            "classification": button(tr("Classes"), lambda: self._choose_problem("classification")),
            "regression": button(tr("Numbers"), lambda: self._choose_problem("regression")),
        }
        for choice in self.problems.values():
            choice.setCheckable(True)
            choice.setStyleSheet("padding: 4px 0")
        self.feature_popup = FeaturePopup(document, self)
        self.features = button("", lambda: self.feature_popup.open_below(self.features), "field")
        self.features.setAccessibleName(tr("Features"))

        self.algorithm = Chooser(tr("Algorithm"))
        self.algorithm.setModel(AlgorithmList(self, setup, trainer))
        self.algorithm.activated.connect(lambda: setup.choose(self.algorithm.currentData()))
        self._purpose = label(role="muted", wrap=True)
        self.form = ParameterForm(document, setup)
        self.form.rebuilt.connect(lambda: follow_layout(self))

        self.automatic = QCheckBox(tr("Retrain on every change"))
        self.automatic.setChecked(trainer.automatic)
        self.automatic.clicked.connect(trainer.set_automatic)
        self.hold_out = QCheckBox(tr("Hold out test rows"))
        self.hold_out.setToolTip(
            tooltip(tr("Train on four fifths of the rows, and test on the rest."))
        )
        self.hold_out.clicked.connect(setup.set_hold_out)
        self._lay_out()
        document.changed.connect(self._refresh)
        setup.changed.connect(self._refresh)

    def _lay_out(self) -> None:
        roles = QGridLayout()
        roles.setHorizontalSpacing(10)
        roles.setVerticalSpacing(6)
        roles.addWidget(label(tr("Target")), 0, 0)
        roles.addWidget(self.target, 0, 1)
        roles.addWidget(label(tr("Predict")), 1, 0)
        roles.addLayout(row(*self.problems.values(), spacing=4), 1, 1)
        roles.addWidget(label(tr("Features")), 2, 0)
        roles.addWidget(self.features, 2, 1)
        roles.setColumnStretch(1, 1)
        table = column(
            column(self._name, self._size, spacing=1), roles, margin=(16, 12, 16, 14), spacing=10
        )
        method = column(
            heading(tr("Algorithm")),
            self.algorithm,
            self._purpose,
            2,
            self.form,
            STRETCH,
            margin=(16, 12, 16, 8),
        )
        options = column(self.automatic, self.hold_out, margin=(16, 10, 16, 12), spacing=6)
        rules = frame(role="rule"), frame(role="rule")
        self.setLayout(
            column(table, rules[0], (scrolling(method), 1), rules[1], options, spacing=0)
        )

    def _choose_target(self, name: str | None) -> None:
        self._document.edit(tr("Choose the target"), lambda table: table.with_target(name))

    def _choose_problem(self, problem: Problem) -> None:
        if problem != self._setup.problem:
            self._document.edit_slowly(
                tr("Predict classes or numbers"), lambda t: with_problem(t, problem)
            )
        self._refresh()

    def _refresh(self) -> None:
        if (table := self._document.table) is None:
            return
        self._name.setText(table.name)
        self._size.setText(
            tr("{r:# row|# rows}, {c:# column|# columns}", r=len(table), c=len(table.columns))
        )
        names = [(c.name, " ".join(c.name.splitlines())) for c in table.columns]
        target = table.target
        self.target.offer([(None, tr("None: find clusters")), *names], target and target.name)
        for problem, choice in self.problems.items():
            choice.setEnabled(target is not None)
            choice.setChecked(problem == table.problem)
        used = features_for(table, self._setup.algorithm.problem)
        candidates = len(table.columns) - (target is not None and target not in used)
        self.features.setText(tr("{n:,} of {total:,}…", n=len(used), total=candidates))
        with QSignalBlocker(self.algorithm):
            self.algorithm.setCurrentIndex(self.algorithm.findData(self._setup.key))
        self._purpose.setText(tr(self._setup.algorithm.purpose()))
        self.hold_out.setChecked(self._setup.hold_out)
        self.hold_out.setEnabled(self._setup.algorithm.problem != "clustering")
