"""The commands that make and use models. Each imports what it needs, so that --help is quick."""

from dataclasses import replace
from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from mlstudio.cli.options import (
    Algorithm,
    ModelFile,
    Reading,
    Seed,
    Settings,
    TableFile,
    Target,
    reads_table,
    with_seed,
)
from mlstudio.cli.output import remark, say
from mlstudio.core.errors import InputError
from mlstudio.core.files import check_destination
from mlstudio.core.messages import Message, msg


@reads_table
def train(
    file: TableFile,
    out: Annotated[Path, Option(metavar="MODEL.mls", help="Where to save the model.")],
    reading: Reading,
    target: Target = None,
    algorithm: Algorithm = None,
    settings: Settings = None,
    seed: Seed = None,
    validation: Annotated[
        Path | None,
        Option(metavar="FILE", help="Rows for the settings that validate, as pruning may."),
    ] = None,
    use: Annotated[
        list[str] | None,
        Option(metavar="COLUMN", help="Learn from a column that would be left out. Repeatable."),
    ] = None,
    predict: Annotated[
        str | None, Option(metavar="classes|numbers", help="How to read the target.")
    ] = None,
    exclude: Annotated[
        list[str] | None, Option(metavar="ROWS", help="Rows to leave out, from 1, such as 3,7-9.")
    ] = None,
    hold_out: Annotated[
        bool, Option("--hold-out-test-rows", help="Score on the test rows that the window would.")
    ] = False,
) -> None:
    """Train on all rows of a table, and save the model."""
    from mlstudio.algorithms.catalog import algorithm_for, configured, default_key
    from mlstudio.cli.progress import watched
    from mlstudio.data.preparing import table_notices
    from mlstudio.exports.model_file import save
    from mlstudio.workflow.run import score_on
    from mlstudio.workflow.stage import Staging, prepare
    from mlstudio.workflow.table_edits import edit_table, typed_rows

    check_destination(out, [file, *filter(None, [validation])])
    table = reading.read(file, target)
    rows = typed_rows(exclude or (), len(table))
    table = edit_table(table, use=use or (), predict=predict, exclude=rows)
    kind = algorithm_for(algorithm or default_key(table.problem), table.problem)
    estimator = configured(kind, with_seed(settings, seed))
    if validation and not estimator.uses_validation_rows():
        raise InputError(msg("These settings make no use of validation rows."))
    held = replace(reading, ignore=None).read(validation, like=table) if validation else None
    if hold_out and kind.problem == "clustering":
        raise InputError(msg("Clusters have no right answers, so there are no test rows."))
    stage = prepare(Staging(table, kind.problem, hold_out, held))
    data = stage.training
    notices = [*table_notices(table), *data.notices]
    model = watched(estimator.training(data), notices)
    save(estimator.with_model(model), out)
    remark(notices + model.cautions())
    goal = (
        msg("'{name}'", name=data.target.name) if kind.problem != "clustering" else msg("clusters")
    )
    template = (
        "{title} learned {goal} from {n:# row|# rows} of {d:# feature|# features}. Saved {out}."
    )
    say(msg(template, title=kind.title, goal=goal, n=len(data), d=len(data.features), out=out))
    if (test := stage.test) is not None:
        metric = msg("R²") if kind.problem == "regression" else msg("Accuracy")
        template = "{metric} on {n:# test row|# test rows}: {score:.4f}"
        say(msg(template, metric=metric, n=len(test), score=score_on(model, test)))


@reads_table
def predict(
    model: ModelFile,
    file: TableFile,
    out: Annotated[Path, Option(metavar="OUT.csv", help="A .csv, .xlsx or .parquet file.")],
    reading: Reading,
) -> None:
    """Write a table's rows with a prediction for each, and the probabilities of classes."""
    from mlstudio.cli.progress import reported
    from mlstudio.data.new_rows import NewRows
    from mlstudio.exports.model_file import load
    from mlstudio.exports.table_file import format_of, write_batches
    from mlstudio.workflow.predict.predictions import predicted_batches

    check_destination(out, [model, file])
    as_spelled = format_of(out) == ".csv"
    fitted = load(model).fitted_model()
    rows = NewRows(file, fitted.features, reading.options, reading.roles()["kinds"], streamed=True)
    notices: list[Message] = []
    with reported("Predicting"):
        n_rows = write_batches(predicted_batches(fitted, rows, notices, as_spelled), out)
    remark(rows.notices() + notices)
    say(msg("Predicted {n:# row|# rows}. Saved {out}.", n=n_rows, out=out))


def export(
    model: ModelFile, out: Annotated[Path, Argument(metavar="OUT", help="The file to write.")]
) -> None:
    """Export a model to .onnx or .py; a tree also to .sql, .txt (rules) or .dot (Graphviz)."""
    from mlstudio.exports import formats, model_file

    check_destination(out, [model])
    estimator = model_file.load(model)
    formats.write_export(estimator, out)
    remark(estimator.fitted_model().cautions())
    say(msg("Saved {out}.", out=out))
