"""What a model remembers about the columns that it was trained on."""

from dataclasses import dataclass
from typing import Literal

Kind = Literal["numeric", "categorical", "text", "datetime"]
Problem = Literal["classification", "regression", "clustering"]
Label = str | int | float | bool


@dataclass(frozen=True)
class Feature:
    """An input column. A categorical one holds positions in ``levels``; a date, seconds."""

    name: str
    kind: Kind = "numeric"
    levels: tuple[str, ...] = ()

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
