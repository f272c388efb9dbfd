"""Classifiers that give each class a score, and answer with the highest."""

import math
from dataclasses import dataclass

import numpy as np

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import scores
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.kernels.team import split
from mlstudio.models.base import Model


def linear_values(X: Matrix, weights: Matrix, bias: Vector) -> Matrix:
    """A column for each row of weights."""
    out = np.empty((len(X), len(weights)))
    scores.linear(split(len(X), weights.size + 8, most=1024), X, weights, bias, out)
    return out


def softmax(values: Matrix, sharpness: float, columns: Ints, width: int) -> Matrix:
    """Shares in the given columns of a matrix that is otherwise 0."""
    out = np.zeros((len(values), width))
    scores.softmax(split(len(values), 20 * len(columns)), values, sharpness, columns, out)
    return out


@dataclass(frozen=True, eq=False)
class Scored(Model):
    """Probabilities are the softmax of the scores, so they cannot disagree with the label."""

    classes: Ints
    """The classes that had rows, in order. The others get no score and are never predicted."""
    n_classes: int
    sharpness: float
    """What the scores are multiplied by before the softmax."""

    def scores(self, X: Matrix) -> Matrix:
        """A column for each of ``classes``."""
        raise NotImplementedError

    def predict(self, X: Matrix) -> Ints:
        return self.classes[self.scores(X).argmax(axis=1)]

    def probabilities(self, X: Matrix) -> Matrix:
        return softmax(self.scores(X), self.sharpness, self.classes, self.n_classes)

    def all_scores(self, X: Matrix) -> Matrix:
        """A column for every class, with minus infinity for those that had no rows."""
        if len(self.classes) == self.n_classes:
            return self.scores(X)
        out = np.full((len(X), self.n_classes), -np.inf)
        out[:, self.classes] = self.scores(X)
        return out

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return (
            self.n_classes == len(target.classes)
            and len(self.classes) >= 2
            and bool((np.diff(np.r_[-1, self.classes.astype(int), self.n_classes]) > 0).all())
            and 0 < self.sharpness < math.inf
        )
