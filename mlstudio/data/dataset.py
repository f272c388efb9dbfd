"""Rows as one matrix of numbers: what algorithms train on and models predict from."""

from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, Self

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.messages import Message
from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import NO_TARGET, Feature, Problem, Target
from mlstudio.kernels.arrays import Matrix

if TYPE_CHECKING:
    from mlstudio.data.encoding import Encoding

_CELLS_PER_COPY = 2_000_000


@dataclass(frozen=True, eq=False)
class Dataset:
    """Nothing may write to these arrays: they can be the caller's own."""

    X: Matrix
    """Numbers, seconds and category codes, with NaN for missing."""
    features: tuple[Feature, ...]
    y: NDArray[Any] = field(default_factory=lambda: np.empty(0))
    """Positions in ``target.classes`` (int32), values (float64), or empty for clustering.

    A class may have no rows, as in a fold.
    """
    target: Target = NO_TARGET
    validation: "Dataset | None" = None
    """Rows that the user set aside for methods that validate, with the same features and target."""
    table_rows: NDArray[np.intp] | None = None
    """Where these rows are in the table, if it has others too."""
    notices: tuple[Message, ...] = ()
    """What was done to make the table usable."""
    encoding: "Encoding | None" = None
    """Once the rows are encoded, how: for settings that users give in original units."""

    def __len__(self) -> int:
        return len(self.X)

    @property
    def problem(self) -> Problem:
        return self.target.problem

    @property
    def n_classes(self) -> int:
        return len(self.target.classes)

    def class_counts(self) -> NDArray[np.intp]:
        return np.bincount(self.y, minlength=self.n_classes)

    def take(self, rows: NDArray[Any]) -> Self:
        """A copy of some rows, made piece by piece so that it can be cancelled."""
        X = np.empty((len(rows), self.X.shape[1]))
        for part in pieces(*X.shape):
            np.take(self.X, rows[part], axis=0, out=X[part], mode="clip")
        y = self.y[rows] if len(self.y) else self.y
        table_rows = rows if self.table_rows is None else self.table_rows[rows]
        return replace(self, X=X, y=y, table_rows=table_rows)

    def sample(self, most: int) -> Self:
        """At most so many rows; always the same ones."""
        return self if len(self) <= most else self.take(sample_rows(len(self), most))


def sample_rows(n_rows: int, most: int) -> NDArray[np.int64]:
    """The sorted positions of a fixed random sample."""
    if n_rows <= most:
        return np.arange(n_rows)
    return np.sort(np.random.default_rng(0).choice(n_rows, most, replace=False, shuffle=False))


def pieces(n_rows: int, n_columns: int, cells: int = _CELLS_PER_COPY) -> Iterator[slice]:
    """Slices of rows for work in NumPy, with a cancellation point before each."""
    size = max(1, cells // max(1, n_columns))
    for start in range(0, n_rows, size):
        checkpoint()
        yield slice(start, start + size)
