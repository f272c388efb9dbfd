import numpy as np
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QContextMenuEvent, QKeySequence
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu

from mlstudio.gui.data.cells import fitted
from mlstudio.gui.theme import theme
from mlstudio.workflow.picture.colours import class_colour
from tests.gui.user import LEFT, PLAIN

SHIFT, CONTROL = Qt.KeyboardModifier.ShiftModifier, Qt.KeyboardModifier.ControlModifier
ACROSS, DOWN = Qt.Orientation.Horizontal, Qt.Orientation.Vertical
PEOPLE = """\
id,age,<b>fare</b> & tax,sex,class
1,22,7.25,male,no
2,38,71.283312345,female,yes
3,,7.925,female,yes
4,35,53.1,female,yes
5,35,8.05,male,no
6,54,51.8625,male,no
7,2,21.075,male,no
8,27,11.1333,female,yes
"""


@pytest.fixture
def tab(user, tmp_path):
    """The Data tab of a small file, which must be as it was afterwards."""
    path = tmp_path / "people.csv"
    path.write_text(PEOPLE)
    user.drop(path)
    user.press("Ctrl+1")
    user.settle()
    yield user.studio.data_tab
    assert path.read_text() == PEOPLE


def numbers(tab):
    cells = tab.rows.grid.model()
    return [int(cells.headerData(position, DOWN)) for position in range(cells.rowCount())]


def marked(tab, word):
    cells, role = tab.rows.grid.model(), Qt.ItemDataRole.AccessibleDescriptionRole
    return [n for at, n in enumerate(numbers(tab)) if word in cells.index(at, 0).data(role)]


def centre(tab, position, section=1):
    return tab.rows.grid.visualRect(tab.rows.grid.model().index(position, section)).center()


def click_cell(tab, position, section=1, modifier=PLAIN):
    QTest.mouseClick(tab.rows.grid.viewport(), LEFT, modifier, centre(tab, position, section))


def click_header(user, tab, section):
    user.click(tab.rows.grid.header.viewport(), QPoint(centre(tab, 0, section).x(), 20))
    user.settle()


def keys(user, widget, *shortcuts):
    for shortcut in shortcuts:
        QTest.keySequence(widget, QKeySequence(shortcut))
        user.settle()


def filter_by(user, tab, text):
    user.type(tab.rows.filter, text)
    user.settle()


def turn_to(user, tab, title):
    user.click(next(b for b in tab.page_buttons.buttons() if b.text() == title))
    user.settle()


def test_cells_and_headers_show_the_table_as_it_is(tab):
    grid, cells = tab.rows.grid, tab.rows.grid.model()
    second_row = [cells.index(1, section).data() for section in range(5)]
    assert second_row == ["2", "38", "71.283312345", "female", "yes"]
    assert cells.index(2, 1).data() == "missing"
    captions = [cells.caption(section) for section in (0, 1, 4)]
    assert captions == ["Number · Ignored", "Number", "Category · Target"]
    assert "&lt;b&gt;fare&lt;/b&gt; &amp;" in cells.headerData(
        2, ACROSS, Qt.ItemDataRole.ToolTipRole
    )
    picture, colours = grid.viewport().grab().toImage(), theme().colours
    grounds = [picture.pixelColor(grid.columnViewportPosition(s) + 3, 30).name() for s in (0, 1)]
    assert grounds == [colours.window.lower(), colours.card.lower()]
    metrics = grid.fontMetrics()
    assert fitted(1.23456789e-7, metrics, metrics.horizontalAdvance("≈1.23e-07")) == "≈1.23e-07"


