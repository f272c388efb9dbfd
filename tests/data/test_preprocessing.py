"""From what a program passes in to the numbers that an algorithm sees."""

from dataclasses import replace

import numpy as np
import pandas as pd
import polars as pl
import pytest

import mlstudio
from mlstudio import CARTClassifier, CARTRegressor, InputError, KMeans, LinearSVC, Notice
from mlstudio.data.encoding import MOST_INDICATORS, fit_encoding
from mlstudio.data.inputs import training_data
from mlstudio.data.splitting import assign_folds, hold_out
from mlstudio.data.statistics import statistics_of
from tests.support import mixed_frame

FRAME = mixed_frame()
X, Y = FRAME.drop("kind", "price"), FRAME["kind"]


def as_pandas(frame):
    return pd.DataFrame({c.name: c.to_numpy() for c in frame})


@pytest.mark.parametrize("shape", [(1, 1), (1001, 3), (70_001, 7), (50, 300)])
def test_statistics_keep_their_digits_far_from_zero(shape):
    rng = np.random.default_rng(0)
    small = rng.integers(1000, size=shape).astype(float)
    small[1:][rng.random(shape)[1:] < 0.2] = np.nan
    stats = statistics_of(small + 1.7e12, ())
    np.testing.assert_allclose(stats.deviation, np.nanstd(small, axis=0), rtol=1e-10)
    np.testing.assert_allclose(stats.mean - 1.7e12, np.nanmean(small, axis=0), atol=1e-3)
    np.testing.assert_array_equal(stats.low - 1.7e12, np.nanmin(small, axis=0))
    np.testing.assert_array_equal(stats.known, (small == small).sum(axis=0))


@pytest.mark.parametrize(
    ("scale", "impute", "expected"),
    [
        ("none", "auto", [[0, 1, 0], [1, 0, 1], [8, 0, 1], [3, 0, 0]]),
        ("minmax", "median", [[0, 1, 0], [1 / 8, 0, 1], [1, 0, 1], [1 / 8, 0, 1]]),
        (
            "standard",
            "mean",
            np.c_[np.array([-3, -2, 5, 0]) / (38 / 3) ** 0.5, [1, 0, 0, 0], [0, 1, 1, 1]],
        ),
    ],
)
def test_imputation_encoding_and_scaling(scale, impute, expected):
    frame = pl.DataFrame({"n": [0, 1, 8, None], "c": ["a", "b", "b", None]})
    data = training_data(frame, None, "clustering")
    encoding, encoded = fit_encoding(data, native=False, scale=scale, impute=impute)
    np.testing.assert_allclose(encoded.X, expected)
    assert [feature.name for feature in encoded.features] == ["n", "c=a", "c=b"]
    np.testing.assert_allclose(encoding.decode(encoded.X)[:3], data.X[:3], atol=1e-12)


def test_the_order_of_indicators_does_not_depend_on_other_rows():
    def inputs(first):
        data = training_data(pl.DataFrame({"c": [first, "b", "a", "c"]}), None, "clustering")
        return fit_encoding(data.take(np.arange(1, 4)), native=False, impute="mean")[1]

    assert inputs("c").features == inputs("a").features
    assert [feature.name for feature in inputs("c").features] == ["c=b", "c=a", "c=c"]


def test_clean_arrays_are_not_copied():
    rows = np.random.default_rng(0).normal(size=(10, 3))
    assert fit_encoding(training_data(rows, None, "clustering"), native=False)[1].X is rows


def test_thousands_of_categories_get_a_bounded_number_of_indicators():
    frame = pl.DataFrame({"code": [f"c{i % 5000}" for i in range(10_000)] + ["c4999"]})
    encoded = fit_encoding(training_data(frame, None, "clustering"), native=False)[1]
    assert encoded.X.shape[1] == MOST_INDICATORS
    assert encoded.X[-1].sum() == 1
    assert "5,000 categories" in str(encoded.notices[0])


def test_pandas_polars_mappings_and_a_file_give_one_model(tmp_path):
    FRAME.drop("price").write_csv(tmp_path / "t.csv")
    table = mlstudio.read_table(tmp_path / "t.csv", target="kind")
    expected = CARTRegressor().fit(X, FRAME["price"]).predict(X)
    pandas = as_pandas(X)
    nullable = pandas.convert_dtypes()
    for rows in (pandas, nullable, X.to_dict(as_series=False), table):
        np.testing.assert_array_equal(
            CARTRegressor().fit(rows, FRAME["price"].to_list()).predict(rows), expected
        )


