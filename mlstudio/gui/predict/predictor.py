"""The new rows that are open, and a model's answers for them."""

from functools import partial
from pathlib import Path

from PySide6.QtCore import QObject, Signal

from mlstudio.core.files import check_destination
from mlstudio.core.messages import Message
from mlstudio.data.new_rows import NewRows
from mlstudio.exports.table_file import format_of, write_batches
from mlstudio.gui.state.sources import Import
from mlstudio.gui.text import tr
from mlstudio.gui.worker import Worker
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.predict.predicted_table import HeldRows, PredictedTable, predicted_table


class Predictor(QObject):
    """The file is read again only for a model with other columns."""

    changed = Signal()
    saved = Signal(str)
    failed = Signal(object)

    def __init__(self, parent: QObject) -> None:
        super().__init__(parent)
        self.reader, self.worker = Worker(self, "new-rows"), Worker(self, "predict")
        self.saver = Worker(self, "save-predictions")
        self.model: FittedModel | None = None
        self.origin: Path | None = None
        """The file that the model was trained on or opened from."""
        self.source: Import | None = None
        self.result: PredictedTable | None = None
        """The latest, which stays while the answers of another model are worked out."""
        self.error: Message | None = None
        self._held: HeldRows | None = None
        self._read_for: object = None

    @property
    def is_current(self) -> bool:
        return self.result is not None and self.result.model is self.model

    def open(self, source: Import | None) -> None:
        self.source, self._read_for, self.result = source, None, None
        self._update()

    def set_model(self, model: FittedModel | None) -> None:
        if model is not self.model:
            self.model = model
            self._update()

    def cancel(self) -> None:
        if self.saver.busy:
            self.saver.cancel()
        else:
            self.open(None)

    def save(self, result: PredictedTable, path: Path) -> None:
        given = self.origin, self.source.content if self.source else None
        sources = [file for file in given if isinstance(file, Path)]
        remarks = [] if result.model.finished else [tr("The model is unfinished.")]

        def write() -> list[int]:
            check_destination(path, sources)
            return [write_batches(result.batches(format_of(path) == ".csv"), path)]

        def written(n_rows: int) -> None:
            news = tr("Saved {n:# row|# rows} as {name}.", n=n_rows, name=path.name)
            self.saved.emit(" ".join([news, *remarks]))

        self.saver.then(write, written, self.failed.emit)

    def _update(self) -> None:
        model, source = self.model, self.source
        self.worker.cancel()
        columns = model and [(feature, feature.notation) for feature in model.features]
        if source is None or (model is not None and columns != self._read_for):
            self.reader.cancel()
            self._held = self.result = self.error = self._read_for = None
        if model is not None and source is not None:
            if self._read_for is None:
                self._read_for = columns
                rows = NewRows(source.content, model.features, source.options)
                self.reader.call(partial(HeldRows.read, rows), self._hold, self._refuse)
            elif self._held is not None and not self.is_current:
                self.error = None
                work = partial(predicted_table, model, self._held)
                self.worker.call(work, self._show, self._refuse)
        self.changed.emit()

    def _hold(self, held: HeldRows) -> None:
        self._held = held
        self._update()

    def _show(self, result: PredictedTable) -> None:
        self.result = result
        self.changed.emit()

    def _refuse(self, message: Message) -> None:
        self.result, self.error = None, message
        self.changed.emit()
