"""Parquet files."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint, report
from mlstudio.data import limits
from mlstudio.data.dates import MOMENT
from mlstudio.data.numbers import are_inexact
from mlstudio.data.readers.raw import READING_SHARE, Batch, RawColumn, Reading
from mlstudio.data.readers.source import Source

_CELLS_AT_ONCE = 4_000_000


@contextmanager
def _scanning(source: Source, reading: Reading) -> Iterator[tuple[pl.LazyFrame, int, int]]:
    """The file with its height and width."""
    reading.applicable = frozenset({"decimal", "day_first"})
    try:
        scan = pl.scan_parquet(source.content, glob=False, hive_partitioning=False)
        if reading.most_rows is not None:
            scan = scan.head(reading.most_rows)
        width, height = scan.collect_schema().len(), scan.select(pl.len()).collect().item()
        held = 0 if reading.streamed else height
        limits.check_shape(held, width)
        limits.check_memory(held, width)
        yield scan, height, width
    except (pl.exceptions.PolarsError, pl.exceptions.PanicException, OSError) as error:
        raise InputError(msg("'{name}' is not a whole Parquet file.", name=source.name)) from error


def parquet_batches(source: Source, reading: Reading) -> Iterator[Batch]:
    with _scanning(source, reading) as (scan, height, width):
        step = _CELLS_AT_ONCE // max(width, 1) + 1
        for start in range(0, height, step):
            report(reading.share * start / height, msg("Reading {name}", name=source.name))
            frame = scan.slice(start, step).collect()
            unheard = Reading(reading.options)  # Lists and bytes are not left out of ``stored``.
            yield Batch([c for series in frame for c in _columns(series, unheard)], frame)


def read_parquet(source: Source, reading: Reading) -> list[RawColumn]:
    with _scanning(source, reading) as (scan, height, width):
        columns: list[RawColumn] = []
        step = _CELLS_AT_ONCE // max(height, 1) + 1
        for start in range(0, width, step):
            report(READING_SHARE * start / width, msg("Reading {name}", name=source.name))
            for series in scan.select(pl.nth(range(start, min(start + step, width)))).collect():
                columns += _columns(series, reading)
    return columns


def _columns(series: pl.Series, reading: Reading) -> list[RawColumn]:
    checkpoint()
    dtype, name = series.dtype, series.name
    if isinstance(dtype, pl.Struct):
        parts = (part.alias(f"{name}.{part.name}") for part in series.struct.unnest())
        return [column for part in parts for column in _columns(part, reading)]
    if dtype.is_nested() or dtype == pl.Binary:
        reading.remark(msg("Left out '{name}', whose cells hold lists or bytes.", name=name))
        return []
    if name.startswith("__index_level_"):  # The row labels of pandas, which it stores last.
        return [RawColumn(series.cast(pl.String), role="ignored", reason=msg("an identifier"))]
    if dtype == pl.Duration:
        return [RawColumn(series.dt.total_microseconds() / 1e6)]
    if dtype in (pl.Date, pl.Datetime):
        return [RawColumn(series.dt.epoch("us").cast(MOMENT))]
    if dtype.is_numeric():
        numbers = series.cast(pl.Float64)
        if not (dtype.is_integer() and are_inexact(numbers)):
            return [RawColumn(numbers)]
    column = RawColumn(series if isinstance(dtype, pl.Enum) else series.cast(pl.String))
    return [replace(column, kind="categorical") if dtype == pl.Categorical else column]