def test_the_selection_survives_sorting_and_filtering(user, tab):
    click_cell(tab, 1)
    click_cell(tab, 3, modifier=SHIFT)
    click_cell(tab, 6, modifier=CONTROL)
    click_cell(tab, 2, modifier=CONTROL)
    assert marked(tab, "selected") == [2, 4, 7]
    click_header(user, tab, 1)
    assert numbers(tab) == [7, 1, 8, 4, 5, 2, 6, 3]
    assert marked(tab, "selected") == [7, 4, 2]
    keys(user, tab.rows.grid, "Return")
    assert numbers(tab) == [6, 2, 4, 5, 8, 1, 7, 3]
    filter_by(user, tab, "age > 30 and sex = female")
    assert numbers(tab) == [2, 4]
    assert tab.rows.status.text() == "2 of 8 rows · 3 selected (1 hidden)"
    filter_by(user, tab, "agee > 30")
    assert tab.rows.fault.isVisible()
    assert "did you mean 'age'" in tab.rows.fault.text()
    filter_by(user, tab, "male and age is not missing")
    user.click(tab.rows.selected_only, QPoint(8, 8))
    user.settle()
    click_cell(tab, 1)
    click_cell(tab, 2, modifier=SHIFT)
    assert numbers(tab) == [2, 4, 7]
    keys(user, tab.rows.grid, "Ctrl+C")
    assert QApplication.clipboard().text().splitlines()[1:] == [
        "4\t35\t53.1\tfemale\tyes",
        "7\t2\t21.075\tmale\tno",
    ]


def test_rows_are_selected_by_dragging_and_from_the_keyboard(user, tab):
    grid = tab.rows.grid
    user.drag(grid.viewport(), [centre(tab, 1), centre(tab, 5), centre(tab, 3)])
    assert marked(tab, "selected") == [2, 3, 4]
    keys(user, grid, "Down", "Shift+Down", "Ctrl+Down", "Ctrl+Down", "Space")
    assert marked(tab, "selected") == [5, 6, 8]
    keys(user, grid, "Right")
    assert tab.column_card.name.text() == "<b>fare</b> & tax"
    keys(user, grid, "Escape")
    assert marked(tab, "selected") == []
    filter_by(user, tab, "sex = male")
    keys(user, grid, "Ctrl+A")
    assert (np.flatnonzero(user.window.document.selection) + 1).tolist() == [1, 5, 6, 7]


def test_the_menu_and_the_pages_are_reached_from_the_keyboard(user, tab):
    grid, at = tab.rows.grid, centre(tab, 0)
    asking = QContextMenuEvent(QContextMenuEvent.Reason.Keyboard, at, grid.mapToGlobal(at))
    QApplication.sendEvent(grid, asking)
    menu = grid.findChild(QMenu)
    menu.setActiveAction(next(a for a in menu.actions() if a.text() == "Sort descending"))
    QTest.keyClick(menu, Qt.Key.Key_Return)
    user.settle()
    assert numbers(tab) == [6, 2, 4, 5, 8, 1, 7, 3]
    user.press("Ctrl+F")
    assert tab.rows.filter.hasFocus()
    tab.page_buttons.checkedButton().setFocus()
    keys(user, tab.page_buttons.checkedButton(), "Right")
    assert tab.overview.isVisible()


def test_the_plot_and_the_table_share_the_selection(user, tab):
    def picture():
        user.press("Ctrl+2")
        user.settle()
        return user.studio.viewer.picture.image.copy()

    plain = picture()
    user.press("Ctrl+1")
    click_cell(tab, 0)
    assert not np.array_equal(picture(), plain)
    plot, scene = user.studio.model_tab.plot, user.studio.viewer.scene
    point = plot.view.mapViewToScene(QPointF(scene.xs[5], scene.ys[5]))
    user.click(plot.viewport(), plot.mapFromScene(point))
    assert tab.rows.grid.cells.is_selected(0), "a hidden tab does not follow"
    user.press("Ctrl+1")
    assert marked(tab, "selected") == [6]


def test_excluded_rows_leave_training_and_the_statistics_until_restored(user, tab):
    click_cell(tab, 5)
    click_cell(tab, 6, modifier=SHIFT)
    user.click(tab.rows.exclude_button)
    user.settle()
    assert marked(tab, "excluded") == [6, 7]
    assert (tab.column_card.facts["Minimum"], tab.column_card.facts["Maximum"]) == ("22", "38")
    assert tab.rows.status.text() == "8 rows · 2 selected · 2 excluded"
    user.press("Ctrl+2")
    user.settle()
    assert len(user.studio.viewer.scene.data) == 6
    user.press("Ctrl+1")
    click_cell(tab, 5)
    user.click(tab.rows.restore_button)
    assert marked(tab, "excluded") == [7]
    user.click(tab.undo_button)
    assert marked(tab, "excluded") == [6, 7]
    user.click(tab.redo_button)
    click_cell(tab, 0)
    keys(user, tab.rows.grid, "Delete")
    filter_by(user, tab, "excluded")
    assert numbers(tab) == [1, 7]
    user.click(tab.rows.restore_all_button)
    user.settle()
    assert numbers(tab) == []
    assert not tab.rows.restore_all_button.isEnabled()


