"""Whatever ``fit`` and ``predict`` are given, as a table or as a plain matrix.

Arrays of numbers never pass through polars, so they are not copied and it is not imported.
"""

import sys
import warnings
from dataclasses import replace
from numbers import Integral
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.errors import InputError, Notice
from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Feature, Label, Problem, Target
from mlstudio.data.targets import (
    classes_of,
    holds_times,
    numbers_of,
    plain_values,
    without_missing_targets,
)
from mlstudio.kernels.arrays import Bools, Matrix

if TYPE_CHECKING:
    from mlstudio.data.table import Column, Table


def is_table(source: Any) -> bool:
    module = sys.modules.get("mlstudio.data.table")
    return module is not None and isinstance(source, module.Table)


def column_names(source: Any) -> list[str] | None:
    """The names of a table, frame or mapping. Arrays and frames with numbered columns have none."""
    if is_table(source):
        return [column.name for column in source.columns]
    if hasattr(type(source), "collect"):
        raise InputError(msg("A lazy frame holds no rows yet; pass its collect()."))
    names = list(source) if isinstance(source, dict) else list(getattr(source, "columns", ()))
    return [str(name) for name in names] if any(isinstance(n, str) for n in names) else None


def positional_names(n_columns: int) -> list[str]:
    return [f"x{j}" for j in range(n_columns)]


def _as_array(source: Any) -> NDArray[Any]:
    # Types are asked, because pandas also answers with any column or row of that name.
    if hasattr(type(source), "toarray"):
        raise InputError(msg("A sparse matrix is not supported; pass its toarray()."))
    if hasattr(type(source), "filled") and np.ma.is_masked(source):
        gap: Any = np.nan if source.dtype.kind == "f" else None
        source = np.where(source.mask, gap, source.data)
    try:
        array = np.asarray(source)
    except ValueError as error:
        raise InputError(msg("The rows differ in length.")) from error
    if array.dtype.kind in "US" and not isinstance(source, np.ndarray):
        array = np.asarray(source, dtype=object)  # Keeps the numbers among the words as numbers.
    if array.dtype.kind == "c":
        raise InputError(msg("Complex data not supported."))
    return array


def _as_rows(source: Any) -> NDArray[Any]:
    array = _as_array(source)
    if array.ndim != 2:
        template = "X must be a table of rows, not of shape {shape}. Reshape your data."
        raise InputError(msg(template, shape=array.shape))
    if not array.shape[1]:
        template = "X has 0 feature(s) (shape={shape}) while a minimum of 1 is required."
        raise InputError(msg(template, shape=array.shape))
    return array


def _as_column(values: Any) -> Any:
    """A single value is a column of one row."""
    is_column = hasattr(values, "dtype") and np.ndim(values)
    return values if is_column else np.array(values, object, ndmin=1)


def table_or_matrix(source: Any, wanted: set[str] | None = None) -> "Table | Matrix":
    """Of a frame with names, only the wanted columns are looked at."""
    if is_table(source):
        return source
    if names := column_names(source):
        if isinstance(source, dict):
            columns = list(map(_as_column, source.values()))
        else:
            is_polars = hasattr(type(source), "schema")
            columns = list(source) if is_polars else [column for _, column in source.items()]
        if len({np.shape(column) for column in columns}) > 1 or np.ndim(columns[0][:1]) != 1:
            raise InputError(msg("The columns differ in length."))
        if wanted and wanted <= set(names):
            columns = [column for n, column in zip(names, columns, strict=True) if n in wanted]
            names = [name for name in names if name in wanted]
    else:
        array = _as_rows(source)
        if array.dtype.kind in "biuf":
            return np.require(array, np.float64, ["C", "A"])
        names, columns = positional_names(array.shape[1]), list(array.T)
    from mlstudio.data.frames import table_from_columns

    return table_from_columns(names, columns)


def _as_targets(y: Any, n_rows: int) -> NDArray[Any]:
    if y is None:
        raise InputError(msg("This method requires y to be passed, but the target y is None."))
    if hasattr(type(y), "hasnans") and y.hasnans:
        y = y.to_numpy(dtype=object, na_value=None)
    elif hasattr(type(y), "has_nulls") and y.has_nulls() and y.dtype.is_integer():
        y = y.to_list()  # As an array they would be floats.
    values = _as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (n_rows,):
        template = "y must have one value for each of the {n:,} rows, but has shape {shape}."
        raise InputError(msg(template, n=n_rows, shape=values.shape))
    return plain_values(values)


def _as_table_column(name: str, values: NDArray[Any]) -> "Column":
    from mlstudio.data.frames import table_from_columns

    return table_from_columns([name], [values]).columns[0]


def _whole_labels(frame: Any, name: str) -> NDArray[Any] | None:
    """A frame's column if it holds booleans or integers, which a table would not keep as such."""
    if is_table(frame) or name not in frame:
        return None
    values = _as_targets(frame[name], len(frame[name]))
    kinds = set(map(type, values)) - {type(None)} if values.dtype == object else {values.dtype.type}
    return values if all(issubclass(kind, Integral | np.bool_) for kind in kinds) else None


