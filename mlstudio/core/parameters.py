"""Declarations of an algorithm's settings.

One declaration gives the form in the window, the ``--set`` option, validation, the tuning range
and the parameter reference.
"""

import json
import math
import re
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, fields, replace
from functools import cache
from numbers import Integral, Real
from typing import Any, TypedDict, Unpack

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg

_LARGEST_WHOLE = 2**31 - 1


@dataclass(frozen=True, kw_only=True)
class Parameter:
    """A setting whose value is one of a few words. Its texts are message templates."""

    name: str = ""
    default: Any
    label: str
    help: str
    words: Mapping[Any, str] = field(default_factory=dict)
    """The named values, with their labels."""
    synonyms: Mapping[str, str] = field(default_factory=dict)
    """Other names that people use, each with the word that it means."""
    also: tuple[type, ...] = ()
    """Types of further values that code may pass, such as given centres. Training checks them."""
    advanced: bool = False
    when: Mapping[str, tuple[Any, ...]] = field(default_factory=dict)
    """The values that other settings must have for this one to matter."""

    def applies(self, settings: Mapping[str, Any]) -> bool:
        return all(
            is_word(settings[name]) and settings[name] in values
            for name, values in self.when.items()
        )

    def is_named(self, value: Any) -> bool:
        return is_word(value) and value in self.words

    def accepts(self, value: Any) -> bool:
        return self.is_named(self.meaning(value)) or isinstance(value, self.also)

    def meaning(self, value: Any) -> Any:
        return self.synonyms.get(value, value) if isinstance(value, str) else value

    def expectation(self) -> Message:
        return msg("one of {words}", words=listing(map(spelling, self.words), most=12))

    def check(self, value: Any) -> None:
        if not self.accepts(value):
            template = "{name} must be {expected}, not {value!r:.60}."
            raise InputError(
                msg(template, name=self.name, expected=self.expectation(), value=value)
            )

    def parse(self, text: str) -> Any:
        """The value that a person means by this text: a word, a number or JSON."""
        by_spelling = {spelling(word).casefold(): word for word in self.words} | dict(self.synonyms)
        if text.strip().casefold() in by_spelling:
            return by_spelling[text.strip().casefold()]
        value: Any = text
        for reader in (json.loads, float, int):
            try:
                value = reader(text)
            except ValueError:
                continue
        self.check(value)
        return value


@dataclass(frozen=True, kw_only=True)
class Flag(Parameter):
    """A setting that is on or off."""

    def is_named(self, value: Any) -> bool:
        return getattr(value, "dtype", type(value)) == bool  # noqa: E721 (NumPy's bool equals it)


@dataclass(frozen=True, kw_only=True)
class Number(Parameter):
    """A setting that is a number within limits, or one of a few words."""

    whole: bool
    low: float
    high: float
    tune: tuple[float, float] | None
    """The range of the slider and of tuning. Without one, the form shows only a number box."""
    log: bool
    above: bool = False
    """Whether the low limit is itself out of range."""

    def accepts(self, value: Any) -> bool:
        if isinstance(value, bool) or not isinstance(value, Integral if self.whole else Real):
            return super().accepts(value)
        amount: Any = value
        within = self.low <= amount <= self.high and _is_finite(value)
        return within and not (self.above and value == self.low)

    def check(self, value: Any) -> None:
        if self.high == _LARGEST_WHOLE and isinstance(value, int) and value > self.high:
            raise InputError(
                msg("{name} must be at most {high:,}.", name=self.name, high=self.high)
            )
        super().check(value)

    def expectation(self) -> Message:
        noun = msg("a whole number") if self.whole else msg("a number")
        if self.high in (math.inf, _LARGEST_WHOLE):
            template = "{noun} above {low:g}" if self.above else "{noun} of at least {low:g}"
        elif self.above:
            template = "{noun} above {low:g} and at most {high:,.10g}"
        else:
            template = "{noun} from {low:g} to {high:,.10g}"
        numbers = Message(template, {"noun": noun, "low": self.low, "high": self.high})
        if not self.words:
            return numbers
        return msg(
            "{numbers} or {words}", numbers=numbers, words=listing(map(spelling, self.words))
        )


