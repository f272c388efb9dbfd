"""The two ways to predict: one row that is typed in, and the rows of a file."""

from PySide6.QtWidgets import QButtonGroup, QStackedWidget, QWidget

from mlstudio.data.dataset import Dataset
from mlstudio.gui.predict.predictor import Predictor
from mlstudio.gui.predict.row_plot import RowPlot
from mlstudio.gui.predict.rows_page import RowsPage
from mlstudio.gui.predict.what_if_page import WhatIfPage
from mlstudio.gui.state.sources import Import
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import STRETCH, button, column, row
from mlstudio.kernels.arrays import Vector
from mlstudio.models.fitted import FittedModel


class PredictPanel(QWidget):
    def __init__(self, picture: RowPlot | None = None) -> None:
        super().__init__()
        self.predictor = Predictor(self)
        self.what_if, self.rows = WhatIfPage(picture), RowsPage(self.predictor)
        self.rows.row_wanted.connect(self._try_row)
        self.one_button = button(tr("Type one row"), role="chip")
        self.file_button = button(tr("Rows from a file"), role="chip")
        pages, choices = QStackedWidget(), QButtonGroup(self)
        for choice, page in ((self.one_button, self.what_if), (self.file_button, self.rows)):
            choice.setCheckable(True)
            choices.addButton(choice, pages.addWidget(page))
        choices.idToggled.connect(lambda: pages.setCurrentIndex(choices.checkedId()))
        self.one_button.setChecked(True)
        self.setLayout(
            column(row(self.one_button, self.file_button, STRETCH, spacing=5), (pages, 1))
        )

    def set_model(
        self, model: FittedModel | None, data: Dataset | None = None, why_none: str = ""
    ) -> None:
        self.what_if.set_model(model, data, why_none)
        self.predictor.set_model(model)

    def open(self, source: Import) -> None:
        self.file_button.setChecked(True)
        self.predictor.open(source)

    def start_over(self) -> None:
        self.predictor.open(None)
        self.what_if.reset()
        self.set_model(None)

    def _try_row(self, values: Vector) -> None:
        self.what_if.set_row(values)
        self.one_button.setChecked(True)
