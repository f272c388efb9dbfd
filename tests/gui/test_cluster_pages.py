"""The Explain pages of the clusterers and of kNN."""

import threading
from dataclasses import replace

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtTest import QTest
from sklearn.metrics import adjusted_rand_score

from mlstudio.algorithms import hierarchical
from mlstudio.core.steps import Step
from mlstudio.gui.explain.clusters.elbow_page import ElbowPage
from mlstudio.workflow.explain.k_sweep import ElbowSweep
from mlstudio.workflow.picture import marks

Key = Qt.Key


def use(user, title, **settings):
    user.pick(user.studio.sidebar.algorithm, title)
    for name, value in settings.items():
        user.studio.setup.set(name, value)
    user.settle()


def turn_to(user, title):
    user.press("Ctrl+3")
    user.settle()
    tab = user.studio.explain_tab
    user.click(next(b for b in tab.buttons.values() if b.isVisible() and b.text() == title))
    user.settle()
    assert tab.page.isVisible(), tab.message.text()
    return tab.page


def lines(table):
    return [line.split("\t") for line in table.as_text().splitlines()]


def spot(plot, x, y):
    return plot.mapFromScene(plot.view.mapViewToScene(QPointF(x, y)))


def click_at(user, plot, x, y):
    user.click(plot.viewport(), spot(plot, x, y))
    user.settle()


def click_line(user, table, line):
    user.click(table.viewport(), table.visualRect(table.model().index(line, 0)).center())
    user.settle()


def keys(user, widget, *pressed):
    widget.setFocus()
    for key in pressed:
        QTest.keyClick(widget, key)
    user.settle()


def n_drawn(user):
    return user.studio.viewer.picture.n_groups


def bright_rows(user):
    return (np.flatnonzero(user.studio.viewer.picture.verdict.marks != marks.FADED) + 1).tolist()


def setting(user, name):
    return user.studio.sidebar.form.editors[name].box.text()


def test_choosing_k_for_k_means_fills_in_and_a_click_adopts_it(user, monkeypatch):
    lengths, show = [], ElbowPage.show_result
    monkeypatch.setattr(
        ElbowPage, "show_result", lambda p, r: (show(p, r), lengths.append(len(lines(p.table)) - 1))
    )
    user.open_tile("Shoppers")
    page = turn_to(user, "Choose k")
    assert lengths == list(range(1, 13))
    assert page.remark.text() == (
        "The inertia bends most at k = 5. The standard silhouette is highest at k = 5."
    )
    assert [line.name for line in page.silhouette.lines] == ["standard", "by centres"]
    monkeypatch.setattr(ElbowSweep, "_try", None)
    click_at(user, page.inertia.plot, 5.2, page.inertia.lines[0].ys[1])
    assert (setting(user, "n_clusters"), n_drawn(user)) == ("5", 5)
    assert lines(page.table)[5][2] == user.studio.model_tab.score_card.score.text()
    keys(user, page.silhouette.plot, Key.Key_Right, Key.Key_Right)
    assert (n_drawn(user), page.inertia.marker.value()) == (7, 7)
    assert page.isVisible()


def test_choosing_k_for_knn(user):
    user.open_tile("Wine")
    use(user, "k nearest neighbours", n_neighbors="auto")
    page, best = turn_to(user, "Choose k"), user.studio.trainer.model.learned.k
    assert page.remark.text().startswith(f"The error is lowest at k = {best}, with ")
    assert page.chart.marker.value() == best
    click_at(user, page.chart.plot, 3, page.chart.lines[0].ys[2])
    assert (setting(user, "n_neighbors"), user.studio.trainer.model.learned.k) == ("3", 3)
    user.type(page.reach, "500")
    user.type(page.reach, "250")
    user.settle()
    assert lines(page.table)[-1][0] == "177"


