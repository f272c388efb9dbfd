"""Workbooks, ARFF, Orange, LIBSVM, Parquet and JSON, and the files that hold them."""

import bz2
import gzip
import json
import lzma
import zipfile
from datetime import UTC, date, datetime

import pandas as pd
import polars as pl
import pytest
import xlsxwriter
import xlwt

from mlstudio.core.errors import InputError
from mlstudio.core.tasks import Cancelled, Task
from mlstudio.data import limits
from mlstudio.data.readers import source
from mlstudio.data.reading import preview, read_table, read_text

CSV = b"a,b\n" + b"".join(b"%d.5,x\n" % row for row in range(500))


def cells(table):
    return table.to_polars().to_dict(as_series=False)


@pytest.fixture
def saved(tmp_path):
    def save(content, name="table [1].csv"):
        path = tmp_path / name
        if isinstance(content, dict):
            with zipfile.ZipFile(path, "w", zipfile.ZIP_DEFLATED) as archive:
                for member, data in content.items():
                    archive.writestr(member, data)
        else:
            path.write_bytes(content)
        return path

    return save


@pytest.fixture
def workbook(tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path, {"default_date_format": "yyyy-mm-dd"}) as book:
        book.add_worksheet("Cover").write(0, 0, "Orchard survey")
        sheet = book.add_worksheet("Trees")
        sheet.write_row(2, 1, ["plot", "size", "code", "seen", "kind"])
        sheet.merge_range(3, 1, 4, 1, "north")
        sheet.write_row(3, 2, [1.234, "007", date(2024, 1, 5), 1])
        sheet.write_row(4, 2, ["2,5", "012", "25/01/2024", "other"])
        sheet.write_row(5, 1, ["south", "n/a", 345, None, True])
        sheet.write_row(7, 1, ["Total", 3.734])
    return path


def test_a_workbook_opens_on_its_table(workbook):
    table = read_table(workbook)
    assert cells(table) == {
        "plot": ["north", "north", "south"],
        "size": [1.234, 2.5, None],
        "code": ["007", "012", "345"],
        "seen": [datetime(2024, 1, 5), datetime(2024, 1, 25), None],
        "kind": ["1", "other", "true"],
    }
    assert "'Trees'; the workbook also has 'Cover'" in str(table.notices[0])


def test_choosing_a_sheet(workbook):
    shown = preview(workbook)
    assert (shown.sheets, shown.options.sheet) == (("Cover", "Trees"), "Trees")
    assert shown.options.header == 3 and "separator" not in shown.applicable
    assert [len(read_table(workbook, sheet=sheet)) for sheet in ("trees", 2, "2")] == [3, 3, 3]
    with pytest.raises(InputError, match="no sheet 'Tree'; did you mean 'Trees'"):
        read_table(workbook, sheet="Tree")


TREES = {
    "town": ["Zürich", "東京", None],
    "size": [1.234, None, -3],
    "code": ["007", "012", "007"],
    "seen": [datetime(2024, 1, 5), datetime(2024, 1, 25, 9, 30), None],
}


def write_xls(path):
    book = xlwt.Workbook()
    book.add_sheet("Cover").write(0, 0, "Orchard survey")
    sheet, dated = book.add_sheet("Trees"), xlwt.easyxf(num_format_str="yyyy-mm-dd hh:mm")
    for column, (name, values) in enumerate(TREES.items(), 1):
        for row, value in enumerate([name, *values], 2):
            sheet.write(row, column, value, dated if name == "seen" else xlwt.Style.default_style)
    book.save(path)


def write_ods(path):
    with pd.ExcelWriter(path, engine="odf") as book:
        pd.DataFrame(columns=["Orchard survey"]).to_excel(book, sheet_name="Cover", index=False)
        pd.DataFrame(TREES).to_excel(book, sheet_name="Trees", index=False, startrow=2, startcol=1)


@pytest.mark.parametrize(("suffix", "write"), [("xls", write_xls), ("ods", write_ods)])
def test_other_workbooks(tmp_path, suffix, write):
    path = tmp_path / f"book.{suffix}"
    write(path)
    table = read_table(path)
    assert cells(table) == TREES
    assert "'Trees'; the workbook also has 'Cover'" in str(table.notices[0])
    assert cells(read_table(path, sheet=2, header=3)) == TREES
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(InputError, match=f"book.{suffix}"):
        read_table(path)


def test_a_workbook_under_the_old_suffix(workbook):
    expected = cells(read_table(workbook))
    assert cells(read_table(workbook.rename(workbook.with_suffix(".xls")))) == expected


@pytest.mark.parametrize("orient", ["columns", "index", "split", "table", "records"])
def test_json_as_pandas_writes_it(orient):
    columns = {"a": [1.5, None, 7], "b": ["x", "y", "x"]}
    text = pd.DataFrame(columns).to_json(orient=orient)
    assert cells(read_text(text)).items() >= columns.items()
    assert cells(read_text(json.dumps(columns))) == columns


