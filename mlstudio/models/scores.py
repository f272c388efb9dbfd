"""The one figure by which predictions are judged: accuracy for classes, R² for numbers."""

import math
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.schema import Problem


def score_of(problem: Problem, truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    if problem == "classification":
        return np.count_nonzero(truth == predicted) / len(truth)
    if not (span := float(truth.max() - truth.min())):
        return float((truth == predicted).all())
    # In units near the span, tiny squares do not vanish. A power of two changes no digit.
    unit = 2.0 ** (math.frexp(span)[1] - 1)
    with np.errstate(over="ignore"):
        residual = np.square((truth - predicted) / unit).sum()
    return float(1 - residual / np.square((truth - truth.mean()) / unit).sum())
