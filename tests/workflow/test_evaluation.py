"""Scores on held-out rows: they equal scikit-learn's, and nothing leaks into them."""

import json
import threading
from dataclasses import fields, replace

import numpy as np
import polars as pl
import pytest
from sklearn import calibration, metrics, model_selection
from sklearn.inspection import permutation_importance
from sklearn.linear_model import LinearRegression

import mlstudio
from mlstudio.core.tasks import Cancelled, Task, checkpoint
from mlstudio.data.inputs import training_data
from mlstudio.workflow import headline
from mlstudio.workflow.evaluate import schemes
from mlstudio.workflow.evaluate.arrivals import arrivals
from mlstudio.workflow.evaluate.folds import fit_fold
from mlstudio.workflow.evaluate.planning import plan_for
from mlstudio.workflow.evaluate.schemes import Plan, Scheme
from mlstudio.workflow.run import Run

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")
TREE = mlstudio.CARTClassifier(max_depth=3)


def noisy(n_classes, n_rows=240):
    rng = np.random.default_rng(1)
    X = rng.normal(size=(n_rows, 4))
    signal = 3 * X[:, 0] + X[:, 1] + rng.normal(size=n_rows)
    cuts = np.quantile(signal, np.linspace(0, 1, n_classes + 1)[1:-1] ** 2) if n_classes else []
    return X, np.searchsorted(cuts, signal) if n_classes else signal


def visits():
    """Each of 30 people has 8 near-equal rows and a label that is pure chance."""
    rng = np.random.default_rng(0)
    person = np.repeat(np.arange(30), 8)
    return pl.DataFrame(
        {
            "person": person,
            "day": rng.integers(60, size=240),
            "height": rng.normal(size=30)[person] + rng.normal(0, 1e-4, 240),
            "ill": rng.permutation(["no", "yes"] * 15)[person],
        }
    )


def reference_scores(truth, predicted, shares):
    binary = shares.shape[1] == 2
    how = {"average": "binary" if binary else "macro", "zero_division": 0}
    return {
        "accuracy": metrics.accuracy_score(truth, predicted),
        "balanced_accuracy": metrics.balanced_accuracy_score(truth, predicted),
        "precision": metrics.precision_score(truth, predicted, **how),
        "recall": metrics.recall_score(truth, predicted, **how),
        "f1": metrics.f1_score(truth, predicted, **how),
        "auc": metrics.roc_auc_score(truth, shares[:, 1] if binary else shares, multi_class="ovr"),
        "log_loss": metrics.log_loss(truth, shares),
    }


@pytest.mark.parametrize("n_classes", [2, 4])
@pytest.mark.parametrize("estimator", [TREE, mlstudio.LogisticRegression()], ids=repr)
def test_class_metrics_equal_scikit_learns(estimator, n_classes):
    X, y = noisy(n_classes)
    result = mlstudio.evaluate(estimator, X, y)
    assert sorted(result.rows) == list(range(len(y)))
    assert np.array_equal(result.truth, y[result.rows])
    expected = reference_scores(result.truth, result.predicted, result.probabilities)
    assert result.metrics == pytest.approx(expected, abs=1e-12)
    outcomes = [fold.outcome for fold in result.folds]
    each = [reference_scores(o.truth, o.predicted, o.probabilities) for o in outcomes]
    for name, score in result.scores.items():
        assert score.folds == pytest.approx([fold[name] for fold in each], abs=1e-12)
        assert score.spread == pytest.approx(np.std(score.folds, ddof=1))
    assert np.array_equal(
        result.confusion, metrics.confusion_matrix(result.truth, result.predicted)
    )
    assert result.scores["accuracy"].baseline == np.bincount(y).max() / len(y)


def test_curves_equal_scikit_learns():
    result = mlstudio.evaluate(TREE, *noisy(3))
    members, scores = result.truth == 1, result.probabilities[:, 1]
    roc, pr = result.roc_curve(1), result.precision_recall_curve(1)
    assert np.allclose(roc[:2], metrics.roc_curve(members, scores, drop_intermediate=False)[:2])
    assert roc.summary == pytest.approx(result.about(1).metrics["auc"])
    precision, recall, _ = metrics.precision_recall_curve(members, scores)
    assert np.allclose(pr[:2], (recall[::-1], precision[::-1]))
    assert pr.summary == pytest.approx(metrics.average_precision_score(members, scores))
    found, said = calibration.calibration_curve(members, scores, n_bins=10)
    curve = result.calibration_curve(1)
    assert np.allclose(curve[:2], (said, found))
    assert curve.summary == pytest.approx(metrics.brier_score_loss(members, scores))


