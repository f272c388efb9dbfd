"""LVQ's prototypes in original units, and what one row does to them."""

from dataclasses import dataclass

import numpy as np

from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.models.codebook import Codebook
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.scene import Spotlight

MOST_ROWS_COUNTED = 20_000


@dataclass(frozen=True, eq=False)
class Encounter:
    """A row meets the prototypes. The nearest is attracted if their classes agree."""

    number: int
    """Of the row, as the table counts."""
    label: int
    distances: Vector
    """To each prototype, in scaled units."""
    winner: int
    rate: float | None = None
    moved: Matrix | None = None
    """In the film: the row, and the winner before and after, with a column for each input."""


@dataclass(frozen=True, eq=False)
class PrototypeReport:
    subject: Subject
    owners: Ints
    places: Matrix
    """Raw rows: a categorical column has the category with the largest share."""
    won: Longs
    """For each prototype, the rows that it is nearest to."""
    right: Longs
    """Those of them that are of its class."""
    encounter: Encounter

    def spotlight(self, prototype: int) -> Spotlight:
        """Its cell, in a slice through the prototype itself."""
        model = self.subject.model
        codebook = model.learned
        assert isinstance(codebook, Codebook)
        return Spotlight(
            region=lambda X: codebook.winners(model.encoding.apply(X)) == prototype,
            through=self.places[prototype],
        )


def report_prototypes(subject: Subject) -> PrototypeReport:
    codebook, encoding = subject.model.learned, subject.model.encoding
    assert isinstance(codebook, Codebook)
    rows, count = subject.data.sample(MOST_ROWS_COUNTED), len(codebook.owners)
    winners = codebook.winners(encoding.apply(rows.X))
    return PrototypeReport(
        subject,
        codebook.owners,
        encoding.decode(codebook.centres),
        np.bincount(winners, minlength=count),
        np.bincount(winners[codebook.owners[winners] == rows.y], minlength=count),
        _encounter(subject, codebook),
    )


def _encounter(subject: Subject, codebook: Codebook) -> Encounter:
    encoding, update = subject.model.encoding, codebook.update
    data, row = (subject.data, update.row) if update else (subject.stage.data, subject.row or 0)
    x = encoding.apply(data.X[row : row + 1])[0]
    distances = np.sqrt(np.square((update.before if update else codebook.centres) - x).sum(axis=1))
    number = 1 + (row if data.table_rows is None else int(data.table_rows[row]))
    if update is None:
        return Encounter(number, int(data.y[row]), distances, int(codebook.winners(x[None])[0]))
    winner = int(distances.argmin())
    moved = encoding.unscaled(np.array([x, update.before[winner], codebook.centres[winner]]))
    return Encounter(number, int(data.y[row]), distances, winner, update.rate, moved)
