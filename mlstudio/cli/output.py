"""Printing. Results go to standard output; notices and refusals to standard error."""

import json
import re
import sys
from collections.abc import Iterable, Sequence
from typing import Any

_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f]+")


def plain(text: object) -> str:
    """One line, without the codes by which a cell could steer the terminal."""
    return _CONTROL.sub(" ", str(text))


def say(text: object) -> None:
    print(plain(text))


def remark(notices: Iterable[object], prefix: str = "Note") -> None:
    for notice in notices:
        print(f"{prefix}: {plain(notice)}", file=sys.stderr)


def print_json(value: Any) -> None:
    print(json.dumps(value, indent=2, ensure_ascii=False, allow_nan=False))


def print_table(titles: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    from rich.console import Console
    from rich.table import Column, Table
    from rich.text import Text

    columns = (Column(Text(plain(title)), overflow="fold") for title in titles)
    table = Table(*columns, box=None, pad_edge=False)
    for row in rows:
        table.add_row(*(Text(plain(cell)) for cell in row))
    Console(width=None if sys.stdout.isatty() else 200).print(table)
