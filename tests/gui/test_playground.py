"""Generated shapes, and painting while the model retrains."""

import numpy as np
import pytest
from PySide6.QtCore import QPointF

import mlstudio


def path(user, *points):
    plot = user.studio.model_tab.plot
    return [plot.mapFromScene(plot.view.mapViewToScene(QPointF(*point))) for point in points]


def stroke(user, *points):
    user.drag(user.studio.model_tab.plot.viewport(), path(user, *points))
    user.settle()


def test_painting_two_classes_trains_a_model_that_tells_them_apart(user, tmp_path):
    user.open_tile("Paint")
    tab, document = user.studio.model_tab, user.window.document
    assert "at least two classes" in tab.message.text.text()
    stroke(user, *((-3, y) for y in range(-4, 4)))
    first = len(document.table)
    assert first > 8
    user.pick(tab.brush_bar.classes, "B")
    stroke(user, *((3, y) for y in range(-4, 4)))
    assert not tab.message.isVisible()
    assert tab.score_card.score.text() == "100.0%"
    model = user.studio.trainer.model
    assert model.labels(model.predict(np.array([[-3.0, 0], [3, 0]]))).tolist() == ["A", "B"]

    user.pick(tab.brush_bar.classes, "C")
    stroke(user, (0, -4))
    assert document.table.to_polars().row(-1) == pytest.approx((0, -4, "C"), abs=0.05)
    user.press("Ctrl+Shift+T")
    user.choose_file(tmp_path / "painted.csv")
    assert (
        mlstudio.read_table(tmp_path / "painted.csv").to_polars().rows()
        == document.table.to_polars().rows()
    )

    user.press("Ctrl+Z")
    user.press("Ctrl+Z")
    assert len(document.table) == first


def test_points_can_be_moved_and_erased(user):
    user.open_tile("Blobs")
    bar, document = user.studio.model_tab.brush_bar, user.window.document
    before = document.table.to_polars()
    x, y, _ = before.row(0)
    user.click(bar.buttons["move"])
    stroke(user, (x, y), (x + 0.5, y), (x + 1, y))
    moved = document.table.to_polars()
    assert moved.row(0)[:2] == pytest.approx((x + 1, y), abs=0.06)
    assert 0 < (moved["x"] != before["x"]).sum() < 100
    user.click(bar.buttons["erase"])
    stroke(user, (x + 1, y))
    assert moved.row(0) not in document.table.to_polars().rows()
    assert len(user.studio.trainer.frame.data) == len(document.table) < len(before)


def test_size_noise_seed_and_shape_make_new_data_for_the_same_algorithm(user):
    user.open_tile("Circles")
    form, document = user.studio.model_tab.shape_form, user.window.document
    user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
    user.type(form.editors["size"].box, "120")
    user.type(form.editors["noise"].box, "0")
    user.settle()
    rows = document.table.to_polars()
    assert set(np.hypot(rows["x"], rows["y"]).round(2)) == {1.9, 4.5}
    assert len(rows) == 120
    user.slide(form.editors["seed"].slider, 0.5)
    user.settle()
    assert not document.table.to_polars().equals(rows)
    assert user.studio.sidebar.algorithm.currentText() == "Kernel SVM"
    user.pick(form.shape, "Sine")
    user.settle()
    assert user.studio.model_tab.score_card.title.text() == "HELD-OUT R²"
    assert user.studio.viewer.picture.curve is not None


def test_painted_points_are_not_lost_by_opening_a_table_or_by_closing(user):
    user.open_tile("Paint")
    stroke(user, (1, 1))
    user.press("Ctrl+N")
    user.open_tile("Iris")
    user.press("Ctrl+Z")
    user.settle()
    assert len(user.window.document.table) == 1
    user.window.projects.asks = True
    assert not user.window.close()
