"""Choosing the reader by what a file holds; its suffix only settles doubts."""

import re
from collections.abc import Callable, Iterator

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data import limits
from mlstudio.data.readers.arff import looks_like_arff, read_arff
from mlstudio.data.readers.delimited import delimited_batches, read_delimited
from mlstudio.data.readers.json_records import read_json
from mlstudio.data.readers.libsvm import looks_like_libsvm, read_libsvm
from mlstudio.data.readers.parquet import parquet_batches, read_parquet
from mlstudio.data.readers.raw import Batch, RawColumn, Reading
from mlstudio.data.readers.source import ZIP_MARK, Source

_OLD_EXCEL_MARK = b"\xd0\xcf\x11\xe0"
_JSON = re.compile(r'\s*(\[\s*)?\{\s*("[^"]*"\s*:|\})')
_DOCUMENT = re.compile(r"\s*(<\?xml|<!doctype|<html|<table|%PDF-|\{\\rtf)", re.I)


def read_columns(source: Source, reading: Reading) -> list[RawColumn]:
    return _reader(source, reading)(source, reading)


def read_batches(source: Source, reading: Reading) -> Iterator[Batch]:
    """Delimited text and Parquet come in parts. Other formats come whole, within the limits."""
    reader = _reader(source, reading)
    if reader is read_delimited:
        yield from delimited_batches(source, reading)
    elif reader is read_parquet:
        yield from parquet_batches(source, reading)
    else:
        reading.streamed = False
        limits.check_file_size(source.size)
        yield Batch(reader(source, reading))


def _reader(source: Source, reading: Reading) -> Callable[[Source, Reading], list[RawColumn]]:
    if source.mark.startswith((ZIP_MARK, _OLD_EXCEL_MARK)) and not source.is_archive:
        from mlstudio.data.readers.workbook import read_workbook

        return read_workbook
    if source.mark.startswith(b"PAR1") and not source.mark[4:].decode("latin-1").isprintable():
        return read_parquet
    if not isinstance(source.content, bytes):
        reading.applicable = frozenset({"encoding"})
    lines = source.head(1000)
    reading.lines = tuple(line[:500].rstrip("\r\n") for line in lines[:30])
    start, suffixes = "".join(line[:1000] for line in lines), set(source.suffixes)
    if not start.strip():
        raise InputError(msg("'{name}' is empty.", name=source.name))
    if _DOCUMENT.match(start):
        raise InputError(
            msg("'{name}' is a document, not a table; save it as CSV or xlsx.", name=source.name)
        )
    if reading.options.separator is None:
        if looks_like_arff(lines) or (".arff" in suffixes and start.lstrip()[0] == "%"):
            return read_arff
        if _JSON.match(start) or suffixes & {".json", ".jsonl", ".ndjson"}:
            return read_json
        if looks_like_libsvm(lines):
            return read_libsvm
    return read_delimited
