"""The Predict tab, which predicts with the model on screen."""

from PySide6.QtGui import QShowEvent

from mlstudio.gui.predict.panel import PredictPanel
from mlstudio.gui.predict.row_plot import RowPlot
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import Import
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import say, tr


class PredictTab(PredictPanel):
    """It follows the model only while it is shown, and leaves the cores to training."""

    def __init__(self, document: Document, trainer: Trainer, viewer: Viewer) -> None:
        super().__init__(RowPlot(document, viewer))
        self._document, self._trainer = document, trainer
        self._followed: object = None
        document.opened.connect(self._forget)
        trainer.changed.connect(self._follow)

    def showEvent(self, event: QShowEvent) -> None:
        self._follow()

    def _forget(self) -> None:
        self._followed, source = None, self._document.source
        self.predictor.origin = source.path if isinstance(source, Import) else None
        self.start_over()

    def _follow(self) -> None:
        trainer = self._trainer
        if not self.isVisible():
            return
        why = tr("Training…") if trainer.is_training else tr("There is no model yet.")
        why = say(trainer.error) if trainer.error else why
        model = trainer.model if trainer.stage else None
        if (followed := (model or why, trainer.is_hurrying)) != self._followed:
            self._followed = followed
            self.what_if.set_model(model, trainer.stage.training if trainer.stage else None, why)
            self.predictor.set_model(None if trainer.is_hurrying else model)
