"""The controls for how rows are held out. Any tab that scores may show one; all stay in step."""

from functools import partial
from pathlib import Path
from typing import Any

from PySide6.QtCore import QSignalBlocker
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout, QSpinBox, QWidget

from mlstudio.data.chosen import is_optimistic
from mlstudio.data.preparing import target_classes
from mlstudio.data.schema import Target
from mlstudio.data.table import Table
from mlstudio.gui.file_dialogs import ask_for_table
from mlstudio.gui.panels.leak_warning import LeakWarning
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.text import tooltip, tr, without_mnemonics
from mlstudio.gui.widgets import (
    STRETCH,
    Chooser,
    ShortLabel,
    button,
    column,
    empty,
    follow_layout,
    frame,
    label,
    row,
    scrolling,
    styled,
)
from mlstudio.gui.worker import Worker
from mlstudio.workflow.evaluate.schemes import MOST_FOLDS, MOST_REPEATS, Scheme
from mlstudio.workflow.evaluate.separate_test import read_test_file, strange_labels

_METHODS = {
    "auto": "Automatic",
    "folds": "Stratified folds",
    "holdout": "A share of the rows",
    "loo": "Leave one out",
    "groups": "Folds by group",
    "time": "Folds in time order",
    "test": "A test file",
}
_MOST_COLUMNS = 2000
_MOST_LABELS = 40
_LONGEST_NAME = 28

_Strangers = tuple[dict[str, str | None], list[str]]
"""The test labels that are no class, each with its likely meaning; and the classes."""


class SchemeBar(QWidget):
    """Put a tab's own buttons in ``end``."""

    scores_settings = True
    """Whether the tab scores the sidebar's settings, so that it matters if they were tuned."""

    def __init__(self, document: Document, holdout: Holdout) -> None:
        super().__init__()
        self._document, self._holdout = document, holdout
        self.method = Chooser(tr("How rows are held out"), lambda m: holdout.set(method=m))
        self.method.setFixedWidth(170)
        self.folds = _number(tr("Folds"), 2, MOST_FOLDS)
        self.repeats = _number(tr("Repeats"), 1, MOST_REPEATS)
        self.share = _number(tr("Share"), 1, 99, "%")
        self.folds.valueChanged.connect(lambda n: holdout.set(folds=n))
        self.repeats.valueChanged.connect(lambda n: holdout.set(repeats=n))
        self.share.valueChanged.connect(lambda n: holdout.set(share=n / 100))
        self.column = Chooser(tr("Column"), lambda name: holdout.set(column=name))
        self.column.setFixedWidth(150)
        self.column.setPlaceholderText(tr("Choose…"))
        self.ignore = button(tr("Drop as a feature"), self._ignore_column)
        why = tr("These scores never use the column, but the model on the Model tab still does.")
        self.ignore.setToolTip(tooltip(why))
        self.file = button("", self._ask_for_file)
        self.mapping = LabelMapping(document, holdout)
        self._fields = {
            _named(self.column): ("groups", "time"),
            _named(self.folds): ("folds", "groups", "time"),
            _named(self.share): ("holdout",),
            _named(self.repeats): ("folds", "holdout"),
            frame(row(self.file)): ("test",),
        }
        self.end = row()
        start = label(tr("Hold out"), "muted"), self.method
        self.leak = LeakWarning(document, holdout.setup, wide=True)
        controls = row(*start, *self._fields, self.ignore, (self.end, 1))
        self.setLayout(column(controls, self.mapping, self.leak))
        holdout.changed.connect(self._refresh)
        holdout.setup.changed.connect(self._refresh)
        holdout.setup.marked.connect(self._refresh)
        document.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        scheme, table = self._holdout.scheme, self._document.table
        if table is None or not self.isVisible():
            return
        self.method.offer(((key, tr(text)) for key, text in _METHODS.items()), scheme.method)
        for field, methods in self._fields.items():
            field.setVisible(scheme.method in methods)
        boxes = self.folds, self.repeats, self.share
        for box, n in zip(boxes, (scheme.folds, scheme.repeats, 100 * scheme.share), strict=True):
            with QSignalBlocker(box):
                box.setValue(round(n))
        names = [
            c.name
            for c in table.columns[: _MOST_COLUMNS if scheme.needs_column else 0]
            if c.role != "target" and (scheme.method != "time" or c.kind in ("numeric", "datetime"))
        ]
        self.column.offer(zip(names, names, strict=True), scheme.column)
        self.ignore.setVisible(any(c.name == scheme.column for c in table.features if names))
        name = Path(scheme.test).name[:_LONGEST_NAME] if scheme.test else tr("Choose the file…")
        self.file.setText(without_mnemonics(name))
        self.mapping.refresh()
        on_own_rows = (
            scheme.method != "test" and self._holdout.setup.algorithm.problem != "clustering"
        )
        scored = self._holdout.setup.estimator() if on_own_rows and self.scores_settings else None
        self.leak.warn_of(table, on_own_rows and is_optimistic(table), scored)

    def _ignore_column(self) -> None:
        if name := self._holdout.scheme.column:
            self._document.edit(tr("Ignore a column"), lambda t: t.with_role(name, "ignored"))

    def _ask_for_file(self) -> None:
        def chosen(path: Path) -> None:
            self._holdout.set(test=None, labels=())  # The same file may have changed.
            self._holdout.set(test=str(path))

        ask_for_table(self, tr("Open the test file"), chosen)


