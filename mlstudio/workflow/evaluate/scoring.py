"""The functions ``mlstudio.evaluate`` and ``mlstudio.learning_curve``."""

import os
from collections import deque
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import Any, TypedDict, TypeVar, Unpack

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset
from mlstudio.data.inputs import table_or_matrix, training_data, warn
from mlstudio.data.schema import Label
from mlstudio.workflow.evaluate.evaluation import Evaluation, evaluations
from mlstudio.workflow.evaluate.importance import importances
from mlstudio.workflow.evaluate.learning import LearningCurve, learning_curves
from mlstudio.workflow.evaluate.metrics import metric_named
from mlstudio.workflow.evaluate.schemes import Plan, Scheme

T = TypeVar("T")


class Holding(TypedDict, total=False):
    """How rows are held out. The default is 5 stratified folds, or a fifth of a large table."""

    folds: int
    repeats: int
    holdout: float
    leave_one_out: bool
    groups: Any
    """The name of a column, or a value for each row. Likewise ``time``."""
    time: Any
    test: Any
    """A path, a table or frame with the target column, or a pair ``(X, y)``."""
    labels: Mapping[Any, Any]
    seed: int


def evaluate(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    positive: Label | None = None,
    importance: bool | str = False,
    **holding: Unpack[Holding],
) -> Evaluation:
    """Score an estimator's settings on held-out rows. ``X`` and ``y`` are as in ``fit``.

    ``positive`` is the class that precision, recall, F1 and AUC are about. ``importance`` also
    finds the permutation importances, by accuracy or R², or by the metric that it names.
    """
    plan = plan_of(estimator, X, y, holding)
    metric = metric_named(importance if isinstance(importance, str) else None, plan.data.problem)
    result = last(evaluations(estimator, plan, positive))
    if importance:
        found = last(importances(estimator, plan, metric.about(result.positive)))
        result = replace(result, importances=found)
    warn(result.notices)
    return result


def learning_curve(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    sizes: Sequence[float] | None = None,
    metric: str | None = None,
    **holding: Unpack[Holding],
) -> LearningCurve:
    """The training and the validation score over the number of training rows.

    ``sizes`` are shares of each fold's training rows up to 1, and numbers of rows above.
    """
    plan = plan_of(estimator, X, y, holding)
    curve = last(learning_curves(estimator, plan, metric_named(metric, plan.data.problem), sizes))
    curve = replace(curve, notices=(*plan.notices, *curve.notices))
    warn(list(curve.notices))
    return curve


def last(results: Iterable[T]) -> T:
    return deque(results, maxlen=1)[0]


def plan_of(estimator: Estimator, X: Any, y: Any, holding: Holding) -> Plan:
    """The plan for whatever ``fit`` takes. Plain arrays never load the table library."""
    if not isinstance(estimator, Estimator):
        raise InputError(msg("Give an estimator of this package, such as mlstudio.SVC()."))
    if unknown := sorted(holding.keys() - Holding.__annotations__.keys()):
        raise TypeError(f"unexpected keyword argument {unknown[0]!r}")
    options: dict[str, Any] = dict(holding)
    given = {name: options[name] for name in ("groups", "time") if options.get(name) is not None}
    options |= {name: key if isinstance(key, str) else name for name, key in given.items()}
    if (test := options.get("test")) is not None:
        options["test"] = os.fspath(test) if isinstance(test, str | os.PathLike) else ""
    scheme = Scheme.of(**options)
    data = training_data(X, y, estimator.problem)
    if data.problem == "clustering" or not (given or scheme.method == "test"):
        return Plan.of(scheme, data)
    if given:
        return _keyed_plan(scheme, data, X, *given.values())
    from mlstudio.workflow.evaluate.separate_test import plan_with_test, read_test_file

    rows, answers = test if isinstance(test, tuple) else (test, None)
    rows = read_test_file(scheme, data.features) if scheme.test else rows
    return plan_with_test(scheme, data, rows, answers)


def _keyed_plan(scheme: Scheme, data: Dataset, X: Any, key: Any) -> Plan:
    from mlstudio.data.frames import table_from_columns
    from mlstudio.workflow.evaluate.planning import keyed_plan

    source = table_or_matrix(X)
    if isinstance(key, str):
        if isinstance(source, np.ndarray):
            raise InputError(msg("X has no column names, so give a value for each row instead."))
        return keyed_plan(scheme, data, source.column(key))
    if np.shape(key) != (len(source),):
        template = "'{name}' must have one value for each of the {n:,} rows."
        raise InputError(msg(template, name=scheme.column, n=len(source)))
    name = getattr(key, "name", None)
    name = name if name and isinstance(name, str) else f"({scheme.column})"
    values = key if hasattr(key, "dtype") else np.array(key, object)
    column = table_from_columns([name], [values]).columns[0]
    return keyed_plan(replace(scheme, column=name), data, column)
