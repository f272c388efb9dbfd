"""What every reader is given, and what it hands back."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, Self

import polars as pl

from mlstudio.core.messages import Message
from mlstudio.core.tasks import checkpoint
from mlstudio.data import limits
from mlstudio.data.numbers import spell_numbers
from mlstudio.data.options import ImportOptions
from mlstudio.data.parsing import Conventions
from mlstudio.data.schema import Kind
from mlstudio.data.table import Role

READING_SHARE = 0.8
"""How much of the progress bar reading takes; judging the columns takes the rest."""

BATCH_CELLS = 50_000
"""How many Python objects go to polars in one call, which holds up all other threads."""


@dataclass(frozen=True)
class RawColumn:
    """A column under the name that the file gives it, which may be blank or repeated."""

    cells: pl.Series
    """Text, unless the format or the reader has already settled the type."""
    numbers: pl.Series | None = None
    """In a column of text, the cells that the file stores as numbers. ``cells`` is null there."""
    kind: Kind | None = None
    role: Role = "feature"
    reason: Message | None = None

    def __post_init__(self) -> None:
        name = self.cells.name
        if name == "*" or (name.startswith("^") and name.endswith("$")):
            # polars would take such a name for a pattern that selects columns.
            object.__setattr__(self, "cells", self.cells.alias(f"({name})"))

    def text(self) -> pl.Series:
        if self.cells.dtype == pl.Float64:
            return spell_numbers(self.cells)
        text = self.cells.cast(pl.String)
        return text if self.numbers is None else text.fill_null(spell_numbers(self.numbers))

    def named(self, name: str) -> Self:
        return replace(self, cells=self.cells.alias(name))

    def take(self, rows: pl.Series | slice) -> Self:
        numbers = None if self.numbers is None else self.numbers[rows]
        return replace(self, cells=self.cells[rows], numbers=numbers)


@dataclass(frozen=True)
class Batch:
    """Some of a file's rows."""

    columns: list[RawColumn]
    stored: pl.DataFrame | None = None
    """The same rows in the file's own types, where it has types that tables lack."""


@dataclass
class Reading:
    """One reading of a file: what is asked for, and what has been found out so far."""

    options: ImportOptions
    most_rows: int | None = None
    """Set for a preview: the reader may stop once it has this many."""
    keep_text: bool | frozenset[str] = frozenset()
    """The columns whose spelling is needed, or true for all."""
    streamed: bool = False
    """Whether each batch is let go before the next, so that the file may have any size."""
    guessed: dict[str, Any] = field(default_factory=dict)
    applicable: frozenset[str] = frozenset()
    sheets: tuple[str, ...] = ()
    lines: tuple[str, ...] = ()
    conventions: Conventions = field(default_factory=Conventions)
    notices: list[Message] = field(default_factory=list)

    @property
    def share(self) -> float:
        """How much of the progress bar the reading takes."""
        return 1.0 if self.streamed else READING_SHARE

    def remark(self, notice: Message) -> None:
        if notice not in self.notices:
            self.notices.append(notice)

    def tally(self, notice: Message) -> None:
        """A remark on ``n`` rows, which adds to what earlier batches gave."""
        for position, old in enumerate(self.notices):
            if old.template == notice.template:
                total = old.arguments["n"] + notice.arguments["n"]
                self.notices[position] = replace(old, arguments={"n": total})
                return
        self.notices.append(notice)


def text_columns(rows: Iterable[Sequence[str | None]], width: int) -> list[pl.Series]:
    """Turn rows of equal length into columns."""
    batches, batch = [], list[str | None]()
    for count, row in enumerate(rows, 1):
        batch += row
        if len(batch) >= BATCH_CELLS:
            checkpoint()
            limits.check_shape(count, width)
            batches.append(pl.Series(batch, dtype=pl.String))
            batch = []
    cells = pl.concat([*batches, pl.Series(batch, dtype=pl.String)], rechunk=True)
    columns = []
    for position in range(width):
        checkpoint()
        columns.append(cells.gather_every(width, position))
    return columns
