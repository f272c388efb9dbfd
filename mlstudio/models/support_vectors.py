"""A classifier that compares a row with some of the training rows: a kernel machine."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Literal, Self

import numpy as np

from mlstudio.data.dataset import pieces
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import scores, similarities
from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.similarities import Similarity
from mlstudio.kernels.team import split
from mlstudio.models.linear import margin_width
from mlstudio.models.scored import Scored, linear_values

HIGHEST_DEGREE = 20


@dataclass(frozen=True, eq=False)
class SupportVectors(Scored):
    """A machine for each pair of ``classes``, in the order (0, 1), (0, 2) ... (1, 2) ...

    Its value, a duel, is positive for the first of the two. A class scores its worst duel, so one
    that wins them all is predicted.
    """

    stored_as = "support vectors"
    holds_training_rows = True

    kernel: Literal["linear", "poly", "rbf"]
    gamma: float
    degree: int
    coef0: float
    rows: Matrix
    """The support vectors, or in a snapshot all the training rows, which it shares."""
    members: Longs
    """Where the support vectors are in ``rows``, class by class."""
    starts: Longs
    """Where each class begins in ``members``, and where the last one ends."""
    support: Longs
    """Where the support vectors were among the training rows."""
    coefficients: Matrix
    """y * alpha: a column for each support vector, and a row for each class but its own."""
    planes: Matrix
    """With the linear kernel, each pair's weights, which stand in for its sum. Else no rows."""
    bias: Vector
    iterations: Longs

    @property
    def similarity(self) -> Similarity:
        return Similarity(self.kernel == "rbf", self.gamma, self.degree, self.coef0)

    def duels(self, X: Matrix) -> Matrix:
        """A column for each pair."""
        if self.kernel == "linear":
            return linear_values(X, self.planes, self.bias)
        out = np.empty((len(X), len(self.bias)))
        work = len(self.members) * (X.shape[1] + len(self.classes) + 16) / 8
        chunks = split(len(X), work, most=1024, multiple=BLOCK)
        machine = self.rows, self.members, self.starts, self.coefficients, self.bias
        similarities.expand(chunks, X, *machine, self.similarity, out)
        return out

    def scores(self, X: Matrix) -> Matrix:
        out = np.empty((len(X), len(self.classes)))
        for part in pieces(len(X), len(self.bias)):
            scores.worst_duels(self.duels(X[part]), out[part])
        return out

    def margins(self, X: Matrix, labels: Ints) -> Vector:
        return self.all_scores(X)[np.arange(len(X)), labels]

    def alone(self) -> Self:
        """The same model with a copy of its support vectors, and no other training row."""
        rows = np.empty((len(self.members), self.rows.shape[1]))
        for part in pieces(*rows.shape):
            rows[part] = self.rows[self.members[part]]
        return replace(self, rows=rows, members=np.arange(len(rows)))

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        k, n_vectors = len(self.classes), len(self.members)
        n_pairs = k * (k - 1) // 2
        numbers = self.rows, self.coefficients, self.planes, self.bias, self.coef0
        return (
            super().is_sound(inputs, target)
            and self.rows.shape[1] == len(inputs)
            and bool(((self.members >= 0) & (self.members < len(self.rows))).all())
            and len(self.starts) == k + 1
            and (self.starts[0], self.starts[-1]) == (0, n_vectors)
            and bool((self.starts[:-1] <= self.starts[1:]).all())
            and len(self.support) == n_vectors
            and self.coefficients.shape == (k - 1, n_vectors)
            and self.planes.shape == (n_pairs if self.kernel == "linear" else 0, len(inputs))
            and len(self.bias) == len(self.iterations) == n_pairs
            and 0 < self.gamma < math.inf
            and 1 <= self.degree <= HIGHEST_DEGREE
            and all(np.isfinite(values).all() for values in numbers)
        )

    def summary(self) -> Mapping[str, float]:
        return {
            "support vectors": len(self.members),
            **margin_width(self.planes),
            "iterations": int(self.iterations.sum()),
        }
