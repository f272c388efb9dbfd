"""The Evaluate tab: the chosen algorithm on held-out rows. It works only while it is visible."""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer, Signal
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import QButtonGroup, QLabel, QProgressBar, QStackedWidget, QWidget

from mlstudio.core.messages import Message
from mlstudio.gui.evaluate.confusion import ConfusionView
from mlstudio.gui.evaluate.curves import CalibrationView, PrecisionRecallView, RocView
from mlstudio.gui.evaluate.refits import ImportanceView, LearningView
from mlstudio.gui.evaluate.residuals import ResidualsView
from mlstudio.gui.evaluate.scores import FoldsView, ScoresCard, Summary
from mlstudio.gui.evaluate.view import View
from mlstudio.gui.panels.scheme_bar import SchemeBar
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import (
    STRETCH,
    ShortLabel,
    button,
    column,
    follow_layout,
    frame,
    label,
    row,
)
from mlstudio.gui.worker import Worker
from mlstudio.workflow.evaluate.evaluation import Evaluation, evaluations

ViewType = type[View[Any]]
VIEWS: tuple[ViewType, ...] = (
    ConfusionView,
    RocView,
    PrecisionRecallView,
    CalibrationView,
    ResidualsView,
    ImportanceView,
    LearningView,
    FoldsView,
)


