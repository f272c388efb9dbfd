"""The margin of one two-class machine of an SVM: who is in it, and what that costs."""

import math
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.algorithms.parts.class_weights import class_weights
from mlstudio.algorithms.parts.soft_margin import SoftMargin
from mlstudio.data.dataset import Dataset, pieces, sample_rows
from mlstudio.kernels.arrays import Longs, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.models.linear import Linear
from mlstudio.models.scored import linear_values
from mlstudio.models.support_vectors import SupportVectors
from mlstudio.workflow.explain.coefficients import Sides, sides_of

PENALTIES = (0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0, 30.0, 100.0, 300.0, 1000.0)
ROWS_FOR_PENALTIES = 2000
ON_THE_EDGE = 2e-3


@dataclass(frozen=True, eq=False)
class Margin:
    """The vectors have an entry for each training row of the machine's two sides."""

    rows: Longs
    margins: Vector
    """y f(x): 0 on the boundary and 1 on the edge of the margin."""
    alphas: Vector
    """The dual coefficients. NaN on the edge for the primal hinge, whose model keeps none."""
    costs: Vector
    """C times the weight of the row's class."""
    squared_length: float
    """|w|², in the kernel's space."""
    is_squared: bool

    @property
    def slack(self) -> Vector:
        return np.maximum(1 - self.margins, 0)

    @property
    def support(self) -> Longs:
        return np.flatnonzero(self.alphas != 0)

    @property
    def width(self) -> float:
        return 2 / math.sqrt(self.squared_length) if self.squared_length > 0 else math.nan

    @property
    def losses(self) -> Vector:
        return self.slack**2 if self.is_squared else self.slack

    @property
    def price(self) -> float:
        """The second term of the objective."""
        return float((self.costs * self.losses).sum())

    @property
    def n_wrong(self) -> int:
        return int(np.count_nonzero(self.margins < 0))


def margin_of(estimator: SoftMargin, model: FittedModel, data: Dataset, index: int) -> Margin:
    learned = model.learned
    assert isinstance(learned, Linear | SupportVectors)
    sides = sides_of(learned)[index]
    involved = (data.y == sides.positive) | (data.y == sides.negative) | (sides.negative is None)
    rows = np.flatnonzero(involved)
    y, values = np.where(data.y[rows] == sides.positive, 1.0, -1.0), np.empty(len(rows))
    for part in pieces(len(rows), len(model.encoding.source) + len(learned.bias)):
        X = model.encoding.apply(data.X[rows[part]])
        if isinstance(learned, Linear):
            values[part] = linear_values(X, learned.weights[[index]], learned.bias[[index]])[:, 0]
        else:
            values[part] = sides.sign * learned.duels(X)[:, index]
    margins, is_squared = y * values, getattr(estimator, "loss", "hinge") != "hinge"
    costs = estimator.get_params()["C"] * class_weights(estimator.class_weight, data)[data.y[rows]]

    if isinstance(learned, Linear):
        length = np.square(learned.weights[index]).sum()
        capped = np.where(np.abs(margins - 1) <= ON_THE_EDGE, np.nan, costs * (margins < 1))
        alphas = 2 * costs * np.maximum(1 - margins, 0) if is_squared else capped
    else:
        alphas = _dual_coefficients(learned, sides, len(data))[rows]
        length = (alphas * y * (values - sides.sign * learned.bias[index])).sum()
        if learned.kernel == "linear":
            length = np.square(learned.planes[index]).sum()
    return Margin(rows, margins, alphas, costs, float(length), is_squared)


def _dual_coefficients(model: SupportVectors, sides: Sides, n_rows: int) -> Vector:
    first, second = sorted(model.classes.searchsorted([sides.positive, sides.negative or 0]))
    alphas = np.zeros(n_rows)
    for own, rival in ((first, second - 1), (second, first)):
        part = slice(model.starts[own], model.starts[own + 1])
        alphas[model.support[part]] = np.abs(model.coefficients[rival, part])
    return alphas


def with_penalty(estimator: SoftMargin, C: float) -> SoftMargin:
    return replace(estimator).set_params(C=C)


def sample_for_penalties(data: Dataset) -> Dataset:
    """Every class keeps a row, so that the machines are the same ones."""
    if len(data) <= ROWS_FOR_PENALTIES:
        return data
    firsts = np.unique(data.y.astype(np.int16), return_index=True)[1]
    return data.take(np.union1d(firsts, sample_rows(len(data), ROWS_FOR_PENALTIES)))
