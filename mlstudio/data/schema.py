"""What a model remembers about the columns that it was trained on."""

from dataclasses import dataclass, field
from typing import Literal

Kind = Literal["numeric", "categorical", "text", "datetime"]
Problem = Literal["classification", "regression", "clustering"]
Label = str | int | float | bool


@dataclass(frozen=True)
class Notation:
    """How a file wrote a column's values. ``None`` is what the file left open."""

    decimal_comma: bool | None = None
    day_first: bool | None = None
    missing: tuple[str, ...] = ()
    """The marks, such as NA, that meant a missing value and might have been categories."""


@dataclass(frozen=True)
class Feature:
    """An input column. A categorical one holds positions in ``levels``; a date, seconds."""

    name: str
    kind: Kind = "numeric"
    levels: tuple[str, ...] = ()
    notation: Notation = field(default=Notation(), compare=False)

    @property
    def is_categorical(self) -> bool:
        return self.kind == "categorical"


@dataclass(frozen=True)
class Target:
    """What is predicted. Ties between classes go to the earlier one."""

    name: str
    problem: Problem
    classes: tuple[Label, ...] = ()


NO_TARGET = Target("cluster", "clustering")
