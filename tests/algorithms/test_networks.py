"""The perceptron and the multilayer perceptron."""

import warnings
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import linear_model, neural_network

import mlstudio
from mlstudio import MLPClassifier, MLPRegressor, Perceptron
from mlstudio.algorithms.catalog import configured
from mlstudio.algorithms.parts import backpropagation
from mlstudio.algorithms.parts.network_search import acceptance
from mlstudio.core.steps import Step
from mlstudio.data.encoding import fit_encoding
from mlstudio.data.inputs import training_data
from mlstudio.data.playground import generate
from tests.support import onnx_outputs

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")

XOR = np.array([[0.0, 0], [0, 1], [1, 0], [1, 1]]), np.array([0, 1, 1, 0])
SPIRALS = generate("spirals")
PLAIN = {"early_stopping": False, "learning_rate": "constant", "scale": "none", "shuffle": False}


def film(estimator, X, y=None):
    steps = estimator.training(training_data(X, y, estimator.problem))
    return [(s, s.snapshot().learned) for s in steps if isinstance(s, Step) and s.snapshot]


def notices(estimator):
    return " ".join(map(str, estimator.notices_))


def problem(n_classes, n_rows=150, n_columns=19):
    rng = np.random.default_rng(n_classes)
    X, y = rng.normal(size=(n_rows, n_columns)), rng.normal(size=n_rows)
    if n_classes:
        return MLPClassifier, X, np.arange(n_rows) % n_classes
    return MLPRegressor, X, (y - y.mean()) / y.std()


def loss_of(network, X, y):
    if y.dtype.kind == "f":
        return np.mean((network.predict(X) - y) ** 2) / 2
    return -np.log(network.probabilities(X)[np.arange(len(y)), y]).mean()


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize("activation", ["relu", "tanh", "logistic", "identity"])
@pytest.mark.parametrize("hidden", [(), (17, 3, 16)])
def test_the_gradient_matches_finite_differences(n_classes, activation, hidden):
    """One step of plain descent at a rate of 1 moves the weights by the gradient."""
    algorithm, X, y = problem(n_classes)
    step = {"solver": "sgd", "momentum": 0, "learning_rate_init": 1, "batch_size": len(X)}
    estimator = algorithm(
        hidden_layer_sizes=hidden, activation=activation, alpha=3, max_iter=1, **step, **PLAIN
    )
    (first, before), (_, after), *_ = film(estimator, X, y)

    def objective(weights):
        network = replace(before, weights=weights)
        squares = sum(np.square(layer[:, :-1]).sum() for layer in network.layers())
        return loss_of(network, X, y) + 3 * squares / 2 / len(X)

    nudges = 1e-7 * np.eye(len(before.weights))
    slopes = [
        (objective(before.weights + h) - objective(before.weights - h)) / 2e-7 for h in nudges
    ]
    np.testing.assert_allclose(before.weights - after.weights, slopes, rtol=1e-4, atol=2e-6)
    assert first.metrics["loss"] == pytest.approx(loss_of(before, X, y), rel=1e-5)


@pytest.mark.parametrize("n_classes", [0, 2, 5])
@pytest.mark.parametrize(
    "solver",
    [{"solver": "adam"}, {"solver": "sgd"}, {"solver": "sgd", "nesterovs_momentum": False}],
)
def test_from_the_same_weights_it_takes_scikit_learns_steps(n_classes, solver):
    algorithm, X, y = problem(n_classes)
    shared = {"hidden_layer_sizes": (9, 5), "activation": "tanh", "batch_size": 30, "alpha": 0.1}
    shared |= solver | {"learning_rate_init": 0.01, "max_iter": 6}
    frames = film(algorithm(**shared, **PLAIN), X, y)
    start = iter(frames[0][1].layers())

    class Theirs(getattr(neural_network, algorithm.__name__)):
        def _init_coef(self, *_):
            layer = next(start)
            return layer[:, :-1].T.copy(), layer[:, -1].copy()

    with warnings.catch_warnings(action="ignore"):
        theirs = Theirs(shuffle=False, **shared).fit(X, y)
    ours = algorithm(**shared, **PLAIN).fit(X, y)
    pairs = zip(ours.coefs_ + ours.intercepts_, theirs.coefs_ + theirs.intercepts_, strict=True)
    for own, other in pairs:
        np.testing.assert_allclose(own, other, atol=2e-5)


def test_a_batch_may_span_calls_of_the_kernel(monkeypatch):
    algorithm, X, y = problem(5)
    estimator = algorithm(batch_size=100, max_iter=3, activation="tanh", solver="sgd")
    whole = estimator.fit(X, y).predict_proba(X)
    monkeypatch.setattr(backpropagation, "_WORK_PER_CALL", 1)
    np.testing.assert_allclose(estimator.fit(X, y).predict_proba(X), whole, atol=1e-6)


