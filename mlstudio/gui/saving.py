"""Saving and exporting what is on screen."""

import re
from collections.abc import Callable
from pathlib import Path

from PySide6.QtCore import QObject, Signal
from PySide6.QtWidgets import QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.core.files import check_destination
from mlstudio.exports.formats import write_export
from mlstudio.exports.model_file import SUFFIX, save
from mlstudio.exports.table_file import save_table
from mlstudio.gui.file_dialogs import ask_where_to_save
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import Import
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import say, tr
from mlstudio.gui.worker import Worker
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.cluster_report import with_clusters


class Saving(QObject):
    """Takes the model at the moment of asking, so a run that goes on does not change it."""

    done = Signal(str)
    failed = Signal(object)

    def __init__(self, parent: QWidget, document: Document, trainer: Trainer) -> None:
        super().__init__(parent)
        self._parent, self._document, self._trainer = parent, document, trainer
        self.worker = Worker(self, "save")

    def save_model(self) -> None:
        self._write_model(tr("Save the model"), tr("mlstudio model"), SUFFIX, save)

    def export_onnx(self) -> None:
        self._write_model(tr("Export to ONNX"), tr("ONNX model"), ".onnx", write_export)

    def export_python(self) -> None:
        self._write_model(tr("Export to Python"), tr("Python module"), ".py", write_export)

    @property
    def has_tree(self) -> bool:
        return (model := self._trainer.model) is not None and isinstance(model.learned, Tree)

    def export_rules(self) -> None:
        self._write_model(tr("Export the rules"), tr("Text"), ".txt", write_export)

    def export_graphviz(self) -> None:
        self._write_model(tr("Export to Graphviz"), tr("Graphviz drawing"), ".dot", write_export)

    def export_sql(self) -> None:
        self._write_model(tr("Export to SQL"), tr("SQL query"), ".sql", write_export)

    def save_table(self) -> None:
        if (table := self._document.table) is None:
            return

        def write(path: Path) -> None:
            self.write(
                path, lambda: save_table(table, path), "", lambda: self._document.mark_saved(table)
            )

        name = f"{Path(table.name).stem}-edited.csv"
        ask_where_to_save(self._parent, tr("Save the table"), tr("CSV table"), name, write)

    @property
    def has_clusters(self) -> bool:
        model = self._trainer.model
        return model is not None and model.target.problem == "clustering"

    def save_clusters(self) -> None:
        """The table that the model on screen trained on, with each row's cluster."""
        stage, model = self._trainer.stage, self._trainer.model
        if stage is None or model is None or not self.has_clusters:
            return
        table = stage.staging.table
        remark = "" if model.finished else tr("The model is unfinished.")

        def write(path: Path) -> None:
            self.write(
                path, lambda: save_table(with_clusters(table, stage.data, model), path), remark
            )

        name, title = f"{Path(table.name).stem}-clusters.csv", tr("Save the table with clusters")
        ask_where_to_save(self._parent, title, tr("CSV table"), name, write)

    def _write_model(
        self, title: str, kind: str, suffix: str, writer: Callable[[Estimator, Path], None]
    ) -> None:
        frame, model, table = self._trainer.frame, self._trainer.model, self._document.table
        if frame is None or model is None or table is None:
            return
        estimator = frame.estimator.with_model(model)
        remarks = [say(caution) for caution in model.cautions()]

        def write(path: Path) -> None:
            self.write(path, lambda: writer(estimator, path), " ".join(remarks))

        name = f"{Path(table.name).stem}-{estimator.key}"
        name = (re.sub(r"\W+", "_", name) if suffix == ".py" else name) + suffix  # To be imported.
        ask_where_to_save(self._parent, title, kind, name, write)

    def write(
        self,
        path: Path,
        work: Callable[[], None],
        remark: str,
        then: Callable[[], None] | None = None,
    ) -> None:
        source = self._document.source
        origin = source.content if isinstance(source, Import) else None

        def write() -> list[None]:
            check_destination(path, [origin] if isinstance(origin, Path) else [])
            work()
            return [None]

        def written(_: None) -> None:
            if then:
                then()
            self.done.emit(f"{tr('Saved {name}.', name=path.name)} {remark}".strip())

        self.worker.then(write, written, self.failed.emit)
