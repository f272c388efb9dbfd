"""The edits that a brush makes to a table."""

from dataclasses import dataclass, replace

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mlstudio.data.schema import Label
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import MOST_CLASSES

Values = NDArray[np.float64]


@dataclass(frozen=True)
class Canvas:
    """A table that consists of the two columns on the axes, and perhaps a column of classes."""

    x: str
    y: str
    label: str | None

    @classmethod
    def of(cls, table: Table, x: str, y: str) -> "Canvas | None":
        if x not in table or y not in table:
            return None
        others = [column for column in table.columns if column.name not in (x, y)]
        if {table.column(x).kind, table.column(y).kind} != {"numeric"} or len(others) > 1:
            return None
        if others and others[0].kind not in ("categorical", "numeric"):
            return None
        if others and (others[0].role != "target" or table.problem != "classification"):
            return None
        return cls(x, y, others[0].name if others else None)

    def labels(self, table: Table) -> list[Label]:
        """The classes that can be painted, in the order of their colours."""
        if self.label is None:
            return []
        column = table.column(self.label)
        if column.kind == "categorical":
            return list(column.levels)
        numbers = column.values.drop_nulls().unique().sort().head(MOST_CLASSES)
        return [int(number) if number.is_integer() else number for number in numbers]

    def under(
        self, table: Table, at: tuple[float, float], reach: tuple[float, float]
    ) -> NDArray[np.bool_]:
        """The rows within an ellipse."""
        across = (table.column(self.x).numbers() - at[0]) / reach[0]
        return np.hypot(across, (table.column(self.y).numbers() - at[1]) / reach[1]) <= 1

    def added(self, table: Table, xs: Values, ys: Values, label: Label | None) -> Table:
        new = {
            self.x: pl.Series(xs),
            self.y: pl.Series(ys),
            self.label: pl.Series([label] * len(xs)),
        }

        def longer(column: Column) -> Column:
            values = column.values
            if column.kind == "categorical" and label not in column.levels:
                values = values.cast(pl.String).cast(pl.Enum([*column.levels, str(label)]))
            extra = new[column.name].cast(values.dtype)
            return replace(column, values=pl.concat([values, extra], rechunk=True))

        excluded = None if table.excluded is None else np.pad(table.excluded, (0, len(xs)))
        return _with_rows(table, tuple(map(longer, table.columns)), excluded)

    def moved(self, table: Table, rows: NDArray[np.bool_], dx: float, dy: float) -> Table:
        for name, step in ((self.x, dx), (self.y, dy)):
            column = table.column(name)
            table = table.with_column(
                replace(column, values=column.values + pl.Series(rows * step))
            )
        return table

    def erased(self, table: Table, rows: NDArray[np.bool_]) -> Table:
        columns = tuple(replace(c, values=c.values.filter(~rows)) for c in table.columns)
        return _with_rows(table, columns, None if table.excluded is None else table.excluded[~rows])


def _with_rows(
    table: Table, columns: tuple[Column, ...], excluded: NDArray[np.bool_] | None
) -> Table:
    """Gaining or losing a value must not turn classes into numbers, or the reverse."""
    problem = table.problem if table.target else None
    return replace(table, columns=columns, excluded=excluded, chosen_problem=problem)
