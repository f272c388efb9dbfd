"""The Tune and Compare tabs."""

from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog

from mlstudio.gui.search.scheduler import scheduler_address


def turn_to(user, shortcut, tab):
    user.press(shortcut)
    user.settle()
    assert tab.isVisible()
    return tab


def start(user, tab):
    user.click(tab.run_button)
    user.settle()


def click_row(user, table, row):
    user.click(table.viewport(), table.visualRect(table.model().index(row, 0)).center())
    user.settle()


def column_of(table, column):
    return [line.split("\t")[column] for line in table.as_text().splitlines()[1:]]


def test_a_tuned_setting_is_called_optimistic_wherever_it_is_scored(user):
    user.open_tile("Moons")
    studio = user.studio
    user.pick(studio.sidebar.algorithm, "k nearest neighbours")
    tab = turn_to(user, "Ctrl+5", studio.tune_tab)
    user.type(tab.form.values[0], "1,9,41")
    start(user, tab)
    assert sorted(column_of(tab.table, 1)) == ["1", "41", "9"]
    honest, (best, *_), (found, *_) = tab.score.text(), *(column_of(tab.table, j) for j in (1, 0))
    click_row(user, tab.table, 0)
    assert studio.sidebar.form.editors["n_neighbors"].box.text() == best
    turn_to(user, "Ctrl+4", studio.evaluate_tab)
    assert studio.evaluate_tab.bar.leak.tuned.isVisible()
    card = turn_to(user, "Ctrl+2", studio.model_tab).score_card
    assert card.score.text() == found
    assert card.leak.tuned.isVisible() and card.leak.tuned.text().endswith(f"saw: {honest}.")
    records = studio.history.records
    assert records[-1].optimistic and f"{records[-1].honest_score:.1%}" == honest
    user.type(studio.sidebar.form.editors["n_neighbors"].box, "5")
    user.settle()
    assert not card.leak.isVisible()
    studio.setup.hindsight = ()
    studio.history.load(records)
    studio.history.restore(records[-1])
    user.settle()
    assert card.leak.tuned.isVisible() and honest in card.leak.tuned.text()


def test_a_heat_map_adopts_and_a_search_on_top_of_it_is_flagged(user):
    user.open_tile("Moons")
    user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
    tab = turn_to(user, "Ctrl+5", user.studio.tune_tab)
    user.pick(tab.form.mode, "Sweep two parameters")
    user.type(tab.form.count, "3")
    start(user, tab)
    user.click(tab.map, tab.map.cell(0).center().toPoint())
    QTest.keyClick(tab.map, Qt.Key.Key_Right)
    assert repr(user.studio.setup.estimator()) == "SVC(C=3.16, gamma=0.001)"
    assert not tab.warning.isVisible()
    user.pick(tab.form.mode, "Search at random")
    user.type(tab.form.count, "6")
    start(user, tab)
    assert "began from settings that were tuned" in tab.warning.text()
    assert "Dropped after round 1" in tab.table.as_text()


def test_a_search_can_be_stopped_and_bad_values_are_explained(user):
    user.open_tile("Sine")
    user.pick(user.studio.sidebar.algorithm, "Random forest")
    tab = turn_to(user, "Ctrl+5", user.studio.tune_tab)
    user.type(tab.form.values[0], "many")
    start(user, tab)
    assert tab.message.isVisible() and "not 'many'" in tab.message.text()
    user.type(tab.form.values[0], "0.1..1")
    user.studio.setup.set("n_estimators", 1000)
    user.click(tab.run_button)
    user.wait_until(lambda: tab.result and tab.result.best is not None)
    start(user, tab)
    assert (tab.status.text(), tab.score.text()) == ("Stopped", "–")
    user.click(tab.where)
    dialog = user.window.findChild(QInputDialog)
    dialog.setTextValue(" tcp://127.0.0.1:8786 ")
    dialog.accept()
    assert scheduler_address() == "tcp://127.0.0.1:8786"


def test_try_all_then_the_history_and_two_runs_side_by_side(user):
    user.open_tile("Moons")
    tab = turn_to(user, "Ctrl+6", user.studio.compare_tab)
    start(user, tab)
    table = tab.leaderboard.table
    assert len(names := column_of(table, 0)) > 12 and names[-1] == "Trivial baseline"
    assert column_of(table, 4)[0] == "Best" and column_of(table, 4)[-1].startswith("Worse")
    user.click(table.horizontalHeader().viewport(), QPoint(30, 8))
    assert column_of(table, 0) == sorted(names, key=str.casefold)
    place = column_of(table, 0).index("Logistic regression")
    click_row(user, table, place)
    assert user.studio.model_tab.score_card.score.text() == column_of(table, 1)[place]

    user.click(tab.buttons[1])
    click_row(user, tab.runs.table, 1)
    user.click(tab.runs.pin_button)
    QTest.keyClicks(tab.runs.name, "<b>my tree")
    assert column_of(tab.runs.table, 0) == ["<b>my tree", "Run 2"]
    user.click(tab.runs.restore_button)
    user.settle()
    assert user.studio.sidebar.algorithm.currentText() == "CART"

    user.click(tab.buttons[2])
    user.settle()
    left, right = tab.boundaries.panes
    user.pick(right.chooser, next(o.text for o in tab._drawable_runs() if o.key == "svm"))
    user.settle()
    one, other = left.viewer.picture.request, right.viewer.picture.request
    assert one.scene is other.scene
    assert type(one.model.learned) is not type(other.model.learned)
    QTest.keyClick(left.plot, Qt.Key.Key_Plus)
    assert abs(right.plot.view.viewRect().width() / left.plot.view.viewRect().width() - 1) < 0.05