def test_li_hang_s_distance_matrix_merge_by_merge(user, reference, answers):
    user.drop(reference / "textbook" / "lihang_14.1_distances.csv")
    use(user, "Hierarchical", linkage="single", n_clusters=1)
    page = turn_to(user, "Dendrogram")
    assert page.plot.names == ["x1", "x3", "x5", "x2", "x4"]
    heights = [merge["height"] for merge in answers["hierarchical.single"]]
    assert [float(line[2]) for line in lines(page.table)[:0:-1]] == heights
    page = turn_to(user, "Distance matrix")
    assert page.remark.text() == "All rows are in one group."
    user.slide(user.studio.transport.timeline, 0)
    user.settle()
    assert lines(page.table)[1] == ["G1: x1", "0", "7", "2", "9", "3"]
    assert page.remark.text() == "G3 and G5 are nearest, at 1, so they merge next into G6."
    user.press("F7")
    user.settle()
    assert lines(page.table)[0] == ["Group", "G1", "G2", "G6", "G4"]
    assert lines(page.table)[3] == ["G6: x3, x5", "2", "5", "0", "5"]
    user.click(page.next)
    user.settle()
    assert lines(page.table)[1] == ["G7: x1, x3, x5", "0", "5", "5"]
    assert (set(page.table.figures.tints), n_drawn(user)) == ({(1, 3), (2, 2)}, 3)


def test_dragging_the_cut_gives_zhou_s_seven_clusters(user, reference, answers, monkeypatch):
    user.drop(reference / "textbook" / "watermelon_4.0.csv")
    use(user, "Hierarchical", linkage="complete", scale="none", distance_threshold=0.4)
    page = turn_to(user, "Dendrogram")
    monkeypatch.setattr(hierarchical, "merges_of", None)
    assert sorted(map(int, page.plot.names)) == list(range(1, 31))
    assert page.plot.names_fit
    merges = answers["agnes.complete_merges"]
    between = (merges[-7]["height"] + merges[-6]["height"]) / 2
    user.drag(page.plot.viewport(), [spot(page.plot, x, 9) for x in (0.4, 0.3, between)])
    user.settle()
    drawn = user.studio.viewer.picture.verdict.predicted
    groups = [(np.flatnonzero(drawn == cluster) + 1).tolist() for cluster in range(7)]
    assert sorted(groups) == answers["agnes.complete_7"]
    assert (page.summary.text(), setting(user, "n_clusters")) == ("7 clusters of 30 rows", "7")
    assert page.level.line.value() == pytest.approx(between)
    keys(user, page.plot, Key.Key_Right, Key.Key_Right, Key.Key_Right)
    assert (n_drawn(user), page.plot.accessibleDescription()) == (4, "4 clusters")
    click_line(user, page.table, 2)
    assert bright_rows(user) == merges[-3]["members"]


def test_a_large_dendrogram_shows_its_top_and_a_sampled_silhouette_says_so(user, tmp_path):
    X = np.random.default_rng(0).normal(size=(6000, 2))
    pl.DataFrame(X, ["a", "b"]).write_csv(tmp_path / "many.csv")
    user.drop(tmp_path / "many.csv")
    use(user, "Hierarchical")
    page = turn_to(user, "Dendrogram")
    assert sum(int(name.split()[0]) for name in page.plot.names) == 6000
    assert (len(page.plot.names), page.plot.names_fit) == (30, True)
    user.pick(page.detail, "Last 300 groups")
    user.settle()
    assert (len(page.plot.names), page.plot.names_fit) == (300, False)
    page = turn_to(user, "Clusters")
    assert page.caption.text().endswith("on a sample of 5,000 rows")
    assert lines(page.sizes)[0][-1] == "Silhouette (sampled)"
    assert not page.tabs.isTabVisible(1)
    use(user, "Hierarchical", n_clusters=9)
    assert page.profiles.verticalHeader().isVisible()
    assert page.profiles.model().headerData(1, Qt.Orientation.Vertical) == "b"
    use(user, "DBSCAN")
    assert "a sample of 4,000 rows" in turn_to(user, "Choose eps").method.text()


def test_dragging_eps_keeps_the_suggested_core_until_the_suggestion_is_used_again(user):
    user.open_tile("Moons")
    use(user, "DBSCAN")
    page = turn_to(user, "Choose eps")
    title = page.chart.title.text()
    assert "A core holds 10 rows, as suggested." in page.method.text()
    keys(user, page.chart.plot, Key.Key_Up)
    assert (setting(user, "min_samples"), page.chart.title.text()) == ("10", title)
    user.click(page.suggest)
    user.settle()
    assert (setting(user, "eps"), setting(user, "min_samples")) == ("Suggested", "Automatic")


