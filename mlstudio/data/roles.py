"""Guessing which column is the target, and which columns are of no use to a model."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import polars as pl

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.kinds import with_kind
from mlstudio.data.table import Column, Table

# From the surest to the least sure: a table of passengers has both "survived" and "class".
_TARGET_NAMES = [
    re.compile(pattern)
    for pattern in (
        r"(.* )?(target|label)|targets|labels|target (class|var|variable|value)|标签|目标|目标变量",
        r"survived|species|outcome|diagnosis|churn|churned|exited|attrition|is (fraud|spam)",
        r"class|classes|class name|klasse|classe|clase|类别|分类|类标",
        r"(.* )?(house value|house price|sale ?price)|medv|房价",
    )
]
_USUAL_LAST_NAMES = re.compile(r"y|result|response|decision|prediction|结果")
_IDENTIFIER_NAMES = re.compile(
    r"(.* )?(id|uuid|guid|no|nr)|id .*|(user|customer|passenger|patient|row|record|order)id"
    r"|index|idx|key|row|#|№|unnamed 0|(row|serial|record|case|code|.* code) (number|num)|serial"
    r"|.*(编号|序号|学号|工号|单号|账号|編號|序號)|.*[^\x00-\x7f]id"
)
_REMARK_NAMES = re.compile(r"remarks?|notes|comments?|备注")
_PERSONAL_NAMES = re.compile(r"(.* )?name|姓名|名称")
_LABEL_FIRST_WIDTH = 10


def guess_roles(
    table: Table,
    *,
    target: str | None = None,
    ignore: Collection[str] = (),
    unnamed: Collection[str] = (),
) -> Table:
    """Choose the target and leave out useless columns, keeping the roles that the file marks.

    ``unnamed`` holds the columns whose cell in the header was blank.
    """
    for name in ignore:
        table = table.with_role(name, "ignored")
    if target is not None:
        table = table.with_target(target)
    reasons = {c.name: _uselessness(c, c.name in unnamed) for c in table.features}
    identifiers = [
        c for c in table.features if c.kind == "numeric" and reasons[c.name] == _identifier()
    ]
    useful = [c for c in table.features if reasons[c.name] is None]
    candidates = [c for c in table.features if reasons[c.name] is None or _is_named_target(c)]
    if table.target is None and candidates and len({*candidates, *identifiers}) > 1:
        guess = _likely_target(candidates, table)
        useful, identifiers = (
            [c for c in some if c is not guess] for some in (useful, identifiers)
        )
        table = replace(table.with_target(guess.name), target_guessed=True)
    if identifiers and not useful:
        reasons[identifiers[-1].name] = None
    columns = tuple(_settled(column, reasons.get(column.name)) for column in table.columns)
    return replace(table, columns=columns)


def _settled(column: Column, reason: Message | None) -> Column:
    if column.role == "target":
        return with_kind(column, "categorical") if column.kind == "text" else column
    return replace(column, role="ignored", reason=reason) if reason else column


def _words(name: str) -> str:
    """``PassengerId`` and ``passenger_id`` both give ``passenger id``."""
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name)
    return " ".join(re.split(r"[\s_.:\-]+", spaced.lower())).strip()


def _is_named_target(column: Column) -> bool:
    """Such a column is the target even with one class, so that training can say what is wrong."""
    words = _words(column.name)
    named = any(names.fullmatch(words) for names in (*_TARGET_NAMES, _USUAL_LAST_NAMES))
    return named and column.kind != "text" and column.values.count() > 0


def _likely_target(columns: Sequence[Column], table: Table) -> Column:
    words = {column: _words(column.name) for column in columns}
    likely = [c for c in columns if c.kind != "datetime" and not _REMARK_NAMES.fullmatch(words[c])]
    candidates = likely or columns
    first, last = candidates[0], candidates[-1]
    if any(names.fullmatch(words[last]) for names in (*_TARGET_NAMES[:-1], _USUAL_LAST_NAMES)):
        return last
    for names in _TARGET_NAMES:
        if named := [column for column in candidates if names.fullmatch(words[column])]:
            return named[-1]
    # Beside an x, a y is a coordinate.
    if words[first] == "y" and "x" not in table and "X" not in table:
        return first
    # Sets of measurements often start with their class.
    measurements = [column for column in candidates if column.kind == "numeric"]
    label_first = first.kind == "categorical" and len(measurements) == len(candidates) - 1
    if label_first and len(measurements) >= _LABEL_FIRST_WIDTH and not last.is_two_valued:
        return first
    return last


def _identifier() -> Message:
    return msg("an identifier")


def _uselessness(column: Column, unnamed: bool) -> Message | None:
    checkpoint()
    values = column.values
    if values.null_count() == len(values):
        return msg("empty")
    if column.kind == "text":
        return _text_reason(values)
    # One category beside blanks is a tick box, which tells rows apart.
    ticked = column.kind == "categorical" and values.has_nulls()
    if len(values) > 1 and not ticked and _is_constant(values.to_physical()):
        return msg("the same in every row")
    return _identifier() if _is_identifier(column, unnamed) else None


def _is_constant(values: pl.Series) -> bool:
    return len({values[0], values[-1]} - {None}) < 2 and values.min() == values.max()


def _text_reason(values: pl.Series) -> Message:
    sample = values.drop_nulls().head(1000)
    if sample.str.count_matches(r"\s+|\p{Han}{4}").sum() >= 2 * len(sample):
        return msg("free text")
    return _identifier() if sample.is_unique().all() else msg("too many different values")


def _is_identifier(column: Column, unnamed: bool) -> bool:
    values, words = column.values, _words(column.name)
    if len(values) < 2:
        return False
    named = unnamed or _IDENTIFIER_NAMES.fullmatch(words) is not None
    if column.kind == "categorical":
        named = named or _PERSONAL_NAMES.fullmatch(words) is not None
        return named and len(column.levels) == len(values) == values.n_unique()
    if column.kind != "numeric":
        return False
    if not named:
        return _is_row_number(values)
    known = values.drop_nulls()
    return bool((known == known.floor()).all()) and known.n_unique() == len(known)


def _is_row_number(values: pl.Series) -> bool:
    if len(values) < 3 or values.has_nulls() or values[0] not in (0, 1):
        return False
    return values[-1] - values[0] == len(values) - 1 and bool((values.diff() == 1).all())
