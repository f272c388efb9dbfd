"""Letting some classes count for more than others."""

from collections.abc import Mapping
from numbers import Real
from typing import Any

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg, suggestion
from mlstudio.core.parameters import choice
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Vector

LIGHTEST, HEAVIEST = 1e-12, 1e12


def class_weighting() -> Any:
    """Declares ``class_weight``."""
    return choice(
        None,
        {None: "Equal", "balanced": "Balanced"},
        also=(dict,),
        label="Class weights",
        help="Multiplies C by class. Balanced favours small classes; code may give a dict.",
    )


def class_weights(setting: Any, data: Dataset) -> Vector:
    if setting == "balanced":
        counts = data.class_counts()
        return len(data) / (np.count_nonzero(counts) * np.maximum(counts, 1))
    return _given_weights(setting or {}, data)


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
        if not isinstance(weight, Real) or not LIGHTEST <= float(weight) <= HEAVIEST:
            template = "class_weight for '{label}' must be from {low:g} to {high:g}, not {value!r}."
            raise InputError(msg(template, label=label, low=LIGHTEST, high=HEAVIEST, value=weight))
        weights[at] = weight
    if unknown and np.isnan(weights).any():
        template = "class_weight names '{label}', which is not a class; {hint}"
        raise InputError(msg(template, label=unknown[0], hint=suggestion(unknown[0], names)))
    return np.nan_to_num(weights, nan=1.0)