class EvaluateTab(QWidget):
    """Earlier results stay, greyed, until new ones come. Its widgets are made when first shown."""

    rows_wanted = Signal()

    def __init__(
        self, document: Document, setup: Setup, holdout: Holdout, trainer: Trainer
    ) -> None:
        super().__init__()
        self._document, self._setup, self._holdout = document, setup, holdout
        self._trainer = trainer
        self.worker, self._view_worker = Worker(self, "evaluate"), Worker(self, "evaluate-view")
        self.evaluation: Evaluation | None = None
        """Of the present table, settings and scheme; else None."""
        self._viewed: Evaluation | None = None
        """What the view shows, or is working on."""
        self._positives: dict[tuple[Any, ...], int | None] = {}
        """The user's choice, by the classes that it was made among."""
        self._wanted: ViewType | None = None
        self._views: dict[ViewType, View[Any]] = {}
        self.view: View[Any] | None = None
        self._built = self._stopped = False

    def _build(self) -> None:
        self._built = True
        self.bar, self.card = SchemeBar(self._document, self._holdout), ScoresCard(self._focus_on)
        self.status, self.run_button = ShortLabel(role="muted"), button("", self._run_or_stop)
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setFixedWidth(90)
        self.run_button.setFixedWidth(84)
        self.bar.end.addLayout(row((self.status, 1), self._progress, self.run_button))
        self.buttons, group = {}, QButtonGroup(self)
        for kind in VIEWS:
            self.buttons[kind] = chip = button(tr(kind.title), partial(self._pick, kind), "chip")
            chip.setCheckable(True)
            group.addButton(chip)
        self.message, self.view_message = _centred(), _centred()
        self._stack, self._whole = QStackedWidget(), QStackedWidget()
        self._stack.addWidget(self.view_message)
        chips = row(*self.buttons.values(), STRETCH, spacing=4)
        views = frame(column(chips, (self._stack, 1), margin=(12, 10, 12, 10)), "card")
        self._whole.addWidget(frame(column(self.message, margin=60), "card"))
        self._whole.addWidget(frame(row(self.card, (views, 1))))
        self.setLayout(column(self.bar, (self._whole, 1)))
        self._clock = QTimer(self, interval=100)
        self._clock.timeout.connect(self._show_status)
        self._document.opened.connect(lambda: self._say(""))
        self._document.changed.connect(self._outdate)
        self._setup.changed.connect(self._outdate)
        self._holdout.changed.connect(partial(self._outdate, asked=True))
        for worker in (self.worker, self._view_worker):
            worker.busy_changed.connect(self._show_status)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._built:
            self._build()
        if self.evaluation is None or not self.evaluation.finished:
            self._evaluate()
        else:
            self._refresh_view()

    def hideEvent(self, event: QHideEvent) -> None:
        self._cancel()

    def _cancel(self) -> None:
        if self._view_worker.busy:
            self._viewed = None
        self.worker.cancel()
        self._view_worker.cancel()

    def _outdate(self, asked: bool = False) -> None:
        self.evaluation = self._viewed = None
        self._whole.setEnabled(False)
        self._view_worker.cancel()
        if self.isVisible() and (asked or self._trainer.automatic):
            self._evaluate()
        else:
            self._stop()

    def _evaluate(self) -> None:
        planner, estimator = self._holdout.planner(), self._setup.estimator()
        positives = dict(self._positives)

        def summaries() -> Iterator[Summary]:
            for result in evaluations(estimator, planner()):
                positive = positives.get(result.classes, result.positive)
                yield Summary.of(replace(result, positive=positive))

        self._stopped = False
        if self._whole.currentIndex() == 0:
            self._say(tr("Evaluating…"))
        self.worker.stream(summaries, self._show, self._fail)

    def _stop(self) -> None:
        self._stopped = True
        self._cancel()
        if self._whole.currentIndex() == 0:
            self._say(tr("Press Evaluate to score these settings."))
        elif self._stack.currentWidget() is self.view_message:
            self.view_message.setText(tr("Stopped."))
        self._show_status()

    def _run_or_stop(self) -> None:
        if self._is_working:
            self._stop()
        elif self._stopped and self.evaluation and self.evaluation.finished:
            self._redo_view()
        else:
            self._evaluate()

    @property
    def _is_working(self) -> bool:
        return (self.worker.busy or self._view_worker.busy) and not self._stopped

    def _show_status(self) -> None:
        working, text = self._is_working, ""
        task = (self.worker if self.worker.busy else self._view_worker).task
        if working and task.activity:
            text = say(task.activity)
        elif self._stopped:
            text = tr("Stopped") if self.evaluation else tr("Not evaluated yet")
        self.status.setText(text)
        self.run_button.setText(tr("Stop") if working else tr("Evaluate"))
        self._progress.setValue(round(1000 * (task.progress or 0)))
        self._progress.setVisible(working)
        if not working:
            self._clock.stop()
        elif not self._clock.isActive():
            self._clock.start()

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._whole.setCurrentIndex(0)
        self._whole.setEnabled(True)

    def _fail(self, message: Message) -> None:
        self.evaluation = None
        self._view_worker.cancel()
        self._say(say(message))

    def _show(self, summary: Summary) -> None:
        self.evaluation = summary.evaluation
        self.card.show_summary(summary)
        self._whole.setCurrentIndex(1)
        self._whole.setEnabled(True)
        self._refresh_view()

    def _focus_on(self, positive: Any) -> None:
        if (result := self.evaluation) is None:
            return
        self._positives[result.classes] = positive
        if result.finished:
            work = partial(Summary.of, replace(result, positive=positive))
            self.worker.call(work, self._show, self._fail)
        else:
            self._evaluate()

    def _pick(self, kind: ViewType) -> None:
        self._wanted, self._stopped = kind, False
        self._refresh_view()

    def _redo_view(self) -> None:
        self._viewed, self._stopped = None, False
        self._refresh_view()

    def _refresh_view(self) -> None:
        if (result := self.evaluation) is None:
            return
        suitable = [kind for kind in VIEWS if kind.problem in (None, result.plan.data.problem)]
        for kind, chip in self.buttons.items():
            chip.setVisible(kind in suitable)
        view = self._turn_to(self._wanted if self._wanted in suitable else suitable[0])
        if view.refits and not result.finished:
            self._say_in_view(tr("This follows when all folds are scored."))
        elif result is not self._viewed and (result.finished or not self._view_worker.busy):
            if self._viewed is None:
                self._stack.setEnabled(self._stack.currentWidget() is self.view_message)
            if self._stack.currentWidget() is self.view_message:
                self.view_message.setText(tr("Working it out…"))
            self._viewed = result
            show = partial(self._show_in_view, view)
            self._view_worker.stream(view.work(result), show, lambda m: self._say_in_view(say(m)))

    def _turn_to(self, kind: ViewType | None) -> View[Any]:
        assert kind is not None
        if kind not in self._views:
            self._views[kind] = view = kind(self._document)
            view.outdated.connect(self._redo_view)
            view.rows_wanted.connect(self.rows_wanted)
            self._stack.addWidget(view)
        if self._views[kind] is not self.view:
            self._view_worker.cancel()
            self.view, self._viewed = self._views[kind], None
            self.buttons[kind].setChecked(True)
            self._say_in_view("")
        return self._views[kind]

    def _say_in_view(self, text: str) -> None:
        self.view_message.setText(text)
        self._stack.setCurrentWidget(self.view_message)
        self._stack.setEnabled(True)

    def _show_in_view(self, view: View[Any], result: Any) -> None:
        self._stack.setEnabled(True)
        if self._stack.currentWidget() is not view:
            self._stack.setCurrentWidget(view)
            follow_layout(self)
        view.show_result(result)


def _centred() -> QLabel:
    text = label(wrap=True)
    text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    return text
