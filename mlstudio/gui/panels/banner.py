"""A message that floats over its parent and blocks nothing."""

from collections.abc import Callable

from PySide6.QtCore import QEvent, QObject, Qt, QTimer
from PySide6.QtWidgets import QFrame, QProgressBar, QWidget

from mlstudio.gui.text import tr, without_mnemonics
from mlstudio.gui.widgets import button, column, label, row, styled

Action = tuple[str, Callable[[], object]]

_WIDEST = 640
_NEWS_MS = 6000


class Banner(QFrame):
    def __init__(self, parent: QWidget, *, top: int, closable: bool = True) -> None:
        """A negative ``top`` is a distance from the bottom."""
        super().__init__(parent)
        self._top, self._closable = top, closable
        self._action: Action | None = None
        self.text = label(wrap=True)
        self.text.setTextInteractionFlags(Qt.TextInteractionFlag.TextSelectableByMouse)
        self.action_button = button("", self._act)
        self.close_button = button("✕", self.hide, "quiet")
        self.close_button.setAccessibleName(tr("Dismiss"))
        self._progress = QProgressBar(textVisible=False)
        words = column(self.text, self._progress, spacing=5)
        self.setLayout(
            row(
                (words, 1), self.action_button, self.close_button, margin=(14, 8, 10, 8), spacing=10
            )
        )
        self._timer = QTimer(self, singleShot=True, interval=_NEWS_MS)
        self._timer.timeout.connect(self.hide)
        self.hide()
        parent.installEventFilter(self)

    def warn(self, text: str, action: Action | None = None) -> None:
        self._show(text, "alarm", action)

    def hint(self, text: str) -> None:
        self._show(text, "info", None)

    def tell(self, text: str) -> None:
        """News that goes away by itself."""
        self.hint(text)
        self._timer.start()

    def working(self, text: str, progress: float | None, action: Action | None = None) -> None:
        self._progress.setMaximum(0 if progress is None else 1000)
        self._progress.setValue(round(1000 * (progress or 0)))
        self._show(text, "info", action, working=True)

    def _show(self, text: str, role: str, action: Action | None, working: bool = False) -> None:
        self._timer.stop()
        self._action = action
        styled(self, role).text.setText(text)
        self.action_button.setText(without_mnemonics(action[0]) if action else "")
        self.action_button.setVisible(action is not None)
        self.close_button.setVisible(self._closable and not working)
        self._progress.setVisible(working)
        self.show()
        self._place()
        self.raise_()

    def _act(self) -> None:
        self.hide()
        if self._action:
            self._action[1]()

    def _place(self) -> None:
        parent, layout = self.parentWidget(), self.layout()
        assert parent is not None and layout is not None
        buttons = (
            b.sizeHint().width() + 10
            for b in (self.action_button, self.close_button)
            if not b.isHidden()
        )
        wanted = (
            max(240, self.text.fontMetrics().horizontalAdvance(self.text.text()))
            + sum(buttons)
            + 34
        )
        width = min(wanted, _WIDEST, parent.width() - 24)
        layout.activate()
        height = layout.totalHeightForWidth(width)
        top = self._top if self._top >= 0 else parent.height() + self._top - height
        self.setGeometry((parent.width() - width) // 2, top, width, height)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.Resize and not self.isHidden():
            self._place()
        return False
