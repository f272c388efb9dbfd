"""The options that several commands share."""

import inspect
from collections.abc import Callable
from dataclasses import asdict, dataclass
from functools import wraps
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.options import ImportOptions

if TYPE_CHECKING:
    from mlstudio.data.table import Table


def _reading(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Reading the table")


TableFile = Annotated[Path, Argument(metavar="FILE", help="A table.")]
ModelFile = Annotated[Path, Argument(metavar="MODEL.mls", help="A saved model.")]
Target = Annotated[str | None, Option(metavar="COLUMN", help="What to predict. Default: a guess.")]
Algorithm = Annotated[
    str | None, Option(metavar="KEY", help="A key from 'mlstudio algorithms'. Default: cart.")
]
Settings = Annotated[
    list[str] | None, Option("--set", metavar="NAME=VALUE", help="Set a parameter. Repeatable.")
]
Seed = Annotated[int | None, Option(help="The same seed gives the same model. Default: 0.")]
AsJson = Annotated[bool, Option("--json", help="Print JSON.")]


@dataclass(frozen=True)
class Reading:
    """How to read a table. :func:`reads_table` turns these fields into a command's options."""

    ignore: Annotated[
        list[str] | None, _reading("Leave a column out. Repeatable.", metavar="COLUMN")
    ] = None
    kind: Annotated[
        list[str] | None,
        _reading(
            "Read a column as numeric, categorical, text or datetime. Repeatable.",
            metavar="COLUMN=KIND",
        ),
    ] = None
    encoding: Annotated[str | None, _reading("Such as utf-8, gbk or cp1252.")] = None
    separator: Annotated[str | None, _reading("One character, 'tab' or 'space'.")] = None
    decimal: Annotated[str | None, _reading("The decimal mark: '.' or ','.")] = None
    header: Annotated[int | None, _reading("The row of the names, from 1; 0 for none.")] = None
    sheet: Annotated[str | None, _reading("A sheet's name, or its number from 1.")] = None
    day_first: Annotated[
        bool | None,
        _reading("Whether 01/02 is in February or January.", "--day-first/--month-first"),
    ] = None

    @property
    def options(self) -> ImportOptions:
        return ImportOptions(
            **{k: v for k, v in asdict(self).items() if k not in ("ignore", "kind")}
        )

    def roles(self, target: str | None = None) -> dict[str, Any]:
        kinds = {}
        for assignment in self.kind or ():
            column, equals, kind = assignment.rpartition("=")
            if not equals:
                raise InputError(msg("Write a kind as COLUMN=KIND, not '{text}'.", text=assignment))
            kinds[column] = kind
        return {"target": target, "ignore": self.ignore or (), "kinds": kinds}

    def read(self, path: Path, target: str | None = None, like: "Table | None" = None) -> "Table":
        from mlstudio.data.reading import read_table

        return read_table(path, like=like, **self.roles(target), **asdict(self.options))


Command = Callable[..., None]


def option_group(group: str, fields: type) -> Callable[[Command], Command]:
    """A decorator that replaces a command's parameter with one option for each field of it."""
    shared = inspect.signature(fields).parameters

    def decorate(command: Command) -> Command:
        own = [p for name, p in inspect.signature(command).parameters.items() if name != group]

        @wraps(command)
        def with_options(**given: Any) -> None:
            values = fields(**{name: given.pop(name) for name in shared})
            command(**{group: values}, **given)

        parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]
        with_options.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
        with_options.__annotations__ = {p.name: p.annotation for p in parameters}
        return with_options

    return decorate


reads_table = option_group("reading", Reading)


def with_seed(assignments: list[str] | None, seed: int | None) -> list[str]:
    return [*(assignments or ()), *([] if seed is None else [f"random_state={seed}"])]