def test_regression_equals_scikit_learn_on_the_same_splits():
    X, y = noisy(0)
    result = mlstudio.evaluate(mlstudio.LinearRegression(), X, y, folds=4, importance=True)
    theirs = model_selection.cross_val_predict(LinearRegression(), X, y, cv=result.plan.splits)
    assert result.metrics == pytest.approx(
        {
            "r2": metrics.r2_score(y, theirs),
            "rmse": metrics.root_mean_squared_error(y, theirs),
            "mae": metrics.mean_absolute_error(y, theirs),
        }
    )
    assert result.scores["r2"].baseline < 0
    expected = permutation_importance(LinearRegression().fit(X, y), X, y, random_state=0)
    losses = [entry.loss for entry in sorted(result.importances)]
    assert losses == pytest.approx(expected.importances_mean, rel=0.15, abs=0.01)
    assert [entry.feature for entry in result.importances[:2]] == ["x0", "x1"]


def test_repeats_average_whole_rounds():
    result = mlstudio.evaluate(TREE, *noisy(2), folds=4, repeats=3)
    score = result.scores["accuracy"]
    assert len(score.folds) == 12
    assert score.value == pytest.approx(np.mean(score.folds))
    assert not np.array_equal(result.folds[0].rows, result.folds[4].rows)
    assert result.confusion.sum() == 240


def arrays_of(model):
    for part in (model.encoding, model.learned):
        values = (getattr(part, field.name) for field in fields(part))
        yield from (value for value in values if isinstance(value, np.ndarray))


@pytest.mark.parametrize(
    "estimator",
    [
        mlstudio.CARTClassifier(impute="median"),
        mlstudio.LogisticRegression(),
        mlstudio.KNeighborsClassifier(scale="minmax"),
        mlstudio.NaiveBayesClassifier(),
        mlstudio.SVC(),
    ],
    ids=repr,
)
def test_changing_held_out_rows_never_changes_what_a_fold_fits(estimator, reference):
    plan = plan_for(Scheme(), mlstudio.read_table(reference / "real" / "titanic.csv"))
    data, split = plan.data, plan.splits[2]
    X, y = data.X.copy(), data.y.copy()
    numeric = [not feature.is_categorical for feature in data.features]
    X[split[1]] = np.where(numeric, 1e6 * np.nan_to_num(X[split[1]], nan=7), 0)
    y[split[1]] = 1 - y[split[1]]
    before, after = (
        fit_fold(estimator, rows, split, keep_model=True).model
        for rows in (data, replace(data, X=X, y=y))
    )
    np.testing.assert_equal(list(arrays_of(before)), list(arrays_of(after)))
    assert np.array_equal(before.probabilities(data.X), after.probabilities(data.X))


@pytest.mark.parametrize("given", ["name", "series", "list"])
def test_groups_stay_whole_and_are_no_feature(given):
    frame, nearest = visits().drop("day"), mlstudio.KNeighborsClassifier(n_neighbors=1)
    groups = {"name": "person", "series": frame["person"], "list": frame["person"].to_list()}[given]
    assert mlstudio.evaluate(nearest, frame, "ill").metrics["accuracy"] > 0.95
    with pytest.warns(mlstudio.Notice, match="do not use 'person' as a feature"):
        result = mlstudio.evaluate(nearest, frame, "ill", groups=groups)
    assert [feature.name for feature in result.plan.data.features] == ["height"]
    assert result.metrics["accuracy"] < 0.7
    person = frame["person"].to_numpy()
    for known, held in result.plan.splits:
        assert len(held) == 48
        assert set(person[known]).isdisjoint(person[held])


