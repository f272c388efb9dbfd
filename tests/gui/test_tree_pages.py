"""A student checks homework on trees and ensembles against the Explain tab."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, QPointF, Qt
from PySide6.QtGui import QGuiApplication, QWheelEvent
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from mlstudio.workflow.explain.tree_diagram import READABLE
from mlstudio.workflow.picture import marks
from tests.gui.user import LEFT, PLAIN
from tests.trees import BOOK_ORDER, book_table

Key = Qt.Key


def rest(user):
    """Wait for the work, and for the tree to stop moving."""
    user.settle()
    page = user.studio.explain_tab.page
    if hasattr(page, "view"):
        user.wait_until(lambda: not page.view.is_moving)
        user.settle()
    return page


def turn_to(user, title):
    chips = user.studio.explain_tab.buttons.values()
    user.click(next(chip for chip in chips if chip.text() == title and chip.isVisible()))
    return rest(user)


def explain(user, path, key, *settings, page="Tree"):
    user.drop(path)
    user.studio.configure(key, list(settings))
    user.press("Ctrl+3")
    user.settle()
    return turn_to(user, page)


def shown(table):
    """The cells on screen, as a dict for each line."""
    model = table.model()
    titles = [model.headerData(j, Qt.Orientation.Horizontal) for j in range(model.columnCount())]
    return [
        {title: model.index(i, j).data() for j, title in enumerate(titles)}
        for i in range(model.rowCount())
    ]


def column_of(table, title):
    return {next(iter(line.values())): line[title] for line in shown(table)}


def printed(values):
    return {name: f"{value:.3f}" for name, value in values.items()}


def drawn(view, place=0):
    """The tree on screen without its faded nodes, as the reference answers write one down."""
    diagram = view.diagram
    if (face := diagram.faces[place]).answers:
        return face.title
    return {face.title: {diagram.faces[c].branch: drawn(view, c) for c in diagram.children[place]}}


def place_of(view, *branches):
    place, diagram = 0, view.diagram
    for branch in branches:
        (place,) = (c for c in diagram.children[place] if diagram.faces[c].branch == branch)
    return place


def click_node(user, view, *branches):
    user.click(view, view.box_of(place_of(view, *branches)).center().toPoint())
    rest(user)


def keys(user, widget, *pressed):
    for key in pressed:
        QTest.keyClick(widget, key)
        rest(user)


def bright_rows(user):
    """As the table numbers them."""
    return (np.flatnonzero(user.studio.viewer.picture.verdict.marks != marks.FADED) + 1).tolist()


def is_in_view(view):
    boxes = (view.box_of(place).toRect() for place in range(len(view.diagram)))
    return all(map(view.rect().contains, boxes))


def test_the_watermelon_tree_and_its_gains(user, reference, answers):
    page = explain(user, reference / "textbook" / "watermelon_2.0.csv", "id3")
    view, working = page.view, page.working
    assert drawn(view) == answers["watermelon2.id3_tree"]
    assert is_in_view(view)
    assert working.heading.text() == "17 rows · Entropy 0.998"
    assert column_of(working.tables[0], "Gain") == printed(answers["watermelon2.gain"])
    assert column_of(working.tables[0], "Ratio") == printed(answers["watermelon2.gain_ratio"])

    click_node(user, view, "清晰")
    assert page.footer.text() == "纹理 = 清晰"
    assert working.summary.text() == "是: 7, 否: 2"
    gains = answers["watermelon2.gain_in_clear_texture"]
    assert column_of(working.tables[0], "Gain") == printed(gains)
    assert "ties with '脐部', '触感'" in working.remarks.text()
    assert bright_rows(user) == [1, 2, 3, 4, 5, 6, 8, 10, 15]

    user.click(view, QPoint(3, 3))
    rest(user)
    assert len(bright_rows(user)) == 17
    user.pick(working.feature, "色泽")
    rest(user)
    entropies = {"青绿": "1.000", "乌黑": "0.918", "浅白": "0.722"}
    assert column_of(working.tables[0], "Entropy") == entropies


def test_a_region_is_painted_although_the_usual_slice_misses_it(user, reference):
    page = explain(user, reference / "textbook" / "watermelon_2.0.csv", "id3")
    click_node(user, page.view, "清晰", "稍蜷", "乌黑")
    assert bright_rows(user) == [8, 15]
    image = user.studio.viewer.picture.image
    tinted = (image[..., :3] != user.studio.viewer.picture.request.paints.paper).any(axis=2)
    assert tinted.mean() > 0.1


def test_thresholds_and_missing_values(user, reference, answers):
    page = explain(user, reference / "textbook" / "watermelon_3.0.csv", "id3")
    gains = column_of(page.working.tables[0], "Gain")
    assert (gains["密度 ≤ 0.3815"], gains["含糖率 ≤ 0.126"]) == ("0.262", "0.349")
    user.pick(page.working.feature, "密度")
    rest(user)
    assert len(shown(page.working.tables[1])) == 16

    page = explain(user, reference / "textbook" / "watermelon_2.0_alpha.csv", "id3")
    assert column_of(page.working.tables[0], "Gain") == printed(answers["missing.gain"])
    assert page.view.diagram.faces[place_of(page.view, "清晰")].detail == "7.933 rows"
    user.type(page.row_box, "8")
    rest(user)
    shares = column_of(page.working.tables[0], "Share")
    assert [shares[f"纹理 = {x}"] for x in ("清晰", "稍糊", "模糊")] == ["46.7%", "33.3%", "20.0%"]


def test_gain_ratios_and_gini_indices(user, reference, answers):
    page = explain(user, reference / "textbook" / "weather_nominal.csv", "c45")
    assert column_of(page.working.tables[0], "Ratio") == printed(answers["weather.gain_ratio"])
    assert "'outlook' has the highest gain ratio" in page.working.remarks.text()

    page = explain(user, reference / "textbook" / "lihang_5.1_loan.csv", "cart")
    assert shown(page.working.tables[0])[0]["Gini index"] == "0.267"
    user.pick(page.working.feature, "信贷情况")
    rest(user)
    cuts = column_of(page.working.tables[1], "Gini index")
    expected = printed(answers["loan.gini_one_vs_rest"])
    assert len(cuts) == 3
    assert all(expected["信贷情况" + cut.replace(" ", "")] == gini for cut, gini in cuts.items())


@pytest.mark.parametrize(
    ("pruning", "answer", "outcome"),
    [("Pre-pruning", "pre", "Not split."), ("Reduced error", "post", "Pruned.")],
)
def test_pruning_against_a_validation_table(
    user, reference, answers, tmp_path, pruning, answer, outcome
):
    book_table(reference, "watermelon_2.0_train")[BOOK_ORDER].write_csv(tmp_path / "train.csv")
    page = explain(user, tmp_path / "train.csv", "id3")
    form, view = user.studio.sidebar.form, page.view
    assert drawn(view) == answers["pruning.unpruned"]["tree"]
    user.pick(form.editors["pruning"].chooser, pruning)
    rest(user)
    user.pick(form.validation, "From a file…")
    user.choose_file(reference / "textbook" / "watermelon_2.0_validation.csv")
    rest(user)
    assert drawn(view) == answers[f"pruning.{answer}"]["tree"]
    assert view.pose.opacity[place_of(view, "凹陷", "浅白")] < 0.5
    click_node(user, view, "凹陷")
    assert page.working.remarks.text().startswith(
        f"{outcome} Errors on the validation rows: 1 as a leaf, against 2 with its branches."
    )
    user.click(page.pruned, QPoint(6, page.pruned.height() // 2))
    rest(user)
    assert drawn(view) == answers[f"pruning.{answer}"]["tree"]
    assert (view.pose.opacity == 1).all()
    assert page.footer.text() == "脐部 = 凹陷"


def test_branches_fade_as_the_pruning_slider_moves(user, reference):
    page = explain(user, reference / "weka" / "iris.arff", "cart", "ccp_alpha=0.0001")
    nodes = page.view.diagram.ways
    assert (page.view.pose.opacity == 1).all()
    user.slide(user.studio.sidebar.form.editors["ccp_alpha"].slider, 0.97)
    rest(user)
    assert page.summary.text() == "3 leaves, depth 2, pruned from 9"
    assert page.view.diagram.ways == nodes
    assert (page.view.pose.opacity == 1).sum() == 5


def test_the_tree_grows_with_the_film_and_the_pick_comes_back(user, reference):
    page = explain(user, reference / "textbook" / "watermelon_2.0.csv", "id3")
    click_node(user, page.view, "清晰", "稍蜷")
    user.studio.trainer.seek(0)
    rest(user)
    assert "Not split so far" in page.working.remarks.text()
    sizes = [len(page.view.diagram)]
    for _ in range(5):
        user.studio.trainer.step()
        sizes.append(len(rest(user).view.diagram))
    assert sizes == [1, 4, 7, 9, 12, 14]
    assert page.footer.text() == "纹理 = 清晰, 根蒂 = 稍蜷"


def test_a_large_tree_opens_folded_and_can_be_walked(user, tmp_path):
    rng = np.random.default_rng(0)
    frame = pl.DataFrame(rng.random((2500, 2)), ["a", "b"]).with_columns(y=rng.random(2500))
    frame.write_csv(tmp_path / "noise.csv")
    page = explain(user, tmp_path / "noise.csv", "cart", "pruning=none")
    view = page.view
    assert page.summary.text().startswith("2,500 leaves")
    assert is_in_view(view)
    assert view.pose.camera.zoom >= READABLE - 1e-6
    opened = len(view.diagram)

    keys(user, view, Key.Key_Home, Key.Key_Return)
    assert len(view.diagram) == 1
    keys(user, view, Key.Key_Down)
    assert (len(view.diagram), view.current) == (opened, 1)
    keys(user, view, Key.Key_Right)
    assert " > " in page.footer.text()
    assert view.accessibleDescription().startswith(page.footer.text())
    place = next(p for p in range(opened) if view.diagram.is_folded(p))
    way = view.diagram.ways[place]
    QTest.mouseDClick(view, LEFT, PLAIN, view.box_of(place).center().toPoint())
    rest(user)
    assert len(view.diagram) == opened + 2
    for child in view.diagram.children[view.diagram.places[way]]:
        assert view.rect().contains(view.box_of(child).toRect())

    user.click(page.buttons["unfold"])
    rest(user)
    assert len(view.diagram) == 4999
    assert is_in_view(view)
    last = view.box_of(4998).center()
    turn = QPoint(), QPoint(0, 120), Qt.MouseButton.NoButton, PLAIN, Qt.ScrollPhase.NoScrollPhase
    while view.pose.camera.zoom < 1:
        QApplication.sendEvent(view, QWheelEvent(last, QPointF(), *turn, False))
    assert (view.box_of(4998).center() - last).manhattanLength() < 1
    view.repaint()
    assert 0 < view.n_painted < 80
    user.drag(view, [QPoint(200, 200), QPoint(230, 160), QPoint(240, 150)])
    assert (view.box_of(4998).center() - last).toPoint() == QPoint(40, -50)
    user.click(page.buttons["fold"])
    assert len(rest(user).view.diagram) == opened


def test_a_rows_path_and_the_rules(user, reference):
    page = explain(user, reference / "textbook" / "weather_nominal.csv", "id3")
    user.type(page.row_box, "6")
    rest(user)
    assert np.flatnonzero(user.window.document.selection).tolist() == [5]
    assert page.working.heading.text() == "Row 6 → no"
    tests = [line["Test"].lower() for line in shown(page.working.tables[0])]
    assert tests == ["outlook = rainy", "windy = true → no"]
    user.studio.viewer.select(np.array([2]))
    rest(user)
    assert (page.row_box.value(), page.working.heading.text()) == (3, "Row 3 → yes")

    page = turn_to(user, "Rules")
    assert page.list.model().rowCount() == 5
    user.type(page.search, "SUNNY, play=no")
    rest(user)
    assert page.count.text() == "1 match among 5 rules."
    user.click(page.list.viewport(), QPoint(60, 10))
    rest(user)
    assert bright_rows(user) == [1, 2, 8]
    user.click(page.copy_button)
    rest(user)
    rule = "if outlook = sunny and humidity = high then play = no\n"
    assert QGuiApplication.clipboard().text() == rule


def test_error_by_size_and_importances(user, reference):
    page = explain(user, reference / "real" / "titanic.csv", "cart", page="Error by size")
    sizes = shown(page.table)
    errors = {k: [float(size[k][:-1]) for size in sizes] for k in ("Training", "Held out")}
    assert errors["Training"][-1] < 5 < min(errors["Held out"]) < errors["Held out"][-1]
    user.click(page.table.viewport(), QPoint(20, page.table.rowViewportPosition(1) + 5))
    rest(user)
    assert user.studio.viewer.picture.request.model.learned.summary()["leaves"] == 2
    user.click(page.adopt)
    rest(user)
    assert page.remark.text().startswith("Your settings give 2 leaves")
    assert shown(turn_to(user, "Importances").table)[0] == {
        "Feature": "Sex",
        "Importance": "100.0%",
    }


def test_adaboosts_rounds_and_weights(user, reference, answers):
    path = reference / "textbook" / "lihang_8.1_adaboost.csv"
    page = explain(user, path, "adaboost", "n_estimators=3", "criterion=error", page="Members")
    for line, book in zip(shown(page.table), answers["adaboost.rounds"], strict=True):
        assert line["First test"].startswith(f"x ≤ {book['threshold']} → {book['label_below']},")
        assert (line["Error"], line["Vote"]) == (f"{book['error']:.4f}", f"{book['alpha']:.4f}")
        assert line["Error so far"] == f"{book['training_errors'] / 10:.1%}"
    for weights in answers["adaboost.weights_after_round"]:
        assert [line["After"] for line in shown(page.rows)] == [f"{w:.4f}" for w in weights]
        keys(user, page.table, Key.Key_Down)
    assert page.heading.text() == "Round 3 · error 0.1818 · vote 0.7520"
    assert drawn(turn_to(user, "Tree").view) == {"x": {"≤ 5.5": "-1", "> 5.5": "1"}}


def test_any_member_of_a_forest(user, reference):
    page = explain(
        user, reference / "weka" / "iris.arff", "forest", "n_estimators=8", page="Members"
    )
    forest, viewer = user.studio.trainer.model.learned, user.studio.viewer
    assert page.chart.lines[0].ys[-1] == pytest.approx(1 - forest.out_of_bag)
    keys(user, page.chart.plot, Key.Key_Right, Key.Key_Right)
    assert viewer.picture.request.model.learned is forest.members[2]
    draws = [int(line["Draws"]) for line in shown(page.rows)]
    assert sum(draws) == 150
    assert bright_rows(user) == (np.flatnonzero(draws) + 1).tolist()

    page = turn_to(user, "Tree")
    user.click(page.member.next)
    rest(user)
    assert page.member.box.text() == "Member 4 of 8"
    assert page.summary.text().startswith(f"{forest.members[3].summary()['leaves']} leaves")
    assert "the few features drawn here" in page.working.remarks.text()
    user.studio.trainer.seek(5)
    assert rest(user).member.box.text() == "Member 6 of 6"


def test_a_forest_without_its_out_of_bag_score(user, reference):
    settings = "n_estimators=4", "oob_score=false"
    page = explain(user, reference / "weka" / "iris.arff", "forest", *settings, page="Members")
    assert [line["Error so far"] for line in shown(page.table)] == ["–"] * 4


def test_schapires_subsets(user, reference):
    page = explain(user, reference / "weka" / "diabetes.arff", "schapire", page="Members")
    first, second, _ = user.studio.trainer.model.learned.members
    data = user.studio.trainer.frame.data
    keys(user, page.table, Key.Key_Down)
    subset = bright_rows(user)
    assert [int(line["Row"]) for line in shown(page.rows)] == subset
    rows = np.array(subset) - 1
    assert np.mean(first.predict(data.X[rows]) == data.y[rows]) == 0.5
    keys(user, page.table, Key.Key_Down)
    disputed = np.flatnonzero(first.predict(data.X) != second.predict(data.X))
    assert bright_rows(user) == (disputed + 1).tolist()

    user.press("Ctrl+2")
    user.studio.trainer.seek(1)
    user.settle()
    assert bright_rows(user) == subset
