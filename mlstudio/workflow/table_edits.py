"""What a user does to a table in the window, as functions for scripts and commands."""

import re
from collections.abc import Iterable
from dataclasses import replace

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.arranging import with_excluded
from mlstudio.data.preparing import dataset_from, with_problem
from mlstudio.data.schema import Problem
from mlstudio.data.table import Table
from mlstudio.kernels.arrays import Bools
from mlstudio.workflow.headline import split_for_testing

PROBLEMS: dict[str, Problem] = {"classes": "classification", "numbers": "regression"}


def edit_table(
    table: Table,
    *,
    use: Iterable[str] = (),
    predict: str | None = None,
    exclude: Iterable[int] = (),
) -> Table:
    """A table that differs as after some clicks in the window.

    ``use`` names columns to make features, though they were left out. ``predict`` is "classes" or
    "numbers". ``exclude`` holds the positions, from 0, of rows to keep out of training.
    """
    for name in [use] if isinstance(use, str) else use:
        table = table.with_role(name, "feature")
    if predict is not None:
        if predict not in PROBLEMS:
            raise InputError(msg("Predict 'classes' or 'numbers', not '{what}'.", what=predict))
        if table.target is None:
            raise InputError(msg("Choose a target: the column to predict."))
        table = with_problem(table, PROBLEMS[predict])
    rows = np.array(list(exclude))
    if not len(rows):
        return table
    if rows.dtype.kind not in "iu" or rows.min() < 0 or rows.max() >= len(table):
        template = "The rows to exclude must be positions from 0 to {last:,}."
        raise InputError(msg(template, last=len(table) - 1))
    return with_excluded(table, np.isin(np.arange(len(table)), rows), True)


def hold_out(table: Table) -> tuple[Table, Table]:
    """The table with the window's test rows excluded from training, and a table of those rows."""
    data = dataset_from(table, table.problem)
    held = split_for_testing(data)[1]
    is_test = np.isin(
        np.arange(len(table)), held if data.table_rows is None else data.table_rows[held]
    )
    return with_excluded(table, is_test, True), only_rows(table, is_test)


def only_rows(table: Table, kept: Bools) -> Table:
    mask = pl.Series(kept)
    columns = (replace(c, values=c.values.filter(mask), conversion=None) for c in table.columns)
    return replace(table, columns=tuple(columns), excluded=None)


def stretches(rows: Bools | None) -> tuple[range, ...]:
    """The marked rows, as runs of neighbours."""
    edges = [] if rows is None else np.flatnonzero(np.diff(np.r_[0, rows, 0])).tolist()
    return tuple(map(range, edges[::2], edges[1::2]))


def typed_rows(texts: Iterable[str], n_rows: int) -> list[int]:
    """The positions of rows that were typed as people count them, such as 3,7-9."""
    rows: list[int] = []
    for part in (part for text in texts for part in text.split(",")):
        ends = re.fullmatch(r"\s*(\d{1,12})(?:-(\d{1,12}))?\s*", part)
        first, last = (int(ends[1]), int(ends[2] or ends[1])) if ends else (0, 0)
        if not 1 <= first <= last <= n_rows:
            template = "Write rows as numbers from 1 to {n:,}, such as 3,7-9, not '{text}'."
            raise InputError(msg(template, n=n_rows, text=part))
        rows += range(first - 1, last)
    return rows
