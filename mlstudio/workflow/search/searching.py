"""The functions ``mlstudio.tune`` and ``mlstudio.compare``."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any, Unpack

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import algorithm_for
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.steps import finish
from mlstudio.data.inputs import table_or_matrix, warn
from mlstudio.data.schema import Problem
from mlstudio.workflow.evaluate.metrics import metric_named
from mlstudio.workflow.evaluate.schemes import Plan
from mlstudio.workflow.evaluate.scoring import Holding, last, plan_of
from mlstudio.workflow.search.comparison import (
    BUDGET_SECONDS,
    Leaderboard,
    all_algorithms,
    leaderboards,
)
from mlstudio.workflow.search.search_space import Space
from mlstudio.workflow.search.tuning import Tuning, tunings

_MOST_CLASSES_GUESSED = 20

Parameters = str | Iterable[str] | Mapping[str, Any]
"""Names, or names with what to try: values, text such as "0.1..10", or None for the declared."""


def tune(
    estimator: Estimator,
    X: Any,
    y: Any = None,
    *,
    sweep: Parameters | None = None,
    search: Parameters | None = None,
    points: int | None = None,
    trials: int | None = None,
    metric: str | None = None,
    nested: bool = True,
    refit: bool = True,
    scheduler: str | None = None,
    **holding: Unpack[Holding],
) -> Tuning:
    """Find good settings, and score the search on rows that it never saw.

    ``sweep`` tries a grid over one parameter or two. Otherwise ``trials`` settings are drawn at
    random, over ``search`` or the main parameters, and the poor ones are dropped early. Without
    ``nested`` there is no ``score``. ``refit`` fits the winner on all rows, as ``model``.
    ``scheduler`` is the address of a Dask scheduler.
    """
    plan = plan_of(estimator, X, y, holding)
    space = Space.of(estimator, _named(sweep), _named(search), points, trials, plan.scheme.seed)
    judge = metric_named(metric, plan.data.problem)
    result = last(tunings(space, plan, judge, scheduler, nested=nested))
    warn(result.notices)
    return replace(result, model=fitted_winner(result, plan)) if refit else result


def compare(
    X: Any,
    y: Any = None,
    *,
    algorithms: Iterable[str | Estimator] | None = None,
    problem: Problem | None = None,
    metric: str | None = None,
    budget: float | None = BUDGET_SECONDS,
    scheduler: str | None = None,
    **holding: Unpack[Holding],
) -> Leaderboard:
    """Score every suitable algorithm, or the given keys and estimators, on the same folds.

    ``budget`` is in seconds, and None is no limit. ``problem`` says whether the target holds
    classes or numbers, if the guess is wrong.
    """
    given = [algorithms] if isinstance(algorithms, str | Estimator) else list(algorithms or ())
    known = next((one.problem for one in given if isinstance(one, Estimator)), None)
    problem = problem or known or _guess_problem(X, y)
    if problem not in ("classification", "regression"):
        raise InputError(msg("Comparing needs a target: classes or numbers to predict."))
    plan = plan_of(algorithm_for("cart", problem)(), X, y, holding)
    estimators = contestants(given, problem, plan.scheme.seed)
    board = last(leaderboards(estimators, plan, metric_named(metric, problem), budget, scheduler))
    warn(board.notices)
    return board


def contestants(given: Iterable[str | Estimator], problem: Problem, seed: int) -> list[Estimator]:
    """All that suit the problem, if none is given."""
    return [
        one if isinstance(one, Estimator) else algorithm_for(str(one), problem)(random_state=seed)
        for one in given
    ] or all_algorithms(problem, seed)


def fitted_winner(tuning: Tuning, plan: Plan) -> Estimator:
    """Trained on all rows but those of a test file."""
    assert tuning.best is not None
    winner, notices = tuning.space.configured(tuning.best), list[Message]()
    data = plan.data.take(plan.splits[0][0]) if plan.is_test else plan.data
    fitted = winner.with_model(finish(winner.training(data), notices))
    fitted.notices_ = notices
    return fitted


def _named(parameters: Parameters | None) -> dict[str, Any]:
    if isinstance(parameters, Mapping):
        return dict(parameters)
    return dict.fromkeys([parameters] if isinstance(parameters, str) else parameters or ())


def _guess_problem(X: Any, y: Any) -> Problem:
    """As a table does. Of targets that come on their own, a few whole numbers are classes."""
    if y is None or isinstance(y, str):
        source = table_or_matrix(X)
        if isinstance(source, np.ndarray):
            raise InputError(msg("X has no column names, so y must hold the targets themselves."))
        return (source if y is None else source.with_target(y)).problem
    values = np.asarray(y)
    if values.dtype.kind not in "iuf":
        return "classification"
    distinct = np.unique(values[values == values])
    few_whole = len(distinct) <= _MOST_CLASSES_GUESSED and (distinct == distinct.round()).all()
    return "classification" if few_whole or len(distinct) == 2 else "regression"
