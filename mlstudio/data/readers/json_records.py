"""JSON Lines, and JSON that holds one table. Nested objects give names like ``size.width``."""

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
    text, lines_before, in_list, first = "", 0, False, True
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
                alone = first and not in_list and not text[end:].strip()
                records = [_flat(record) for record in (_rows_of(value) if alone else [value])]
            except (ValueError, TypeError, RecursionError) as error:
                if isinstance(error, json.JSONDecodeError) and not text[error.pos :].strip():
                    break  # The record goes on in the next block.
                raise _not_a_record(lines_before + text.count("\n", 0, position) + 1) from error
            yield from records
            position, first = end, False
        text, lines_before = text[position:], lines_before + text.count("\n", 0, position)
    if text:
        raise _not_a_record(lines_before + 1)
    if in_list:
        raise source.damaged()


def _rows_of(whole: Any) -> list[Any]:
    """The records of a file that is one object: wrapped in it, or laid out as pandas does."""
    if not isinstance(whole, dict):
        return [whole]
    parts = list(whole.values())
    wrapped = [part for part in parts if isinstance(part, list) and _are_all(dict, part)]
    if len(wrapped) == 1:
        return wrapped[0]
    if _are_all(list, parts):
        if "columns" in whole and _are_all(list, whole.get("data", [])):
            return [
                dict(zip(map(str, whole["columns"]), row, strict=True)) for row in whole["data"]
            ]
        if len(set(map(len, parts))) == 1:
            return [dict(zip(whole, row, strict=True)) for row in zip(*parts, strict=True)]
    if _are_all(dict, parts) and all(part.keys() == parts[0].keys() for part in parts):
        if all(map(str.isdecimal, whole)) and not all(map(str.isdecimal, parts[0])):
            return parts
        return [{name: part[label] for name, part in whole.items()} for label in parts[0]]
    return [whole]


def _are_all(type_: type, items: list[Any]) -> bool:
    return set(map(type, items)) == {type_}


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
