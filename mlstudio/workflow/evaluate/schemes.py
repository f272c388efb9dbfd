"""Ways to hold rows out, and the plan of splits that one of them makes of a table."""

from collections.abc import Mapping
from dataclasses import asdict, dataclass, replace
from numbers import Integral, Real
from typing import Any, Literal, Self, get_args

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import Message, listing, msg, suggestion
from mlstudio.data.dataset import Dataset
from mlstudio.data.splitting import assign_folds, assign_groups, assign_periods, hold_out
from mlstudio.kernels.arrays import Ints, Longs, Vector
from mlstudio.workflow.evaluate.overlap import check_validation_rows

Method = Literal["auto", "folds", "holdout", "loo", "groups", "time", "test"]
Split = tuple[Longs, Longs]
"""The sorted rows to train on, and those held out."""

LARGE_TABLE = 20_000
"""With more rows, one hold-out is precise enough."""
MOST_FOLDS = 100
MOST_REPEATS = 20
MOST_ROWS_ONE_BY_ONE = 2000
_NOT_FOR_CLUSTERS = msg(
    "Clusters have no right answers to score against; choose a target and a method that predicts."
)


@dataclass(frozen=True)
class Scheme:
    """How rows are held out. Each method reads only the fields that concern it."""

    method: Method = "auto"
    """The default means folds, or one hold-out on a large table."""
    folds: int = 5
    repeats: int = 1
    """How often "folds" and "holdout" shuffle afresh."""
    share: float = 0.2
    """Of the rows, for "holdout"."""
    column: str | None = None
    """For "groups" and "time". It is never a feature as well."""
    test: str | None = None
    """The path of the file for "test"."""
    labels: tuple[tuple[str, str], ...] = ()
    """Labels of the test file, each with the training label that it stands for."""
    seed: int = 0

    def __post_init__(self) -> None:
        if self.method not in get_args(Method):
            hint = suggestion(str(self.method), get_args(Method))
            raise InputError(msg("There is no method '{m}'; {hint}", m=self.method, hint=hint))
        _check_count("folds", self.folds, 2, MOST_FOLDS)
        _check_count("repeats", self.repeats, 1, MOST_REPEATS)
        _check_count("seed", self.seed, 0, 2**32 - 1)
        if not (isinstance(self.share, Real) and 0 < self.share < 1):
            template = "The share to hold out must lie between 0 and 1, not {share}."
            raise InputError(msg(template, share=self.share))

    @classmethod
    def of(
        cls,
        *,
        folds: int | None = None,
        repeats: int | None = None,
        holdout: float | None = None,
        leave_one_out: bool = False,
        groups: str | None = None,
        time: str | None = None,
        test: str | None = None,
        labels: Mapping[Any, Any] | None = None,
        seed: int | None = None,
    ) -> Self:
        """The scheme that the options of a command or a function ask for."""
        asked: dict[Method, Any] = {"holdout": holdout, "loo": leave_one_out or None}
        asked |= {"groups": groups, "time": time, "test": test}
        methods = [method for method, value in asked.items() if value is not None]
        if len(methods) > 1 or (folds is not None and {"holdout", "loo", "test"} & {*methods}):
            raise InputError(msg("Choose one way to hold rows out, not several."))
        method = methods[0] if methods else "auto" if folds is repeats is None else "folds"
        if repeats is not None and method not in ("folds", "holdout"):
            raise InputError(msg("Only random folds and a hold-out can be repeated."))
        if labels and method != "test":
            raise InputError(msg("Only the labels of a test file can be mapped."))
        given: dict[str, Any] = {"folds": folds, "repeats": repeats, "share": holdout, "seed": seed}
        return cls(
            method,
            column=time if groups is None else groups,
            test=test,
            labels=tuple((str(old), str(new)) for old, new in (labels or {}).items()),
            **{name: value for name, value in given.items() if value is not None},
        )

    def to_json(self) -> dict[str, Any]:
        return asdict(self) | {"labels": dict(self.labels)}

    @classmethod
    def from_json(cls, stored: Mapping[str, Any]) -> Self:
        return cls(**{**stored, "labels": tuple(dict(stored.get("labels", {})).items())})

    @property
    def needs_column(self) -> bool:
        return self.method in ("groups", "time")

    def settled(self, n_rows: int) -> Self:
        """With "auto" replaced by what it means for so many rows."""
        if self.method != "auto":
            return self
        method: Method = "holdout" if n_rows > LARGE_TABLE else "folds"
        return type(self)(method, seed=self.seed)


def _check_count(name: str, value: Any, low: int, high: int) -> None:
    if isinstance(value, bool) or not isinstance(value, Integral) or not low <= int(value) <= high:
        template = "'{name}' must be a whole number from {low:,} to {high:,}, not {value}."
        raise InputError(msg(template, name=name, low=low, high=high, value=value))


