"""Settings that were chosen by their held-out score, which makes that score optimistic."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Self

from mlstudio.algorithms.base import Estimator
from mlstudio.data.chosen import is_optimistic
from mlstudio.data.table import Table
from mlstudio.workflow.history import RunRecord, columns_of, has_same_cells
from mlstudio.workflow.search.search_space import Space, setting, with_settings


@dataclass(frozen=True, eq=False, kw_only=True)
class Hindsight:
    """The mark that a search leaves. It does not matter whether a setting is clicked or typed."""

    table: Table
    target: str | None
    key: str
    before: Mapping[str, str] = field(default_factory=dict)
    """The searched settings as they were. The mark applies once any of them is otherwise."""
    exactly: str | None = None
    """Or else the one estimator to which it applies."""
    is_comparison: bool = False
    score: float | None = None
    """Accuracy or R² from rows that the choice never saw."""

    @classmethod
    def of_search(cls, space: Space, table: Table) -> Self:
        before = {name: repr(setting(space.estimator, name)) for name in space.names}
        return cls(table=table, target=columns_of(table)[0], key=space.estimator.key, before=before)

    @classmethod
    def of_leader(cls, leader: Estimator, table: Table, score: float | None) -> Self:
        target, exactly = columns_of(table)[0], _identity(leader)
        return cls(
            table=table,
            target=target,
            key=leader.key,
            exactly=exactly,
            is_comparison=True,
            score=score,
        )

    @classmethod
    def of_record(cls, record: RunRecord, table: Table) -> Self:
        """For a run that comes from a file, without the search that led to it."""
        return cls(
            table=record.columns_restored(table),
            target=record.target,
            key=record.estimator.key,
            exactly=_identity(record.estimator),
            score=None if record.outdated else record.honest_score,
        )

    def applies(self, estimator: Estimator, table: Table) -> bool:
        if estimator.key != self.key or columns_of(table)[0] != self.target:
            return False
        changed = (repr(setting(estimator, name)) != was for name, was in self.before.items())
        return self.exactly == _identity(estimator) or any(changed)

    def score_on(self, table: Table) -> float | None:
        """The score holds only for the columns and cells that were searched."""
        same = columns_of(table) == columns_of(self.table) and has_same_cells(table, self.table)
        return self.score if same and not is_optimistic(table) else None


def hindsight_of(
    marks: Iterable[Hindsight], estimator: Estimator, table: Table
) -> Hindsight | None:
    """The newest mark that applies, to the estimator or else to the one inside it."""
    newest_first = list(marks)[::-1]
    if found := next((mark for mark in newest_first if mark.applies(estimator, table)), None):
        return found
    inner = getattr(estimator, "estimator", None)
    found = hindsight_of(newest_first[::-1], inner, table) if isinstance(inner, Estimator) else None
    return found and replace(found, score=None)


def inherited(marks: Iterable[Hindsight], space: Space, table: Table) -> Hindsight | None:
    """The earlier tuning that a search builds on, and so cannot keep out of its own score.

    A sweep overwrites the swept settings, whereas a random search also tries them as they are.
    """
    earlier = [mark for mark in marks if not mark.is_comparison]
    if not space.is_random:
        swept = set(space.names)
        earlier = [
            replace(mark, before={n: was for n, was in mark.before.items() if n not in swept})
            for mark in earlier
        ]
    return hindsight_of(earlier, space.estimator, table)


def _identity(estimator: Estimator) -> str:
    return repr(with_settings(estimator, {"random_state": 0}))
