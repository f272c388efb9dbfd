import math

import numpy as np
import pandas as pd
import polars as pl
import pytest
from scipy import stats

from mlstudio.data.correlations import MOST_MAPPED, correlations_of
from mlstudio.data.kinds import categorical
from mlstudio.data.table import Column, Table


def table_of(columns, target=None, **fields):
    def typed(name, values):
        series = pl.Series(name, values, nan_to_null=True)
        return categorical(series) if series.dtype == pl.String else series.cast(pl.Float64)

    table = Table(tuple(Column(typed(*entry)) for entry in columns.items()), **fields)
    return table.with_target(target)


def pairs_of(table):
    return {(p.first, p.second): p for line in correlations_of(table).grid for p in line}


@pytest.mark.parametrize("gaps", [0, 0.3])
def test_pearson_agrees_with_pandas_on_the_shared_rows(gaps):
    rng = np.random.default_rng(0)
    X = rng.normal(size=(300, 4)) @ rng.normal(size=(4, 4))
    X[rng.random(X.shape) < gaps] = np.nan
    excluded = rng.random(300) < 0.1
    frame = pd.DataFrame(X[~excluded], columns=list("abcd"))
    awkward = X * [1, 1e300, 1e-300, 1] + [0, 0, 0, 1e8]
    pairs = pairs_of(table_of(dict(zip("abcd", awkward.T, strict=True)), excluded=excluded))
    assert len(pairs) == 16
    for (one, other), pair in pairs.items():
        assert pair.value == pytest.approx(frame.corr()[one][other], abs=1e-7)
        assert pair.n_rows == (frame[one].notna() & frame[other].notna()).sum()


def test_measures_for_categories_agree_with_scipy():
    rng = np.random.default_rng(1)
    one = rng.integers(0, 4, 400)
    other, x = (one + rng.integers(0, 2, 400)) % 3, one + rng.normal(size=400)
    x[:50] = np.nan
    names = [None if i >= 380 else str(code) for i, code in enumerate(one)]
    pairs = pairs_of(table_of({"one": names, "other": other.astype(str), "x": x}))
    counts = stats.contingency.crosstab(one[:380], other[:380]).count
    assert pairs["one", "other"].measure == "cramer"
    assert pairs["one", "other"].value == pytest.approx(stats.contingency.association(counts))
    f = stats.f_oneway(*(x[50:380][one[50:380] == code] for code in range(4))).statistic
    assert (pairs["x", "one"].measure, pairs["x", "one"].n_rows) == ("eta", 330)
    assert pairs["x", "one"].value == pytest.approx(math.sqrt(3 * f / (3 * f + 330 - 4)))


def test_constant_and_empty_columns_correlate_with_nothing():
    columns = {"x": [1, 2, 4], "y": [3, 2, 0], "c": [0.1] * 3, "k": ["a"] * 3, "e": [np.nan] * 3}
    result = correlations_of(table_of(columns))
    assert [(p.first, p.second, round(p.value, 9)) for p in result.strongest] == [("x", "y", -1)]


def test_a_wide_table_shows_the_target_and_the_strongest_pairs():
    X = np.random.default_rng(2).normal(size=(500, 300))
    X[:, 250] -= 3 * X[:, 120]
    X[:, 0] += X[:, 200]
    result = correlations_of(table_of({f"x{j}": X[:, j] for j in range(300)}, "x0"))
    assert (result.strongest[0].first, result.strongest[0].second) == ("x120", "x250")
    assert result.with_target[0].first == "x200"
    assert len(result.names) == MOST_MAPPED
    assert {"x120", "x200", "x250"} < set(result.names)
    assert result.names[-1] == "x0"
    assert "24 of 300 columns" in str(result.notices[0])


def test_a_sample_is_announced():
    x = np.arange(250_000)
    result = correlations_of(table_of({"x": x, "y": -x}))
    assert list(map(str, result.notices)) == ["From a random sample of 200,000 of 250,000 rows."]


def test_ignored_columns_and_long_lists_of_categories_are_left_out():
    x = np.arange(60)
    table = table_of({"x": x, "id": x, "name": x.astype(str)}).with_role("id", "ignored")
    result = correlations_of(table)
    assert result.grid == ()
    assert "1 column of text or of more than 50 categories" in str(result.notices[0])
