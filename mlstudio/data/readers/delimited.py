"""CSV, TSV and other delimited text, including Orange's .tab."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data import limits
from mlstudio.data.numbers import DECIMAL_MARKS, are_inexact, bare_numbers, is_number
from mlstudio.data.readers import orange
from mlstudio.data.readers.blocks import Splitter
from mlstudio.data.readers.dialect import ONE_COLUMN, Dialect, guess_dialect
from mlstudio.data.readers.layout import HEAD_ROWS, Layout, Row, find_layout
from mlstudio.data.readers.raw import Batch, RawColumn, Reading
from mlstudio.data.readers.source import Source, lines_of
from mlstudio.data.readers.trimming import (
    footer_notice,
    kept_positions,
    trimmed,
    without_stray_rows,
)

_EXCEL_HINT = re.compile(r'"?sep=([^"\r\n])"?\s*')
_PROOF = r"^\s*-?0?D[0-9]|D([0-9]{1,2}|[0-9]{4,})\s*$|[0-9]{4}D|D[0-9]*[eE]"
"""A number in which the mark D cannot be one that groups thousands."""


@dataclass(frozen=True)
class _Opening:
    """What the first lines say about the rest."""

    names: list[str]
    layout: Layout
    splitter: Splitter
    declarations: Sequence[Row]
    """Orange's rows of types and flags, if the file has them."""
    prefixed: bool

    def columns(self, frame: pl.DataFrame) -> list[RawColumn]:
        columns = [RawColumn(c.alias(name)) for name, c in zip(self.names, frame, strict=True)]
        if not self.declarations:
            return columns
        types, flags = (row.filled for row in self.declarations)
        return [
            orange.declared(column, types.get(i, ""), flags.get(i, ""))
            for i, column in enumerate(columns)
        ]

    def unprefixed(self, columns: list[RawColumn]) -> list[RawColumn]:
        return list(map(orange.without_prefix, columns)) if self.prefixed else columns


def read_delimited(source: Source, reading: Reading) -> list[RawColumn]:
    if (opening := _open(source, reading)) is None:
        return []
    frame = _read_body(source, opening.splitter, opening.names, reading)
    return opening.unprefixed(trimmed(opening.columns(frame), opening.layout, reading))


def delimited_batches(source: Source, reading: Reading) -> Iterator[Batch]:
    """The rows of :func:`read_delimited` as text, a block or two at a time."""
    if (opening := _open(source, reading)) is None:
        return
    layout, splitter = opening.layout, opening.splitter
    kept: Sequence[int] = range(len(opening.names))
    if not all(opening.names):
        ahead = _frames(source, replace(splitter, notes=[]))
        kept = kept_positions((opening.columns(frame) for frame, _ in ahead), layout)
    for frame, last in _frames(source, splitter) if kept else ():
        columns = opening.columns(frame)
        columns = without_stray_rows([columns[i] for i in kept], layout, reading, last=last)
        if last:
            _remark_on_lines(splitter, reading)
        yield Batch(opening.unprefixed(columns))


def _frames(source: Source, splitter: Splitter) -> Iterator[tuple[pl.DataFrame, bool]]:
    """Each with whether it is the last. That one has two blocks, so a footer lies within it."""
    waiting: list[pl.DataFrame] = []
    for block in _body_blocks(source, splitter):
        waiting.append(splitter.split(block))
        if len(waiting) > 2:
            yield waiting.pop(0), False
    if waiting:
        yield pl.concat(waiting), True


