"""The model on screen together with its rows: what an Explain page works from."""

from dataclasses import dataclass, replace
from functools import cached_property

from mlstudio.algorithms.base import Estimator
from mlstudio.data.dataset import Dataset
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.run import Frame
from mlstudio.workflow.stage import Stage


@dataclass(frozen=True)
class Subject:
    stage: Stage
    frame: Frame
    position: int
    """The moment of the film."""
    row: int | None = None
    """The row of ``stage.data`` that is selected alone, if one is."""

    @property
    def estimator(self) -> Estimator:
        return self.frame.estimator

    @property
    def model(self) -> FittedModel:
        model = self.frame.moments[self.position].model
        assert model is not None
        return model

    @property
    def data(self) -> Dataset:
        """The raw rows that the model trained on."""
        return self.frame.data

    @cached_property
    def encoded(self) -> Dataset:
        """The same rows as the method saw them. This runs a kernel."""
        encoding = self.model.encoding
        X = encoding.apply(self.data.X)
        return replace(self.data, X=X, features=encoding.inputs, encoding=encoding, validation=None)

    def row_number(self, row: int) -> int:
        """A row of ``stage.data`` as the user counts it in the table."""
        rows = self.stage.data.table_rows
        return 1 + (row if rows is None else int(rows[row]))
