"""A model that looks only at the columns that a search has chosen."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import Bools, Ints, Matrix, Vector
from mlstudio.models.base import Model, unstored


class Generation(NamedTuple):
    """One generation of all runs. The first axis is the run, the second the individual."""

    individuals: NDArray[np.bool_]
    errors: Matrix
    fitness: Matrix
    diversity: Vector
    """The mean share of bits in which two individuals of a run differ."""


@dataclass(frozen=True, eq=False)
class Selection(Model):
    stored_as = "selection"

    support: Bools
    """For each original column, whether it is chosen."""
    frequencies: Vector
    """The share of the runs' best individuals that have each column."""
    order: Ints
    """The columns, the most frequent first."""
    learned: Model
    """Takes the chosen columns."""
    history: tuple[Generation, ...] = unstored(tuple)

    @property
    def holds_training_rows(self) -> bool:  # type: ignore[override]
        return self.learned.holds_training_rows

    def chosen(self, features: tuple[Feature, ...]) -> tuple[Feature, ...]:
        return tuple(features[j] for j in np.flatnonzero(self.support))

    def predict(self, X: Matrix) -> NDArray[Any]:
        return self.learned.predict(X.compress(self.support, axis=1))

    def probabilities(self, X: Matrix) -> Matrix:
        return self.learned.probabilities(X.compress(self.support, axis=1))

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return bool(
            len(self.support) == len(self.frequencies) == len(inputs)
            and self.support.any()
            and ((self.frequencies >= 0) & (self.frequencies <= 1)).all()
            and np.array_equal(np.sort(self.order), np.arange(len(inputs)))
            and self.learned.is_sound(self.chosen(inputs), target)
        )

    def summary(self) -> Mapping[str, float]:
        return {"chosen features": int(self.support.sum()), **self.learned.summary()}
