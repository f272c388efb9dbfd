"""The exact solution of least squares, however ill-conditioned the columns are."""

import math
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor, wait
from typing import Any, NamedTuple

import numpy as np

from mlstudio.algorithms.parts.moments import middle_of, padded, products, require_room
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import pieces
from mlstudio.data.statistics import LARGEST
from mlstudio.kernels import gram
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.lanes import DOUBLES
from mlstudio.kernels.team import split
from mlstudio.models.scored import linear_values

_EPSILON = 2.0**-52
_RANK_CUT = 1e-12
"""Standardised columns have no extent in a direction with this share of the longest one's."""
_GRAM_LIMIT = 1e9
"""The worst condition at which the Gram matrix is trusted. It is the square of the columns'."""
_PRECISION = 1e-12
_MOST_ROUNDS = 6
_ALWAYS_REFINED = 100_000
_QUICK_CELLS = 40_000


class _Inverse(NamedTuple):
    """Of the standardised columns' Gram matrix, leaving out the directions with no extent."""

    times: Callable[[Vector], Vector]
    rank: int
    error: float
    """A bound on the share of a step that is wrong."""


class LeastSquares:
    """Minimises |y - w·(x - centre) - b|² + ridge |w|², with the shortest standardised w.

    The normal equations are solved by the cheapest factorisation that the columns allow, and then
    refined from residuals of doubled precision. With a ``pivot``, the plane passes through 0 there.
    """

    def __init__(self, X: Matrix, y: Vector, ridge: float, pivot: Vector | None) -> None:
        self._X, self._y, self._ridge = X, y, ridge
        self._has_bias = pivot is None
        self.centre = middle_of(X) if pivot is None else pivot
        self.plane = np.zeros(X.shape[1] + 1)
        """The weights, then the bias."""
        self.plane[-1] = middle_of(y[:, None])[0] if self._has_bias else 0.0
        self.rank, (n, d) = 0, X.shape
        self._sums: Matrix | None = None
        if n > d:
            self._sums = sums = products(X, np.append(self.centre, self.plane[-1]), extra=y)
            self._totals, self._squares = sums[d, :d], sums.diagonal()[:d]
            self._first_pull, self.loss = sums[-1, :-1], float(sums[-1, -1]) / (2 * n)
        else:
            require_room(5 * X.nbytes, d)
            rows = X - self.centre
            self._totals, self._squares = rows.sum(axis=0), np.einsum("ij,ij->j", rows, rows)
            self._first_pull = self._pull()

    @property
    def means(self) -> Vector:
        return self.centre + self._totals / len(self._X)

    @property
    def has_plain_numbers(self) -> bool:
        """Whether the rows are sure to hold no missing, infinite or huge value."""
        return bool((np.sqrt(self._squares) + np.abs(self.centre) < LARGEST).all())

    def rounds(self) -> Iterator[Message]:
        """Improve ``plane`` and ``loss``, and say how after each round."""
        X, sums, pull = self._X, self._sums, self._first_pull
        if self._has_bias:
            shift = pull[-1] / len(X)
            self.plane[-1] += shift
            pull = np.append(pull[:-1] - shift * self._totals, 0.0)
            self.loss = max(0.0, self.loss - shift**2 / 2)
        yield msg("No slopes yet")
        self._standardise()
        if not len(self._live):
            return
        inverse = (None if sums is None else self._from_gram(sums)) or self._from_rows()
        self.rank = inverse.rank
        for round_ in range(_MOST_ROUNDS):
            pull = self._pull() if round_ else pull
            change = self._step(pull, inverse)
            yield msg("Refined the last digits") if round_ else msg("Solved the normal equations")
            is_exact = inverse.error * change <= _PRECISION
            if is_exact and (round_ or X.size > _ALWAYS_REFINED):
                return

    def _standardise(self) -> None:
        """Find the mean and the length of each column. One of mere rounding noise is left out."""
        n, d = self._X.shape
        self._mean = self._totals / n if self._has_bias else np.zeros(d)
        scatter = np.maximum(self._squares - n * self._mean**2, 0)
        noise = math.sqrt(n) * _EPSILON * np.abs(self.centre + self._mean)
        self._live = np.flatnonzero(np.sqrt(scatter) > noise)
        self._lengths = np.sqrt(scatter[self._live] + self._ridge)
        if self._ridge and n <= d:
            self._lengths[:] = self._lengths.max(initial=0)  # So that the ridge stays round.
        self._noise = noise[self._live] / self._lengths

    def _step(self, pull: Vector, inverse: _Inverse) -> float:
        """Newton's step, which would be exact but for rounding. Returns its relative size."""
        n, live, lengths = len(self._X), self._live, self._lengths
        on_bias = pull[-1] if self._has_bias else 0.0
        slope = (pull[live] - self._mean[live] * on_bias - self._ridge * self.plane[live]) / lengths
        step = inverse.times(slope)
        self.plane[live] += step / lengths
        self.plane[-1] += on_bias / n - (self._mean[live] * step / lengths).sum()
        self.loss = max(0.0, self.loss - float((slope * step).sum()) / (2 * n))
        return float(np.abs(step).max() / (np.abs(self.plane[live] * lengths).max() or 1.0))

    def _pull(self) -> Vector:
        """How the residuals go with each column, and their sum."""
        chunks = split(len(self._X), len(self.plane), most=16, multiple=BLOCK)
        parts = np.zeros((chunks.n, len(self.plane) + 1, 2 * DOUBLES))
        gram.correlate_residuals(chunks, self._X, padded(self.centre), self._y, self.plane, parts)
        *pull, squares = (math.fsum(terms.ravel().tolist()) for terms in parts.swapaxes(0, 1))
        penalty = np.square(math.sqrt(self._ridge) * self.plane[:-1]).sum()
        self.loss = float(squares + penalty) / (2 * len(self._X))
        return np.array(pull)

    def _from_gram(self, sums: Matrix) -> _Inverse | None:
        live, mean, lengths = self._live, self._mean[self._live], self._lengths
        matrix = sums[np.ix_(live, live)] - len(self._X) * np.outer(mean, mean)
        matrix = matrix / lengths / lengths[:, None]
        np.fill_diagonal(matrix, 1.0)
        if inverse := _by_cholesky(matrix):
            return inverse
        # Indicators of one column always add up to 1. Such ties need only be confirmed on the rows.
        values, vectors = _abandonable(np.linalg.eigh, matrix)
        clear = values > values[-1] / _GRAM_LIMIT
        doubtful = vectors[:, ~clear].T
        if (self._extents(doubtful) > self._cuts(doubtful, math.sqrt(values[-1]))).any():
            return None
        error = 10 * _EPSILON * values[-1] / values[clear][0]
        return _spectral(vectors[:, clear].T, values[clear], error)

    def _extents(self, directions: Matrix) -> Vector:
        weights = np.zeros((len(directions), self._X.shape[1]))
        weights[:, self._live] = directions / self._lengths
        bias, squares = -(weights * (self.centre + self._mean)).sum(axis=1), np.zeros(len(weights))
        for part in pieces(len(self._X), weights.shape[1]):
            heights = linear_values(self._X[part], weights, bias)
            squares += np.einsum("ik,ik->k", heights, heights)
        return np.sqrt(squares + self._ridge * np.square(weights).sum(axis=1))

    def _cuts(self, directions: Matrix, longest: float) -> Vector:
        """Values far from zero, such as time stamps, were rounded coarsely for their spread."""
        return np.maximum(_RANK_CUT * longest, np.linalg.norm(directions * self._noise, axis=1))

    def _from_rows(self) -> _Inverse:
        """Householder's QR, a piece of the rows at a time, then the singular values of R."""
        X, live, lengths = self._X, self._live, self._lengths
        is_wide = len(X) <= X.shape[1]
        stacked = self._ridge and not is_wide
        R = np.diag(math.sqrt(self._ridge) / lengths) if stacked else np.empty((0, len(live)))
        for part in pieces(len(X), X.shape[1], max(2**16, 4 * X.shape[1] ** 2)):
            rows = ((X[part] - self.centre) - self._mean)[:, live] / lengths
            R = rows if is_wide else _abandonable(np.linalg.qr, np.vstack([R, rows]), mode="r")
        _, extents, directions = _abandonable(np.linalg.svd, R, full_matrices=False)
        kept = extents > self._cuts(directions, extents[0])
        ridge = 0.0 if stacked else (math.sqrt(self._ridge) / lengths[0]) ** 2
        return _spectral(directions[kept], extents[kept] ** 2 + ridge, 1.0)


