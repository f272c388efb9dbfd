"""What the Tune and Compare tabs share: a search that is started, followed and stopped."""

from collections.abc import Callable, Iterable
from typing import Generic, TypeVar

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QLayout, QProgressBar, QWidget

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message
from mlstudio.gui.panels.scheme_bar import SchemeBar
from mlstudio.gui.search.scheduler import ask_for_scheduler, scheduler_address
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import (
    Chooser,
    IconButton,
    ShortLabel,
    button,
    column,
    follow_layout,
    row,
)
from mlstudio.gui.worker import Worker
from mlstudio.workflow.evaluate.metrics import Metric, metrics_for

R = TypeVar("R")

_POLL_MS = 100


class SearchTab(QWidget, Generic[R]):
    """Its widgets are made when it is first shown. A search goes on while other tabs are in front,
    and while settings change. Other rows or another way to hold them out end it."""

    def __init__(self, document: Document, setup: Setup, holdout: Holdout, verb: str) -> None:
        super().__init__()
        self._document, self._setup, self._holdout, self._verb = document, setup, holdout, verb
        self.worker = Worker(self, "search")
        self.result: R | None = None
        self.error: Message | None = None
        self._metric: str | None = None
        self._built = self._stopped = False

    def _content(self) -> QLayout:
        raise NotImplementedError

    def _search(self) -> Callable[[], Iterable[R]]:
        """Read the controls here. What this returns runs on the worker."""
        raise NotImplementedError

    def _show(self) -> None:
        raise NotImplementedError

    def _can_search(self) -> bool:
        return self.ranking is not None

    @property
    def is_working(self) -> bool:
        return self.worker.busy and not self._stopped

    @property
    def ranking(self) -> Metric | None:
        """The metric to rank by. None without a target."""
        known = metrics_for(self._setup.problem)
        return next((m for m in known if m.name == self._metric), known[0] if known else None)

    def showEvent(self, event: QShowEvent) -> None:
        if not self._built:
            self._build()
        self._refresh()

    def _build(self) -> None:
        self.bar, self.status = SchemeBar(self._document, self._holdout), ShortLabel(role="muted")
        self.bar.scores_settings = False
        self.status.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
        self._progress = QProgressBar(textVisible=False, maximum=1000)
        self._progress.setMaximumWidth(90)
        self.run_button = button("", self._run_or_stop, "primary")
        self.run_button.setFixedWidth(84)
        self.where = IconButton("hard-drives", tr("Where searches run"), self.ask_where)
        self.bar.end.addLayout(row((self.status, 1), self._progress, self.where, self.run_button))
        self.metric_chooser = Chooser(tr("Rank by"), self._rank_by)
        self.setLayout(column(self.bar, (self._content(), 1)))
        follow_layout(self)
        self._clock = QTimer(self, interval=_POLL_MS)
        self._clock.timeout.connect(self._show_status)
        self.worker.busy_changed.connect(self._refresh)
        self._document.changed.connect(self._outdate)
        self._holdout.changed.connect(self._outdate)
        self._setup.changed.connect(self._refresh)
        self._built = True

    def ask_where(self) -> None:
        ask_for_scheduler(self.window()).finished.connect(
            lambda: QTimer.singleShot(0, self, self._refresh)
        )

    def _rank_by(self, name: str) -> None:
        self._metric = name

    def _run_or_stop(self) -> None:
        self._stopped = self.is_working
        self.worker.cancel()
        if not self._stopped:
            self.result = self.error = None
            try:
                self.worker.stream(self._search(), self._receive, self._fail)
            except InputError as error:
                self.error = error.message
        self._refresh()

    def _outdate(self) -> None:
        self.worker.cancel()
        self.result = self.error = None
        self._stopped = True
        self._refresh()

    def _receive(self, result: R) -> None:
        self.result = result
        self._refresh()

    def _fail(self, message: Message) -> None:
        self.error = message
        self._refresh()

    def _refresh(self) -> None:
        if self._built and self.isVisible():
            options = ((m.name, say(m.title)) for m in metrics_for(self._setup.problem))
            self.metric_chooser.offer(options, self.ranking and self.ranking.name)
            self._show()
            self._show_status()

    def _show_status(self) -> None:
        working, task, address = self.is_working, self.worker.task, scheduler_address()
        text = tr("On {address}", address=address) if address else ""
        if working and task.activity:
            text = say(task.activity)
        elif self._stopped and self.result is not None:
            text = tr("Stopped")
        self.status.setText(text)
        self.run_button.setText(tr("Stop") if working else self._verb)
        self.run_button.setEnabled(working or self._can_search())
        self._progress.setValue(round(1000 * (task.progress or 0)))
        self._progress.setVisible(working)
        if working != self._clock.isActive():
            (self._clock.start if working else self._clock.stop)()
