"""Reading one column's text as numbers or dates, by the conventions of its table."""

from collections import defaultdict
from dataclasses import dataclass, field

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.dates import read_dates
from mlstudio.data.numbers import CURRENCY, DECIMAL_MARKS, read_numbers
from mlstudio.data.schema import Kind, Notation
from mlstudio.data.spellings import Spellings

_FIRST, _SECOND = 0, 1


@dataclass
class Conventions:
    """How a table writes numbers and dates. Each convention is a position in ``TwoReadings``."""

    given: dict[Kind, int] = field(default_factory=dict)
    shown: dict[Kind, set[int]] = field(default_factory=lambda: defaultdict(set))
    """Those that some column proves."""
    separator: str | None = None
    missing_words: set[str] = field(default_factory=set)
    """What stands for a missing value in the columns of numbers and dates."""
    na_is_bare: bool = False
    """Whether the file quotes all its words but never NA, as R writes a missing value."""
    trained: dict[str, Notation] = field(default_factory=dict)
    """How a training file wrote the columns of these names."""

    def settled(self, kind: Kind) -> int | None:
        """The convention that was given, or the only one that the columns prove."""
        shown = self.shown[kind]
        return self.given.get(kind, min(shown) if len(shown) == 1 else None)


class Parsed:
    """A column read as one kind. Make all of a table's before asking any for its values."""

    def __init__(
        self,
        spellings: Spellings,
        kind: Kind,
        conventions: Conventions,
        *,
        forced: bool = False,
        known: int | None = None,
    ) -> None:
        """``known`` is the column's convention, where these cells are not the only evidence."""
        self.spellings, self.kind, self._conventions = spellings, kind, conventions
        text = spellings.value_text
        self._both = read_numbers(text) if kind == "numeric" else read_dates(text, compact=forced)
        votes = self._both.votes
        self._own = votes.index(max(votes)) if any(votes) and known is None else known
        self.unreadable = text.is_not_null() & self._values(self._own or _FIRST).is_null()
        if self.unreadable.any():
            return
        if self._own is not None:
            conventions.shown[kind].add(self._own)
        if text.null_count() > spellings.text.null_count():
            conventions.missing_words.update(spellings.text.filter(text.is_null()).unique())

    def _values(self, convention: int) -> pl.Series:
        given = self._conventions.given.get(self.kind)
        if given is None and self.kind == "numeric":
            return self._both.either(convention)
        return self._both.readings[convention if given is None else given]

    @property
    def fits_other_convention(self) -> bool:
        return any(r.count() == self.spellings.value_text.count() for r in self._both.readings)

    @property
    def is_doubtful(self) -> bool:
        """Whether some cell has a different value in each convention."""
        return self._both.doubtful.any()

    @property
    def is_unproven(self) -> bool:
        """Whether it is doubtful, and neither the options nor any column settle it."""
        unsettled = self._own is None and self._conventions.settled(self.kind) is None
        return unsettled and self.is_doubtful

    def convention(self) -> int | None:
        """The one that the cells are read by, unless they read the same in both."""
        if self._own is None and not self.is_doubtful:
            return None
        return self._conventions.given.get(self.kind, self._convention([]))

    def values(self, notices: list[Message], rows_above: int = 0) -> pl.Series:
        """A value for each row. Refuses a cell that cannot be read."""
        if self.unreadable.any():
            row, cell = self.spellings.first(self.unreadable)
            raise InputError(
                msg(
                    "Column '{name}' holds '{cell:.60}' in row {row:,}, which is not {what}.",
                    name=self.spellings.name,
                    cell=cell,
                    row=rows_above + row,
                    what=self.noun,
                )
            )
        if self.kind == "numeric":
            notices += self._mixtures()
        elif any(self._both.votes) and "datetime" not in self._conventions.given:
            notices += self._year_doubts()
        return self.spellings.by_row(self._values(self._convention(notices)))

    @property
    def noun(self) -> Message:
        return msg("a number") if self.kind == "numeric" else msg("a date")

    def _convention(self, notices: list[Message]) -> int:
        if self._own is not None:
            return self._own
        shown, doubtful = self._conventions.shown[self.kind], self._both.doubtful
        if self.kind in self._conventions.given or not doubtful.any():
            return _FIRST
        if len(shown) == 1:
            return min(shown)
        trained = self._conventions.trained.get(self.spellings.name, Notation())
        return self.unproven(trained, notices)

    def unproven(self, trained: Notation, notices: list[Message]) -> int:
        """For doubtful cells that their file does not settle: as in training, or else a guess."""
        if self.kind == "datetime" and trained.day_first is not None:
            return _FIRST if trained.day_first else _SECOND
        if self.kind == "datetime" or trained.decimal_comma is None:
            return self._guess(notices)
        if not trained.decimal_comma and self._guess([]) == _SECOND:
            notices.append(self._number_doubt(_FIRST))  # Semicolons speak against training.
        return _SECOND if trained.decimal_comma else _FIRST

    def _guess(self, notices: list[Message]) -> int:
        entry = self._both.doubtful.arg_true()[0]
        cell, separator = self.spellings.text[entry], self._conventions.separator
        if self.kind == "datetime":
            american = cell.lower().endswith(("am", "pm")) or _are_monthly(self._values(_SECOND))
            convention = _SECOND if american else _FIRST
            if "." not in cell[:3]:  # Nobody puts the month first in 01.02.2024.
                notices.append(self._date_doubt(cell, self._both.readings[convention][entry]))
            return convention
        continental = separator == ";" and ("," in cell or _are_grouped(self.spellings.value_text))
        convention = _SECOND if continental else _FIRST
        if "," in cell or separator == ";":
            notices.append(self._number_doubt(convention))
        return convention

    def _date_doubt(self, cell: str, value: object) -> Message:
        return msg(
            "In '{name}', {cell} was read as {value:%Y-%m-%d}; "
            "if day and month are the other way round, say so in the import options.",
            name=self.spellings.name,
            cell=cell,
            value=value,
        )

    def _year_doubts(self) -> list[Message]:
        """24-01-31 may start with its year, if the first number varies less than the last."""
        text = self.spellings.value_text
        known = text.drop_nulls().head(1000)
        if not known.str.contains(r"^\d\d[-/.](0\d|1[0-2])[-/.]([0-2]\d|3[01])\b").all():
            return []
        if known.str.slice(0, 2).n_unique() >= known.str.slice(6, 2).n_unique():
            return []
        entry = text.is_not_null().arg_true()[0]
        return [
            msg(
                "In '{name}', {cell} was read as {value:%Y-%m-%d}; "
                "if the year comes first, write it with four digits.",
                name=self.spellings.name,
                cell=text[entry],
                value=self._values(self._own or _FIRST)[entry],
            )
        ]

    def _number_doubt(self, convention: int) -> Message:
        entry = self._both.doubtful.arg_true()[0]
        cell, value = self.spellings.text[entry], self._both.readings[convention][entry]
        return msg(
            "In '{name}', {cell} was read as {value:g}; "
            "if that is wrong, choose the decimal mark in the import options.",
            name=self.spellings.name,
            cell=cell,
            value=value,
        )

    def _mixtures(self) -> list[Message]:
        name, text = self.spellings.name, self.spellings.value_text.drop_nulls()
        found = []
        if all(self._both.votes):
            found.append(
                msg(
                    "'{name}' has both {marks} as decimal marks.",
                    name=name,
                    marks=listing(DECIMAL_MARKS),
                )
            )
        dressed = text.filter(text.str.contains(r"[^-+0-9.,e]"))
        if dressed.is_empty():
            return found
        if 0 < dressed.str.contains("[%％]").sum() < (text != "0").sum():
            found.append(
                msg("Only some values of '{name}' have a % sign; 5% was read as 0.05.", name=name)
            )
        currencies = dressed.str.extract(CURRENCY, 0).drop_nulls().unique(maintain_order=True)
        if len(currencies) > 1:
            found.append(
                msg(
                    "'{name}' mixes the currencies {signs}, which were not converted.",
                    name=name,
                    signs=listing(currencies),
                )
            )
        return found


def _are_monthly(dates: pl.Series) -> bool:
    """The first of each month is likelier than the first twelve days of each January."""
    return bool((dates.dt.day() == 1).all()) and dates.dt.year().drop_nulls().n_unique() > 1


def _are_grouped(text: pl.Series) -> bool:
    """Whoever writes the fraction 1.200 with its zeros does not write 980 without them."""
    return text.str.contains(r"\.[0-9]{2}0\b").any() and text.str.contains(r"^[0-9]{2,3}$").any()
