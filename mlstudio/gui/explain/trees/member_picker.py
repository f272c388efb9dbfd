"""Which member of an ensemble is inspected. All pages share the choice."""

import sys
from weakref import ref

from PySide6.QtCore import QObject, QSignalBlocker, Signal
from PySide6.QtWidgets import QSpinBox, QWidget

from mlstudio.gui.explain.page import Context
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import IconButton, row
from mlstudio.workflow.explain.learners import Member, name_of
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.run import Frame


class MemberChoice(QObject):
    changed = Signal()

    def __init__(self, context: Context) -> None:
        super().__init__(context.setup)
        self._setup, self._key = context.setup, context.setup.key
        self._number: int | None = None
        self._seen: tuple[ref[Frame], int] | None = None
        context.document.opened.connect(self._forget)
        context.setup.changed.connect(self._settings_changed)

    @classmethod
    def of(cls, context: Context) -> "MemberChoice":
        return context.setup.findChild(cls) or cls(context)

    def wanted(self, subject: Subject) -> int | None:
        """Moving through the film turns to the newest member."""
        if self._seen and self._seen[0]() is subject.frame and self._seen[1] != subject.position:
            self._number = sys.maxsize
        self._seen = ref(subject.frame), subject.position
        return self._number

    def choose(self, number: int) -> None:
        if number != self._number:
            self._number = number
            self.changed.emit()

    def _settings_changed(self) -> None:
        if self._setup.key != self._key:
            self._forget()

    def _forget(self) -> None:
        self._number, self._key = None, self._setup.key


class MemberPicker(QWidget):
    """It is hidden for a model that is no ensemble."""

    def __init__(self, choice: MemberChoice) -> None:
        super().__init__()
        self.box = QSpinBox(minimum=1, prefix=tr("Member") + " ")
        self.box.setKeyboardTracking(False)
        self.box.setAccessibleName(tr("Member"))
        self.box.valueChanged.connect(lambda value: choice.choose(value - 1))
        self.previous = IconButton("caret-left", tr("Previous member"), self.box.stepDown)
        self.next = IconButton("caret-right", tr("Next member"), self.box.stepUp)
        self.setLayout(row(self.previous, self.box, self.next, spacing=0))
        self.hide()

    def show_member(self, member: Member | None) -> None:
        self.setVisible(member is not None)
        if member is not None:
            with QSignalBlocker(self.box):
                self.box.setMaximum(member.total)
                self.box.setValue(member.number + 1)
                if len(member.address) > 1:
                    self.box.setSuffix(f" ({name_of(member.address)})")
                else:
                    self.box.setSuffix(" " + tr("of {n:,}", n=member.total))
            self.previous.setEnabled(member.number > 0)
            self.next.setEnabled(member.number + 1 < member.total)
