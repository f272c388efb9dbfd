"""What classifiers show of a model that scores each class."""

from typing import Any

import numpy as np

from mlstudio.algorithms.base import Classifier
from mlstudio.kernels.arrays import Matrix, Vector


class ScoredClassifier(Classifier):
    """Its model is a :class:`~mlstudio.models.scored.Scored`."""

    def decision_function(self, X: Any) -> Matrix:
        """A score for each of ``classes_``. With two classes, only that of the second."""
        scores = self._learned.all_scores(self._inputs(X))
        return scores[:, 1] if scores.shape[1] == 2 else scores


class LinearClassifier(ScoredClassifier):
    """Its model is a :class:`~mlstudio.models.linear.Linear`."""

    def _in_original_units(self) -> tuple[Matrix, Vector]:
        model = self._learned
        weights, bias = self.fitted_model().encoding.unscaled_weights(model.weights, model.bias)
        if model.n_classes == 2:
            return weights, bias
        every = np.zeros((model.n_classes, weights.shape[1])), np.full(model.n_classes, -np.inf)
        every[0][model.classes], every[1][model.classes] = weights, bias
        return every

    @property
    def coef_(self) -> Matrix:
        """In original units: a row for each class, or one for two, and a column for each input."""
        return self._in_original_units()[0]

    @property
    def intercept_(self) -> Vector:
        return self._in_original_units()[1]

    @property
    def n_iter_(self) -> int:
        return self._learned.rounds
