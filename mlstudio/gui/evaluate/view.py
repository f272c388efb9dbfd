"""The contract of a view of the Evaluate tab."""

from collections.abc import Callable, Iterable
from typing import ClassVar, Generic, TypeVar

import numpy as np
from PySide6.QtCore import Signal
from PySide6.QtWidgets import QWidget

from mlstudio.data.schema import Problem
from mlstudio.gui.state.document import Document
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.evaluate.evaluation import Evaluation

R = TypeVar("R")


class View(QWidget, Generic[R]):
    """It is built when first shown, and works only while it is."""

    title: ClassVar[str]
    problem: ClassVar[Problem | None] = None
    """The only kind of target that it suits, if there is one."""
    refits: ClassVar[bool] = False
    """Whether it trains models of its own. If so, it waits for the scores."""

    outdated = Signal()
    """A control of the view's own calls for its work to be done again."""
    rows_wanted = Signal()
    """The user wants to see the selected rows in the table."""

    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[R]]:
        """Read the controls here. What this returns runs on a worker, and must not touch Qt."""
        raise NotImplementedError

    def show_result(self, result: R) -> None:
        raise NotImplementedError

    def select(self, evaluation: Evaluation, among: Longs) -> None:
        """Select some rows of the outcome in the table. Those of a test file are not in it."""
        table, rows = self._document.table, evaluation.rows[among]
        if table is not None and not evaluation.plan.is_test and rows.max(initial=0) < len(table):
            selection = np.zeros(len(table), bool)
            selection[rows] = True
            self._document.select(selection)
