"""Excel and OpenDocument workbooks. Formulas give their stored result; nothing is computed."""

import threading
from collections import defaultdict
from collections.abc import Iterator
from concurrent.futures import Future, wait
from itertools import chain, islice
from typing import Any

import python_calamine as calamine

from mlstudio.core.errors import InputError
from mlstudio.core.messages import listing, msg, suggestion
from mlstudio.core.tasks import report
from mlstudio.data import limits
from mlstudio.data.readers.layout import HEAD_ROWS, Row, find_layout
from mlstudio.data.readers.raw import BATCH_CELLS, READING_SHARE, RawColumn, Reading
from mlstudio.data.readers.source import ZIP_MARK, Source
from mlstudio.data.readers.stored import ColumnBuilder, spelling
from mlstudio.data.readers.trimming import trimmed


def read_workbook(source: Source, reading: Reading) -> list[RawColumn]:
    reading.applicable = frozenset({"sheet", "header", "decimal", "day_first"})
    sheet, merged = _load(source, reading)
    limits.check_shape(sheet.height, sheet.width)
    rows = _rows(sheet, merged)
    top = list(islice(rows, (sheet.start or (0, 0))[0] + (reading.options.header or 0) + HEAD_ROWS))
    head = [Row(number, list(map(spelling, cells))) for number, cells in enumerate(top, 1)]
    reading.lines = tuple("\t".join(row.cells) for row in head[:30])
    layout = find_layout(head, reading)
    body = islice(chain(top[layout.start - 1 :], rows), reading.most_rows)
    builders = [ColumnBuilder() for _ in range(sheet.width)]
    done = 0
    while batch := list(islice(body, max(BATCH_CELLS // max(sheet.width, 1), 100))):
        done += len(batch)
        report(READING_SHARE * min(done / sheet.height, 1), msg("Reading {name}", name=source.name))
        for position, builder in enumerate(builders):
            builder.extend([cells[position] for cells in batch])
    names = layout.header.filled if layout.header else {}
    columns = [builder.column(names.get(i, "")) for i, builder in enumerate(builders)]
    return trimmed(columns, layout, reading) if columns else []


def _load(source: Source, reading: Reading) -> tuple[calamine.CalamineSheet, list[Any]]:
    """A sheet loads in one call, so that runs aside, and a cancelled task need not wait for it."""
    outcome: Future[tuple[calamine.CalamineSheet, list[Any]]] = Future()

    def work() -> None:
        try:
            with _opened(source) as book:
                sheet = _chosen_sheet(book, reading)
            outcome.set_result((sheet, _merged_ranges(sheet)))
        except BaseException as error:  # A panic in the library is not an Exception.
            outcome.set_exception(error)

    thread = threading.Thread(target=work, name="workbook", daemon=True)
    thread.start()
    while not wait([outcome], timeout=0.02).done:
        report(None, msg("Reading {name}", name=source.name))
    thread.join()
    error = outcome.exception()
    if error is None or isinstance(error, InputError):
        return outcome.result()
    if isinstance(error, calamine.PasswordError):
        raise InputError(msg("'{name}' is protected by a password.", name=source.name))
    cause = str(error).rstrip(".")
    raise InputError(
        msg("Cannot read '{name}' as a workbook: {cause}.", name=source.name, cause=cause)
    ) from error


def _opened(source: Source) -> calamine.CalamineWorkbook:
    if source.mark.startswith(ZIP_MARK) and source.suffixes[-1:] == [".xls"]:
        with source.stored() as renamed:  # Given a path, the library would trust the suffix.
            return calamine.CalamineWorkbook.from_filelike(renamed)
    return calamine.CalamineWorkbook.from_path(str(source.content))


def _chosen_sheet(book: calamine.CalamineWorkbook, reading: Reading) -> calamine.CalamineSheet:
    entries = [e for e in book.sheets_metadata if e.typ == calamine.SheetTypeEnum.WorkSheet]
    reading.sheets = names = tuple(entry.name for entry in entries)
    if reading.options.sheet is not None:
        return _sheet(book, _named(reading.options.sheet, names))
    visible = [e.name for e in entries if e.visible == calamine.SheetVisibleEnum.Visible] or names
    # The first sheet with a table on it, which a cover sheet of a few lines is not.
    seen = []
    for name in visible:
        seen.append(_sheet(book, name))
        if seen[-1].height > 5 and seen[-1].width > 1:
            break
    sheet = max(seen, key=lambda sheet: (sheet.width > 1, sheet.height))
    reading.guessed["sheet"] = sheet.name
    empty = {other.name for other in seen if not other.height}
    if others := [name for name in visible if name != sheet.name and name not in empty]:
        reading.remark(
            msg(
                "Read the sheet '{name}'; the workbook also has {others}.",
                name=sheet.name,
                others=listing(others),
            )
        )
    return sheet


def _sheet(book: calamine.CalamineWorkbook, name: str) -> calamine.CalamineSheet:
    try:
        return book.get_sheet_by_name(name, load_merged_cells=True)
    except calamine.MergedCellsNotSupported:
        return book.get_sheet_by_name(name, load_merged_cells=False)


def _named(wanted: str | int, names: tuple[str, ...]) -> str:
    by_folded = {name.casefold(): name for name in names}
    by_number = {str(number): name for number, name in enumerate(names, 1)}
    known = by_number | by_folded if isinstance(wanted, str) else by_folded | by_number
    if (name := known.get(str(wanted).casefold())) is None:
        hint = suggestion(str(wanted), names)
        raise InputError(msg("The workbook has no sheet '{name}'; {hint}", name=wanted, hint=hint))
    return name


def _merged_ranges(sheet: calamine.CalamineSheet) -> list[Any]:
    try:
        return sheet.merged_cell_ranges
    except (calamine.MergedCellsNotSupported, calamine.MergedCellsNotLoaded):
        return []


def _rows(sheet: calamine.CalamineSheet, merged: list[Any]) -> Iterator[list[Any]]:
    """From the sheet's first row and first used column. A cell merged downwards fills its rows."""
    margin = (sheet.start or (0, 0))[1]
    starting = defaultdict(list)
    for (top, left), (bottom, right) in merged:
        if bottom > top and left == right and 0 <= left - margin < sheet.width:
            starting[top].append((left - margin, bottom))
    spans: list[tuple[int, int, Any]] = []
    for number, row in enumerate(sheet.iter_rows(empty_as_none=True)):
        cells: list[Any] = row
        if spans or number in starting:
            spans = [span for span in spans if span[1] >= number]
            spans += [(column, end, cells[column]) for column, end in starting.get(number, ())]
            for column, _, value in spans:
                cells[column] = value
        yield cells
