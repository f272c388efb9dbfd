"""The habits of R, Excel, Google Forms, pandas and Weka."""

from datetime import datetime

import pytest

from mlstudio.data.readers import source
from mlstudio.data.reading import read_text


def read(text, **options):
    table = read_text(text, **options)
    return table.to_polars().to_dict(as_series=False), " ".join(map(str, table.notices))


def with_na(levels, gaps, mark="NA"):
    """Rows 0 to 5 of 120 have the mark as their category; ``gaps`` have it as their number."""
    rows = (
        f"{mark if n < 6 else levels[n % 2]},{mark if n in gaps else n + 0.5}" for n in range(120)
    )
    return "\n".join(["k,x", *rows])


@pytest.mark.parametrize("block", [300, 2**18])
@pytest.mark.parametrize(
    ("levels", "gaps", "mark", "missing", "notice"),
    [
        (("red", "blue"), (90,), "NA", 6, "read as missing"),
        (("Yes", "No"), (90,), "NA", 6, "read as missing"),
        (("Oak", "Ash"), (3, 4), "NA", 6, "read as missing"),
        (("Oak", "Ash"), (3, 4), ".", 6, "read as missing"),
        (("Europe", "Asia"), (3, 90), "NA", 0, "kept as a category"),
        (("EU", "APAC"), (3, 90), "NA", 0, ""),
        (("red", "blue"), (), "NA", 0, ""),
        (("+", "++"), (90,), "-", 0, ""),
    ],
)
def test_a_mark_among_categories(monkeypatch, block, levels, gaps, mark, missing, notice):
    monkeypatch.setattr(source, "FIRST_BLOCK_BYTES", block)
    monkeypatch.setattr(source, "BLOCK_BYTES", block)
    text = with_na(levels, gaps, mark)
    cells, said = read(text)
    assert cells["k"].count(None) == missing
    assert notice in said and bool(said) == bool(notice)
    assert read(text, kinds={"k": "categorical"})[0]["k"].count(mark) == 6


def test_r_leaves_only_a_missing_value_unquoted():
    text = '"k","on"\n"EU",TRUE\nNA,NA\n"US",FALSE\n'
    assert read(text) == ({"k": ["EU", None, "US"], "on": ["TRUE", None, "FALSE"]}, "")
    assert read(text.replace("NA,NA", '"NA",TRUE'))[0]["k"] == ["EU", "NA", "US"]


@pytest.mark.parametrize(
    ("cells", "expected", "notice"),
    [
        ([" $-   ", " $5.00 "], [0, 5], ""),
        ([" -   € ", "5,50 €"], [0, 5.5], ""),
        (["1,5", "#ДЕЛ/0!", "#¡VALOR!", "Err:502"], [1.5, None, None, None], ""),
        (["1.200", "980", "3.456"], [1200, 980, 3456], "decimal mark"),
        (["1.234", "980"], [1.234, 980], "decimal mark"),
        (["Jan-24"], [datetime(2024, 1, 1)], ""),
        (["6 févr. 2024", "07-dic-2024"], [datetime(2024, 2, 6), datetime(2024, 12, 7)], ""),
        (["2024/01/05 3:04:05 PM GMT+1"], [datetime(2024, 1, 5, 14, 4, 5)], ""),
        (["2024/01/05 3:04:05 PM GMT+5:30"], [datetime(2024, 1, 5, 9, 34, 5)], ""),
        (["2024/01/05 3:04:05 AM EST"], [datetime(2024, 1, 5, 8, 4, 5)], ""),
        (["2024/1/5 下午3:04"], [datetime(2024, 1, 5, 15, 4)], ""),
        (["12/1/2020", "1/1/2021"], [datetime(2020, 12, 1), datetime(2021, 1, 1)], "other way"),
        (["24-01-05", "24-01-06"], [datetime(2005, 1, 24), datetime(2006, 1, 24)], "four digits"),
        (["3", "8", "2", "9", "4", "1", "27"], [3, 8, 2, 9, 4, 1, 27], "sums of the others"),
    ],
)
def test_cells_as_spreadsheets_show_them(cells, expected, notice):
    found, said = read("k;v\n" + "".join(f"a;{cell}\n" for cell in cells))
    assert found["v"] == expected
    assert notice in said and bool(said) == bool(notice)


def test_two_rows_of_descriptions_under_the_names():
    cells, said = read("Q1,Q2\nYour age?,Your score?\nQID1,QID2\n20,1\n30,5\n25,3\n")
    assert cells == {"Q1": [20, 30, 25], "Q2": [1, 5, 3]}
    assert "row 2" in said and "row 3" in said


def test_a_printed_frame_of_pandas():
    cells, _ = read("     a  b\n0  1.5  x\n1  2.5  y\n2  0.5  x\n")
    assert cells == {"column_1": [0, 1, 2], "a": [1.5, 2.5, 0.5], "b": ["x", "y", "x"]}


def test_an_accent_is_the_same_however_it_is_stored():
    assert read_text("k,n\ncaf\xe9,1\ncafe\u0301,5\n").column("k").levels == ("caf\xe9",)


def test_wekas_escaped_quotes():
    assert read("k,n\n'big, old',1\n'it\\'s',5\n")[0]["k"] == ["big, old", "it's"]
