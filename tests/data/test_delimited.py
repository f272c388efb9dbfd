"""Delimited text as people save and type it."""

from datetime import datetime

import polars as pl
import pytest

from mlstudio.core.errors import InputError
from mlstudio.data.options import ImportOptions
from mlstudio.data.readers.raw import Reading
from mlstudio.data.reading import preview, read_table, read_text, untyped_batches

CLEAN = {"name": ["ash", "elm", "oak"], "size": [1.5, 20.0, -3.25], "n": [4.0, 7.0, 6.0]}
BODY = "ash,1.5,4\nelm,20,7\noak,-3.25,6\n"
TEXT = "name,size,n\n" + BODY


def cells(table):
    return table.to_polars().to_dict(as_series=False)


def said(table):
    return " ".join(map(str, table.notices))


def column_of(*typed, **options):
    return read_text("v\tk\n" + "".join(f"{cell}\tx\n" for cell in typed), **options)


@pytest.mark.parametrize(
    "text",
    [
        TEXT.rstrip(),
        TEXT.replace("\n", "\r"),
        TEXT.replace("\n", "\r\r\n"),
        TEXT.replace("\n", ",\n"),
        TEXT.replace("\n", "\n,,\n"),
        TEXT.replace(",", " , "),
        TEXT.replace(",", "   "),
        TEXT.replace(",", "，"),
        "\n\n" + TEXT + "\n \n\x1a",
        "\ufeff" + TEXT,
        "name,size,n,\n" + BODY,
        "name,size,n\n" + BODY.replace("\n", ",,\n"),
        "".join(f",{line}\n" for line in TEXT.splitlines()),
        "sep=|\n" + TEXT.replace(",", "|"),
        TEXT.replace(",", ";").replace(".", ","),
        'name, size, n\n"ash", "1.5", 4\n"elm" , 20, 7\noak, -3.25, "6"\n',
        "'name','size','n'\n'ash',1.5,4\n'elm',20,7\n'oak',-3.25,6\n",
    ],
)
def test_harmless_variety_goes_unremarked(text):
    table = read_text(text)
    assert (cells(table), table.notices) == (CLEAN, ())


