"""Finding planes of the widest soft margin, by Newton's method."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np

from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.core.steps import Step
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import pieces
from mlstudio.kernels import hinge
from mlstudio.kernels.arrays import Longs, Matrix, Vector
from mlstudio.kernels.lanes import DOUBLES
from mlstudio.kernels.team import parallel_map, split

_BYTES_PER_ROW = 41
_SMALL_TABLE = 50_000
"""Up to this many cells, the first steps are cut short so that there is something to watch."""
_SHORT_STEPS = 10
_CELLS_PER_STEP = 40_000_000
_CELLS_FOR_THREADS = 100_000
_GENTLE = 10
"""The most that a cost times the variance of a typical column may be at the start."""
_ROUNDING = 1e-13
_STIFFEST = 1e6


class Plane:
    """Minimises |w|²/2 plus the sum of cost * loss(1 - y (w·x + b)), with no penalty on b.

    The squared hinge is piecewise quadratic, so Newton's method with a line search ends after a few
    steps. The hinge has a corner, and takes the augmented Lagrangian method: round the corner off
    within a band, solve that, anchor each row at its multiplier, narrow the band and repeat. The
    anchors are the dual variables over their costs, and settle on the exact solution.

    Under a very high cost each step would be stopped short by the next row in its way. So the loss
    starts gentle, and its ``gain`` is raised whenever the steps have become small.
    """

    def __init__(
        self, X: Matrix, variance: float, index: Longs, cost: Vector, squared: bool, tol: float
    ) -> None:
        n, size = len(index), X.shape[1] + 1
        self.X, self.squared, self.tol = X, squared, tol
        self.full_gain, self.cap = (2.0, np.inf) if squared else (0.5, 1.0)
        highest = float(np.abs(cost).max())
        self.gain = self.full_gain / min(max(1.0, highest * variance / _GENTLE), 1e15)
        self.least_curve = 1e-6 * highest * self.gain
        self.weights, self.gradient, self.direction = np.zeros((3, size))
        costs, slack, anchor, rate = np.zeros((4, _whole_lanes(n)))
        costs[:n], slack[:n] = cost, cost != 0
        self.rows = hinge.Rows(index, costs, slack, anchor, rate, np.zeros(n, np.uint8))

        width = _whole_lanes(size) if size <= min(1024, max(512, n // 4)) else 0
        self.chunks = split(n, size / 2 + 8, most=max(2, min(16, 1024 // size)))
        capped, band = np.zeros((2, self.chunks.n, size))
        gram, tally = np.zeros((self.chunks.n, width, width)), np.zeros((self.chunks.n, 3))
        self.sums = hinge.Sums(gram, capped, band, tally)
        self.rounds, self.converged, self.exact = 0, False, width > 0
        self._advance(0.0)

    def start_askew(self) -> None:
        """Move to a plane through the middle of the rows, facing from one of them to another.

        From zero, the first step would point almost the right way, and leave nothing to watch.
        """
        rows, cost = self.X[self.rows.source], self.rows.cost
        normal = rows[cost.argmax()] - rows[cost.argmin()]
        normal /= np.abs(normal).sum() or 1.0
        heights = np.einsum("ij,j->i", rows, normal)
        self.direction[:] = np.append(normal, -heights.mean()) / max(heights.std(), 1.0)
        hinge.project(self.chunks, self.X, self.rows, self.direction)
        self.weights += self.direction
        self._advance(1.0)

    def improve(self, share: float) -> None:
        """Go this share of the way to the lowest point in Newton's direction."""
        self._find_direction()
        hinge.project(self.chunks, self.X, self.rows, self.direction)
        line = self.weights, self.direction, self.gradient
        step, fastest = hinge.search(self.rows, self.gain, self.cap, *line)
        self.weights += share * step * self.direction
        self._advance(share * step)
        self.rounds += 1
        # How far the whole step moves any row: in margins, or in band widths if those are less.
        reach = max(1.0, step) * fastest * (1.0 if self.squared else max(1.0, self.gain))
        if self.gain == self.full_gain if self.squared else self.drift <= self.tol * self.gain:
            if reach <= self.tol or fastest <= _ROUNDING:
                # A rough direction can be short by mistake, so an exact one has to confirm it.
                self.converged, self.exact = self.exact, True
        elif reach <= 0.5 or (share == 1 and not self.crossings):
            self._stiffen()

    def multipliers(self) -> Vector:
        """y * alpha for each row."""
        return (self.rows.cost * self._pulls())[: len(self.rows.source)]

    def _pulls(self) -> Vector:
        return (self.rows.anchor + self.gain * self.rows.slack).clip(0, self.cap)

    def _advance(self, step: float) -> None:
        hinge.advance(self.chunks, self.X, self.rows, step, self.gain, self.cap, self.sums)
        totals = hinge.collect(self.sums, self.weights, self.gradient)
        self.objective, self.crossings, self.drift = totals

    def _stiffen(self) -> None:
        if not self.squared:
            self.rows.anchor[:] = self._pulls()
        if self.gain < self.full_gain:
            self.gain = min(10 * self.gain, self.full_gain)
        else:
            self.gain = min(3 * self.gain, _STIFFEST)
            # The Gram matrix starts afresh, without the rounding of rows that came and went.
            self.rows.zone[:] &= hinge.CAPPED
            self.sums.gram.fill(0)
        self._advance(0.0)

    def _find_direction(self) -> None:
        if self.sums.gram.size:
            hinge.solve(self.sums.gram, self.gain, self.least_curve, self.gradient, self.direction)
        else:
            wanted = -self.gradient
            self.direction[:] = _conjugate_gradients(self._times_hessian, wanted, self.exact)

    def _times_hessian(self, vector: Vector) -> Vector:
        parts = np.zeros_like(self.sums.band)
        hinge.bend(self.chunks, self.X, self.rows, vector, parts)
        product = self.gain * parts.sum(axis=0)
        product[:-1] += vector[:-1]
        product[-1] += self.least_curve * vector[-1]
        return product


