"""The silhouette: (b - a) / max(a, b), from a row's mean distances to its own cluster (a) and to
the nearest other one (b). A row that is alone in its cluster scores 0."""

from typing import Any

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.kernels import silhouette
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.team import split
from mlstudio.models.base import NOISE, Model
from mlstudio.models.hierarchy import Hierarchy


def silhouettes(X: Matrix, labels: Any, *, precomputed: bool = False) -> Vector:
    """Each row's silhouette, for complete numeric rows or for the matrix of their distances."""
    if np.shape(labels) != (len(X),):
        raise InputError(msg("There must be one label for each of the {n:,} rows.", n=len(X)))
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(X):
        raise InputError(msg("A silhouette needs two clusters or more, and fewer than rows."))
    order = np.argsort(codes, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    if precomputed:
        return _from_sums(np.add.reduceat(X[:, order], bounds[:-1], axis=1), codes, sizes)
    ordered, values = np.empty((2, len(X)))
    chunks = split(len(X), X.size / 4, most=1024, multiple=BLOCK)
    silhouette.silhouettes(chunks, X[order], codes[order].astype(np.int32), bounds, ordered)
    values[order] = ordered
    return values


def clustered_silhouettes(model: Model, X: Matrix, labels: Ints) -> Vector:
    """The silhouettes of those encoded rows that are not noise. If the model learned from a
    distance matrix, X must be that matrix."""
    precomputed = isinstance(model, Hierarchy) and model.precomputed
    if precomputed and len(X) != X.shape[1]:
        raise InputError(msg("A silhouette needs the distances between all the rows."))
    return silhouettes(X[labels != NOISE], labels[labels != NOISE], precomputed=precomputed)


def _from_sums(sums: Matrix, codes: Any, sizes: Any) -> Vector:
    """``sums`` adds up each row's distances to each cluster."""
    own, means = (np.arange(len(codes)), codes), sums / sizes
    a, means[own] = sums[own] / np.maximum(1, sizes[codes] - 1), np.inf
    b = means.min(axis=1)
    return np.where(sizes[codes] > 1, (b - a) / np.maximum(np.maximum(a, b), 1e-300), 0)