@pytest.mark.parametrize("former", ["DBSCAN", "Hierarchical"])
def test_a_page_of_the_former_run_does_not_stay_during_a_long_one(user, monkeypatch, former):
    user.open_tile("Shoppers")
    use(user, former, scale="minmax")
    page, tab = turn_to(user, "Clusters"), user.studio.explain_tab
    merges_of, go_on = hierarchical.merges_of, threading.Event()

    def slowly(*arguments):
        while not go_on.wait(0.005):
            yield Step(0.1)
        return (yield from merges_of(*arguments))

    monkeypatch.setattr(hierarchical, "merges_of", slowly)
    if former == "DBSCAN":
        user.pick(user.studio.sidebar.algorithm, "Hierarchical")
        assert not any(chip.isVisible() for chip in (page, *tab.buttons.values()))
    else:
        user.studio.setup.set("linkage", "single")
        user.wait_until(lambda: not page.isVisible())
    assert (tab.message.isVisible(), tab.message.text()) == (True, "Training…")
    go_on.set()
    user.settle()
    assert page.isVisible()


def test_dragging_eps_gives_zhou_s_dbscan(user, reference, answers):
    user.drop(reference / "textbook" / "watermelon_4.0.csv")
    use(user, "DBSCAN", scale="none")
    page = turn_to(user, "Choose eps")
    plot, suggested = page.chart.plot, page.level.line.value()
    assert not page.suggest.isEnabled()
    assert np.count_nonzero(page.chart.lines[0].ys <= 0.11) == len(answers["dbscan"]["core"])
    user.drag(plot.viewport(), [spot(plot, 9, y) for y in (suggested, 0.08, 0.11)])
    user.settle()
    assert page.remark.text() == (
        "With eps = 0.11: 4 clusters of 13 core and 15 border rows, and 2 rows of noise."
    )
    assert (setting(user, "eps"), n_drawn(user)) == ("0.11", 4)
    page = turn_to(user, "Clusters")
    assert [line[1] for line in lines(page.sizes)[1:]] == ["30", "10", "8", "5", "5", "2"]
    click_line(user, page.sizes, 5)
    assert bright_rows(user) == answers["dbscan"]["noise"]
    page = turn_to(user, "Choose eps")
    keys(user, plot, Key.Key_Up, Key.Key_Up)
    assert user.studio.viewer.picture.request.model.learned.eps == 0.119
    user.click(page.suggest)
    user.settle()
    assert (setting(user, "eps"), page.level.line.value()) == ("Suggested", suggested)


def test_cluster_results_match_the_table_that_is_saved(user, reference, tmp_path):
    source = reference / "real" / "penguins.csv"
    user.drop(source)
    action = next(a for a in user.studio.export_menu.actions() if "clusters" in a.text())
    assert not action.isVisible()
    excluded = np.arange(344) % 10 == 1
    user.window.document.edit("Exclude", lambda table: replace(table, excluded=excluded))
    use(user, "k-means")
    page = turn_to(user, "Clusters")
    user.click(page.save)
    user.choose_file(tmp_path / "page.csv")
    saved = pl.read_csv(tmp_path / "page.csv")
    assert saved.drop("cluster").equals(pl.read_csv(source, null_values="NA"))
    assert saved["cluster"].is_null().to_list() == excluded.tolist()
    assert saved.schema["cluster"] == saved.schema["year"] == pl.Int64
    rows, second = saved.drop_nulls("cluster"), saved.filter(cluster=1)
    assert lines(page.sizes)[3][:2] == ["Cluster 1", str(len(second))]
    assert lines(page.sizes)[1][3] == user.studio.model_tab.score_card.score.text()
    mass = next(line for line in lines(page.profiles) if line[0] == "body_mass_g")
    assert mass[3] == f"{second['body_mass_g'].mean():,.1f}"

    user.click(page.tabs, page.tabs.tabRect(1).center())
    index = adjusted_rand_score(rows["species"], rows["cluster"])
    assert page.verdict.text().startswith(f"Adjusted Rand index {index:.3f}")
    header, _, counts, _ = lines(page.cross)
    assert counts[1:] == [str(len(second.filter(species=name))) for name in header[1:]]
    user.pick(page.labels, "island")
    user.settle()
    assert "also a feature" in page.verdict.text()

    click_at(user, page.plot, 0.5, page.plot.bands[1].boundingRect().center().y())
    assert bright_rows(user) == ((rows["cluster"] == 1).arg_true() + 1).to_list()
    keys(user, page.sizes, Key.Key_Up, Key.Key_Up)
    assert len(bright_rows(user)) == len(rows)

    assert action.isVisible()
    action.trigger()
    user.choose_file(tmp_path / "menu.csv")
    user.press("Ctrl+Shift+K")
    user.choose_file(tmp_path / "keys.csv")
    assert len({(tmp_path / f"{way}.csv").read_bytes() for way in ("page", "menu", "keys")}) == 1


