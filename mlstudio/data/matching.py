"""Reading new rows as the training rows were read: columns by name, categories by spelling."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg, suggestion
from mlstudio.data.gaps import GAP_MARKS
from mlstudio.data.kinds import with_kind
from mlstudio.data.preparing import side_by_side, target_numbers
from mlstudio.data.schema import Feature, Label, Target
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import NO_CLASS
from mlstudio.kernels.arrays import Matrix, Vector

_TRUTH = {"true": 1.0, "false": 0.0}


def require_columns(present: Sequence[str], features: Sequence[Feature]) -> None:
    needed, at_hand = {feature.name for feature in features}, set(present)
    if lacking := [feature.name for feature in features if feature.name not in at_hand]:
        others = [name for name in present if name not in needed]
        if len(lacking) == 1 and others:
            template = "The model needs a column '{name}', which the table lacks; {hint}"
            raise InputError(msg(template, name=lacking[0], hint=suggestion(lacking[0], others)))
        raise InputError(
            msg("The table lacks {names}, which the model needs.", names=listing(lacking))
        )


def matched_rows(table: Table, features: Sequence[Feature], notices: list[Message]) -> Matrix:
    """A category that training did not see counts as missing, with a notice."""
    require_columns([column.name for column in table.columns], features)
    columns = []
    for feature in features:
        column = table.column(feature.name)
        if not feature.is_categorical:
            columns.append(_numbers(column, feature))
            continue
        codes, unseen = matched_codes(column, feature.levels)
        columns.append(codes)
        if set(unseen) - set(GAP_MARKS):
            template = (
                "'{name}' holds {values} in {n:# row|# rows}: new to the model, so read as missing."
            )
            n_rows = np.count_nonzero(np.isnan(codes)) - column.values.null_count()
            notices.append(msg(template, name=feature.name, values=listing(unseen), n=n_rows))
    return side_by_side(columns)


def matched_targets(column: Column, target: Target) -> NDArray[Any]:
    """A class that is new to the model gets the code after the last. If all are new, it refuses."""
    if target.problem == "regression":
        return target_numbers(column)
    codes, unseen = matched_codes(column, target.classes)
    if unseen and np.isnan(codes).all():
        template = "The labels {labels} in '{name}' do not match the model's classes, {classes}."
        classes = listing(target.classes)
        raise InputError(msg(template, labels=listing(unseen), name=column.name, classes=classes))
    new = np.isnan(codes) & column.values.is_not_null().to_numpy()
    return np.where(new, len(target.classes), np.nan_to_num(codes, nan=NO_CLASS)).astype(np.int32)


def _numbers(column: Column, feature: Feature) -> Vector:
    if column.kind == "numeric":  # For a date these are seconds since 1970.
        return column.numbers()
    return with_kind(column, feature.kind).numbers()


def matched_codes(column: Column, known: Sequence[Label]) -> tuple[Vector, list[str]]:
    """Each row's position in ``known`` or NaN, and the values that are not in it.

    A column of "1", "2" and "other" is categorical, but new rows with only 1 and 2 look numeric.
    So values that are spelled differently still match if they are the same number.
    """
    column = with_kind(column, "categorical")
    by_spelling = {str(label): code for code, label in enumerate(known)}
    by_value = {_value(label): code for code, label in reversed(list(enumerate(known)))}
    by_value.pop(None, None)
    lookup = [by_spelling.get(v, by_value.get(_value(v), np.nan)) for v in column.levels]
    own = column.values.to_physical().cast(pl.Int64).fill_null(len(lookup)).to_numpy()
    used = np.bincount(own, minlength=len(lookup) + 1)[:-1] > 0
    unseen = [column.levels[i] for i in np.flatnonzero(used & np.isnan(lookup))]
    return np.array([*lookup, np.nan])[own], unseen


def _value(label: Label) -> float | None:
    try:
        return float(label)
    except ValueError:
        return _TRUTH.get(str(label).lower())
