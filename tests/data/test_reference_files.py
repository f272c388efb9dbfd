"""The reference files and real tables open as their notes say."""

import json

import polars as pl
import pytest

from mlstudio.core.errors import InputError
from mlstudio.data.reading import read_table


def check_column(column, expected):
    if expected["name"] is None:
        assert column.name.strip() and expected.get("name_contains", "") in column.name
    else:
        assert column.name == expected["name"]
    assert column.kind == expected["kind"]
    assert column.values.null_count() == expected["missing"]
    known = column.values.drop_nulls()
    if column.kind == "numeric":
        assert known.sum() == pytest.approx(expected["sum"], abs=1e-6)
    elif column.kind == "categorical":
        assert sorted(column.levels) == expected["levels"]
    else:
        ends = [end if column.kind == "text" else end.isoformat() for end in (known[0], known[-1])]
        assert ends == [expected["first"], expected["last"]]


def test_files_as_people_save_them(reference, subtests):
    cases = json.loads((reference / "files" / "expected.json").read_text(encoding="utf-8"))
    for name, case in cases.items():
        with subtests.test(name):
            path = reference / "files" / name
            if "refuse" in case:
                words = r"line {line}\b.* {fields_found} fields.* {fields_expected}\b"
                with pytest.raises(InputError, match=words.format(**case["refuse"])):
                    read_table(path)
                continue
            table = read_table(path)
            assert len(table) == case["rows"]
            for column, expected in zip(table.columns, case["columns"], strict=True):
                check_column(column, expected)
            if "target" in case:
                assert table.target is table.columns[case["target"]]
            assert table.target_guessed == ("target" not in case)


@pytest.mark.parametrize(
    ("name", "shape", "target", "left_out"),
    [
        ("titanic", (891, 12), "Survived", ["PassengerId", "Name", "Ticket", "Cabin"]),
        ("penguins", (344, 8), "species", []),
        ("letter-recognition", (20000, 17), "letter", []),
        ("california-housing", (20640, 10), "median_house_value", []),
        ("winequality-white", (4898, 12), "quality", []),
        ("shapes/aggregation", (788, 3), "label", []),
        ("shapes/chameleon-t4-8k", (8000, 3), "label", []),
        ("shapes/compound", (399, 3), "label", []),
        ("shapes/jain", (373, 3), "label", []),
        ("shapes/s1", (5000, 3), "label", []),
        ("shapes/spiral", (312, 3), "label", []),
    ],
)
def test_real_tables(reference, name, shape, target, left_out):
    path = reference / "real" / f"{name}.csv"
    table = read_table(path)
    assert table.to_polars().shape == shape
    assert table.target.name == target
    assert [str(n)[:33] for n in table.notices] == ["'NA' in 'sex' was read as missing"] * (
        name == "penguins"
    )
    assert [column.name for column in table.columns if column.reason] == left_out
    separator = ";" if "wine" in name else ","
    plain = pl.read_csv(path, separator=separator, infer_schema_length=None, null_values="NA")
    for column, series in zip(table.columns, plain, strict=True):
        if series.dtype.is_numeric():
            assert column.values.equals(series.cast(pl.Float64))
        else:
            assert column.values.cast(pl.String).equals(series.str.strip_chars())


@pytest.mark.parametrize(
    ("name", "rows", "missing"), [("adult-train", 32561, 4262), ("adult-test", 16281, 2203)]
)
def test_adult_has_no_header_and_question_marks(reference, name, rows, missing):
    table = read_table(reference / "real" / f"{name}.csv")
    assert (len(table), len(table.features)) == (rows, 14)
    assert sum(column.values.null_count() for column in table.columns) == missing
    assert sum(column.kind == "numeric" for column in table.columns) == 6
    assert [level.rstrip(".") for level in table.target.levels] == ["<=50K", ">50K"]


@pytest.mark.parametrize(
    ("name", "shape", "missing"),
    [
        ("breast-cancer", (286, 10), 9),
        ("contact-lenses", (24, 5), 0),
        ("diabetes", (768, 9), 0),
        ("iris", (150, 5), 0),
        ("labor", (57, 17), 326),
        ("vote", (435, 17), 392),
        ("weather.nominal", (14, 5), 0),
        ("weather.numeric", (14, 5), 0),
    ],
)
def test_weka_tables(reference, name, shape, missing):
    table = read_table(reference / "weka" / f"{name}.arff")
    assert table.to_polars().shape == shape
    assert sum(column.values.null_count() for column in table.columns) == missing
    assert table.target is table.columns[-1] and table.target.kind == "categorical"
    assert len(table.features) == shape[1] - 1 and not table.notices


def test_textbook_tables_lose_only_their_row_numbers(reference):
    paths = sorted((reference / "textbook").glob("*.csv"))
    assert paths
    for path in paths:
        table = read_table(path)
        names = path.read_text(encoding="utf-8").splitlines()[0].split(",")
        assert [c.name for c in table.features] == [
            n for n in names[:-1] if n not in ("编号", "ID")
        ]
        assert (table.target.name, table.notices) == (names[-1], ())


@pytest.mark.parametrize(
    ("name", "reasons"),
    [
        ("id_leak", {"id": "an identifier"}),
        ("constant_columns", {"site": "the same in every row", "unused": "empty"}),
        ("offset_tree", {}),
        ("offset_distance", {}),
        ("reordered_columns_train", {}),
    ],
)
def test_reasons_for_leaving_out(reference, name, reasons):
    table = read_table(reference / "modelling" / f"{name}.csv")
    assert {c.name: str(c.reason) for c in table.columns if c.role == "ignored"} == reasons
