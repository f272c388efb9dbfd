"""Sentences for people, kept as a template and its arguments so that the window can translate."""

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from string import Formatter
from typing import Any

Translate = Callable[[str], str]


@dataclass(frozen=True)
class Message:
    """A ``str.format`` template with named arguments.

    The format ``{n:# row|# rows}`` picks the singular or the plural and puts the number at ``#``.
    An argument may itself be a message. Users' text goes in arguments, never in the template.
    """

    template: str
    arguments: Mapping[str, Any] = field(default_factory=dict, hash=False)

    def render(self, translate: Translate = str) -> str:
        return _Renderer(translate).vformat(translate(self.template), (), self.arguments)

    def __str__(self) -> str:
        return self.render()

    def __repr__(self) -> str:
        return f"Message({self.render()!r})"


class _Renderer(Formatter):
    def __init__(self, translate: Translate) -> None:
        self._translate = translate

    def format_field(self, value: Any, format_spec: str) -> str:
        if isinstance(value, Message):
            return value.render(self._translate)
        if "|" in format_spec:
            singular, plural = format_spec.split("|")
            return (singular if value == 1 else plural).replace("#", f"{value:,}")
        return format(value, format_spec)


def msg(template: str, /, **arguments: Any) -> Message:
    """Make a message. The template is always a literal, so that it can be found and translated."""
    return Message(template, arguments)


def listing(values: Iterable[object], most: int = 6) -> Message:
    """The first few values in quotes, and how many more there are."""
    quoted = [f"'{value}'" for value in values]
    shown = ", ".join(quoted[:most])
    if len(quoted) <= most:
        return msg("{shown}", shown=shown)
    return msg("{shown} and {n:,} more", shown=shown, n=len(quoted) - most)


def near_match(wanted: str, known: Iterable[str]) -> str | None:
    by_folded = {name.casefold(): name for name in known}
    near = get_close_matches(wanted.casefold(), by_folded, n=1)
    return by_folded[near[0]] if near else None


def suggestion(wanted: str, known: Iterable[str]) -> Message:
    """The end of a sentence about an unknown name: the near match, or else the known names."""
    names = list(dict.fromkeys(known))
    if (near := near_match(wanted, names)) is not None:
        return msg("did you mean '{name}'?", name=near)
    return msg("the choices are {names}.", names=listing(names, most=12))
