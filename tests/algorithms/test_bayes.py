"""Naive Bayes, against the textbooks and scikit-learn."""

import json
import warnings
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn.datasets import load_digits
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB

import mlstudio
from mlstudio import NaiveBayesClassifier
from mlstudio.algorithms.parts.dependence import dependences
from mlstudio.data.inputs import rows_for, training_data
from mlstudio.workflow.explain.bayes_working import factor_of, prior_of, size_text
from tests.support import mixed_frame, onnx_outputs, real_split

pytestmark = pytest.mark.filterwarnings("ignore:.*say nearly the same:mlstudio.Notice")

WORKED = {
    "watermelon3.naive_bayes": {"alpha": 0},
    "watermelon3.naive_bayes_population_variance": {"alpha": 0, "variance": "population"},
    "watermelon3.naive_bayes_laplace": {},
    "lihang.naive_bayes": {"alpha": 0},
    "lihang.naive_bayes_laplace": {},
    "weather.naive_bayes": {"alpha": 0},
    "weather.naive_bayes_laplace": {},
}


@pytest.mark.parametrize("name", WORKED)
def test_the_worked_examples(reference, answers, name):
    case = json.loads((reference / "textbook" / "answers.json").read_bytes())["answers"][name]
    frame = pl.read_csv(reference / "textbook" / case["data"], infer_schema=False)
    numeric = [column for column, value in case["query"].items() if isinstance(value, float)]
    X = frame.select(list(case["query"])).with_columns(pl.col(numeric).cast(float))
    query = {
        column: [value if column in numeric else str(value)]
        for column, value in case["query"].items()
    }
    model = NaiveBayesClassifier(**WORKED[name]).fit(X, frame[:, -1])
    expected = [answers[name][str(label)] for label in model.classes_]

    def check(found, wanted):
        np.testing.assert_allclose(found, [wanted(own) for own in expected], rtol=1e-9)

    learned, (row,) = model.model_.learned, rows_for(query, model.model_.features, [], "")
    check(model.class_prior_, lambda own: own["prior"])
    check(np.exp(prior_of(learned).logs), lambda own: own["prior"])
    check(np.exp(model.predict_joint_log_proba(query)[0]), lambda own: own["joint"])
    check(model.predict_proba(query)[0], lambda own: own["posterior"])
    for j, column in enumerate(X.columns):
        check(np.exp(factor_of(learned, j, row[j]).logs), lambda own, c=column: own["factors"][c])


@pytest.mark.parametrize("shape", [(20, 1), (97, 8), (1001, 13), (40_000, 5)])
def test_densities_agree_with_scikit_learn(shape):
    rng = np.random.default_rng(0)
    y = np.arange(shape[0]) % 3
    X = rng.normal(y[:, None], 1 + y[:, None], shape)
    ours = NaiveBayesClassifier(alpha=0, variance="population").fit(X, y)
    theirs = GaussianNB(var_smoothing=0).fit(X, y)
    np.testing.assert_allclose(ours.theta_, theirs.theta_)
    np.testing.assert_allclose(ours.var_, theirs.var_)
    np.testing.assert_allclose(ours.predict_joint_log_proba(X), theirs.predict_joint_log_proba(X))


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("titanic", "Survived"),
        ("penguins", "species"),
        ("adult-train", -1),
        ("letter-recognition", "letter"),
    ],
)
def test_real_tables_score_as_in_scikit_learn(reference, name, target):
    X, y, new_X, new_y = real_split(reference, name, target)
    both, n = pl.concat([X, new_X]), len(X)
    numbers = both.select(pl.selectors.numeric().cast(float))
    numbers = numbers.fill_null(strategy="mean").to_numpy()
    normal = GaussianNB().fit(numbers[:n], y)
    scores = normal.predict_joint_log_proba(numbers[n:])
    codes = both.select(pl.selectors.string().fill_null("").rank("dense").cast(int) - 1).to_numpy()
    if codes.size:
        counted = CategoricalNB(min_categories=codes.max(axis=0) + 1).fit(codes[:n], y)
        scores += counted.predict_joint_log_proba(codes[n:]) - counted.class_log_prior_
    expected = np.mean(normal.classes_[scores.argmax(axis=1)] == new_y.to_numpy())
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*new to the model", mlstudio.Notice)
        assert NaiveBayesClassifier().fit(X, y).score(new_X, new_y) >= expected - 0.005


def test_features_that_are_constant_in_a_class_do_no_harm():
    X, y = load_digits(return_X_y=True)
    ours, theirs = (m.fit(X[::2], y[::2]) for m in (NaiveBayesClassifier(), GaussianNB()))
    assert ours.score(X[1::2], y[1::2]) >= theirs.score(X[1::2], y[1::2])