def test_time_folds_train_on_the_past_only_and_skip_rows_without_a_time():
    frame = visits().with_columns(day=pl.when(pl.col("day") != 5).then("day"))
    result = mlstudio.evaluate(TREE, frame, "ill", time="day", folds=4)
    days = frame["day"].to_numpy()[result.plan.data.table_rows]
    assert len(result.folds) == 4
    assert all(days[known].max() < days[held].min() for known, held in result.plan.splits)
    assert "day" not in [feature.name for feature in result.plan.data.features]
    assert f"Left out {frame['day'].null_count()} rows with no value for 'day'." in map(
        str, result.notices
    )


@pytest.mark.parametrize("most", [20_000, 100])
def test_the_headline_is_the_default_evaluation(most, monkeypatch):
    monkeypatch.setattr(schemes, "LARGE_TABLE", most)
    X, y = noisy(3, 243)
    *_, last = headline.assess(Run(TREE, training_data(X, y, "classification")).advance(np.inf))
    result = mlstudio.evaluate(TREE, X, y)
    assert len(result.folds) == (5 if most > 243 else 1)
    assert (last.score, last.baseline) == (
        result.metrics["accuracy"],
        result.scores["accuracy"].baseline,
    )


def case(reference, name, estimator, target, **options):
    table = mlstudio.read_table(reference / "modelling" / f"{name}.csv", target=target)
    result = mlstudio.evaluate(estimator, table, **options)
    json.dumps(result.to_json(), allow_nan=False)
    return result, " ".join(map(str, result.notices))


def test_an_identifier_does_not_leak(reference):
    result, _ = case(reference, "id_leak", mlstudio.CARTClassifier(), "group")
    assert 0.35 <= result.metrics["accuracy"] <= 0.65
    assert result.to_json()["features"] == ["pulse", "sleep"]


@pytest.mark.parametrize("options", [{}, {"leave_one_out": True}, {"folds": 10}])
def test_a_class_of_one_row(reference, options):
    nearest = mlstudio.KNeighborsClassifier(n_neighbors=1)
    result, notices = case(reference, "single_member_class", nearest, "bird", **options)
    assert result.metrics["accuracy"] == 30 / 31
    assert "'heron': a class with only 1 row" in notices
    assert None not in result.metrics.values()


def test_rows_without_a_target_are_left_out(reference):
    result, notices = case(reference, "missing_targets", mlstudio.LogisticRegression(), "result")
    assert result.confusion.sum(axis=1).tolist() == [17, 17]
    assert "Left out 6 rows" in notices
    assert {2, 9, 17, 25, 31, 38}.isdisjoint(result.rows)


def test_excluded_rows_are_named_beside_the_scores(reference):
    table = mlstudio.read_table(reference / "real" / "penguins.csv")
    plan = plan_for(Scheme("groups", column="year"), replace(table, excluded=np.arange(344) < 44))
    assert str(plan.notices[0]).startswith("44 excluded rows are not scored")
    assert np.array_equal(plan.keys, table.column("year").numbers()[44:])


def test_scores_that_cannot_be_computed_are_explained():
    X, y = noisy(2, 40)
    result = mlstudio.evaluate(TREE, X, y, test=(X[y == 0] + 0.01, y[y == 0]))
    assert (result.metrics["auc"], result.metrics["recall"]) == (None, None)
    assert "all of one class" in str(result.scores["auc"].note)
    flat = mlstudio.evaluate(mlstudio.LinearRegression(), X, np.ones(40))
    assert (flat.metrics["r2"], flat.to_json()["notes"].keys()) == (None, {"r2"})
    sparse = mlstudio.evaluate(TREE, X, np.arange(40) < 3).scores["auc"]
    assert sparse.folds.count(None) == 2
    assert str(sparse.note).startswith("2 folds have no score")


def test_the_labels_of_adult_test_are_named_and_can_be_mapped(reference):
    table, path = mlstudio.read_table(reference / "real" / "adult-train.csv"), reference / "real"
    test = mlstudio.read_table(path / "adult-test.csv")
    with pytest.raises(mlstudio.InputError, match=r"'<=50K\.', '>50K\.' do not match"):
        mlstudio.evaluate(TREE, table, test=path / "adult-test.csv")
    with pytest.warns(mlstudio.Notice, match=r"'>50K\.'.*3,846 rows are not scored"):
        half = mlstudio.evaluate(TREE, table, test=test, labels={"<=50K.": "<=50K"})
    assert half.confusion.sum(axis=1).tolist() == [12_435, 0]
    both = mlstudio.evaluate(TREE, table, test=test, labels={"<=50K.": "<=50K", ">50K.": ">50K"})
    truth = test.target.values.cast(pl.String).str.strip_suffix(".").to_numpy()
    direct = replace(TREE).fit(table).predict(test)
    assert both.metrics["accuracy"] == np.mean(direct == truth) > 0.8
    assert np.array_equal(both.truth, truth[both.rows])


