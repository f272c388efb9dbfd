import numpy as np
import polars as pl
import pytest

from mlstudio import InputError
from mlstudio.data.arranging import Query, arranged, sort_order, tab_separated, with_excluded
from mlstudio.data.kinds import with_kind
from mlstudio.data.reading import read_text
from mlstudio.data.table import Column, Table


@pytest.fixture
def table():
    return read_text("size,name\n10,pear\n9,Apple\n,fig\n10,banana\n0.1,\n", header=1)


@pytest.mark.parametrize("descending", [False, True])
def test_sorting_is_stable_and_puts_missing_values_last(descending):
    numbers = np.random.default_rng(0).integers(0, 9, 20_000).astype(float)
    numbers[::7] = np.nan
    column = Column(pl.Series("x", numbers, nan_to_null=True))
    expected = np.argsort(-numbers if descending else numbers, kind="stable")
    assert np.array_equal(sort_order(column, descending), expected)


@pytest.mark.parametrize("kind", ["categorical", "text"])
def test_names_sort_by_the_alphabet_and_numerals_by_size(table, kind):
    assert sort_order(with_kind(table.column("name"), kind)).tolist() == [1, 3, 2, 0, 4]
    assert sort_order(with_kind(table.column("size"), kind)).tolist() == [4, 1, 0, 3, 2]


def test_filter_order_and_subset_combine(table):
    result = arranged(table, Query("size > 1", "name", within=np.arange(5) != 1))
    assert result.rows.tolist() == [3, 0]
    assert np.flatnonzero(result.between(0, 0)).tolist() == [3]
    assert np.flatnonzero(result.between(1, 0)).tolist() == [0, 3]


def test_earlier_work_is_kept_only_while_it_holds(table):
    query = Query("excluded", "size")
    first = arranged(table, query)
    assert len(first) == 0
    second = arranged(with_excluded(table, np.arange(5) < 2, True), query, first)
    assert second.order is first.order
    assert second.rows.tolist() == [1, 0]
    negated = second.table.with_column(Column(-table.column("size").values))
    assert arranged(negated, query, second).rows.tolist() == [0, 1]


def test_a_faulty_filter_hides_nothing(table):
    result = arranged(table, Query("size > big"))
    assert len(result) == 5
    assert "holds numbers" in str(result.fault)


def test_restoring_the_last_row_leaves_no_mask(table):
    rows = np.arange(5) == 2
    assert with_excluded(with_excluded(table, rows, True), rows, False).excluded is None


def test_copied_rows_are_in_the_listed_order(table):
    text = tab_separated(arranged(table, Query(sort="size")), np.arange(5) != 3)
    assert text == "size\tname\n0.1\t\n9\tApple\n10\tpear\n\tfig\n"


def test_copying_too_much_is_refused():
    table = Table((Column(pl.Series("x", np.zeros(1_000_001))),))
    with pytest.raises(InputError, match="1,000,000 cells"):
        tab_separated(arranged(table, Query()), np.ones(len(table), bool))