def _whole_lanes(count: int) -> int:
    return -(-count // DOUBLES) * DOUBLES


def _conjugate_gradients(times: Callable[[Vector], Vector], wanted: Vector, exact: bool) -> Vector:
    """Solve for a direction on a table that is too wide to factor the Hessian.

    The Hessian is at least the identity, so the residual bounds the error. If ``exact``, it must be
    small beside the solution, and not only beside what is wanted.
    """
    unit = np.abs(wanted).max() or 1.0
    solution, residual, course = np.zeros_like(wanted), wanted / unit, wanted / unit
    error = first_error = (residual * residual).sum()
    for _ in range(200):
        if error <= 1e-3 * min(first_error, np.square(solution).sum() if exact else np.inf):
            break
        bent = times(course)
        step = error / (course * bent).sum()
        solution += step * course
        residual -= step * bent
        before, error = error, (residual * residual).sum()
        course = residual + error / before * course
    return unit * solution


class Planes:
    """Several planes on one table, which take their steps side by side."""

    def __init__(self, X: Matrix, n_entries: int, *, squared: bool, tol: float) -> None:
        """``n_entries`` is the number of rows, added up over the planes that are to come."""
        require_memory(
            _BYTES_PER_ROW * n_entries,
            msg("Training an SVM on {n:,} rows of so many classes", n=len(X)),
            msg("use fewer rows or classes"),
        )
        some = X[:: -(-len(X) // 64)]
        self.X, self.origin = _near_origin(X, some)
        self.variance = float(np.sort(some.var(axis=0))[X.shape[1] // 2])
        self.squared, self.tol = squared, tol
        self.each: list[Plane] = []

    def solve(
        self, problems: Iterator[tuple[Longs, Vector]], max_iter: int, model: Callable[[], Any]
    ) -> Iterator[Step]:
        """A problem is some rows and their costs, which have the sign of their side."""
        short_steps = _SHORT_STEPS if self.X.size <= _SMALL_TABLE else 0
        for index, cost in problems:
            self.each.append(Plane(self.X, self.variance, index, cost, self.squared, self.tol))
            if short_steps:
                self.each[-1].start_askew()
            yield Step(0.0)
        cells = max(len(plane.rows.source) for plane in self.each) * (self.X.shape[1] + 8)
        at_once = max(1, _CELLS_PER_STEP // cells)
        for round_ in range(1, max_iter + 1):
            if not (waiting := [plane for plane in self.each if not plane.converged]):
                break
            progress = max(round_ / max_iter, round_ / (round_ + (4 if self.squared else 15)))
            for first in range(0, len(waiting), at_once):
                if first:
                    yield Step(progress)
                share = min(1.0, round_ / (short_steps + 1))
                _improve(waiting[first : first + at_once], share, cells >= _CELLS_FOR_THREADS)
            objective = sum(plane.objective for plane in self.each)
            yield Step(progress, {"objective": objective}, model, msg("Newton step {i}", i=round_))

    @property
    def converged(self) -> bool:
        return all(plane.converged for plane in self.each)

    def weights_and_bias(self) -> tuple[Matrix, Vector]:
        both = np.array([plane.weights for plane in self.each])
        weights = both[:, :-1].copy()
        return weights, both[:, -1] - (weights * self.origin).sum(axis=1)


def _improve(planes: Sequence[Plane], share: float, threaded: bool) -> None:
    if threaded and len(planes) > 1:
        parallel_map(lambda plane: plane.improve(share), planes)
    else:
        for plane in planes:
            checkpoint()
            plane.improve(share)


def _near_origin(X: Matrix, some: Matrix) -> tuple[Matrix, Vector]:
    """Rows far from the origin, such as time stamps, move to it, which changes only the bias."""
    origin = some[0] + (some - some[0]).mean(axis=0)
    if (np.abs(origin) <= 10 * np.maximum(np.ptp(some, axis=0), 1)).all():
        return X, np.zeros_like(origin)
    require_memory(X.nbytes, msg("Centring {n:,} rows", n=len(X)), msg("scale the features"))
    moved = np.empty_like(X)
    for part in pieces(*X.shape):
        np.subtract(X[part], origin, out=moved[part])
    return moved, origin
