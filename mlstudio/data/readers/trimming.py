"""Removing what lies among and below the rows of data without being data."""

import re
from collections.abc import Iterable, Sequence

import polars as pl

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.readers.layout import Layout, Row
from mlstudio.data.readers.raw import RawColumn, Reading
from mlstudio.data.spellings import stripped

TOTAL = re.compile(
    r"((grand |sub)?totals?|totale?|sum|summe|gesamt|insgesamt|итого"
    r"|合 ?计|总 ?计|合計|總計)[:：]?",
    re.I,
)
_NOTE = re.compile(r"[#*©]|(sources?|notes?|quelle|注|备注|说明|数据来源|来源) ?[:：]", re.I)
_FOOTER_ROWS = 12


def footer_notice(n_rows: int, text: str) -> Message:
    return msg(
        "Left out {n:# row|# rows} below the table, starting with '{text:.60}'.",
        n=n_rows,
        text=text,
    )


def trimmed(columns: Sequence[RawColumn], layout: Layout, reading: Reading) -> list[RawColumn]:
    """Without blank rows, repeats of the header, a footer, and empty columns that have no name."""
    kept = [columns[position] for position in kept_positions([columns], layout)]
    return without_stray_rows(kept, layout, reading) if kept else []


def kept_positions(batches: Iterable[Sequence[RawColumn]], layout: Layout) -> Sequence[int]:
    """The columns that have a name or a cell. It looks no further than it must."""
    kept: set[int] = set()
    for columns in batches:
        kept |= {i for i, c in enumerate(columns) if c.cells.name or not _is_blank(c).all()}
        if len(kept) == len(columns):
            break
    if layout.header is None and kept:  # Names go by position, so only the right margin may go.
        return range(max(kept) + 1)
    return sorted(kept)


def without_stray_rows(
    columns: Sequence[RawColumn], layout: Layout, reading: Reading, *, last: bool = True
) -> list[RawColumn]:
    """Only the ``last`` rows of a file can end in a footer."""
    kept, blank, height = list(columns), _blank_rows(columns), len(columns[0].cells)
    dropped = [blank, _repeated_headers(kept, layout, reading)]
    if last and (reading.most_rows is None or height < reading.most_rows):
        dropped.append(_footer(kept, blank, reading))
    gaps = len(blank) - (_trailing(blank, height) if last else 0)
    if len(kept) == 1 and gaps:
        reading.tally(msg("Left out {n:# blank row|# blank rows}.", n=gaps))
    gone = pl.concat([rows.cast(pl.Int64) for rows in dropped]).unique().sort()
    if _trailing(gone, height) == len(gone):
        return [column.take(slice(height - len(gone))) for column in kept]
    rest = pl.repeat(True, height, eager=True).scatter(gone, False).arg_true()
    for position, column in enumerate(kept):
        checkpoint()
        kept[position] = column.take(rest)
    return kept


def _trailing(rows: pl.Series, height: int) -> int:
    """How many of these ascending positions form a run up to the last row."""
    return int((rows == pl.int_range(height - len(rows), height, eager=True)).sum())


def _is_blank(column: RawColumn) -> pl.Series:
    checkpoint()
    cells = column.cells
    blank = stripped(cells).fill_null("") == "" if cells.dtype == pl.String else cells.is_null()
    return blank if column.numbers is None else blank & column.numbers.is_null()


def _may_be_padded(cells: pl.Series) -> pl.Series:
    """True for all that are empty or start with a blank. Far quicker than stripping them."""
    return (cells < "!") | (cells > "~")


def _blank_rows(columns: Sequence[RawColumn]) -> pl.Series:
    first, *others = sorted(
        columns, key=lambda c: (c.cells.null_count(), c.cells.dtype == pl.String)
    )
    cells = first.cells
    suspect = _may_be_padded(cells) if cells.dtype == pl.String else cells.is_null()
    rows = suspect.fill_null(True).arg_true()
    for column in (first, *others):
        if rows.is_empty():
            break
        rows = rows.filter(_is_blank(column.take(rows)))
    return rows


def _repeated_headers(columns: Sequence[RawColumn], layout: Layout, reading: Reading) -> pl.Series:
    """Files that were joined end to end have them."""
    named = [column.cells for column in columns if column.cells.name]
    rows = pl.Series(dtype=pl.Int64)
    if len(named) < 2 or any(cells.dtype != pl.String for cells in named):
        return rows
    if layout.header is None or not layout.header.words:
        return rows
    rows = (named[0].str.starts_with(named[0].name) | _may_be_padded(named[0])).arg_true()
    for cells in named:
        rows = rows.filter(stripped(cells.gather(rows)) == cells.name)
    if len(rows):
        reading.tally(msg("Left out {n:# repeat|# repeats} of the header.", n=len(rows)))
    return rows


def _footer(columns: Sequence[RawColumn], blank: pl.Series, reading: Reading) -> pl.Series:
    """Notes and a row of totals at the very end."""
    height = len(columns[0].cells)
    end = height - _trailing(blank, height)
    start = max(0, end - _FOOTER_ROWS)
    texts = [column.take(slice(start, end)).text().fill_null("") for column in columns[:30]]
    tail = [Row(n, list(cells)) for n, cells in enumerate(zip(*texts, strict=True), start)]
    top = len(tail)
    while top > 1 and len(columns) > 1 and _may_be_footer(tail[top - 1], columns):
        top -= 1
    # Rows with only their first cell filled are data, unless something sets them apart.
    under_values = all(0 in row.values for row in tail[:top] if 0 in row.known)
    for position, row in enumerate(tail[top:], top):
        if not row.filled:
            continue
        text = next(iter(row.filled.values()))
        apart = not tail[position - 1].filled and (position < 3 or bool(tail[position - 3].filled))
        if apart or under_values or _NOTE.match(text) or TOTAL.fullmatch(text):
            reading.remark(footer_notice(sum(bool(r.filled) for r in tail[position:]), text))
            return pl.int_range(row.number, end, eager=True)
    return pl.Series(dtype=pl.Int64)


def _may_be_footer(row: Row, columns: Sequence[RawColumn]) -> bool:
    if not row.filled or (row.filled.keys() == {0} and row.words):
        return True
    position, text = next(iter(row.filled.items()))
    is_total = TOTAL.fullmatch(text) and row.values and row.words == {position}
    if not is_total and not (text[0].isalpha() and _NOTE.match(text)):
        return False
    return stripped(columns[position].cells).str.starts_with(text[:6]).sum() == 1
