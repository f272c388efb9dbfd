"""A table made ready for training: done once, however many runs follow."""

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import dataclass, replace

from mlstudio.algorithms.base import with_validation
from mlstudio.algorithms.catalog import KEYS, algorithm_for
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.data.chosen import is_optimistic
from mlstudio.data.dataset import Dataset
from mlstudio.data.preparing import dataset_from
from mlstudio.data.schema import Problem
from mlstudio.data.table import Table
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.headline import split_for_testing


@dataclass(frozen=True)
class Staging:
    """What a stage is made from. Tables compare by identity."""

    table: Table
    problem: Problem
    hold_out: bool = False
    validation: Table | None = None

    @property
    def is_optimistic(self) -> bool:
        """Whether the rows that give the held-out score helped to choose the features."""
        return self.problem != "clustering" and is_optimistic(self.table, hold_out=self.hold_out)


@dataclass(frozen=True, eq=False)
class Stage:
    staging: Staging
    data: Dataset
    """All usable rows."""
    training: Dataset
    test: Dataset | None
    test_rows: Longs | None
    """Where the test rows are in ``data``."""
    objections: Mapping[str, Message]
    """Why an algorithm does not suit these rows, by key."""


def prepare(staging: Staging) -> Stage:
    data, target = dataset_from(staging.table, staging.problem), staging.table.target
    if staging.problem == "regression" and target is not None and target.kind == "datetime":
        notice = msg("The dates in '{name}' are predicted as seconds since 1970.", name=target.name)
        data = replace(data, notices=(*data.notices, notice))
    training, test, test_rows = data, None, None
    if staging.hold_out and staging.problem != "clustering":
        if len(data) < 2:
            raise InputError(msg("There are too few rows to hold any out."))
        known, test_rows = split_for_testing(data)
        training, test = data.take(known), data.take(test_rows)
    if staging.validation is not None:
        training = with_validation(training, staging.validation)
    return Stage(staging, data, training, test, test_rows, _objections(staging.table, training))


def _objections(table: Table, data: Dataset) -> dict[str, Message]:
    """Rows that no algorithm can learn from are left for training to refuse."""
    objections = {}
    for key in KEYS:
        with suppress(InputError):
            estimator = algorithm_for(key, table.problem)()
            if (
                estimator.problem == data.problem
                and len(data)
                and (why := estimator.objection(data))
            ):
                objections[key] = why
    return objections
