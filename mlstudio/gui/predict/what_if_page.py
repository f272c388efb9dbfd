"""One row to type in and change, with the model's answer."""

from functools import partial

import numpy as np
from PySide6.QtWidgets import QWidget

from mlstudio.core.messages import Message
from mlstudio.data.dataset import Dataset
from mlstudio.gui.predict.answer_card import AnswerCard
from mlstudio.gui.predict.row_form import RowForm
from mlstudio.gui.predict.row_plot import RowPlot
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, IconButton, column, frame, heading, row
from mlstudio.gui.worker import Worker
from mlstudio.kernels.arrays import Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture.planes import Plane
from mlstudio.workflow.predict.what_if import Answer, Blank, answer_for, blank_for, carried, moved

_FORM_WIDTH, _ANSWER_WIDTH = 262, 232


class WhatIfPage(QWidget):
    """The row keeps the user's values across models, as far as their columns agree."""

    def __init__(self, picture: RowPlot | None) -> None:
        super().__init__()
        self.picture = picture
        self._starter, self._worker = Worker(self, "blank-row"), Worker(self, "what-if")
        self._model: FittedModel | None = None
        self._basis: object = None
        self._blank: Blank | None = None
        self._row: Vector = np.empty(0)
        self._touched = False
        self.form, self.card = RowForm(), AnswerCard()
        self.form.edited.connect(self._edit)
        self.reset_button = IconButton("arrow-counter-clockwise", tr("Start over"), self.reset)
        top = row(heading(tr("What if")), STRETCH, self.reset_button, margin=(0, 0, 4, 0))
        form = frame(column(top, (self.form, 1), spacing=4, margin=(14, 6, 4, 8)), "card")
        if picture is None:
            self.setLayout(row((form, 1), (self.card, 1)))
            return
        form.setFixedWidth(_FORM_WIDTH)
        self.card.setFixedWidth(_ANSWER_WIDTH)
        picture.pointed.connect(self._move)
        self.setLayout(row(form, (picture, 1), self.card))

    def set_model(self, model: FittedModel | None, data: Dataset | None, why_none: str) -> None:
        self._model = model
        if model is None:
            self._worker.cancel()
            self._show_text(why_none)
        elif (basis := data or model) is not self._basis:
            self._basis = basis
            self._worker.cancel()
            self._starter.call(partial(blank_for, model, data), self._start, self._fail)
        else:
            self._ask()

    def set_row(self, values: Vector) -> None:
        if self._blank is not None and len(values) == len(self._row):
            self._touched = True
            self._adopt(self._blank, values)

    def reset(self) -> None:
        self._touched = False
        if self._blank is not None:
            self._adopt(self._blank, self._blank.row)

    def _start(self, blank: Blank) -> None:
        before = self._blank if self._touched else None
        self._adopt(blank, carried(before.features, self._row, blank) if before else blank.row)

    def _edit(self, position: int, value: float) -> None:
        values = self._row.copy()
        values[position] = value
        self.set_row(values)

    def _move(self, plane: Plane, x: float, y: float) -> None:
        if self._blank is not None:
            self.set_row(moved(self._blank, self._row, plane, x, y))

    def _adopt(self, blank: Blank, values: Vector) -> None:
        if self.picture is not None and blank is not self._blank:
            self.picture.show_row(None, None)
        self._blank, self._row = blank, values
        self.form.show_row(blank, values)
        self._ask()

    def _ask(self) -> None:
        model, values = self._model, self._row
        if model is not None and self._blank is not None and model.features == self._blank.features:
            show = partial(self._show, values)
            self._worker.stream(lambda: [answer_for(model, values)], show, self._fail, patient=True)

    def _show(self, values: Vector, answer: Answer) -> None:
        self.card.show_answer(answer, int(np.isnan(values).sum()))
        if self.picture is not None:
            self.picture.show_row(values, answer)

    def _fail(self, message: Message) -> None:
        self._show_text(say(message))

    def _show_text(self, text: str) -> None:
        self.card.show_text(text)
        if self.picture is not None:
            self.picture.show_row(None, None)
