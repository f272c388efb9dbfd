"""What is remembered of each run, and which runs are worth remembering."""

from collections.abc import Sequence
from dataclasses import dataclass, fields, is_dataclass, replace
from secrets import randbelow
from typing import Any
from weakref import WeakKeyDictionary

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.data.chosen import without_features
from mlstudio.data.table import Table
from mlstudio.models.fitted import FittedModel

MOST_RUNS = 200
MODEL_BYTES = 256 * 2**20
_MEMBERS_WEIGHED = 8
_weights: WeakKeyDictionary[FittedModel, int] = WeakKeyDictionary()


@dataclass(frozen=True, eq=False, kw_only=True)
class RunRecord:
    """A finished run. All but ``estimator`` and ``model`` is plain text, numbers and flags."""

    number: int = 0
    """Counts the runs on one table from 1, and identifies the record."""
    name: str = ""
    pinned: bool = False
    estimator: Estimator
    """Unfitted, with all its settings. Its ``random_state`` is the seed."""
    target: str | None
    features: tuple[str, ...]
    hold_out: bool = False
    score: float
    """Held-out accuracy or R², or the silhouette."""
    baseline: float | None = None
    optimistic: bool = False
    """Whether the settings or features were chosen by looking at the rows that gave the score."""
    not_chosen: tuple[str, ...] = ()
    """Of an optimistic run: the columns that a genetic search on those rows had left out."""
    honest_score: float | None = None
    """Of an optimistic run: the score from rows that the choice never saw."""
    seconds: float = 0
    """Spent in fitting."""
    outdated: bool = False
    """Whether the table's cells have changed since."""
    model: FittedModel | None = None
    """None once newer runs need the memory."""

    @property
    def is_kept(self) -> bool:
        """Whether the user showed interest in it. Such a run is never dropped or overwritten."""
        return self.pinned or bool(self.name)

    def differences(self, other: "RunRecord") -> frozenset[str]:
        """The names of what was set differently."""
        mine, theirs = self._choices(), other._choices()
        return frozenset(n for n in mine.keys() | theirs.keys() if mine.get(n) != theirs.get(n))

    def _choices(self) -> dict[str, Any]:
        settings = {name: repr(value) for name, value in self.estimator.get_params().items()}
        return settings | {
            "the algorithm": type(self.estimator),
            "the columns": (self.target, self.features),
            "the scoring": self.hold_out,
        }

    def columns_restored(self, table: Table) -> Table:
        """The table with this run's target and features, as far as it still has them."""
        if self.target is None or self.target in table:
            table = table.with_target(self.target)
        if self.estimator.problem not in ("clustering", table.problem) and table.target:
            table = replace(table, chosen_problem=self.estimator.problem)
        table, wanted = without_features(table, self.not_chosen, hold_out=False), set(self.features)
        wrong = [
            replace(column, role="feature" if column.name in wanted else "ignored", reason=None)
            for column in table.columns
            if column.role != "target" and (column.role == "feature") != (column.name in wanted)
        ]
        return table.with_column(*wrong)


def columns_of(table: Table) -> tuple[str | None, tuple[str, ...]]:
    """The names of the target and the features."""
    target = table.target.name if table.target else None
    return target, tuple(column.name for column in table.features)


def has_same_cells(one: Table, other: Table) -> bool:
    """Whether the two differ in the roles of their columns at most."""
    if len(one.columns) != len(other.columns) or one.excluded is not other.excluded:
        return False
    return all(a.values is b.values for a, b in zip(one.columns, other.columns, strict=True))


def seeded(estimator: Estimator) -> Estimator:
    """With a seed drawn now if it has none, so that the run can be repeated."""
    if estimator.random_state is not None:
        return estimator
    return replace(estimator, random_state=randbelow(2**31))


def within_limits(records: Sequence[RunRecord]) -> tuple[RunRecord, ...]:
    """Without the oldest runs beyond the limit, and the oldest models. Kept runs come first."""
    by_claim = sorted(records, key=lambda record: (record.is_kept, record.number), reverse=True)
    room, staying = MODEL_BYTES, []
    for place, record in enumerate(by_claim):
        if place < MOST_RUNS or record.is_kept:
            size = _weight(record.model) if record.model else 0
            staying.append(record if size <= room else replace(record, model=None))
            room -= size if size <= room else 0
    return tuple(sorted(staying, key=lambda record: record.number))


def _weight(model: FittedModel) -> int:
    if model not in _weights:
        _weights[model] = _bytes_of(model.learned)
    return _weights[model]


def _bytes_of(part: Any) -> int:
    """Roughly: the first members of an ensemble stand for the rest."""
    if isinstance(part, np.ndarray):
        return part.nbytes
    if isinstance(part, tuple) and part:
        some = part[:_MEMBERS_WEIGHED]
        return sum(map(_bytes_of, some)) * len(part) // len(some)
    if is_dataclass(part):
        return sum(_bytes_of(getattr(part, entry.name)) for entry in fields(part))
    return 0
