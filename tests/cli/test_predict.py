"""``mlstudio predict``: matching, streaming and the three formats."""

import datetime
import gzip
import zipfile

import numpy as np
import polars as pl
import pytest
from python_calamine import CalamineWorkbook

import mlstudio
from mlstudio.cli.main import run
from mlstudio.data import limits
from mlstudio.data.readers import parquet, source
from mlstudio.exports import sheet, table_file
from tests.support import mixed_frame

AWKWARD = ["=1+1", "<b>x</b>", 'say "hi"', "two\nlines", "http://example.com", "<r>x</r>", "007"]


@pytest.fixture
def predict(capsys, tmp_path, monkeypatch):
    """Gives the status and standard error. The folder holds m.mls, a model of x and word."""
    monkeypatch.chdir(tmp_path)
    x = np.arange(2000.0)
    frame = pl.DataFrame({"x": x + 0.5, "word": ["a", "b"] * 1000, "y": 2 * x + 1 + 7 * (x % 2)})
    mlstudio.save(mlstudio.LinearRegression().fit(frame, "y"), "m.mls")

    def call(file, out="out.csv", model="m.mls"):
        return run(["predict", model, str(file), "--out", out]), capsys.readouterr().err

    return call


@pytest.fixture
def shrink(monkeypatch):
    """Makes batches tiny, and the limits on a table smaller than the test's files."""

    def apply():
        monkeypatch.setattr(source, "FIRST_BLOCK_BYTES", 2000)
        monkeypatch.setattr(source, "BLOCK_BYTES", 2000)
        monkeypatch.setattr(parquet, "_CELLS_AT_ONCE", 500)
        monkeypatch.setattr(table_file, "_MOVED_BYTES", 700)
        for name in ("ROWS", "FILE_BYTES", "UNPACKED_BYTES"):
            monkeypatch.setattr(limits, name, 900)

    return apply


def cells_of(workbook):
    return (
        CalamineWorkbook.from_path(workbook)
        .get_sheet_by_index(0, load_merged_cells=False)
        .to_python()
    )


def train(folder, name, target, algorithm):
    line = f"--target {target} --algorithm {algorithm} --out case.mls"
    assert run(["train", str(folder / f"{name}_train.csv"), *line.split()]) == 0


def test_unseen_category(predict, reference):
    train(reference / "modelling", "unseen_category", "size", "logistic")
    status, err = predict(reference / "modelling" / "unseen_category_new.csv", model="case.mls")
    assert status == 0 and "'wrap' holds 'cloth' in 2 rows" in err
    assert pl.read_csv("out.csv")["prediction"].to_list() == ["small", "small", "large", "large"]


def test_reordered_columns(predict, reference):
    folder = reference / "modelling"
    train(folder, "reordered_columns", "bill", "linear")
    predict(folder / "reordered_columns_new.csv", model="case.mls")
    rows = pl.read_csv("out.csv")
    assert rows["prediction"].to_list() == pytest.approx([258, 119, 30], abs=1e-6)
    assert rows.drop("prediction").equals(pl.read_csv(folder / "reordered_columns_new.csv"))
    status, err = predict(folder / "reordered_columns_lacking.csv", model="case.mls")
    assert status == 1 and "'parts'" in err


def untidy_text():
    """Only its last rows show the decimal mark, fill the unnamed column and go beyond ASCII."""
    lines = [f'1.{n % 900 + 100}|{"ab"[n % 2]}|"note\n{n}"||' for n in range(1200)]
    for place in (100, 500, 900):
        lines[place : place + 3] = ["x|word|note||", "", f"2.000|new{place}|=1+1||"]
    lines += ["0,5|a|grün|late|", "", "Source: the office"]
    return "\n".join(["Report", "", "x|word|note||", *lines]) + "\n"


@pytest.mark.parametrize("name", ["new.csv", "new.csv.gz"])
def test_streaming_gives_what_reading_whole_does(predict, shrink, tmp_path, name):
    content = untidy_text().encode()
    (tmp_path / name).write_bytes(gzip.compress(content) if name.endswith("gz") else content)
    table = mlstudio.read_table(name)
    whole = predict(name, "whole.csv")
    shrink()
    assert predict(name) == whole
    assert "'new100', 'new500', 'new900' in 3 rows" in whole[1] and "3 repeats" in whole[1]
    written = (tmp_path / "out.csv").read_bytes()
    assert written == (tmp_path / "whole.csv").read_bytes() and written.startswith(b"\xef\xbb\xbf")
    rows = pl.read_csv("out.csv", infer_schema=False)
    assert rows.columns[:-1] == [column.name for column in table.columns]
    with pytest.warns(UserWarning, match="new to the model"):
        expected = mlstudio.load("m.mls").predict(table)
    assert rows["prediction"].cast(float).to_list() == expected.tolist()
    assert rows.row(0)[0] == "1.100" and expected[0] == pytest.approx(2200)