def real_split(reference, file, target, kind, most=5000):
    data = training_data(mlstudio.read_table(reference / "real" / file), target, kind).sample(most)
    X, y = fit_encoding(data, native=False, scale="standard")[1].X, data.y
    y = (y - y.mean()) / y.std() if kind == "regression" else y
    held = np.random.default_rng(0).random(len(y)) < 0.3
    return (X[~held], y[~held]), (X[held], y[held])


CLASS_TABLES = [
    ("penguins.csv", "species"),
    ("titanic.csv", "Survived"),
    ("letter-recognition.csv", "letter"),
    ("adult-train.csv", None),
]
NUMBER_TABLES = [
    ("california-housing.csv", "median_house_value"),
    ("winequality-white.csv", "quality"),
]


@pytest.mark.parametrize(("file", "target"), CLASS_TABLES + NUMBER_TABLES)
def test_the_mlp_is_as_accurate_as_scikit_learns_with_the_same_settings(reference, file, target):
    algorithm = MLPClassifier if (file, target) in CLASS_TABLES else MLPRegressor
    known, held = real_split(reference, file, target, algorithm.problem)
    shared = {"hidden_layer_sizes": (50,), "learning_rate_init": 0.003, "batch_size": 100}
    shared |= {"max_iter": 30, "early_stopping": False, "learning_rate": "constant"}

    def mean_score(kind):
        with warnings.catch_warnings(action="ignore"):
            fits = [kind(random_state=seed, **shared).fit(*known) for seed in range(3)]
        return np.mean([fit.score(*held) for fit in fits])

    assert mean_score(algorithm) > mean_score(getattr(neural_network, algorithm.__name__)) - 0.015


@pytest.mark.parametrize(("file", "target"), CLASS_TABLES)
def test_the_perceptron_is_as_accurate_as_scikit_learns(reference, file, target):
    known, held = real_split(reference, file, target, "classification")
    theirs = linear_model.Perceptron().fit(*known).score(*held)
    assert Perceptron().fit(*known).score(*held) > theirs - 0.01


@pytest.mark.parametrize("seed", range(5))
def test_the_defaults_learn_the_two_spirals(seed):
    estimator = MLPClassifier(random_state=seed).fit(generate("spirals", seed=seed))
    assert estimator.score(generate("spirals", 2000, seed=99)) > 0.97


def test_the_defaults_learn_the_three_spirals_of_the_reference_data(reference):
    rows = pl.read_csv(reference / "real" / "shapes" / "spiral.csv")
    X, y = rows[:, :2], rows[:, -1]
    assert MLPClassifier().fit(X, y).score(X, y) > 0.97


def test_a_hidden_layer_solves_xor_and_so_does_a_product():
    assert MLPClassifier().fit(*XOR).score(*XOR) == 1
    flat = MLPClassifier(hidden_layer_sizes=()).fit(*XOR)
    assert "no better than always giving the same answer" in notices(flat)
    assert MLPClassifier(hidden_layer_sizes=(), products=True).fit(*XOR).score(*XOR) == 1


def test_derived_inputs_are_those_of_numeric_columns_and_are_exported(tmp_path):
    rng = np.random.default_rng(0)
    X = pl.DataFrame({"a": rng.normal(size=150), "c": ["u", "v"] * 75, "b": rng.normal(size=150)})
    a, b = ((X[name] - X[name].mean()) / X[name].std(ddof=0) for name in "ab")
    y = a**2 - 2 * a * b + 3 * np.sin(np.pi * b)
    every = {"squares": True, "products": True, "sines": True}
    estimator = MLPRegressor(hidden_layer_sizes=(), tol=0, **every).fit(X, y)
    derived = estimator.coefs_[0][4:, 0] * y.std(ddof=0)
    np.testing.assert_allclose(derived, [1, 0, -2, 0, 3], atol=0.02)
    np.testing.assert_allclose(onnx_outputs(estimator, X, tmp_path)[0], estimator.predict(X))


def test_early_stopping_restores_the_best_epoch():
    noisy, unseen = generate("moons", 120, noise=1), generate("moons", 200, noise=1, seed=1)
    estimator = MLPClassifier(hidden_layer_sizes=64).fit(noisy, validation=unseen)
    (descent,) = estimator.descents_
    best = int(np.argmin(descent.validation_losses))
    assert estimator.model_.learned.epochs == best + 1 < estimator.n_iter_ < estimator.max_iter
    rows = training_data(unseen, None, "classification")
    assert loss_of(estimator.model_, rows.X, rows.y) == pytest.approx(descent.result, rel=1e-5)
    assert descent.result == descent.validation_losses[best]
    unstopped = MLPClassifier(hidden_layer_sizes=64, early_stopping=False).fit(noisy)
    assert loss_of(unstopped.model_, rows.X, rows.y) > 1.2 * descent.result


