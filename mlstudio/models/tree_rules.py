"""A tree's tests as conditions in the user's names and units, and its leaves as if-then rules."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, replace
from datetime import datetime, timedelta

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.data.schema import Feature, Label, Target
from mlstudio.kernels.arrays import Vector
from mlstudio.kernels.tree_nodes import (
    BY_THRESHOLD,
    BY_VALUE,
    EVERY_BRANCH,
    FALLBACK,
    FEATURE,
    TEST,
)
from mlstudio.models.tree import Tree

_EPOCH = datetime(1970, 1, 1)


def value_text(feature: Feature, value: float) -> str:
    """A threshold, without the last digits that halving a sum leaves behind."""
    if feature.kind == "datetime" and -6e10 < value < 2.5e11:
        return str(_EPOCH + timedelta(seconds=value)).removesuffix(" 00:00:00")
    return f"{value:.15g}"


@dataclass(frozen=True)
class Condition:
    """A number in (low, high], or a category among ``codes`` (outside them, if ``negated``)."""

    column: int
    feature: Feature
    low: float = -math.inf
    high: float = math.inf
    codes: frozenset[int] = frozenset()
    negated: bool = False
    missing: float = 0.0
    """The share of a row with a missing value that passes."""
    names_missing: bool = False
    """Whether the words mention it: not if rows are shared, or no training row lacked the value."""

    def shares(self, values: Vector) -> Vector:
        """How much of each row passes, given its value in this column."""
        if self.feature.is_categorical:
            passes = np.isin(values, list(self.codes), invert=self.negated)
        else:
            passes = (values > self.low) & (values <= self.high)
        return np.where(np.isnan(values), self.missing, passes)

    def __and__(self, other: "Condition") -> "Condition":
        if self.negated == other.negated:
            codes = self.codes | other.codes if self.negated else self.codes & other.codes
        else:
            codes = other.codes - self.codes if self.negated else self.codes - other.codes
        return replace(
            self,
            low=max(self.low, other.low),
            high=min(self.high, other.high),
            codes=codes,
            negated=self.negated and other.negated,
            missing=self.missing * other.missing,
        )

    def text(self, most: int | None = None) -> Message:
        """In words, with at most so many categories named."""
        name = self.feature.name
        known = self._categories(most) if self.feature.is_categorical else self._interval()
        if isinstance(known, bool):
            if known and self.missing and self.names_missing:
                return msg("{name} is anything", name=name)
            return (
                msg("{name} is known", name=name) if known else msg("{name} is missing", name=name)
            )
        if self.missing and self.names_missing:
            return msg("{known} or missing", known=known)
        return known

    def branch_text(self, most: int | None = None) -> Message:
        """Without the feature's name, as on the edge below a node that names it."""
        if self.feature.is_categorical:
            negated, values, count = self._named(most)
            known = msg("not {values}", values=values) if negated else msg("{x}", x=values)
            if negated and count > 1:
                known = msg("any other")
            if not count:
                return msg("known") if negated else msg("missing")
        elif isinstance(passes := self._interval(), bool):
            return msg("known") if passes else msg("missing")
        elif self.low == -math.inf:
            known = msg("≤ {x}", x=value_text(self.feature, self.high))
        else:
            known = msg("> {x}", x=value_text(self.feature, self.low))
        return msg("{known} or ?", known=known) if self.missing and self.names_missing else known

    def __str__(self) -> str:
        return str(self.text())

    def _interval(self) -> Message | bool:
        """True or False if all known values pass, or none."""
        if self.low >= self.high or self.high - self.low == math.inf == self.high == -self.low:
            return self.low < self.high
        name = self.feature.name
        low, high = (value_text(self.feature, end) for end in (self.low, self.high))
        if self.low == -math.inf:
            return msg("{name} ≤ {high}", name=name, high=high)
        if self.high == math.inf:
            return msg("{name} > {low}", name=name, low=low)
        return msg("{low} < {name} ≤ {high}", name=name, low=low, high=high)

    def _categories(self, most: int | None) -> Message | bool:
        name, (negated, values, count) = self.feature.name, self._named(most)
        if not count:
            return negated
        if count == 1:
            return msg("{name} {sign} {value}", name=name, sign="=≠"[negated], value=values)
        if negated:
            return msg("{name} not in {{{values}}}", name=name, values=values)
        return msg("{name} in {{{values}}}", name=name, values=values)

    def _named(self, most: int | None) -> tuple[bool, str, int]:
        """The categories that pass, or (True) those that do not if they are fewer; and how many."""
        levels, codes, negated = self.feature.levels, self.codes, self.negated
        if 2 * len(codes) + negated > len(levels):
            codes, negated = frozenset(range(len(levels))) - codes, not negated
        named = [levels[code] for code in sorted(codes)[:most]]
        return negated, ", ".join(named + ["…"] * (len(named) < len(codes))), len(codes)


def condition_of(tree: Tree, parent: int, child: int, features: tuple[Feature, ...]) -> Condition:
    """What a row must meet to go from a node to this child of it."""
    column, test, fallback = map(int, tree.links[parent, [FEATURE, TEST, FALLBACK]])
    branch, shared = child - tree.children(parent).start, fallback == EVERY_BRANCH
    missing = float(tree.weight[child] / tree.weight[parent] if shared else fallback == branch)
    named = bool(tree.has_gaps[column]) and not shared
    condition = Condition(column, features[column], missing=missing, names_missing=named)
    if test == BY_THRESHOLD:
        threshold = float(tree.thresholds[parent])
        return replace(condition, low=threshold) if branch else replace(condition, high=threshold)
    if test == BY_VALUE:
        return replace(condition, codes=frozenset([branch]))
    return replace(condition, codes=frozenset(tree.listed(parent).tolist()), negated=branch == 1)


@dataclass(frozen=True)
class Rule:
    """A leaf, with one condition for each feature on the way to it."""

    node: int
    conditions: tuple[Condition, ...]
    target: str
    answer: Label
    rows: float
    share: float | None
    """For classes, the share of its training rows that the rule gets right."""

    def text(self, most: int | None = None) -> Message:
        answer = self.answer if self.share is not None else f"{self.answer:.6g}"
        then = msg("{target} = {answer}", target=self.target, answer=answer)
        if not self.conditions:
            return msg("always {then}", then=then)
        parts = [condition.text(most) for condition in self.conditions]
        if len(parts) > 1:
            parts = [msg("({part})", part=p) if "known" in p.arguments else p for p in parts]
        while len(parts) > 1:  # Joined by halves, as a chain would nest as deep as it is long.
            pairs = zip(parts[::2], parts[1::2], strict=False)
            parts = [msg("{a} and {b}", a=a, b=b) for a, b in pairs] + parts[len(parts) // 2 * 2 :]
        return msg("if {conditions} then {then}", conditions=parts[0], then=then)

    def __str__(self) -> str:
        return str(self.text())


def rules_of(tree: Tree, features: tuple[Feature, ...], target: Target) -> Iterator[Rule]:
    """From left to right. Every row meets exactly one, unless the tree shares it among branches."""
    answers = tree.answers()
    waiting: list[tuple[int, dict[int, Condition]]] = [(0, {})]
    while waiting:
        node, met = waiting.pop()
        for child in reversed(children := tree.children(node)):
            new = condition_of(tree, node, child, features)
            both = met[new.column] & new if new.column in met else new
            waiting.append((child, met | {new.column: both}))
        if not children:
            answer = target.classes[answers[node]] if target.classes else float(answers[node])
            share = float(tree.values[node].max()) if target.classes else None
            yield Rule(node, (*met.values(),), target.name, answer, float(tree.weight[node]), share)
