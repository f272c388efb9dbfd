"""Python files, SQL, rules and Graphviz; and the check that every export passes first."""

import json
import re
import runpy
import sqlite3
import subprocess
import sys
from contextlib import closing
from dataclasses import fields, is_dataclass, replace
from functools import cache

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlstudio
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.exports import tree_sql
from mlstudio.exports.checking import Answers, check
from mlstudio.exports.onnx import pipeline, running
from mlstudio.exports.probes import probe_rows
from mlstudio.exports.python import assembly, literals
from mlstudio.models.base import MODEL_TYPES
from tests.support import mixed_frame, onnx_outputs

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice", "ignore:.*read as missing")

FRAME = mixed_frame(200)
X = FRAME.drop("kind", "price")
NOISY = FRAME["kind"].scatter(range(0, 200, 4), FRAME["kind"][:50])
TREES = [mlstudio.ID3Classifier, mlstudio.C45Classifier, mlstudio.CARTClassifier]
ODD = ["=1+1", "<b>x</b>", 'it\'s "q"', "back\\", "a\nb", '"""', "'); DROP TABLE data; --", "&lt;"]

WITHOUT_MLSTUDIO = """
import json, runpy, sys, warnings
class OnlyNumPy:
    def find_spec(self, name, *_):
        if name.partition(".")[0] not in {"numpy", *sys.stdlib_module_names}:
            raise ModuleNotFoundError(name)
sys.meta_path.insert(0, OnlyNumPy())
warnings.simplefilter("error", RuntimeWarning)
results = {}
for path, columns in json.load(sys.stdin).items():
    module = runpy.run_path(path)
    functions = [module[name] for name in ("predict", "predict_proba") if name in module]
    results[path] = [function(columns).tolist() for function in functions]
json.dump(results, sys.stdout)
"""


@cache
def fitted(algorithm, **settings):
    y = FRAME["price"] if algorithm.problem == "regression" else NOISY
    return algorithm(**settings).fit(X, y)


def thresholds(model):
    for member in getattr(model, "members", ()) if hasattr(model, "votes") else ():
        yield from list(thresholds(member))[:3]
    if hasattr(model, "thresholds"):
        inner = ~model.is_leaf & (model.links[:, 3] == -1) & np.isfinite(model.thresholds)
        yield from zip(model.links[inner, 2].tolist(), model.thresholds[inner], strict=True)


def new_rows(estimator):
    """Unseen rows with gaps and a new category, then some of them at each threshold."""
    rows = mixed_frame(60, seed=1).select(X.columns).with_columns(pl.col("day").dt.epoch("s") * 1.0)
    parts = [rows, rows.with_columns(pl.col("colour").replace("red", "mauve")), rows.clear(1)]
    for column, threshold in list(thresholds(estimator.model_.learned))[:40]:
        for value in (threshold, np.nextafter(threshold, np.inf)):
            parts.append(rows[:12].with_columns(pl.lit(value).alias(X.columns[column])))
    return pl.concat(parts)


def module_of(estimator, folder):
    mlstudio.export(estimator, folder / "model.py")
    return runpy.run_path(str(folder / "model.py"))


def sql_answers(estimator, rows, folder):
    mlstudio.export(estimator, folder / "tree.sql")
    with closing(sqlite3.connect(":memory:")) as database:
        pd.DataFrame(rows.to_dict(as_series=False)).to_sql("data", database, index=False)
        return [row[-1] for row in database.execute((folder / "tree.sql").read_text("utf-8"))]


def assert_same(answers, estimator, rows):
    expected = estimator.predict(rows).tolist()
    if estimator.problem == "regression":
        expected = pytest.approx(expected, rel=1e-9, abs=1e-9)
    assert list(answers) == expected, estimator