def test_parquet_streams_and_keeps_its_types(predict, shrink):
    frame = mixed_frame().with_columns(
        big=pl.int_range(pl.len()) + 2**60,
        tags=pl.concat_list(pl.lit(1), pl.lit(2)),
        zoned=pl.datetime(2024, 1, 1, time_zone="Europe/Berlin"),
        raw=pl.lit(b"\x01"),
    )
    model = mlstudio.NaiveBayesClassifier().fit(frame["length", "day", "colour", "kind"], "kind")
    mlstudio.save(model, "bayes.mls")
    frame = pl.concat([frame.drop("prediction")] * 3)
    frame.write_parquet("new.parquet", row_group_size=70)
    shrink()
    for out in ("out.parquet", "out.csv", "out.xlsx"):
        assert predict("new.parquet", out, "bayes.mls") == (0, "")
    rows = pl.read_parquet("out.parquet")
    assert rows[frame.columns].equals(frame) and rows[frame.columns].schema == frame.schema
    expected = model.predict(frame["length", "day", "colour"]).tolist()
    assert rows["prediction"].to_list() == expected
    assert pl.read_csv("out.csv")["big", "tags", "raw"].row(1) == (2**60 + 1, "[1, 2]", 1)
    header, first, *_ = cells_of("out.xlsx")
    cells = dict(zip(header, first, strict=True))
    assert cells["big"] == str(2**60) and isinstance(cells["day"], datetime.date)


def test_text_stays_text_in_a_workbook_and_in_parquet(predict):
    pl.DataFrame({"=note": AWKWARD, "word": "a", "x": 1.5}).write_csv("new.csv")
    predict("new.csv", "out.xlsx")
    header, *rows = cells_of("out.xlsx")
    assert header == ["=note", "word", "x", "prediction"]
    assert [row[0] for row in rows] == AWKWARD and rows[0][2:] == pytest.approx([1.5, 3])
    with zipfile.ZipFile("out.xlsx") as book:
        markup = book.read("xl/worksheets/sheet1.xml")
    assert b"<f>" not in markup and b"hyperlink" not in markup
    predict("out.xlsx", "out.parquet")
    back = pl.read_parquet("out.parquet")
    assert back["=note"].to_list() == AWKWARD
    assert back["prediction"].to_list() == pytest.approx(back["prediction_original"].to_list())


@pytest.mark.parametrize(
    ("last", "out", "cause"),
    [
        ("oops,a,", "out.csv", "holds 'oops' in row 1,501"),
        ("oops,a,", "out.parquet", "holds 'oops' in row 1,501"),
        ("1,a,,,5", "out.csv", "line 1502"),
        ("1,a,\n" * 200, "out.xlsx", "at most 1,600 rows"),
        ("1,a," + "z" * 40_000, "out.xlsx", "Row 1,501 has a text longer"),
        ("1,a,", "out.txt", "must end in one of"),
    ],
    ids=range(6),
)
def test_a_late_refusal_leaves_the_earlier_file(
    predict, shrink, monkeypatch, tmp_path, last, out, cause
):
    (tmp_path / "new.csv").write_text("x,word,note\n" + "1.5,a,n\n" * 1500 + last)
    (tmp_path / out).write_text("earlier")
    shrink()
    monkeypatch.setattr(sheet, "MOST_ROWS", 1600)
    status, err = predict("new.csv", out)
    assert status == 1 and cause in err
    assert (tmp_path / out).read_text() == "earlier"
    assert {path.name for path in tmp_path.iterdir()} == {"m.mls", "new.csv", out}


@pytest.mark.parametrize("out", ["out.csv", "out.xlsx", "out.parquet"])
def test_a_full_disk_leaves_the_earlier_file(predict, tmp_path, out):
    resource = pytest.importorskip("resource")
    x = np.random.default_rng(0).normal(size=3000)
    pl.DataFrame({"x": x, "word": "a"}).write_csv("new.csv")
    assert predict("new.csv", out)[0] == 0
    earlier, usual = (tmp_path / out).read_bytes(), resource.getrlimit(resource.RLIMIT_FSIZE)
    for room in (2000, 70_000):
        resource.setrlimit(resource.RLIMIT_FSIZE, (min(room, len(earlier) - 10), usual[1]))
        try:
            status, err = predict("new.csv", out)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, usual)
        assert status == 1 and err.startswith(f"Error: Cannot write '{out}'")
        assert (tmp_path / out).read_bytes() == earlier
        assert {path.name for path in tmp_path.iterdir()} == {"m.mls", "new.csv", out}
