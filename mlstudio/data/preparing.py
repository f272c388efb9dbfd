"""From a table with roles to the dataset that an algorithm trains on."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.data.kinds import with_kind
from mlstudio.data.schema import Feature, Label, Problem, Target
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import (
    NO_CLASS,
    checked_classes,
    classes_of,
    numbers_of,
    without_missing_targets,
)
from mlstudio.kernels.arrays import Ints, Matrix, Vector

_CELLS_IN_CACHE = 65_536


def features_for(table: Table, problem: Problem) -> list[Column]:
    """Clustering keeps a numeric target as a feature if that target was only a guess."""
    spare = table.target if problem == "clustering" and table.target_guessed else None
    return [c for c in table.columns if c.role == "feature" or (c is spare and c.kind == "numeric")]


def dataset_from(table: Table, problem: Problem, *, keep_guessed_target: bool = True) -> Dataset:
    """The rows that are not excluded and have a target."""
    target = table.target
    columns = [
        with_kind(column, "categorical") if column.kind == "text" else column
        for column in (features_for(table, problem) if keep_guessed_target else table.features)
    ]
    if not columns:
        raise InputError(msg("There is no feature to learn from; choose at least one column."))
    features = tuple(map(_feature, columns))
    data = Dataset(side_by_side([column.numbers() for column in columns]), features)
    if problem != "clustering":
        if target is None:
            raise InputError(msg("Choose a target: the column to predict."))
        if problem == "regression":
            data = replace(data, y=target_numbers(target), target=Target(target.name, problem))
        else:
            classes, codes = target_classes(target)
            data = replace(data, y=codes, target=Target(target.name, problem, classes))
    if table.excluded is not None and table.excluded.any():
        data = data.take(np.flatnonzero(~table.excluded))
    return data if problem == "clustering" else without_missing_targets(data)


def _feature(column: Column) -> Feature:
    """An empty column of categories gets one that no row has, so that code 0 always exists."""
    levels = column.levels or (("(no value)",) if column.kind == "categorical" else ())
    return Feature(column.name, column.kind, levels, column.notation)


def side_by_side(columns: Sequence[Vector]) -> Matrix:
    """Columns as a matrix of rows, transposed in blocks that stay in the cache."""
    X = np.empty((len(columns[0]), len(columns)))
    for part in pieces(len(X), len(columns), max(_CELLS_IN_CACHE, 1024 * len(columns))):
        X[part] = np.array([column[part] for column in columns]).T
    return X


def target_numbers(column: Column) -> Vector:
    numeric = column if column.kind in ("numeric", "datetime") else with_kind(column, "numeric")
    return numbers_of(numeric.numbers(), column.name)


def target_classes(column: Column) -> tuple[tuple[Label, ...], Ints]:
    """Numbers are in order of size; names, in the table's order."""
    if column.kind == "numeric":
        classes, codes = classes_of(column.numbers(), column.name)
        whole = all(float(label).is_integer() and abs(float(label)) < 2**53 for label in classes)
        return tuple(map(int, classes)) if whole else classes, codes
    column = with_kind(column, "categorical")
    codes = column.values.to_physical().cast(pl.Int32).fill_null(NO_CLASS).to_numpy()
    return checked_classes(column.levels, column.name), codes


def with_problem(table: Table, problem: Problem) -> Table:
    """Predict the target as classes or as numbers, or refuse if it cannot be read that way."""
    assert table.target is not None
    (target_numbers if problem == "regression" else target_classes)(table.target)
    return replace(table, chosen_problem=problem, target_guessed=False)


def table_notices(table: Table) -> list[Message]:
    """What the reader assumed, and which columns and rows stay out of training."""
    left_out: dict[str, tuple[Message, list[str]]] = {}
    for column in table.columns:
        if column.reason and column.role == "ignored":
            left_out.setdefault(str(column.reason), (column.reason, []))[1].append(column.name)
    notices = list(table.notices)
    for why, names in left_out.values():
        notices.append(msg("Left out {names}: {why}.", names=listing(names), why=why))
    if table.excluded is not None and (excluded := np.count_nonzero(table.excluded)):
        notices.append(msg("{n:# row is|# rows are} excluded from training.", n=excluded))
    return notices
