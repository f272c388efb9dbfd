"""Changing a column from one kind to another."""

import math
from dataclasses import replace
from typing import get_args

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.data.dates import MOMENT, read_dates, spell_dates
from mlstudio.data.numbers import spell_numbers
from mlstudio.data.parsing import Conventions, Parsed
from mlstudio.data.schema import Kind, Notation
from mlstudio.data.spellings import Spellings, categorical
from mlstudio.data.table import Column

__all__ = ["categorical", "check_kind", "finite", "parsed", "with_kind", "written_dates"]

_SECONDS_OF_YEARS_1_TO_9999 = (-62_135_596_800, 253_402_300_799)


def check_kind(kind: str) -> None:
    if kind not in get_args(Kind):
        hint = suggestion(str(kind), get_args(Kind))
        raise InputError(msg("There is no kind '{kind}'; {hint}", kind=kind, hint=hint))


def finite(numbers: pl.Series, notices: list[Message]) -> pl.Series:
    """With null for NaN and, with a notice, for infinity."""
    if math.isfinite(numbers.sum()):
        return numbers
    if infinite := numbers.is_infinite().sum():
        notices.append(
            msg(
                "'{name}' has {n:# infinite value|# infinite values}, read as missing.",
                name=numbers.name,
                n=infinite,
            )
        )
    return numbers.set(~numbers.is_finite(), None)


def with_kind(column: Column, kind: Kind) -> Column:
    """Convert from the values as they were before any change of kind, so that none is lost."""
    check_kind(kind)
    if kind == column.kind:
        return column
    before, after = column.conversion or (column.values, None)
    source = Column(before if after is column.values else column.values)
    values = source.values if kind == source.kind else _converted(source, kind)
    return replace(column, values=values, conversion=(source.values, values))


def _converted(column: Column, kind: Kind) -> pl.Series:
    values = column.values
    if kind in ("categorical", "text"):
        spell = {"numeric": spell_numbers, "datetime": spell_dates}.get(column.kind)
        if spell is None:
            return categorical(values) if kind == "categorical" else values.cast(pl.String)
        if kind == "text":
            return spell(values)
        distinct = values.unique(maintain_order=True).drop_nulls()
        levels = categorical(spell(distinct))
        return values.replace_strict(distinct, levels, return_dtype=levels.dtype)
    if column.kind == "datetime":
        return pl.Series(column.name, column.numbers(), nan_to_null=True)
    if column.kind == "numeric":
        return _dates_of_numbers(values)
    return parsed(values, kind, Notation())


def parsed(text: pl.Series, kind: Kind, trained: Notation) -> pl.Series:
    """Words as numbers or dates. What they leave open is read as ``trained`` says."""
    conventions = Conventions(trained={text.name: trained})
    values = Parsed(Spellings(text), kind, conventions, forced=True).values([])
    return finite(values, []) if kind == "numeric" else values


def written_dates(numbers: pl.Series) -> pl.Series | None:
    """The dates, if all the numbers are years such as 2024 or days such as 20240131."""
    for part in (numbers.drop_nulls().head(100), numbers):
        days = read_dates(spell_numbers(part), compact=True).readings[0]
        if days.count() < part.count():
            return None
    return days.alias(numbers.name)


def _dates_of_numbers(numbers: pl.Series) -> pl.Series:
    """Numbers that do not spell dates are seconds since 1970."""
    if (days := written_dates(numbers)) is not None:
        return days
    beyond = (~numbers.is_between(*_SECONDS_OF_YEARS_1_TO_9999)).arg_true()
    if len(beyond):
        raise InputError(
            msg(
                "Column '{name}' holds {value:.15g} in row {row:,}, "
                "which is not a date in seconds since 1970.",
                name=numbers.name,
                value=numbers[beyond[0]],
                row=beyond[0] + 1,
            )
        )
    return (numbers * 1e6).round().cast(pl.Int64).cast(MOMENT)