def test_a_row_s_neighbours_with_their_weights(user, tmp_path):
    (tmp_path / "line.csv").write_text("x,class\n0,<b>a</b>\n1,b\n3,<b>a</b>\n5,<b>a</b>\n9,b\n")
    user.drop(tmp_path / "line.csv")
    use(user, "k nearest neighbours", n_neighbors=3, scale="none", weights="linear")
    page = turn_to(user, "Neighbours")
    user.type(page.row_box, "2")
    user.settle()
    assert user.window.document.selection.tolist() == [False, True, False, False, False]
    assert lines(page.table)[2:] == [
        ["Itself", "b", "0.000", "1.000", "1"],
        ["Row 1", "<b>a</b>", "1.000", "0.500", "0"],
        ["Row 3", "<b>a</b>", "2.000", "0.000", "3"],
    ]
    assert lines(page.votes)[1:] == [
        ["b", "1", "1.000", "66.7%"],
        ["<b>a</b>", "2", "0.500", "33.3%"],
    ]
    keys(user, page.without, Key.Key_Space)
    assert [line[3] for line in lines(page.table)[2:]] == ["1.000", "0.667", "0.000"]
    assert page.verdict.text() == "<b>a</b> wins with 100% of the vote; the row is b."
    click_line(user, page.table, 3)
    keys(user, page.table, Key.Key_Return)
    assert page.row_box.value() == 4
    user.click(next(b for b in user.studio.explain_tab.buttons.values() if b.text() == "kd-tree"))
    user.settle()
    assert "two numeric columns" in user.studio.explain_tab.message.text()


def test_li_hang_s_kd_tree(user, reference, answers):
    user.drop(reference / "textbook" / "lihang_3.2_kdtree.csv")
    use(user, "k nearest neighbours", n_neighbors=1, scale="none")
    page = turn_to(user, "kd-tree")
    nodes = [line[0].strip() for line in lines(page.table)[1:]]
    assert nodes == [str(tuple(point)) for point in answers["kdtree.preorder"]]
    user.type(page.boxes[0], "3")
    user.type(page.boxes[1], "4.5")
    user.settle()
    distance = answers["kdtree.nearest"]["distance"]
    assert page.remark.text().startswith(
        f"The nearest is row 1, (2, 3), at a distance of {distance:.3f}."
    )
    assert [line[2] for line in lines(page.table)[1:]] == ["4", "2", "3", "1", "", ""]
    click_line(user, page.table, 2)
    assert page.plot.shade.rect().bottomRight() == QPointF(7, 4)
    click_at(user, page.plot, 8.5, 5.5)
    assert page.remark.text().startswith("The nearest is row 3, (9, 6)")
    user.pick(page.axes[0], "x2")
    user.settle()
    assert (page.axes[1].currentText(), lines(page.table)[1][0]) == ("x1", "(4, 5)")


@pytest.mark.parametrize(
    "text",
    [
        "a,b,class\n1,1,x\n1,1,y\n1,1,x\n2,3,x\n",
        "a,b,class\nu,,x\nv,2024-01-02,y\nw,2025-01-02,x\n",
    ],
)
def test_every_page_bears_a_degenerate_table(user, tmp_path, text, caplog):
    (tmp_path / "odd.csv").write_text(text)
    user.drop(tmp_path / "odd.csv")
    user.press("Ctrl+3")
    tab, shown = user.studio.explain_tab, []
    for title in ("k-means", "Hierarchical", "DBSCAN", "k nearest neighbours"):
        use(user, title)
        for chip in [chip for chip in tab.buttons.values() if chip.isVisible()]:
            user.click(chip)
            user.settle()
            assert tab.page.isVisible() or "two numeric columns" in tab.message.text()
            tab.grab()
            shown.append(chip.text())
    assert len(shown) == 10
    assert not caplog.records
