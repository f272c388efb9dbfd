"""Linear and logistic regression, against certified values, calculus and scikit-learn."""

import json
import warnings

import numpy as np
import polars as pl
import pytest
from scipy.optimize import approx_fprime
from sklearn import linear_model
from sklearn.compose import make_column_transformer
from sklearn.datasets import load_breast_cancer, load_wine, make_classification
from sklearn.impute import SimpleImputer
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import OneHotEncoder, StandardScaler

import mlstudio
from mlstudio import LinearRegression, LogisticRegression
from mlstudio.algorithms.parts.descent import pace_of
from mlstudio.core.steps import Step
from mlstudio.data.inputs import training_data
from tests.support import real_split

NIST = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley"]
NIST += [f"Wampler{i}" for i in range(1, 6)]
DESCENTS = ["gd", "minibatch", "sgd"]


def numbers(n, d, seed=0):
    rng = np.random.default_rng(seed)
    X = rng.normal(size=(n, d)) * rng.uniform(0.5, 3, d) + rng.normal(size=d)
    return X, X @ rng.normal(size=d) + 3 + rng.normal(size=n)


def classes(n, d, k, seed=0):
    X, y = numbers(n, d, seed)
    return X, np.searchsorted(np.quantile(y, np.arange(1, k) / k), y + 2 * np.sin(1e3 * y))


def losses(estimator, X, y):
    steps = estimator.training(training_data(X, y, estimator.problem))
    return np.array([s.metrics["loss"] for s in steps if isinstance(s, Step) and s.snapshot])


@pytest.mark.parametrize("name", NIST)
@pytest.mark.parametrize("copies", [1, 700])
def test_certified_coefficients(reference, name, copies):
    """Five digits are required; the rounding of Filip's powers leaves no more than about eight."""
    case = json.loads((reference / "nist" / "certified.json").read_text())["datasets"][name]
    table = np.tile(
        np.loadtxt(reference / "nist" / case["file"], delimiter=",", skiprows=1), (copies, 1)
    )
    X, y = table[:, :-1], table[:, -1]
    if degree := case.get("polynomial_degree"):
        X = X ** np.arange(1, degree + 1)
    model = LinearRegression(fit_intercept=case["intercept"]).fit(X, y)
    found = np.r_[[model.intercept_] * case["intercept"], model.coef_]
    np.testing.assert_allclose(found, case["coefficients"], rtol=1e-7 if name == "Filip" else 1e-10)


@pytest.mark.parametrize(
    "shape", [(2, 1), (33, 7), (65, 8), (999, 14), (9000, 23), (400, 250), (20, 300)]
)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_ridge_agrees_with_scikit_learn(shape, fit_intercept):
    X, y = numbers(*shape)
    ours = LinearRegression(alpha=2.5, scale="none", fit_intercept=fit_intercept).fit(X, y)
    theirs = linear_model.Ridge(2.5, fit_intercept=fit_intercept).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-9)
    assert ours.intercept_ == pytest.approx(theirs.intercept_, abs=1e-9)


@pytest.mark.parametrize("shape", [(50, 6), (40_000, 6), (6, 6), (8, 30)])
def test_collinear_columns_get_the_shortest_standardised_weights(shape):
    X, y = numbers(*shape)
    X = np.c_[X, 1000 * X[:, 0] + 5, X[:, 1] - X[:, 2], np.full(len(X), 0.1)]
    model = LinearRegression().fit(X, y)
    Z = (X[:, :-1] - X[:, :-1].mean(axis=0)) / X[:, :-1].std(axis=0)
    expected = np.linalg.lstsq(Z, y - y.mean(), rcond=1e-10)[0] / X[:, :-1].std(axis=0)
    np.testing.assert_allclose(model.coef_, [*expected, 0], atol=1e-9)
    assert model.rank_ == min(shape[0] - 1, shape[1])


def test_one_time_in_two_units_is_one_direction():
    rng = np.random.default_rng(0)
    seconds = rng.uniform(0, 600, 200)
    X, y = np.c_[seconds + 1.7e9, (seconds + 1.7e9) / 86_400], seconds + rng.normal(size=200)
    model = LinearRegression().fit(X, y)
    assert model.rank_ == 1
    np.testing.assert_allclose(model.coef_, [0.5, 43_200], rtol=0.01)


def test_the_collinear_columns_case(reference):
    folder = reference / "modelling"
    model = LinearRegression().fit(mlstudio.read_table(folder / "collinear_columns.csv"), "sales")
    np.testing.assert_allclose(model.coef_, [1.5094, 1.5094], atol=1e-4)
    first, second = model.predict(mlstudio.read_table(folder / "collinear_columns_new.csv"))
    assert first == pytest.approx(80.02, abs=0.01)
    assert second == pytest.approx(110, abs=0.5)


