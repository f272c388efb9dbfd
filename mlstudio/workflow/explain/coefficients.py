"""The planes of any linear model, in the table's own units."""

from dataclasses import dataclass

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Bools, Vector
from mlstudio.models.base import Model
from mlstudio.models.fitted import FittedModel
from mlstudio.models.linear import Linear, LinearFunction
from mlstudio.models.support_vectors import SupportVectors

_DAY = 86_400
_CELLS_FOR_SPREAD = 500_000
_MOST_SIDES = 2000


@dataclass(frozen=True)
class Sides:
    """What one function of a classifier tells apart. It is positive for ``positive``."""

    positive: int
    negative: int | None
    """None is all other classes."""
    sign: int = 1
    """What the model's own values are multiplied by to get this function."""

    def title(self, model: FittedModel) -> Message:
        names = model.target.classes
        if self.negative is None:
            return msg("{one} against the rest", one=names[self.positive])
        return msg("{one} against {other}", one=names[self.positive], other=names[self.negative])


def is_linear(model: Model) -> bool:
    if isinstance(model, SupportVectors):
        return model.kernel == "linear"
    return isinstance(model, Linear | LinearFunction)


def sides_of(model: Model) -> list[Sides]:
    """In the order of the model's functions. With two classes, the second is the positive one."""
    if not isinstance(model, Linear | SupportVectors):
        return []
    classes = model.classes.tolist()
    if model.n_classes == 2:
        return [Sides(1, 0, 1 if isinstance(model, Linear) else -1)]
    if isinstance(model, Linear):
        return [Sides(own, None) for own in classes]
    firsts, seconds = (ends[:_MOST_SIDES] for ends in np.triu_indices(len(classes), 1))
    return [Sides(classes[a], classes[b]) for a, b in zip(firsts, seconds, strict=True)]


@dataclass(frozen=True, eq=False)
class Equation:
    """One plane. The vectors have an entry for each input; a date counts in days since 1970."""

    names: list[Message]
    coefficients: Vector
    intercept: float
    effects: Vector
    """The change for one standard deviation of the input, which is comparable across inputs."""
    is_date: Bools

    def values(self, model: FittedModel, raw: Vector) -> Vector:
        """What the coefficients multiply for one row, with its gaps filled."""
        encoding = model.encoding
        values = raw[encoding.source]
        values = np.where(np.isnan(values), encoding.fill, values)
        values = np.where(encoding.level < 0, values, values == encoding.level)
        return values / np.where(self.is_date, _DAY, 1)


def equation_of(model: FittedModel, data: Dataset, index: int) -> Equation:
    learned, encoding = model.learned, model.encoding
    assert isinstance(learned, Linear | LinearFunction | SupportVectors)
    planes = learned.planes if isinstance(learned, SupportVectors) else learned.weights
    sign = sides[index].sign if (sides := sides_of(learned)) else 1
    weights, bias = sign * planes[[index]], sign * learned.bias[[index]]
    (coefficients,), (intercept,) = encoding.unscaled_weights(weights, bias)
    sample = encoding.apply(data.sample(max(200, _CELLS_FOR_SPREAD // weights.size)).X)
    is_date = np.array([feature.kind == "datetime" for feature in encoding.inputs])
    names = [
        msg("{name} (days)", name=feature.name) if dated else msg("{name}", name=feature.name)
        for feature, dated in zip(encoding.inputs, is_date, strict=True)
    ]
    effects = weights[0] * (sample - sample[0]).std(axis=0)
    return Equation(
        names, coefficients * np.where(is_date, _DAY, 1), float(intercept), effects, is_date
    )
