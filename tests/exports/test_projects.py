"""The project file, and what autosave keeps."""

import io
import json
import signal
import subprocess
import sys
import zipfile
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl
import pytest

import mlstudio
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.data import playground
from mlstudio.data.kinds import with_kind
from mlstudio.exports import recovery
from mlstudio.exports.project_file import DOCUMENT, VERSION, load_project, save_project
from mlstudio.exports.recovery import Shelf, recover
from mlstudio.workflow.evaluate.schemes import Scheme
from mlstudio.workflow.project import Project
from tests.exports.projects import edited_table, facts_of, full_project, keep_sample, project_of
from tests.exports.release import RELEASED, SMALL
from tests.exports.test_files import rewrite

DAMAGED = "not an mlstudio project, or it is damaged"
posix_only = pytest.mark.skipif(sys.platform == "win32", reason="needs signals and file limits")


@pytest.fixture(scope="module")
def project():
    return full_project()


@pytest.fixture
def saved(project, tmp_path):
    save_project(project, tmp_path / "p.mlsproj")
    return tmp_path / "p.mlsproj"


def check_sample(path):
    assert facts_of(load_project(path)) == json.loads(path.with_name("facts.json").read_text())


def test_a_new_sample_opens_as_it_was_saved(tmp_path):
    check_sample(keep_sample(tmp_path))


@pytest.mark.parametrize("path", sorted(RELEASED.glob("*/*.mlsproj")), ids=lambda p: p.parent.name)
def test_projects_of_every_released_version_open_as_they_did(path):
    check_sample(path)


def test_the_present_version_has_a_released_sample():
    assert (RELEASED / f"project-version-{VERSION}" / "sample.mlsproj").exists()


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def test_every_algorithm_reopens_without_training(algorithm, tmp_path, monkeypatch):
    table = edited_table(50).with_target("price" if algorithm.problem == "regression" else "kind")
    estimator = algorithm(**{n: v for n, v in SMALL.items() if hasattr(algorithm, n)})
    before = project_of(table, estimator, hold_out=True)
    save_project(before, tmp_path / "p.mlsproj")
    monkeypatch.delattr(mlstudio.algorithms.base.Estimator, "training")
    after = load_project(tmp_path / "p.mlsproj")
    answers = [p.runs[0].model.predict(p.shown.stage.data.X) for p in (before, after)]
    np.testing.assert_array_equal(*answers)
    assert after.runs[0].model is after.shown.frame.moments[-1].model
    assert after.shown.headline.score == before.shown.headline.score
    assert not after.runs[0].differences(before.runs[0])


def test_a_change_of_kind_can_still_be_taken_back(project, saved):
    table = load_project(saved).table
    assert with_kind(table.column("grade"), "numeric").values[:3].to_list() == [1, 2.5, 4]
    assert table.column("spare").reason == project.table.column("spare").reason


def test_an_empty_sheet_keeps_its_classes(tmp_path):
    blank = playground.blank("Paint")
    save_project(Project(table=blank, estimators=(mlstudio.SVC(),)), tmp_path / "p")
    assert load_project(tmp_path / "p").table.to_polars().schema == blank.to_polars().schema


def test_a_test_file_is_found_from_the_project_and_named_only_while_in_use(project, tmp_path):
    test, path = str(tmp_path / "a" / "rows" / "test.csv"), tmp_path / "a" / "p.mlsproj"
    path.parent.mkdir()
    for method, stored in (("folds", None), ("test", "rows/test.csv")):
        save_project(replace(project, scheme=Scheme(method, test=test)), path)
        with zipfile.ZipFile(path) as archive:
            text = archive.read("project.json").decode()
        assert tmp_path.name not in text
        assert dict(json.loads(text)["project"]["scheme"]["pairs"])["test"] == stored
    moved = path.parent.rename(tmp_path / "b").resolve()
    assert Path(load_project(moved / path.name).scheme.test) == moved / "rows" / "test.csv"


def test_a_truncated_or_altered_file_is_refused(saved, tmp_path):
    whole, contents = saved.read_bytes(), []
    for mark in (b"NUMPY", b"PAR1"):
        contents.append(flipped := bytearray(whole))
        flipped[whole.index(mark) + 130] ^= 1
    mlstudio.save(mlstudio.KMeans().fit(np.eye(4)), tmp_path / "m.mls")
    for content in (b"", whole[:100], whole[:-30], *contents, (tmp_path / "m.mls").read_bytes()):
        saved.write_bytes(content)
        with pytest.raises(mlstudio.InputError, match=DAMAGED):
            load_project(saved)


def test_a_newer_file_is_refused_as_such(saved):
    rewrite(saved, lambda document, _: document.update(version=VERSION + 1, project=None), DOCUMENT)
    with pytest.raises(mlstudio.InputError, match="newer mlstudio"):
        load_project(saved)


def with_array(members, entry, change):
    stream = io.BytesIO()
    np.save(stream, change(np.load(io.BytesIO(members[entry["array"]]))))
    members[entry["array"]] = stream.getvalue()


