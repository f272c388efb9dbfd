"""The one figure by which predictions are judged: accuracy for classes, R² for numbers."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.schema import Problem


def score_of(problem: Problem, truth: NDArray[Any], predicted: NDArray[Any]) -> float:
    if problem == "classification":
        return np.count_nonzero(truth == predicted) / len(truth)
    residual = np.square(truth - predicted).sum()
    if truth.min() == truth.max():
        return float(residual == 0)
    return float(1 - residual / np.square(truth - truth.mean()).sum())
