"""Learning vector quantisation, against the textbook and against a plain loop."""

import numpy as np
import polars as pl
import pytest

import mlstudio
from mlstudio import LVQClassifier
from mlstudio.data.inputs import training_data
from tests.support import onnx_outputs


def film(estimator, X, y):
    steps = estimator.training(training_data(X, y, "classification"))
    return [(step, step.snapshot().learned) for step in steps if getattr(step, "snapshot", None)]


def test_the_first_update_is_the_textbooks(reference, answers):
    melons, book = (
        pl.read_csv(reference / "textbook" / "watermelon_4.0.csv"),
        answers["lvq.first_update"],
    )
    X, first = melons["密度", "含糖率"].to_numpy(), [4, 11, 17, 22, 28]
    lvq = LVQClassifier(init=(X[first], [*"是否否是是"]), shuffle=False, scale="none")
    (_, before), (step, after), *_ = film(lvq, X, melons["好瓜"])
    np.testing.assert_allclose(
        np.linalg.norm(after.update.before - X[0], axis=1), book["distances"]
    )
    assert np.flatnonzero((after.centres != before.centres).any(axis=1)) + 1 == book["winner"]
    np.testing.assert_allclose(after.centres[book["winner"] - 1], book["updated"])
    assert "attracts" in str(step.note)


@pytest.mark.parametrize("decay", ["linear", "inverse", "none"])
@pytest.mark.parametrize("count", [4, 70])
def test_training_is_the_plain_loop(decay, count):
    rng = np.random.default_rng(0)
    y = rng.integers(3, size=200)
    X = rng.normal(size=(200, 5)) + y[:, None]
    points, labels = X[:count] + 0.1, np.arange(count) % 3
    lvq = LVQClassifier(init=(points, labels), decay=decay, max_iter=3, shuffle=False, scale="none")
    lvq.fit(X, y)
    points = points.copy()
    for turn in range(600):
        epoch, i = divmod(turn, 200)
        rate = 0.1 * {"linear": 1 - turn / 600, "inverse": 1 / (epoch + 1), "none": 1}[decay]
        winner = np.square(points - X[i]).sum(axis=1).argmin()
        points[winner] += rate * (X[i] - points[winner]) * (1 if labels[winner] == y[i] else -1)
    np.testing.assert_allclose(lvq.prototypes_, points, atol=1e-9)
    nearest = np.square(X[:, None] - points).sum(axis=2).argmin(axis=1)
    np.testing.assert_array_equal(lvq.predict(X), labels[nearest])


def test_prototypes_are_in_original_units_and_a_small_class_gets_fewer():
    X = np.r_[np.random.default_rng(0).normal(5000, 10, (60, 2)), [[9000, 100]] * 2]
    with pytest.warns(mlstudio.Notice, match="'b': too few distinct rows for 3 prototypes"):
        lvq = LVQClassifier(3).fit(X, ["a"] * 60 + ["b"] * 2)
    assert lvq.prototype_labels_.tolist() == [*"aaab"]
    np.testing.assert_allclose(lvq.prototypes_, [[5000, 5000]] * 3 + [[9000, 100]], atol=25)


def test_classes_that_overlap_cannot_repel_the_prototypes_without_end():
    rng = np.random.default_rng(0)
    X, y = rng.random((3000, 2)), rng.integers(20, size=3000)
    lvq = LVQClassifier(1, learning_rate=1, decay="none").fit(X, y)
    assert np.abs(lvq.prototypes_ - 0.5).max() <= 1.5
    assert np.isfinite(lvq.predict_proba(X)).all()


def test_a_tie_goes_to_the_earlier_class_also_in_onnx(tmp_path):
    X, middle = pl.DataFrame({"x": [0.0, 2]}), pl.DataFrame({"x": [1.0]})
    lvq = LVQClassifier(init=([[2], [0]], [*"ba"])).fit(X, [*"ab"])
    assert lvq.predict(middle).tolist() == onnx_outputs(lvq, middle, tmp_path)[0].tolist() == ["a"]


@pytest.mark.parametrize(
    ("init", "words"),
    [
        (([[0], [1]], [0, 1]), "2 numbers each"),
        (([[0, 0], [1, 1]], [0, 7]), "a class for each"),
        ([[0, 0], [1, 1], [2, 2]], "must be a pair"),
        (([[0, 0]], [0]), "no prototype for '1'"),
    ],
)
def test_unusable_first_prototypes_are_refused(init, words):
    with pytest.raises(mlstudio.InputError, match=words):
        LVQClassifier(init=init).fit(np.eye(2), [0, 1])


def test_defaults_do_well_on_letters(reference):
    letters = mlstudio.read_table(reference / "real" / "letter-recognition.csv")
    rows, target = letters.to_polars(), letters.target.name
    assert LVQClassifier().fit(rows[:16_000], target).score(rows[16_000:], target) > 0.83