def with_cells(members, change):
    stream = io.BytesIO()
    change(pl.read_parquet(members["table.parquet"])).write_parquet(stream)
    members["table.parquet"] = stream.getvalue()


def column(stored, name):
    return next(entry for entry in stored["table"]["columns"] if entry["name"] == name)


ALTERATIONS = {
    "a link out of the tree": lambda p, m: with_array(
        m, p["models"][0]["learned"]["links"], lambda links: links + 2**20
    ),
    "a model of other columns": lambda p, _: column(p, "mass").update(role="ignored"),
    "a model of other categories": lambda p, _: column(p, "grade")["values"]["levels"].append("9"),
    "a category that is not listed": lambda p, _: column(p, "grade")["values"]["levels"].pop(),
    "no such axis": lambda p, _: p["shown"]["plane"].update(x=-1),
    "no such model": lambda p, _: p["runs"][0].update(model=7),
    "a model counted from the end": lambda p, _: p["shown"].update(model=-1),
    "too few exclusions": lambda p, m: with_array(m, p["table"]["excluded"], lambda a: a[:-1]),
    "a short curve": lambda p, m: with_array(m, p["shown"]["training_curve"], lambda a: a[:0]),
    "fewer rows": lambda _, m: with_cells(m, lambda cells: cells.head(5)),
    "a missing column": lambda _, m: with_cells(m, lambda cells: cells.drop("0")),
    "infinity": lambda _, m: with_cells(m, lambda c: c.with_columns(pl.col(pl.Float64) / 0)),
    "no Parquet": lambda _, m: m.update({"table.parquet": b"PAR1" * 9}),
    "another kind": lambda p, _: column(p, "mass")["values"].update(kind="text"),
    "two targets": lambda p, _: column(p, "note").update(role="target"),
    "one name twice": lambda p, _: column(p, "note").update(name="mass"),
    "one run twice": lambda p, _: p["runs"][1].update(number=1),
    "no algorithm": lambda p, _: p.update(algorithms=[]),
    "a wrong setting": lambda p, _: p["algorithms"][0].update(settings={"pairs": [["C", -1]]}),
    "a wrong scheme": lambda p, _: p.update(scheme={"pairs": [["folds", 0]]}),
    "an absolute path": lambda p, _: p.update(scheme={"pairs": [["test", "/rows.csv"]]}),
    "a template": lambda p, _: p["shown"]["metrics"][0].update(name="{0}"),
}


@pytest.mark.parametrize("alteration", ALTERATIONS)
def test_content_that_does_not_fit_together_is_refused(saved, alteration):
    rewrite(
        saved,
        lambda document, members: ALTERATIONS[alteration](document["project"], members),
        DOCUMENT,
    )
    with pytest.raises(mlstudio.InputError, match=DAMAGED):
        load_project(saved)


@posix_only
def test_a_full_disk_leaves_the_earlier_file_whole(project, saved):
    import resource

    whole, limits = saved.read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (len(whole) // 2, limits[1]))
    try:
        with pytest.raises(mlstudio.InputError, match="Cannot write"):
            save_project(replace(project, hold_out=False), saved)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert saved.read_bytes() == whole
    assert list(saved.parent.iterdir()) == [saved]


@posix_only
def test_a_kill_during_a_save_leaves_the_earlier_file_whole(saved):
    script = """
import os, signal, sys, zipfile
from mlstudio.exports.project_file import load_project, save_project
project = load_project(sys.argv[1])
zipfile.ZipFile.writestr = lambda *_: os.kill(os.getpid(), signal.SIGKILL)
save_project(project, sys.argv[1])
"""
    whole = saved.read_bytes()
    assert subprocess.run([sys.executable, "-c", script, saved]).returncode == -signal.SIGKILL
    assert saved.read_bytes() == whole


def test_autosave_writes_the_cells_only_when_they_change(project, tmp_path):
    shelf = Shelf(tmp_path / "window")
    shelf.keep(project)
    (cells,) = shelf.folder.glob("*.parquet")
    written = cells.stat().st_mtime_ns
    shelf.keep(replace(project, table=project.table.with_role("mass", "ignored"), shown=None))
    assert cells.stat().st_mtime_ns == written
    assert recover(shelf.newest()).table.column("mass").role == "ignored"
    shelf.keep(replace(project, table=edited_table(30), shown=None))
    assert len(recover(shelf.newest()).table) == 30
    assert len(list(shelf.folder.iterdir())) == 2
    assert sys.platform == "win32" or shelf.folder.stat().st_mode & 0o077 == 0


def test_autosave_that_ends_between_its_two_files_keeps_the_earlier_work(
    project, tmp_path, monkeypatch
):
    shelf = Shelf(tmp_path / "window")
    shelf.keep(project)
    monkeypatch.setattr(recovery, "save_project", lambda *_, **__: sys.exit())
    with pytest.raises(SystemExit):
        shelf.keep(replace(project, table=edited_table(30), shown=None))
    assert recover(shelf.newest()).shown.headline.score == project.shown.headline.score
