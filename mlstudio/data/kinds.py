"""Changing a column from one kind to another."""

from dataclasses import replace

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.schema import Kind
from mlstudio.data.table import Column


def categorical(series: pl.Series) -> pl.Series:
    """Strings as an ``Enum`` whose levels are in first-seen order."""
    return series.cast(pl.Enum(series.drop_nulls().unique(maintain_order=True)))


def with_kind(column: Column, kind: Kind) -> Column:
    if kind == column.kind:
        return column
    text = column.values.cast(pl.String)
    if column.kind == "numeric":
        text = text.str.strip_suffix(".0")
    try:
        if kind == "numeric":
            text = text.cast(pl.Float64)
        elif kind == "datetime":
            text = text.str.to_datetime(time_unit="us")
    except pl.exceptions.PolarsError as error:
        raise InputError(
            msg("Column '{name}' cannot be read as {kind}.", name=column.name, kind=kind)
        ) from error
    return replace(column, values=categorical(text) if kind == "categorical" else text)