@pytest.mark.parametrize(
    ("text", "remark"),
    [
        ("Trees of the park\n" + TEXT, "1 row above"),
        ("Trees, 2024\n" + TEXT, "1 row above"),
        ("Trees,,\n,,\n" + TEXT, "1 row above"),
        ("# made by hand, in May, 2024\n# units: m\n" + TEXT, "2 rows above"),
        ("Site:,North\nDate:,2024-01-05\n\n" + TEXT, "2 rows above"),
        ("name,size,n\n,(m),(count)\n" + BODY, "part of the header"),
        ("|name|size|n|\n|---|---|---|\n|ash|1.5|4|\n|elm|20|7|\n|oak|-3.25|6|\n", "row 2"),
        ("name,size,n\n,m,-\n" + BODY, "part of the header"),
        (TEXT + "Total,18.25,17\n", "'Total'"),
        (TEXT + "\nSource: the park, 2024\n", "1 row below"),
        (TEXT + ",,\ncounted by hand,,\n", "1 row below"),
        (TEXT + "(3 rows)\n", "(3 rows)"),
        (TEXT.replace("elm", "name,size,n\nelm"), "1 repeat of the header"),
        (TEXT.replace("elm", "# checked\nelm"), "1 comment line"),
    ],
)
def test_what_is_not_data_is_left_out_with_a_notice(text, remark):
    table = read_text(text)
    assert cells(table) == CLEAN
    assert remark in said(table)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a,b\nx,1\ny,2\nz,\n", {"a": ["x", "y", "z"], "b": [1, 2, None]}),
        ("a,b,c\nx,,\ny,1,2\n", {"a": ["x", "y"], "b": [None, 1], "c": [None, 2]}),
        ("a,b\nTotal,1\nPart,2\nTotal,3\n", {"a": ["Total", "Part", "Total"], "b": [1, 2, 3]}),
        ("a,b\n#1,1\n#2,2\n", {"a": ["#1", "#2"], "b": [1, 2]}),
        ("a,b\nNA,1", {"a": ["NA"], "b": [1]}),
        ("a,b\nx,y", {"a": ["x"], "b": ["y"]}),
        ("Wert\n1,5\n2,25\n", {"Wert": [1.5, 2.25]}),
        ("who\nAda King\nBo Li\n", {"who": ["Ada King", "Bo Li"]}),
        ("n,tags\n1,a;b;c\n2,d;e;f\n", {"n": [1, 2], "tags": ["a;b;c", "d;e;f"]}),
        ('n,pipe\n1,5" wide\n2,6" wide\n', {"n": [1, 2], "pipe": ['5" wide', '6" wide']}),
        ('n,s\n1,"a \\"b\\", c"\n2,"d"\n', {"n": [1, 2], "s": ['a "b", c', "d"]}),
        ("land,2019,2020\nA,5,6\nB,7,8\n", {"land": ["A", "B"], "2019": [5, 7], "2020": [6, 8]}),
        ("0,1\n0.5,0.25\n0.75,0.5\n", {"0": [0.5, 0.75], "1": [0.25, 0.5]}),
        ("# x y\n1 2\n3 4\n", {"x": [1, 3], "y": [2, 4]}),
        ('"a" "b"\n"p" 5 "x y"\n', {"column_1": ["p"], "a": [5], "b": ["x y"]}),
        ("a,a,a_2\n1,2,3\n", {"a": [1], "a_3": [2], "a_2": [3]}),
        ("^a.*$,*\n1,x\n", {"(^a.*$)": [1], "(*)": ["x"]}),
        ("y,n\nn,n\ny,y\n", {"column_1": ["y", "n", "y"], "column_2": ["n", "n", "y"]}),
    ],
)
def test_look_alikes(text, expected):
    assert cells(read_text(text)) == expected


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        (["1,234.5", "12,34,567", "1'000", "1 000"], [1234.5, 1234567, 1000, 1000]),
        (["1.234,5", "1.000", "1\xa0000,25"], [1234.5, 1000, 1000.25]),
        (["$5", "-$1,200.50", "($3)", "$-4"], [5, -1200.5, -3, -4]),
        (["5,50 €", "1.200 €", "3,25-"], [5.5, 1200, -3.25]),
        (["5.9%", "−12 %", "0"], [0.059, -0.12, 0]),
        (["+1", "1E3", ".5", "760.", "１２"], [1, 1000, 0.5, 760, 12]),
        (["1", "NA", "n/a", "-", "#DIV/0!", "NaN", "None"], [1, *[None] * 6]),
        (["007", "012", "NA"], ["007", "012", None]),
        (["12345678901234567", "12345678901234568"], ["12345678901234567", "12345678901234568"]),
        (["True", "FALSE", "None", "?", "NA"], ["True", "FALSE", "None", None, "NA"]),
        (["0", "1", "2", "3+", "3+"], ["0", "1", "2", "3+", "3+"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
    ],
)
def test_spellings_of_values(typed, expected):
    table = column_of(*typed)
    assert (cells(table)["v"], table.notices) == (expected, ())


@pytest.mark.parametrize(
    ("typed", "expected"),
    [
        ("2024/1/25", (2024, 1, 25)),
        ("2024年1月25日", (2024, 1, 25)),
        ("05.01.2024", (2024, 1, 5)),
        ("1/25/24 3:05 PM", (2024, 1, 25, 15, 5)),
        ("25/1/1999 12:00 am", (1999, 1, 25)),
        ("25-Jan-24", (2024, 1, 25)),
        ("Thursday, January 25th, 2024", (2024, 1, 25)),
        ("2024-01", (2024, 1, 1)),
        ("2024-01-25T10:00:00.5+02:00", (2024, 1, 25, 8, 0, 0, 500000)),
    ],
)
def test_spellings_of_dates(typed, expected):
    table = column_of(typed, "n/a")
    assert (cells(table)["v"], table.notices) == ([datetime(*expected), None], ())


@pytest.mark.parametrize(
    ("typed", "first", "remark"),
    [
        (["1,234", "2,345"], 1234, "1,234 was read as 1234"),
        (["01/02/2024", "03/04/2024"], datetime(2024, 2, 1), "read as 2024-02-01"),
        (["1", "2", "about 3", "4"], "1", "row 3 holds 'about 3'"),
        (["2024-01-01", "2024-02-31", "2024-03-01"], "2024-01-01", "not a date"),
        (["1.5", "2,5"], 1.5, "as decimal marks"),
        (["inf", "2"], None, "1 infinite value"),
        (["$1", "€2"], 1, "mixes the currencies"),
        (["5%", "7"], 0.05, "% sign"),
        (["Male", "male"], "Male", "only in case"),
    ],
)
def test_doubts_are_voiced(typed, first, remark):
    table = column_of(*typed)
    assert cells(table)["v"][0] == first
    assert remark in said(table)


