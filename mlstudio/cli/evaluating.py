"""The command that scores an algorithm on held-out rows."""

from collections.abc import Sequence
from dataclasses import replace
from typing import TYPE_CHECKING, Annotated

from typer import Option

from mlstudio.cli.holdout import Holding, holds_out
from mlstudio.cli.options import (
    Algorithm,
    AsJson,
    Reading,
    Seed,
    Settings,
    TableFile,
    Target,
    reads_table,
    with_seed,
)
from mlstudio.cli.output import print_json, print_table, remark, say
from mlstudio.core.messages import msg

if TYPE_CHECKING:
    from mlstudio.workflow.evaluate.evaluation import Evaluation

_MOST_CLASSES_PRINTED = 20


@reads_table
@holds_out
def evaluate(
    file: TableFile,
    reading: Reading,
    holding: Holding,
    target: Target = None,
    algorithm: Algorithm = None,
    settings: Settings = None,
    seed: Seed = None,
    positive: Annotated[
        str | None, Option(metavar="CLASS", help="The class for precision, recall, F1 and AUC.")
    ] = None,
    importance: Annotated[
        bool, Option("--importance", help="Add each feature's permutation importance.")
    ] = False,
    learning_curve: Annotated[
        bool, Option("--learning-curve", help="Add the scores over the number of training rows.")
    ] = False,
    metric: Annotated[
        str | None,
        Option(metavar="NAME", help="For importances and the curve. Default: accuracy or r2."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Score an algorithm on held-out rows, beside a trivial baseline."""
    from mlstudio.algorithms.catalog import algorithm_for, configured, default_key
    from mlstudio.cli.progress import followed
    from mlstudio.data.preparing import table_notices
    from mlstudio.workflow.evaluate.evaluation import evaluations
    from mlstudio.workflow.evaluate.importance import importances
    from mlstudio.workflow.evaluate.learning import learning_curves
    from mlstudio.workflow.evaluate.metrics import metric_named

    table = reading.read(file, target)
    kind = algorithm_for(algorithm or default_key(table.problem), table.problem)
    estimator = configured(kind, with_seed(settings, seed))
    plan = holding.plan(table, reading, seed, kind.problem)
    chosen = metric_named(metric, plan.data.problem)
    result = followed("Folds", evaluations(estimator, plan, positive))
    chosen = chosen.about(result.positive)
    if importance:
        found = followed("Importances", importances(estimator, plan, chosen))
        result = replace(result, importances=found)
    curve = None
    if learning_curve:
        curve = followed("Learning curve", learning_curves(estimator, plan, chosen))
    notices = [*table_notices(table), *result.notices, *(curve.notices if curve else ())]
    remark(notices)
    if as_json:
        more = {"learning_curve": curve.to_json()} if curve else {}
        print_json(result.to_json() | more | {"notices": [str(notice) for notice in notices]})
        return
    _print_scores(result)
    if result.importances:
        rows = [(e.feature, chosen.text(e.loss), chosen.text(e.spread)) for e in result.importances]
        _print_part(("Shuffled feature", f"{chosen.title} worse by", "Spread"), rows)
    if curve:
        points = [(f"{p.rows:,}", *map(chosen.text, p[1:])) for p in curve.points]
        _print_part(("Training rows", f"{chosen.title} on them", "Held out", "Spread"), points)


def _print_scores(result: "Evaluation") -> None:
    from mlstudio.workflow.evaluate.metrics import METRICS

    name, title = result.plan.data.target.name, result.estimator.title
    say(msg("{title} on '{name}'. {how}.", title=title, name=name, how=result.plan.description))
    rows = [
        (METRICS[key].title, *map(METRICS[key].text, (score.value, score.spread, score.baseline)))
        for key, score in result.scores.items()
    ]
    _print_part(("Metric", "Score", "Spread", "Baseline"), rows)
    print()
    for line in result.remarks():
        say(line)
    say(result.baseline)
    if result.classes:
        say(result.focus)
    if 0 < len(result.classes) <= _MOST_CLASSES_PRINTED:
        pairs = zip(result.classes, result.confusion, strict=True)
        counts = [(label, *(f"{n:,}" for n in row)) for label, row in pairs]
        _print_part(("True \\ predicted", *result.classes), counts)


def _print_part(titles: Sequence[object], rows: Sequence[Sequence[object]]) -> None:
    print()
    print_table([str(title) for title in titles], rows)
