"""Weka's ARFF, dense and sparse."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.data.readers.raw import RawColumn, Reading, text_columns
from mlstudio.data.readers.source import Source
from mlstudio.data.schema import Kind
from mlstudio.data.spellings import in_slices

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
_BEFORE_COMMENT = re.compile(rf"(?:{_QUOTED}|[^%]|(?<=[^\s,}}'\"])%)*")
_ATTRIBUTE = re.compile(rf"@attribute\s+({_QUOTED}|[^\s{{]+)\s*(\{{.*\}}|\w+)\s*(.*)", re.I)
_FIELD = re.compile(rf"(?:^|,)\s*((?:\d+\s+)?(?:{_QUOTED})(?=\s*(?:,|$))|[^,]*)\s*")
_WORD = re.compile(rf"{_QUOTED}|[^\s,]+")
_NEEDS_CARE = re.compile(r"""['"%{\s]""")
_WEIGHT = re.compile(r"(?<=.),?\s*\{\s*[-+.\deE]+\s*\}$")
_ESCAPES = {"n": "\n", "r": "\r", "t": "\t"}
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(("numeric", "real", "integer"), "numeric"),
    "string": "text",
    "date": "datetime",
}
_JAVA_DATE_FIELDS = {
    **{"yyyy": "%Y", "yy": "%y", "MMMM": "%B", "MMM": "%b", "MM": "%m", "M": "%m", "dd": "%d"},
    **{"d": "%d", "HH": "%H", "H": "%H", "hh": "%I", "h": "%I", "mm": "%M", "ss": "%S"},
    **{"SSS": "%3f", "a": "%p", "EEE": "%a", "Z": "%z"},
}

_Lines = Iterator[tuple[int, str]]


@dataclass(frozen=True)
class _Attribute:
    name: str
    kind: Kind
    levels: tuple[str, ...] = ()
    date_format: str = ""

    @property
    def omitted(self) -> str | None:
        """What a sparse row means by leaving it out."""
        return "0" if self.kind == "numeric" else next(iter(self.levels), None)


def looks_like_arff(lines: Sequence[str]) -> bool:
    first = next((text for line in lines if (text := line.strip()) and text[0] != "%"), "")
    return first.lower().startswith(("@relation", "@attribute"))


def read_arff(source: Source, reading: Reading) -> list[RawColumn]:
    numbered = enumerate(map(str.strip, source.lines()), 1)
    lines = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes = _header(lines, source)
    source.check_size(len(attributes))
    rows = islice(_rows(lines, attributes, reading), reading.most_rows)
    cells = text_columns(rows, len(attributes))
    reading.conventions.given["numeric"] = 0
    return [_column(a, text.alias(a.name)) for a, text in zip(attributes, cells, strict=True)]


def _fault(line: int, cause: Message) -> InputError:
    return InputError(msg("Cannot read line {line}: {cause}.", line=line, cause=cause))


def _uncommented(line: str) -> str:
    found = _BEFORE_COMMENT.match(line) if "%" in line else None
    return found[0].rstrip() if found else line


def _unquoted(word: str) -> str:
    if len(word) < 2 or word[0] not in "'\"" or word[-1] != word[0]:
        return word
    if "\\" not in word:
        return word[1:-1]
    return re.sub(r"\\(.)", lambda found: _ESCAPES.get(found[1], found[1]), word[1:-1])


def _value(word: str) -> str | None:
    return None if word in ("?", "") else _unquoted(word)


def _fields(text: str) -> list[str]:
    return [field.strip() for field in _FIELD.findall("," + text if text[:1] == "," else text)]


def _header(lines: _Lines, source: Source) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    for number, line in lines:
        if line.lower().startswith("@data") and attributes:
            return attributes
        if not line.lower().startswith("@relation"):
            line = _uncommented(line)
            while "{" in line and "}" not in line and (more := next(lines, None)):
                line += " " + _uncommented(more[1])
            attributes.append(_attribute(number, line))
    raise InputError(msg("'{name}' has no @data line.", name=source.name))


def _attribute(number: int, line: str) -> _Attribute:
    found = _ATTRIBUTE.fullmatch(line)
    if found is None:
        raise _fault(number, msg("an @attribute with a name and a type is expected"))
    name, type_ = _unquoted(found[1]), found[2]
    if type_[0] == "{":
        listed = type_[1:-1].strip()
        words = _fields(listed) if "," in listed else _WORD.findall(listed)
        levels = dict.fromkeys(_unquoted(word) for word in words if word)
        return _Attribute(name, "categorical", tuple(levels))
    if type_.lower() not in _KINDS:
        raise _fault(number, msg("attributes of type '{type}' are not supported", type=type_))
    return _Attribute(name, _KINDS[type_.lower()], date_format=_unquoted(found[3]))


def _rows(
    lines: _Lines, attributes: Sequence[_Attribute], reading: Reading
) -> Iterator[list[str | None]]:
    omitted = [attribute.omitted for attribute in attributes]
    for number, line in lines:
        if not _NEEDS_CARE.search(line):
            words = line.split(",")
        else:
            line = _uncommented(line)
            if line.endswith("}") and (weight := _WEIGHT.search(line)):
                line = line[: weight.start()]
                reading.remark(msg("The weights that the file gives its rows are not used."))
            if line[0] == "{" and line[-1] == "}":
                yield _sparse_row(number, line[1:-1].strip(), omitted.copy())
                continue
            words = _fields(line)
            if len(words) == 1 < len(attributes):
                words = _WORD.findall(line)
        if len(words) != len(attributes) and words[len(attributes) :] != [""]:
            raise _fault(
                number,
                msg(
                    "it has {found:# value|# values}, but there are {expected} attributes",
                    found=len(words),
                    expected=len(attributes),
                ),
            )
        yield list(map(_value, words[: len(attributes)]))


def _sparse_row(number: int, entries: str, row: list[str | None]) -> list[str | None]:
    for entry in filter(None, _fields(entries)):
        index, *value = entry.split(maxsplit=1)
        if not (value and index.isdecimal() and int(index[:18]) < len(row)):
            raise _fault(
                number, msg("'{entry:.60}' is not an attribute's index and a value", entry=entry)
            )
        row[int(index)] = _value(value[0])
    return row


def _column(attribute: _Attribute, text: pl.Series) -> RawColumn:
    if attribute.kind == "categorical":
        values = text.cast(pl.Enum(attribute.levels), strict=False)
        if len(unlisted := (values.is_null() & text.is_not_null()).arg_true()):
            raise InputError(
                msg(
                    "Column '{name}' holds '{cell:.60}' in row {row:,}, "
                    "which its @attribute line does not list.",
                    name=attribute.name,
                    cell=text[unlisted[0]],
                    row=unlisted[0] + 1,
                )
            )
        return RawColumn(values)
    if attribute.kind == "datetime" and attribute.date_format:
        return RawColumn(_dates(text, attribute.date_format), kind="datetime")
    return RawColumn(text, kind=attribute.kind)


def _dates(text: pl.Series, java_format: str) -> pl.Series:
    """By the declared format if that fits; else the text, which is then read like any date."""
    layout = re.sub(
        r"'([^']*)'|([a-zA-Z])\2*",
        lambda part: _JAVA_DATE_FIELDS.get(part[0], part[1] or part[0]),
        java_format,
    )
    try:
        dates = in_slices(text, lambda part: part.str.to_datetime(layout, time_unit="us"))
    except pl.exceptions.PolarsError:
        return text
    return dates.dt.replace_time_zone(None)