@dataclass(frozen=True, eq=False)
class Plan:
    """Rows and their splits. Everything that is compared must be judged on one plan."""

    scheme: Scheme
    """Never "auto"."""
    data: Dataset
    """The rows of a test file come last, and their ``table_rows`` count down from -1."""
    splits: list[Split]
    keys: Vector | None = None
    """Each row's group or time."""
    notices: tuple[Message, ...] = ()

    @classmethod
    def of(cls, scheme: Scheme, data: Dataset, keys: Vector | None = None) -> Self:
        """For a table, use :func:`mlstudio.workflow.evaluate.planning.plan_for`."""
        scheme = scheme.settled(len(data))
        parts = splits(scheme, data, keys)
        check_validation_rows(data.validation, data)
        return cls(scheme, data, parts, keys, (*data.notices, *_rare_classes(data)))

    def check(self, estimator: Estimator) -> None:
        """Refuse at once what no fold could learn from. Only the training rows of a test count."""
        if estimator.problem != self.data.problem:
            raise InputError(_NOT_FOR_CLUSTERS)
        estimator.check(self.data.take(self.splits[0][0]) if self.is_test else self.data)

    @property
    def is_test(self) -> bool:
        return self.scheme.method == "test"

    def with_whole_folds(self) -> "Plan":
        """For what needs more than one held-out row at a time: folds in place of leave-one-out."""
        if self.scheme.method != "loo":
            return self
        folds = max(2, min(Scheme().folds, len(self.data) // 2))
        return Plan.of(Scheme("folds", folds, seed=self.scheme.seed), self.data)

    @property
    def repeats(self) -> int:
        """The splits are so many runs of equal length, and none holds a row out twice."""
        return self.scheme.repeats if self.scheme.method in ("folds", "holdout") else 1

    def within(self, rows: Longs, folds: int = 3) -> "Plan":
        """A plan over some training rows alone, for a search. It respects groups and time."""
        method = self.scheme.method if self.scheme.needs_column else "folds"
        scheme = replace(self.scheme, method=method, folds=folds, repeats=1)
        keys = None if self.keys is None else self.keys[rows]
        return Plan.of(scheme, self.data.take(rows), keys)

    @property
    def description(self) -> Message:
        scheme, n_folds, n_held = self.scheme, len(self.splits), len(self.splits[0][1])
        once = {
            "folds": msg("{n}-fold cross-validation", n=scheme.folds),
            "holdout": msg("On {n:# held-out row|# held-out rows}", n=n_held),
            "loo": msg("Leave-one-out over {n:,} rows", n=n_folds),
            "groups": msg("{n} folds that keep each '{name}' whole", n=n_folds, name=scheme.column),
            "time": msg("{n:# fold|# folds} in order of '{name}'", n=n_folds, name=scheme.column),
            "test": msg("On {n:# row|# rows} of the test file", n=n_held),
        }[scheme.method]
        return once if self.repeats == 1 else msg("{once}, {n} times", once=once, n=self.repeats)


def splits(scheme: Scheme, data: Dataset, keys: Vector | None = None) -> list[Split]:
    """The splits of these rows. "groups" and "time" need a key for each row."""
    scheme, rng = scheme.settled(len(data)), np.random.default_rng(scheme.seed)
    if data.problem == "clustering":
        raise InputError(_NOT_FOR_CLUSTERS)
    if len(data) < 2:
        raise InputError(msg("There are too few rows to hold any out."))
    n_splits = {"folds": scheme.folds * scheme.repeats, "holdout": scheme.repeats}.get(
        scheme.method, scheme.folds
    )
    require_memory(
        8 * len(data) * n_splits,
        msg("Dividing {n:,} rows {k:,} times", n=len(data), k=n_splits),
        msg("use fewer folds or repeats"),
    )
    if scheme.method == "holdout":
        return [hold_out(data, scheme.share, rng) for _ in range(scheme.repeats)]
    if scheme.method == "folds":
        if len(data) < scheme.folds:
            template = "{k} folds need as many rows, and there are only {n}."
            raise InputError(msg(template, k=scheme.folds, n=len(data)))
        deals = (assign_folds(data, scheme.folds, rng) for _ in range(scheme.repeats))
        return [split for folds in deals for split in _each_in_turn(folds)]
    if scheme.method == "loo":
        if len(data) > MOST_ROWS_ONE_BY_ONE:
            template = "Leave-one-out takes at most {most:,} rows, and there are {n:,}; use folds."
            raise InputError(msg(template, most=MOST_ROWS_ONE_BY_ONE, n=len(data)))
        return _each_in_turn(np.arange(len(data), dtype=np.int32))
    assert keys is not None, "a table's column gives the keys, and a test file has no splits"
    if keys.min() == keys.max():
        template = "'{name}' has the same value in every row, so it cannot divide them."
        raise InputError(msg(template, name=scheme.column))
    if scheme.method == "groups":
        return _each_in_turn(assign_groups(keys, scheme.folds, rng))
    periods = assign_periods(keys, scheme.folds + 1)
    later = range(1, periods.max() + 1)
    return [(np.flatnonzero(periods < p), np.flatnonzero(periods == p)) for p in later]


def _each_in_turn(folds: Ints) -> list[Split]:
    each = range(folds.max() + 1)
    return [(np.flatnonzero(folds != f), np.flatnonzero(folds == f)) for f in each]


def _rare_classes(data: Dataset) -> tuple[Message, ...]:
    if data.problem != "classification":
        return ()
    alone = [data.target.classes[c] for c in np.flatnonzero(data.class_counts() == 1)]
    template = "{names}: a class with only 1 row cannot be predicted when that row is held out."
    return (msg(template, names=listing(alone)),) if alone else ()
