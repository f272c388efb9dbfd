"""What a newcomer does, from opening a table to exporting a model."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QColor, QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QLabel, QToolTip

import mlstudio
from mlstudio.gui.theme import DARK, LIGHT, theme
from tests.support import mixed_frame, onnx_outputs


def percent(label):
    return float(label.text().removesuffix("%"))


def on_screen(user, x, y):
    plot = user.studio.model_tab.plot
    return plot.mapFromScene(plot.view.mapViewToScene(QPointF(x, y)))


def picture(user):
    return user.studio.model_tab.plot.grab().toImage()


@pytest.mark.parametrize(
    ("name", "target", "least", "baseline"),
    [("penguins.csv", "species", 92, "44.2%"), ("titanic.csv", "Survived", 78, "61.6%")],
)
def test_a_dropped_file_is_trained_on_without_a_click(
    user, reference, name, target, least, baseline
):
    user.drop(reference / "real" / name)
    studio = user.studio
    assert studio.isVisible()
    assert studio.sidebar.target.currentText() == target
    assert percent(studio.model_tab.score_card.score) > least
    assert studio.model_tab.score_card.baseline.text() == f"Always the largest class: {baseline}"
    assert studio.model_tab.score_card.method.text() == "5-fold cross-validation"
    assert studio.model_tab.caption.text().startswith("A slice")
    assert studio.transport.note.text().startswith("Trained in")
    assert all(len(line.xs) > 3 for line in studio.model_tab.curves.score.lines)
    assert ("Left out 'PassengerId': an identifier." in studio.model_tab.notices.texts) == (
        target == "Survived"
    )


def test_every_tile_of_the_start_page_gives_a_scored_model(user):
    for title in [tile.accessibleName() for tile in user.window.start_page.tiles][:-1]:
        user.open_tile(title)
        assert user.studio.model_tab.score_card.score.text() != "–", title
        assert user.studio.viewer.picture.request.model is user.studio.trainer.model
        user.press("Ctrl+N")
    assert not user.window.banner.isVisible()


@pytest.mark.parametrize(
    ("title", "parameter", "share"),
    [
        ("k-means", "n_clusters", 0.6),
        ("CART", "max_depth", 0),
        ("Kernel SVM", "C", 0.1),
        ("Linear SVM", "C", 0),
    ],
)
def test_the_picture_and_the_curve_follow_a_slider(user, title, parameter, share):
    user.open_tile("Moons")
    studio = user.studio
    user.pick(studio.sidebar.algorithm, title)
    user.settle()
    editor, loss = studio.sidebar.form.editors[parameter], studio.model_tab.curves.loss
    before, text, last_loss = picture(user), editor.box.text(), loss.lines[0].ys[-1]

    user.slide(editor.slider, share)
    user.settle()
    assert editor.box.text() != text
    assert getattr(studio.trainer.frame.estimator, parameter) == float(editor.box.text())
    assert picture(user) != before
    assert loss.lines[0].ys[-1] != last_loss

    user.click(editor.reset_button)
    user.settle()
    assert editor.box.text() == text
    assert picture(user) == before


def test_the_model_on_screen_is_the_one_that_fit_makes_and_that_is_exported(user, tmp_path):
    frame = mixed_frame().drop("price")
    frame.write_csv(tmp_path / "trees.csv")
    user.drop(tmp_path / "trees.csv")
    user.pick(user.studio.sidebar.target, "kind")
    user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
    user.type(user.studio.sidebar.form.editors["C"].box, "4")
    user.settle()

    user.press("Ctrl+Shift+M")
    user.choose_file(tmp_path / "saved")
    assert (
        user.window.banner.text.text()
        == "Saved saved.mls. The model contains some of the training rows."
    )
    user.studio.export_menu.actions()[1].trigger()
    user.choose_file(tmp_path / "graph.onnx")

    expected = mlstudio.SVC(C=4).fit(mlstudio.read_table(tmp_path / "trees.csv"), "kind")
    saved = mlstudio.load(tmp_path / "saved.mls")
    np.testing.assert_array_equal(saved.predict_proba(frame), expected.predict_proba(frame))
    assert onnx_outputs(expected, frame, tmp_path)[0].tolist() == expected.predict(frame).tolist()
    assert (tmp_path / "graph.onnx").read_bytes() == (tmp_path / "model.onnx").read_bytes()


def test_a_number_out_of_range_gets_one_sentence_and_changes_nothing(user):
    user.open_tile("Shoppers")
    editor, model = user.studio.sidebar.form.editors["n_clusters"], user.studio.trainer.model
    user.type(editor.box, "0")
    assert editor.problem.isVisible()
    assert editor.problem.text() == "n_clusters must be a whole number of at least 1, not 0."
    assert user.studio.trainer.model is model
    user.type(editor.box, "5")
    user.settle()
    assert not editor.problem.isVisible()
    assert user.studio.model_tab.legend.accessibleName().startswith("5 clusters")


def test_an_unreadable_file_gets_one_sentence_and_the_open_table_stays(user, tmp_path):
    user.open_tile("Iris")
    (tmp_path / "broken.csv").write_text("a,b\n1,2\n3,4\n5,6,7\n8,9\n")
    user.drop(tmp_path / "broken.csv")
    assert user.window.banner.isVisible()
    assert "line 4" in user.window.banner.text.text()
    assert user.window.windowTitle() == "Iris – mlstudio"
    assert user.studio.export_button.isEnabled()


def test_a_target_with_one_class_gets_one_sentence(user, tmp_path):
    pl.DataFrame({"a": [1.5, 3, 2, 7], "b": [2.5, 1, 4, 4], "site": ["x"] * 4}).write_csv(
        tmp_path / "t.csv"
    )
    user.drop(tmp_path / "t.csv")
    user.pick(user.studio.sidebar.target, "site")
    user.settle()
    message = user.studio.model_tab.message
    assert message.isVisible()
    assert (
        message.text.text()
        == "The target 'site' has only one class, 'x', so there is nothing to learn."
    )
    assert not user.studio.export_button.isEnabled()
    user.press("Ctrl+Z")
    user.settle()
    assert not message.isVisible()
    assert user.studio.export_button.isEnabled()


def test_one_click_turns_a_target_into_classes_and_greys_out_what_does_not_suit(user, reference):
    user.drop(reference / "real" / "winequality-white.csv")
    sidebar, card = user.studio.sidebar, user.studio.model_tab.score_card
    svm = sidebar.algorithm.model().index(sidebar.algorithm.findText("Kernel SVM"))
    assert card.title.text() == "HELD-OUT R²"
    assert not svm.flags() & Qt.ItemFlag.ItemIsEnabled
    assert "predicts classes, and the target holds numbers" in svm.data(Qt.ItemDataRole.ToolTipRole)
    user.click(sidebar.problems["classification"])
    user.settle()
    assert card.title.text() == "HELD-OUT ACCURACY"
    assert svm.flags() & Qt.ItemFlag.ItemIsEnabled


def test_unticking_a_feature_retrains_without_it(user):
    user.open_tile("Iris")
    sidebar = user.studio.sidebar
    user.click(sidebar.features)
    boxes = sidebar.feature_popup.list
    user.click(boxes.viewport(), boxes.visualRect(boxes.model().index(3)).center())
    sidebar.feature_popup.close()
    user.settle()
    assert sidebar.features.text() == "3 of 4…"
    assert [f.name for f in user.studio.trainer.model.features] == [
        "sepal length",
        "sepal width",
        "petal length",
    ]


def test_the_plane_can_be_another_pair_or_the_components(user):
    user.open_tile("Penguins")
    tab = user.studio.model_tab
    user.pick(tab.plane_bar.x_axis, "sex")
    user.settle()
    assert tab.plot.x_axis.labelText == "sex"
    assert tab.plot.x_axis.tickStrings([0, 1], 1, 1) == ["male", "female"]
    user.pick(tab.plane_bar.kind, "Components")
    user.settle()
    assert tab.plot.x_axis.labelText == "Component 1 (69% of the variance)"
    assert "principal components" in tab.caption.text()


def test_hovering_shows_a_row_and_clicking_slices_through_it(user):
    user.open_tile("Wine")
    scene, tab = user.studio.viewer.scene, user.studio.model_tab
    row = int(scene.xs.argmax())
    place = on_screen(user, scene.xs[row], scene.ys[row])
    QTest.mouseMove(tab.plot.viewport(), place)
    assert f"Row {row + 1}" in QToolTip.text()
    assert "predicted" in QToolTip.text()
    user.click(tab.plot.viewport(), place)
    user.settle()
    assert np.flatnonzero(user.window.document.selection).tolist() == [row]
    assert f"held at row {row + 1}" in tab.caption.text()
    QTest.keyClick(tab.plot, Qt.Key.Key_Escape)
    user.settle()
    assert "median or mode" in tab.caption.text()


def test_zooming_draws_the_model_again(user):
    user.open_tile("Iris")
    plot, wide = user.studio.model_tab.plot, user.studio.viewer.picture.request.view
    QTest.keyClick(plot, Qt.Key.Key_Plus)
    user.settle()
    near = user.studio.viewer.picture.request.view
    assert near.right - near.left == pytest.approx(0.8 * (wide.right - wide.left))
    user.click(user.studio.model_tab.fit_button)
    user.settle()
    assert user.studio.viewer.picture.request.view.left == pytest.approx(wide.left)


def test_test_rows_can_be_held_out_and_shown(user):
    user.open_tile("Moons")
    box = user.studio.sidebar.hold_out
    user.click(box, box.rect().topLeft() + QPointF(8, 8).toPoint())
    user.settle()
    assert user.studio.model_tab.score_card.method.text() == "On the 60 test rows"
    assert "test row" in user.studio.model_tab.legend.accessibleName()
    assert len(user.studio.trainer.frame.data) == 240


def test_pruning_can_be_judged_on_a_file_of_validation_rows(user, reference):
    user.drop(reference / "textbook" / "watermelon_2.0_train.csv")
    form = user.studio.sidebar.form
    assert not form.validation.isVisible()
    pruning = form.editors["pruning"]
    user.pick(pruning.chooser, pruning.parameter.words["reduced-error"])
    user.pick(form.validation, "From a file…")
    user.choose_file(reference / "textbook" / "watermelon_2.0_validation.csv")
    assert form.validation.currentText() == "watermelon_2.0_validation.csv"
    assert len(user.studio.trainer.frame.data.validation) == 7


def test_pasted_cells_open_and_their_text_stays_text(user):
    cells = "".join(f"{i % 7}.5\t{i % 3}.25\t<i>{i % 2}</i> & co\n" for i in range(40))
    QGuiApplication.clipboard().setText("<b>x</b>\ty\t<u>class</u>\n" + cells)
    user.click(user.window.start_page.paste_button)
    user.settle()
    tab = user.studio.model_tab
    assert tab.plot.x_axis.label.toPlainText().strip() == "<b>x</b>"
    assert "<i>0</i> & co" in tab.legend.accessibleName()
    scene = user.studio.viewer.scene
    QTest.mouseMove(tab.plot.viewport(), on_screen(user, scene.xs[0], scene.ys[0]))
    assert "&lt;u&gt;class&lt;/u&gt;" in QToolTip.text()
    shown = [label for label in user.studio.findChildren(QLabel) if not label.isWindow()]
    assert all(label.textFormat() == Qt.TextFormat.PlainText for label in shown if label.text())


def test_a_run_chip_goes_back_to_that_algorithm_and_its_settings(user):
    user.open_tile("Moons")
    sidebar = user.studio.sidebar
    user.type(sidebar.form.editors["max_depth"].box, "2")
    user.settle()
    score = user.studio.model_tab.score_card.score.text()
    user.pick(sidebar.algorithm, "Kernel SVM")
    user.settle()
    assert user.studio.runs.chips["cart"].text() == f"CART  {score}"
    user.click(user.studio.runs.chips["cart"])
    user.settle()
    assert sidebar.form.editors["max_depth"].box.text() == "2"
    assert user.studio.model_tab.score_card.score.text() == score


def test_the_picture_follows_the_theme(user):
    user.open_tile("Sine")
    for mode, colours in (("dark", DARK), ("light", LIGHT)):
        theme().set_mode(mode)
        user.settle()
        assert picture(user).pixelColor(on_screen(user, 0, -5.5)) == QColor(colours.card)


def test_a_file_that_was_opened_is_offered_again(user, tmp_path):
    mixed_frame(40).write_csv(tmp_path / "mine & yours.csv")
    user.drop(tmp_path / "mine & yours.csv")
    user.press("Ctrl+N")
    buttons = user.window.start_page.findChildren(type(user.window.start_page.open_button))
    assert "mine && yours.csv" in [button.text() for button in buttons]