def test_a_class_of_one_row_is_not_lost_to_validation():
    X, y = np.arange(21.0)[:, None], ["a"] * 10 + ["b"] + ["c"] * 10
    estimator = MLPClassifier(early_stopping=True, validation_fraction=0.9)
    data = training_data(X, y, "classification")
    examples = backpropagation.Examples(X, data.y, np.arange(21))
    training, validation = estimator._split(data, lambda _: examples, np.random.default_rng(0))
    assert set(data.y[training.rows]) == {0, 1, 2}
    assert sorted([*training.rows, *validation.rows]) == list(range(21))


def test_l2_shrinks_weights_and_l1_removes_those_of_useless_inputs():
    X = np.random.default_rng(0).normal(size=(400, 6))

    def first_layer(**settings):
        estimator = MLPRegressor(hidden_layer_sizes=4, early_stopping=False, **settings)
        return estimator.fit(X, X[:, 0]).coefs_[0]

    free, small = first_layer(penalty=None, alpha=0.5), first_layer(alpha=0.5)
    assert np.abs(small[1:]).sum() < 0.2 * np.abs(free[1:]).sum()
    for solver in ("adam", "sgd"):
        sparse = first_layer(penalty="l1", alpha=0.5, solver=solver)
        assert sparse[0].any()
        assert not sparse[1:].any()


@pytest.mark.parametrize("settings", [{"n_init": 8}, {"annealing": True, "n_shakes": 7}])
def test_restarts_and_annealing_get_out_of_local_minima(settings):
    """Two units can just solve XOR, and one descent often fails to."""

    def solved(**more):
        small = {"hidden_layer_sizes": 2, "activation": "tanh", "learning_rate_init": 0.1}
        fits = [MLPClassifier(random_state=s, **small, **more).fit(*XOR) for s in range(12)]
        for fit in fits:
            best = min(descent.result for descent in fit.descents_)
            assert loss_of(fit.model_, *XOR) == pytest.approx(best, abs=0.01)
        return sum(fit.score(*XOR) == 1 for fit in fits)

    assert solved() <= 9
    assert solved(**settings) >= 11


def test_annealing_accepts_worse_results_while_it_is_hot():
    def worse(**settings):
        estimator = MLPClassifier(hidden_layer_sizes=3, annealing=True, n_shakes=30, **settings)
        return [d for d in estimator.fit(SPIRALS).descents_ if d.chance < 1]

    assert {d.accepted for d in worse(temperature=1000, cooling=1)} == {True}
    assert {d.accepted for d in worse(temperature=0)} == {False}
    cooled = worse(temperature=1000, cooling=0.5)
    assert cooled[0].chance > 0.99 > 0.01 > cooled[-1].chance
    assert acceptance(2, 3, 0.5) == pytest.approx(np.exp(-1))


@pytest.mark.parametrize("early_stopping", [True, False])
@pytest.mark.parametrize("solver", ["sgd", "adam"])
@pytest.mark.parametrize("shape", ["spirals", "sine"])
def test_divergence_is_reported_and_leaves_a_usable_model(shape, solver, early_stopping):
    algorithm, table = MLPRegressor if shape == "sine" else MLPClassifier, generate(shape)
    estimator = algorithm(learning_rate_init=30, solver=solver, early_stopping=early_stopping)
    with pytest.warns(mlstudio.Notice, match="diverged because the learning rate, 30, is too"):
        estimator.fit(table)
    assert estimator.model_.is_sound()
    assert np.isfinite(estimator.score(table))


def test_numbers_beyond_single_precision_are_blamed_on_scaling():
    X, y = np.arange(12.0)[:, None] * 1e140, np.arange(12) % 2
    estimator = MLPClassifier(scale="none", annealing=True).fit(X, y)
    assert "scale the features" in notices(estimator)
    assert np.isfinite(estimator.predict_proba(X)).all()


def test_running_out_of_epochs_is_reported():
    assert "still learning after 3 epochs" in notices(MLPClassifier(max_iter=3).fit(SPIRALS))
    assert notices(MLPClassifier().fit(generate("moons"))) == ""


@pytest.mark.parametrize("unit", [1e-140, 1, 1e140])
def test_the_units_of_the_target_do_not_matter(unit):
    X = np.linspace(-3, 3, 100)[:, None]
    y = np.sin(X[:, 0]) + 1e6
    assert np.abs(MLPRegressor().fit(X, y * unit).predict(X) / unit - y).max() < 0.1
    assert (MLPRegressor().fit(X, np.full(100, unit)).predict(X) == unit).all()


