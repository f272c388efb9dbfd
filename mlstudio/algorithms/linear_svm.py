"""The linear support vector machine."""

from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import scaling
from mlstudio.algorithms.parts.calibration import UNCALIBRATED, calibrated_linear
from mlstudio.algorithms.parts.class_weights import class_weights
from mlstudio.algorithms.parts.planes import Planes
from mlstudio.algorithms.parts.scored_base import LinearClassifier
from mlstudio.algorithms.parts.soft_margin import SoftMargin, penalty
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Training
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Vector
from mlstudio.models.linear import LinearWithMargin


@dataclass(kw_only=True, eq=False, repr=False)
class LinearSVC(SoftMargin, LinearClassifier):
    """Separates the classes by flat boundaries with the widest margin.

    The soft-margin SVM in its primal form, solved by Newton's method, with each class against the
    rest. As in the textbook, and unlike in LIBLINEAR, the intercept carries no penalty.
    """

    key = "linear-svm"
    title = "Linear SVM"

    C: float = penalty()
    loss: str = choice(
        "squared_hinge",
        {"squared_hinge": "Squared hinge", "hinge": "Hinge"},
        label="Loss",
        help="Whether a row pays for its distance inside the margin, or for the square of it.",
    )
    tol: float = number(
        1e-4,
        low=0,
        above=True,
        label="Tolerance",
        help="Stop when no row's margin is further than this from its optimum.",
        advanced=True,
    )
    max_iter: int = integer(
        1000, low=1, label="Most steps", help="Stop after this many Newton steps.", advanced=True
    )
    scale: str = scaling()

    def train(self, data: Dataset, rng: Generator) -> Training[LinearWithMargin]:
        weights = class_weights(self.class_weight, data)
        fit = partial(self._fit, data)
        return calibrated_linear(fit, data, self.C * weights[data.y], weights, self.tol, rng)

    def _fit(self, data: Dataset, costs: Vector, tol: float) -> Training[LinearWithMargin]:
        classes = np.flatnonzero(data.class_counts()).astype(np.int32)
        positives = classes[1:] if data.n_classes == 2 else classes
        planes = Planes(data.X, len(positives) * len(data), squared=self.loss != "hinge", tol=tol)

        def model() -> LinearWithMargin:
            rounds = max(plane.rounds for plane in planes.each)
            fitted = planes.weights_and_bias()
            return LinearWithMargin(classes, data.n_classes, UNCALIBRATED, *fitted, rounds)

        rows = np.arange(len(data))
        problems = ((rows, costs * (2.0 * (data.y == own) - 1)) for own in positives)
        yield from planes.solve(problems, self.max_iter, model)
        if not planes.converged:
            yield self._unconverged()
        return model()