def test_every_algorithm_answers_alike_reloaded_in_onnx_and_in_python_alone(tmp_path):
    cases = {}
    for algorithm in ALGORITHMS:
        estimator, path = fitted(algorithm), tmp_path / f"{algorithm.__name__}.py"
        mlstudio.save(estimator, tmp_path / "m.mls")
        loaded, rows = mlstudio.load(tmp_path / "m.mls"), new_rows(estimator)
        assert_same(loaded.predict(rows), estimator, rows)
        assert_same(onnx_outputs(loaded, rows, tmp_path)[0], estimator, rows)
        mlstudio.export(loaded, path)
        cases[str(path)] = estimator, rows
    asked = json.dumps({path: rows.to_dict(as_series=False) for path, (_, rows) in cases.items()})
    command = [sys.executable, "-I", "-c", WITHOUT_MLSTUDIO]
    done = subprocess.run(command, input=asked, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    for path, (estimator, rows) in cases.items():
        labels, *shares = json.loads(done.stdout)[path]
        assert_same(labels, estimator, rows)
        if estimator.problem == "classification":
            np.testing.assert_allclose(shares[0], estimator.predict_proba(rows), atol=1e-9)


def test_every_model_type_has_a_translation():
    from mlstudio.exports.python.translation import portable

    lacking = [t for t in MODEL_TYPES.values() if portable.dispatch(t) is portable.dispatch(object)]
    assert lacking == []


@pytest.mark.parametrize(
    ("name", "settings"),
    [
        ("SVC", {"kernel": "poly"}),
        ("SVC", {"kernel": "linear"}),
        ("KNeighborsClassifier", {"weights": "distance", "metric": "manhattan"}),
        ("KNeighborsRegressor", {"weights": "linear"}),
        ("MLPClassifier", {"activation": "logistic", "max_iter": 5}),
        ("C45Classifier", {"impute": "median"}),
        ("BaggingClassifier", {"estimator": "c45", "n_estimators": 4}),
    ],
)
def test_other_settings_reach_the_python_file(name, settings, tmp_path):
    estimator = fitted(getattr(mlstudio, name), **settings)
    rows = new_rows(estimator)
    assert_same(module_of(estimator, tmp_path)["predict"](rows), estimator, rows)


def test_a_large_model_is_packed_and_its_graph_tried_in_another_process(tmp_path, monkeypatch):
    monkeypatch.setattr(literals, "_MOST_IN_DIGITS", 0)
    monkeypatch.setattr(literals, "_SHORT", 4)
    monkeypatch.setattr(running, "_LARGE", 0)
    forest = fitted(mlstudio.RandomForestClassifier, n_estimators=5)
    assert_same(module_of(forest, tmp_path)["predict"](X), forest, X)
    assert "=unpack(" in (tmp_path / "model.py").read_text("utf-8")
    assert_same(onnx_outputs(forest, X, tmp_path)[0], forest, X)


def test_the_python_file_takes_columns_as_people_have_them(tmp_path):
    estimator = fitted(mlstudio.LogisticRegression)
    module, expected = module_of(estimator, tmp_path), estimator.predict_proba(X)
    lists = FRAME[:, ::-1].to_dict(as_series=False)
    texts = FRAME.cast(pl.String).fill_null("").to_dict(as_series=False)
    for columns in (FRAME, lists, texts, pd.DataFrame(lists), pd.DataFrame(lists).convert_dtypes()):
        np.testing.assert_allclose(module["predict_proba"](columns), expected, atol=1e-12)
    predict = module["predict"]
    assert predict(X.row(0, named=True)).tolist() == estimator.predict(X[:1]).tolist()
    assert len(predict(X[:0])) == 0
    with pytest.raises(ValueError, match=r"needs a column 'mass'\. Is it 'Mass'"):
        predict(X.rename({"mass": "Mass"}))
    with pytest.raises(ValueError, match="'mass' holds 'heavy'"):
        predict(lists | {"mass": ["heavy"] * len(X)})
    with pytest.raises(ValueError, match="one value for each row"):
        predict(lists | {"mass": [1]})
    with pytest.warns(UserWarning, match="mauve"):
        predict(lists | {"colour": ["mauve"] * len(X)})


@pytest.mark.parametrize("impute", ["auto", "median"])
@pytest.mark.parametrize("algorithm", [*TREES, mlstudio.CARTRegressor])
def test_sql_gives_the_trees_answers(algorithm, impute, tmp_path):
    estimator = fitted(algorithm, impute=impute)
    rows = new_rows(estimator)
    assert_same(sql_answers(estimator, rows, tmp_path), estimator, rows)


def test_sql_takes_a_tree_deeper_than_a_database_nests(tmp_path):
    rows = pl.DataFrame({"x": np.arange(300.0)})
    estimator = mlstudio.CARTClassifier(pruning="none").fit(rows, np.arange(300) % 2 == 0)
    assert estimator.model_.learned.summary()["depth"] > 100
    assert_same(sql_answers(estimator, rows, tmp_path), estimator, rows)


@pytest.mark.parametrize("value", [0.1, -1 / 3, 5e-324, 1.7e308, 2.0**60 + 256])
def test_any_number_has_an_exact_spelling_in_sql(value):
    with closing(sqlite3.connect(":memory:")) as database:
        *_, exact = tree_sql._spellings(value)
        assert database.execute(f"SELECT {exact}").fetchone() == (value,)


@pytest.mark.parametrize("algorithm", TREES)
def test_odd_names_and_values_stay_text(algorithm, tmp_path):
    codes = np.random.default_rng(0).integers(len(ODD), size=(len(ODD), 300))
    rows = pl.DataFrame({name: np.array(ODD)[own] for name, own in zip(ODD, codes, strict=True)})
    estimator = algorithm().fit(rows, pl.Series('"""\n', np.array(ODD)[codes[4]]))
    module = module_of(estimator, tmp_path)
    assert [feature.name for feature in module["FEATURES"]] == ODD
    assert_same(module["predict"](rows), estimator, rows)
    assert_same(sql_answers(estimator, rows, tmp_path), estimator, rows)

    mlstudio.export(estimator, tmp_path / "tree.txt")
    rules = (tmp_path / "tree.txt").read_text("utf-8").splitlines()
    assert sum(line.startswith("if ") for line in rules) == len(ODD)
    assert all(line.startswith(("if ", "# ")) for line in rules)

    mlstudio.export(estimator, tmp_path / "tree.dot")
    statement = r'  \d+( -> \d+)? \[label="((?:[^"\\]|\\.)*)"(, style="rounded,filled")?\];'
    lines = (tmp_path / "tree.dot").read_text("utf-8").splitlines()[3:-1]
    leaves = [match[2] for line in lines if (match := re.fullmatch(statement, line))[3]]
    shown = {json.loads(f'"{label}"').replace("&amp;", "&").rpartition("\n")[0] for label in leaves}
    assert shown == set(ODD)


def test_rules_say_where_filled_values_go(tmp_path):
    rows = pl.DataFrame({"x": [1.0, 2, 3, 9, None]})
    mlstudio.export(
        mlstudio.CARTClassifier(impute="median").fit(rows, list("aaaba")), tmp_path / "r.txt"
    )
    assert (tmp_path / "r.txt").read_text("utf-8").splitlines() == [
        "if x ≤ 6 or missing then y = a  [4 rows, 100.0% right]",
        "if x > 6 then y = b  [1 row, 100.0% right]",
    ]


@pytest.mark.parametrize("name", ["m.sql", "m.txt", "m.dot"])
def test_only_trees_export_as_trees(name, tmp_path):
    with pytest.raises(mlstudio.InputError, match="Only a single tree"):
        mlstudio.export(fitted(mlstudio.KMeans), tmp_path / name)


def one_bit_off(model):
    tree = model.learned
    return replace(model, learned=replace(tree, thresholds=np.nextafter(tree.thresholds, -np.inf)))


@pytest.mark.parametrize(
    ("name", "module", "writer"),
    [
        ("m.onnx", pipeline, "to_onnx"),
        ("m.py", assembly, "to_python"),
        ("m.sql", tree_sql, "to_sql"),
    ],
)
def test_an_export_one_bit_off_is_refused_and_the_earlier_file_stays(
    name, module, writer, tmp_path, monkeypatch
):
    sound = getattr(module, writer)
    monkeypatch.setattr(module, writer, lambda model, *rest: sound(one_bit_off(model), *rest))
    (tmp_path / name).write_text("earlier")
    with pytest.raises(mlstudio.InputError, match="disagrees with the model"):
        mlstudio.export(fitted(mlstudio.CARTClassifier), tmp_path / name)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("name", ["LinearRegression", "SVC", "KMeans", "RandomForestClassifier"])
@pytest.mark.parametrize("fault", ["gaps", "new categories"])
def test_the_check_notices_mistaken_preprocessing(name, fault):
    estimator = fitted(getattr(mlstudio, name))

    def run(columns):
        if fault == "gaps":
            return Answers(estimator.predict(columns | {"mass": np.nan_to_num(columns["mass"])}))
        colours = ["red" if c.startswith("new") else c for c in columns["colour"]]
        rows = columns | {"colour": colours}
        shares = estimator.predict_proba(rows) if hasattr(estimator, "classes_") else None
        return Answers(estimator.predict(rows), shares)

    with pytest.raises(mlstudio.InputError, match="disagrees"):
        check(estimator.model_, run)


def test_a_tie_that_falls_the_other_way_is_no_fault():
    model = mlstudio.KMeans(2).fit(np.array([[-1.0], [-1], [1], [1]])).model_
    other = replace(
        model, learned=replace(model.learned, centres=model.learned.centres[::-1].copy())
    )
    rows = probe_rows(model)
    assert (1 - other.predict(rows) != model.predict(rows)).any()
    check(model, lambda columns: Answers(1 - other.predict(columns["x0"][:, None])))


def stored_arrays(value):
    if isinstance(value, np.ndarray):
        yield value
    elif is_dataclass(value):
        for field in fields(value):
            if field.metadata.get("stored", True):
                yield from stored_arrays(getattr(value, field.name))
    elif isinstance(value, tuple):
        for part in value:
            yield from stored_arrays(part)


@pytest.mark.parametrize("algorithm", ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def test_a_model_says_so_exactly_if_it_holds_training_rows(algorithm, tmp_path, recwarn):
    raw = np.random.default_rng(0).normal(5, 2, size=(200, 2))
    y = raw.sum(axis=1)
    estimator = algorithm().fit(raw, y if algorithm.problem == "regression" else y > 10)
    model = estimator.model_
    stored = np.concatenate([array.ravel() for array in stored_arrays(model.learned)])
    versions = raw, (raw - raw.mean(0)) / raw.std(0), (raw - raw.min(0)) / np.ptp(raw, axis=0)
    holds = any(np.isin(rows.round(9), stored.round(9)).all(axis=1).any() for rows in versions)
    recwarn.clear()
    mlstudio.export(estimator, tmp_path / "m.py")
    said = any("training rows" in str(warning.message) for warning in recwarn)
    assert said == holds
    assert ("contains some of the training" in (tmp_path / "m.py").read_text("utf-8")) == said
