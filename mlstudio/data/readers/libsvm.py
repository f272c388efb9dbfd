"""LIBSVM and SVMlight text: a label, then ``index:value`` for each value that is not zero."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data import limits
from mlstudio.data.kinds import categorical
from mlstudio.data.numbers import are_whole, spell_numbers
from mlstudio.data.readers.raw import RawColumn, Reading
from mlstudio.data.readers.source import Source

_LINE = re.compile(r"\s*[-+.\deE]+(\s+qid:\d+)?(\s+\d+:[-+.\deE]+)*\s*")
_MOST_CLASSES = 30
_SLICE_BYTES = 2**20


def looks_like_libsvm(lines: Sequence[str]) -> bool:
    data = [text for line in lines[:20] if (text := line.partition("#")[0].strip())]
    return any(":" in line for line in data) and all(map(_LINE.fullmatch, data[:3]))


def read_libsvm(source: Source, reading: Reading) -> list[RawColumn]:
    source.check_size(1)
    labels, entries = [], []
    height = highest = 0
    for lines in _numbered_lines(source):
        tokens = lines.select("line", token=pl.col("text").str.extract_all(r"\S+"))
        labels.append(_labels(tokens))
        entries.append(_entries(tokens.with_row_index("row", height)))
        height += len(lines)
        highest = int(entries[-1]["index"].to_numpy().max(initial=highest))
        limits.check_shape(height, highest + 1)
        if reading.most_rows is not None and height >= reading.most_rows:
            break
    limits.check_memory(height, highest + 1)
    matrix = np.zeros((highest + 1, height))
    for part in entries:
        checkpoint()
        matrix[part["index"].to_numpy(), part["row"].to_numpy()] = part["value"].to_numpy()
    lowest = 0 if any(0 in part["index"] for part in entries) else 1
    features = [RawColumn(pl.Series(f"feature_{i}", matrix[i])) for i in range(lowest, highest + 1)]
    label = pl.concat(labels).alias("label")
    if are_whole(label) and label.n_unique() <= min(_MOST_CLASSES, max(2, height / 2)):
        label = categorical(spell_numbers(label))
    return [*features, RawColumn(label, role="target")]


def _numbered_lines(source: Source) -> Iterator[pl.DataFrame]:
    number = 1
    for block in source.blocks():
        text = pl.Series("text", block.decode().removesuffix("\n").split("\n"))
        lines = text.str.replace("#.*", "").to_frame().with_row_index("line", number)
        number += len(lines)
        for part in lines.iter_slices(len(lines) * _SLICE_BYTES // len(block) + 1):
            checkpoint()
            yield part.filter(pl.col("text").str.contains(r"\S"))


def _labels(tokens: pl.DataFrame) -> pl.Series:
    first = tokens.with_columns(pl.col("token").list.first())
    labels = first["token"].cast(pl.Float64, strict=False)
    _refuse(first.filter(labels.is_null()), msg("one number as the label"))
    return labels


def _entries(tokens: pl.DataFrame) -> pl.DataFrame:
    token = pl.col("token")
    pairs = tokens.filter(token.list.len() > 1).with_columns(token.list.slice(1)).explode("token")
    halves = token.str.splitn(":", 2).struct
    pairs = pairs.filter(~token.str.starts_with("qid:")).with_columns(
        index=halves[0].cast(pl.UInt64, strict=False),
        value=halves[1].cast(pl.Float64, strict=False),
    )
    again = ~pl.struct("row", "index").is_first_distinct()
    _refuse(
        pairs.filter(pl.col("index").is_null() | pl.col("value").is_null() | again),
        msg("a new index:value pair"),
    )
    return pairs.select("row", "index", "value")


def _refuse(faulty: pl.DataFrame, expected: Message) -> None:
    if len(faulty):
        raise InputError(
            msg(
                "Cannot read line {line}: '{token:.60}' is not {expected}.",
                line=faulty["line"][0],
                token=faulty["token"][0],
                expected=expected,
            )
        )
