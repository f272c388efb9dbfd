import json
import os
import subprocess
import sys

import onnxruntime
import polars as pl
import pytest

import mlstudio
from mlstudio.cli.main import run
from tests.support import mixed_frame


@pytest.fixture
def command(capsys, tmp_path, monkeypatch):
    """Runs a command line in a folder that holds trees.csv; gives the status and both outputs."""
    monkeypatch.chdir(tmp_path)
    mixed_frame().drop("price").write_csv("trees.csv")

    def call(line, *more):
        status = run([*line.split(), *map(str, more)])
        return status, *capsys.readouterr()

    return call


def test_inspect_shows_kinds_roles_and_reasons(command, reference):
    status, out, _ = command(
        "inspect --json --kind Pclass=categorical --ignore Fare", reference / "real" / "titanic.csv"
    )
    report = json.loads(out)
    columns = {column["name"]: column for column in report["columns"]}
    assert (status, report["rows"], report["target"]) == (0, 891, "Survived")
    assert columns["PassengerId"]["reason"] == "an identifier"
    assert columns["Pclass"]["levels"] == ["3", "1", "2"]
    assert (columns["Fare"]["role"], columns["Age"]["missing"]) == ("ignored", 177)
    assert "ignored: an identifier" in command("inspect", reference / "real" / "titanic.csv")[1]


def test_import_options_reach_the_reader(command, tmp_path):
    (tmp_path / "odd.txt").write_bytes(
        "größe|tag\n1.234|01/02/2024\n2.345|03/04/2024\n".encode("cp850")
    )
    line = (
        "inspect odd.txt --json --encoding cp850 --separator | --decimal , --header 1 --month-first"
    )
    size, day = json.loads(command(line)[1])["columns"]
    assert (size["name"], size["min"], day["min"]) == ("größe", 1234, "2024-01-02T00:00:00")


def test_train_predict_and_export_agree_with_python(command):
    line = "train trees.csv --target kind --algorithm svm --set C=3 --set kernel=poly --seed 4"
    status, out, err = command(line, "--out", "m.mls")
    assert (status, out) == (
        0,
        "Kernel SVM learned 'kind' from 400 rows of 5 features. Saved m.mls.\n",
    )
    assert "contains some of the training rows" in err
    table = mlstudio.read_table("trees.csv")
    expected = mlstudio.SVC(C=3, kernel="poly", random_state=4).fit(table, "kind")

    assert command("predict m.mls trees.csv --out out.csv")[0] == 0
    rows = pl.read_csv("out.csv")
    assert rows["prediction"].to_list() == expected.predict(table).tolist()
    shares = rows.select(f"probability_{label}" for label in expected.classes_)
    assert shares.to_numpy() == pytest.approx(expected.predict_proba(table))
    assert rows["prediction_original"].equals(pl.read_csv("trees.csv")["prediction"])

    assert command("export m.mls m.onnx")[0] == 0
    inputs = onnxruntime.InferenceSession("m.onnx").get_inputs()
    assert [entry.name for entry in inputs] == ["length", "mass", "prediction", "day", "colour"]


def test_new_rows_are_typed_as_in_training_and_keep_their_cells(command, tmp_path):
    (tmp_path / "old.csv").write_text("code,y\n" + "007,a\n07,b\nx,c\n" * 5)
    (tmp_path / "new.csv").write_text("note,code\n1.50,07\n0010,007\n")
    command("train old.csv --target y --out m.mls")
    command("predict m.mls new.csv --out out.csv")
    rows = pl.read_csv("out.csv", infer_schema=False)["note", "code", "prediction"].rows()
    assert rows == [("1.50", "07", "b"), ("0010", "007", "a")]


