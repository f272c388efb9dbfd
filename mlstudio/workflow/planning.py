"""From a table and a scheme to a plan: the group or time column, and the rows of a test file."""

from dataclasses import replace

import numpy as np

from mlstudio.algorithms.base import with_validation
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset
from mlstudio.data.kinds import with_kind
from mlstudio.data.preparing import dataset_from
from mlstudio.data.schema import Problem
from mlstudio.data.table import Table
from mlstudio.kernels.arrays import Vector
from mlstudio.workflow.schemes import Plan, Scheme
from mlstudio.workflow.separate_test import plan_with_test, read_test_file


def plan_for(
    scheme: Scheme,
    table: Table,
    problem: Problem | None = None,
    *,
    validation: Table | None = None,
    test: Table | None = None,
) -> Plan:
    """The scheme's test file is read here, unless its table is given."""
    keys, notices = None, []
    if scheme.needs_column:
        keys = _keys(scheme, table)
        assert scheme.column is not None
        if table.column(scheme.column).role == "feature":
            table = table.with_role(scheme.column, "ignored")
            template = "'{name}' divides the rows, so it is not used as a feature in these scores."
            notices.append(msg(template, name=scheme.column))
    data = dataset_from(table, problem or table.problem)
    data = replace(data, notices=(*data.notices, *notices))
    if validation is not None:
        data = with_validation(data, validation)
    if scheme.method == "test" and data.problem != "clustering":
        return plan_with_test(scheme, data, read_test_file(scheme, data) if test is None else test)
    return Plan.of(scheme, data) if keys is None else _keyed_plan(scheme, data, keys)


def _keys(scheme: Scheme, table: Table) -> Vector:
    if scheme.column is None:
        raise InputError(msg("Choose the column that divides the rows."))
    column = table.column(scheme.column)
    if column.role == "target":
        raise InputError(msg("The target '{name}' cannot also divide the rows.", name=column.name))
    if scheme.method == "time" and column.kind not in ("numeric", "datetime"):
        template = "'{name}' holds neither dates nor numbers, so it gives no order in time."
        raise InputError(msg(template, name=column.name))
    return (with_kind(column, "categorical") if column.kind == "text" else column).numbers()


def _keyed_plan(scheme: Scheme, data: Dataset, keys: Vector) -> Plan:
    """A row without a key might belong to any group or time, so it is left out."""
    keys = keys if data.table_rows is None else keys[data.table_rows]
    known = np.flatnonzero(~np.isnan(keys))
    if not len(known):
        raise InputError(msg("'{name}' is empty in every row.", name=scheme.column))
    if n_unknown := len(keys) - len(known):
        template = "Left out {n:# row|# rows} with no value for '{name}'."
        notice = msg(template, n=n_unknown, name=scheme.column)
        data = replace(data.take(known), notices=(*data.notices, notice))
    return Plan.of(scheme, data, keys[known])
