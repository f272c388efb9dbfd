"""Statistics of the columns of a matrix, and the check that its values are usable."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.schema import Feature
from mlstudio.kernels import columns
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.team import split

LARGEST = 1e150
"""Sums of squares of larger values would overflow."""


class Statistics(NamedTuple):
    """Over each column's known values. An empty column has zeros."""

    known: Vector
    mean: Vector
    deviation: Vector
    low: Vector
    high: Vector


def statistics_of(X: Matrix, features: Sequence[Feature]) -> Statistics:
    n_rows, n_columns = X.shape
    abreast = max(1, min(n_rows, 128 // n_columns))
    origin = _known_values(X)
    chunks = split(-(-n_rows // abreast), 2 * abreast * n_columns)
    parts = np.zeros((chunks.n, 5, abreast * n_columns))
    parts[:, columns.LOW], parts[:, columns.HIGH] = np.inf, -np.inf
    columns.survey(chunks, X.reshape(-1), np.tile(origin, abreast), parts)
    parts = parts.reshape(chunks.n, 5, abreast, n_columns)
    low, high = parts[:, columns.LOW].min(axis=(0, 1)), parts[:, columns.HIGH].max(axis=(0, 1))
    if low.min() < -LARGEST or high.max() > LARGEST:
        raise _too_large(X, features)
    known, sums, squares = parts[:, : columns.LOW].sum(axis=(0, 2))
    offset = sums / np.maximum(known, 1)
    variance = np.maximum(squares / np.maximum(known, 1) - offset**2, 0)
    low, high = np.where(known > 0, low, 0), np.where(known > 0, high, 0)
    return Statistics(known, origin + offset, np.sqrt(variance), low, high)


def _known_values(X: Matrix) -> Vector:
    """One value from each column, or zero for an empty one."""
    values = X[len(X) // 2].copy()
    for j in np.flatnonzero(np.isnan(values)):
        values[j] = np.nan_to_num(X[np.isnan(X[:, j]).argmin(), j])
    return values


def has_missing(X: Matrix, features: Sequence[Feature]) -> bool:
    """Whether any value is NaN. Infinite and huge values are refused."""
    chunks = split(X.size, 0.25)
    counts = np.empty((chunks.n, 2))
    columns.count_gaps(chunks, X.reshape(-1), LARGEST, counts)
    missing, beyond = counts.sum(axis=0)
    if beyond:
        raise _too_large(X, features)
    return bool(missing)


def _too_large(X: Matrix, features: Sequence[Feature]) -> InputError:
    row, column = divmod(int((np.abs(X) > LARGEST).argmax()), X.shape[1])
    template = "Column '{name}' holds {value:g}; values must be finite and within ±{limit:g}."
    return InputError(
        msg(template, name=features[column].name, value=X[row, column], limit=LARGEST)
    )
