"""New rows held in memory with a model's answers, to look through and to save."""

from collections.abc import Iterator
from dataclasses import dataclass

import polars as pl

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import report
from mlstudio.data.dataset import pieces
from mlstudio.data.new_rows import NewRows, Rows
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.predict.predictions import answers_for, with_answers

_ROWS_AT_ONCE = 50_000
_MOST_LEADING_CLASSES = 4
_SHOWN_DECIMALS = 4


@dataclass(frozen=True, eq=False)
class HeldRows:
    batches: tuple[Rows, ...]
    notices: tuple[Message, ...]

    @classmethod
    def read(cls, rows: NewRows) -> "HeldRows":
        return cls(tuple(rows), tuple(rows.notices()))

    def __len__(self) -> int:
        return sum(len(rows.X) for rows in self.batches)

    def row(self, number: int) -> Vector:
        for rows in self.batches:
            if number < len(rows.X):
                return rows.X[number].copy()
            number -= len(rows.X)
        raise IndexError(number)


@dataclass(frozen=True, eq=False)
class PredictedTable:
    model: FittedModel
    rows: HeldRows
    answers: pl.DataFrame
    table: Table
    """For the screen: the answers come first, and the probabilities are rounded."""

    def batches(self, as_spelled: bool) -> Iterator[pl.DataFrame]:
        """What ``mlstudio predict`` writes for the same rows."""
        start = 0
        for rows in self.rows.batches:
            cells = rows.to_write(as_spelled)
            for part in cells.iter_slices(_ROWS_AT_ONCE):
                report(start / len(self.answers), msg("Saving the predictions"))
                yield with_answers(part, self.answers.slice(start, len(part)), [])
                start += len(part)


def predicted_table(model: FittedModel, held: HeldRows) -> PredictedTable:
    parts, done, total = [], 0, len(held)
    for rows in held.batches:
        for part in pieces(len(rows.X), 1, _ROWS_AT_ONCE):
            report(done / total, msg("Predicting"))
            parts.append(answers_for(model, rows.X[part]))
            done += len(parts[-1])
    answers, notices = pl.concat(parts), list(held.notices)
    values = pl.concat([rows.values for rows in held.batches])
    own = list(map(Column, with_answers(values, answers, notices)))[: values.width]
    prediction, *shares = answers
    if model.target.problem != "regression":
        labels = prediction.cast(pl.String)
        prediction = labels.cast(pl.Enum(labels.unique(maintain_order=True)))
    rounded = [Column(column.round(_SHOWN_DECIMALS)) for column in shares]
    rest = rounded + own if len(shares) <= _MOST_LEADING_CLASSES else own + rounded
    table = Table((Column(prediction, "target"), *rest), notices=tuple(notices))
    return PredictedTable(model, held, answers, table)
