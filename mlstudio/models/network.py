"""A feed-forward network of fully connected layers."""

import math
from collections.abc import Mapping
from dataclasses import dataclass
from itertools import pairwise
from typing import Literal

import numpy as np

from mlstudio.data.dataset import pieces
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import layers
from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Vector
from mlstudio.kernels.team import split
from mlstudio.models.base import Model, unstored
from mlstudio.models.scored import Scored

_MOST_UNITS = 1_000_000


def with_derived(X: Matrix, products: IntMatrix, sines: Ints) -> Matrix:
    """The inputs, then the products of some pairs of them, then sin(πx) of some."""
    if not len(products) and not len(sines):
        return X
    out = np.empty((len(X), X.shape[1] + len(products) + len(sines)))
    with np.errstate(over="ignore", invalid="ignore"):
        for part in pieces(len(out), out.shape[1], 2**18):
            x = X[part]
            derived = x[:, products[:, 0]] * x[:, products[:, 1]], np.sin(np.pi * x[:, sines])
            np.concatenate([x, *derived], axis=1, out=out[part])
    return out


@dataclass(frozen=True)
class Descent:
    """One run of backpropagation, from fresh weights or from shaken ones."""

    shaken: bool
    losses: tuple[float, ...]
    """The training loss of each epoch."""
    validation_losses: tuple[float, ...]
    result: float
    """What descents are compared by: the validation loss, or else the penalised training loss."""
    chance: float = 1.0
    """For shaken weights, the probability with which annealing would go on from the result."""
    accepted: bool = True


@dataclass(frozen=True, eq=False, kw_only=True)
class Network(Model):
    products: IntMatrix
    """The pairs of inputs whose products are further inputs. A square is a pair too."""
    sines: Ints
    sizes: Ints
    """The units of each layer, from all the inputs to the outputs."""
    weights: Vector
    """Layer by layer and unit by unit: a weight for each unit of the layer before, then a bias."""
    activation: Literal["identity", "relu", "tanh", "logistic"]
    epochs: int
    descents: tuple[Descent, ...] = unstored(tuple)
    """Those that have ended."""

    def layers(self) -> list[Matrix]:
        """A matrix for each layer after the inputs: a row for each unit, with its bias last."""
        shapes = [(int(units), int(inputs) + 1) for inputs, units in pairwise(self.sizes)]
        parts = np.split(self.weights, np.cumsum([math.prod(shape) for shape in shapes[:-1]]))
        return [part.reshape(shape) for part, shape in zip(parts, shapes, strict=True)]

    def outputs(self, X: Matrix, layer: int = -1) -> Matrix:
        """A column for each unit of a layer. Layer 0 is the inputs; the last has no activation."""
        sizes = self.sizes[: layer % len(self.sizes) + 1]
        kind = layers.ACTIVATIONS.index(self.activation)
        last = kind if len(sizes) < len(self.sizes) else layers.IDENTITY
        out = np.empty((len(X), sizes[-1]))
        for part in pieces(len(X), int(sizes[0]), 2**21):
            rows = with_derived(X[part], self.products, self.sines)
            chunks = split(len(rows), len(self.weights) / 8, most=2**14, multiple=layers.BLOCK)
            layers.forward(chunks, rows, sizes, self.weights, kind, last, out[part])
        return out

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        sizes, used = self.sizes.tolist(), np.r_[self.products.ravel(), self.sines]
        return (
            self.products.shape[1] == 2
            and bool(((used >= 0) & (used < len(inputs))).all())
            and len(sizes) >= 2
            and all(0 < size <= _MOST_UNITS for size in sizes)
            and sizes[0] == len(inputs) + len(self.products) + len(self.sines)
            and len(self.weights) == sum((before + 1) * n for before, n in pairwise(sizes))
            and bool(np.isfinite(self.weights).all())
        )

    def summary(self) -> Mapping[str, float]:
        hidden = int(self.sizes[1:-1].sum())
        return {"hidden units": hidden, "weights": len(self.weights), "epochs": self.epochs}


@dataclass(frozen=True, eq=False)
class ClassNetwork(Scored, Network):
    """An output for each of ``classes``. Two share one, f, and score 0 and f."""

    stored_as = "class network"

    def scores(self, X: Matrix) -> Matrix:
        outputs = self.outputs(X)
        return outputs if len(self.classes) > 2 else np.hstack([np.zeros_like(outputs), outputs])

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return (
            Scored.is_sound(self, inputs, target)
            and Network.is_sound(self, inputs, target)
            and self.sizes[-1] == (len(self.classes) if len(self.classes) > 2 else 1)
        )


@dataclass(frozen=True, eq=False)
class ValueNetwork(Network):
    """Its one output is the standardised target."""

    stored_as = "value network"

    mean: float
    deviation: float

    def predict(self, X: Matrix) -> Vector:
        return self.outputs(X)[:, 0] * self.deviation + self.mean

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        return (
            target.problem == "regression"
            and super().is_sound(inputs, target)
            and self.sizes[-1] == 1
            and math.isfinite(self.mean + self.deviation)
        )