def test_a_column_shows_its_histogram_and_can_change_kind_and_role(user, tab):
    card, cells = tab.column_card, tab.rows.grid.model()
    assert card.name.text() == "age"
    facts = card.facts
    assert (facts["Missing"], facts["Mean"], facts["Median"]) == ("1 (12.5%)", "30.4286", "35")
    click_cell(tab, 0, 3)
    user.settle()
    assert card.histogram.text_at(QPointF(100, 5)) == "male: 4 rows\nno: 4"
    bar = card.histogram.grab().toImage().pixelColor(140, 14)
    assert bar.getRgb()[:3] == class_colour(0)
    user.pick(card.kind, "Number")
    user.settle()
    assert "'male'" in user.window.banner.text.text()
    assert (cells.index(0, 3).data(), card.kind.currentText()) == ("male", "Category")
    user.pick(card.kind, "Text")
    user.settle()
    assert cells.caption(3) == "Text"
    user.click(tab.undo_button)
    assert card.kind.currentText() == "Category"
    user.pick(card.role, "Target")
    assert user.studio.sidebar.target.currentText() == "sex"
    click_cell(tab, 0, 0)
    assert card.note.text() == "Left out: an identifier."
    user.pick(card.role, "Feature")
    assert cells.caption(0) == "Number"


def test_overview_and_correlations(user, tab):
    turn_to(user, tab, "Columns")
    lines = tab.overview.model()
    user.wait_until(lambda: lines.index(1, 2).data() == "2 to 54\n6 distinct")
    assert lines.index(0, 0).data() == "id\nNumber · Ignored: an identifier"
    assert lines.index(1, 3).data() == "1\n12.5%"
    user.click(tab.overview.viewport(), tab.overview.visualRect(lines.index(3, 0)).center())
    assert tab.column_card.name.text() == "sex"

    page = tab.correlations
    assert page.pairs.rowCount() == 0, "nothing is computed before it is on screen"
    turn_to(user, tab, "Correlations")
    assert page.pairs.index(0).data() == "class and sex: Cramér's V 1.000 over 8 rows"
    known = [line.split(",") for line in PEOPLE.splitlines()[1:] if ",," not in line]
    r = np.corrcoef([[float(cell) for cell in cells[1:3]] for cells in known], rowvar=False)[0, 1]
    QTest.mouseMove(page.map, page.map.cell(0, 1).center().toPoint())
    assert page.readout.text() == f"age and <b>fare</b> & tax: Pearson's r {r:.3f} over 7 rows"
    keys(user, page.map, "Right")
    assert page.readout.text().startswith("age and sex: correlation ratio")
    user.click(page.with_target, QPoint(8, 8))
    assert [pair.second for pair in page.pairs.pairs] == ["class"] * 3


def test_imputation_and_scaling_are_those_of_the_algorithm(user, tab):
    card, setup = tab.preparation, user.studio.setup
    assert card.note.text() == "CART needs no scaling."
    assert list(card.editors) == ["impute"]
    user.pick(card.editors["impute"].chooser, "Median or most frequent")
    algorithms = user.studio.sidebar.algorithm
    user.pick(algorithms, algorithms.itemText(algorithms.findData("kmeans")))
    user.wait_until(card.editors["scale"].chooser.isVisible)
    assert not card.note.isVisible()
    user.pick(card.editors["scale"].chooser, "From 0 to 1")
    assert (setup.estimator().impute, setup.estimator().scale) == ("median", "minmax")
    user.pick(algorithms, algorithms.itemText(algorithms.findData("bagging")))
    assert card.note.text() == "Each member scales its rows if it must."


def test_another_table_starts_afresh(user, tab, tmp_path):
    click_header(user, tab, 1)
    filter_by(user, tab, "age > 30")
    (tmp_path / "other.csv").write_text("a,b\n3,x\n1,y\n")
    user.drop(tmp_path / "other.csv")
    user.press("Ctrl+1")
    user.settle()
    assert (numbers(tab), tab.rows.filter.text(), tab.column_card.name.text()) == ([1, 2], "", "a")
