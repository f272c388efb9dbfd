"""Reading new rows as the training rows were read: columns by name, categories by spelling."""

import re
from collections.abc import Sequence
from typing import Any

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg, near_match, suggestion
from mlstudio.data.kinds import parsed, with_kind, written_dates
from mlstudio.data.preparing import side_by_side, target_numbers
from mlstudio.data.schema import Feature, Label, Target
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import NO_CLASS
from mlstudio.kernels.arrays import Matrix, Vector

_POSITION = re.compile(r"column_\d+")
_TRUTH = {"true": 1.0, "false": 0.0}
_MOST_UNSEEN = 10_000
"""So many of a column's new values are told apart; the rows that hold any are all counted."""


def require_columns(present: Sequence[str], features: Sequence[Feature]) -> None:
    needed, at_hand = {feature.name for feature in features}, set(present)
    if lacking := [feature.name for feature in features if feature.name not in at_hand]:
        others = [name for name in present if name not in needed]
        if all(map(_POSITION.fullmatch, present)) and not all(map(_POSITION.fullmatch, needed)):
            template = (
                "The table has no header; add a first row that names its columns, with {names}."
            )
            raise InputError(msg(template, names=listing(lacking)))
        if len(lacking) == 1 and others:
            template = "The model needs a column '{name}', which the table lacks; {hint}"
            raise InputError(msg(template, name=lacking[0], hint=suggestion(lacking[0], others)))
        names = listing(lacking)
        for name in lacking[:6]:
            if near := near_match(name, others):
                template = (
                    "The table lacks {names}, which the model needs; is '{near}' meant as '{name}'?"
                )
                raise InputError(msg(template, names=names, near=near, name=name))
        raise InputError(msg("The table lacks {names}, which the model needs.", names=names))


def matched_rows(table: Table, features: Sequence[Feature], notices: list[Message]) -> Matrix:
    """A category that training did not see counts as missing, with a notice."""
    require_columns([column.name for column in table.columns], features)
    columns = []
    for feature in features:
        column = table.column(feature.name)
        if feature.is_categorical:
            categories = Categories(feature)
            columns.append(categories.codes(column))
            notices += categories.notices()
        else:
            columns.append(_numbers(column, feature))
            notices += _misreadings(column, feature)
    return side_by_side(columns)


class Categories:
    """Codes a categorical feature's new values, in any number of parts, and counts the unseen."""

    def __init__(self, feature: Feature) -> None:
        self._feature, self._n_rows = feature, 0
        self._unseen: dict[str, None] = {}

    def codes(self, column: Column) -> Vector:
        column = with_kind(column, "categorical")
        codes, unseen = matched_codes(column, self._feature.levels)
        if new := [value for value in unseen if value not in self._feature.notation.missing]:
            self._n_rows += int(column.values.is_in(new).sum())
            self._unseen |= dict.fromkeys(new[: max(0, _MOST_UNSEEN - len(self._unseen))])
        return codes

    def notices(self) -> list[Message]:
        if not self._unseen:
            return []
        values = listing(self._unseen)
        if len(self._unseen) >= _MOST_UNSEEN:
            values = msg("{values} and many more", values=listing(list(self._unseen)[:6]))
        template = (
            "'{name}' holds {values} in {n:# row|# rows}: new to the model, so read as missing."
        )
        return [msg(template, name=self._feature.name, values=values, n=self._n_rows)]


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
    if column.kind in ("categorical", "text") and column.conversion is None:
        return Column(parsed(column.values, feature.kind, feature.notation)).numbers()
    if column.kind != "numeric":
        return with_kind(column, feature.kind).numbers()
    days = written_dates(column.values) if feature.kind == "datetime" else None
    return (column if days is None else Column(days)).numbers()  # Or else seconds since 1970.


def _misreadings(column: Column, feature: Feature) -> list[Message]:
    """A file that was read without its model may have been guessed the other way."""
    own, trained = column.notation, feature.notation
    if column.kind == "datetime":
        ways, what = {own.day_first, trained.day_first}, msg("order of day and month")
    else:
        ways, what = {own.decimal_comma, trained.decimal_comma}, msg("decimal mark")
    if not column.notation_guessed or column.kind != feature.kind or ways != {True, False}:
        return []
    template = (
        "'{name}' was read with another {what} than in training, by a guess; "
        "read the file with read_table(path, like=model)."
    )
    return [msg(template, name=feature.name, what=what)]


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
