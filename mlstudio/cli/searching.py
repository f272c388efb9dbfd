"""The commands that search: for an algorithm's settings, and for the algorithm."""

from pathlib import Path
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
from mlstudio.core.files import check_destination
from mlstudio.core.messages import msg

if TYPE_CHECKING:
    from mlstudio.workflow.search.tuning import Tuning

MetricName = Annotated[
    str | None, Option(metavar="NAME", help="What to rank by. Default: accuracy or r2.")
]
Scheduler = Annotated[
    str | None, Option(metavar="ADDRESS", help="Run the trials on this Dask scheduler.")
]
_VALUES = "NAME[=VALUES]"


@reads_table
@holds_out
def tune(
    file: TableFile,
    reading: Reading,
    holding: Holding,
    target: Target = None,
    algorithm: Algorithm = None,
    settings: Settings = None,
    sweep: Annotated[
        list[str] | None,
        Option(metavar=_VALUES, help="Try a grid: C, C=1,2,5 or C=0.1..10. Once or twice."),
    ] = None,
    points: Annotated[
        int | None, Option(metavar="N", help="Along a swept range. Default: 20, or 7 for two.")
    ] = None,
    search: Annotated[
        list[str] | None,
        Option(metavar=_VALUES, help="Draw at random. Repeatable. Default: the main parameters."),
    ] = None,
    trials: Annotated[int | None, Option(metavar="N", help="Random draws. Default: 30.")] = None,
    metric: MetricName = None,
    out: Annotated[
        Path | None, Option(metavar="MODEL.mls", help="Train the winner on all rows, and save it.")
    ] = None,
    scheduler: Scheduler = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Search for good settings, and score the winner on rows that the search never saw."""
    from mlstudio.algorithms.catalog import algorithm_for, configured, default_key
    from mlstudio.cli.progress import followed
    from mlstudio.data.preparing import table_notices
    from mlstudio.exports.model_file import save
    from mlstudio.workflow.evaluate.metrics import metric_named
    from mlstudio.workflow.search.search_space import Space
    from mlstudio.workflow.search.searching import fitted_winner
    from mlstudio.workflow.search.tuning import tunings

    if out:
        check_destination(out, [file, *filter(None, [holding.test])])
    table = reading.read(file, target)
    kind = algorithm_for(algorithm or default_key(table.problem), table.problem)
    estimator = configured(kind, with_seed(settings, seed))
    plan = holding.plan(table, reading, seed, kind.problem)
    space = Space.of(estimator, _wanted(sweep), _wanted(search), points, trials, plan.scheme.seed)
    judge = metric_named(metric, kind.problem)
    tuning = followed("Tuning", tunings(space, plan, judge, scheduler))
    notices = [*table_notices(table), *tuning.notices]
    remark(notices)
    if as_json:
        print_json(tuning.to_json() | {"notices": list(map(str, notices))})
    else:
        _print_tuning(tuning)
    if out:
        winner = fitted_winner(tuning, plan)
        save(winner, out)
        remark([*winner.fitted_model().cautions(), msg("Saved {out}.", out=out)])


@reads_table
@holds_out
def compare(
    file: TableFile,
    reading: Reading,
    holding: Holding,
    target: Target = None,
    algorithm: Annotated[
        list[str] | None, Option(metavar="KEY", help="Try only these. Repeatable. Default: all.")
    ] = None,
    metric: MetricName = None,
    budget: Annotated[float, Option(metavar="SECONDS", help="For all algorithms together.")] = 60,
    scheduler: Scheduler = None,
    seed: Seed = None,
    as_json: AsJson = False,
) -> None:
    """Try every suitable algorithm on the same folds, and say which differences are noise."""
    from mlstudio.cli.progress import followed
    from mlstudio.data.preparing import table_notices
    from mlstudio.workflow.evaluate.metrics import metric_named
    from mlstudio.workflow.search.comparison import leaderboards
    from mlstudio.workflow.search.race import duration
    from mlstudio.workflow.search.searching import contestants

    table = reading.read(file, target)
    plan = holding.plan(table, reading, seed)
    judge = metric_named(metric, table.problem)
    estimators = contestants(algorithm or (), table.problem, plan.scheme.seed)
    board = followed("Comparing", leaderboards(estimators, plan, judge, budget, scheduler))
    notices = [*table_notices(table), *board.notices]
    remark(notices)
    if as_json:
        print_json(board.to_json() | {"notices": list(map(str, notices))})
        return
    rows = [
        (e.title, judge.text(e.score), judge.text(e.spread), duration(e.seconds), board.verdict(e))
        for e in board.entries
    ]
    print_table(["Algorithm", str(judge.title), "Spread", "Fit time", "Against the best"], rows)
    print()
    say(board.summary)


def _wanted(texts: list[str] | None) -> dict[str, str]:
    return {name.strip(): values for name, _, values in (t.partition("=") for t in texts or ())}


def _print_tuning(tuning: "Tuning") -> None:
    from mlstudio.workflow.search.search_space import settings_text

    text = tuning.metric.text
    titles, rows = tuning.table()
    print_table(list(map(str, titles)), rows.values())
    print()
    say(msg("Best: {settings}", settings=settings_text(tuning.best_params) or "as it was"))
    if tuning.score is not None:
        say(
            msg(
                "{metric} on rows that the search never saw: {score} "
                "(spread {spread}, untuned {untuned}, trivial baseline {baseline}).",
                metric=tuning.metric.title,
                score=text(tuning.score),
                spread=text(tuning.spread),
                untuned=text(tuning.untuned),
                baseline=text(tuning.baseline),
            )
        )
        say(tuning.method)
