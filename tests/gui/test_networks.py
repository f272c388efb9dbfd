"""Playing with networks in the window."""

import numpy as np
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from mlstudio.gui.explain.networks.network_page import NetworkPage
from mlstudio.gui.explain.networks.trials_page import TrialsPage


def train(user, tile, algorithm="Multilayer perceptron", layers=None):
    user.open_tile(tile)
    user.pick(user.studio.sidebar.algorithm, algorithm)
    user.settle()
    if layers:
        user.type(user.studio.sidebar.form.editors["hidden_layer_sizes"].box, layers)
        user.settle()


def explain(user, kind):
    tabs, tab = user.studio.tabs, user.studio.explain_tab
    index = [tabs.tabText(i) for i in range(tabs.count())].index("Explain")
    user.click(tabs, tabs.tabRect(index).center())
    user.click(tab.buttons[kind])
    user.settle()
    assert tab.page.isVisible()
    return tab.page


def drawn(user, page):
    user.settle()
    return [layer.size for layer in page.diagram.layers]


def test_the_spirals_are_learned_with_no_tuning_and_the_early_stop_is_marked(user):
    train(user, "Spirals")
    tab = user.studio.model_tab
    assert float(tab.score_card.score.text().removesuffix("%")) > 97
    _, validation = tab.curves.loss.lines
    flag = tab.curves.loss.flag
    assert (flag.isVisible(), flag.label.toPlainText()) == (True, "early stop")
    assert flag.value() == validation.xs[np.argmin(validation.ys)] < validation.xs[-1]
    kept = user.studio.trainer.model.learned.epochs
    assert str(user.studio.trainer.frame.moments[flag.value() - 1].note) == f"Epoch {kept}"
    user.pick(user.studio.sidebar.form.editors["early_stopping"].chooser, "Off")
    user.settle()
    assert not flag.isVisible()


def test_the_perceptron_says_that_it_fails_on_xor_and_is_drawn_as_one_unit(user):
    train(user, "XOR", "Perceptron")
    notices = user.studio.model_tab.notices.findChildren(QLabel)
    assert any("cannot separate the two classes" in notice.text() for notice in notices)
    page = explain(user, NetworkPage)
    assert drawn(user, page) == [2, 1]
    assert not page.add_layer.isVisible()


def test_layers_units_and_inputs_are_added_and_removed(user):
    train(user, "Circles", layers="4, 2")
    page, editor = (
        explain(user, NetworkPage),
        user.studio.sidebar.form.editors["hidden_layer_sizes"],
    )
    assert drawn(user, page) == [2, 4, 2, 1]
    user.click(page.diagram.steppers[0][1])
    user.click(page.diagram.steppers[0][1])
    user.click(page.diagram.steppers[1][0])
    user.click(page.add_layer)
    assert drawn(user, page) == [2, 6, 1, 1, 1]
    assert editor.box.text() == "6, 1, 1"
    assert not page.diagram.steppers[1][0].isEnabled()
    for _ in range(3):
        user.click(page.remove_layer)
    user.click(page.derived["squares"])
    assert drawn(user, page) == [4, 1]
    assert page.diagram.layers[0].names == ["x", "y", "x²", "y²"]
    assert (editor.box.text(), page.remove_layer.isEnabled()) == ("None", False)
    assert user.studio.trainer.headline.score > 0.97
    user.type(editor.box, "3, 0")
    assert "whole numbers from 1" in editor.problem.text()


def test_a_picked_unit_is_shown_large_and_follows_the_film(user):
    train(user, "Moons", layers="3 40")
    page = explain(user, NetworkPage)
    diagram, card = page.diagram, page.card
    assert card.title.text() == "class: B"
    user.click(diagram, diagram.tile((1, 2)).center().toPoint())
    user.settle()
    assert card.title.text() == "Unit 1.3"
    x, y, bias = user.studio.trainer.model.learned.layers()[0][2]
    assert dict(card.weights.figures.rows[1:]) == {"x": x, "y": y}
    source, unit = diagram.tile((0, 0)), diagram.tile((1, 2))
    start, end = (
        QPointF(source.right(), source.center().y()),
        QPointF(unit.left(), unit.center().y()),
    )
    assert diagram.describe(start * 0.3 + end * 0.7) == f"x → Unit 1.3: {x:+.3g}"
    user.studio.trainer.seek(0)
    user.settle()
    assert card.weights.figures.rows[0][1] != bias

    for key in (Qt.Key.Key_Right, *[Qt.Key.Key_PageDown] * 4):
        QTest.keyClick(diagram, key)
    user.settle()
    assert card.title.text() == "Unit 2.40"
    first, at = diagram.layers[2].first, diagram.tile((2, 39)).center()
    plain = Qt.MouseButton.NoButton, Qt.KeyboardModifier.NoModifier, Qt.ScrollPhase.NoScrollPhase
    QApplication.sendEvent(diagram, QWheelEvent(at, at, QPoint(), QPoint(0, 120), *plain, False))
    user.settle()
    assert diagram.layers[2].first == first - 3
    QTest.keyClick(diagram, Qt.Key.Key_Escape)
    user.settle()
    assert card.title.text() == "class: B"


def test_restarts_and_annealing_are_compared_and_one_is_adopted(user):
    train(user, "Spirals", layers="5,5")
    page = explain(user, TrialsPage)
    rows = page.table.figures.rows
    assert [len(chart.lines) for chart in page.charts] == [6, 6]
    assert str(rows[7][-1]).startswith(("Better", "Worse"))
    table, own = page.table, user.studio.trainer.model
    user.click(table.viewport(), table.visualRect(table.model().index(2, 0)).center())
    user.settle()
    assert user.studio.viewer.picture.request.model.learned.descents[-1].result == rows[2][2]
    assert user.studio.trainer.model is own
    user.click(page.buttons[1])
    user.settle()
    assert user.studio.sidebar.form.editors["annealing"].box.isChecked()
    shown = user.studio.trainer.frame.moments[-1].metrics["validation loss"]
    assert shown == min(row[2] for row in rows[6:])


def test_a_weight_can_be_tried_without_changing_the_trained_model(user):
    train(user, "Moons", layers="3")
    page = explain(user, NetworkPage)
    table, trained = page.card.weights, user.studio.trainer.model
    before = trained.learned.weights.copy()
    name, weight = table.figures.rows[1]
    user.click(table.viewport(), table.visualRect(table.model().index(1, 0)).center())
    user.slide(page.card.slider, 0.25 if weight > 0 else 0.75)
    user.settle()
    assert table.figures.rows[1][0] == name
    assert (tried := table.figures.rows[1][1]) * weight < 0
    shown = user.studio.viewer.picture.request.model.learned.weights
    assert shown[shown != before].tolist() == [tried]
    np.testing.assert_array_equal(trained.learned.weights, before)
    assert "unchanged" in page.caption.text()
    user.click(page.card.undo)
    user.settle()
    assert table.figures.rows[1][1] == weight
    assert user.studio.viewer.picture.request.model is trained
