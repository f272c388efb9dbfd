"""Both support vector machines, against the textbook, scikit-learn and awkward tables."""

from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from sklearn import svm
from sklearn.calibration import CalibratedClassifierCV
from sklearn.datasets import make_classification, make_moons
from sklearn.metrics import log_loss
from sklearn.metrics.pairwise import pairwise_kernels
from sklearn.model_selection import StratifiedKFold, cross_val_score

import mlstudio
from mlstudio import SVC, LinearSVC
from mlstudio.core.steps import Step, finish
from mlstudio.core.tasks import Cancelled, Task
from mlstudio.data.inputs import training_data
from mlstudio.kernels.team import team
from tests.support import onnx_outputs

MACHINES = {
    "squared hinge": lambda **more: LinearSVC(**more),
    "hinge": lambda **more: LinearSVC(loss="hinge", **more),
    "linear": lambda **more: SVC(kernel="linear", **more),
    "poly": lambda **more: SVC(kernel="poly", coef0=1, **more),
    "rbf": lambda **more: SVC(**more),
}


@pytest.fixture(params=MACHINES)
def machine(request):
    return MACHINES[request.param]


def generated(n_rows, n_columns=6, n_classes=2, **more):
    informative = {"n_informative": min(n_columns, 5), "n_redundant": 0, "random_state": 1}
    return make_classification(n_rows, n_columns, n_classes=n_classes, **informative, **more)


def standardised(X):
    return (X - X.mean(axis=0)) / X.std(axis=0)


@pytest.fixture(scope="module")
def tables(reference):
    def load(file, target, columns=None, **options):
        frame = pl.read_csv(reference / "real" / file, infer_schema_length=None, **options)
        frame = frame.select(*columns, target) if columns else frame
        frame = frame.drop_nulls()
        X = frame.drop(target).to_dummies(pl.selectors.string()).to_numpy().astype(float)
        return standardised(X), frame[target].to_numpy()

    wine = load("winequality-white.csv", "quality", separator=";")
    return {
        "titanic": load("titanic.csv", "Survived", ["Pclass", "Sex", "Age", "SibSp", "Fare"]),
        "penguins": load("penguins.csv", "species", null_values="NA"),
        "wine": (wine[0][:3000], wine[1][:3000] > 5),
        "letters": load("letter-recognition.csv", "letter", n_rows=4000),
    }


def modelling(reference, name):
    frame = pl.read_csv(reference / "modelling" / f"{name}.csv")
    return frame[:, :-1], frame[:, -1]


def film(estimator, X, y):
    data = training_data(X, y, "classification")
    steps = (step for step in estimator.training(data) if isinstance(step, Step) and step.snapshot)
    return [(step.metrics["objective"], step.snapshot()) for step in steps]


@pytest.mark.parametrize("scale", ["none", "standard"])
@pytest.mark.parametrize("name", ["squared hinge", "hinge", "linear"])
def test_the_textbooks_hard_margin(name, scale, reference, answers):
    book = answers["svm.hard_margin"]
    rows = np.loadtxt(reference / "textbook" / "lihang_7.1_svm.csv", delimiter=",", skiprows=1)
    X, y = rows[:, :2], rows[:, 2].astype(int)
    if scale != "none":  # A mirror image gives both columns one scale, and keeps the answer.
        X, y = np.r_[X, X[:, ::-1]], np.r_[y, y]
    model = MACHINES[name](C=1e10, tol=1e-9, scale=scale).fit(X, y)
    np.testing.assert_allclose(model.coef_, [book["w"]], atol=1e-8)
    np.testing.assert_allclose(model.intercept_, [book["b"]], atol=1e-8)