@pytest.mark.parametrize("algorithm", [Perceptron, MLPClassifier])
def test_constant_columns(reference, algorithm):
    table = mlstudio.read_table(reference / "modelling" / "constant_columns.csv", target="state")
    rows = pl.read_csv(reference / "modelling" / "constant_columns.csv")
    for X, y in ((table, None), (rows.drop("state").cast(pl.Float64), rows["state"])):
        estimator = algorithm().fit(X, y)
        assert np.isfinite(estimator.predict_proba(X)).all()
        assert estimator.score(X, y) == 1


@pytest.mark.parametrize(
    ("text", "value"),
    [
        ("16,8", (16, 8)),
        ("(16, 8)", (16, 8)),
        ("[4]", (4,)),
        ("4,", (4,)),
        ("7", (7,)),
        ("none", ()),
        ("auto", "auto"),
    ],
)
def test_layer_sizes_are_typed_with_commas(text, value):
    assert configured(MLPClassifier, [f"hidden_layer_sizes={text}"]).hidden_layer_sizes == value


@pytest.mark.parametrize("text", ["0", "8,-1", "2.5", "many", "5000", "1," * 13, "true"])
def test_bad_layer_sizes_are_refused(text):
    with pytest.raises(mlstudio.InputError, match="hidden_layer_sizes must be up to 12 whole"):
        configured(MLPClassifier, [f"hidden_layer_sizes={text}"])


@pytest.mark.parametrize("given", [5, [5], (np.int64(5),)])
def test_python_may_give_a_number_or_a_list(given, tmp_path):
    estimator = MLPClassifier(hidden_layer_sizes=given, activation="sigmoid").fit(*XOR)
    mlstudio.save(estimator, tmp_path / "m.mls")
    loaded = mlstudio.load(tmp_path / "m.mls")
    assert [layer.shape for layer in loaded.coefs_] == [(2, 5), (5, 1)]
    assert loaded.model_.learned.activation == "logistic"


def test_networks_past_the_limits_are_refused():
    with pytest.raises(mlstudio.InputError, match="the limit is 5,000,000"):
        MLPClassifier(hidden_layer_sizes=(4096, 4096)).fit(*XOR)
    with pytest.raises(mlstudio.InputError, match="at most 100 numeric features"):
        MLPClassifier(products=True).fit(np.eye(101), np.arange(101) % 2)


def test_the_perceptron_makes_the_corrections_that_one_works_by_hand():
    X, y = [[3, 3], [4, 3], [1, 1]], [1, 1, -1]
    estimator = Perceptron(shuffle=False, scale="none")
    planes = [[*model.weights[0], *model.bias] for _, model in film(estimator, X, y)]
    assert planes[:2] == [[3, 3, 1], [2, 2, 0]]
    assert planes[-1] == [1, 1, -3]
    estimator.fit(X, y)
    assert (estimator.coef_.tolist(), estimator.intercept_.tolist()) == ([[1, 1]], [-3])
    assert estimator.notices_ == []


@pytest.mark.parametrize("keep", ["average", "pocket", "last"])
@pytest.mark.parametrize("rows", [XOR, (generate("xor"), None)], ids=["gate", "tile"])
def test_the_perceptron_reports_that_it_cannot_separate_xor(rows, keep):
    with pytest.warns(mlstudio.Notice, match="cannot separate the two classes.*linearly separable"):
        estimator = Perceptron(keep=keep).fit(*rows)
    assert estimator.score(*rows) <= 0.75


def test_the_perceptron_names_the_classes_that_it_cannot_separate():
    X, y = np.arange(9.0)[:, None], np.repeat(["low", "middle", "high"], 3)
    assert "cannot separate 'middle' from the rest" in notices(Perceptron().fit(X, y))
    assert "in 1 epoch; raise max_iter" in notices(Perceptron(max_iter=1).fit(X, y))


def test_the_last_the_average_and_the_pocket_weights():
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 11))
    signs = np.sign(X[:, 0] + rng.normal(size=300))
    weights, seen = np.zeros(12), []
    for row, sign in list(zip(np.c_[X, np.ones(300)], signs, strict=True)) * 4:
        weights = weights + sign * row * (sign * row @ weights <= 0)
        seen.append(weights)
    pocket = min(seen[299::300], key=lambda w: np.mean(signs * (X @ w[:-1] + w[-1]) <= 0))
    for keep, wanted in {"last": weights, "average": np.mean(seen, 0), "pocket": pocket}.items():
        estimator = Perceptron(keep=keep, max_iter=4, shuffle=False, scale="none").fit(X, signs)
        np.testing.assert_allclose([*estimator.coef_[0], *estimator.intercept_], wanted)
