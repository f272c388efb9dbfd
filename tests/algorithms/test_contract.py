"""What holds for every algorithm in the catalog."""

import itertools
import warnings

import numpy as np
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.utils.estimator_checks import check_estimator

import mlstudio
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.core.parameters import Number, parameters_of
from mlstudio.core.steps import Step
from mlstudio.core.tasks import Cancelled, Task
from mlstudio.data.inputs import training_data
from mlstudio.kernels.team import team
from tests.support import mixed_frame, onnx_outputs

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")

FRAME, UNSEEN = mixed_frame(), mixed_frame(seed=1)
X, NEW_X = FRAME.drop("kind", "price"), UNSEEN.drop("kind", "price")
TARGETS = {"classification": "kind", "regression": "price", "clustering": "kind"}

EXPECTED_FAILURES = {
    "check_supervised_y_2d": "a column vector is taken as y without scikit-learn's own warning",
    "check_supervised_y_no_nan": "rows with no target are left out, with a notice",
    "check_dtype_object": "a column of objects may hold categories, so the error is another",
}


@pytest.fixture(params=ALGORITHMS, ids=lambda algorithm: algorithm.__name__)
def algorithm(request):
    return request.param


def targets(algorithm, frame=FRAME):
    return frame[TARGETS[algorithm.problem]]


def fitted(algorithm, /, **settings):
    return algorithm(**settings).fit(X, targets(algorithm))


def answer(estimator, rows=NEW_X):
    """The finest output that the estimator has."""
    return getattr(estimator, "predict_proba", estimator.predict)(rows)


def settings_to_try(algorithm):
    """Each word of each parameter and both ends of its range, with the settings that it needs."""
    for name, parameter in parameters_of(algorithm).items():
        ends = parameter.tune or () if isinstance(parameter, Number) else ()
        needed = {other: values[0] for other, values in parameter.when.items()}
        for value in (*parameter.words, *ends):
            yield needed | {name: value}


def test_is_public_and_documented(algorithm):
    assert getattr(mlstudio, algorithm.__name__) is algorithm
    assert algorithm.__doc__.splitlines()[0].endswith(".")
    for parameter in parameters_of(algorithm).values():
        assert parameter.help.endswith(".")
        assert parameter.accepts(parameter.default)


def test_beats_a_trivial_baseline(algorithm):
    estimator, truth = fitted(algorithm), targets(algorithm, UNSEEN)
    if algorithm.problem == "clustering":
        assert adjusted_rand_score(truth, estimator.predict(NEW_X)) > 0.5
    else:
        assert estimator.score(NEW_X, truth) > 0.75


def test_probabilities_agree_with_the_label(algorithm):
    estimator = fitted(algorithm)
    assert hasattr(estimator, "predict_proba") == (algorithm.problem == "classification")
    if algorithm.problem == "classification":
        shares = estimator.predict_proba(NEW_X)
        np.testing.assert_allclose(shares.sum(axis=1), 1)
        assert (estimator.classes_[shares.argmax(axis=1)] == estimator.predict(NEW_X)).all()


def test_watching_changes_nothing_and_snapshots_stay_usable(algorithm):
    data = training_data(X, targets(algorithm), algorithm.problem)
    training, film = algorithm().training(data), []
    with pytest.raises(StopIteration) as end:
        while True:
            step = next(training)
            if isinstance(step, Step) and step.snapshot:
                assert 0 <= step.progress <= 1
                snapshot = step.snapshot()
                film.append((snapshot, snapshot.predict(data.X)))
    assert len(film) > 1
    for snapshot, predicted_then in film:
        assert snapshot.is_sound()
        assert not snapshot.finished
        np.testing.assert_array_equal(snapshot.predict(data.X), predicted_then)
    watched = algorithm().with_model(end.value.value)
    np.testing.assert_array_equal(answer(watched), answer(fitted(algorithm)))


def test_the_number_of_threads_changes_nothing(algorithm, monkeypatch):
    frame = mixed_frame(30_000)
    results = []
    for threads in (1, 3):
        monkeypatch.setattr(team, "size", threads)
        estimator = algorithm().fit(frame.drop("kind", "price"), targets(algorithm, frame))
        results.append(answer(estimator))
    np.testing.assert_array_equal(*results)


@pytest.mark.parametrize("layout", ["C", "F", "float32", "strided"])
def test_the_input_is_untouched_in_any_layout(algorithm, layout):
    rows = X.select("length", "mass").to_numpy().astype(np.float32).astype(float, order="C")
    y = targets(algorithm).to_numpy()
    given = {
        "C": rows.copy(),
        "F": np.asfortranarray(rows),
        "float32": rows.astype(np.float32),
        "strided": np.repeat(rows, 2, axis=1)[:, ::2],
    }[layout]
    given.flags.writeable = False
    result = answer(algorithm().fit(given, y), given)
    np.testing.assert_array_equal(given, rows)
    np.testing.assert_array_equal(result, answer(algorithm().fit(rows, y), rows))