def test_the_row_labels_of_pandas_are_not_the_target(tmp_path):
    columns = {"x": [5, 2, 4], "kind": ["a", "b", "a"], "__index_level_0__": [7, 3, 7]}
    pl.DataFrame(columns).write_parquet(tmp_path / "t.parquet")
    roles = [column.role for column in read_table(tmp_path / "t.parquet").columns]
    assert roles == ["feature", "target", "ignored"]


def test_arff_keeps_its_declarations():
    table = read_text(
        "@RELATION r\n@attribute\tsize {small,'very big',NA} % ordered\n@attribute n INTEGER\n"
        "@attribute day date 'MM/dd/yyyy'\n@DATA\n'very big', 1.5, 01/02/2024 % first\n"
        "NA\t?\t?\n{1 3}, {2}\n"
    )
    assert cells(table) == {
        "size": ["very big", "NA", "small"],
        "n": [1.5, None, 3],
        "day": [datetime(2024, 1, 2), None, None],
    }
    assert table.column("size").levels == ("small", "very big", "NA")
    assert "weights" in str(table.notices[0])


def test_orange_headers(saved):
    table = read_text("y\tx\tw\nlow high\tc\tc\nclass\t\tmeta\nhigh\t1\t5\nlow\t4\t7\n")
    assert [column.role for column in table.columns] == ["target", "feature", "ignored"]
    assert table.target.levels == ("low", "high") and not table.target_guessed
    table = read_table(saved(b"cD#y\tC#x\n1\t5\n2\t7\n", "t.tab"))
    assert cells(table) == {"y": ["1", "2"], "x": [5, 7]} and table.target.name == "y"


def test_libsvm_regression_with_comments_and_index_zero():
    table = read_text("# made by hand\n0.5 qid:1 0:2 2:1e-3 # first\n\n-7\n")
    expected = {"feature_0": [2, 0], "feature_1": [0, 0], "feature_2": [0.001, 0]}
    assert cells(table) == expected | {"label": [0.5, -7]}


def test_parquet(tmp_path):
    path = tmp_path / "t [1].parquet"
    columns = {"x": [1.5, float("nan")], "big": [2**60, 2**60 + 1], "on": [True, None]}
    columns |= {"at": [datetime(2024, 1, 5, tzinfo=UTC), None], "s": [{"w": 1}, {"w": 2}]}
    pl.DataFrame(columns | {"list": [[1], [2]]}).write_parquet(path)
    table = read_table(path)
    assert cells(table) == {
        "x": [1.5, None],
        "big": [str(2**60), str(2**60 + 1)],
        "on": ["true", None],
        "at": [datetime(2024, 1, 5), None],
        "s.w": [1, 2],
    }
    assert "'list'" in str(table.notices[0])


def test_json_lines_and_lists(monkeypatch):
    monkeypatch.setattr(source, "FIRST_BLOCK_BYTES", 20)
    monkeypatch.setattr(source, "BLOCK_BYTES", 20)
    records = [{"a": 1, "b": {"c": "x"}}, {"a": "n/a", "late": 2.5}]
    expected = {"a": [1, None], "b.c": ["x", None], "late": [None, 2.5]}
    assert cells(read_text("\n".join(map(json.dumps, records)))) == expected
    assert cells(read_text(json.dumps(records, indent=2))) == expected
    assert cells(read_text(json.dumps({"data": records}))) == expected


@pytest.mark.parametrize("pack", [gzip.compress, bz2.compress, lzma.compress, lambda b: {"t": b}])
def test_packed_files(saved, pack):
    assert cells(read_table(saved(pack(CSV)))) == cells(read_text(CSV.decode()))


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("gbk", ["天气晴朗", "多云转阴", "小雨"]),
        ("gbk", ["男", "女"]),
        ("utf-8", ["é", "e"]),
        ("cp1252", ["España", "20°C", "José"]),
        ("big5", ["天氣晴朗", "多雲轉陰", "臺北市"]),
        ("cp932", ["晴れです", "くもり", "東京"]),
        ("cp1251", ["Москва", "ясно", "облачно"]),
        ("cp1252", ["Málaga", "São Paulo", "Zürich"]),
        ("cp1252", ["£5 note", "£10 note"]),
        ("cp1252", ["cost (£m)", "café"]),
        ("cp1252", ["¥500 coin", "none"]),
        ("cp1252", ["kg/m³", "none"]),
        ("cp1250", ["Łódź", "Ł. Kowalski", "Michał"]),
        ("cp1253", ["Αθήνα", "Πάτρα"]),
        ("cp1254", ["İstanbul", "Muğla", "Aydın"]),
        ("big5", ["世界", "臺北市", "天氣晴朗"]),
        ("utf-8", ["£5 note", "¥"]),
        ("utf-16-le", ["Málaga", "dry", "wet"]),
    ],
)
def test_encodings(saved, encoding, words):
    text = "k,n\n" + "".join(f"{word},{n}\n" for n, word in enumerate(words * 500))
    assert read_table(saved(text.encode(encoding))).column("k").levels == tuple(words)


