"""What a row of the algorithm benchmark is, and the tables that rows are timed on."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np


@dataclass(frozen=True)
class Row:
    """``make(seed)`` gives the data, as a tuple. An entrant takes it and returns the work to time.

    ``quality(result, *data)`` judges what the work returned, outside the timing. The entrant named
    "mlstudio" is ours. Entrants import their library themselves, as each has its own process.
    """

    name: str
    make: Callable
    entrants: dict[str, Callable]
    quality: Callable
    quality_name: str


def blobs(n_rows, n_columns, n_blobs, seed):
    """Overlapping round groups."""
    rng = np.random.default_rng(seed)
    centres = rng.uniform(-10, 10, (n_blobs, n_columns))
    return centres[rng.integers(n_blobs, size=n_rows)] + rng.normal(0, 3, (n_rows, n_columns))


def supervised(n_rows, n_columns, n_classes, seed):
    """Training rows, their targets, test rows and theirs. No classes means a numeric target."""
    from sklearn.datasets import make_classification, make_friedman1

    total = n_rows + min(n_rows, 20_000)
    if n_classes:
        informative = max(2, n_columns // 2)
        X, y = make_classification(
            total,
            n_columns,
            n_informative=informative,
            n_redundant=min(2, n_columns - informative),
            n_classes=n_classes,
            flip_y=0.03,
            random_state=seed,
        )
    else:
        X, y = make_friedman1(total, n_columns, noise=1, random_state=seed)
    X = np.ascontiguousarray(X)
    return X[:n_rows], y[:n_rows], X[n_rows:], y[n_rows:]


def held_out_score(model, X, y, test_X, test_y):
    from sklearn.metrics import accuracy_score, r2_score

    return (r2_score if y.dtype.kind == "f" else accuracy_score)(test_y, model.predict(test_X))
