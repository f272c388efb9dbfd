"""Tuning and comparing."""

import json
import time
from dataclasses import dataclass, replace

import numpy as np
import pytest
from scipy import stats
from sklearn.model_selection import GridSearchCV
from sklearn.neighbors import KNeighborsClassifier as TheirNeighbours

import mlstudio
from mlstudio.cli.main import run
from mlstudio.core.steps import Step
from mlstudio.core.tasks import checkpoint
from mlstudio.data.inputs import training_data
from mlstudio.workflow.evaluate.metrics import METRICS
from mlstudio.workflow.evaluate.schemes import Plan, Scheme
from mlstudio.workflow.history import RunRecord
from mlstudio.workflow.picture.side_by_side import drawable
from mlstudio.workflow.search.race import Race
from mlstudio.workflow.search.search_space import Space
from mlstudio.workflow.search.trials import Bench
from mlstudio.workflow.search.tuning import tunings
from mlstudio.workflow.stage import Staging, prepare

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")
KNN = mlstudio.KNeighborsClassifier


def rings(n_rows=240, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n_rows, 2))
    return X, ((X**2).sum(axis=1) + rng.normal(0, 0.4, n_rows) > 1.4).astype(int)


@dataclass(kw_only=True, eq=False, repr=False)
class Broken(mlstudio.NaiveBayesClassifier):
    def train(self, data, rng):
        raise ZeroDivisionError("on purpose")


@dataclass(kw_only=True, eq=False, repr=False)
class Endless(mlstudio.NaiveBayesClassifier):
    def train(self, data, rng):
        while True:
            checkpoint()
            time.sleep(0.005)
            yield Step(0)


def test_a_sweep_and_its_nested_score_equal_scikit_learns_on_the_same_splits():
    (X, y), grid = rings(), {"n_neighbors": [1, 5, 15, 45]}
    result = mlstudio.tune(KNN(scale="none"), X, y, sweep=grid)
    plan = Plan.of(Scheme(), training_data(X, y, "classification"))
    theirs = GridSearchCV(TheirNeighbours(), grid, cv=plan.splits).fit(X, y)
    scores = [standing.score for standing in result.standings]
    assert scores == pytest.approx(theirs.cv_results_["mean_test_score"])
    assert result.best_params == theirs.best_params_
    assert (result.model.predict(X) == theirs.predict(X)).all()
    nested = [
        GridSearchCV(TheirNeighbours(), grid, cv=plan.within(known).splits)
        .fit(X[known], y[known])
        .score(X[held], y[held])
        for known, held in plan.splits
    ]
    assert result.score == pytest.approx(np.mean(nested))


def test_genetic_selection_plus_tuning_reports_chance_on_noise():
    X, y = np.random.default_rng(1).normal(size=(100, 1000)), np.arange(100) % 2
    selector = mlstudio.GeneticFeatureSelector(n_generations=10, n_runs=2, population_size=20)
    result = mlstudio.tune(selector, X, y, sweep={"estimator__n_neighbors": [1, 3, 5, 9]})
    assert 0.35 <= result.score <= 0.65
    assert result.model.score(X, y) > 0.65


def test_the_luck_of_the_winner_is_not_reported():
    picked, reported = [], []
    for seed in range(6):
        X, y = np.random.default_rng(seed).normal(size=(60, 5)), np.arange(60) % 2
        result = mlstudio.tune(KNN(), X, y, sweep={"n_neighbors": "1..25"}, points=10, refit=False)
        picked.append(result.standings[result.best].score)
        reported.append(result.score)
    assert abs(np.mean(reported) - 0.5) < 0.07
    assert np.mean(picked) > np.mean(reported) + 0.03


def test_held_out_rows_never_steer_the_search():
    plan = Plan.of(Scheme("holdout"), training_data(*rings(), "classification"))
    y, held = plan.data.y.copy(), plan.splits[0][1]
    y[held] = 1 - y[held]
    space = Space.of(KNN(), {}, {}, trials=9)
    first, second = (
        list(tunings(space, one, METRICS["accuracy"]))[-1]
        for one in (plan, replace(plan, data=replace(plan.data, y=y)))
    )
    assert [s.score for s in first.standings] == [s.score for s in second.standings]
    assert first.score == pytest.approx(1 - second.score)