def test_stopping_midway_is_clean(algorithm):
    data = training_data(X, targets(algorithm), algorithm.problem)
    closed = algorithm().training(data)
    assert len(list(itertools.islice(closed, 2))) == 2
    closed.close()
    task, training = Task(), algorithm().training(data)
    with task.running(), pytest.raises(Cancelled):
        task.cancel()
        list(training)
    assert not team.lock.locked()
    np.testing.assert_array_equal(answer(fitted(algorithm)), answer(fitted(algorithm)))


def test_every_setting_trains_saves_and_exports(algorithm, tmp_path):
    rows = NEW_X.with_columns(pl.col("colour").replace("red", "never seen"))
    rows = pl.concat([NEW_X, X, rows])
    for settings in settings_to_try(algorithm):
        estimator = fitted(algorithm, **settings)
        assert np.isfinite(answer(estimator, rows)).all(), settings

        mlstudio.save(estimator, tmp_path / "model.mls")
        loaded = mlstudio.load(tmp_path / "model.mls")
        assert loaded.get_params() == estimator.get_params()
        np.testing.assert_array_equal(answer(loaded, rows), answer(estimator, rows), str(settings))

        outputs = onnx_outputs(loaded, rows, tmp_path)
        np.testing.assert_allclose(
            outputs[-1], answer(estimator, rows), 1e-9, 1e-9, False, str(settings)
        )
        if algorithm.problem != "regression":
            assert outputs[0].tolist() == estimator.predict(rows).tolist(), settings


def test_a_setting_out_of_range_is_named(algorithm):
    for name in parameters_of(algorithm):
        with pytest.raises(mlstudio.InputError, match=f"^{name} must be .*, not -7.5.$"):
            fitted(algorithm, **{name: -7.5})


@pytest.mark.parametrize(
    "rows",
    [
        np.ones((12, 2)),
        np.full((12, 2), np.nan),
        np.c_[np.full(12, np.nan), np.full(12, 0.1), np.arange(12)],
        np.arange(12.0)[:, None] * 1e140,
        np.arange(12.0)[:, None] * 1e-140,
        np.array([[0.0], [1.0], [2.0]]),
    ],
    ids=["constant", "empty", "partly useless", "huge", "tiny", "three rows"],
)
def test_awkward_tables_give_finite_answers(algorithm, rows):
    estimator = algorithm().fit(rows, np.arange(len(rows)) % 2)
    assert np.isfinite(answer(estimator, rows)).all()
    assert estimator.predict(rows[:0]).shape == (0,)


def test_an_empty_column_of_categories_does_no_harm(algorithm):
    rows = X.with_columns(unused=pl.lit(None, pl.String))
    estimator = algorithm().fit(rows, targets(algorithm))
    assert np.isfinite(answer(estimator, rows)).all()


def test_a_class_without_rows_is_never_predicted(algorithm):
    kinds = FRAME["kind"].cast(pl.Enum(["yew", "oak", "fir", "ash", "elm"]))
    frame = X.with_columns(kinds if algorithm.problem != "regression" else FRAME["price"])
    estimator = algorithm().fit(frame, frame.columns[-1])
    assert not {"yew", "fir"} & set(estimator.predict(NEW_X).tolist())


def test_a_degenerate_table_gets_a_readable_message(algorithm):
    with pytest.raises(mlstudio.InputError, match="no rows"):
        algorithm().fit(np.empty((0, 2)), np.empty(0))
    with pytest.raises(mlstudio.InputError, match="'x1' holds inf"):
        algorithm().fit([[0, 1], [1, np.inf], [2, 0], [3, 1]], [0, 1, 0, 1])
    if algorithm.problem == "classification":
        with pytest.raises(mlstudio.InputError, match="only one class, 'oak'"):
            algorithm().fit(X, ["oak"] * len(X))
    with pytest.raises(mlstudio.NotFittedError):
        algorithm().predict(X)


def test_works_in_scikit_learns_tools(algorithm):
    rows = X.select("length", "mass").fill_null(4).to_numpy()
    pipeline = make_pipeline(StandardScaler(), clone(algorithm(random_state=3)))
    grid = {f"{pipeline.steps[-1][0]}__impute": ["mean", "median"]}
    search = GridSearchCV(pipeline, grid, cv=2, error_score="raise")
    search.fit(rows, targets(algorithm).to_numpy())
    assert search.best_estimator_[-1].random_state == 3
    assert len(search.predict(rows)) == len(rows)


def test_passes_check_estimator(algorithm):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        results = check_estimator(
            algorithm(), expected_failed_checks=EXPECTED_FAILURES, on_fail=None
        )
    failed = {r["check_name"]: r["exception"] for r in results if r["status"] == "failed"}
    assert not failed
    assert sum(r["status"] == "passed" for r in results) > 25
