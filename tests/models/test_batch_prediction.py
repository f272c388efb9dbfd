"""The quick ways to predict many rows give the bits of the plain ways."""

import numpy as np
import pytest

import mlstudio
from mlstudio.models.packed_trees import packable


def problem(n_classes):
    rng = np.random.default_rng(0)
    X = rng.integers(0, 9, (3403, 5)) * 2.0
    y = X[:, 0] - X[:, 1] + rng.normal(0, 3, len(X))
    y = np.digitize(y, [0, 5][: n_classes - 1]) if n_classes else y
    return X[:400], y[:400], X[400:] + rng.integers(0, 2, X[400:].shape)  # Half lie on thresholds.


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (mlstudio.RandomForestClassifier(n_estimators=7), 3),
        (mlstudio.RandomForestRegressor(n_estimators=7), 0),
        (mlstudio.BaggingClassifier(n_estimators=3), 2),
        (mlstudio.AdaBoostClassifier(n_estimators=7), 3),
    ],
)
def test_packed_trees(estimator, n_classes, monkeypatch):
    monkeypatch.setattr("mlstudio.models.packed_trees._CELLS_PACKED_AT_ONCE", 900)
    X, y, new = problem(n_classes)
    ensemble = estimator.fit(X, y).fitted_model().learned
    assert packable(ensemble.members, new) and not packable(ensemble.members, new[:500])
    for _ in range(2):
        plain = np.concatenate([ensemble.sums(part) for part in np.array_split(new, 7)])
        assert np.array_equal(ensemble.sums(new), plain)
        new[::5, 0] = np.nan


@pytest.mark.parametrize(
    ("estimator", "n_classes"),
    [
        (mlstudio.LinearRegression(), 0),
        (mlstudio.LogisticRegression(), 2),
        (mlstudio.LinearSVC(), 3),
        (mlstudio.C45Classifier(), 3),
    ],
)
def test_raw_rows_and_shared_rows(estimator, n_classes):
    X, y, new = problem(n_classes)
    new[::5, 0] = np.nan
    model = estimator.fit(X, y).fitted_model()
    encoded, learned = model.encoding.apply(new), model.learned
    plain = learned.probabilities(encoded).argmax(axis=1) if n_classes else learned.predict(encoded)
    assert np.array_equal(model.predict(new), plain)
    new[-1, 2] = np.inf
    with pytest.raises(mlstudio.InputError, match="'x2' holds inf"):
        model.predict(new)