@pytest.mark.parametrize("kernel", [{"kernel": "linear"}, {"kernel": "poly", "degree": 1}])
def test_the_textbooks_multipliers(kernel, reference, answers):
    book = answers["svm.hard_margin"]
    rows = np.loadtxt(reference / "textbook" / "lihang_7.1_svm.csv", delimiter=",", skiprows=1)
    X, y = rows[:, :2], rows[:, 2].astype(int)
    model = SVC(C=1000, gamma=1, tol=1e-10, scale="none", **kernel).fit(X, y)
    alpha = np.zeros(3)
    alpha[model.support_] = model.dual_coef_[0] * y[model.support_]
    np.testing.assert_allclose(alpha, book["alpha"], atol=1e-9)
    np.testing.assert_allclose(model.intercept_, [book["b"]], atol=1e-9)
    assert sorted(model.support_ + 1) == book["support_rows"]
    np.testing.assert_array_equal(model.support_vectors_, X[model.support_])


@pytest.mark.parametrize(
    ("table", "settings"),
    [
        ("titanic", {}),
        ("titanic", {"C": 100, "gamma": 0.5, "class_weight": "balanced"}),
        ("titanic", {"kernel": "poly", "coef0": 1, "gamma": "auto", "class_weight": {1: 3}}),
        ("wine", {"C": 10}),
        ("wine", {"kernel": "linear", "C": 0.1}),
    ],
)
def test_two_classes_agree_with_scikit_learn(table, settings, tables):
    X, y = tables[table]
    ours, theirs = SVC(scale="none", **settings).fit(X, y), svm.SVC(**settings).fit(X, y)
    kernel = {"gamma": theirs._gamma, "coef0": theirs.coef0, "degree": 3, "filter_params": True}

    def objective(model):
        beta, K = (
            model.dual_coef_[0],
            pairwise_kernels(model.support_vectors_, metric=model.kernel, **kernel),
        )
        return beta @ K @ beta / 2 - np.abs(beta).sum()

    def distinct(model):
        return {row.tobytes() for row in model.support_vectors_}

    assert objective(ours) == pytest.approx(objective(theirs), rel=1e-5)
    assert abs(ours.dual_coef_.sum()) < 1e-3
    assert len(distinct(ours) ^ distinct(theirs)) <= 0.02 * len(distinct(theirs))
    np.testing.assert_allclose(ours.decision_function(X), theirs.decision_function(X), atol=0.02)
    if ours.kernel != "linear":
        assert film(ours, X, y)[-1][0] == pytest.approx(objective(ours), rel=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_many_classes_have_scikit_learns_layout(kernel, tables):
    X, y = tables["penguins"]
    ours = SVC(kernel=kernel, tol=1e-8, scale="none").fit(X, y)
    theirs = svm.SVC(kernel=kernel, tol=1e-8).fit(X, y)
    for name in ("support_", "n_support_", "dual_coef_", "intercept_", "support_vectors_"):
        np.testing.assert_allclose(getattr(ours, name), getattr(theirs, name), atol=1e-4)
    assert ours.n_iter_.shape == (3,)
    assert hasattr(ours, "coef_") == (kernel == "linear")
    np.testing.assert_allclose(getattr(ours, "coef_", 0), getattr(theirs, "coef_", 0), atol=1e-4)
    np.testing.assert_array_equal(ours.predict(X), theirs.predict(X))


@pytest.mark.filterwarnings("ignore::sklearn.exceptions.ConvergenceWarning")
@pytest.mark.parametrize("C", [0.01, 1, 100])
@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("table", ["titanic", "wine", "wide"])
def test_the_linear_objective_is_no_higher_than_scikit_learns(table, loss, C, tables):
    X, y = generated(120, 600) if table == "wide" else tables[table]

    def objective(model):
        slack = np.maximum(0, 1 - (2 * y - 1) * (X @ model.coef_[0] + model.intercept_))
        return np.square(model.coef_).sum() / 2 + C * (slack ** (1 if loss == "hinge" else 2)).sum()

    ours = LinearSVC(C=C, loss=loss, tol=1e-8, scale="none").fit(X, y)
    theirs = svm.LinearSVC(C=C, loss=loss, max_iter=300, random_state=0).fit(X, y)
    assert objective(ours) <= objective(theirs) * (1 + 1e-7)
    assert film(ours, X, y)[-1][0] == pytest.approx(objective(ours), rel=1e-6)


@pytest.mark.parametrize("name", ["LinearSVC", "SVC"])
def test_twenty_six_classes(name, tables):
    X, y = tables["letters"]
    ours, theirs = (getattr(home, name)().fit(X[:3000], y[:3000]) for home in (mlstudio, svm))
    assert ours.score(X[3000:], y[3000:]) >= theirs.score(X[3000:], y[3000:]) - 0.005
    for values in (ours.predict_proba(X), ours.decision_function(X)):
        np.testing.assert_array_equal(ours.classes_[values.argmax(axis=1)], ours.predict(X))


def test_coefficients_are_in_original_units():
    X, y = generated(300, n_classes=3)
    X = X * [1, 10, 100, 1e3, 1e-2, 1] + 50
    model = LinearSVC().fit(X, y)
    expected = X @ model.coef_.T + model.intercept_
    np.testing.assert_allclose(model.decision_function(X), expected, atol=1e-9)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_unscaled_svm(kernel, reference):
    X, y = (part.to_numpy() for part in modelling(reference, "unscaled_svm"))
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    assert cross_val_score(SVC(kernel=kernel), X, y, cv=folds).mean() >= 0.85


@pytest.mark.parametrize("name", ["squared hinge", "hinge", "linear"])
def test_linear_machines_converge_without_scaling(name, reference):
    X, y = modelling(reference, "unscaled_svm")
    model = MACHINES[name](scale="none").fit(X, y)
    assert model.notices_ == []
    assert model.score(X, y) >= 0.85


def test_stopping_short_is_reported(machine, reference):
    X, y = modelling(reference, "unscaled_svm")
    with pytest.warns(mlstudio.Notice, match="stopped before it converged; scale the features"):
        model = machine(scale="none", max_iter=3).fit(X, y)
    assert np.max(model.n_iter_) == 3


@pytest.mark.parametrize("seed", range(5))
def test_label_probability_clash(seed, reference):
    X, y = modelling(reference, "label_probability_clash")
    model = SVC(random_state=seed).fit(X, y)
    assert (model.classes_[model.predict_proba(X).argmax(axis=1)] == model.predict(X)).all()


def test_probabilities_agree_a_hair_from_the_boundary():
    model = LinearSVC(scale="none").fit([[-1.0], [1.0]], [0, 1])
    hairs = -model.intercept_[0] / model.coef_[0, 0] + np.array([[-1e-17], [0], [1e-17]])
    assert model.predict(hairs)[[0, 2]].tolist() == [0, 1]
    assert model.predict_proba(hairs).argmax(axis=1).tolist() == model.predict(hairs).tolist()


@pytest.mark.filterwarnings("ignore::mlstudio.Notice")
def test_constant_columns(machine, reference):
    table = mlstudio.read_table(reference / "modelling" / "constant_columns.csv")
    model = machine().fit(table, "state")
    assert np.isfinite(model.predict_proba(table)).all()
    assert model.score(table, "state") > 0.9


def test_single_member_class(machine, reference):
    X, y = modelling(reference, "single_member_class")
    model = machine(class_weight="balanced").fit(X, y)
    assert model.score(X, y) > 0.9
    assert model.predict(X.filter(y == "heron")).tolist() == ["heron"]


def test_probabilities_are_as_good_as_cross_validated_ones(machine):
    X, y = generated(6000, n_classes=3, flip_y=0.1)
    model = machine().fit(X[:2000], y[:2000])
    peer = CalibratedClassifierCV(machine(), cv=5, ensemble=False).fit(X[:2000], y[:2000])
    ours, theirs = (log_loss(y[2000:], each.predict_proba(X[2000:])) for each in (model, peer))
    assert ours < 1.03 * theirs


@pytest.mark.parametrize("model", [SVC(C=100, gamma=0.1), LinearSVC(), SVC(kernel="linear")])
def test_memorised_noise_gives_no_confidence(model):
    rng = np.random.default_rng(0)
    X, y = rng.normal(size=(900, 200)), rng.integers(2, size=900)
    model.fit(X[:200], y[:200])
    assert model.score(X[:200], y[:200]) > 0.95
    assert log_loss(y[200:], model.predict_proba(X[200:])) < 0.8


@pytest.mark.parametrize("name", ["squared hinge", "hinge", "linear", "rbf"])
def test_large_offsets_change_nothing(name, tmp_path):
    X, y = generated(300, 3)
    X = np.round(X * 64) / 64
    near, far = (MACHINES[name](scale="none").fit(rows, y) for rows in (X, X + 1.7e12))
    np.testing.assert_allclose(
        far.decision_function(X + 1.7e12), near.decision_function(X), atol=5e-3
    )
    frame = pl.DataFrame(X + 1.7e12, schema=["x0", "x1", "x2"])
    shares = onnx_outputs(far, frame, tmp_path)[1]
    np.testing.assert_allclose(shares, near.predict_proba(X), atol=5e-3)


def test_duplicates_count_as_weight(machine):
    X, y = generated(100, flip_y=0.2)
    X, y = np.r_[X, X[:10]], np.r_[y, 1 - y[:10]]
    thrice = machine(tol=1e-7).fit(np.tile(X, (3, 1)), np.tile(y, 3))
    once = machine(C=3, tol=1e-7).fit(X, y)
    np.testing.assert_allclose(thrice.decision_function(X), once.decision_function(X), atol=1e-4)


@pytest.mark.parametrize("present", [["b", "d"], ["a", "b", "d"]])
def test_a_class_without_rows_changes_nothing(machine, present, tmp_path):
    X, y = generated(200, n_classes=len(present))
    frame, labels = pl.DataFrame(X), np.array(present)[y]
    declared = frame.with_columns(label=pl.Series(labels).cast(pl.Enum(list("abcde"))))
    data = training_data(declared, "label", "classification")
    data = replace(
        data,
        y=np.searchsorted(list("abcde"), labels).astype(np.int32),
        target=replace(data.target, classes=tuple("abcde")),
    )
    estimator = machine(class_weight="balanced")
    gappy = estimator.with_model(finish(estimator.training(data)))
    expected = np.zeros((len(X), 5))
    expected[:, np.unique(data.y)] = estimator.fit(frame, labels).predict_proba(frame)
    assert gappy.model_.is_sound()
    np.testing.assert_allclose(gappy.predict_proba(frame), expected, atol=1e-3)
    np.testing.assert_allclose(onnx_outputs(gappy, frame, tmp_path)[1], expected, atol=1e-3)


def test_a_tiny_cache_gives_the_same_model():
    X, y = generated(600, n_classes=3)
    roomy, tiny = (SVC(C=10, cache_size=size).fit(X, y) for size in (200, 1e-6))
    np.testing.assert_array_equal(tiny.dual_coef_, roomy.dual_coef_)


@pytest.mark.parametrize(
    ("settings", "sentence"),
    [
        ({"class_weight": {"7": 2}}, "names '7', which is not a class"),
        ({"class_weight": {1: -2}}, "class_weight for '1' must be from"),
        ({"class_weight": {"1": "x"}}, "class_weight for '1' must be from"),
        ({"kernel": "poly", "degree": 20, "gamma": 1e9}, "polynomial kernel overflows"),
    ],
)
def test_bad_settings_get_a_sentence(settings, sentence):
    with pytest.raises(mlstudio.InputError, match=sentence):
        SVC(**settings).fit(*generated(50))


def test_class_weights_may_be_text_and_name_a_class_that_a_fold_lacks(machine, tmp_path):
    X, y = generated(200, flip_y=0.3)
    model = machine(class_weight={"0": 1, "1": 5, "2": 9}).fit(X, y)
    assert model.predict(X).mean() > machine().fit(X, y).predict(X).mean() + 0.1
    mlstudio.save(model, tmp_path / "model.mls")
    assert mlstudio.load(tmp_path / "model.mls").class_weight == model.class_weight


@pytest.mark.parametrize("loss", ["hinge", "squared_hinge"])
@pytest.mark.parametrize("shape", [(60, 10), (40, 700)])
def test_a_huge_penalty_gives_the_hard_margin(shape, loss):
    X = np.random.default_rng(0).normal(size=shape)
    y = X[:, 0] + X[:, 1] > 0
    ours = LinearSVC(C=1e8, loss=loss, tol=1e-7, scale="none").fit(X, y)
    theirs = svm.SVC(kernel="linear", C=1e8, tol=1e-9).fit(X, y)
    np.testing.assert_allclose(ours.coef_, theirs.coef_, atol=1e-4)


def test_a_machine_with_no_support_vectors_still_works(tmp_path):
    X, y = generated(50)
    model, frame = SVC(tol=5).fit(pl.DataFrame(X), y), pl.DataFrame(X)
    assert len(model.support_) == 0
    np.testing.assert_allclose(onnx_outputs(model, frame, tmp_path)[1], model.predict_proba(frame))


def test_too_many_rows_are_sent_to_the_linear_svm():
    def rows(n):
        return training_data(np.zeros((n, 1)), np.arange(n) % 2, "classification")

    assert SVC().objection(rows(100_000)) is None
    assert "linear SVM" in str(SVC().objection(rows(300_000)))


@pytest.mark.parametrize("n_classes", [2, 4])
def test_training_is_a_film(machine, n_classes):
    X, y = make_moons(300, noise=0.25, random_state=0)
    y = y + 2 * (X[:, 0] > 0.5) * (n_classes == 4)
    steps = film(machine(scale="none"), X, y)
    assert 10 <= len(steps) <= 50
    assert steps[-1][0] < steps[0][0]
    assert len({model.predict(X).tobytes() for _, model in steps}) >= 3
    assert all(np.shares_memory(getattr(model.learned, "rows", X), X) for _, model in steps)


@pytest.mark.parametrize("kernel", ["linear", "rbf"])
def test_margins_mark_the_support_vectors(kernel):
    X, y = generated(300, n_classes=3)
    model = SVC(kernel=kernel, tol=1e-8).fit(X, y)
    margins = model.model_.margins(X, y.astype(np.int32))
    assert np.flatnonzero(margins < 1 + 1e-6).tolist() == sorted(model.support_)
    assert model._learned.summary()["support vectors"] == len(model._learned.rows)


def test_linear_margins_are_the_signed_decision_values():
    X, y = generated(300)
    model = LinearSVC(scale="none").fit(X, y)
    margins = model.model_.margins(X, y.astype(np.int32))
    np.testing.assert_allclose(margins, (2 * y - 1) * model.decision_function(X))
    width = model._learned.summary()["margin width"]
    assert width == pytest.approx(2 / np.linalg.norm(model.coef_))


def test_cancelling_ends_a_fit_and_a_prediction(machine):
    X, y = generated(3000)
    model, task = machine().fit(X, y), Task()
    with task.running():
        training = machine().training(training_data(X, y, "classification"))
        for _ in range(3):
            next(training)
        task.cancel()
        with pytest.raises(Cancelled):
            next(training)
        with pytest.raises(Cancelled):
            model.predict(X)
    assert not team.lock.locked()


@pytest.mark.filterwarnings("ignore::mlstudio.Notice")
def test_onnx_gives_the_same_label_on_titanic(machine, reference, tmp_path):
    table = mlstudio.read_table(reference / "real" / "titanic.csv")
    model = machine().fit(table, "Survived")
    labels, shares = onnx_outputs(model, table.to_polars(), tmp_path)
    assert labels.tolist() == model.predict(table).tolist()
    np.testing.assert_allclose(shares, model.predict_proba(table), atol=1e-10)
    assert len(onnx_outputs(model, table.to_polars()[:0], tmp_path)[0]) == 0


def test_a_model_with_any_array_out_of_shape_is_unsound(machine):
    fitted = machine().fit(*generated(100, n_classes=3)).model_
    model = fitted.learned
    damage = [{"n_classes": 4}, {"sharpness": np.nan}, {"classes": model.classes + 1}]
    for name, value in vars(model).items():
        if isinstance(value, np.ndarray):
            damage += [{name: np.delete(value, -1, a)} for a in range(value.ndim) if value.shape[a]]
    if hasattr(model, "members"):
        damage += [{"members": model.members - 1}, {"starts": model.starts[[0, 2, 1, 3]]}]
    assert fitted.is_sound()
    for change in damage:
        assert not replace(fitted, learned=replace(model, **change)).is_sound(), change
