"""Whatever ``fit`` and ``predict`` are given, as a table or as a plain matrix.

Arrays of numbers never pass through polars, so they are not copied and it is not imported.
"""

import sys
import warnings
from dataclasses import replace
from typing import TYPE_CHECKING, Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.errors import InputError, Notice
from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Feature, Problem, Target
from mlstudio.data.targets import classes_of, numbers_of, without_missing_targets
from mlstudio.kernels.arrays import Bools, Matrix

if TYPE_CHECKING:
    from mlstudio.data.table import Table


def is_table(source: Any) -> bool:
    module = sys.modules.get("mlstudio.data.table")
    return module is not None and isinstance(source, module.Table)


def column_names(source: Any) -> list[str] | None:
    """The names of a table, frame or mapping. Arrays and frames with numbered columns have none."""
    if is_table(source):
        return [column.name for column in source.columns]
    names = list(source) if isinstance(source, dict) else list(getattr(source, "columns", ()))
    return [str(name) for name in names] if any(isinstance(n, str) for n in names) else None


def positional_names(n_columns: int) -> list[str]:
    return [f"x{j}" for j in range(n_columns)]


def _as_array(source: Any) -> NDArray[Any]:
    if hasattr(source, "toarray"):
        raise InputError(msg("A sparse matrix is not supported; pass its toarray()."))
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


def table_or_matrix(source: Any, wanted: set[str] | None = None) -> "Table | Matrix":
    """Of a frame with names, only the wanted columns are looked at."""
    if is_table(source):
        return source
    if names := column_names(source):
        if isinstance(source, dict):
            columns = [v if hasattr(v, "dtype") else np.array(v, object) for v in source.values()]
        else:
            columns = list(source) if hasattr(source, "schema") else [c for _, c in source.items()]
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
    if getattr(y, "hasnans", False):
        y = y.to_numpy(dtype=object, na_value=None)
    values = _as_array(y)
    if values.ndim == 2 and values.shape[1] == 1:
        values = values[:, 0]
    if values.shape != (n_rows,):
        template = "y must have one value for each of the {n:,} rows, but has shape {shape}."
        raise InputError(msg(template, n=n_rows, shape=values.shape))
    return values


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
            return dataset_from(source.with_target(y), problem)
        if y is None and (is_table(X) or problem == "clustering"):
            return dataset_from(source, problem)
        data = dataset_from(source, "clustering", keep_guessed_target=False)
    if problem == "clustering":
        return data
    name = str(getattr(y, "name", None) or "y")
    values = _as_targets(y, len(source))
    values = values if data.table_rows is None else values[data.table_rows]
    if problem == "regression":
        data = replace(data, y=numbers_of(values, name), target=Target(name, problem))
    else:
        classes, codes = classes_of(values, name)
        data = replace(data, y=codes, target=Target(name, problem, classes))
    return without_missing_targets(data)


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
    if y is None or isinstance(y, str):
        table = table_or_matrix(X)
        if isinstance(table, np.ndarray):
            raise InputError(msg("X has no column names, so y must hold the targets themselves."))
        column = table.column(y or target.name)
    else:
        from mlstudio.data.frames import table_from_columns

        column = table_from_columns([target.name], [_as_targets(y, len(rows))]).columns[0]
    data = Dataset(rows, features, matched_targets(column, target), target, notices=tuple(notices))
    return without_missing_targets(data)


def warn(notices: list[Message] | tuple[Message, ...]) -> None:
    """Show notices to the program that called an estimator's method."""
    for notice in notices:
        warnings.warn(Notice(notice), stacklevel=3)