def test_the_target_decides_between_classes_and_numbers(command):
    for target, kind in (("kind", "CARTClassifier"), ("mass", "CARTRegressor")):
        command(f"train trees.csv --target {target} --algorithm cart --out m.mls")
        assert type(mlstudio.load("m.mls")).__name__ == kind


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("inspect nowhere.csv", "nowhere.csv"),
        ("inspect binary.csv", "binary.csv"),
        ("inspect trees.csv --kind mass", "COLUMN=KIND"),
        ("inspect trees.csv --kind mass=heavy", "heavy"),
        ("train trees.csv --target knid --out m.mls", "did you mean 'kind'?"),
        ("train same.csv --target y --out m.mls", "only one class"),
        ("train trees.csv --algorithm kmean --out m.mls", "did you mean 'kmeans'?"),
        ("train trees.csv --algorithm kmeans --set n_clusters=0 --out m.mls", "at least 1, not 0."),
        ("train trees.csv --algorithm svm --set c=1 --out m.mls", "did you mean 'C'?"),
        ("train trees.csv --algorithm svm --set C --out m.mls", "NAME=VALUE"),
        ("train trees.csv --target mass --algorithm svm --out m.mls", "target holds numbers"),
        (
            "train trees.csv --validation same.csv --algorithm svm --out m.mls",
            "no use of validation",
        ),
        ("train trees.csv --out trees.csv", "choose another name"),
        ("train trees.csv --out no/m.mls", "folder does not exist"),
        ("train trees.csv --out m.onnx", "save the model as .mls"),
        ("export ~no-one.mls m.onnx", "Cannot open"),
        ("train trees.csv", "--out"),
        ("predict trees.csv trees.csv --out o.csv", "not an mlstudio model file"),
        ("predict good.mls same.csv --out o.csv", "lacks"),
        ("predict good.mls trees.csv --out trees.csv", "choose another name"),
        ("export good.mls m.pkl", ".onnx"),
        ("trian", "no file or command called 'trian'"),
        ("trian trees.csv --out m.mls", "did you mean 'train'?"),
        ("~no-one.csv", "no file or command"),
        pytest.param("x" * 300, "no file or command", id="long name"),
        ("train trees.csv --out ~no-one/m.mls", "folder does not exist"),
        pytest.param(
            f"train trees.csv --set ccp_alpha={10**400} --out m.mls", "a number", id="huge"
        ),
    ],
)
def test_a_refusal_is_one_line_and_changes_no_file(command, tmp_path, line, words):
    (tmp_path / "binary.csv").write_bytes(bytes(range(256)) * 8)
    (tmp_path / "same.csv").write_text("x,y\n1.5,a\n2.5,a\n4,a\n")
    command("train trees.csv --out good.mls")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    status, out, err = command(line)
    assert status != 0
    assert (out, err.count("\n")) == ("", 1)
    assert words in err
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_the_algorithms_and_their_parameters_are_listed(command):
    assert "linear-svm" in command("algorithms")[1]
    assert "n_clusters" in command("algorithms kmeans")[1]


def test_the_window_opens_on_a_file_trains_as_told_and_exits_cleanly(tmp_path):
    mixed_frame().write_csv(tmp_path / "trees.csv")
    script = """
from mlstudio.cli.main import main
from mlstudio.gui import application
from PySide6.QtCore import QTimer
run = application.Application.run

def watch(self):
    def look():
        studio = self.window.studio
        if studio and studio.viewer.picture and "kmeans" in studio.history.latest():
            print(studio.model_tab.legend.accessibleName(), studio.sidebar.target.currentText())
            self.window.close()
            timer.stop()
    timer = QTimer(interval=50, timeout=look)
    timer.start()
    return run(self)

application.Application.run = watch
main()
"""
    arguments = ["trees.csv", "--target", "kind", "--algorithm", "kmeans", "--set", "n_clusters=2"]
    environment = os.environ | {"XDG_CONFIG_HOME": str(tmp_path)}
    done = subprocess.run(
        [sys.executable, "-c", script, *arguments],
        cwd=tmp_path,
        env=environment,
        capture_output=True,
        text=True,
        timeout=120,
    )
    assert (done.returncode, done.stdout) == (0, "cluster 0, cluster 1 kind\n"), done.stderr
    assert "Traceback" not in done.stderr


def test_a_name_may_start_with_a_tilde(command, tmp_path):
    (tmp_path / "trees.csv").rename(tmp_path / "~no-one.csv")
    assert command("train ~no-one.csv --out ~no-one.mls")[0] == 0
    assert command("predict ~no-one.mls ~no-one.csv --out ~no-one-2.csv")[0] == 0
