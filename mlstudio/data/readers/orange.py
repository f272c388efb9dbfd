"""The marks of Orange's headers: rows of types and flags, or prefixes such as ``cD#``."""

import re
from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from mlstudio.core.messages import msg
from mlstudio.data.readers.layout import Row
from mlstudio.data.readers.raw import RawColumn
from mlstudio.data.schema import Kind
from mlstudio.data.spellings import stripped

_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("continuous", "c", "numeric", "n"), "numeric"),
    **dict.fromkeys(("discrete", "d", "categorical"), "categorical"),
    **dict.fromkeys(("string", "s", "text"), "text"),
    **dict.fromkeys(("time", "t"), "datetime"),
}
_FLAGS = re.compile(r"((class|meta|ignore|weight|[cmiw]|\S+=(\\ |\S)*)( +|$))*")
_PREFIX = re.compile(r"([cmi]?)([CDST]?)(?<=.)#(\S.*)")


def has_declarations(rows: Sequence[Row], *, is_tab_file: bool) -> bool:
    """Whether the second row holds types, and the third flags."""
    if len(rows) < 3 or not all(_FLAGS.fullmatch(cell) for cell in rows[2].filled.values()):
        return False
    types = list(rows[1].filled.values())
    if not all(cell in _KINDS or " " in cell for cell in types):
        return False
    words = [*(cell for cell in types if cell in _KINDS), *rows[2].filled.values()]
    return bool(words) and (is_tab_file or any(len(word) > 1 for word in words))


def declared(column: RawColumn, type_: str, flags: str) -> RawColumn:
    column = replace(column, kind=_KINDS.get(type_))
    if type_ and column.kind is None:
        column = _with_levels(column, re.split(r"(?<!\\) +", type_))
    initials = {flag[0] for flag in flags.split() if "=" not in flag}
    if "c" in initials:
        return replace(column, role="target")
    if initials:
        return replace(column, role="ignored", reason=msg("set aside by the file"))
    return column


def _with_levels(column: RawColumn, listed: Sequence[str]) -> RawColumn:
    levels = list(dict.fromkeys(level.replace("\\ ", " ") for level in listed))
    text = stripped(column.text()).replace(["", "?"], None)
    if not text.is_in(levels).all():
        return replace(column, kind="categorical")
    return RawColumn(text.cast(pl.Enum(levels)))


def has_prefixes(names: Sequence[str]) -> bool:
    return any(_PREFIX.fullmatch(name) for name in names)


def without_prefix(column: RawColumn) -> RawColumn:
    if found := _PREFIX.fullmatch(column.cells.name):
        return declared(column.named(found[3]), found[2].lower(), found[1])
    return column
