"""The Export menu: code for a model, and the run as a script."""

import runpy
import shlex

import numpy as np
import pytest
from PySide6.QtGui import QGuiApplication

import mlstudio
from mlstudio.cli.main import run
from tests.support import mixed_frame

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")


def offered(user):
    return {a.text(): a for a in user.studio.export_menu.actions() if a.isVisible()}


def assert_both_copies_train_the_model_on_screen(user, folder, monkeypatch):
    monkeypatch.chdir(folder)
    monkeypatch.setattr("platformdirs.user_data_path", lambda _: folder)
    rows, shown = user.studio.trainer.stage.data.X, user.studio.trainer.model
    offered(user)["Copy as Python"].trigger()
    user.settle()
    exec(QGuiApplication.clipboard().text(), script := {})
    user.press("Ctrl+Shift+L")
    user.settle()
    words = shlex.split(QGuiApplication.clipboard().text())
    assert run(words[1:]) == 0
    for model in (script["model"], mlstudio.load(words[-1])):
        np.testing.assert_array_equal(model.model_.probabilities(rows), shown.probabilities(rows))


def test_a_tree_offers_every_format_and_other_models_only_theirs(user, tmp_path):
    frame = mixed_frame().drop("price")
    frame.write_csv(tmp_path / "trees.csv")
    user.drop(tmp_path / "trees.csv")
    for text, name in (
        ("Export to SQL…", "m.sql"),
        ("Export to Graphviz…", "m.dot"),
        ("Export the rules…", "m.txt"),
    ):
        offered(user)[text].trigger()
        user.choose_file(tmp_path / "m")
        assert user.window.banner.text.text() == f"Saved {name}."
        assert "length" in (tmp_path / name).read_text("utf-8")

    user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
    user.settle()
    assert "Export to SQL…" not in offered(user)
    user.press("Ctrl+Shift+E")
    user.choose_file(tmp_path / "m")
    assert user.window.banner.text.text().endswith("contains some of the training rows.")
    expected = mlstudio.SVC().fit(mlstudio.read_table(tmp_path / "trees.csv")).predict(frame)
    assert runpy.run_path(str(tmp_path / "m.py"))["predict"](frame).tolist() == expected.tolist()


def test_a_sample_with_test_rows_is_copied(user, tmp_path, monkeypatch):
    user.open_tile("Penguins")
    user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
    user.type(user.studio.sidebar.form.editors["C"].box, "4")
    user.click(user.studio.sidebar.hold_out)
    user.settle()
    assert user.studio.trainer.stage.test is not None
    assert_both_copies_train_the_model_on_screen(user, tmp_path, monkeypatch)
    assert user.window.banner.text.text() == "Copied the run as a command."


def test_a_generated_table_is_copied_with_its_rows(user, tmp_path, monkeypatch):
    user.open_tile("Moons")
    assert_both_copies_train_the_model_on_screen(user, tmp_path, monkeypatch)
    assert "It reads a copy of the rows, saved as" in user.window.banner.text.text()
