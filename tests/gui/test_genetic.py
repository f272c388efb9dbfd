"""The genetic search and LVQ in the window."""

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mlstudio.workflow.picture.colours import class_colour

SIGNALS = {"<b>x</b>", "甲 & 乙"}


def choose(user, title):
    user.pick(user.studio.sidebar.algorithm, title)
    user.settle()


def show(user, page):
    tabs = user.studio.tabs
    index = next(i for i in range(tabs.count()) if tabs.tabText(i) == page)
    user.click(tabs, tabs.tabRect(index).center())
    user.settle()
    return user.studio.explain_tab.page


def features(user):
    return {column.name for column in user.window.document.table.features}


@pytest.fixture
def search(user, tmp_path):
    X = np.random.default_rng(0).normal(size=(150, 12)).round(3)
    names = [*sorted(SIGNALS), *(f"noise {j}" for j in range(10))]
    label = pl.Series(np.where(X[:, 0] + X[:, 1] > 0, "up", "down"))
    pl.DataFrame(X, schema=names).with_columns(label=label).write_csv(tmp_path / "t.csv")
    user.drop(tmp_path / "t.csv")
    choose(user, "Genetic feature selection")
    return show(user, "Explain")


def test_the_page_follows_the_film_and_the_mutation_rate(user, search):
    assert {row[0] for row in search.ranking.figures.rows if row[2]} == SIGNALS
    assert search.heading.text() == "The population in generation 50"
    assert search.bit_map.population.individuals.shape == (40, 12)
    best, mean = search.fitness.lines
    assert (best.ys >= mean.ys).all()
    assert best.ys[-1] > best.ys[0]

    grid = search.bit_map.grid()
    user.click(search.bit_map, QPoint(round(grid.center().x()), round(grid.bottom()) - 2))
    QTest.keyClick(search.bit_map, Qt.Key.Key_Up)
    assert search.working.text().startswith("No. 39: 1 / (1 × ")
    user.pick(search.runs, "Run 2 of 5")
    user.settle()
    assert not np.array_equal(search.fitness.lines[1].ys, mean.ys)

    user.slide(user.studio.transport.timeline, 0)
    user.settle()
    assert search.heading.text() == "The population in generation 0"
    assert search.verdict.text().startswith("So far")

    diversity = {}
    for rate in ("0", "1"):
        user.type(user.studio.sidebar.form.editors["mutation_rate"].box, rate)
        user.settle()
        diversity[rate] = search.diversity.lines[0].ys[-1]
    assert diversity["0"] < 0.02 < 0.1 < diversity["1"]


def test_using_the_features_warns_of_the_leak_and_offers_the_way_out(user, search):
    studio, leak = user.studio, user.studio.model_tab.score_card.leak
    user.click(search.use_button)
    user.settle()
    assert features(user) == SIGNALS
    show(user, "Model")
    choose(user, "Logistic regression")
    user.type(studio.sidebar.form.editors["C"].box, "3")
    user.settle()
    assert leak.isVisible()
    assert leak.text.text().startswith("Optimistic")
    assert studio.runs.chips["logistic"].text().endswith("(optimistic)")

    show(user, "Evaluate")
    assert studio.evaluate_tab.bar.leak.isVisible()
    user.pick(studio.evaluate_tab.bar.method, "A test file")
    assert not studio.evaluate_tab.bar.leak.isVisible()
    show(user, "Model")

    user.press("Ctrl+Z")
    user.settle()
    assert (len(features(user)), leak.isVisible()) == (12, False)
    user.click(studio.runs.chips["knn"])
    user.settle()
    assert (features(user), leak.isVisible()) == (SIGNALS, True)

    choose(user, "Logistic regression")
    user.click(leak.button)
    user.settle()
    assert (len(features(user)), leak.isVisible()) == (12, False)
    assert repr(studio.trainer.frame.estimator.estimator) == "LogisticRegression(C=3)"
    assert studio.trainer.frame.estimator.key == "genetic"
    assert studio.trainer.headline.score > 0.9


def test_test_rows_that_the_search_never_saw_give_an_honest_score(user, search):
    leak, box = user.studio.model_tab.score_card.leak, user.studio.sidebar.hold_out
    user.click(box, QPoint(8, box.height() // 2))
    user.settle()
    user.click(search.use_button)
    show(user, "Model")
    assert (features(user), leak.isVisible()) == (SIGNALS, False)
    user.click(box, QPoint(8, box.height() // 2))
    user.settle()
    assert leak.isVisible()


def test_lvq_shows_prototypes_by_class_with_trails_and_each_early_update(user):
    user.open_tile("Iris")
    choose(user, "Learning vector quantisation")
    user.type(user.studio.sidebar.form.editors["learning_rate"].box, "0.2")
    page = show(user, "Explain")
    rows, trails = page.table.figures.rows, user.studio.viewer.picture.trails
    assert len(rows) == len(trails) == 12
    assert np.ptp(trails, axis=1).any(axis=1).all()
    assert sum(row[1] for row in rows) == 150
    assert 4.3 < rows[0][3] < 5.8
    drawn = [
        p.brush().color().getRgb()[:3] for p in user.studio.explain_tab.plot._landmarks.points()
    ]
    assert drawn == [class_colour(i // 4) for i in range(12)]

    user.click(
        page.table.viewport(), page.table.visualRect(page.table.model().index(5, 0)).center()
    )
    user.settle()
    assert user.studio.viewer.picture.request.spotlight is not None
    user.click(page.all_button)
    user.slide(user.studio.transport.timeline, 0)
    user.click(user.studio.transport.step)
    user.settle()
    assert user.studio.viewer.picture.request.spotlight is None
    assert "attracted: p + 0.2 (x − p)" in page.story.text()
    _, x, before, after = page.working.figures.rows[0]
    assert after == pytest.approx(before + 0.2 * (x - before))