def test_columns_match_by_name_and_a_missing_one_is_named():
    model = LinearSVC().fit(X, Y)
    shuffled = X.select(reversed(X.columns)).with_columns(extra=pl.lit([1, 2]))
    np.testing.assert_array_equal(model.predict(shuffled), model.predict(X))
    with pytest.raises(InputError, match="'mass', which the table lacks; did you mean 'Mass'"):
        model.predict(X.rename({"mass": "Mass"}))
    with pytest.raises(InputError, match=r"'mass'.*'heavy'|'heavy'.*'mass'"):
        model.predict(X.with_columns(mass=pl.lit("heavy")))


def test_a_model_of_a_frame_does_not_take_another_frame_by_position():
    rows = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 2)), columns=["x0", "x1"])
    model = KMeans().fit(rows)
    np.testing.assert_array_equal(model.predict(rows[["x1", "x0"]]), model.labels_)
    np.testing.assert_array_equal(model.predict(rows.to_numpy()), model.labels_)
    with pytest.raises(InputError, match="needs a column 'x0'"):
        model.predict(rows.rename(columns={"x0": "x2"})[["x1", "x2"]])


def test_a_new_category_counts_as_missing_with_a_notice(reference):
    folder = reference / "modelling"
    model = LinearSVC().fit(mlstudio.read_table(folder / "unseen_category_train.csv"), "size")
    with pytest.warns(Notice, match="'wrap' holds 'cloth' in 2 rows"):
        predicted = model.predict(mlstudio.read_table(folder / "unseen_category_new.csv"))
    assert predicted.tolist() == ["small", "small", "large", "large"]


def test_categories_that_look_like_numbers_match_numbers():
    model = CARTClassifier().fit(
        pl.DataFrame({"size": ["1", "2.50", "other"] * 4}), list("abc") * 4
    )
    assert model.predict(pl.DataFrame({"size": [2.5, 1]})).tolist() == ["b", "a"]


def test_rows_without_a_target_are_left_out_with_a_notice(reference):
    table = mlstudio.read_table(reference / "modelling" / "missing_targets.csv")
    assert training_data(table, "result", "classification").class_counts().tolist() == [17, 17]
    with pytest.warns(Notice, match="Left out 6 rows with no value for 'result'"):
        model = LinearSVC().fit(table, "result")
    assert model.predict(table)[[2, 9, 17, 25, 31, 38]].tolist() == ["fail"] * 3 + ["pass"] * 3


def test_classes_are_in_a_tables_order_and_sorted_for_arrays():
    frame = pl.DataFrame({"x": [1.0, 1, 1, 1], "y": ["b", "a", "b", "a"]})
    from_table, from_arrays = (
        CARTClassifier().fit(frame, "y"),
        CARTClassifier().fit(frame["x",], frame["y"]),
    )
    assert from_table.classes_.tolist() == ["b", "a"]
    assert (from_table.predict(frame)[0], from_arrays.predict(frame)[0]) == ("b", "a")


def test_clusterers_keep_a_numeric_target_only_if_it_was_a_guess(tmp_path):
    FRAME["length", "mass"].write_csv(tmp_path / "t.csv")
    table = mlstudio.read_table(tmp_path / "t.csv")
    assert KMeans().fit(table).n_features_in_ == 2
    assert KMeans().fit(table.with_target("mass")).n_features_in_ == 1
    excluded = replace(table, excluded=np.arange(len(table)) < 100)
    assert len(KMeans().fit(excluded).labels_) == len(table) - 100


def test_labels_that_match_no_class_are_refused_rather_than_scored():
    model = CARTClassifier().fit(X, Y)
    with pytest.raises(InputError, match="do not match the model's classes"):
        model.score(X, Y + ".")


def test_splits_are_stratified_and_disjoint():
    data, rng = training_data(X, Y, "classification"), np.random.default_rng(0)
    folds = assign_folds(data, 7, rng)
    assert all(np.ptp(np.bincount(folds[data.y == c])) <= 1 for c in range(3))
    known, held = hold_out(data, 0.25, rng)
    assert sorted([*known, *held]) == list(range(len(data)))
    np.testing.assert_allclose(np.bincount(data.y[held]), data.class_counts() / 4, atol=1)
