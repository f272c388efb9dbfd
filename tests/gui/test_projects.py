"""Saving and reopening the work, the question about unsaved work, and autosave."""

import os
import subprocess
import sys
from dataclasses import replace

import pytest
from PySide6.QtCore import QPointF

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.catalog import ALGORITHMS
from mlstudio.exports.project_file import load_project, save_project
from mlstudio.gui.file_dialogs import recent_files
from mlstudio.gui.window import MainWindow
from mlstudio.workflow.evaluate.schemes import Scheme
from mlstudio.workflow.picture.planes import PlaneChoice
from tests.exports.projects import edited_table, facts_of, full_project, project_of
from tests.gui.user import User


@pytest.fixture
def user(user):
    user.window.projects.asks = True
    return user


def answer(user, text):
    buttons = user.window.projects.question.buttons()
    user.click(next(button for button in buttons if button.text().replace("&", "") == text))
    user.settle()


def work_on_iris(user):
    user.open_tile("Iris")
    user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
    user.type(user.studio.sidebar.form.editors["C"].box, "4")
    user.settle()


def on_screen(user):
    tab, sidebar = user.studio.model_tab, user.studio.sidebar
    return (
        sidebar.algorithm.currentText(),
        [label.text() for label in (tab.score_card.score, tab.score_card.method)],
        [(list(c.xs), list(c.ys)) for c in (*tab.curves.loss.lines, *tab.curves.score.lines)],
        {chip.text() for chip in user.studio.runs.chips.values() if chip.isVisible()},
        user.studio.transport.counter.text(),
        (tab.plot.x_axis.labelText, tab.plot.y_axis.labelText),
        user.studio.viewer.picture.verdict.predicted.tolist(),
    )


def test_a_saved_project_comes_back_as_it_was_without_training(user, tmp_path, monkeypatch):
    work_on_iris(user)
    user.studio.viewer.choose(PlaneChoice(1, 0))
    user.settle()
    before, path = on_screen(user), tmp_path / "flowers.mlsproj"
    assert user.window.isWindowModified()
    user.press("Ctrl+S")
    user.choose_file(tmp_path / "flowers")
    assert user.window.windowTitle() == "flowers.mlsproj – mlstudio"
    assert recent_files()[0] == path
    user.press("Ctrl+N")
    user.open_tile("Wine")

    with monkeypatch.context() as patch:
        patch.delattr(Estimator, "training")
        user.press("Ctrl+O")
        user.choose_file(path)
    assert on_screen(user) == before
    assert not user.window.isWindowModified()

    user.type(user.studio.sidebar.form.editors["C"].box, "9")
    user.settle()
    user.press("Ctrl+S")
    user.settle()
    assert load_project(path).shown.frame.estimator.C == 9


def test_the_window_gives_back_all_that_a_dropped_project_holds(user, tmp_path):
    project = full_project()
    save_project(project, tmp_path / "p.mlsproj")
    user.drop(tmp_path / "p.mlsproj")
    assert user.studio.sidebar.hold_out.isChecked()
    user.press("Ctrl+Shift+S")
    user.choose_file(tmp_path / "v1.2")
    assert facts_of(load_project(tmp_path / "v1.2.mlsproj")) == facts_of(project)


def test_explain_gets_the_working_back_and_leaves_nothing_unsaved(user, tmp_path):
    save_project(full_project(), tmp_path / "p.mlsproj")
    user.drop(tmp_path / "p.mlsproj")
    score = user.studio.model_tab.score_card.score.text()
    user.press("Ctrl+3")
    user.settle()
    assert len(user.studio.explain_tab.page.view.diagram) > 1
    assert user.studio.model_tab.score_card.score.text() == score
    assert user.window.close()


def test_the_model_of_every_algorithm_is_drawn_from_a_project(user, tmp_path):
    for algorithm in (known for known in ALGORITHMS if known.problem != "regression"):
        save_project(project_of(edited_table(50), algorithm(), True), tmp_path / "p.mlsproj")
        user.drop(tmp_path / "p.mlsproj")
        assert user.window.banner.isHidden(), user.window.banner.text.text()
        assert user.studio.trainer.is_restored
        assert user.studio.viewer.picture.request.model is user.studio.trainer.model


def test_a_damaged_project_is_refused_and_the_table_stays(user, tmp_path):
    user.open_tile("Iris")
    (tmp_path / "p.mlsproj").write_text("a,b\n1,2\n")
    user.drop(tmp_path / "p.mlsproj")
    assert user.window.banner.text.text().endswith("not an mlstudio project, or it is damaged.")
    assert user.window.windowTitle() == "Iris – mlstudio"


def test_looking_is_not_unsaved_work(user):
    user.open_tile("Iris")
    for key in ("Ctrl+1", "Ctrl+3", "Ctrl+4", "Ctrl+2", "Ctrl+R", "Ctrl+N"):
        user.press(key)
        user.settle()
    user.open_tile("Wine")
    assert user.window.document.table.name == "Wine"
    assert user.window.close()


def test_replacing_the_table_asks_first(user):
    work_on_iris(user)
    user.press("Ctrl+N")
    for choice, name in (("Cancel", "Iris"), ("Don't save", "Wine")):
        user.open_tile("Wine")
        answer(user, choice)
        assert user.window.document.table.name == name