def _by_cholesky(matrix: Matrix) -> _Inverse | None:
    """None if the matrix is ill-conditioned, which a few steps of inverse iteration bring out."""
    factor = matrix[None].copy()
    if _abandonable(gram.factorise, factor, 1e-14) < 1 / _GRAM_LIMIT:
        return None

    def times(vector: Vector) -> Vector:
        gram.substitute(factor, solution := vector[None].copy())
        return solution[0]

    probe = np.cos(np.arange(len(matrix)) ** 2.0)
    for _ in range(3):
        probe = times(probe / np.abs(probe).max())
        if not (condition := np.abs(probe).max() * np.abs(matrix).sum(axis=1).max()) < _GRAM_LIMIT:
            return None
    return _Inverse(times, len(matrix), 10 * _EPSILON * float(condition))


def _spectral(directions: Matrix, values: Vector, error: float) -> _Inverse:
    def times(vector: Vector) -> Vector:
        return np.einsum("kj,k->j", directions, np.einsum("kj,j->k", directions, vector) / values)

    return _Inverse(times, len(values), error)


def _abandonable(factorise: Callable[..., Any], matrix: Matrix, *args: Any, **options: Any) -> Any:
    """A factorisation cannot be interrupted, so a large one runs aside, where Stop can leave it."""
    if matrix.size <= _QUICK_CELLS:
        return factorise(matrix, *args, **options)
    pool = ThreadPoolExecutor(1)
    future = pool.submit(factorise, matrix, *args, **options)
    pool.shutdown(wait=False)
    while not wait([future], timeout=0.02).done:
        checkpoint()
    return future.result()
