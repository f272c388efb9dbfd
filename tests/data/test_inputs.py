"""The odd containers and dtypes that programs pass as X and y."""

from datetime import date

import numpy as np
import pandas as pd
import polars as pl
import pytest

from mlstudio import CARTClassifier, CARTRegressor, InputError, KMeans, Notice

BITS = np.arange(12) % 2
X = pd.DataFrame({"a": BITS * 2.5}, index=["toarray", "hasnans", *"abcdefghij"])
DAYS = pd.to_datetime(["2020-01-01", "2021-01-01"] * 6)


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        (pd.Series(BITS, X.index), [0, 1]),
        (pd.DataFrame({"name": BITS}), [0, 1]),
        (BITS + 2**62, [2**62, 2**62 + 1]),
        (np.array([b"p", b"q"] * 6), ["p", "q"]),
        (np.array(["p", "q"] * 6, np.dtypes.StringDType()), ["p", "q"]),
        (pd.cut(pd.Series(BITS), [-1, 0, 1]), ["(-1, 0]", "(0, 1]"]),
        (pd.Series(DAYS), ["2020-01-01", "2021-01-01"]),
    ],
)
def test_labels_come_back_and_score_as_they_were_given(y, classes):
    model = CARTClassifier().fit(X, y)
    assert model.predict(X).tolist() == classes * 6
    assert model.score(X, y) == 1


@pytest.mark.parametrize(
    ("y", "classes"),
    [
        ([pd.NA, *"qpqpqpqpqpq"], ["p", "q"]),
        (pd.DataFrame({"t": pd.array([None, *"qpqpqpqpqpq"], "string")}), ["p", "q"]),
        (np.ma.array([7, *BITS[1:]], mask=np.arange(12) == 0), [0, 1]),
        (pl.Series([None, *BITS[1:].tolist()]), [0, 1]),
    ],
)
def test_every_sort_of_gap_in_y_leaves_its_row_out(y, classes):
    with pytest.warns(Notice, match="Left out 1 row"):
        model = CARTClassifier().fit(X, y)
    assert repr(model.classes_.tolist()) == repr(classes)


@pytest.mark.parametrize("labels", [BITS > 0, BITS + 2**62, pd.Categorical(BITS)])
def test_a_named_target_keeps_its_booleans_and_integers(labels):
    frame = X.assign(t=labels)
    model = CARTClassifier().fit(frame, "t")
    assert repr(model.predict(frame).tolist()) == repr(frame["t"].tolist())
    assert (model.n_features_in_, model.score(frame, "t")) == (1, 1)


@pytest.mark.parametrize(
    ("y", "seconds"),
    [
        (pd.Series(DAYS), 1_609_459_200),
        (DAYS.to_numpy("datetime64[D]"), 1_609_459_200),
        ([date(2020, 1, 1), date(2021, 1, 1)] * 6, 1_609_459_200),
        (pd.Series(pd.to_timedelta(BITS, "D")), 86_400),
    ],
)
def test_times_are_predicted_and_scored_in_seconds(y, seconds):
    model = CARTRegressor().fit(X, y)
    assert (model.predict(X)[1], model.score(X, y)) == (seconds, 1)


def test_a_missing_date_is_no_number():
    y = np.array(["NaT", *["1970-01-02"] * 11], "datetime64[D]")
    with pytest.warns(Notice, match="Left out 1 row"):
        assert set(CARTRegressor().fit(X, y).predict(X)) == {86_400}


@pytest.mark.parametrize("name", ["schema", "toarray", "*"])
@pytest.mark.parametrize("values", [BITS, ["p", "q"] * 6, pd.PeriodIndex(DAYS, freq="M")])
def test_a_column_may_have_any_name(name, values):
    frame = pd.DataFrame({name: values})
    assert CARTClassifier().fit(frame, BITS).score(frame, BITS) == 1


def test_masked_features_are_missing():
    rows = np.ma.array([[1.0], [3], [1e6]], mask=[[0], [0], [1]])
    assert KMeans(1).fit(rows).cluster_centers_.tolist() == [[2]]


def test_a_dict_of_single_values_is_one_row():
    assert CARTClassifier().fit(X, BITS).predict({"a": 2.5}).tolist() == [1]


def test_fit_predict_leaves_out_a_named_target_as_fit_does():
    model = KMeans(2)
    model.fit_predict(X.assign(t=range(12)), "t")
    assert model.n_features_in_ == 1


def test_patterns_as_names_lazy_frames_and_scoring_no_rows_are_refused():
    with pytest.raises(InputError, match="rename"):
        KMeans(2).fit({"^a.*$": BITS})
    with pytest.raises(InputError, match="collect"):
        KMeans(2).fit(pl.LazyFrame({"a": BITS}))
    with pytest.raises(InputError, match="no rows to score"):
        CARTClassifier().fit(X, BITS).score(X[:0], BITS[:0])
