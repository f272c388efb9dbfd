"""The last score of each algorithm that was tried on this table."""

from functools import partial

from PySide6.QtWidgets import QPushButton, QSizePolicy, QWidget

from mlstudio.algorithms.catalog import KEYS
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import score_text, tooltip, tr
from mlstudio.gui.widgets import STRETCH, button, row

_MOST = 5


class Runs(QWidget):
    """A click goes back to that run's algorithm and settings."""

    def __init__(self, setup: Setup, trainer: Trainer) -> None:
        super().__init__()
        self._setup, self._trainer = setup, trainer
        self.chips: dict[str, QPushButton] = {
            key: button("", partial(self._restore, key), "chip") for key in KEYS
        }
        self.setLayout(row(STRETCH, *self.chips.values(), spacing=5))
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        for chip in self.chips.values():
            chip.setCheckable(True)
            chip.hide()
        trainer.changed.connect(self._refresh)

    def _restore(self, key: str) -> None:
        self._setup.adopt(self._trainer.results[key][0])

    def _refresh(self) -> None:
        results = dict(list(self._trainer.results.items())[-_MOST:])
        for key, chip in self.chips.items():
            chip.setVisible(key in results and len(results) > 1)
            if key in results:
                estimator, score = results[key]
                chip.setText(f"{tr(estimator.title)}  {score_text(score, estimator.problem)}")
                chip.setToolTip(tooltip(repr(estimator)))
                chip.setChecked(key == self._setup.key)
