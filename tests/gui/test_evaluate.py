"""The Evaluate tab, by clicks and keys."""

import threading

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from mlstudio.core.tasks import checkpoint
from mlstudio.gui.theme import theme
from mlstudio.workflow.evaluate import evaluation


@pytest.fixture
def opened(user, reference):
    def open_tab(name):
        user.drop(reference / name)
        user.press("Ctrl+4")
        user.settle()
        return user.studio.evaluate_tab

    return open_tab


def turn_to(user, tab, title):
    user.click(next(chip for chip in tab.buttons.values() if chip.text() == title))
    user.settle()
    assert tab.view.isVisible(), tab.view_message.text()
    return tab.view


def scores(tab):
    assert tab.card.isVisible(), tab.message.text()
    return {str(row[0]): row[1:] for row in tab.card.table.figures.rows}


def test_the_default_is_the_headline_and_a_cell_selects_its_rows(user, opened):
    tab = opened("real/titanic.csv")
    headline = user.studio.trainer.headline
    assert scores(tab)["Accuracy"][::2] == (f"{headline.score:.1%}", f"{headline.baseline:.1%}")
    matrix = tab.view.matrix
    cell = matrix.model().index(1, 0)
    user.click(matrix.viewport(), matrix.visualRect(cell).center())
    document = user.window.document
    assert document.selection.sum() == int(cell.data()) == len(tab.view.rows.figures.rows)
    assert set(document.table.target.values.filter(document.selection)) == {1}
    QTest.keyClick(matrix, Qt.Key.Key_Up)
    assert set(document.table.target.values.filter(document.selection)) == {0}
    user.click(tab.view.show_rows)
    user.settle()
    assert user.studio.data_tab.rows.selected_only.isChecked()
    assert user.studio.data_tab.isVisible()


def test_every_view_of_classes_in_both_themes(user, opened):
    tab = opened("real/penguins.csv")
    for title in ("ROC", "PR", "Calibration"):
        assert len(turn_to(user, tab, title).table.figures.rows) == 3
    user.pick(tab.card.positive, "Gentoo")
    [(name, n_rows, area)] = turn_to(user, tab, "ROC").table.figures.rows
    assert (name, n_rows, f"{area:.3f}") == ("Gentoo", 124, scores(tab)["AUC"][0])
    assert len(turn_to(user, tab, "Importance").table.figures.rows) == 7
    curve = turn_to(user, tab, "Learning curve")
    assert f"{curve.chart.lines[1].ys[-1]:.1%}" == scores(tab)["Accuracy"][0]
    user.pick(curve.chooser, "Recall")
    user.settle()
    assert f"{curve.chart.lines[1].ys[-1]:.1%}" == scores(tab)["Recall"][0]
    user.pick(tab.bar.method, "Stratified folds")
    user.type(tab.bar.folds, "10")
    user.settle()
    assert len(turn_to(user, tab, "Folds").table.figures.rows) == 10
    for mode in ("dark", "system"):
        theme().set_mode(mode)
    chips = [chip for chip in tab.buttons.values() if chip.isVisible()]
    assert [chip.text() for chip in chips if chip.width() < chip.sizeHint().width()] == []


def test_residuals_select_their_row(user, opened):
    tab = opened("modelling/collinear_columns.csv")
    assert list(scores(tab)) == ["R²", "RMSE", "MAE"]
    table = turn_to(user, tab, "Residuals").largest
    user.click(table.viewport(), table.visualRect(table.model().index(0, 0)).center())
    number, true, *_ = table.figures.rows[0]
    document = user.window.document
    assert np.flatnonzero(document.selection).tolist() == [number - 1]
    assert document.table.target.values[number - 1] == true


def test_a_group_column_is_no_feature(user, opened):
    tab = opened("real/penguins.csv")
    user.pick(tab.bar.method, "Folds by group")
    user.settle()
    assert "Choose the column" in tab.message.text()
    assert tab.bar.column.findText("species") == -1
    user.pick(tab.bar.column, "island")
    user.settle()
    assert tab.card.method.text() == "3 folds that keep each 'island' whole"
    assert "do not use 'island' as a feature" in tab.card.notes[0]
    assert "island" not in [row[0] for row in turn_to(user, tab, "Importance").table.figures.rows]
    user.click(tab.bar.ignore)
    user.settle()
    assert "island" not in [feature.name for feature in user.studio.trainer.model.features]


def test_the_labels_of_a_test_file_are_mapped(user, opened, reference):
    tab = opened("real/adult-train.csv")
    user.pick(tab.bar.method, "A test file")
    user.click(tab.bar.file)
    user.choose_file(reference / "real" / "adult-test.csv")
    assert "'<=50K.', '>50K.' do not match" in tab.message.text()
    assert not tab.card.isVisible()
    user.pick(tab.bar.mapping.choosers["<=50K."], "<=50K")
    user.settle()
    assert "3,846 rows are not scored" in tab.card.notes[0]
    user.click(tab.bar.mapping.suggest)
    user.settle()
    assert tab.card.method.text() == "On 16,281 rows of the test file"
    assert float(scores(tab)["Accuracy"][0][:-1]) > 80
    QTest.keyClick(tab.view.matrix, Qt.Key.Key_Down)
    assert tab.view.rows.isVisible()
    assert user.window.document.selection is None


def test_clusters_are_not_scored_as_classes(user, opened):
    tab = opened("real/penguins.csv")
    user.studio.setup.choose("kmeans")
    user.settle()
    assert tab.message.isVisible()
    assert "no right answers" in tab.message.text()


def test_folds_show_as_they_come_and_stop_with_the_button_or_the_tab(user, opened, monkeypatch):
    tab, fit, calls = opened("real/penguins.csv"), evaluation.fit_fold, []

    def only_the_first_ends(estimator, data, split):
        calls.append(split)
        while split[1][0] != first_row:
            checkpoint()
            threading.Event().wait(0.002)
        return fit(estimator, data, split)

    first_row = tab.evaluation.plan.splits[0][1][0]
    monkeypatch.setattr(evaluation, "fit_fold", only_the_first_ends)
    user.click(tab.run_button)
    user.wait_until(lambda: tab.card.method.text().endswith("1 fold so far"))
    assert tab.run_button.text() == "Stop"
    user.click(tab.run_button)
    user.settle()
    assert (tab.status.text(), tab.run_button.text()) == ("Stopped", "Evaluate")
    user.click(tab.run_button)
    user.press("Ctrl+2")
    user.settle()
    calls.clear()
    user.studio.setup.choose("knn")
    user.settle()
    assert calls == []
    monkeypatch.undo()
    user.press("Ctrl+4")
    user.settle()
    assert tab.card.title.text() == "k nearest neighbours"
    assert tab.card.method.text() == "5-fold cross-validation"
