"""A file's own cells, with a model's answers beside them."""

from collections.abc import Iterable, Iterator

import polars as pl

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import pieces
from mlstudio.data.new_rows import Rows
from mlstudio.kernels.arrays import Matrix
from mlstudio.models.fitted import FittedModel

PREDICTION = "prediction"


def answers_for(model: FittedModel, X: Matrix) -> pl.DataFrame:
    """The prediction, and the probability of each class."""
    classes = model.target.classes
    if not classes:
        return pl.DataFrame({PREDICTION: model.predict(X)})
    shares = model.probabilities(X)
    answers = {PREDICTION: pl.Series(classes).gather(shares.argmax(axis=1))}
    for label, column in zip(classes, shares.T, strict=True):
        answers[f"probability_{label}"] = pl.Series(column)
    return pl.DataFrame(answers)


def with_answers(
    cells: pl.DataFrame, answers: pl.DataFrame, notices: list[Message]
) -> pl.DataFrame:
    """A column that has an answer's name gets another."""
    for name in [name for name in answers.columns if name in cells]:
        kept = name
        while kept in cells or kept in answers:
            kept = f"{kept}_original"
        cells = cells.rename({name: kept})
        notice = msg("The table's own '{name}' is now '{kept}'.", name=name, kept=kept)
        if notice not in notices:
            notices.append(notice)
    return cells.hstack(answers)


def predicted_batches(
    model: FittedModel, batches: Iterable[Rows], notices: list[Message], as_spelled: bool = True
) -> Iterator[pl.DataFrame]:
    for rows in batches:
        cells = rows.to_write(as_spelled)
        for part in pieces(len(cells), cells.width + len(model.target.classes), 2**22):
            yield with_answers(cells[part], answers_for(model, rows.X[part]), notices)
