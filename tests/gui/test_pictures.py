"""Pictures as PNG, SVG and GIF, on the clipboard and in the report."""

import base64
from html.parser import HTMLParser
from xml.etree import ElementTree

import numpy as np
import polars as pl
import pytest
from PIL import Image
from PySide6.QtCore import Qt
from PySide6.QtGui import QContextMenuEvent, QImage, QPainter
from PySide6.QtSvg import QSvgRenderer
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication, QMenu, QTableView

from mlstudio.exports.animation import MOST_FRAMES, steps_to_show
from mlstudio.gui.pictures.easel import settled_sketch
from mlstudio.gui.pictures.sketch import pixels_of
from mlstudio.gui.pictures.svg import draft_svg, finish_svg
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.workflow.picture.colours import class_colour

CLASSES = "<b>x</b>", 'a "b"\nc', "=1+1", "R&D\x07"


@pytest.fixture
def awkward(user, tmp_path):
    values = np.arange(80.0)
    table = {"<i>n</i>": values // 2, "]]>&amp;": values % 7, "<script>": np.repeat(CLASSES, 20)}
    pl.DataFrame(table).write_csv(tmp_path / "a&b.csv")
    user.drop(tmp_path / "a&b.csv")
    return user


def choose(user, widget, entry):
    """From the context menu."""
    at = widget.rect().center()
    event = QContextMenuEvent(QContextMenuEvent.Reason.Mouse, at, widget.mapToGlobal(at))
    QApplication.sendEvent(widget, event)
    menu = user.studio.pictures.menu
    assert menu.isVisible()
    menu.setActiveAction(next(action for action in menu.actions() if entry in action.text()))
    QTest.keyClick(menu, Qt.Key.Key_Return)


def saved(user, widget, path):
    choose(user, widget, path.suffix[1:].upper())
    user.choose_file(path)
    assert user.window.banner.text.text() == f"Saved {path.name}."
    return path


def texts_in(svg):
    root = ElementTree.fromstring(svg)
    assert not {"b", "i", "script"} & {element.tag.rpartition("}")[2] for element in root.iter()}
    return {element.text.strip() for element in root.findall(".//{*}text")}


def has_colour(pixels, colour):
    return (np.abs(pixels.astype(int) - colour).max(axis=2) < 16).any()


def test_the_svg_of_each_kind_of_picture_looks_like_its_png(user, tmp_path):
    user.open_tile("Iris")
    tab = user.studio.model_tab
    for widget in (tab.plot.viewport(), tab.curves.score.plot.viewport(), None):
        if widget is None:
            user.press("Ctrl+3")
            user.settle()
        widget = widget or user.studio.explain_tab.page.view
        png, svg = (tmp_path / f"{id(widget)}.{suffix}" for suffix in ("png", "svg"))
        pixels = np.array(Image.open(saved(user, widget, png)).convert("RGB"))
        drawn = QImage(pixels.shape[1], pixels.shape[0], QImage.Format.Format_RGB32)
        drawn.fill(0)
        with QPainter(drawn) as painter:
            QSvgRenderer(str(saved(user, widget, svg))).render(painter)
        assert pixels.std() > 10
        assert (np.abs(pixels_of(drawn).astype(int) - pixels).max(axis=2) > 90).mean() < 0.03
        assert "non-scaling-stroke" not in svg.read_text(encoding="utf-8")


def test_names_stay_text_in_the_picture_with_its_legend_and_in_the_tree(awkward, tmp_path):
    plot = awkward.studio.model_tab.plot.viewport()
    texts = texts_in(saved(awkward, plot, tmp_path / "model.svg").read_bytes())
    assert {"<i>n</i>", "]]>&amp;", "<script>:", "<b>x</b>", 'a "b" c', "=1+1"} <= texts
    awkward.press("Ctrl+3")
    awkward.settle()
    tree = awkward.studio.explain_tab.page.view
    tree.zoom_by(4)
    texts = texts_in(saved(awkward, tree, tmp_path / "tree.svg").read_bytes())
    assert {"<i>n</i>", "<b>x</b>", 'a "b" c', "=1+1"} <= texts


def test_a_table_of_figures_is_a_picture_whose_text_is_not_clipped(user, tmp_path):
    user.open_tile("Iris")
    user.pick(user.studio.sidebar.algorithm, "Logistic regression")
    user.press("Ctrl+3")
    user.settle()
    table = next(t for t in user.studio.explain_tab.page.findChildren(QTableView) if t.isVisible())
    svg = saved(user, table.viewport(), tmp_path / "table.svg").read_bytes()
    assert "petal length" in texts_in(svg)
    assert b"clip-path" not in svg


def test_a_curve_over_the_hours_of_one_day_keeps_its_shape_in_svg(qtbot):
    chart = Chart("Hours")
    qtbot.addWidget(chart)
    chart.resize(400, 200)
    chart.show()
    chart.show_lines([Line(1.7e9 + 600 * np.arange(11), np.arange(11))])
    root = ElementTree.fromstring(finish_svg(draft_svg(settled_sketch("Hours", chart))))
    (curve,) = (group for group in root.findall(".//{*}g") if group.get("stroke-width") == "2")
    starts = [float(segment.get("points").partition(",")[0]) for segment in curve]
    assert np.diff(starts) == pytest.approx([(starts[-1] - starts[0]) / 9] * 9, abs=0.1)
    assert 0 < starts[0] < 100 < 300 < starts[-1] < 424


def test_the_keyboard_copies_the_largest_picture_and_the_menu_lists_all(user):
    user.open_tile("Iris")
    user.press("Ctrl+Shift+C")
    user.settle()
    pixels = pixels_of(QApplication.clipboard().image())
    QApplication.clipboard().clear()
    assert pixels.shape[1] > 1.8 * user.studio.model_tab.plot.width()
    assert all(has_colour(pixels, class_colour(index)) for index in range(3))
    menu = next(m for m in user.window.findChildren(QMenu) if m.title() == "Save a pict&ure")
    menu.aboutToShow.emit()
    names = {action.text() for action in menu.actions()}
    assert names == {"Picture of the model", "Training error", "Accuracy"}


def test_a_picture_under_the_name_of_another_format_is_refused(user, tmp_path):
    user.open_tile("Iris")
    choose(user, user.studio.model_tab.plot.viewport(), "PNG")
    user.choose_file(tmp_path / "picture.jpg")
    assert user.window.banner.text.text() == "The name of a picture must end in .png or .svg."
    assert not (tmp_path / "picture.jpg").exists()


def test_a_gif_has_every_step_also_from_a_project_and_from_another_tab(user, tmp_path):
    user.open_tile("Iris")
    n_steps = len(user.studio.trainer.frame.kept)
    user.press("Ctrl+S")
    user.choose_file(tmp_path / "p.mlsproj")
    user.drop(tmp_path / "p.mlsproj")
    user.press("Ctrl+1")
    next(a for a in user.studio.export_menu.actions() if "GIF" in a.text()).trigger()
    user.choose_file(tmp_path / "run.gif")
    user.wait_until((tmp_path / "run.gif").exists)
    with Image.open(tmp_path / "run.gif") as film:
        first = np.array(film.convert("RGB"))
        assert film.n_frames > 2
        assert film.n_frames == len(user.studio.trainer.frame.kept) >= n_steps // 2
        film.seek(film.n_frames - 1)
        last = np.array(film.convert("RGB"))
    assert (first != last).any(axis=2).mean() > 0.2
    assert all(has_colour(last, class_colour(index)) for index in range(3))


def test_a_long_film_is_thinned_and_keeps_its_ends():
    steps = steps_to_show(range(0, 400, 2))
    assert steps == sorted(set(steps))
    assert (len(steps), steps[:2], steps[-1]) == (MOST_FRAMES, [0, 2], 398)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.texts = [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append((tag, dict(attributes)))

    def handle_data(self, data):
        self.texts.append(data)


def report(user, path):
    user.press("Ctrl+Shift+R")
    user.choose_file(path)
    user.wait_until(path.exists)
    return Page(path)


def test_the_report_stands_alone_and_keeps_names_as_text(awkward, tmp_path):
    page = report(awkward, tmp_path / "report.html")
    score = awkward.studio.model_tab.score_card.score.text()
    assert {"CART on a&b.csv", score, "<i>n</i>", "<script>", "max_depth"} <= set(page.texts)
    assert all(label in "".join(page.texts) for label in CLASSES)
    assert not {"b", "i", "script", "link", "a"} & {tag for tag, _ in page.tags}
    assert not any(mark in "".join(page.texts) for mark in ("://", "url(", str(tmp_path)))
    sources = [attributes["src"] for _, attributes in page.tags if "src" in attributes]
    assert [source.startswith("data:image/") for source in sources] == [True] * 4
    curve, tree = (texts_in(base64.b64decode(source.partition(",")[2])) for source in sources[2:])
    assert any("held out" in text for text in curve)
    assert {"<b>x</b>", "=1+1"} <= tree


def test_the_report_quotes_nothing_from_a_column_that_is_left_out(user, tmp_path):
    names = [f"Person {number}" for number in range(60)]
    pl.DataFrame({"name": names, "x": np.arange(60) % 9, "class": ["a", "b"] * 30}).write_csv(
        tmp_path / "t.csv"
    )
    user.drop(tmp_path / "t.csv")
    texts = report(user, tmp_path / "report.html").texts
    assert {"name", "ignored"} <= set(texts)
    assert "Person" not in "".join(texts)


@pytest.mark.parametrize(
    ("sample", "score"), [("Diabetes", "Held-out R²"), ("Shoppers", "Silhouette")]
)
def test_numbers_and_clusters_have_reports_too(user, tmp_path, sample, score):
    user.open_tile(sample)
    user.press("Ctrl+1")
    texts = report(user, tmp_path / "report.html").texts
    assert {score, user.studio.model_tab.score_card.score.text()} <= set(texts)
