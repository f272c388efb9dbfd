"""What the user may say about how a file is to be read."""

import codecs
from dataclasses import dataclass
from numbers import Integral

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg

SUFFIXES = (
    *(".csv", ".tsv", ".txt", ".data", ".dat", ".psv", ".tab", ".gz", ".zip"),
    *(".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"),
    *(".arff", ".libsvm", ".svm", ".parquet", ".jsonl", ".ndjson", ".json"),
)

ENCODINGS = {
    "utf-8": "Unicode (UTF-8)",
    "utf-16": "Unicode (UTF-16)",
    "gb18030": "Simplified Chinese (GBK, GB18030)",
    "big5hkscs": "Traditional Chinese (Big5)",
    "cp932": "Japanese (Shift JIS)",
    "cp949": "Korean (EUC-KR)",
    "cp1252": "Western European (Windows-1252)",
    "cp1250": "Central European (Windows-1250)",
    "cp1251": "Cyrillic (Windows-1251)",
    "cp1253": "Greek (Windows-1253)",
    "cp1254": "Turkish (Windows-1254)",
    "mac-roman": "Western European (Mac)",
}
"""The encodings of a chooser, with their labels. Any other that Python knows may be given."""

SEPARATORS = {",": "Comma", ";": "Semicolon", "\t": "Tab", "|": "Bar", " ": "Space"}
"""The separators that are guessed, with their labels. A space stands for any run of blanks."""

_SEPARATOR_WORDS = {"\\t": "\t"} | {label.lower(): mark for mark, label in SEPARATORS.items()}


@dataclass(frozen=True)
class ImportOptions:
    """Each option is guessed while it is ``None``."""

    encoding: str | None = None
    separator: str | None = None
    """One character, or its name such as "tab"."""
    decimal: str | None = None
    header: int | None = None
    """The row with the column names, counted from 1, or 0 if there is none."""
    sheet: str | int | None = None
    """A name, or a number counted from 1."""
    day_first: bool | None = None
    """Whether 01/02/2024 is the first of February."""

    def __post_init__(self) -> None:
        if self.encoding is not None:
            object.__setattr__(self, "encoding", _codec(self.encoding))
        if self.separator is not None:
            object.__setattr__(self, "separator", _separator(self.separator))
        if self.decimal not in (None, ".", ","):
            raise InputError(
                msg("The decimal mark must be '.' or ',', not {mark!r}.", mark=self.decimal)
            )
        if self.header is not None and (not isinstance(self.header, Integral) or self.header < 0):
            raise InputError(
                msg(
                    "The header must be a row number from 1, or 0 for none, not {row!r}.",
                    row=self.header,
                )
            )


def _codec(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, TypeError, ValueError):
        raise InputError(msg("There is no encoding called {name!r}.", name=name)) from None
    return codecs.lookup(name).name


def _separator(given: str) -> str:
    mark = _SEPARATOR_WORDS.get(str(given).lower(), str(given))
    if len(mark) != 1 or mark in '"\r\n':
        raise InputError(
            msg("The separator must be one character, 'tab' or 'space', not {mark!r}.", mark=given)
        )
    return mark
