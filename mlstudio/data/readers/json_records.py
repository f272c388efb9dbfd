"""JSON Lines, and JSON that is a list of records. Nested objects give names like ``size.width``."""

import json
import re
from collections.abc import Iterator
from itertools import islice
from typing import Any

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data import limits
from mlstudio.data.readers.raw import BATCH_CELLS, RawColumn, Reading
from mlstudio.data.readers.source import Source
from mlstudio.data.readers.stored import ColumnBuilder

_BETWEEN = re.compile(r"[\s,]*")
_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")


def read_json(source: Source, reading: Reading) -> list[RawColumn]:
    reading.applicable |= {"decimal", "day_first"}
    source.check_size(1)
    records = islice(_records(source), reading.most_rows)
    builders: dict[str, ColumnBuilder] = {}
    height = 0
    while batch := list(islice(records, BATCH_CELLS // max(len(builders), 50) + 10)):
        names = dict.fromkeys(name for record in batch for name in record)
        limits.check_shape(height + len(batch), len(builders.keys() | names))
        builders |= {name: ColumnBuilder(height) for name in names if name not in builders}
        for name, builder in builders.items():
            checkpoint()
            builder.extend([record.get(name) for record in batch])
        height += len(batch)
    return [builder.column(name) for name, builder in builders.items()]


def _records(source: Source) -> Iterator[dict[str, Any]]:
    decode = json.JSONDecoder().raw_decode
    text, lines_before, in_list = "", 0, False
    for block in source.blocks():
        text, position = text + block.decode(), 0
        limits.check_line_length(len(text) - len(block))
        while (position := _BETWEEN.match(text, position).end()) < len(text):  # type: ignore[union-attr]
            if text[position] == ("]" if in_list else "["):
                in_list, position = not in_list, position + 1
                continue
            try:
                value, end = decode(text, position)
                if _SURROGATE.search(text, position, end):
                    json.dumps(value, ensure_ascii=False).encode()  # Refuses half of a pair.
                records = [_flat(record) for record in _unwrapped(value)]
            except (ValueError, TypeError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError) and not text[error.pos :].strip():
                    break  # The record goes on in the next block.
                raise _not_a_record(lines_before + text.count("\n", 0, position) + 1) from error
            yield from records
            position = end
        text, lines_before = text[position:], lines_before + text.count("\n", 0, position)
    if text:
        raise _not_a_record(lines_before + 1)
    if in_list:
        raise source.damaged()


def _unwrapped(value: Any) -> list[Any]:
    """The records of ``{"data": [...]}``, or else the value itself."""
    if isinstance(value, dict) and len(value) == 1:
        (inner,) = value.values()
        if isinstance(inner, list) and inner and all(isinstance(item, dict) for item in inner):
            return inner
    return [value]


def _flat(record: Any, prefix: str = "") -> dict[str, Any]:
    if not isinstance(record, dict):
        raise TypeError
    if not prefix and dict not in map(type, record.values()):
        return record
    flat: dict[str, Any] = {}
    for name, value in record.items():
        key = prefix + name
        flat |= _flat(value, key + ".") if isinstance(value, dict) else {key: value}
    return flat


def _not_a_record(line: int) -> InputError:
    return InputError(
        msg(
            "Cannot read line {line}: it is not a valid JSON object of names and values.", line=line
        )
    )