def test_the_reordered_columns_case(reference):
    def read(part):
        return mlstudio.read_table(reference / "modelling" / f"reordered_columns_{part}.csv")

    model = LinearRegression().fit(read("train"), "bill")
    np.testing.assert_allclose([*model.coef_, model.intercept_], [40, 3, 15], atol=1e-9)
    np.testing.assert_allclose(model.predict(read("new")), [258, 119, 30], atol=1e-6)
    with pytest.raises(mlstudio.InputError, match="parts"):
        model.predict(read("lacking"))


def test_the_unseen_category_case(reference):
    folder = reference / "modelling"
    model = LogisticRegression().fit(
        mlstudio.read_table(folder / "unseen_category_train.csv"), "size"
    )
    with pytest.warns(mlstudio.Notice, match="'wrap'.*cloth"):
        predicted = model.predict(mlstudio.read_table(folder / "unseen_category_new.csv"))
    assert predicted.tolist() == ["small", "small", "large", "large"]


def test_the_missing_targets_case(reference):
    table = mlstudio.read_table(reference / "modelling" / "missing_targets.csv")
    with pytest.warns(mlstudio.Notice, match="6 rows with no value"):
        model = LogisticRegression().fit(table, "result")
    assert model.predict(table)[[2, 9, 17, 25, 31, 38]].tolist() == ["fail"] * 3 + ["pass"] * 3


def test_the_constant_columns_case(reference):
    frame = mlstudio.read_table(reference / "modelling" / "constant_columns.csv").to_polars()
    X = frame.drop("state").cast(pl.Float64).to_numpy()
    model = LogisticRegression().fit(X, frame["state"])
    assert model.score(X, frame["state"]) == 1
    np.testing.assert_allclose(model.coef_[0, :2], 0, atol=1e-12)


@pytest.mark.parametrize("row", [0, 500])
def test_a_gap_is_filled_with_the_mean_wherever_it_is(row):
    X, y = numbers(1000, 3)
    filled, whole = X.copy(), LinearRegression().fit(X, y)
    assert whole.predict([[np.nan] * 3])[0] == pytest.approx(y.mean())
    X[row, 1] = np.nan
    filled[row, 1] = np.nanmean(X[:, 1])
    np.testing.assert_allclose(
        LinearRegression().fit(X, y).coef_, LinearRegression().fit(filled, y).coef_
    )
    X[row, 1] = 1e200
    with pytest.raises(mlstudio.InputError, match="'x1' holds 1e"):
        LinearRegression().fit(X, y)


def loss_of(n, d, k):
    X, y = classes(n, d, k) if k else numbers(n, d)
    estimator = LogisticRegression(C=0.3, class_weight={1: 3}) if k else LinearRegression(alpha=4)
    loss = estimator.loss_on(training_data(X, y, estimator.problem), X[0])
    return loss, np.random.default_rng(1).normal(0, 0.4, loss.shape)


@pytest.mark.parametrize("k", [0, 2, 3, 11])
@pytest.mark.parametrize("shape", [(31, 1), (100, 8), (1500, 13)])
def test_gradients_agree_with_finite_differences(shape, k):
    loss, planes = loss_of(*shape, k)
    slopes = approx_fprime(planes.ravel(), lambda flat: loss(flat.reshape(loss.shape))[0], 1e-7)
    np.testing.assert_allclose(loss(planes)[1].ravel(), slopes, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("k", [0, 2, 4])
def test_a_batch_of_all_rows_takes_the_gradient_step(k):
    loss, planes = loss_of(90, 5, k)
    stepped = loss.descend(planes, np.arange(90), 90, 0.1)
    np.testing.assert_allclose(stepped, planes - 0.1 * loss(planes)[1], atol=1e-12)


@pytest.mark.parametrize(
    "table",
    [
        lambda: load_wine(return_X_y=True),
        lambda: load_breast_cancer(return_X_y=True),
        lambda: classes(30_000, 9, 2),
        lambda: classes(5000, 5, 7),
        lambda: make_classification(60, 700, random_state=0),
    ],
    ids=["unscaled", "unscaled, two classes", "long", "seven classes", "wide"],
)
@pytest.mark.parametrize(
    "settings", [{}, {"fit_intercept": False, "class_weight": "balanced", "C": 0.1}]
)
def test_logistic_regression_finds_scikit_learns_optimum(table, settings):
    X, y = table()
    ours = LogisticRegression(scale="none", tol=1e-8, **settings).fit(X, y)
    theirs = linear_model.LogisticRegression(solver="newton-cholesky", tol=1e-10, **settings).fit(
        X, y
    )
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)
    np.testing.assert_allclose(ours.predict_proba(X), theirs.predict_proba(X), atol=1e-4)


def test_coefficients_are_in_original_units_whatever_the_scaling():
    X, y = classes(500, 3, 2)
    for fit_intercept in (True, False):
        models = [
            LogisticRegression(C=None, scale=scale, fit_intercept=fit_intercept, tol=1e-9).fit(X, y)
            for scale in ("none", "standard", "minmax")
        ]
        for model in models:
            np.testing.assert_allclose(model.coef_, models[0].coef_, rtol=1e-5)
            odds = X @ model.coef_[0] + model.intercept_[0]
            np.testing.assert_allclose(model.decision_function(X), odds, atol=1e-9)
            np.testing.assert_allclose(model.predict_proba(X)[:, 1], 1 / (1 + np.exp(-odds)))


