"""The Explain pages of linear models, SVMs and naive Bayes, used as a person would."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from sklearn.svm import SVC

from mlstudio.gui.explain.pages import PAGES
from tests.support import mixed_frame


def open_page(user, title, key=None, *settings):
    studio = user.studio
    if key:
        studio.configure(key, list(settings))
    studio.show_page(studio.explain_tab)
    user.settle()
    tab = studio.explain_tab
    user.click(next(c for c in tab.buttons.values() if c.text() == title and c.isVisible()))
    user.settle()
    assert tab.page.isVisible(), tab.message.text()
    return tab.page


def lines(table):
    """The cells on screen, by the first of each line."""
    cells = [line.split("\t") for line in table.as_text().splitlines()[1:]]
    return {line[0]: line[1:] for line in cells}


def click_line(user, table, line):
    user.click(table.viewport(), table.visualRect(table.model().index(line, 0)).center())
    user.settle()


def write(tmp_path, frame):
    frame.write_csv(tmp_path / "table.csv")
    return tmp_path / "table.csv"


def test_coefficients_are_in_original_units_and_add_up_for_a_row(user, reference):
    user.drop(reference / "modelling" / "reordered_columns_train.csv")
    page = open_page(user, "Coefficients", "linear", "solver=gd", "tol=1e-12")
    shown = {name: cells[0] for name, cells in lines(page.table).items()}
    assert shown == {"labour": "40", "parts": "3", "(intercept)": "15"}
    assert page.formula.text().replace("\xa0", " ") == "bill = 15 + 40 × labour + 3 × parts"
    user.type(page.row, "2")
    user.settle()
    assert lines(page.terms)["labour"] == ["6.6", "264"]
    assert lines(page.terms)["Sum"] == ["", "308.1"]


@pytest.mark.parametrize(
    "choice", [("logistic",), ("linear-svm",), ("perceptron",), ("svm", "kernel=linear")]
)
def test_the_sum_of_a_row_is_the_decision_value(user, tmp_path, choice):
    frame = mixed_frame(120).drop("price").filter(pl.col("kind") != "elm")
    user.drop(write(tmp_path, frame))
    page = open_page(user, "Coefficients", *choice)
    gap = frame["length"].is_null().arg_max()
    user.type(page.row, str(gap + 1))
    user.settle()
    trainer = user.studio.trainer
    value = trainer.frame.estimator.with_model(trainer.model).decision_function(frame)[gap]
    assert float(lines(page.terms)["Sum"][1]) == pytest.approx(value, rel=1e-3)
    assert "filled in" in page.outcome.text()
    assert "day (days)" in lines(page.table)


def test_the_largest_residual_leads_to_its_row(user, tmp_path):
    x = np.random.default_rng(0).normal(size=60)
    y = (2 * x + 1 + 30 * (np.arange(60) == 41)).tolist()
    user.drop(write(tmp_path, pl.DataFrame({"x": x, "price": [None, *y[1:]]})))
    user.studio.setup.set_hold_out(True)
    user.settle()
    user.studio.setup.set_hold_out(41 not in user.studio.trainer.stage.test.table_rows)
    page = open_page(user, "Residuals", "linear")
    assert next(iter(lines(page.largest))) == "42"
    click_line(user, page.largest, 0)
    assert np.flatnonzero(user.window.document.selection).tolist() == [41]
    user.pick(page.along, "x")
    user.settle()
    assert page.plot.ring.getData()[0] == pytest.approx([x[41]])


def test_too_large_a_rate_leaves_the_contours_and_is_named(user, reference):
    user.drop(reference / "nist" / "norris.csv")
    page = open_page(user, "Descent", "linear")
    user.click(page.watch)
    user.settle()
    assert "Any rate under 2 is stable" in page.verdict.text()
    head = np.ravel(page.plot.head.getData())
    np.testing.assert_allclose(head, np.mean(page.plot.view.viewRange(), axis=1), rtol=1e-3)

    for _ in range(2):
        user.click(page.double)
        user.settle()
    assert "diverges because the learning rate, 4, is too large" in page.verdict.text()
    assert not page.plot.view.viewRect().contains(*np.ravel(page.plot.head.getData()))
    user.studio.trainer.seek(0)
    user.settle()
    assert np.ravel(page.plot.head.getData()).tolist() == [0, 0]


@pytest.mark.parametrize("choice", [("linear-svm", "loss=hinge"), ("svm", "kernel=linear")])
def test_the_margin_of_the_textbook_example(user, reference, choice):
    user.drop(reference / "textbook" / "lihang_7.1_svm.csv")
    page = open_page(user, "Margin", *choice, "scale=none", "C=1000", "tol=1e-7")
    figures = [figure.text() for figure in page.readouts.figures.values()]
    assert figures == ["2.828", "2 of 3", "0", "0.0000"]
    alpha = "0.25" if choice[0] == "svm" else "–"
    assert {row: cells[1:4] for row, cells in lines(page.table).items()} == {
        row: ["on the edge", "1.000", alpha] for row in ("1", "3")
    }


def test_a_kernel_machines_margin_follows_c(user, tmp_path):
    frame = mixed_frame(150).select("length", "prediction", "kind").drop_nulls()
    user.drop(write(tmp_path, frame.rename({"prediction": "noise"})))
    page = open_page(user, "Effect of C", "svm", "scale=none", "gamma=0.2", "tol=1e-6")
    user.pick(page.sides, page.sides.itemText(2))
    user.settle()
    pair = page.sides.currentText()
    click_line(user, page.table, 6)
    width, n_vectors, *_ = lines(page.table)["10"]
    assert float(width) < float(lines(page.table)["0.1"][0])

    page = open_page(user, "Margin")
    user.pick(page.sides, pair)
    user.settle()
    rows = frame.filter(pl.col("kind").is_in(pair.split(" against ")))
    theirs = SVC(C=10, gamma=0.2, tol=1e-6).fit(rows[:, :2].to_numpy(), rows["kind"])
    values = theirs.decision_function(theirs.support_vectors_) - theirs.intercept_
    assert page.readouts.figures["Margin width"].text() == width
    assert float(width) == pytest.approx(2 / np.sqrt(theirs.dual_coef_[0] @ values), rel=1e-3)
    alphas = sorted(float(cells[3]) for cells in lines(page.table).values())
    assert len(alphas) == int(n_vectors)
    np.testing.assert_allclose(alphas, np.sort(np.abs(theirs.dual_coef_[0])), atol=0.02)


def test_bayes_works_the_textbooks_row_by_hand(user, reference):
    user.drop(reference / "textbook" / "watermelon_3.0.csv")
    page = open_page(user, "One row", "bayes", "alpha=0")
    shown = lines(page.table)
    assert shown["Prior"] == ["8/17 = 0.4706", "9/17 = 0.5294"]
    assert shown["敲声 = 浊响"] == ["6/8 = 0.75", "4/9 = 0.4444"]
    assert shown["密度 = 0.697"] == ["1.959", "1.203"]
    assert shown["Product"] == ["0.05238", "6.858e-5"]
    click_line(user, page.table, 7)
    assert lines(page.derivation)["是"] == ["μ = 0.5737, σ = 0.1292: 1.959"]
    QTest.keyClick(page.row, Qt.Key.Key_Up)
    user.settle()
    assert "色泽 = 乌黑" in lines(page.table)

    page = open_page(user, "Tables and densities", "bayes")
    assert lines(page.priors)["是"] == ["(8 + 1) / (17 + 2 × 1) = 0.4737"]
    assert lines(page.table)["青绿"] == ["4/11 = 0.3636", "4/12 = 0.3333"]
    user.pick(page.feature, "含糖率")
    user.settle()
    assert lines(page.table)["否"] == ["0.1542", "0.1078"]
    assert page.chart.isVisible()


def test_one_of_a_dependent_pair_can_be_dropped(user, tmp_path):
    frame = mixed_frame().select(
        "mass", (pl.col("mass") / 454).alias("<b>lb</b> & oz"), "day", "kind"
    )
    user.drop(write(tmp_path, frame))
    page = open_page(user, "Dependent pairs", "bayes")
    assert lines(page.table)["mass"] == ["<b>lb</b> & oz", "1.00"]
    click_line(user, page.table, 0)
    user.click(page.drop_buttons[1])
    user.settle()
    assert [feature.name for feature in user.studio.trainer.model.features] == ["mass", "day"]
    assert page.verdict.text() == "No pair of features is strongly dependent."


@pytest.mark.parametrize("key", ["linear", "logistic", "bayes", "linear-svm", "svm"])
def test_every_page_works_at_both_ends_of_the_film_on_a_tiny_table(user, tmp_path, key):
    target = [1.5, 2.5, 2.0, 7.1] if key == "linear" else ["a", "b", "b", "c"]
    frame = pl.DataFrame(
        {"x": [1.0, None, 2.5, 2.5], "hue": ["r", "r", "g", None], "target": target}
    )
    user.drop(write(tmp_path, frame))
    user.studio.configure(key, [])
    user.settle()
    trainer = user.studio.trainer
    titles = [k.title for k in PAGES if k.suits(trainer.frame.estimator, trainer.model.learned)]
    assert len(titles) >= 2
    for title in titles:
        for position in (0, trainer.frame.kept[-1]):
            trainer.seek(position)
            open_page(user, title)
