"""The Predict tab, and a saved model without its table."""

import polars as pl
import pytest
from PySide6.QtCore import QPointF, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

import mlstudio
from mlstudio.cli.main import run


def shown(grid, name):
    cells = grid.cells
    names = [cells.headerData(j, Qt.Orientation.Horizontal) for j in range(cells.columnCount())]
    return [cells.index(i, names.index(name)).data() for i in range(cells.rowCount())]


def field(page, name):
    return next(f for f in page.form.fields.values() if _named(f, name))


def _named(entry, name):
    return (getattr(entry, "box", None) or entry.chooser).accessibleName() == name


@pytest.fixture
def iris(user):
    user.open_tile("Iris")
    user.press("Ctrl+7")
    user.settle()
    return user.studio.predict_tab


def test_typing_a_row_moves_its_point_and_dragging_it_fills_the_form(user, iris):
    page, tabs = iris.what_if, user.studio.tabs
    assert tabs.tabText(tabs.count() - 1) == "Predict" and iris.isVisible()
    x, y = (field(page, axis.name) for axis in user.studio.viewer.scene.plane.axes)
    user.type(field(page, "petal length").box, "1,4")
    user.type(field(page, "petal width").box, "0.2")
    user.settle()
    assert page.card.answer.text() == "setosa"
    assert page.card.shares.as_text().splitlines()[1] == "setosa\t100.0%"
    point = page.picture.point
    assert [v[0] for v in point.getData()] == [float(x.box.text()), float(y.box.text())]

    user.type(x.box, "wide")
    assert x.fault.text() == "'wide' is not a number." and x.box.text() != "wide"

    plot, (across, up) = page.picture.plot, user.studio.viewer.scene.bounds
    corner = plot.mapFromScene(plot.view.mapViewToScene(QPointF(across[1], up[1])))
    user.click(plot.viewport(), corner)
    user.settle()
    assert float(x.box.text()) == pytest.approx(across[1], abs=0.05)
    assert page.card.answer.text() == "virginica"

    user.press("Ctrl+2")
    user.settle()
    assert user.studio.viewer.picture.request.spotlight is None


def test_new_rows_are_shown_sorted_tried_and_saved_as_the_command_does(user, iris, tmp_path):
    notes = ["=1+1", "<b>x</b>", 'a "b"\nc']
    sizes = {"petal width": [2.3, 0.2, 1.3], "petal length": [6.0, 1.4, 4.0]}
    frame = pl.DataFrame({"note": notes, **sizes, "sepal width": 3.0, "sepal length": 5.5})
    frame.write_csv(tmp_path / "new.csv")
    table, page = user.window.document.table, iris.rows
    user.drop(tmp_path / "new.csv")
    assert user.window.document.table is table and page.grid.isVisible()
    assert shown(page.grid, "prediction") == ["virginica", "setosa", "versicolor"]
    assert shown(page.grid, "note") == ["=1+1", "<b>x</b>", 'a "b" ↵ c']

    trainer = user.studio.trainer
    mlstudio.save(trainer.frame.estimator.with_model(trainer.model), tmp_path / "m.mls")
    for action, suffix in zip(page.save_menu.actions(), ("csv", "xlsx", "parquet"), strict=True):
        action.trigger()
        user.choose_file(tmp_path / f"window.{suffix}")
        assert user.window.banner.text.text() == f"Saved 3 rows as window.{suffix}."
        files = [str(tmp_path / name) for name in ("m.mls", "new.csv", f"command.{suffix}")]
        run(["predict", *files[:2], "--out", files[2]])
        ours, theirs = (
            mlstudio.read_table(tmp_path / f"{n}.{suffix}") for n in ("window", "command")
        )
        assert ours.to_polars().equals(theirs.to_polars())

    user.click(page.grid.header.viewport(), QPointF(30, 10).toPoint())
    user.settle()
    assert shown(page.grid, "prediction") == ["setosa", "versicolor", "virginica"]
    page.grid.go_to(1, 0)
    page.grid.setFocus()
    user.press("Ctrl+7")
    QTest.keyClick(page.grid, Qt.Key.Key_Return)
    user.settle()
    assert field(iris.what_if, "petal length").box.text() == "4"
    assert iris.what_if.card.answer.text() == "versicolor" and iris.what_if.isVisible()


def test_pasted_rows_that_lack_a_column_are_refused_by_name(user, iris):
    QGuiApplication.clipboard().setText(
        "sepal length\tsepal width\tpetal length\tpetalwidth\n1\t2\t3\t4"
    )
    user.press("Ctrl+V")
    user.settle()
    assert "'petal width'" in iris.rows.message.text()
    assert "did you mean 'petalwidth'?" in iris.rows.message.text()
    assert iris.rows.message.isVisible() and not iris.rows.save_button.isEnabled()


def test_a_saved_model_opens_in_front_of_the_table(user, reference, tmp_path):
    table = mlstudio.read_table(reference / "modelling" / "unseen_category_train.csv")
    mlstudio.save(mlstudio.LogisticRegression().fit(table, "size"), tmp_path / "m.mls")
    user.open_tile("Iris")
    document = user.window.document
    document.edit("Ignore", lambda table: table.with_role("sepal width", "ignored"))
    edited = document.table
    user.drop(tmp_path / "m.mls")
    page = user.window.models.page
    assert page.isVisible() and "Predicts 'size'" in page.about.text()
    assert "wrap" in page.columns.as_text()
    assert page.panel.what_if.card.answer.text() in ("small", "large")

    user.click(page.panel.file_button)
    user.click(page.panel.rows.open_button)
    user.choose_file(reference / "modelling" / "unseen_category_new.csv")
    assert shown(page.panel.rows.grid, "prediction") == ["small", "small", "large", "large"]
    assert "'wrap' holds 'cloth' in 2 rows" in page.panel.rows.notices.text()
    page.export_menu.actions()[1].trigger()
    user.choose_file(tmp_path / "m.py")
    assert "def predict(" in (tmp_path / "m.py").read_text()

    user.click(page.leave_button)
    assert user.studio.isVisible() and document.table is edited and document.undo_stack.canUndo()
    document.undo_stack.undo()
    user.settle()


def test_a_damaged_model_is_refused(user, tmp_path):
    (tmp_path / "m.mls").write_text("a,b\n1,2\n")
    user.press("Ctrl+Alt+O")
    user.choose_file(tmp_path / "m.mls")
    assert "not an mlstudio model file" in user.window.banner.text.text()
    assert user.window.start_page.isVisible()
