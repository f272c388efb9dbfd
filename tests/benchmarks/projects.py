"""Saving and opening a project, and what autosave costs: scripts/benchmark projects"""

import tempfile
import timeit
from dataclasses import replace
from functools import partial
from pathlib import Path

import mlstudio
from mlstudio.data.frames import table_from_columns
from mlstudio.exports.project_file import load_project, save_project
from mlstudio.exports.recovery import Shelf
from tests.benchmarks.cases import supervised
from tests.exports.projects import project_of

CASES = (
    (10_000, mlstudio.RandomForestClassifier(n_estimators=100)),
    (100_000, mlstudio.RandomForestClassifier(n_estimators=100)),
    (1_000_000, mlstudio.CARTClassifier(max_depth=4)),
)


def measure(n_rows, estimator, folder):
    X, y, *_ = supervised(n_rows, 20, 2, seed=0)
    table = table_from_columns([*map(str, range(20)), "y"], [*X.T, y]).with_target("y")
    project = project_of(table, estimator, hold_out=True)
    fitted, shelf = estimator.with_model(project.runs[0].model), Shelf(folder / "shelf")
    shelf.keep(project)
    acts = {
        "save the model": partial(mlstudio.save, fitted, folder / "m"),
        "load the model": partial(mlstudio.load, folder / "m"),
        "save the project": partial(save_project, project, folder / "p"),
        "open the project": partial(load_project, folder / "p"),
        "autosave a setting": partial(shelf.keep, replace(project, current_run=None)),
    }
    print(f"{estimator!r}, {n_rows:,} rows x 20")
    for name, act in acts.items():
        print(f"  {name:20}{min(timeit.repeat(act, number=1, repeat=2)):6.3f} s")
    print(f"  {'size of the project':20}{(folder / 'p').stat().st_size / 1e6:6.0f} MB")


if __name__ == "__main__":
    for case in CASES:
        with tempfile.TemporaryDirectory() as temporary:
            measure(*case, Path(temporary))
