"""A tree's rules in words, to be searched."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

from mlstudio.core.messages import Message
from mlstudio.core.tasks import checkpoint
from mlstudio.models.tree_rules import Rule
from mlstudio.workflow.explain.tree_sheet import Sheet
from mlstudio.workflow.picture.colours import Colour

MOST_RULES = 50_000
_FIRST_BATCH = 200


@dataclass(frozen=True, slots=True)
class Entry:
    rule: Rule
    text: str
    """With its thresholds rounded."""
    folded: str
    colour: Colour


@dataclass(frozen=True)
class Found:
    entries: list[Entry]
    n_read: int
    n_rules: int


class RuleBook:
    """Rules are worded once, as far as they have been asked for. For one thread."""

    def __init__(self, sheet: Sheet, say: Callable[[Message], str] = str) -> None:
        self.sheet, self._say = sheet, say
        self._entries: list[Entry] = []
        self._unread = islice(sheet.working.final.rules(), MOST_RULES)
        self._n_rules = int(sheet.working.final.tree.is_leaf.sum())

    def search(self, query: str) -> Iterator[Found]:
        """Ever more of the rules that hold each phrase of the query; commas part the phrases."""
        phrases = [_folded(phrase) for phrase in query.replace("，", ",").split(",")]
        found: list[Entry] = []
        n_read, due = 0, max(_FIRST_BATCH, len(self._entries))
        for n_read, entry in enumerate(self._all(), 1):
            if all(phrase in entry.folded for phrase in phrases):
                found.append(entry)
            if n_read == due < self._n_rules:
                due *= 3
                yield Found(found[:], n_read, self._n_rules)
        yield Found(found, n_read, self._n_rules)

    def _all(self) -> Iterator[Entry]:
        yield from self._entries[:]
        for rule in self._unread:
            short = replace(rule, conditions=tuple(map(self.sheet.rounded, rule.conditions)))
            text = " ".join(self._say(short.text()).split())
            self._entries.append(Entry(rule, text, _folded(text), self.sheet.colour(rule.answer)))
            checkpoint()
            yield self._entries[-1]


def _folded(text: str) -> str:
    """Case and spaces do not matter, and the signs may be typed as on a keyboard."""
    return "".join(text.casefold().split()).replace("<=", "≤").replace("!=", "≠")