def test_closing_saves_painted_points_if_asked_to_and_stays_if_that_fails(user, tmp_path):
    user.open_tile("Paint")
    plot = user.studio.model_tab.plot
    user.click(plot.viewport(), plot.mapFromScene(plot.view.mapViewToScene(QPointF(1, 1))))
    user.settle()
    user.window.projects.path = tmp_path / "gone" / "p.mlsproj"
    assert not user.window.close()
    answer(user, "Save")
    assert user.window.isVisible()
    assert "Cannot write" in user.window.banner.text.text()
    user.window.projects.path = None
    user.window.close()
    answer(user, "Save")
    user.choose_file(tmp_path / "p.mlsproj")
    assert not user.window.isVisible()
    assert len(load_project(tmp_path / "p.mlsproj").table) == 1


@pytest.fixture
def new_user(user, tmp_path):
    """Someone at a further window, which autosaves."""
    windows = []

    def start():
        windows.append(window := MainWindow())
        window.projects.recovery_folder = tmp_path / "recovery"
        window.show()
        person = User(user.qtbot, window)
        person.settle()
        return person

    yield start
    for window in windows:
        window.projects.asks = False
        window.close()
        window.deleteLater()


def test_a_living_windows_work_is_left_alone_and_goes_with_a_clean_exit(new_user, tmp_path):
    first = new_user()
    first.window.projects.autosave.timer.setInterval(0)
    work_on_iris(first)
    first.wait_until(lambda: list(tmp_path.glob("recovery/*/*.work")))
    second = new_user()
    assert second.window.projects.question is None
    assert second.window.close()
    assert list(tmp_path.glob("recovery/*/*.work"))
    first.window.close()
    answer(first, "Don't save")
    assert list((tmp_path / "recovery").iterdir()) == []


def test_work_is_restored_after_a_crash(new_user, tmp_path):
    save_project(full_project(), tmp_path / "p.mlsproj")
    script = """
import os, pathlib
from mlstudio.cli.main import main
from mlstudio.gui import application
from PySide6.QtCore import QTimer
run = application.Application.run

def watch(self):
    def look():
        if list(pathlib.Path("recovery").glob("*/*.work")):
            os._exit(9)
        studio = self.window.studio
        if studio and studio.trainer.is_restored and not studio.work.is_unsaved:
            studio.history.rename(1, "mine")
    timer = QTimer(interval=50, timeout=look)
    timer.start()
    return run(self)

application.Application.run = watch
main()
"""
    folders = {"XDG_CONFIG_HOME": str(tmp_path), "MLSTUDIO_RECOVERY_DIR": "recovery"}
    command = [sys.executable, "-c", script, "p.mlsproj"]
    assert (
        subprocess.run(command, cwd=tmp_path, env=os.environ | folders, timeout=90).returncode == 9
    )

    undecided = new_user()
    answer(undecided, "Later")
    assert undecided.window.close()
    person = new_user()
    answer(person, "Restore")
    assert [run.name for run in person.studio.history.records] == ["mine", "<b>x</b>"]
    assert person.studio.trainer.is_restored
    assert person.window.isWindowModified()
    assert list(tmp_path.glob("recovery/*/*.work"))
    person.press("Ctrl+S")
    person.choose_file(tmp_path / "again.mlsproj")
    assert not list(tmp_path.glob("recovery/*/*"))


def test_a_mapping_of_test_labels_comes_back(user, tmp_path):
    (tmp_path / "test.csv").write_text("a,b\n1,2\n")
    scheme = Scheme("test", test=str(tmp_path / "test.csv"), labels=(("yes.", "yes"),))
    save_project(replace(full_project(), scheme=scheme), tmp_path / "p.mlsproj")
    user.drop(tmp_path / "p.mlsproj")
    assert not user.window.isWindowModified()
    user.press("Ctrl+S")
    user.settle()
    assert load_project(tmp_path / "p.mlsproj").scheme == scheme


def test_the_scaling_comes_back_though_the_chosen_algorithm_has_none(user, tmp_path):
    user.open_tile("Iris")
    setup = user.studio.setup
    setup.choose("knn")
    setup.set("scale", "none")
    setup.choose("cart")
    user.settle()
    user.press("Ctrl+S")
    user.choose_file(tmp_path / "p.mlsproj")
    user.drop(tmp_path / "p.mlsproj")
    setup.choose("knn")
    user.settle()
    assert user.studio.trainer.frame.estimator.scale == "none"


def test_validation_rows_are_read_as_the_table_was(user, tmp_path):
    rows = "".join(f"02/{n}/2024,{'ab'[n > 9]}\n" for n in range(1, 29))
    (tmp_path / "train.csv").write_text(f"day,y\n{rows}")
    (tmp_path / "held.csv").write_text("day,y\n02/03/2024,a\n")
    user.drop(tmp_path / "train.csv")
    user.studio._ask_for_validation()
    user.choose_file(tmp_path / "held.csv")
    assert user.studio.setup.validation.column("day").values[0].month == 2


def test_undo_does_not_take_an_opened_project_from_its_runs(user, tmp_path):
    save_project(project := full_project(), tmp_path / "p.mlsproj")
    user.open_tile("Paint")
    plot = user.studio.model_tab.plot
    user.click(plot.viewport(), plot.mapFromScene(plot.view.mapViewToScene(QPointF(1, 1))))
    user.drop(tmp_path / "p.mlsproj")
    answer(user, "Don't save")
    for key in ("Ctrl+Z", "Ctrl+Shift+Z", "Ctrl+S"):
        user.press(key)
        user.settle()
    assert facts_of(load_project(tmp_path / "p.mlsproj")) == facts_of(project)
