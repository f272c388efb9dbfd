"""Writing rows as the one sheet of an xlsx workbook. Text is never a formula or a link."""

import math
from collections.abc import Iterable
from datetime import date, datetime
from pathlib import Path
from typing import Any, BinaryIO

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import report

MOST_ROWS = 1_048_575
"""Below the header."""
_MOST_COLUMNS = 16_384
_LONGEST_TEXT = 32_767
_EXACT_BELOW = 10**15
_FIRST_YEAR = 1901
"""A spreadsheet has no dates before 1900, and miscounts that year."""
_CELLS_AT_ONCE = 5000


def check_shape(n_rows: int, n_columns: int) -> None:
    if n_rows > MOST_ROWS or n_columns > _MOST_COLUMNS:
        template = (
            "A sheet holds at most {rows:,} rows and {columns:,} columns; "
            "save as CSV or Parquet instead."
        )
        raise InputError(msg(template, rows=MOST_ROWS, columns=_MOST_COLUMNS))


def write_sheet(
    batches: Iterable[pl.DataFrame], n_rows: int, stream: BinaryIO, scratch: Path
) -> None:
    """Rows go to a file in ``scratch`` as they come, so memory does not grow with them."""
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(stream, {"constant_memory": True, "tmpdir": scratch, "use_zip64": True})
    page, number = _Page(book), 0
    try:
        for batch in batches:
            if number == 0:
                page.write_header(batch.columns)
            for part in batch.iter_slices(_CELLS_AT_ONCE // batch.width + 1):
                report(number / n_rows, msg("Writing the workbook"))
                for cells in part.iter_rows():
                    number += 1
                    page.write_row(number, cells)
        book.close()
    except FileCreateError as error:
        raise error.args[0] from None
    finally:
        page.close()


class _Page:
    def __init__(self, book: Any) -> None:
        self._sheet, self._bold = book.add_worksheet(), book.add_format({"bold": True})
        self._day = book.add_format({"num_format": "yyyy-mm-dd"})
        self._moment = book.add_format({"num_format": "yyyy-mm-dd hh:mm:ss"})

    def write_header(self, names: list[str]) -> None:
        self._sheet.freeze_panes(1, 0)
        self._sheet.set_row(0, None, self._bold)
        for place, name in enumerate(names):
            self._sheet.set_column(place, place, min(40, max(12, len(name) + 2)))
            self._write_text(0, place, name)

    def write_row(self, number: int, cells: Iterable[Any]) -> None:
        """What a spreadsheet cannot hold exactly as a number or a date is written as text."""
        for place, cell in enumerate(cells):
            kind = type(cell)
            if (kind is float and math.isfinite(cell)) or (
                kind is int and abs(cell) < _EXACT_BELOW
            ):
                self._sheet.write_number(number, place, cell)
            elif kind is bool:
                self._sheet.write_boolean(number, place, cell)
            elif isinstance(cell, date) and cell.year >= _FIRST_YEAR:
                timed = isinstance(cell, datetime) and cell.time() != datetime.min.time()
                self._sheet.write_datetime(
                    number, place, cell, self._moment if timed else self._day
                )
            elif cell is not None:
                self._write_text(number, place, str(cell))

    def close(self) -> None:
        """XlsxWriter leaves its file of rows open if the workbook is not finished."""
        self._sheet.row_data_fh.close()

    def _write_text(self, number: int, place: int, text: str) -> None:
        if len(text) > _LONGEST_TEXT:
            template = (
                "Row {row:,} has a text longer than the {most:,} characters that a sheet's cell "
                "holds; save as CSV or Parquet instead."
            )
            raise InputError(msg(template, row=number, most=_LONGEST_TEXT))
        if text.startswith("<r>") and text.endswith("</r>"):  # XlsxWriter takes it for markup.
            self._sheet.write_rich_string(number, place, text[:1], text[1:2], text[2:])
        else:
            self._sheet.write_string(number, place, text)
