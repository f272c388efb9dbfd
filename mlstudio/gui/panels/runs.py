"""The last score of each algorithm that was tried on this table."""

from functools import partial

from PySide6.QtGui import QResizeEvent
from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from mlstudio.algorithms.catalog import KEYS
from mlstudio.gui.state.history import History
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import score_text, tooltip, tr, without_mnemonics
from mlstudio.gui.widgets import STRETCH, button, heading, row

_GAP = 5
_HEIGHT = 24
_LONGEST_NAME = 20


class Runs(QWidget):
    """A click goes back to that run. The newest chips are shown, as many as fit whole."""

    def __init__(self, setup: Setup, history: History) -> None:
        super().__init__()
        self._setup, self._history = setup, history
        self.chips: dict[str, QPushButton] = {
            key: button("", partial(self._restore, key), "chip") for key in KEYS
        }
        self._title = heading(tr("Runs"))
        self.setLayout(row(_GAP, self._title, *self.chips.values(), STRETCH, spacing=_GAP))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        self.setFixedHeight(_HEIGHT)
        for chip in self.chips.values():
            chip.setCheckable(True)
            chip.hide()
        history.changed.connect(self._refresh)
        setup.changed.connect(self._refresh)

    def _restore(self, key: str) -> None:
        self._history.restore(self._history.latest()[key])

    def _refresh(self) -> None:
        room, shown = self.width() - self._title.sizeHint().width() - 2 * _GAP, set()
        for key, record in reversed(self._history.latest().items()):
            chip, estimator = self.chips[key], record.estimator
            name = " ".join(record.name.split())[:_LONGEST_NAME] or tr(estimator.title)
            text = f"{name}  {score_text(record.score, estimator.problem)}"
            if record.optimistic:
                text = tr("{run} (optimistic)", run=text)
            chip.setText(without_mnemonics(text))
            chip.setToolTip(tooltip(repr(estimator)))
            chip.setChecked(key == self._setup.key)
            chip.ensurePolished()
            room -= chip.sizeHint().width() + _GAP
            if room >= 0:
                shown.add(key)
        for key, chip in self.chips.items():
            chip.setVisible(key in shown)

    def resizeEvent(self, event: QResizeEvent) -> None:
        self._refresh()
