"""From a table and a scheme to a plan: the group or time column, and the rows of a test file."""

from dataclasses import replace

import numpy as np

from mlstudio.algorithms.base import with_validation
from mlstudio.core.errors import InputError
from mlstudio.core.messages import listing, msg
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.data.kinds import with_kind
from mlstudio.data.preparing import dataset_from
from mlstudio.data.schema import Problem
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Vector
from mlstudio.workflow.evaluate.schemes import Plan, Scheme
from mlstudio.workflow.evaluate.separate_test import plan_with_test, read_test_file

_FIRST_LOOK = 200


def plan_for(
    scheme: Scheme,
    table: Table,
    problem: Problem | None = None,
    *,
    validation: Table | None = None,
    test: Table | None = None,
) -> Plan:
    """The scheme's test file is read here, unless its table is given."""
    data = dataset_from(table, problem or table.problem)
    if table.excluded is not None and (n_excluded := np.count_nonzero(table.excluded)):
        template = (
            "{n:# excluded row is|# excluded rows are} not scored. Leaving out rows because they "
            "are hard to predict makes the scores too good."
        )
        data = replace(data, notices=(*data.notices, msg(template, n=n_excluded)))
    if validation is not None:
        data = with_validation(data, validation)
    if data.problem == "clustering":
        return Plan.of(scheme, data)
    if scheme.method == "test":
        rows = read_test_file(scheme, data.features) if test is None else test
        return plan_with_test(scheme, data, rows)
    if not scheme.needs_column:
        return Plan.of(scheme, data)
    if scheme.column is None:
        raise InputError(msg("Choose the column that divides the rows."))
    return keyed_plan(scheme, data, table.column(scheme.column))


def keyed_plan(scheme: Scheme, data: Dataset, column: Column) -> Plan:
    """The column has a value for each row of the table. A row without one might belong to any
    group or time, so it is left out."""
    if column.name == data.target.name:
        raise InputError(msg("The target '{name}' cannot also divide the rows.", name=column.name))
    if scheme.method == "time" and column.kind not in ("numeric", "datetime"):
        template = "'{name}' holds neither dates nor numbers, so it gives no order in time."
        raise InputError(msg(template, name=column.name))
    keys = (with_kind(column, "categorical") if column.kind == "text" else column).numbers()
    keys = keys if data.table_rows is None else keys[data.table_rows]
    data, known = _without_key(data, column.name, keys), np.flatnonzero(~np.isnan(keys))
    if not len(known):
        raise InputError(msg("'{name}' is empty in every row.", name=column.name))
    if n_unknown := len(keys) - len(known):
        template = "Left out {n:# row|# rows} with no value for '{name}'."
        notice = msg(template, n=n_unknown, name=column.name)
        data = replace(data.take(known), notices=(*data.notices, notice))
    return Plan.of(scheme, data, keys[known])


def _without_key(data: Dataset, name: str, keys: Vector) -> Dataset:
    """The key is no feature, under its own name or as a copy under another."""
    dropped = [
        feature.name
        for feature, values in zip(data.features, data.X.T, strict=True)
        if feature.name == name
        or all(np.array_equal(values[:n], keys[:n], equal_nan=True) for n in (_FIRST_LOOK, None))
    ]
    if not dropped:
        return data
    kept = [j for j, feature in enumerate(data.features) if feature.name not in dropped]
    if not kept:
        template = "'{name}' divides the rows, and there is no other feature to learn from."
        raise InputError(msg(template, name=name))

    def narrowed(rows: Dataset) -> Dataset:
        X = np.empty((len(rows), len(kept)))
        for part in pieces(*X.shape):
            X[part] = rows.X[part, kept]
        return replace(rows, X=X, features=tuple(rows.features[j] for j in kept))

    template = "These scores do not use {names} as a feature, because it divides the rows."
    return replace(
        narrowed(data),
        validation=None if data.validation is None else narrowed(data.validation),
        notices=(*data.notices, msg(template, names=listing(dropped))),
    )