def test_the_constant_columns_case(reference):
    frame = mlstudio.read_table(reference / "modelling" / "constant_columns.csv").to_polars()
    X, y = frame.drop("state").cast(pl.Float64).to_numpy(), frame["state"].to_numpy()
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(NaiveBayesClassifier(), X, y, cv=folds).mean() == 1
    model = NaiveBayesClassifier().fit(X, y)
    assert np.isnan(model.theta_[:, :2]).all()
    np.testing.assert_array_equal(
        model.predict_proba(X + np.array([5, 0, 0, 0])), model.predict_proba(X)
    )


@pytest.mark.parametrize("column", ["length", "colour"])
def test_a_missing_value_drops_its_factor(column):
    frame = mixed_frame().drop("price")
    blank = frame.with_columns(pl.lit(None, frame[column].dtype).alias(column))
    shares = NaiveBayesClassifier().fit(frame, "kind").predict_proba(blank)
    without = NaiveBayesClassifier().fit(frame.drop(column), "kind").predict_proba(frame)
    np.testing.assert_allclose(shares, without, atol=1e-12)


def test_missing_training_values_are_not_counted():
    X = {"size": [1.0, 3.0, None, 10.0, 14.0], "hue": ["red", None, "red", "red", "blue"]}
    model = NaiveBayesClassifier().fit(X, list("aaabb"))
    np.testing.assert_allclose(np.c_[model.theta_[:, 0], model.var_[:, 0]], [[2, 2], [12, 8]])
    joint = np.exp(model.predict_joint_log_proba({"size": [None], "hue": ["red"]})[0])
    np.testing.assert_allclose(joint, [4 / 7 * 3 / 4, 3 / 7 * 2 / 4])


def test_without_smoothing_the_fewest_zeros_win(tmp_path):
    X = pl.DataFrame({"a": ["x", "y"], "b": ["x", "y"], "c": ["x", "y"]})
    model = NaiveBayesClassifier(alpha=0).fit(X, ["one", "two"])
    rows = pl.DataFrame({"a": ["x", "y"], "b": ["x", "y"], "c": ["x", "x"]})
    np.testing.assert_array_equal(model.predict_proba(rows), np.eye(2))
    np.testing.assert_array_equal(onnx_outputs(model, rows, tmp_path)[1], np.eye(2))


def test_variances_keep_their_digits_far_from_zero():
    small = np.random.default_rng(0).integers(20, size=(500, 1)).astype(float)
    near, far = (NaiveBayesClassifier().fit(small + at, np.arange(500) % 2) for at in (0, 1.7e12))
    np.testing.assert_allclose(far.var_, near.var_, rtol=1e-4)


def test_a_damaged_model_is_unsound():
    fitted = NaiveBayesClassifier().fit(mixed_frame(), "kind").model_
    model = fitted.learned
    for damage in (
        {"numeric": model.numeric + 9},
        {"starts": model.starts + 1},
        {"variances": 0 * model.variances},
        {"counts": model.counts[:, 1:]},
        {"alpha": -1.0},
    ):
        assert not replace(fitted, learned=replace(model, **damage)).is_sound(), damage


def test_dependence_is_measured_within_the_classes():
    rng = np.random.default_rng(0)
    y, base, other = rng.integers(2, size=2000), rng.normal(size=2000), rng.normal(size=(3, 2000))
    hue = np.array(list("rgb"))[rng.integers(3, size=2000)]
    X = {
        "base": base,
        "mirrored by class": (2 * y - 1) * (0.8 * base + 0.6 * other[0]),
        "tells the class": other[1] + 9 * y,
        "also tells it": other[2] + 9 * y,
        "hue": hue,
        "hue again": np.char.upper(hue),
        "is red": (hue == "r") * 1.0,
    }
    data = training_data(X, y, "classification")
    found = {(a, b): s for a, b, s in dependences(data, rows=2000, classes=2, features=9, pairs=99)}
    assert found == pytest.approx({(0, 1): 0.8, (4, 5): 1, (4, 6): 1, (5, 6): 1}, abs=0.02)
    with pytest.warns(mlstudio.Notice, match="'hue' and 'hue again' say nearly the same"):
        NaiveBayesClassifier().fit({name: X[name] for name in list(X)[:6]}, y)


def test_products_too_small_for_a_double_can_be_shown():
    logs = np.log([0.25, 9.99999e-7]).tolist()
    texts = [size_text(log) for log in (*logs, -np.inf, -1000 * np.log(10) + np.log(3))]
    assert texts == ["0.25", "1.000e-6", "0", "3.000e-1000"]
