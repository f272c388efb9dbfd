import json
import sys

import pytest

import mlstudio
from mlstudio.cli.main import run


@pytest.fixture
def evaluate(capsys, reference, monkeypatch):
    monkeypatch.chdir(reference)
    return lambda line: (run(["evaluate", *line.split()]), *capsys.readouterr())


def test_json_holds_what_python_gives(evaluate):
    line = "real/penguins.csv --target species --algorithm knn --set n_neighbors=3 --folds 4"
    status, out, _ = evaluate(f"{line} --seed 2 --json --importance --learning-curve")
    report, table = json.loads(out), mlstudio.read_table("real/penguins.csv")
    estimator = mlstudio.KNeighborsClassifier(n_neighbors=3, random_state=2)
    assert status == 0
    assert report["metrics"] == mlstudio.evaluate(estimator, table, folds=4, seed=2).metrics
    assert len(report["folds"]["accuracy"]) == 4
    assert len(report["importances"]) == 7
    assert report["learning_curve"]["points"][-1]["validation"] == report["metrics"]["accuracy"]


def test_numbers_are_scored_beside_the_mean(evaluate):
    status, out, _ = evaluate("real/penguins.csv --target body_mass_g --algorithm cart --time year")
    assert status == 0
    assert all(word in out for word in ("2 folds in order of 'year'", "RMSE", "the mean"))


def test_an_identifier_is_named(evaluate):
    _, out, err = evaluate("modelling/id_leak.csv --target group --algorithm cart --json")
    assert 0.35 <= json.loads(out)["metrics"]["accuracy"] <= 0.65
    assert "Left out 'id': an identifier" in err


def test_the_refusal_of_strange_labels_gives_options_that_work(evaluate):
    line = "real/adult-train.csv --set max_depth=3 --test real/adult-test.csv --json"
    status, out, err = evaluate(line)
    assert (status, out, err.count("\n")) == (1, "", 1)
    status, out, _ = evaluate(line + err.partition("Add:")[2].replace("'", ""))
    assert (status, json.loads(out)["scored_rows"]) == (0, 16_281)


def test_a_terminal_gets_a_progress_bar(evaluate, monkeypatch):
    monkeypatch.setattr(sys.stderr, "isatty", lambda: True)
    monkeypatch.setenv("TERM", "xterm")
    _, out, err = evaluate("real/penguins.csv --json")
    assert "Folds" in err
    assert json.loads(out)["rows"] == 344


@pytest.mark.parametrize(
    "options",
    [
        "--folds 1",
        "--algorithm kmeans",
        "--groups nothing",
        "--test real/penguins.csv",
        "--test no",
    ],
)
def test_a_refusal_is_one_line(evaluate, options):
    status, out, err = evaluate(f"real/penguins.csv {options}")
    assert (status, out, err.count("\n"), err[:6]) == (1, "", 1, "Error:")
