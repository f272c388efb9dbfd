"""A feature selection written into a table's roles, where it remembers which rows it saw."""

from collections.abc import Collection
from dataclasses import replace

from mlstudio.core.messages import msg
from mlstudio.data.table import Table

_ON_ALL_ROWS = msg("not chosen by the genetic search")
_ON_TRAINING_ROWS = msg("not chosen by the genetic search on the training rows")
NOT_CHOSEN = (_ON_ALL_ROWS, _ON_TRAINING_ROWS)


def without_features(table: Table, names: Collection[str], *, hold_out: bool) -> Table:
    """Leave out what a search rejected. With ``hold_out`` it did not see the test rows."""
    reason = _ON_TRAINING_ROWS if hold_out else _ON_ALL_ROWS
    rejected = (
        column for column in table.columns if column.name in names and column.role != "target"
    )
    return table.with_column(*(replace(c, role="ignored", reason=reason) for c in rejected))


def not_chosen(table: Table) -> tuple[str, ...]:
    return tuple(column.name for column in table.columns if column.reason in NOT_CHOSEN)


def before_selection(table: Table) -> Table:
    rejected = map(table.column, not_chosen(table))
    return table.with_column(*(replace(c, role="feature", reason=None) for c in rejected))


def is_optimistic(table: Table, *, hold_out: bool = False) -> bool:
    """Whether the rows that a score is taken on helped to choose the features.

    The score is on the window's test rows with ``hold_out``, and otherwise on all rows in turn.
    """
    leaking = (_ON_ALL_ROWS,) if hold_out else NOT_CHOSEN
    return table.target is not None and any(column.reason in leaking for column in table.columns)
