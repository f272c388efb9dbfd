"""Writing rows as CSV."""

import re

import polars as pl

from mlstudio.core.files import PathLike, atomic_write
from mlstudio.data.table import Table

_FORMULA = r"^[=+\-@\t\r]"
_HARMLESS = r"^[+\-]*[\d\s.,%$€£¥]*([eE][+\-]?\d+)?$"


def as_plain_cell(text: str) -> str:
    """A spreadsheet would run text such as ``=1+1``; a leading apostrophe keeps it text."""
    return f"'{text}" if re.match(_FORMULA, text) and not re.match(_HARMLESS, text) else text


def _as_text(cells: pl.Series) -> pl.Series:
    """:func:`as_plain_cell` for a whole column."""
    cells = cells.cast(pl.String)
    risky = cells.str.contains(_FORMULA)
    if not risky.any():
        return cells
    risky = (risky & ~cells.str.contains(_HARMLESS)).fill_null(False)
    return ("'" + cells).zip_with(risky, cells).alias(cells.name)


def write_rows(rows: pl.DataFrame, path: PathLike) -> None:
    """With a byte order mark if there is any text beyond ASCII, which Excel misreads without."""
    is_text = [isinstance(dtype, pl.String | pl.Enum) for dtype in rows.dtypes]
    columns = [_as_text(c) if text else c for c, text in zip(rows, is_text, strict=True)]
    names = pl.Series(rows.columns)
    texts = [names, *(c for c in columns if c.dtype == pl.String)]
    beyond_ascii = any((c.str.len_bytes() != c.str.len_chars()).any() for c in texts)
    header = pl.DataFrame([_as_text(names).to_list()], orient="row")
    with atomic_write(path) as stream:
        header.write_csv(stream, include_header=False, include_bom=beyond_ascii)
        pl.DataFrame(columns).write_csv(stream, include_header=False, datetime_format="%F %T%.f")


def _as_written(values: pl.Series) -> pl.Series:
    """A column of whole numbers has no decimal point."""
    whole = values.dtype == pl.Float64 and ((values % 1 == 0) & (values.abs() < 2**53)).all()
    return values.cast(pl.Int64) if whole else values


def save_table(table: Table, path: PathLike) -> None:
    write_rows(pl.DataFrame([_as_written(values) for values in table.to_polars()]), path)
