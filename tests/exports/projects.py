"""A project that uses every part of the format, and what it must say when it is opened."""

import json
from dataclasses import replace

import numpy as np

import mlstudio
from mlstudio.data.chosen import not_chosen, without_features
from mlstudio.data.frames import table_from_columns
from mlstudio.data.kinds import with_kind
from mlstudio.data.preparing import table_notices
from mlstudio.exports.project_file import VERSION, save_project
from mlstudio.workflow.evaluate.schemes import Scheme
from mlstudio.workflow.headline import assess
from mlstudio.workflow.history import RunRecord, columns_of
from mlstudio.workflow.picture.planes import PlaneChoice
from mlstudio.workflow.project import Project, ShownRun
from mlstudio.workflow.run import Run
from mlstudio.workflow.stage import Staging, prepare
from tests.support import mixed_frame

AWKWARD = ("=1+1", "<b>x</b>", 'a "b"\nc', "{绿}")


def edited_table(n_rows=80, seed=0):
    series = {column.name: column for column in mixed_frame(n_rows, seed=seed)}
    series |= {
        "<i>odd</i>": np.resize(AWKWARD, n_rows),
        "grade": np.resize([1.0, 2.5, 4.0], n_rows),
        "note": np.array([f"note {row}" for row in range(n_rows)]),
        "spare": np.arange(n_rows) % 7.0,
    }
    table = table_from_columns(list(series), list(series.values())).with_target("kind")
    table = table.with_column(
        with_kind(table.column("grade"), "categorical"), with_kind(table.column("note"), "text")
    )
    table = without_features(table.with_role("note", "ignored"), ["spare"], hold_out=False)
    return replace(table, name="trees.csv", excluded=np.arange(n_rows) % 9 == 0)


def project_of(table, estimator, hold_out=False):
    stage = prepare(Staging(table, estimator.problem, hold_out))
    frame = Run(estimator, stage.training).advance(np.inf)
    *_, headline = assess(frame, stage.test)
    target, features = columns_of(table)
    record = RunRecord(
        number=1,
        estimator=estimator,
        target=target,
        features=features,
        hold_out=hold_out,
        score=headline.score or 0.0,
        baseline=headline.baseline,
        seconds=frame.seconds,
        model=frame.moments[-1].model,
    )
    return Project(
        table=table,
        estimators=(estimator,),
        hold_out=hold_out,
        runs=(record,),
        current_run=1,
        shown=ShownRun(stage, frame, headline, PlaneChoice(1, 0)),
    )


def full_project():
    table, other = edited_table(), mlstudio.SVC(C=4)
    project = project_of(table, mlstudio.CARTClassifier(max_depth=3), hold_out=True)
    earlier = replace(project_of(table, other).runs[0], number=2, name="<b>x</b>", pinned=True)
    return replace(
        project,
        estimators=(other, *project.estimators),
        validation=edited_table(20, seed=1),
        scheme=Scheme("groups", folds=3, column="grade", seed=5),
        runs=(*project.runs, earlier),
    )


def facts_of(project):
    """As JSON would hold them."""
    table, shown = project.table, project.shown
    facts = {
        "columns": [
            (c.name, c.kind, c.role, c.levels, list(map(str, c.values))) for c in table.columns
        ],
        "excluded": table.excluded.tolist(),
        "not chosen": not_chosen(table),
        "validation rows": len(project.validation),
        "settings": [(type(e).__name__, e.changed_params()) for e in project.estimators],
        "scheme": (project.scheme.method, project.scheme.folds, project.scheme.column),
        "plane": (shown.plane.x, shown.plane.y),
        "hold out": project.hold_out,
        "runs": [
            (r.number, r.name, r.pinned, r.score, r.model.predict(shown.stage.data.X).tolist())
            for r in project.runs
        ],
        "score": (shown.headline.score, shown.headline.baseline, str(shown.headline.method)),
        "curves": (shown.headline.training_curve, shown.headline.held_out_curve),
        "metrics": [dict(moment.metrics) for moment in shown.frame.moments],
        "predicted": shown.frame.moments[-1].model.predict(shown.stage.data.X).tolist(),
        "notices": len(table_notices(table)),
    }
    return json.loads(json.dumps(facts))


def keep_sample(released):
    path = released / f"project-version-{VERSION}" / "sample.mlsproj"
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        project = full_project()
        save_project(project, path)
        path.with_name("facts.json").write_text(json.dumps(facts_of(project)) + "\n")
    return path