class LabelMapping(QFrame):
    """Shown when the test file has labels that the training rows lack."""

    def __init__(self, document: Document, holdout: Holdout) -> None:
        super().__init__()
        styled(self, "info").hide()
        self._document, self._holdout = document, holdout
        self._worker = Worker(self, "labels")
        self._asked: object = None
        self._found: _Strangers = {}, []
        self.choosers: dict[str, Chooser] = {}
        self.suggest = button(tr("Map the look-alikes"), self._take_suggestions, "primary")
        self._grid = QGridLayout()
        self._area = scrolling(column(self._grid, STRETCH))
        text = tr("These test labels are not training labels. Say what each one means.")
        top = row((ShortLabel(text, "strong"), 1), self.suggest)
        self.setLayout(column(top, self._area, margin=(12, 8, 12, 8), spacing=4))

    def refresh(self) -> None:
        scheme, table = self._holdout.scheme, self._document.table
        wanted = table and table.problem == "classification" and scheme.method == "test"
        asked = (scheme.test, table.target) if table and wanted and scheme.test else None
        if asked != self._asked:
            self._asked = asked
            self._worker.cancel()
            self._show(({}, []))
            if asked and table:  # A file that cannot be read is reported with the scores.
                self._worker.call(partial(_strangers, scheme, table), self._show, lambda _: None)
        strange, classes = self._found
        options, mapped = (
            [(None, tr("Not scored")), *zip(classes, classes, strict=True)],
            scheme.labels,
        )
        for old, chooser in self.choosers.items():
            chooser.offer(options, dict(mapped).get(old))
        self.suggest.setVisible(
            any(new and old not in dict(mapped) for old, new in strange.items())
        )

    def _show(self, found: _Strangers) -> None:
        self._found = found
        empty(self._grid)
        self.choosers = {
            old: Chooser(tr("What '{label}' means", label=old), partial(self._map, old))
            for old in list(found[0])[:_MOST_LABELS]
        }
        for i, (old, chooser) in enumerate(self.choosers.items()):
            pair = row(
                (ShortLabel(old), 1), label("→", "muted"), (chooser, 2), margin=(0, 0, 24, 0)
            )
            self._grid.addWidget(frame(pair), *divmod(i, 3))
        for j in range(3):
            self._grid.setColumnStretch(j, 1)
        self._area.setFixedHeight(32 if len(self.choosers) <= 3 else 68)
        self.setVisible(bool(self.choosers))
        if self.choosers:
            self.refresh()
            follow_layout(self.parentWidget() or self)

    def _map(self, old: str, new: str | None) -> None:
        labels: dict[str, Any] = dict(self._holdout.scheme.labels) | {old: new}
        self._holdout.set(labels=tuple(pair for pair in labels.items() if pair[1] is not None))

    def _take_suggestions(self) -> None:
        likely = {old: new for old, new in self._found[0].items() if new}
        self._holdout.set(labels=tuple((likely | dict(self._holdout.scheme.labels)).items()))


def _strangers(scheme: Scheme, table: Table) -> _Strangers:
    assert table.target is not None
    classes = target_classes(table.target)[0]
    target = Target(table.target.name, "classification", classes)
    return strange_labels(read_test_file(scheme), target), [str(c) for c in classes]


def _number(name: str, low: int, high: int, suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix)
    box.setKeyboardTracking(False)
    box.setAccessibleName(name)
    box.setFixedWidth(52)
    return box


def _named(control: QWidget) -> QWidget:
    return frame(row(4, label(control.accessibleName(), "muted"), control, spacing=6))
