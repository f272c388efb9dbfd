"""Who votes on one row in kNN, from how far, and with what weight."""

from dataclasses import dataclass

import numpy as np

from mlstudio.kernels.arrays import Ints, Longs, Vector
from mlstudio.models.neighbours import Neighbours
from mlstudio.workflow.explain.subject import Subject


@dataclass(frozen=True, eq=False)
class BallotReport:
    """The arrays have an entry for each neighbour, nearest first."""

    row: int
    """The row of ``stage.data`` that is voted on."""
    own_place: int | None
    """Where it is among the training rows. A test row is not."""
    rows: Ints
    """Positions among the training rows."""
    numbers: Longs
    """The same rows as the user counts them in the table."""
    distances: Vector
    weights: Vector
    result: Vector
    """Each class's share of the weight, or the weighted mean alone."""


def neighbours_of(subject: Subject) -> Neighbours:
    model = subject.model.learned
    assert isinstance(model, Neighbours)
    return model


def ballot_report(subject: Subject, row: int, *, without_itself: bool = False) -> BallotReport:
    """The model's own vote, or the one that leave-one-out would take."""
    model, table_rows = neighbours_of(subject), subject.data.table_rows
    own: int | None = row
    if table_rows is not None:
        places = np.flatnonzero(table_rows == subject.row_number(row) - 1)
        own = int(places[0]) if len(places) else None
    if without_itself and own is not None and len(model.rows) > 1:
        ballot = model.ballot_of_others(np.array([own]))
    else:
        ballot = model.ballot(subject.model.encoding.apply(subject.stage.data.X[row : row + 1]))
    rows, distances, weights = (lines[0] for lines in ballot)
    numbers = 1 + (rows if table_rows is None else table_rows[rows]).astype(np.int64)
    return BallotReport(row, own, rows, numbers, distances, weights, model.tally(ballot)[0])
