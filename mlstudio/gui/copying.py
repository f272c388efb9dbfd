"""Copying the run on screen as a script that trains the same model."""

from collections.abc import Callable
from importlib import resources
from pathlib import Path

from PySide6.QtCore import QObject
from PySide6.QtGui import QGuiApplication

from mlstudio.algorithms.base import Estimator
from mlstudio.data.gallery import Sample
from mlstudio.data.options import ImportOptions
from mlstudio.exports.scripts import as_command, as_python
from mlstudio.gui.saving import Saving
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import Import
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import tr
from mlstudio.workflow.recipe import Recipe, recipe_for


class Copying(QObject):
    """It works on the thread of ``saving``, and reports through its signals."""

    def __init__(self, saving: Saving, document: Document, trainer: Trainer) -> None:
        super().__init__(saving)
        self._saving, self._document, self._trainer = saving, document, trainer
        self.validation_file: Path | None = None
        """Where validation rows were last read from."""

    def copy_python(self) -> None:
        self._copy(as_python, tr("Copied the run as Python."))

    def copy_command(self) -> None:
        self._copy(as_command, tr("Copied the run as a command."))

    def _copy(self, write: Callable[[Recipe, Estimator], str], news: str) -> None:
        stage, frame, model = self._trainer.stage, self._trainer.frame, self._trainer.model
        if stage is None or frame is None or model is None:
            return
        (path, options), validation = self._origin(), self.validation_file

        def work() -> list[tuple[str, Recipe]]:
            recipe = recipe_for(stage, path, options, validation)
            return [(write(recipe, frame.estimator), recipe)]

        def done(result: tuple[str, Recipe]) -> None:
            text, recipe = result
            QGuiApplication.clipboard().setText(text)
            remarks = [news]
            for copy in recipe.copies[:1]:
                remarks.append(tr("It reads a copy of the rows, saved as {path}.", path=copy))
            if not model.finished:
                remarks.append(tr("It trains to the end, past the step on screen."))
            self._saving.done.emit(" ".join(remarks))

        self._saving.worker.then(work, done, self._saving.failed.emit)

    def _origin(self) -> tuple[Path | None, ImportOptions | None]:
        source = self._document.source
        if isinstance(source, Sample):
            return Path(str(resources.files("mlstudio.resources") / "samples" / source.file)), None
        if isinstance(source, Import) and isinstance(source.content, Path):
            return source.content, source.options
        return None, None
