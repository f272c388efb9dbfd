"""A model that answers with the nearest of a few points."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import nearest
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.team import split
from mlstudio.models.base import Model, unstored


def nearest_centres(X: Matrix, centres: Matrix) -> tuple[Ints, Vector]:
    """Each row's nearest centre, the earlier one in a tie, and the squared distance to it."""
    labels, squares = np.empty(len(X), np.int32), np.empty(len(X))
    chunks = split(len(X), X.shape[1] + centres.size / 4 + 4, most=1024, multiple=BLOCK)
    nearest.find_nearest(chunks, X, centres, labels, squares)
    return labels, squares


@dataclass(frozen=True, eq=False)
class Prototypes(Model):
    stored_as = "prototypes"

    centres: Matrix
    inertia: float
    """The sum of squared distances from the training rows to their centres."""
    rounds: int
    assignment: Ints = unstored(lambda: np.empty(0, np.int32))

    def predict(self, X: Matrix) -> Ints:
        return nearest_centres(X, self.centres)[0]

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        shaped = len(self.centres) > 0 and self.centres.shape[1] == len(inputs)
        return shaped and target.problem == "clustering"

    def summary(self) -> Mapping[str, float]:
        return {"clusters": len(self.centres), "rounds": self.rounds}

    def landmarks(self) -> Matrix:
        return self.centres
