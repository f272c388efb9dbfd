"""Turning a column of answers into class codes or numbers."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from datetime import date, timedelta
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Label
from mlstudio.data.statistics import LARGEST
from mlstudio.kernels.arrays import Ints, Vector

MOST_CLASSES = 1000
NO_CLASS = -1
"""The code of a missing label."""

_PLAIN: dict[str, Callable[[Any], str | None]] = {
    "NAType": lambda _: None,
    "NaTType": lambda _: None,
    "Interval": str,
    "Period": str,
    "bytes": lambda text: text.decode(errors="backslashreplace"),
}
"""By the name of a type, so that pandas need not be there."""


def plain_values(values: NDArray[Any]) -> NDArray[Any]:
    """With None for the gaps of pandas, and text for bytes, intervals and periods."""
    if values.dtype.kind not in "OST":
        return values
    values = values.astype(object, copy=False)
    if _PLAIN.keys().isdisjoint(kind.__name__ for kind in set(map(type, values))):
        return values
    cells = (_PLAIN.get(type(cell).__name__, lambda same: same)(cell) for cell in values)
    return np.fromiter(cells, object, len(values))


def holds_times(values: NDArray[Any]) -> bool:
    if values.dtype.kind != "O":
        return values.dtype.kind in "Mm"
    return isinstance(next((v for v in values if v is not None), None), date | timedelta)


def classes_of(values: NDArray[Any], name: str) -> tuple[tuple[Label, ...], Ints]:
    """The distinct labels in sorted order, and each row's position among them."""
    if values.dtype.kind in "iu" and len(values) and 0 <= values.min() <= values.max() < 2**16:
        seen = np.bincount(values.astype(np.intp, copy=False)) > 0  # Counting beats sorting.
        positions = (np.cumsum(seen) - 1).astype(np.int32)
        return checked_classes(np.flatnonzero(seen).tolist(), name), positions[values]
    known = values == values
    if values.dtype.kind in "OU":
        known &= np.not_equal(values, None) & (values != "")  # type: ignore[call-overload]
    if values.dtype.kind == "O":
        present = values[known].tolist()
        if len({isinstance(value, str) for value in present}) > 1:
            raise InputError(msg("The target '{name}' mixes text and numbers.", name=name))
        labels = np.array(present)
    else:
        labels = values[known]
    if labels.dtype.kind not in "biufU":
        labels = labels.astype(str)
    classes = np.unique(labels)
    if classes.dtype.kind == "f":
        _refuse_measurements(classes, len(labels), name)
    codes = np.full(len(values), NO_CLASS, np.int32)
    codes[known] = np.searchsorted(classes, labels)
    return checked_classes(classes.tolist(), name), codes


def _refuse_measurements(classes: Vector, n_rows: int, name: str) -> None:
    if np.isinf(classes).any():
        raise InputError(msg("The target '{name}' holds an infinite value.", name=name))
    if len(classes) > max(2, n_rows // 2) and (classes != np.round(classes)).any():
        template = (
            "The target '{name}' holds continuous values, not classes; predict it as numbers."
        )
        raise InputError(msg(template, name=name))


def checked_classes(classes: Sequence[Label], name: str) -> tuple[Label, ...]:
    if len(classes) > MOST_CLASSES:
        template = "The target '{name}' has {n:,} classes, and the limit is {most:,}."
        raise InputError(msg(template, name=name, n=len(classes), most=MOST_CLASSES))
    return tuple(classes)


def numbers_of(values: NDArray[Any], name: str) -> Vector:
    try:
        numbers = np.require(values, np.float64, ["C", "A"])
    except (ValueError, TypeError) as error:
        raise InputError(msg("The target '{name}' does not hold numbers.", name=name)) from error
    if max(np.fmax.reduce(numbers, initial=0), -np.fmin.reduce(numbers, initial=0)) > LARGEST:
        raise InputError(msg("The target '{name}' holds an infinite or huge value.", name=name))
    return numbers


def without_missing_targets(data: Dataset) -> Dataset:
    missing = data.y == NO_CLASS if data.problem == "classification" else np.isnan(data.y)
    if not (n_missing := np.count_nonzero(missing)):
        return data
    if n_missing == len(data):
        raise InputError(msg("The target '{name}' is empty in every row.", name=data.target.name))
    template = "Left out {n:# row|# rows} with no value for '{name}'."
    notice = msg(template, n=n_missing, name=data.target.name)
    return replace(data.take(np.flatnonzero(~missing)), notices=(*data.notices, notice))
