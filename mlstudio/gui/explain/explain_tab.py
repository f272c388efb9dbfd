"""The Explain tab: the pages that suit the model, beside its picture."""

from functools import partial
from typing import Any

from PySide6.QtCore import Qt, QTimer
from PySide6.QtGui import QHideEvent, QShowEvent
from PySide6.QtWidgets import (
    QApplication,
    QButtonGroup,
    QPushButton,
    QSplitter,
    QStackedWidget,
    QWidget,
)

from mlstudio.core.messages import Message
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.pages import PAGES
from mlstudio.gui.plots.legend import Legend
from mlstudio.gui.plots.model_plot import ModelPlot
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, button, column, follow_layout, frame, label, row
from mlstudio.gui.worker import Worker
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.run import Frame

PageType = type[Page[Any]]

_GRACE_MS = 300
"""A page outlasts its run by this much, so that a change of setting does not make it flicker."""

_QUICK_SECONDS = 2


class ExplainTab(QWidget):
    def __init__(self, context: Context, trainer: Trainer) -> None:
        super().__init__()
        self._context, self._trainer = context, trainer
        self.worker = Worker(self, "explain")
        self._built: dict[PageType, Page[Any]] = {}
        self._preferred: list[PageType] = []
        """The pages that the user picked, the latest first."""
        self.page: Page[Any] | None = None
        self._subject: Subject | None = None
        self._shown: Subject | None = None
        """What the page on screen is about."""
        self._focus: QWidget | None = None
        self._grace = QTimer(self, singleShot=True, interval=_GRACE_MS)
        self._grace.timeout.connect(self._withdraw)
        self.buttons: dict[PageType, QPushButton] = {}
        group = QButtonGroup(self)
        for kind in PAGES:
            self.buttons[kind] = button(tr(kind.title), partial(self._pick, kind), "chip")
            self.buttons[kind].setCheckable(True)
            self.buttons[kind].hide()
            group.addButton(self.buttons[kind])
        self.message = label(role="muted", wrap=True)
        self.message.setAlignment(Qt.AlignmentFlag.AlignCenter)
        self._stack, self._sides = QStackedWidget(), QStackedWidget()
        self._stack.addWidget(self.message)
        self.plot = ModelPlot(context.document, context.viewer)
        self._lay_out()
        for signal in (
            trainer.changed,
            context.document.selection_changed,
            self.worker.busy_changed,
        ):
            signal.connect(self._refresh)

    def _lay_out(self) -> None:
        chooser = row(*self.buttons.values(), STRETCH, spacing=5)
        main = frame(column(chooser, (self._stack, 1), margin=(12, 10, 12, 10)), "card")
        picture = column((self.plot, 1), Legend(self._context.viewer), margin=8, spacing=0)
        self._side_card = frame(column(self._sides, margin=(12, 10, 12, 10)), "card")
        self._beside = QSplitter(Qt.Orientation.Vertical, handleWidth=8, childrenCollapsible=False)
        self._beside.addWidget(frame(picture, "card"))
        self._beside.addWidget(self._side_card)
        splitter = QSplitter(handleWidth=8)
        splitter.addWidget(main)
        splitter.addWidget(self._beside)
        splitter.setCollapsible(0, False)
        splitter.setSizes([5900, 4100])
        self.setLayout(row(splitter))

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def hideEvent(self, event: QHideEvent) -> None:
        self._leave_page()

    def _pick(self, kind: PageType) -> None:
        self._preferred = list(dict.fromkeys([kind, *self._preferred]))
        self._refresh()

    def _leave_page(self) -> None:
        self.worker.cancel()
        self.page = self._subject = self._focus = None
        self._context.viewer.set_spotlight(None)

    def _refresh(self) -> None:
        if not self.isVisible():
            return
        trainer = self._trainer
        self._watch()
        coming = self._context.setup.key if trainer.is_training else None
        if trainer.stage is None or trainer.frame is None or trainer.model is None:
            if self._subject is None or self._subject.estimator.key != coming:
                self._offer_nothing()
            return
        if coming not in (None, trainer.frame.estimator.key):
            self._offer_nothing()
            return
        if trainer.is_restored:
            self._recover_working(trainer.frame)
            return
        suitable = [k for k in PAGES if k.suits(trainer.frame.estimator, trainer.model.learned)]
        for kind, chip in self.buttons.items():
            chip.setVisible(kind in suitable)
        if not suitable:
            self._leave_page()
            self._say(tr("This algorithm has no further views."))
            return
        page = self._turn_to(next((k for k in self._preferred if k in suitable), suitable[0]))
        position = trainer.position if page.follows_film else trainer.frame.kept[-1]
        selected = self._context.viewer.selected_row() if page.follows_row else None
        subject = Subject(trainer.stage, trainer.frame, position, selected)
        if trainer.is_training and not page.follows_film:
            if self._subject is None or not trainer.playing:
                self._subject = None
                self._say(tr("This follows when training ends."))
        elif subject != self._subject and not (trainer.is_hurrying and self.worker.busy):
            self._subject = subject
            self.worker.stream(
                page.work(subject), partial(self._show, page, subject), self._fail, patient=True
            )

    def _recover_working(self, frame: Frame) -> None:
        """The pages need what only training knows. If that is quick, it is done unasked."""
        trainer = self._trainer
        self._leave_page()
        if trainer.is_current and frame.finished and frame.seconds < _QUICK_SECONDS:
            trainer.retrace()
        missing = tr("A project keeps the model but not its working. Press Train to see that.")
        self._say(tr("Training…") if trainer.is_training else missing)

    def _offer_nothing(self) -> None:
        self._leave_page()
        for chip in self.buttons.values():
            chip.hide()
        trainer = self._trainer
        waiting = tr("Training…") if trainer.is_training else tr("There is no model yet.")
        self._say(say(trainer.error) if trainer.error else waiting)

    def _watch(self) -> None:
        """Start the grace when the page's run leaves the screen."""
        frame = self._trainer.frame
        if self._shown is None or (frame and frame.estimator is self._shown.estimator):
            self._grace.stop()
        elif not self._grace.isActive():
            self._grace.start()

    def _withdraw(self) -> None:
        """Take away the page of a former run, though not from under a drag."""
        if QApplication.mouseButtons() != Qt.MouseButton.NoButton:
            self._grace.start()
            return
        focus = QApplication.focusWidget()
        self._say(tr("Training…") if self._trainer.is_training else tr("Working it out…"))
        if focus is not QApplication.focusWidget():
            self._focus = focus
            self.message.setFocus()

    def _turn_to(self, kind: PageType) -> Page[Any]:
        if kind not in self._built:
            self._built[kind] = page = kind(self._context)
            page.outdated.connect(self._redo)
            self._stack.addWidget(page)
            if page.side is not None:
                self._sides.addWidget(page.side)
        page = self._built[kind]
        if page is not self.page:
            self._leave_page()
            self.page = page
            self.buttons[kind].setChecked(True)
            self._beside.setVisible(page.shows_plot)
            self._say(tr("Working it out…"))
        return page

    def _redo(self) -> None:
        self._subject = None
        self._refresh()

    def _show(self, page: Page[Any], subject: Subject, result: Any) -> None:
        regain = self._focus if self.message.hasFocus() else None
        if self._stack.currentWidget() is not page:
            self._stack.setCurrentWidget(page)
            self._side_card.setVisible(page.side is not None)
            if page.side is not None:
                self._sides.setCurrentWidget(page.side)
                self._beside.setSizes(
                    [round(1e4 * s) for s in (1 - page.side_share, page.side_share)]
                )
            follow_layout(self)
        page.show_result(result)
        if regain is not None:
            regain.setFocus()
        self._shown, self._focus = subject, None
        self._watch()

    def _fail(self, message: Message) -> None:
        self._say(say(message))

    def _say(self, text: str) -> None:
        self._shown = None
        self._grace.stop()
        self.message.setText(text)
        self._stack.setCurrentWidget(self.message)
        self._side_card.hide()