def _open(source: Source, reading: Reading) -> _Opening | None:
    options = reading.options
    reading.applicable |= {"separator", "decimal", "header", "day_first"}
    skipped = max((options.header or 1) - 1, 0)
    lines = source.head(skipped + HEAD_ROWS)
    hint = _EXCEL_HINT.fullmatch(lines[0])
    skipped = max(skipped, bool(hint))
    lines = ["\n"] * skipped + lines[skipped:]
    dialect = guess_dialect(lines, options.separator or (hint[1] if hint else None))
    if dialect.separator != ONE_COLUMN:
        reading.guessed["separator"] = reading.conventions.separator = dialect.separator
    if dialect.separator == " ":  # As NumPy and gnuplot write their names.
        lines = _with_names_uncommented(lines)
    head = dialect.sample(lines, len(lines))
    if not any(row.filled for row in head):  # If that is for a faulty quote, this names it.
        head = list(dialect.records(lines))
    limits.check_shape(0, max(len(row.cells) for row in head))

    is_tab_file = ".tab" in source.suffixes
    declared = options.header in (None, 1) and orange.has_declarations(
        head, is_tab_file=is_tab_file
    )
    if declared:
        layout, reading.guessed["header"] = Layout(head[0], head[2].next_number), 1
    else:
        layout = find_layout(head, reading)
    body = [row for row in head if row.number >= layout.start and row.filled]
    if layout.header is None and not body:
        return None
    names, fewest = _names(layout, body, lines, dialect, reading)
    source.check_size(len(names))
    prefixed = orange.has_prefixes(names) and (is_tab_file or sum("#" in n[:3] for n in names) > 1)
    if declared or prefixed:
        reading.keep_text = True

    splitter = Splitter(dialect, len(names), fewest, layout.header is not None, layout.start)
    reading.conventions.na_is_bare = _quotes_its_words(body, lines)
    return _Opening(names, layout, splitter, head[1:3] if declared else (), prefixed)


def _with_names_uncommented(lines: Sequence[str]) -> list[str]:
    first = next((i for i, line in enumerate(lines) if not line.startswith("#")), 0)
    lines = list(lines)
    cells = lines[first].split()
    if first and len(lines[first - 1][1:].split()) == len(cells) and all(map(is_number, cells)):
        lines[first - 1] = lines[first - 1][1:]
    return lines


def _quotes_its_words(body: Sequence[Row], lines: Sequence[str]) -> bool:
    """Whether even plain words are quoted, all of them. R leaves only TRUE and FALSE bare."""
    quoted = [
        f'"{cell}"' in lines[row.number - 1]
        for row in body[:20]
        for cell in (row.known[i] for i in row.words)
        if cell.isalpha() and cell not in ("TRUE", "FALSE", "Inf")
    ]
    return bool(quoted) and all(quoted)


def _names(
    layout: Layout, body: Sequence[Row], lines: Sequence[str], dialect: Dialect, reading: Reading
) -> tuple[list[str], int]:
    """A name, perhaps blank, for each field, and how many fields a row must have."""
    top = layout.header or body[0]
    names = [top.filled.get(i, "") if layout.header else "" for i in range(len(top.cells))]
    if layout.header and _has_row_names(len(names), body, lines, dialect):
        reading.remark(
            msg("The header is one name short, so each row was taken to start with its name.")
        )
        return ["", *names], len(names) + 1
    rows = [top, *body]
    fewest = max(i for row in rows for i in row.filled if i < len(names)) + 1
    usual = Counter(len(row.cells) for row in body or rows).most_common(1)[0][0]
    if usual > len(names) and all(max(row.filled) < len(names) for row in body):
        names += [""] * (usual - len(names))  # Each row ends in a separator.
    return names, fewest


def _has_row_names(width: int, body: Sequence[Row], lines: Sequence[str], dialect: Dialect) -> bool:
    """As R writes them. A split value, such as 1,5 without quotes, must not pass for this."""
    if not body or any(len(row.cells) != width + 1 for row in body):
        return False
    firsts = [row.cells[0] for row in body]
    if len(set(firsts)) < len(firsts) or not any(width in row.filled for row in body):
        return False
    start = 0 if firsts[0] == "0" else 1
    counted = len(firsts) > 2 and firsts == [str(start + n) for n in range(len(firsts))]
    quoted = all(lines[row.number - 1].startswith('"') for row in body)
    return counted or quoted or dialect.separator == "\t"


