from datetime import datetime

import numpy as np
import polars as pl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mlstudio.data.kinds import categorical
from mlstudio.data.preparing import dataset_from
from mlstudio.data.profiles import Profiler
from mlstudio.data.table import Column, Table


def profile_of(values, target=None, **fields):
    columns = [Column(values), *([] if target is None else [Column(target.alias("y"), "target")])]
    return Profiler(Table(tuple(columns), **fields)).profile(columns[0])


def test_statistics_and_bins_agree_with_numpy_on_the_rows_in_use():
    rng = np.random.default_rng(0)
    x, y, excluded = rng.gamma(2, 3, 999), rng.integers(0, 3, 999), rng.random(999) < 0.2
    x[::10] = np.nan
    labels = categorical(pl.Series(np.array(["c", "a", "b"])[y]))
    profile = profile_of(pl.Series("x", x, nan_to_null=True), labels, excluded=excluded)
    used = ~excluded & ~np.isnan(x)
    assert (profile.n_rows, profile.n_missing) == ((~excluded).sum(), np.isnan(x[~excluded]).sum())
    quartiles = np.quantile(x[used], [0, 0.25, 0.5, 0.75, 1])
    assert profile.spread == pytest.approx((x[used].mean(), x[used].std(ddof=1), *quartiles))
    for group, name in enumerate(profile.classes):
        expected = np.histogram(x[used & (labels == name).to_numpy()], profile.edges)[0]
        assert profile.counts[:, group].tolist() == expected.tolist()


@pytest.mark.parametrize(
    "target", [pl.Series([7.0, 2, None, 7]), categorical(pl.Series(["z", "a", None, "z"]))]
)
def test_classes_are_in_the_order_of_the_plot(target):
    x = pl.Series("x", [1.0, 1, 1, 1])
    table = Table((Column(x), Column(target.alias("y"), "target")))
    classes = tuple(map(str, dataset_from(table, "classification").target.classes))
    profile = profile_of(x, target)
    assert profile.classes == classes
    assert profile.counts.tolist() == [[1, 2, 1] if classes[0] == "2" else [2, 1, 1]]


@pytest.mark.parametrize("convert", [categorical, lambda text: text])
def test_rare_categories_share_the_last_bar(convert):
    names = [f"n{size}" for size in range(1, 13) for _ in range(size)]
    profile = profile_of(convert(pl.Series("value", [*names, None])))
    assert profile.labels == tuple(f"n{size}" for size in range(12, 5, -1))
    assert profile.counts[:, 0].tolist() == [12, 11, 10, 9, 8, 7, 6, 15]
    assert (profile.n_distinct, profile.n_missing) == (12, 1)


def test_a_value_on_an_edge_is_in_the_bin_that_starts_there():
    profile = profile_of(pl.Series("x", np.arange(11) / 10))
    assert profile.edges[:4].tolist() == [0, 0.1, 0.2, 0.3]
    assert profile.counts[:, 0].tolist() == [1] * 11


def test_dates_fall_into_calendar_months():
    days = pl.datetime_range(datetime(2023, 1, 1), datetime(2023, 12, 31), "1d", eager=True)
    months = [31, 28, 31, 30, 31, 30, 31, 31, 30, 31, 30, 31]
    assert profile_of(days).counts[:, 0].tolist() == months


def test_a_large_offset_does_not_spoil_the_deviation():
    assert profile_of(pl.Series("x", 1e15 + np.arange(3.0))).spread.deviation == 1


def test_an_empty_column_has_no_bars():
    values = pl.Series("x", [None, None], pl.Float64)
    profile = profile_of(values)
    assert (profile.n_missing, len(profile.counts), profile.spread) == (2, 0, None)
    assert Profiler(Table(())).profile(Column(values.clear())).n_rows == 0


@settings(derandomize=True, deadline=None, max_examples=150)
@given(
    st.lists(st.floats(allow_nan=False, allow_infinity=False), min_size=9, unique=True)
    | st.lists(st.floats(1e16, 1e16 + 64), min_size=9)
    | st.lists(st.datetimes(), min_size=1)
)
def test_the_bins_hold_every_value(values):
    column = Column(pl.Series("x", values))
    profile, numbers = profile_of(column.values), column.numbers()
    assert profile.counts.sum() == len(values)
    assert profile.spread.low <= profile.spread.median <= profile.spread.high
    if profile.edges is not None:
        assert profile.edges[0] <= numbers.min() <= numbers.max() <= profile.edges[-1]
        assert len(profile.edges) <= 45
