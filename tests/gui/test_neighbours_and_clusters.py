"""The live pictures of kNN, DBSCAN and hierarchical clustering."""

import numpy as np
import pytest
from PySide6.QtCore import QEvent, QPointF
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QLabel

from mlstudio.algorithms import hierarchical
from mlstudio.gui.plots.legend import Legend
from mlstudio.gui.plots.row_card import row_card
from mlstudio.workflow.picture.colours import class_colour

# The row at 2 is a border row that lies nearer to the second group's core.
LINE = [0, 0.1, 0.2, 1, 2, 2.9, 3.7, 3.8, 3.9, 9]


def choose(user, title):
    user.pick(user.studio.sidebar.algorithm, title)
    user.settle()


def enter(user, name, text):
    user.type(user.studio.sidebar.form.editors[name].box, text)
    user.settle()


def legend(user):
    return user.studio.model_tab.findChild(Legend).accessibleName()


def colour_at(picture, x, y):
    column, row = picture.request.view.to_pixel(x, y)
    return tuple(picture.image[row, column, :3])


def test_dbscan_tells_core_border_and_noise_apart(user, tmp_path):
    path = tmp_path / "line.csv"
    path.write_text("x,y\n" + "".join(f"{x},{x}\n" for x in LINE))
    user.drop(path)
    choose(user, "DBSCAN")
    enter(user, "min_samples", "4")
    enter(user, "eps", f"{1.01 * 2**0.5 / np.std(LINE)}")
    picture = user.studio.viewer.picture
    paints = picture.request.paints
    assert legend(user) == "cluster 0, cluster 1, core, border, noise"
    assert colour_at(picture, 1, 1) == class_colour(0)
    assert colour_at(picture, 2, 2) == paints.paper
    assert colour_at(picture, 9, 9) == paints.grey
    assert colour_at(picture, 8.5, 8.5) == paints.paper
    assert picture.request.model.predict(np.array([[2.0, 2.0]])) == [1]
    for row, text in (3, "0 (core)"), (4, "0 (border)"), (9, "none (noise)"):
        assert text in row_card(picture, row)
    shown = [label.text() for label in user.studio.model_tab.findChildren(QLabel)]
    assert "Without 1 row of noise; 1 is best" in shown


def test_dragging_k_only_moves_the_cut_and_the_film_merges_groups(user, monkeypatch):
    user.open_tile("Moons")
    choose(user, "Hierarchical")
    monkeypatch.setattr(hierarchical, "merges_of", None)
    user.slide(user.studio.sidebar.form.editors["n_clusters"].slider, 0.99)
    user.settle()
    links = user.studio.model_tab.plot.links
    assert legend(user).startswith("12 clusters:")
    assert len(links.getData()[0]) == 2 * (300 - 12)
    user.slide(user.studio.transport.timeline, 0)
    user.settle()
    assert legend(user).startswith("300 clusters:")
    assert not len(links.getData()[0])


@pytest.mark.parametrize("hold_out", [False, True])
def test_hovering_shows_the_nearest_training_rows(user, hold_out):
    user.open_tile("Moons")
    choose(user, "k nearest neighbours")
    user.studio.setup.set_hold_out(hold_out)
    user.settle()
    plot, scene = user.studio.model_tab.plot, user.studio.viewer.scene
    pixel = plot.mapFromScene(plot.view.mapViewToScene(QPointF(scene.xs[7], scene.ys[7])))
    QTest.mouseMove(user.studio.transport.play)
    QTest.mouseMove(plot.viewport(), pixel)
    user.wait_until(lambda: len(plot.neighbours.rings.data))
    known = user.studio.trainer.stage.training.X
    nearest = np.square((known - scene.data.X[7]) / np.ptp(known, axis=0)).sum(axis=1).argsort()[:5]
    np.testing.assert_array_equal(np.column_stack(plot.neighbours.rings.getData()), known[nearest])
    QApplication.sendEvent(plot, QEvent(QEvent.Type.Leave))
    assert not len(plot.neighbours.rings.data)