def _with_targets(data: Dataset, values: NDArray[Any], name: str, problem: Problem) -> Dataset:
    """Dates and durations mean what they mean as a column of a table."""
    values = values if data.table_rows is None else values[data.table_rows]
    classes: tuple[Label, ...] = ()
    if holds_times(values):
        from mlstudio.data.preparing import target_classes, target_numbers

        column = _as_table_column(name, values)
        classes, y = (
            ((), target_numbers(column)) if problem == "regression" else target_classes(column)
        )
    elif problem == "regression":
        y = numbers_of(values, name)
    else:
        classes, y = classes_of(values, name)
    return without_missing_targets(replace(data, y=y, target=Target(name, problem, classes)))


def training_data(X: Any, y: Any, problem: Problem) -> Dataset:
    """``y`` holds the targets, names a column of X, or is None for a table's own target."""
    source = table_or_matrix(X)
    if isinstance(source, np.ndarray):
        if isinstance(y, str):
            raise InputError(msg("X has no column names, so y must hold the targets themselves."))
        data = Dataset(source, tuple(map(Feature, positional_names(source.shape[1]))))
    else:
        from mlstudio.data.preparing import dataset_from

        if isinstance(y, str):
            source = source.with_target(y)
            if problem != "classification" or (labels := _whole_labels(X, y)) is None:
                return dataset_from(source, problem)
            return _with_targets(dataset_from(source, "clustering"), labels, y, problem)
        if y is None and (is_table(X) or problem == "clustering"):
            return dataset_from(source, problem)
        data = dataset_from(source, "clustering", keep_guessed_target=False)
    if problem == "clustering":
        return data
    name = y.name if hasattr(type(y), "name") else None
    return _with_targets(data, _as_targets(y, len(source)), str(name or "y"), problem)


def rows_for(
    source: Any, features: tuple[Feature, ...], notices: list[Message], model: str
) -> Matrix:
    """New rows as a model's raw matrix: by column name, or for arrays by position."""
    given, names = column_names(source), [feature.name for feature in features]
    rows = table_or_matrix(source, set(names))
    trained_on_array = names == positional_names(len(names))
    if given is None or (trained_on_array and set(names).isdisjoint(given)):
        width = rows.shape[1] if isinstance(rows, np.ndarray) else len(rows.columns)
        if width != len(features):
            template = "X has {n} features, but {model} is expecting {expected} features as input."
            raise InputError(msg(template, n=width, model=model, expected=len(names)))
        if isinstance(rows, np.ndarray) and not any(f.is_categorical for f in features):
            return rows
        from mlstudio.data.frames import table_from_columns

        values = rows.T if isinstance(rows, np.ndarray) else [c.values for c in rows.columns]
        rows = table_from_columns(names, list(values))
    from mlstudio.data.matching import matched_rows

    assert not isinstance(rows, np.ndarray)
    return matched_rows(rows, features, notices)


def some_columns(source: Any, features: tuple[Feature, ...], kept: Bools, model: str) -> Any:
    """The kept features of new rows, in the same sort of container. A table keeps its target."""
    rows_for(source, features, [], model)
    given, positions = column_names(source), np.flatnonzero(kept).tolist()
    if given is None:
        return _as_rows(source)[:, positions]
    if all(feature.name in given for feature in features):
        positions = [given.index(features[j].name) for j in positions]
    if is_table(source):
        wanted = {source.columns[j] for j in positions} | {source.target}
        return replace(source, columns=tuple(c for c in source.columns if c in wanted))
    labels = list(source if isinstance(source, dict) else source.columns)
    names = [labels[j] for j in positions]
    return {name: source[name] for name in names} if isinstance(source, dict) else source[names]


def labelled_rows(
    X: Any, y: Any, features: tuple[Feature, ...], target: Target, model: str = "the model"
) -> Dataset:
    """Rows with known answers, coded as the training rows were, for validation or scoring."""
    from mlstudio.data.matching import matched_targets

    notices: list[Message] = []
    rows = rows_for(X, features, notices, model)
    exact = any(isinstance(label, int) and abs(label) > 2**53 for label in target.classes)
    if y is None or isinstance(y, str):
        table = table_or_matrix(X)
        if isinstance(table, np.ndarray):
            raise InputError(msg("X has no column names, so y must hold the targets themselves."))
        column = table.column(y or target.name)
        values = _whole_labels(X, column.name) if exact else None
    else:
        values = _as_targets(y, len(rows))
        column = _as_table_column(target.name, values)
    if exact and values is not None:  # Floats cannot tell such labels apart, but spellings can.
        spelled = np.array(["" if label is None else str(label) for label in values.tolist()])
        column = _as_table_column(column.name, spelled)
    data = Dataset(rows, features, matched_targets(column, target), target, notices=tuple(notices))
    return without_missing_targets(data)


def warn(notices: list[Message] | tuple[Message, ...]) -> None:
    """Show notices to the program that called an estimator's method."""
    for notice in notices:
        warnings.warn(Notice(notice), stacklevel=3)