def test_two_classes_of_three_give_the_two_class_model():
    X, y = classes(200, 2, 2)
    frame = pl.DataFrame(X).with_columns(
        y=pl.Series(np.array(["a", "c"])[y], dtype=pl.Enum(list("abc")))
    )
    shares = LogisticRegression().fit(frame, "y").predict_proba(frame)
    np.testing.assert_allclose(shares[:, [0, 2]], LogisticRegression().fit(X, y).predict_proba(X))


def test_separable_classes_without_a_penalty_stay_finite():
    X = np.arange(20.0)[:, None]
    model = LogisticRegression(C=None).fit(X, X[:, 0] > 9)
    assert -model.intercept_[0] / model.coef_[0, 0] == pytest.approx(9.5, abs=0.01)


@pytest.mark.parametrize(
    ("name", "target"),
    [
        ("titanic", "Survived"),
        ("penguins", "species"),
        ("adult-train", -1),
        ("letter-recognition", "letter"),
        ("winequality-white", "quality"),
        ("california-housing", "median_house_value"),
    ],
)
def test_real_tables_score_as_in_scikit_learn(reference, name, target):
    is_number = target in ("quality", "median_house_value")
    ours = LinearRegression() if is_number else LogisticRegression()
    theirs = (
        linear_model.LinearRegression()
        if is_number
        else linear_model.LogisticRegression(max_iter=2000)
    )
    X, y, new_X, new_y = real_split(reference, name, target)
    encode = make_column_transformer(
        (
            make_pipeline(SimpleImputer(), StandardScaler()),
            X.select(pl.selectors.numeric()).columns,
        ),
        (OneHotEncoder(handle_unknown="ignore"), X.select(pl.selectors.string()).columns),
        sparse_threshold=0,
    )
    expected = make_pipeline(encode, theirs).fit(X, y).score(new_X, new_y)
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*new to the model", mlstudio.Notice)
        assert ours.fit(X, y).score(new_X, new_y) >= expected - 0.002


@pytest.mark.parametrize("solver", DESCENTS)
@pytest.mark.parametrize("fit_intercept", [True, False])
def test_descent_reaches_the_exact_solution(solver, fit_intercept):
    tolerance = 1e-3 if solver == "gd" else 0.03
    for algorithm, (X, y) in (
        (LinearRegression, numbers(300, 3)),
        (LogisticRegression, classes(300, 3, 3)),
    ):
        exact = algorithm(fit_intercept=fit_intercept).fit(X, y)
        found = algorithm(solver=solver, fit_intercept=fit_intercept).fit(X, y)
        np.testing.assert_allclose(found.coef_, exact.coef_, atol=tolerance)
        np.testing.assert_allclose(found.intercept_, exact.intercept_, atol=3 * tolerance)


def test_the_stable_limit_of_the_rate_is_sharp():
    X, y = numbers(200, 4)
    estimator, Z = LinearRegression(solver="gd", scale="none"), np.c_[X, np.ones(200)]
    loss = estimator.loss_on(training_data(X, y, "regression"), np.zeros(4))
    limit = pace_of(loss, 200).limit
    assert limit == pytest.approx(2 / np.linalg.eigvalsh(Z.T @ Z / 200)[-1], rel=0.01)
    assert (np.diff(losses(estimator.set_params(learning_rate=0.97 * limit), X, y)) < 0).all()
    rising = losses(estimator.set_params(learning_rate=1.05 * limit), X, y)
    assert rising[-1] > 1000 * rising[0]


@pytest.mark.parametrize("solver", DESCENTS)
@pytest.mark.parametrize("rate", [60, 1e12])
def test_too_large_a_rate_is_named(solver, rate):
    for algorithm, (X, y) in (
        (LinearRegression, numbers(300, 3)),
        (LogisticRegression, classes(300, 3, 2)),
    ):
        with pytest.warns(
            mlstudio.Notice, match="diverges because the learning rate, .* too large"
        ):
            model = algorithm(solver=solver, learning_rate=rate).fit(X, y)
        assert model.fitted_model().is_sound()


def test_stopping_short_is_reported():
    with pytest.warns(mlstudio.Notice, match="before it converged; raise the learning rate"):
        LinearRegression(solver="gd", learning_rate=1e-4).fit(*numbers(50, 2))
    with pytest.warns(mlstudio.Notice, match="before it converged; raise max_iter"):
        LogisticRegression(max_iter=2).fit(*classes(50, 2, 2))


def test_the_film_of_least_squares_shows_the_true_loss():
    X, y = numbers(100, 3)
    error = np.square(y - LinearRegression().fit(X, y).predict(X)).mean()
    np.testing.assert_allclose(losses(LinearRegression(), X, y)[[0, -1]], [y.var() / 2, error / 2])
