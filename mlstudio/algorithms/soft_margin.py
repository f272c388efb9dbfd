"""What the two support vector machines share: the price of a violation, and their scores."""

from collections.abc import Mapping
from dataclasses import dataclass
from numbers import Real
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Classifier
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.core.parameters import choice, number
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Matrix, Vector

_LIGHTEST, _HEAVIEST = 1e-12, 1e12


def penalty() -> Any:
    """Declares ``C``."""
    return number(
        1.0,
        low=_LIGHTEST,
        high=_HEAVIEST,
        tune=(0.01, 1000),
        log=True,
        label="Penalty (C)",
        help="The price of a row inside the margin. More gives a narrower margin and a closer fit.",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class SoftMargin(Classifier):
    family = "Support vector machines"

    class_weight: Any = choice(
        None,
        {None: "Equal", "balanced": "Balanced"},
        also=(dict,),
        label="Class weights",
        help="Multiplies C by class. Balanced favours small classes; code may give a dict.",
    )

    def decision_function(self, X: Any) -> Matrix:
        """A score for each of ``classes_``. With two classes, only that of the second."""
        scores = self._learned.all_scores(self._inputs(X))
        return scores[:, 1] if scores.shape[1] == 2 else scores

    def _inputs(self, X: Any) -> Matrix:
        return self.fitted_model().encoding.apply(self._rows(X))

    def _class_weights(self, data: Dataset) -> Vector:
        if self.class_weight == "balanced":
            counts = data.class_counts()
            return len(data) / (np.count_nonzero(counts) * np.maximum(counts, 1))
        return _given_weights(self.class_weight or {}, data)

    def _unconverged(self) -> Message:
        if getattr(self, "scale", None) == "none":
            return msg("The SVM stopped before it converged; scale the features or lower C.")
        return msg("The SVM stopped before it converged; lower C or raise max_iter.")


def _given_weights(given: Mapping[Any, Any], data: Dataset) -> Vector:
    """A class is named by its label or, as JSON has to, by the text of its label.

    Other names are mistakes, unless every class has its weight: a fold may lack a class.
    """
    names = {str(label): at for at, label in enumerate(data.target.classes)}
    positions = names | {label: at for at, label in enumerate(data.target.classes)}
    weights, unknown = np.full(data.n_classes, np.nan), []
    for label, weight in given.items():
        if (at := positions.get(label, names.get(str(label)))) is None:
            unknown.append(str(label))
            continue
        if not isinstance(weight, Real) or not _LIGHTEST <= float(weight) <= _HEAVIEST:
            template = "class_weight for '{label}' must be from {low:g} to {high:g}, not {value!r}."
            raise InputError(
                msg(template, label=label, low=_LIGHTEST, high=_HEAVIEST, value=weight)
            )
        weights[at] = weight
    if unknown and np.isnan(weights).any():
        template = "class_weight names '{label}', which is not a class; {hint}"
        raise InputError(msg(template, label=unknown[0], hint=suggestion(unknown[0], names)))
    return np.nan_to_num(weights, nan=1.0)