def test_rows_that_training_saw_are_not_scored_in_silence():
    X, y = noisy(2)
    with pytest.raises(mlstudio.InputError, match="tests nothing"):
        mlstudio.evaluate(TREE, X, y, test=(X[::-3], y[::-3]))
    with pytest.warns(mlstudio.Notice, match="20 test rows are also among the training rows"):
        mlstudio.evaluate(TREE, X[:200], y[:200], test=(X[180:], y[180:]))
    data = training_data(X, y, "classification")
    with pytest.raises(mlstudio.InputError, match="validation rows"):
        Plan.of(Scheme(), replace(data, validation=data.take(np.arange(50))))


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"folds": 1}, "from 2 to 100"),
        ({"folds": 2.5}, "whole number"),
        ({"holdout": 20}, "between 0 and 1"),
        ({"folds": 3, "holdout": 0.2}, "one way"),
        ({"groups": "person", "repeats": 2}, "can be repeated"),
        ({"groups": "ill"}, "The target 'ill'"),
        ({"groups": "persn"}, "did you mean 'person'"),
        ({"groups": [1, 2]}, "one value for each"),
        ({"groups": [7] * 240}, "same value in every row"),
        ({"time": ["a", "b"] * 120}, "no order in time"),
        ({"labels": {"a": "b"}}, "test file"),
        ({"test": visits().drop("ill")}, "no column 'ill'"),
        ({"positive": "yess"}, "did you mean 'yes'"),
        ({"importance": "r2"}, "no metric 'r2'"),
    ],
)
def test_refusals(options, words):
    with pytest.raises(mlstudio.InputError, match=words):
        mlstudio.evaluate(TREE, visits(), "ill", **options)


def test_clusterers_and_foreign_estimators_are_refused():
    with pytest.raises(mlstudio.InputError, match="no right answers"):
        mlstudio.evaluate(mlstudio.KMeans(), noisy(2)[0])
    with pytest.raises(mlstudio.InputError, match="estimator of this package"):
        mlstudio.evaluate(LinearRegression(), *noisy(0))


def test_a_scheme_survives_json():
    scheme = Scheme.of(test="t.csv", labels={"a.": "a"}, seed=3)
    assert Scheme.from_json(json.loads(json.dumps(scheme.to_json()))) == scheme


def test_a_learning_curve_ends_at_the_evaluation():
    X, y = noisy(0)
    curve = mlstudio.learning_curve(mlstudio.LinearRegression(), X, y, sizes=[1.0, 6, 0.5])
    assert curve.sizes == [6, 96, 192]
    assert (
        curve.validation[-1] == mlstudio.evaluate(mlstudio.LinearRegression(), X, y).metrics["r2"]
    )
    assert curve.training[0] > curve.training[-1] > curve.validation[-1] > curve.validation[0]
    with pytest.raises(mlstudio.InputError, match="at most 192"):
        mlstudio.learning_curve(mlstudio.LinearRegression(), X, y, sizes=[500])


def test_a_learning_curve_starts_with_every_class():
    X, y = noisy(4)
    nearest = mlstudio.KNeighborsClassifier(n_neighbors=1)
    curve = mlstudio.learning_curve(nearest, X, y, sizes=[4, 40], metric="auc", leave_one_out=True)
    assert curve.training == [1, 1]
    assert str(curve.method) == "5-fold cross-validation"


def test_results_arrive_early_and_cancelling_stops_the_rest():
    def work(item):
        while item:
            checkpoint()
            threading.Event().wait(0.001)
        return "first"

    task, results = Task(), arrivals(work, [0, 1, 1])
    with task.running():
        assert next(results) == ["first"]
        task.cancel()
        with pytest.raises(Cancelled):
            next(results)
    assert "mlstudio-folds" not in [thread.name for thread in threading.enumerate()]
