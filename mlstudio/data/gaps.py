"""Whether NA, a dash or a dot among categories is a name or a missing value.

It is a name, as NA is for North America, unless the table itself shows otherwise.
"""

import math
import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.parsing import Conventions
from mlstudio.data.table import Column

GAP_MARKS = ("NA", "-", ".")
_ANSWERS = re.compile(r"yes|no|true|false|(fe)?male|[ynmft]", re.I)
_CHANCE = 0.005


def with_gaps(
    columns: Sequence[Column],
    guessed: Collection[str],
    conventions: Conventions,
    notices: list[Message],
) -> tuple[Column, ...]:
    """``guessed`` names the columns whose categories nobody declared."""
    by_name = {column.name: column for column in columns}
    for mark in GAP_MARKS:
        bare = mark == "NA" and conventions.na_is_bare
        if not bare and mark not in conventions.missing_words:
            continue
        marked = [c for name, c in by_name.items() if name in guessed and mark in c.levels]
        if marked and not bare:
            marked = _judged(marked, mark, _rows_with_gaps(columns), notices)
        for column in marked:
            rest = pl.Enum([level for level in column.levels if level != mark])
            values = column.values.cast(pl.String).cast(rest, strict=False)
            by_name[column.name] = replace(column, values=values)
    return tuple(by_name.values())


def _judged(
    marked: Sequence[Column], mark: str, gaps: pl.Series, notices: list[Message]
) -> list[Column]:
    """Those in which it is missing. One clear case settles all that do not hold codes."""
    clear = [c for c in marked if _stands_out(c, mark) or _coincides(c.values == mark, gaps)]
    likely = [c for c in marked if c in clear or not _has_codes(c, mark)]
    names = listing([column.name for column in likely])
    if clear:
        template = "'{mark}' in {names} was read as missing, as it is among the table's numbers."
        notices.append(msg(template, mark=mark, names=names))
        return likely
    if likely and mark == "NA":
        template = "'NA' in {names} was kept as a category; leave such cells empty if it is none."
        notices.append(msg(template, names=names))
    return []


def _stands_out(column: Column, mark: str) -> bool:
    """Beside yes and no, or as capitals among words in lower case."""
    others = [level for level in column.levels if level != mark]
    return all(map(_ANSWERS.fullmatch, others)) or (mark == "NA" and all(map(str.islower, others)))


def _has_codes(column: Column, mark: str) -> bool:
    return any(
        level != mark and (level == "+" or (len(level) > 1 and level.isupper()))
        for level in column.levels
    )


def _rows_with_gaps(columns: Sequence[Column]) -> pl.Series:
    rows = pl.repeat(False, len(columns[0].values), eager=True)
    for column in columns:
        if column.kind in ("numeric", "datetime") and 0 < column.values.count() < len(rows):
            rows |= column.values.is_null()
    return rows


def _coincides(marks: pl.Series, gaps: pl.Series) -> bool:
    """By chance, k of n rows have a mark of frequency p with probability C(n, k) p^k at most."""
    checkpoint()
    n, k = int(gaps.sum()), int((marks & gaps).sum())
    log_ways = math.lgamma(n + 1) - math.lgamma(k + 1) - math.lgamma(n - k + 1)
    return k > 1 and log_ways + k * math.log(int(marks.sum()) / len(marks)) < math.log(_CHANCE)