def test_a_doubtful_encoding_is_named_and_can_be_given(saved):
    path = saved("k,n\n£5 note,1\n".encode("cp1252"))
    assert "choose the encoding" in str(read_table(path).notices[0])
    table = read_table(path, encoding="windows-1252")
    assert (table.column("k").levels, table.notices) == (("£5 note",), ())


def test_the_first_accent_may_come_late(saved):
    path = saved(b"k,n\n" + b"plain,1\n" * 40_000 + "München,2\nKöln,3\n".encode("cp1252"))
    table = read_table(path)
    assert table.column("k").levels == ("plain", "München", "Köln")
    assert "Windows-1252" in str(table.notices[0])
    with pytest.raises(InputError, match="not utf-8 text"):
        read_table(path, encoding="utf-8")


ARFF = b"@relation r\n@attribute a {x,y}\n@attribute b real\n@data\n"


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (b"", "is empty"),
        (gzip.compress(b""), "is empty"),
        (b"\x89PNG\r\n\x1a\n" + bytes(range(256)) * 4, "binary file"),
        (CSV + b"1,x\0\n", "NUL bytes"),
        (b"<html><table></table></html>", "a document"),
        (gzip.compress(CSV)[:-30], "cut short"),
        (bz2.compress(CSV)[:-30], "cut short"),
        (b"PK\x03\x04" + CSV, "cut short"),
        ({"a.csv": CSV, "b.csv": CSV}, "several files"),
        ({"xl/workbook.xml": "<"}, "as a workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(600), "as a workbook"),
        (b"PAR1\x15\x00" + bytes(99), "not a whole Parquet"),
        (b'{"a": 1}\n{"a": \n', "line 2"),
        (b'{"a": 1}\n{"a": "\\ud800"}\n', "line 2"),
        (b"1 1:1\n1 1:1\n1 1:1\n1 2:x\n", "line 4: '2:x'"),
        (b"1 1:1 1:2\n", "line 1: '1:2'"),
        (ARFF + b"x,1\nx,1,2\n", "line 6: it has 3 values, but there are 2"),
        (ARFF + b"z,1\n", "'z' in row 1"),
        (ARFF + b"x,many\n", "'many' in row 1"),
        (ARFF + b"{7 1}\n", "line 5"),
        (ARFF, "no rows"),
        (b"@relation r\n@attribute a relational\n", "not supported"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_unreadable_files(saved, content, cause):
    with pytest.raises(InputError, match=cause):
        read_table(saved(content))


def test_paths_are_local_files(saved, tmp_path):
    saved(CSV)
    with pytest.raises(InputError, match="is a folder"):
        read_table(tmp_path)
    with pytest.raises(InputError, match="There is no file"):
        read_table(tmp_path / "*.csv")


@pytest.mark.parametrize(
    ("limit", "value", "content", "cause"),
    [
        ("FILE_BYTES", 1000, CSV, "larger than the limit"),
        ("UNPACKED_BYTES", 1000, gzip.compress(CSV), "unpacks to more"),
        ("UNPACKED_BYTES", 1000, {"t.csv": CSV}, "unpacks to more"),
        ("LINE_BYTES", 1000, b"a" * 2000, "line longer"),
        ("ROWS", 499, CSV, "499 rows"),
        ("ROWS", 2, ARFF + b"x,1\n" * 9, "2 rows"),
        ("ROWS", 2, b'{"a": 1}' * 9, "2 rows"),
        ("COLUMNS", 1, CSV, "1 columns"),
        ("COLUMNS", limits.COLUMNS, b"1 9999999999:1\n", "100,000 columns"),
        ("CELLS", 999, CSV, "999 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits(saved, monkeypatch, limit, value, content, cause):
    monkeypatch.setattr(limits, limit, value)
    with pytest.raises(InputError, match=cause):
        read_table(saved(content))


def test_a_table_at_the_limit_opens(saved, monkeypatch):
    monkeypatch.setattr(limits, "ROWS", 500)
    assert len(read_table(saved(CSV))) == 500


class Watcher(Task):
    """Notes the progress at each checkpoint, and cancels at a given one."""

    def __init__(self, cancel_at):
        super().__init__()
        self.seen, self.cancel_at = [], cancel_at

    @property
    def cancelled(self):
        self.seen.append(self.progress or 0)
        return len(self.seen) > self.cancel_at


def test_progress_rises_and_any_checkpoint_cancels(saved, monkeypatch):
    monkeypatch.setattr(source, "FIRST_BLOCK_BYTES", 1500)
    monkeypatch.setattr(source, "BLOCK_BYTES", 1500)
    path, watcher = saved(CSV), Watcher(10**6)
    with watcher.running():
        read_table(path)
    assert watcher.seen == sorted(watcher.seen) and 0.9 < watcher.seen[-1] <= 1
    for moment in range(0, len(watcher.seen), 3):
        with Watcher(moment).running(), pytest.raises(Cancelled):
            read_table(path)
