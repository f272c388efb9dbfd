"""How kinds, roles and values are put into words."""

import math
from datetime import datetime

from mlstudio.data.profiles import Profile
from mlstudio.data.schema import Kind
from mlstudio.data.table import Column, Role
from mlstudio.gui.text import date_text, say, tr

Cell = float | str | datetime | None

_LONGEST_LINE = 200


def kind_names() -> dict[Kind, str]:
    return {
        "numeric": tr("Number"),
        "categorical": tr("Category"),
        "datetime": tr("Date"),
        "text": tr("Text"),
    }


def role_names() -> dict[Role, str]:
    return {"feature": tr("Feature"), "target": tr("Target"), "ignored": tr("Ignored")}


def why_ignored(column: Column) -> str:
    if column.role != "ignored" or column.reason is None:
        return ""
    return tr("Left out: {why}.", why=say(column.reason))


def one_line(text: str) -> str:
    return " ↵ ".join(text[:_LONGEST_LINE].splitlines()).replace("\t", " ")


def cell_text(value: Cell) -> str:
    """Never rounded: a number is the shortest text that reads back as that number."""
    if value is None:
        return tr("missing")
    if isinstance(value, datetime):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return value if isinstance(value, str) else repr(value + 0.0).removesuffix(".0")


def share_text(part: int, whole: int) -> str:
    """A count with its percentage, which rounding never takes to none or to all."""
    if not part:
        return "0"
    share = f"{part / whole:.1%}" if part < whole else "100%"
    return f"{part:,} ({ {'0.0%': '<0.1%', '100.0%': '>99.9%'}.get(share, share) })"


def statistic_text(profile: Profile, value: float) -> str:
    """To six digits, and to more where the column's values differ only in the later ones."""
    if profile.kind == "datetime":
        return date_text(value)
    if value.is_integer() and abs(value) < 1e15:
        return f"{value + 0.0:,.0f}"
    spread, size = profile.spread, math.floor(math.log10(abs(value)))
    width = spread.high - spread.low if spread else 0
    shared = size - math.floor(math.log10(width)) if 0 < width < abs(value) else 0
    return f"{value:,.{min(15, max(6, 4 + shared, size + 1 if size < 15 else 0))}g}"