def test_other_columns_and_options_settle_doubts():
    for table, expected in [
        (read_text("v;w\n1.234;0,5\n"), 1234),
        (read_text("v\tw\n1,234\t0,5\n"), 1.234),
        (read_text("v,w\n01/02/2024,01/31/2024\n"), datetime(2024, 1, 2)),
        (column_of("1,234", decimal=","), 1.234),
        (column_of("01/02/2024", day_first=False), datetime(2024, 1, 2)),
    ]:
        assert (cells(table)["v"], table.notices) == ([expected], ())


def test_header_and_separator_can_be_given():
    assert cells(read_text("x;y\n5;6\n7;8\n", header=2)) == {"5": [7], "6": [8]}
    assert cells(read_text("x,y\na,b\n", header=0))["column_1"] == ["x", "a"]
    assert cells(read_text("a:b,c\n1:2,5\n", separator=":")) == {"a": [1], "b,c": [2.5]}


def test_kinds_apply_to_the_text_in_the_file():
    table = read_text("a,b,c\n1.50,007,1\n2.0,012,0\n", kinds={"a": "text", "b": "numeric"})
    assert cells(table) == {"a": ["1.50", "2.0"], "b": [7, 12], "c": [1, 0]}
    assert table.problem == "classification"
    assert read_text("a,c\n5,1\n3,0\n", kinds={"c": "numeric"}).problem == "regression"


@pytest.mark.parametrize(
    ("text", "options", "cause"),
    [
        (TEXT + "yew,1\n", {}, "line 5: it has 2 fields, but the header has 3"),
        (TEXT + "yew\nfir,1,2\n", {}, "line 5: it has 1 field,"),
        ('a,b\n1,"x\ny"\n2,z,9\n', {}, "line 4: it has 3 fields, but the header has 2"),
        ("x,y\n1,5,a\n2,5,b\n7,1,c\n", {}, "line 2: it has 3 fields"),
        ('a,b\n1,"x\n2,y\n', {}, "quote that opens on line 2"),
        ("a,b\n", {}, "no rows"),
        (" \n", {}, "is empty"),
        (TEXT, {"header": 9}, "Row 9 is empty"),
        (TEXT, {"header": -1}, "header must be"),
        (TEXT, {"separator": "::"}, "separator must be"),
        (TEXT, {"decimal": ";"}, "decimal mark must be"),
        (TEXT, {"encoding": "hex"}, "no encoding called"),
        (TEXT, {"target": "sise"}, "did you mean 'size'"),
        (TEXT, {"ignore": ["z"]}, "no column 'z'"),
        (TEXT, {"kinds": {"z": "text"}}, "no column 'z'"),
        (TEXT, {"kinds": {"n": "number"}}, "no kind 'number'"),
        (TEXT, {"kinds": {"name": "numeric"}}, "'name' holds 'ash' in row 1"),
    ],
)
def test_refusals(text, options, cause):
    with pytest.raises(InputError, match=cause):
        read_text(text, **options)


def test_cells_are_untouched_and_line_up_with_the_table(tmp_path):
    path = tmp_path / "new.csv"
    path.write_text('Prices;;\ncode;price;note\n007;1.200,50 €;n/a\n\n012;3,10;"a;b"\n', "utf-8")
    (batch,) = untyped_batches(path, Reading(ImportOptions()))
    found = pl.DataFrame([raw.cells for raw in batch.columns])
    assert found.rows() == [("007", "1.200,50 €", "n/a"), ("012", "3,10", "a;b")]
    assert found.columns == list(cells(read_table(path)))


def test_a_preview_shows_its_guesses_and_they_give_the_same_table(reference):
    for path in sorted((reference / "files").iterdir()):
        if path.name not in ("README.md", "expected.json", "ragged_row.csv"):
            shown = preview(path, rows=5)
            whole = read_table(path, **vars(shown.options))
            assert shown.table.to_polars().equals(whole.to_polars().head(5))
    shown = preview(reference / "files" / "decimal_comma.csv")
    assert shown.options == ImportOptions("utf-8", ";", ",", 1)
    assert "sheet" not in shown.applicable


def test_a_failed_preview_shows_the_lines_and_the_cause():
    shown = preview("a;b\n1;2\n3;4;5\n")
    assert (shown.table, shown.lines) == (None, ("a;b", "1;2", "3;4;5"))
    assert "line 3" in str(shown.error)
    assert shown.options.separator == ";" and "encoding" not in shown.applicable
