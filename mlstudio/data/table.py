"""The typed table that readers return and that the user edits. Every edit makes a new table."""

from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.data.schema import Kind, Notation, Problem

Role = Literal["feature", "target", "ignored"]


@dataclass(frozen=True, eq=False)
class Column:
    """A named series with a role.

    The series is ``Float64`` (finite), ``Enum`` (in declared or first-seen order), ``String`` or
    ``Datetime("us")`` without a time zone. Null is the only missing value.
    """

    values: pl.Series
    role: Role = "feature"
    reason: Message | None = None
    """Why the studio left the column out, as a short phrase such as "an identifier"."""
    conversion: tuple[pl.Series, pl.Series] | None = None
    """The values before and after a change of kind. Void once ``values`` is not the second."""
    notation: Notation = field(default=Notation())
    notation_guessed: bool = False
    """Whether its cells can be read in two ways, and neither its file nor the user said which."""

    @property
    def name(self) -> str:
        return self.values.name

    @cached_property
    def kind(self) -> Kind:
        dtype = self.values.dtype
        if dtype == pl.Float64:
            return "numeric"
        if isinstance(dtype, pl.Enum):
            return "categorical"
        return "datetime" if isinstance(dtype, pl.Datetime) else "text"

    @cached_property
    def levels(self) -> tuple[str, ...]:
        dtype = self.values.dtype
        return tuple(dtype.categories) if isinstance(dtype, pl.Enum) else ()

    @cached_property
    def is_two_valued(self) -> bool:
        known = self.values.drop_nulls()
        return known.head(1000).n_unique() <= 2 and known.n_unique() == 2

    def numbers(self) -> NDArray[np.float64]:
        """Values, category codes or seconds since 1970, with NaN for missing. Not for text."""
        numbers = self.values.to_physical().cast(pl.Float64).to_numpy()
        return numbers / 1e6 if self.kind == "datetime" else numbers

    def __repr__(self) -> str:
        return f"Column({self.name!r}, {self.kind}, {self.role})"


@dataclass(frozen=True, eq=False)
class Table:
    """Columns of equal length with distinct names. At most one is the target."""

    columns: tuple[Column, ...]
    name: str = ""
    notices: tuple[Message, ...] = ()
    """What the reader assumed."""
    target_guessed: bool = False
    chosen_problem: Problem | None = None
    """Set when the user says whether the target holds classes or numbers."""
    excluded: NDArray[np.bool_] | None = None
    """The rows that the user keeps out of training."""

    def __len__(self) -> int:
        return len(self.columns[0].values) if self.columns else 0

    def __repr__(self) -> str:
        return f"Table({self.name!r}, {len(self)} rows, {len(self.columns)} columns)"

    @cached_property
    def _by_name(self) -> dict[str, Column]:
        return {column.name: column for column in self.columns}

    def __contains__(self, name: str) -> bool:
        return name in self._by_name

    def column(self, name: str) -> Column:
        if name not in self:
            hint = suggestion(name, self._by_name)
            raise InputError(msg("The table has no column '{name}'; {hint}", name=name, hint=hint))
        return self._by_name[name]

    @property
    def target(self) -> Column | None:
        return next((column for column in self.columns if column.role == "target"), None)

    @property
    def features(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.role == "feature")

    @property
    def problem(self) -> Problem:
        """What the target asks for. A numeric target with two values means classes."""
        target = self.target
        if target is None:
            return "clustering"
        if self.chosen_problem:
            return self.chosen_problem
        if target.kind in ("numeric", "datetime") and not target.is_two_valued:
            return "regression"
        return "classification"

    def to_polars(self) -> pl.DataFrame:
        return pl.DataFrame([column.values for column in self.columns])

    def with_column(self, *columns: Column) -> Self:
        """Put each in the place of the column of its name."""
        new = {self.column(column.name): column for column in columns}
        return replace(self, columns=tuple(new.get(old, old) for old in self.columns))

    def with_target(self, name: str | None) -> Self:
        """Choose the target, or none. The former target becomes a feature, unless it is text."""
        table, former = self, self.target
        if former is not None and former.name == name:
            return replace(self, target_guessed=False)
        if former is not None:
            role: Role = "ignored" if former.kind == "text" else "feature"
            table = table.with_column(replace(former, role=role, reason=None))
        if name is not None:
            table = table.with_column(replace(self.column(name), role="target", reason=None))
        return replace(table, target_guessed=False, chosen_problem=None)

    def with_role(self, name: str, role: Role) -> Self:
        if role == "target":
            return self.with_target(name)
        column = self.column(name)
        table = self.with_target(None) if column.role == "target" else self
        return table.with_column(replace(column, role=role, reason=None))
