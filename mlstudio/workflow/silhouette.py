"""The silhouette: (b - a) / max(a, b), from a row's mean distances to its own cluster (a) and to
the nearest other one (b). A row that is alone in its cluster scores 0."""

from typing import Any

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.encoding import fit_encoding
from mlstudio.data.inputs import training_data
from mlstudio.kernels import silhouette
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.team import split


def silhouettes(X: Matrix, labels: Any) -> Vector:
    """Each row's silhouette, for complete numeric rows."""
    if np.shape(labels) != (len(X),):
        raise InputError(msg("There must be one label for each of the {n:,} rows.", n=len(X)))
    _, codes, sizes = np.unique(labels, return_inverse=True, return_counts=True)
    if not 1 < len(sizes) < len(X):
        raise InputError(msg("A silhouette needs two clusters or more, and fewer than rows."))
    order = np.argsort(codes, kind="stable")
    bounds = np.concatenate([[0], np.cumsum(sizes)]).astype(np.int64)
    ordered, values = np.empty((2, len(X)))
    chunks = split(len(X), X.size / 4, most=1024, multiple=BLOCK)
    silhouette.silhouettes(chunks, X[order], codes[order].astype(np.int32), bounds, ordered)
    values[order] = ordered
    return values


def silhouette_score(X: Any, labels: Any) -> float:
    """The mean silhouette, with Euclidean distances in the units of X."""
    _, encoded = fit_encoding(training_data(X, None, "clustering"), native=False)
    return float(silhouettes(encoded.X, labels).mean())
