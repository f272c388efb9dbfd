"""Logistic regression."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.parts.class_weights import (
    HEAVIEST,
    LIGHTEST,
    class_weighting,
    class_weights,
)
from mlstudio.algorithms.parts.descent import DESCENTS, MOST_STEPS, Descending
from mlstudio.algorithms.parts.linear_loss import LinearLoss, weights_and_bias
from mlstudio.algorithms.parts.moments import middle_of
from mlstudio.algorithms.parts.quasi_newton import minimise
from mlstudio.algorithms.parts.scored_base import LinearClassifier
from mlstudio.core.parameters import choice, number
from mlstudio.core.steps import Training
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.models.linear import Linear


@dataclass(kw_only=True, eq=False, repr=False)
class LogisticRegression(Descending, LinearClassifier):
    """Turns weighted sums of the features into the probabilities of the classes.

    The sigmoid for two classes and the softmax for more, fitted by maximum likelihood with the
    penalty |w|² / 2C. The intercept carries no penalty.
    """

    key = "logistic"
    title = "Logistic regression"

    C: float | None = number(
        1.0,
        low=LIGHTEST,
        high=HEAVIEST,
        tune=(0.001, 1000),
        log=True,
        words={None: "No limit"},
        label="Fit (C)",
        help="More fits the rows more closely; less keeps the weights small.",
    )
    solver: Any = choice(  # type: ignore[misc]
        "lbfgs",
        {"lbfgs": "Quasi-Newton", **DESCENTS},
        label="Solver",
        help="Quasi-Newton steps use the curvature of the loss; descent uses only its slope.",
    )
    class_weight: Any = class_weighting()

    def loss_on(self, data: Dataset, centre: Vector) -> LinearLoss:
        ridge, costs = 1 / float(self.C or np.inf), class_weights(self.class_weight, data)
        return LinearLoss(data, centre, bool(self.fit_intercept), ridge, costs)

    def train(self, data: Dataset, rng: Generator) -> Training[Linear]:
        descends = self.solver in DESCENTS
        centre = self.origin_of(data) if descends or not self.fit_intercept else middle_of(data.X)
        loss = self.loss_on(data, centre)
        model = partial(_classifier, loss.classes, data.n_classes, centre)
        if descends:
            return model(*(yield from self._descend(loss, rng, model)))
        return model(*(yield from minimise(loss, self.tol, self.max_iter or MOST_STEPS, model)))

    @property
    def intercept_(self) -> Vector:
        bias = super().intercept_
        return bias if self.fit_intercept else np.where(np.isfinite(bias), 0.0, bias)


def _classifier(
    classes: Ints, n_classes: int, centre: Vector, planes: Matrix, rounds: int
) -> Linear:
    """One plane f is the log odds. The classes score -f and f, which differ by twice that."""
    sharpness = 0.5 if len(planes) == 1 else 1.0
    if len(planes) == 1 and n_classes > 2:
        planes, sharpness = np.concatenate([-planes, planes]) / 2, 1.0
    return Linear(classes, n_classes, sharpness, *weights_and_bias(planes, centre), rounds)
