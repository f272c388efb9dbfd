"""Sums of products of a table's columns."""

import numpy as np

from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.kernels import gram
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.lanes import DOUBLES
from mlstudio.kernels.team import split

NONE = np.empty(0)
_NARROW = 20


def padded(centre: Vector) -> Vector:
    """With the spare room that kernels read past the last column."""
    return np.concatenate([centre, np.zeros(2 * DOUBLES)])


def middle_of(X: Matrix) -> Vector:
    """A point among the rows, from a few of them. Sums around it keep their digits.

    A constant column gets its own value, and a column of whole numbers a short binary fraction, so
    that subtracting it is exact.
    """
    some = X[:: -(-len(X) // 64)]
    grain = np.frexp(np.ptp(some, axis=0))[1] - 10
    return some[0] + np.ldexp(np.ldexp((some - some[0]).mean(axis=0), -grain).round(), grain)


def require_room(n_bytes: int, n_inputs: int) -> None:
    purpose = msg("Solving for {n:,} inputs at once", n=n_inputs)
    require_memory(n_bytes, purpose, msg("use fewer columns, or gradient descent"))


def products(X: Matrix, centre: Vector, *, extra: Vector = NONE, roots: Vector = NONE) -> Matrix:
    """``Z.T @ Z``, where a row of Z is ``root * (x - centre, 1, extra)``.

    An entry of ``centre`` beyond the columns of X is taken off ``extra``.
    """
    size = X.shape[1] + 1 + bool(len(extra))
    width = -(-size // DOUBLES) * DOUBLES
    chunks = split(len(X), width * (width / 32 + 1), most=max(2, min(32, 1024 // width)))
    require_room(8 * (chunks.n + 6) * width**2, X.shape[1])
    parts = np.zeros((chunks.n, width, width))
    accumulate = gram.accumulate_narrow if size <= _NARROW else gram.accumulate
    accumulate(chunks, X, padded(centre), extra, roots, parts)
    lower = parts[:, :size, :size].sum(axis=0)
    return np.where(np.tri(size, dtype=bool), lower, lower.T)
