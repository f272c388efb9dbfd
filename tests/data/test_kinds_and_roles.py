"""Changing a column's kind, and guessing roles."""

from dataclasses import replace
from datetime import datetime
from itertools import permutations

import polars as pl
import pytest

from mlstudio.core.errors import InputError
from mlstudio.data.kinds import categorical, with_kind
from mlstudio.data.reading import read_text
from mlstudio.data.table import Column


def column(*values):
    return Column(pl.Series("v", values))


@pytest.mark.parametrize(
    ("values", "kind", "expected"),
    [
        ([2.0, 0.1, None, -0.0, 0.0], "categorical", ["2", "0.1", None, "0", "0"]),
        ([1e15, 2.5], "text", ["1000000000000000", "2.5"]),
        (["1.234,5", "NA", "2"], "numeric", [1234.5, None, 2]),
        (["25/01/2024", "?"], "datetime", [datetime(2024, 1, 25), None]),
        ([20240125.0, None], "datetime", [datetime(2024, 1, 25), None]),
        ([86400.5], "datetime", [datetime(1970, 1, 2, 0, 0, 0, 500000)]),
        ([datetime(1970, 1, 2), None], "numeric", [86400, None]),
        ([datetime(2024, 1, 25)], "categorical", ["2024-01-25"]),
        ([datetime(2024, 1, 25, 9, 30)], "text", ["2024-01-25 09:30:00"]),
    ],
)
def test_conversions(values, kind, expected):
    changed = with_kind(column(*values), kind)
    assert (changed.name, changed.kind, changed.values.to_list()) == ("v", kind, expected)


def test_a_value_that_does_not_convert_is_named():
    words = with_kind(column("1", "1", "two"), "categorical")
    with pytest.raises(InputError, match="'v' holds 'two' in row 3, which is not a number"):
        with_kind(words, "numeric")
    with pytest.raises(InputError, match=r"'v' holds 1e\+18 in row 2"):
        with_kind(column(5.0, 1e18), "datetime")


def test_there_and_back_loses_nothing():
    table = read_text("code,y\n007,a\n012,b\n")
    for first, second in permutations(["numeric", "text"]):
        changed = table.with_column(with_kind(table.column("code"), first)).with_target("code")
        back = with_kind(with_kind(changed.target, second), "categorical")
        assert back.values.to_list() == ["007", "012"]


def test_values_edited_after_a_change_of_kind_are_kept():
    edited = replace(with_kind(column("007"), "numeric"), values=pl.Series("v", [8.0]))
    assert with_kind(edited, "text").values.to_list() == ["8"]


def test_levels_come_in_first_seen_order_however_late():
    words = ["b", None, "a"] * 2000 + ["late"]
    found = Column(categorical(pl.Series(words)))
    assert (found.levels, found.values.to_list()) == (("b", "a", "late"), words)


def table_of(header, **options):
    """Each column holds different whole numbers, out of order."""
    width = header.count(",") + 1
    rows = [",".join(str(n * (i + 2)) for i in range(width)) for n in (7, 3, 9, 5)]
    return read_text("\n".join([header, *rows]), **options)


@pytest.mark.parametrize(
    ("header", "target"),
    [
        ("a,b,c", "c"),
        ("Class,a,b", "Class"),
        ("survived,class,fare", "survived"),
        ("a,类别,b", "类别"),
        ("y,x1,x2", "y"),
        ("y,x,z", "z"),
        ("Pclass,workclass,c", "c"),
        ("a,b,id", "b"),
        ("a,b,Remarks", "b"),
        ("a", None),
    ],
)
def test_the_target_is_named_like_one_or_last(header, target):
    table = table_of(header)
    assert (table.target and table.target.name, table.target_guessed) == (target, bool(target))


@pytest.mark.parametrize("name", ["id", "PassengerId", "user_id", "No.", "编号", "", "Unnamed: 0"])
def test_identifiers_by_name(name):
    assert str(table_of(f"{name},a,b").columns[0].reason) == "an identifier"


@pytest.mark.parametrize("name", ["paid", "humid", "no_of_rooms", "acid"])
def test_names_that_only_resemble_an_identifier(name):
    assert table_of(f"{name},a,b").columns[0].role == "feature"


def test_a_repeating_id_and_the_only_feature_stay():
    assert read_text("id,a,b\n1,5,x\n1,7,y\n2,6,x\n").column("id").role == "feature"
    assert table_of("id,b").column("id").role == "feature"


def test_a_column_named_like_a_target_is_one_whatever_it_holds():
    assert read_text("a,b,label\n5,2,x\n3,7,x\n").target.name == "label"
    table = read_text("x,y\n0,1\n1,2\n2,3\n")
    assert [column.role for column in table.columns] == ["feature", "target"]


def test_roles_follow_what_is_given():
    table = table_of("id,a,b,c", target="id", ignore=["b"])
    assert [column.role for column in table.columns] == ["target", "feature", "ignored", "feature"]
    assert not table.target_guessed
    assert table_of("a,b,c", ignore=["c"]).target.name == "b"


def test_thousands_of_categories_stay_categories_and_sentences_do_not():
    rows = (f"c{n % 3000},this is note {n},u{n},{n % 2}" for n in range(9000))
    table = read_text("\n".join(["town,note,user,y", *rows]))
    assert len(table.column("town").levels) == 3000
    assert [str(c.reason) for c in table.columns if c.reason] == ["free text", "an identifier"]
