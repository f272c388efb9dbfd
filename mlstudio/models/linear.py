"""Models that are linear functions of the inputs."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mlstudio.data.encoding import Encoding
from mlstudio.data.schema import Feature, Target
from mlstudio.data.statistics import LARGEST
from mlstudio.kernels import raw_linear
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.kernels.team import split
from mlstudio.models.base import Model
from mlstudio.models.scored import Scored, linear_values


def _best_planes(
    X: Matrix, encoding: Encoding, weights: Matrix, bias: Vector
) -> tuple[Ints, Vector] | None:
    """None leaves categories, and the refusal of a huge value, to the encoding."""
    if not encoding.is_one_to_one or X.shape[1] != weights.shape[1] or not len(X):
        return None
    chunks = split(len(X), weights.size + X.shape[1] + 8, most=1024)
    beyond, planes = np.zeros(chunks.n, np.int32), np.empty(len(X), np.int32)
    values, scaling = np.empty(len(X)), (encoding.fill, encoding.shift, encoding.factor)
    raw_linear.best_planes(chunks, X, *scaling, weights, bias, LARGEST, beyond, planes, values)
    return None if beyond.any() else (planes, values)


@dataclass(frozen=True, eq=False)
class LinearFunction(Model):
    """Predicts a number by one plane."""

    stored_as = "linear function"

    weights: Matrix
    """One row."""
    bias: Vector
    rounds: int
    rank: int | None = None
    """How many independent directions the inputs had, where the solver found that out."""

    def predict(self, X: Matrix) -> Vector:
        return linear_values(X, self.weights, self.bias)[:, 0]

    def predict_raw(self, X: Matrix, encoding: Encoding) -> Vector | None:
        best = _best_planes(X, encoding, self.weights, self.bias)
        return None if best is None else best[1]

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return (
            target.problem == "regression"
            and (self.weights.shape, len(self.bias)) == ((1, len(inputs)), 1)
            and bool(np.isfinite(self.weights).all() and np.isfinite(self.bias).all())
        )

    def summary(self) -> Mapping[str, float]:
        effort = {"rounds": self.rounds} if self.rank is None else {"rank": self.rank}
        return {"weights": self.weights.size, **effort}


@dataclass(frozen=True, eq=False)
class Linear(Scored):
    """A plane for each of ``classes``. Two classes share one, f, and score -f and f."""

    stored_as = "linear"

    weights: Matrix
    bias: Vector
    rounds: int

    def planes(self) -> tuple[Matrix, Vector]:
        """The weights and the bias of each score."""
        if len(self.weights) > 1:
            return self.weights, self.bias
        return np.concatenate([-self.weights, self.weights]), np.concatenate(
            [-self.bias, self.bias]
        )

    def scores(self, X: Matrix) -> Matrix:
        return linear_values(X, *self.planes())

    def predict_raw(self, X: Matrix, encoding: Encoding) -> Ints | None:
        if (best := _best_planes(X, encoding, self.weights, self.bias)) is None:
            return None
        return self.classes.take(best[0] if len(self.weights) > 1 else best[1] > 0)

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        n_planes = 1 if self.n_classes == 2 else len(self.classes)
        return (
            super().is_sound(inputs, target)
            and self.weights.shape == (n_planes, len(inputs))
            and len(self.bias) == n_planes
            and bool(np.isfinite(self.weights).all() and np.isfinite(self.bias).all())
        )

    def summary(self) -> Mapping[str, float]:
        return {"weights": self.weights.size, "rounds": self.rounds}


@dataclass(frozen=True, eq=False)
class LinearWithMargin(Linear):
    """Trained to score a row's own class at least 1, and the others at most -1."""

    stored_as = "linear with margin"

    def margins(self, X: Matrix, labels: Ints) -> Vector:
        scores, own = self.all_scores(X), (np.arange(len(X)), labels)
        for_label = scores[own]
        scores[own] = -np.inf
        return (for_label - scores.T.copy().max(axis=0)) / 2

    def summary(self) -> Mapping[str, float]:
        return {**margin_width(self.weights), **super().summary()}


def margin_width(weights: Matrix) -> Mapping[str, float]:
    """The summary's entry, in scaled units, if there is just one plane and it has a direction."""
    length = float(np.sqrt(np.square(weights).sum()))
    return {"margin width": 2 / length} if len(weights) == 1 and length else {}
