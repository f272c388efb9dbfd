"""The window once a table is open: the sidebar and the tabs over one shared state."""

from collections.abc import Iterator
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QStackedWidget, QTabBar, QWidget

from mlstudio.algorithms.catalog import algorithm_for, configured
from mlstudio.core.errors import InputError
from mlstudio.gui.copying import Copying
from mlstudio.gui.data.data_tab import DataTab
from mlstudio.gui.evaluate.evaluate_tab import EvaluateTab
from mlstudio.gui.explain.explain_tab import ExplainTab
from mlstudio.gui.explain.page import Context
from mlstudio.gui.file_dialogs import ask_for_table
from mlstudio.gui.panels.model_tab import ModelTab
from mlstudio.gui.panels.runs import Runs
from mlstudio.gui.panels.sidebar import Sidebar
from mlstudio.gui.panels.transport import Transport
from mlstudio.gui.pictures.picture_menu import PictureMenu
from mlstudio.gui.pictures.productions import Productions
from mlstudio.gui.predict.predict_tab import PredictTab
from mlstudio.gui.saving import Saving
from mlstudio.gui.search.compare_tab import CompareTab
from mlstudio.gui.search.tune_tab import TuneTab
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.history import History
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.sources import Import
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.state.work import Work
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import STRETCH, button, column, icon, row


class Studio(QWidget):
    failed = Signal(object)

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self.setup = Setup(document)
        self.holdout = Holdout(document, self.setup)
        self.trainer = Trainer(document, self.setup)
        self.history = History(document, self.setup, self.trainer)
        self.viewer = Viewer(document, self.trainer)
        self.saving = Saving(self, document, self.trainer)
        self.copying = Copying(self.saving, document, self.trainer)
        self.work = Work(
            document, self.setup, self.holdout, self.trainer, self.history, self.viewer
        )
        self.pictures = PictureMenu(self, document, self.trainer, self.viewer, self.saving)
        self.productions = Productions(
            self, document, self.trainer, self.viewer, self.history, self.saving
        )
        self.viewer.failed.connect(self.failed)
        self.saving.failed.connect(self.failed)

    def build(self) -> Iterator[None]:
        """Make the widgets, pausing between the parts so that the event loop can run."""
        document, setup, trainer = self._document, self.setup, self.trainer
        icon("play")
        yield
        self.sidebar = Sidebar(document, setup, trainer)
        self.sidebar.form.validation_wanted.connect(self._ask_for_validation)
        self.transport, self.runs = Transport(trainer), Runs(setup, self.history)
        yield
        self.model_tab = ModelTab(document, setup, trainer, self.viewer)
        yield
        self.data_tab = DataTab(document, setup)
        yield
        self.explain_tab = ExplainTab(Context(document, setup, self.viewer, self.saving), trainer)
        self.evaluate_tab = EvaluateTab(document, setup, self.holdout, trainer)
        self.evaluate_tab.rows_wanted.connect(self._show_selected_rows)
        yield
        self.tune_tab = TuneTab(document, setup, self.holdout)
        self.compare_tab = CompareTab(
            document, setup, self.holdout, trainer, self.viewer, self.history
        )
        self.predict_tab = PredictTab(document, trainer, self.viewer)
        self.predict_tab.predictor.saved.connect(self.saving.done)
        self.predict_tab.predictor.failed.connect(self.failed)
        yield
        self.tabs, self._pages = QTabBar(expanding=False), QStackedWidget()
        pages = {
            tr("Data"): self.data_tab,
            tr("Model"): self.model_tab,
            tr("Explain"): self.explain_tab,
            tr("Evaluate"): self.evaluate_tab,
            tr("Tune"): self.tune_tab,
            tr("Compare"): self.compare_tab,
            tr("Predict"): self.predict_tab,
        }
        for title, page in pages.items():
            self.tabs.addTab(title)
            self._pages.addWidget(page)
        self.tabs.currentChanged.connect(self._show_tab)
        self.export_button = button(tr("Export") + "   ")
        self.export_menu = QMenu(self)
        self.export_menu.addAction(tr("Save the model…"), self.saving.save_model)
        self.export_menu.addAction(tr("Export to ONNX…"), self.saving.export_onnx)
        self._add_code_exports(self.export_menu)
        clusters = self.export_menu.addAction(
            tr("Save the table with clusters…"), self.saving.save_clusters
        )
        trainer.changed.connect(lambda: clusters.setVisible(self.saving.has_clusters))
        self.export_menu.addAction(tr("Save a report…"), self.productions.save_report)
        self.export_menu.addAction(tr("Save the training as a GIF…"), self.productions.save_gif)
        self.export_button.setMenu(self.export_menu)
        top = row(self.tabs, STRETCH, self.export_button)
        main = column(top, (self._pages, 1), self.runs, self.transport, margin=(12, 6, 12, 10))
        self.setLayout(row(self.sidebar, (main, 1), spacing=0))
        self.show_page(self.model_tab)
        document.opened.connect(lambda: self.show_page(self.model_tab))
        trainer.changed.connect(lambda: self.export_button.setEnabled(trainer.model is not None))

    def show_page(self, page: QWidget) -> None:
        self.tabs.setCurrentIndex(self._pages.indexOf(page))

    def configure(self, key: str | None, assignments: list[str]) -> None:
        """Take an algorithm and its settings as they were typed at the command line."""
        try:
            algorithm = algorithm_for(key or self.setup.key, self.setup.problem)
            self.setup.adopt(configured(algorithm, assignments))
            self.work.excuse()
        except InputError as error:
            self.failed.emit(error.message)

    def _add_code_exports(self, menu: QMenu) -> None:
        saving = self.saving
        menu.addAction(tr("Export to Python…"), saving.export_python)
        for text, act in (
            (tr("Export to SQL…"), saving.export_sql),
            (tr("Export to Graphviz…"), saving.export_graphviz),
            (tr("Export the rules…"), saving.export_rules),
        ):
            action = menu.addAction(text, act)
            self.trainer.changed.connect(lambda action=action: action.setVisible(saving.has_tree))
        menu.addSeparator()
        menu.addAction(tr("Copy as Python"), self.copying.copy_python)
        menu.addAction(tr("Copy as command"), self.copying.copy_command)
        menu.addSeparator()

    def _show_tab(self, index: int) -> None:
        self._pages.setCurrentIndex(index)
        self.runs.setVisible(self._pages.currentWidget() is self.model_tab)
        self.transport.setVisible(self._pages.currentWidget() in (self.model_tab, self.explain_tab))

    def _show_selected_rows(self) -> None:
        self.show_page(self.data_tab)
        self.data_tab.page_buttons.button(0).setChecked(True)
        self.data_tab.browser.list_selected_only(True)

    def _ask_for_validation(self) -> None:
        def read(path: Path) -> None:
            self.copying.validation_file = path
            source = Import(path, roles={"like": self._document.table})
            self._document.worker.call(source.load, self.setup.set_validation, self.failed.emit)

        ask_for_table(self, tr("Open validation rows"), read)
