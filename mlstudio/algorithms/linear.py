"""Linear regression."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Regressor, with_encoding
from mlstudio.algorithms.parts.descent import DESCENTS, Descending
from mlstudio.algorithms.parts.least_squares import LeastSquares
from mlstudio.algorithms.parts.linear_loss import LinearLoss, weights_and_bias
from mlstudio.core.parameters import choice, number
from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset
from mlstudio.data.encoding import filling_only
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.models.linear import LinearFunction


@dataclass(kw_only=True, eq=False, repr=False)
class LinearRegression(Descending, Regressor):
    """Fits the line or plane with the least squared error.

    Ordinary least squares or ridge regression, solved exactly or by gradient descent. Where columns
    are collinear, the exact solution shares their effect out evenly in standard units.
    """

    key = "linear"
    title = "Linear regression"

    solver: Any = choice(  # type: ignore[misc]
        "exact",
        {"exact": "Least squares", **DESCENTS},
        label="Solver",
        help="Solve for the best weights at once, or walk downhill to them step by step.",
    )
    alpha: float = number(
        0.0,
        low=0,
        high=1e100,
        tune=(0, 100),
        label="Ridge",
        help="The price of the squared weights. More shrinks them and steadies the fit.",
    )

    def scale_in_use(self) -> str:
        """Plain least squares is the same in any units, and keeps more digits in the given ones."""
        return "none" if self.solver == "exact" and not self.alpha else self.scale

    def loss_on(self, data: Dataset, centre: Vector) -> LinearLoss:
        return LinearLoss(data, centre, bool(self.fit_intercept), float(self.alpha))

    def training(self, data: Dataset) -> Training[FittedModel]:
        """Complete numbers need no encoding, and the solver's one pass finds out if they are."""
        self.check(data)
        is_plain = self.solver == "exact" and not self.alpha and self.impute != "median"
        is_numeric = not any(feature.is_categorical for feature in data.features)
        if is_plain and is_numeric and not np.isnan(data.X[:64]).any():
            with np.errstate(all="ignore"):
                fit = self._least_squares(data)
            if fit.has_plain_numbers:
                encoding = filling_only(data.features, fit.means)
                return (yield from with_encoding(_solve(fit), encoding, data.target))
        return (yield from super().training(data))

    def train(self, data: Dataset, rng: Generator) -> Training[LinearFunction]:
        if self.solver not in DESCENTS:
            return (yield from _solve(self._least_squares(data)))
        origin = self.origin_of(data)
        model = partial(_function, origin)
        return model(*(yield from self._descend(self.loss_on(data, origin), rng, model)))

    def _least_squares(self, data: Dataset) -> LeastSquares:
        pivot = None if self.fit_intercept else self.origin_of(data)
        return LeastSquares(data.X, data.y, float(self.alpha), pivot)

    def _in_original_units(self) -> tuple[Matrix, Vector]:
        model = self._learned
        return self.fitted_model().encoding.unscaled_weights(model.weights, model.bias)

    @property
    def coef_(self) -> Vector:
        """In original units. A categorical feature has an entry for each category."""
        return self._in_original_units()[0][0]

    @property
    def intercept_(self) -> float:
        bias = float(self._in_original_units()[1][0])
        return bias if self.fit_intercept else 0.0

    @property
    def rank_(self) -> int | None:
        """How many independent directions the inputs have. Gradient descent does not find out."""
        return self._learned.rank

    @property
    def n_iter_(self) -> int:
        return self._learned.rounds


def _solve(fit: LeastSquares) -> Training[LinearFunction]:
    for round_, note in enumerate(fit.rounds()):
        so_far = partial(
            _function, fit.centre, fit.plane[None], round_, fit.rank if round_ else None
        )
        yield Step(round_ / (round_ + 1), {"loss": fit.loss}, so_far, note)
    return _function(fit.centre, fit.plane[None], round_, fit.rank)


def _function(
    centre: Vector, planes: Matrix, rounds: int, rank: int | None = None
) -> LinearFunction:
    return LinearFunction(*weights_and_bias(planes, centre), rounds, rank)