@dataclass(frozen=True, kw_only=True)
class Sizes(Parameter):
    """A setting that is a row of sizes, such as those of layers, or one of a few words."""

    longest: int
    high: int

    def accepts(self, value: Any) -> bool:
        if not isinstance(value, Integral | tuple | list):
            return super().accepts(value)
        given: Any = value if isinstance(value, tuple | list) else [value]
        whole = all(isinstance(size, Integral) and not isinstance(size, bool) for size in given)
        return whole and len(given) <= self.longest and all(0 < n <= self.high for n in given)

    def expectation(self) -> Message:
        return msg(
            "up to {longest} whole numbers from 1 to {high:,}, such as 16,8, or {words}",
            longest=self.longest,
            high=self.high,
            words=listing(map(spelling, self.words)),
        )

    def parse(self, text: str) -> Any:
        """Sizes with commas or spaces between them, in brackets or not. "none" is no size."""
        parts = re.findall(r"[^\s,，]+", text.strip().strip("()[]"))
        if text.strip().casefold() == "none":
            return ()
        if not all(part.isdecimal() and len(part) < 10 for part in parts):
            return super().parse(text)
        self.check(value := tuple(map(int, parts)))
        return value


def _is_finite(value: Any) -> bool:
    try:
        return math.isfinite(value)
    except OverflowError:
        return False


def as_sizes(value: Any) -> tuple[int, ...]:
    """A value that :class:`Sizes` accepts and that is no word, as a tuple."""
    return tuple(map(int, value if isinstance(value, tuple | list) else [value]))


def is_word(value: Any) -> bool:
    return value is None or isinstance(value, str | bool)


def spelling(word: Any) -> str:
    """How a named value is typed at the command line."""
    return word if isinstance(word, str) else str(word).lower()


class _Common(TypedDict, total=False):
    label: str
    help: str
    synonyms: Mapping[str, str]
    also: tuple[type, ...]
    advanced: bool
    when: Mapping[str, tuple[Any, ...]]


def _declare(parameter: Parameter) -> Any:
    return field(default=parameter.default, metadata={Parameter: parameter})


def choice(default: Any, words: Mapping[Any, str], **common: Unpack[_Common]) -> Any:
    return _declare(Parameter(default=default, words=words, **common))


def flag(default: bool, **common: Unpack[_Common]) -> Any:
    return _declare(Flag(default=default, words={True: "On", False: "Off"}, **common))


def number(
    default: Any,
    *,
    low: float,
    high: float = math.inf,
    above: bool = False,
    tune: tuple[float, float] | None = None,
    log: bool = False,
    words: Mapping[Any, str] | None = None,
    whole: bool = False,
    **common: Unpack[_Common],
) -> Any:
    limits: dict[str, Any] = {"low": low, "high": high, "above": above, "tune": tune, "log": log}
    return _declare(Number(default=default, whole=whole, words=words or {}, **limits, **common))


def integer(default: Any, *, high: float = _LARGEST_WHOLE, **rest: Any) -> Any:
    """A :func:`number` that is whole."""
    return number(default, high=high, whole=True, **rest)


def sizes(
    default: Any, *, longest: int, high: int, words: Mapping[Any, str], **common: Unpack[_Common]
) -> Any:
    return _declare(Sizes(default=default, longest=longest, high=high, words=words, **common))


def _parameters_of(settings_type: type) -> dict[str, Parameter]:
    """The declarations of a dataclass by name: its own first, then those that it inherits."""
    order = [name for base in settings_type.__mro__ for name in vars(base)]
    declared = sorted(fields(settings_type), key=lambda entry: order.index(entry.name))
    return {entry.name: replace(entry.metadata[Parameter], name=entry.name) for entry in declared}


parameters_of: Callable[[type], dict[str, Parameter]] = cache(_parameters_of)