def _body_blocks(source: Source, splitter: Splitter) -> Iterator[bytes]:
    to_skip = splitter.line - 1
    for block in source.blocks(splitter.dialect.quote.encode()):
        if to_skip:
            above = list(islice(lines_of(block), to_skip))
            block, to_skip = block[len("".join(above).encode()) :], to_skip - len(above)
        if block:
            yield block


def _read_body(
    source: Source, fresh: Splitter, names: Sequence[str], reading: Reading
) -> pl.DataFrame:
    """Columns that start as bare numbers are parsed as they are split, which saves most of the
    time and memory. If a later row proves that wrong, the file is read once more.
    """
    barred: set[str] = set()
    while True:
        splitter = replace(fresh, numeric={}, misjudged=set(), missing={}, notes=[])
        frame = _split_all(source, splitter, names, barred, reading)
        wholes = [name for name, mark in splitter.numeric.items() if not mark]
        misjudged = splitter.misjudged | {name for name in wholes if are_inexact(frame[name])}
        if not misjudged:
            break
        barred |= misjudged
        del frame
    proven = {DECIMAL_MARKS.index(mark) for mark in splitter.numeric.values() if mark}
    reading.conventions.shown["numeric"] |= proven
    reading.conventions.missing_words |= {word.strip() for word in splitter.missing.values()}
    _remark_on_lines(splitter, reading)
    return frame


def _remark_on_lines(splitter: Splitter, reading: Reading) -> None:
    if splitter.comments:
        reading.remark(msg("Left out {n:# comment line|# comment lines}.", n=splitter.comments))
    if splitter.notes:
        reading.remark(footer_notice(len(splitter.notes), splitter.notes[0].cells[0]))


def _split_all(
    source: Source, splitter: Splitter, names: Sequence[str], barred: set[str], reading: Reading
) -> pl.DataFrame:
    frames: list[pl.DataFrame] = []
    height = 0
    for position, block in enumerate(_body_blocks(source, splitter)):
        if position == 1:
            numeric = _numeric_columns(frames[0], names, barred, reading)
            frames[0] = splitter.expect_numbers(numeric, frames[0])
        if reading.conventions.na_is_bare and b'"NA"' in block:
            reading.conventions.na_is_bare = False
        frames.append(splitter.split(block))
        height += len(frames[-1])
        limits.check_shape(height, splitter.width)
        if reading.most_rows is not None and height >= reading.most_rows:
            break
    if not frames:
        raise InputError(msg("'{name}' has no rows of data.", name=source.name))
    return pl.concat(frames, rechunk=height < 1000 * len(frames))


def _numeric_columns(
    first: pl.DataFrame, names: Sequence[str], barred: set[str], reading: Reading
) -> dict[str, str]:
    """The columns whose text cannot matter: whole numbers, or ones that prove their mark."""
    found: dict[str, str] = {}
    # A name that is not in the header is one that a blank or repeated name will be given.
    if isinstance(reading.keep_text, bool) or not reading.keep_text <= set(names):
        return found
    marks = [mark for mark in DECIMAL_MARKS if reading.options.decimal in (None, mark)]
    if reading.conventions.separator == "," and "," in marks:
        marks.remove(",")
    for name, cells in zip(names, first.head(1000), strict=True):
        checkpoint()
        if name in reading.keep_text or cells.name in barred:
            continue
        for mark in marks:
            numbers = bare_numbers(cells, mark)
            if numbers is None or not numbers.count():
                continue
            if cells.str.contains(_PROOF.replace("D", f"[{mark}]")).any():
                found[cells.name], marks = mark, [mark]
            elif not cells.str.contains(r"[0-9][.,eE]|[.,][0-9]").any():
                found[cells.name] = ""
            break
    return found
