"""Judging the kind of each column from all of its cells."""

from collections.abc import Sequence
from dataclasses import replace

import polars as pl

from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.tasks import report
from mlstudio.data.dates import is_date
from mlstudio.data.gaps import GAP_MARKS, with_gaps
from mlstudio.data.kinds import categorical, finite, with_kind
from mlstudio.data.numbers import are_codes, is_number
from mlstudio.data.parsing import Conventions, Parsed
from mlstudio.data.readers.raw import READING_SHARE, RawColumn
from mlstudio.data.schema import Kind, Notation
from mlstudio.data.spellings import Spellings
from mlstudio.data.table import Column

_SAMPLE = 40
_FEW_LEVELS = 20
_NEARLY_ALL_DIFFERENT = 0.6
_FEWEST_ROWS_OF_TEXT = 15
_SENTENCE_LENGTH = 60


def typed_columns(
    raws: Sequence[RawColumn], conventions: Conventions, notices: list[Message]
) -> tuple[Column, ...]:
    """Two rounds, because a column of 1,234 is read by what the other columns prove."""
    activity, step = msg("Judging the columns"), (1 - READING_SHARE) / (2 * len(raws))
    candidates = []
    for done, raw in enumerate(raws):
        report(READING_SHARE + done * step, activity)
        candidates.append(_candidate(raw, conventions))
    columns = []
    for done, (raw, candidate) in enumerate(zip(raws, candidates, strict=True), len(raws)):
        report(READING_SHARE + done * step, activity)
        values = _values(raw, candidate, notices)
        if values.dtype == pl.Float64:
            values = finite(values, notices)
        elif candidate is not None and isinstance(values.dtype, pl.Enum):
            notices += _case_notices(raw.cells.name, values.dtype.categories)
        notation = _notation(candidate, conventions)
        guess = isinstance(candidate, Parsed) and candidate.is_unproven
        column = Column(values, raw.role, raw.reason, notation=notation, notation_guessed=guess)
        columns.append(replace(with_kind(column, raw.kind or column.kind), conversion=None))
    guessed = {raw.cells.name for raw in raws if raw.kind is None and raw.cells.dtype == pl.String}
    return with_gaps(columns, guessed, conventions, notices)


def _notation(found: Parsed | Spellings | None, conventions: Conventions) -> Notation:
    """A column that shows nothing of its own is taken to be written as the others are."""
    used = {"numeric": conventions.settled("numeric"), "datetime": conventions.settled("datetime")}
    if isinstance(found, Parsed) and (own := found.convention()) is not None:
        used[found.kind] = own
    mark, order = used.values()
    missing = conventions.missing_words | ({"NA"} if conventions.na_is_bare else set())
    return Notation(
        None if mark is None else mark == 1,
        None if order is None else order == 0,
        tuple(word for word in GAP_MARKS if word in missing),
    )


def _candidate(raw: RawColumn, conventions: Conventions) -> Parsed | Spellings | None:
    if raw.cells.dtype != pl.String:
        return None
    spellings = Spellings(raw.cells)
    if raw.kind == "text":
        return spellings
    if raw.kind in ("numeric", "datetime"):
        return Parsed(spellings, raw.kind, conventions, forced=True)
    kind = _apparent_kind(spellings.text) if raw.numbers is None else "numeric"
    return Parsed(spellings, kind, conventions) if kind else spellings


def _apparent_kind(text: pl.Series) -> Kind | None:
    """What a sample suggests. It only saves trying to parse columns that plainly hold words."""
    known = text.drop_nulls()
    if known.is_empty():
        return "numeric"
    known = known.gather_every(len(known) // 50_000 + 1)
    with_digits = known.filter(known.str.contains(r"\d"))
    sample = with_digits.gather_every(len(with_digits) // _SAMPLE + 1).to_list()
    if 2 * sum(map(is_number, sample)) > len(sample):
        return "numeric"
    return "datetime" if 2 * sum(map(is_date, sample)) > len(sample) else None


def _values(raw: RawColumn, found: Parsed | Spellings | None, notices: list[Message]) -> pl.Series:
    if found is None:
        return raw.cells
    if isinstance(found, Spellings):
        return _words(raw, found, found.text)
    spellings = found.spellings
    if raw.kind != found.kind and found.unreadable.any():
        if raw.kind is None and _has_strays(raw, found):
            notices.append(_stray_notice(found))
        return _words(raw, spellings, spellings.text)
    if raw.kind == "categorical":
        return _words(raw, spellings, spellings.value_text)
    values = found.values(notices)
    if raw.kind is None and found.kind == "numeric" and are_codes(spellings.value_text, values):
        return _words(raw, spellings, spellings.value_text)
    if raw.numbers is None:
        return values
    return values.fill_null(with_kind(Column(raw.numbers), found.kind).values)


def _has_strays(raw: RawColumn, found: Parsed) -> bool:
    """Whether a few cells spoil a column of values; the "3+" of 0, 1, 2, 3+ does not."""
    if found.fits_other_convention:
        return True
    rows = replace(raw, cells=found.spellings.by_row(found.spellings.value_text)).text()
    strays = found.spellings.by_row(found.unreadable).sum()
    if strays <= max(1, rows.count() / 20):
        return rows.count() > 2
    return strays <= rows.count() / 5 and rows.n_unique() > 10


def _stray_notice(found: Parsed) -> Message:
    row, cell = found.spellings.first(found.unreadable)
    return msg(
        "'{name}' was read as words, because row {row:,} holds '{cell:.60}', which is not {what}.",
        name=found.spellings.name,
        row=row,
        cell=cell,
        what=found.noun,
    )


def _case_notices(name: str, levels: pl.Series) -> list[Message]:
    """Words such as Male and male were probably meant as one; letters such as a and A were not."""
    words = levels.head(1000).filter(levels.head(1000).str.len_chars() > 1)
    folded = words.str.to_lowercase()
    twins = folded.filter(folded.is_duplicated())
    if twins.is_empty():
        return []
    return [
        msg(
            "'{name}' has categories that differ only in case ({levels}); they were kept apart.",
            name=name,
            levels=listing(words.filter(folded == twins[0])),
        )
    ]


def _words(raw: RawColumn, spellings: Spellings, text: pl.Series) -> pl.Series:
    if raw.numbers is None and raw.kind != "text" and not _is_wordy(text.drop_nulls()):
        categories = spellings.categories(text)
        if categories is not None and categories.count() > 2 * len(text):
            return categories
    text = replace(raw, cells=spellings.by_row(text)).text()
    if raw.kind == "text" or (raw.kind is None and _is_text(text.drop_nulls())):
        return text
    return categorical(text)


def _is_text(known: pl.Series) -> bool:
    """Whether values repeat too seldom to be categories."""
    distinct = known.n_unique() if len(known) < 100_000 else known.approx_n_unique()
    if not isinstance(distinct, int) or distinct <= _FEW_LEVELS:
        return distinct == len(known) >= _FEWEST_ROWS_OF_TEXT
    return _is_wordy(known) or distinct > _NEARLY_ALL_DIFFERENT * len(known)


def _is_wordy(known: pl.Series) -> bool:
    lengths = known.head(1000).str.len_chars()
    return lengths.sum() > _SENTENCE_LENGTH * len(lengths)
