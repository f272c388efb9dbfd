"""The support vector machine with a kernel."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import scaling
from mlstudio.algorithms.parts.calibration import (
    ROUGH,
    UNCALIBRATED,
    calibrated_linear,
    fit_sharpness,
    set_aside,
)
from mlstudio.algorithms.parts.class_weights import class_weights
from mlstudio.algorithms.parts.pairs import Pairs
from mlstudio.algorithms.parts.planes import Planes
from mlstudio.algorithms.parts.smo import DualSolver
from mlstudio.algorithms.parts.soft_margin import SoftMargin, penalty
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Training
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.data.statistics import statistics_of
from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.kernels.smo import BIAS
from mlstudio.models.support_vectors import HIGHEST_DEGREE, SupportVectors

MOST_ROWS = 150_000
_NEWTON_STEPS = 1000
_SMO_STEPS = 10_000_000


@dataclass(kw_only=True, eq=False, repr=False)
class SVC(SoftMargin):
    """Separates the classes by the widest margin, along boundaries that a kernel can bend.

    The dual quadratic programme of the soft-margin SVM for each pair of classes, solved by
    sequential minimal optimisation. With the linear kernel the augmented Lagrangian method finds
    the same multipliers far sooner. A class that wins all its pairs is predicted; where none does,
    the one with the mildest defeat, in place of a vote.
    """

    key = "svm"
    title = "Kernel SVM"

    C: float = penalty()
    kernel: Any = choice(
        "rbf",
        {"rbf": "Radial (RBF)", "poly": "Polynomial", "linear": "Linear"},
        label="Kernel",
        help="How the likeness of two rows is measured, which decides the boundary's shape.",
    )
    gamma: float | str = number(
        "scale",
        low=0,
        above=True,
        tune=(0.001, 100),
        log=True,
        words={"scale": "By variance", "auto": "By columns"},
        label="Gamma",
        help="More gives each row a shorter reach, and the boundary tighter bends.",
        when={"kernel": ("rbf", "poly")},
    )
    degree: int = integer(
        3,
        low=1,
        high=HIGHEST_DEGREE,
        tune=(1, 6),
        label="Degree",
        help="The power of the polynomial kernel.",
        when={"kernel": ("poly",)},
    )
    coef0: float = number(
        0.0,
        low=0,
        tune=(0, 10),
        label="Constant",
        help="Added before the power is taken. Above 0, the lower powers take part too.",
        when={"kernel": ("poly",)},
    )
    tol: float = number(
        1e-3,
        low=0,
        above=True,
        label="Tolerance",
        help="Stop when no row's margin is further than this from its optimum.",
        advanced=True,
    )
    max_iter: int | None = integer(
        None,
        low=1,
        words={None: "Automatic"},
        label="Most steps",
        help="For each pair of classes. Automatic is ten million, or 1,000 for the linear kernel.",
        advanced=True,
    )
    cache_size: float = number(
        200,
        low=0,
        above=True,
        label="Cache (MB)",
        help="The most memory for kernel values. It changes the speed, never the model.",
        advanced=True,
        when={"kernel": ("rbf", "poly")},
    )
    scale: str = scaling()

    def objection(self, data: Dataset) -> Message | None:
        if len(data) <= MOST_ROWS:
            return None
        template = (
            "A kernel SVM's time grows with the square of the rows, and {n:,} are more than its "
            "limit of {most:,}; use the linear SVM."
        )
        return msg(template, n=len(data), most=MOST_ROWS)

    def train(self, data: Dataset, rng: Generator) -> Training[SupportVectors]:
        weights, pairs = class_weights(self.class_weight, data), Pairs(data)
        costs, blank = self.C * weights[data.y], self._blank(data, pairs)
        if self.kernel == "linear":
            fit = partial(self._fit_planes, blank, pairs)
            model = yield from calibrated_linear(fit, data, costs, weights, self.tol, rng)
            return model.alone()

        solver = DualSolver(data.X, pairs, blank.similarity, self.cache_size)
        max_iter = self.max_iter or _SMO_STEPS

        def so_far() -> SupportVectors:
            beta, iterations = solver.duals.beta, solver.duals.iterations.copy()
            return _filled(blank, pairs, beta, solver.status[BIAS].copy(), iterations)

        # A kernel machine flatters its own rows, so some join late, once they have tested it.
        if (late := set_aside(data, rng)).any():
            rough = max(ROUGH, self.tol)
            yield from solver.solve(costs * ~late, rough, max_iter // 2 + 1, 0.6, so_far)
            sharpness = fit_sharpness(so_far(), data, np.flatnonzero(late), weights)
            blank = replace(blank, sharpness=sharpness)
        yield from solver.solve(costs, self.tol, max_iter, 1.0, so_far)
        if not late.any():
            sharpness = fit_sharpness(so_far(), data, np.arange(len(data)), weights)
            blank = replace(blank, sharpness=sharpness)
        if solver.gap > self.tol:
            yield self._unconverged()
        return so_far().alone()

    def _fit_planes(
        self, blank: SupportVectors, pairs: Pairs, costs: Vector, tol: float
    ) -> Training[SupportVectors]:
        planes = Planes(blank.rows, len(pairs.rows), squared=False, tol=tol)

        def so_far() -> SupportVectors:
            beta = np.concatenate([plane.multipliers() for plane in planes.each])
            weights, bias = planes.weights_and_bias()
            rounds = np.array([plane.rounds for plane in planes.each])
            return replace(_filled(blank, pairs, beta, bias, rounds), planes=weights)

        yield from planes.solve(pairs.problems(costs), self.max_iter or _NEWTON_STEPS, so_far)
        if not planes.converged:
            yield self._unconverged()
        return so_far()

    def _blank(self, data: Dataset, pairs: Pairs) -> SupportVectors:
        """The model before training, with no support vectors."""
        k, none = len(pairs.classes), np.empty(0, np.int64)
        return SupportVectors(
            pairs.classes,
            data.n_classes,
            UNCALIBRATED,
            str(self.kernel),  # type: ignore[arg-type]
            self._gamma(data),
            int(self.degree),
            float(self.coef0),
            rows=data.X,
            members=none,
            starts=np.zeros(k + 1, np.int64),
            support=none,
            coefficients=np.empty((k - 1, 0)),
            planes=np.empty((0, data.X.shape[1])),
            bias=np.zeros(len(pairs)),
            iterations=np.zeros(len(pairs), np.int64),
        )

    def _gamma(self, data: Dataset) -> float:
        """The word "auto" means 1 / columns; "scale" divides that by the variance of all cells."""
        gamma = 1 / data.X.shape[1] if isinstance(self.gamma, str) else float(self.gamma)
        if self.gamma == "scale":
            stats = statistics_of(data.X, data.features)
            variance = float(np.square(stats.deviation).mean() + stats.mean.var())
            gamma = gamma / variance if variance > 1e-300 else 1.0
        if self.kernel == "poly":
            parts = (data.X[part] for part in pieces(*data.X.shape))
            longest = max(float(np.einsum("ij,ij->i", rows, rows).max()) for rows in parts)
            if gamma * longest + self.coef0 > 1e100 ** (1 / self.degree):
                template = (
                    "The polynomial kernel overflows on these rows; scale the features, or lower "
                    "gamma or the degree."
                )
                raise InputError(msg(template))
        return gamma

    @property
    def _sign(self) -> int:
        """With two classes, scikit-learn's values are positive for the second; else the first."""
        return -1 if self._learned.n_classes == 2 else 1

    @property
    def support_(self) -> Longs:
        """The positions of the support vectors among the training rows, class by class."""
        return self._learned.support

    @property
    def support_vectors_(self) -> Matrix:
        """In original units. A categorical feature gives a column for each category."""
        return self.fitted_model().encoding.unscaled(self._learned.rows[self._learned.members])

    @property
    def n_support_(self) -> Ints:
        counts = np.zeros(self._learned.n_classes, np.int32)
        counts[self._learned.classes] = np.diff(self._learned.starts)
        return counts

    @property
    def dual_coef_(self) -> Matrix:
        """y * alpha: a column for each support vector, and a row for each class but its own."""
        return self._sign * self._learned.coefficients

    @property
    def coef_(self) -> Matrix:
        """With the linear kernel, a row for each pair of classes, in original units."""
        if self._learned.kernel != "linear":
            raise AttributeError("coef_ exists only with the linear kernel")
        return self._sign * self._in_original_units()[0]

    @property
    def intercept_(self) -> Vector:
        linear = self._learned.kernel == "linear"
        return self._sign * (self._in_original_units()[1] if linear else self._learned.bias)

    @property
    def n_iter_(self) -> Longs:
        """For each pair of classes."""
        return self._learned.iterations

    def _in_original_units(self) -> tuple[Matrix, Vector]:
        model = self._learned
        return self.fitted_model().encoding.unscaled_weights(model.planes, model.bias)


def _filled(
    blank: SupportVectors, pairs: Pairs, beta: Vector, bias: Vector, iterations: Longs
) -> SupportVectors:
    support, starts, coefficients = pairs.support(beta)
    vectors = replace(blank, members=support, support=support, starts=starts)
    return replace(vectors, coefficients=coefficients, bias=bias, iterations=iterations)
