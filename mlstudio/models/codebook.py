"""A classifier that answers with the class of the nearest of a few labelled points."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import Ints, Matrix
from mlstudio.models.base import unstored
from mlstudio.models.neighbours import FARTHEST
from mlstudio.models.prototypes import nearest_centres
from mlstudio.models.scored import Scored


class Update(NamedTuple):
    """One training row was presented, at this rate, to the prototypes as they were before."""

    row: int
    rate: float
    before: Matrix


@dataclass(frozen=True, eq=False)
class Codebook(Scored):
    """A class scores minus the squared distance to the nearest of its prototypes."""

    stored_as = "codebook"

    centres: Matrix
    owners: Ints
    """The class of each prototype."""
    epochs: int
    update: Update | None = unstored(lambda: None)
    """In a snapshot that is one row on from the one before: what happened."""

    @cached_property
    def by_class(self) -> list[Matrix]:
        return [self.centres[self.owners == label] for label in self.classes]

    def scores(self, X: Matrix) -> Matrix:
        squares = np.column_stack([nearest_centres(X, own)[1] for own in self.by_class])
        return -np.minimum(squares, FARTHEST)

    def winners(self, X: Matrix) -> Ints:
        """Each row's nearest prototype. A tie goes to the earlier class."""
        order = np.argsort(self.owners, kind="stable").astype(np.int32)
        return order[nearest_centres(X, self.centres[order])[0]]

    def predict(self, X: Matrix) -> Ints:
        return self.owners[self.winners(X)]

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return (
            super().is_sound(inputs, target)
            and self.centres.shape == (len(self.owners), len(inputs))
            and bool(np.isfinite(self.centres).all())
            and np.array_equal(np.unique(self.owners), self.classes)
        )

    def summary(self) -> Mapping[str, float]:
        return {"prototypes": len(self.centres), "epochs": self.epochs}

    def landmarks(self) -> Matrix:
        return self.centres

    def landmark_classes(self) -> Ints:
        return self.owners
