"""Tables from the pandas and polars frames, and the arrays of objects, that programs pass in."""

from collections.abc import Sequence
from numbers import Real
from typing import Any

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.kinds import categorical
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import plain_values


def table_from_columns(names: Sequence[str], columns: Sequence[Any]) -> Table:
    """Kinds follow the dtypes, and every column is a feature: nothing is guessed."""
    if repeated := next((name for name in names if names.count(name) > 1), None):
        raise InputError(msg("More than one column is named '{name}'.", name=repeated))
    if pattern := next((name for name in names if name[:1] + name[-1:] == "^$"), None):
        template = "The name '{name}' would be read as a pattern; rename the column."
        raise InputError(msg(template, name=pattern))
    pairs = zip(names, columns, strict=True)
    return Table(tuple(Column(_typed(_series(name, values).alias(name))) for name, values in pairs))


def _series(name: str, values: Any) -> pl.Series:
    if isinstance(values, pl.Series):
        return values
    if hasattr(values, "cat"):
        levels = pl.Series([_spelled(level) for level in values.cat.categories], dtype=pl.String)
        codes = pl.Series(values.cat.codes.to_numpy()).replace(-1, None)
        return levels.gather(codes).cast(pl.Enum(levels.unique(maintain_order=True)))
    if getattr(values.dtype, "tz", None):
        values = values.dt.tz_convert(None)
    if isinstance(values.dtype, np.dtype) and values.dtype.kind in "biufU":
        return pl.Series(np.ascontiguousarray(values))
    if values.dtype.kind == "M":
        return pl.Series(np.asarray(values, "datetime64[us]"))
    if values.dtype.kind == "m":
        return pl.Series(np.asarray(values, "timedelta64[us]"))
    if hasattr(values, "to_numpy"):
        values = values.to_numpy(dtype=object, na_value=None)
    values = plain_values(values)
    cells = [None if isinstance(cell, Real) and cell != cell else cell for cell in values.tolist()]
    types = set(map(type, cells)) - {type(None)}
    if all(issubclass(t, Real) and t is not bool for t in types):
        return pl.Series(cells, dtype=pl.Float64, strict=False)
    if any(issubclass(t, dict | list | set | tuple | complex | np.ndarray) for t in types):
        raise _unusable(name)
    if len(types) > 1:
        cells = [None if cell is None else _spelled(cell) for cell in cells]
    return pl.Series(cells)


def _spelled(value: Any) -> str:
    return str(int(value) if isinstance(value, float) and value.is_integer() else value)


def _typed(series: pl.Series) -> pl.Series:
    dtype = series.dtype
    if isinstance(dtype, pl.Enum):
        return series
    if dtype.is_numeric() or dtype in (pl.Boolean, pl.Null):
        return series.cast(pl.Float64).fill_nan(None)
    if dtype in (pl.Date, pl.Datetime):
        return series.dt.epoch("us").cast(pl.Datetime("us"))
    if dtype == pl.Duration:
        return series.dt.total_microseconds() / 1e6
    if dtype in (pl.String, pl.Categorical, pl.Time):
        return categorical(series.cast(pl.String).replace("", None))
    raise _unusable(series.name)


def _unusable(name: str) -> InputError:
    template = "Column '{name}' holds values that are neither numbers, dates nor text."
    return InputError(msg(template, name=name))