def test_a_random_search_drops_poor_settings_early_and_keeps_the_first():
    bench = Bench(Plan.of(Scheme(), training_data(*rings(12_000), "classification")))
    race = Race(Space.of(mlstudio.C45Classifier(), {}, {}, trials=9), bench, None, METRICS["f1"])
    rounds = []
    for _ in range(race.n_rounds):
        trials = list(race.next_round())
        rounds.append((len({c for c, _ in trials}), trials[0][1].most_rows))
        for candidate, trial in trials:
            race.record(candidate, trial, bench.attempt(trial))
    assert [rows for _, rows in rounds] == [1066, 3200, 9600]
    assert rounds[0][0] == 9 and rounds[1][0] <= 4 and rounds[2][0] <= 3
    assert not race.standings[0].dropped and not race.standings[race.best].dropped


@pytest.mark.parametrize(
    "holding",
    [{"groups": np.arange(90) // 9}, {"time": np.arange(90)}, {"folds": 3, "repeats": 2}],
    ids=["groups", "time", "repeats"],
)
def test_errors_are_minimised_under_any_scheme(holding):
    X = np.random.default_rng(0).normal(size=(90, 2))
    sweep = {"alpha": [1000, 0], "fit_intercept": None}
    model = mlstudio.LinearRegression()
    result = mlstudio.tune(model, X, X[:, 0] + 5, sweep=sweep, metric="rmse", **holding)
    assert result.best_params == {"alpha": 0, "fit_intercept": True}
    assert result.score < 1e-6 < result.baseline


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"sweep": "c"}, "did you mean 'C'"),
        ({"sweep": "degree"}, "only with kernel=poly"),
        ({"sweep": "tol"}, "no range of its own"),
        ({"sweep": {"C": "5..1"}}, "two rising numbers"),
        ({"sweep": {"C": [-1]}}, "C must be"),
        ({"sweep": ["C", "gamma", "kernel"]}, "one parameter or two"),
        ({"sweep": "C", "trials": 5}, "Either sweep"),
        ({"trials": 0}, "whole number"),
    ],
)
def test_a_bad_search_is_refused(options, words):
    with pytest.raises(mlstudio.InputError, match=words):
        mlstudio.tune(mlstudio.SVC(), *rings(), **options)


def test_one_failure_or_one_slow_algorithm_does_not_stop_the_rest():
    board = mlstudio.compare(*rings(), algorithms=[Broken(), Endless(), "logistic"], budget=4)
    states = {type(entry.estimator).__name__: entry.status for entry in board.entries}
    assert (states["Broken"], states["Endless"]) == ("failed", "out of time")
    assert states["LogisticRegression"] == "done"


def test_the_paired_test_tells_noise_from_a_real_difference():
    board = mlstudio.compare(*rings(), algorithms=[KNN(), KNN(n_neighbors=7), "logistic"])
    best, close, *far = board.entries
    assert best.key == close.key == "knn" and close.p_value > 0.05
    assert all(entry.p_value < 0.01 for entry in far)
    gaps = best.evidence.by_fold - far[0].evidence.by_fold
    t = gaps.mean() / np.sqrt(gaps.var(ddof=1) * (1 / 5 + 1 / 4))
    assert far[0].p_value == pytest.approx(2 * stats.t.sf(t, 4))
    single = mlstudio.compare(*rings(600), algorithms=["knn", "logistic"], holdout=0.3)
    assert single.entries[1].p_value < 0.01


def test_the_commands(tmp_path, capsys):
    path, out = tmp_path / "rings.csv", tmp_path / "best.mls"
    np.savetxt(path, np.column_stack(rings()), delimiter=",", header="a,b,class", comments="")
    tuning = ["tune", str(path), "--algorithm", "knn", "--sweep", "n_neighbors=1,9,5000"]
    assert run([*tuning, "--json", "--out", str(out)]) == 0
    tuned = json.loads(capsys.readouterr().out)
    assert tuned["score"] > 0.8 > tuned["baseline"] and len(tuned["trials"]) == 3
    assert mlstudio.load(out).n_neighbors == tuned["best_params"]["n_neighbors"]
    assert run(tuning) == 0
    assert "never saw" in capsys.readouterr().out
    assert (
        run(["compare", str(path), "--algorithm", "knn", "--algorithm", "logistic", "--json"]) == 0
    )
    board = json.loads(capsys.readouterr().out)
    assert board["best"] == "knn" and len(board["leaderboard"]) == 3
    assert run(["compare", str(path), "--budget", "0"]) == 1


def test_a_run_on_fewer_features_is_drawn_over_all_of_them(reference):
    table = mlstudio.read_table(reference / "real" / "titanic.csv")
    stage, features = prepare(Staging(table, "classification")), ("Sex", "Fare")
    fewer = RunRecord(estimator=KNN(), target="Survived", features=features, score=0)
    own = KNN().fit(fewer.columns_restored(table))
    for kept in (own.model_, None):
        model = drawable(stage, KNN(), features, kept)
        assert (model.labels(model.predict(stage.data.X)) == own.predict(table)).all()
