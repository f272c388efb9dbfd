"""Trees in ONNX graphs and in model files."""

from dataclasses import replace

import numpy as np
import onnx
import polars as pl
import pytest

import mlstudio
from mlstudio import C45Classifier, CARTClassifier, ID3Classifier, RandomForestClassifier
from mlstudio.kernels.tree_nodes import FALLBACK, FEATURE, FIRST, TEST, WIDTH
from tests.support import mixed_frame, onnx_outputs

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")


def assert_onnx_agrees(estimator, frame, folder):
    labels, shares = onnx_outputs(estimator, frame, folder)
    assert labels.tolist() == estimator.predict(frame).tolist()
    np.testing.assert_allclose(shares, estimator.predict_proba(frame), atol=1e-11)


@pytest.mark.parametrize(
    "algorithm", [CARTClassifier, C45Classifier, ID3Classifier, RandomForestClassifier]
)
@pytest.mark.parametrize(
    ("train", "new", "target"),
    [
        ("real/titanic.csv", "real/titanic.csv", "Survived"),
        ("weka/labor.arff", "weka/labor.arff", "class"),
        ("modelling/offset_tree.csv", "modelling/offset_tree.csv", "phase"),
        ("modelling/onnx_threshold_train.csv", "modelling/onnx_threshold_new.csv", "fit"),
    ],
)
def test_onnx_gives_the_same_answers(reference, tmp_path, algorithm, train, new, target):
    estimator = algorithm().fit(mlstudio.read_table(reference / train), target)
    assert_onnx_agrees(estimator, mlstudio.read_table(reference / new).to_polars(), tmp_path)


@pytest.mark.parametrize("n_rows", [0, 1, 400])
def test_onnx_shares_rows_with_missing_values(tmp_path, n_rows):
    estimator = ID3Classifier().fit(mixed_frame().drop("price", "mass", "day"), "kind")
    rows = mixed_frame(seed=1).with_columns(pl.col("length").shift(100)).head(n_rows)
    assert_onnx_agrees(estimator, rows, tmp_path)
    onnx.checker.check_model(tmp_path / "model.onnx", full_check=True)


def test_onnx_takes_a_deep_tree_of_large_subsets(tmp_path):
    rng = np.random.default_rng(0)
    codes = rng.integers([2000, 300, 40], size=(8000, 3))
    frame = pl.DataFrame({f"c{j}": [f"v{c}" if c else None for c in codes[:, j]] for j in range(3)})
    estimator = CARTClassifier(pruning="none").fit(frame, rng.integers(3, size=8000))
    assert estimator.get_depth() > 8
    shuffled = frame.with_columns(pl.col("c0").reverse())
    assert_onnx_agrees(estimator, pl.concat([frame, shuffled]), tmp_path)


@pytest.mark.parametrize(
    ("field", "value"),
    [
        (FIRST, 0),
        (FIRST, -3),
        (FIRST, 2),
        (WIDTH, 3),
        (WIDTH, 0),
        (FEATURE, 99),
        (FEATURE, -1),
        (TEST, 10**6),
        (TEST, -2),
        (FALLBACK, 2),
        (FALLBACK, -2),
    ],
)
def test_a_file_with_a_bad_link_is_refused(tmp_path, field, value):
    estimator = CARTClassifier().fit(mixed_frame().drop("price"), "kind")
    estimator.model_.learned.links[0, field] = value
    mlstudio.save(estimator, tmp_path / "m.mls")
    with pytest.raises(mlstudio.InputError, match="damaged"):
        mlstudio.load(tmp_path / "m.mls")


def test_a_subset_that_runs_past_its_array_is_unsound():
    model = CARTClassifier().fit(mixed_frame()["colour", "kind"], "kind").model_
    assert model.is_sound()
    for subsets in model.learned.subsets[:-1], model.learned.subsets + 50:
        assert not replace(model, learned=replace(model.learned, subsets=subsets)).is_sound()
