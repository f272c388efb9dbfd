import threading

import xlsxwriter
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mlstudio.data.options import ImportOptions
from mlstudio.gui.data.import_dialog import ImportDialog
from mlstudio.gui.state.sources import Import


def dialog_of(user):
    user.settle()
    return next(dialog for dialog in user.window.findChildren(ImportDialog) if dialog.isVisible())


def open_with_options(user, path):
    user.press("Ctrl+Shift+O")
    user.choose_file(path)
    return dialog_of(user)


def choose(user, dialog, option, text):
    user.pick(dialog.form.choosers[option], text)
    user.settle()


def options(dialog):
    return {name: c.currentText() for name, c in dialog.form.choosers.items() if c.isVisible()}


def shown(dialog):
    """The names, the kinds and the first row."""
    cells = dialog.grid.model()
    return [
        (cells.headerData(s, Qt.Orientation.Horizontal), cells.caption(s), cells.index(0, s).data())
        for s in range(cells.columnCount())
    ]


def test_the_guesses_are_shown_and_each_can_be_overridden(user, tmp_path):
    path = tmp_path / "sales.csv"
    path.write_text("Sales report\nday;price\n01/02/2024;1,5\n13/02/2024;2,25\n03/02/2024;4\n")
    user.drop(path)
    user.press("Ctrl+1")
    user.click(user.studio.data_tab.options_button)
    dialog = dialog_of(user)
    assert options(dialog) == {
        "encoding": "Unicode (UTF-8) (guessed)",
        "separator": "Semicolon (guessed)",
        "header": "Row 2 (guessed)",
        "decimal": "Comma, as in 1,5 (guessed)",
        "day_first": "Day first, as in 31/12 (guessed)",
    }
    assert shown(dialog) == [("day", "Date", "2024-02-01"), ("price", "Number", "1.5")]
    assert "Sales report" in dialog.notices.text()
    choose(user, dialog, "header", "In row…")
    QTest.keyClick(dialog.form.header_box, Qt.Key.Key_Up)
    user.settle()
    assert shown(dialog)[0] == ("01/02/2024", "Date", "2024-02-13")
    user.click(dialog.open_button)
    user.settle()
    assert [column.name for column in user.window.document.table.columns] == ["01/02/2024", "1,5"]

    user.press("Ctrl+I")
    dialog = dialog_of(user)
    assert dialog.form.header_box.value() == 3
    choose(user, dialog, "header", "Row 2 (guessed)")
    assert shown(dialog)[0][0] == "day"
    QTest.keyClick(dialog, Qt.Key.Key_Escape)
    user.wait_until(lambda: not user.window.findChildren(ImportDialog))
    assert user.window.document.source.options.header == 3
    assert not [thread for thread in threading.enumerate() if "preview" in thread.name]


def test_a_file_that_fails_shows_why_and_can_be_mended(user, tmp_path):
    path = tmp_path / "odd.csv"
    path.write_text("<b>a,b</b>#n\n" + "x,y#1\nz,w#2\n" * 4 + "p,q,r#3\n")
    user.window.open(Import(path, ImportOptions(separator=",")))
    user.settle()
    user.click(user.window.banner.action_button)
    dialog = dialog_of(user)
    assert "line 10" in dialog.error.text()
    assert dialog.text.isVisible()
    assert dialog.text.toPlainText().splitlines()[0] == " 1 │ <b>a,b</b>#n"
    assert not dialog.open_button.isEnabled()
    choose(user, dialog, "separator", "Other…")
    QTest.keyClicks(dialog.form.separator_box, "#")
    user.settle()
    assert not dialog.error.isVisible()
    assert dialog.grid.isVisible()
    assert [name for name, *_ in shown(dialog)] == ["<b>a,b</b>", "n"]
    QTest.keyClick(dialog.form.separator_box, Qt.Key.Key_Return)
    user.settle()
    assert len(user.window.document.table) == 9


def test_the_encoding_changes_the_preview(user, tmp_path):
    path = tmp_path / "towns.csv"
    path.write_bytes("town,n\nŁódź,1\nKraków,2\n".encode("cp1250"))
    dialog = open_with_options(user, path)
    choose(user, dialog, "encoding", "Western European (Windows-1252)")
    assert shown(dialog)[0][2] == "£ódŸ"
    choose(user, dialog, "encoding", "Central European (Windows-1250)")
    assert shown(dialog)[0][2] == "Łódź"
    assert "day_first" not in options(dialog)


def test_a_workbook_offers_its_sheets_and_drops_roles_of_columns_that_are_gone(user, tmp_path):
    path = tmp_path / "book.xlsx"
    with xlsxwriter.Workbook(path) as book:
        for title, names, n_rows in (("First", "ab", 9), ("R&D", "cd", 4)):
            sheet = book.add_worksheet(title)
            for row, cells in enumerate([names, *([n * n, n % 2] for n in range(n_rows))]):
                sheet.write_row(row, 0, cells)
    user.window.open(Import(path, roles={"target": "a"}))
    user.settle()
    user.pick(user.studio.sidebar.target, "b")
    user.press("Ctrl+I")
    dialog = dialog_of(user)
    assert "drops your edits" in dialog.warning.text()
    assert list(options(dialog)) == ["sheet", "header", "decimal"]
    choose(user, dialog, "sheet", "R&D")
    assert dialog.status.text() == "4 rows, 2 columns"
    user.click(dialog.open_button)
    user.settle()
    assert [column.name for column in user.window.document.table.columns] == ["c", "d"]
