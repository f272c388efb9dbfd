"""Pausing, stepping, scrubbing and stopping a run, and what happens when one goes wrong."""

import sys
import threading
import time

import pytest
from PySide6.QtCore import QPoint
from PySide6.QtWidgets import QLabel

import mlstudio
from mlstudio.core.steps import Step
from mlstudio.core.tasks import checkpoint
from mlstudio.gui.state import viewer
from mlstudio.models.prototypes import Prototypes
from mlstudio.workflow import headline
from mlstudio.workflow.picture.planes import PlaneChoice
from mlstudio.workflow.picture.scene import Spotlight


@pytest.fixture
def endless(monkeypatch):
    """k-means that never finishes, and that notes when it is closed."""
    closed = []

    def train(self, data, rng):
        try:
            for round_ in range(10**9):
                time.sleep(0.002)
                checkpoint()
                model = Prototypes(data.X[:3] + round_ / 1000, 1.0, round_)
                yield Step(0.5, {"inertia": 1 / (1 + round_)}, lambda model=model: model)
        finally:
            closed.append(True)

    monkeypatch.setattr(mlstudio.KMeans, "train", train)
    return closed


def steps(transport):
    position, _, total = transport.counter.text().removeprefix("Step ").replace(",", "").split()
    return int(position), int(total)


def start_endless_run(user):
    user.click(next(t for t in user.window.start_page.tiles if t.accessibleName() == "Shoppers"))
    user.wait_until(
        lambda: user.studio.transport.counter.text() and steps(user.studio.transport)[1] > 20
    )
    return user.studio.transport


def test_pause_step_play_and_stop(user, endless, tmp_path):
    transport = start_endless_run(user)
    assert transport.play.text() == "Pause"
    user.click(transport.play)
    user.settle()
    _, paused_at = steps(transport)
    user.qtbot.wait(60)
    assert (transport.play.text(), steps(transport)[1]) == ("Play", paused_at)

    user.click(transport.step)
    user.settle()
    assert steps(transport) == (paused_at + 1, paused_at + 1)

    user.click(transport.play)
    user.wait_until(lambda: steps(transport)[1] > paused_at + 20)
    user.click(transport.stop)
    user.settle()
    assert transport.note.text() == "Stopped. This model is unfinished."
    assert transport.play.text() == "Train"
    assert user.studio.model_tab.score_card.method.text() == "Not scored"
    assert endless

    user.press("Ctrl+Shift+M")
    user.choose_file(tmp_path / "so far.mls")
    assert user.window.banner.text.text().endswith("The model is unfinished.")
    assert not mlstudio.load(tmp_path / "so far.mls").model_.finished


def test_closing_in_mid_training_ends_the_run(user, endless):
    start_endless_run(user)
    assert user.window.close()
    user.wait_until(lambda: not user.studio.trainer.worker.busy)
    assert endless


def test_another_setting_cancels_the_run_before_it(user, endless):
    start_endless_run(user)
    user.type(user.studio.sidebar.form.editors["n_clusters"].box, "4")
    user.wait_until(lambda: user.studio.trainer.frame.estimator.n_clusters == 4)
    user.wait_until(lambda: endless)
    assert len(endless) == 1


def test_an_exception_in_a_worker_reaches_the_window_and_leaves_it_usable(
    user, monkeypatch, caplog
):
    user.open_tile("Moons")
    monkeypatch.setattr(mlstudio.KMeans, "train", lambda *_: iter([1 / 0]))
    user.pick(user.studio.sidebar.algorithm, "k-means")
    user.settle()
    message = user.studio.model_tab.message
    assert message.isVisible()
    assert message.text.text() == "Something went wrong: ZeroDivisionError: division by zero"
    assert "Traceback" in caplog.text

    monkeypatch.undo()
    user.click(user.studio.transport.play)
    user.settle()
    assert not message.isVisible()
    assert float(user.studio.model_tab.score_card.score.text()) > 0.3


def test_scrubbing_shows_earlier_models_and_replay_comes_back_to_the_end(user):
    user.open_tile("Moons")
    transport, plot = user.studio.transport, user.studio.model_tab.plot
    final, (_, total) = plot.grab().toImage(), steps(transport)
    user.slide(transport.timeline, 0)
    user.settle()
    assert steps(transport) == (1, total)
    assert plot.grab().toImage() != final
    assert user.studio.model_tab.score_card.method.text() == "For the finished model"
    user.click(transport.step)
    user.click(transport.step)
    user.click(transport.back)
    assert steps(transport) == (2, total)

    user.pick(transport.speed, "30 steps / s")
    user.click(transport.play)
    user.wait_until(lambda: transport.play.text() == "Replay")
    user.settle()
    assert steps(transport) == (total, total)
    assert plot.grab().toImage() == final


def test_a_slow_speed_shows_every_step_and_gives_the_same_model(user):
    user.open_tile("Shoppers")
    studio, seen = user.studio, set()
    quick, (_, total) = studio.trainer.model, steps(studio.transport)
    user.pick(studio.transport.speed, "30 steps / s")
    studio.trainer.changed.connect(lambda: seen.add(studio.trainer.position))
    user.press("Ctrl+R")
    user.wait_until(lambda: studio.transport.play.text() == "Replay")
    assert seen == set(range(total))
    assert studio.trainer.model is not quick
    assert (studio.trainer.model.learned.centres == quick.learned.centres).all()


def test_without_automatic_retraining_nothing_happens_until_train(user):
    user.open_tile("Shoppers")
    studio, model = user.studio, user.studio.trainer.model
    user.click(studio.sidebar.automatic, QPoint(8, 8))
    user.type(studio.sidebar.form.editors["n_clusters"].box, "6")
    user.settle()
    assert studio.trainer.model is model
    assert studio.transport.note.text() == "The settings have changed. Press Train."
    user.click(studio.transport.step)
    user.settle()
    assert steps(studio.transport) == (1, 1)
    user.click(studio.transport.play)
    user.settle()
    assert studio.trainer.model.finished
    assert len(studio.trainer.model.learned.centres) == 6


def test_a_model_in_the_spotlight_gets_no_trail_from_the_run_on_screen(user):
    user.open_tile("Shoppers")
    viewer = user.studio.viewer
    assert viewer.picture.trails.shape[1] > 1
    other = mlstudio.KMeans(random_state=5).fit(user.window.document.table).model_
    viewer.set_spotlight(Spotlight(model=other))
    user.settle()
    assert viewer.picture.request.model is other
    assert viewer.picture.trails.shape[1] == 1


def test_this_pyside_keeps_its_references(qapp):
    """PySide6 6.12.0 lost one to None on each call, and one to True on each emit."""
    label = QLabel()
    before = sys.getrefcount(None), sys.getrefcount(True)
    for _ in range(2000):
        label.setText("x")
        label.linkActivated.emit("x")
    assert sys.getrefcount(None) > before[0] - 500
    assert sys.getrefcount(True) > before[1] - 500


def test_replay_takes_up_the_scoring_that_stop_cut_short(user, monkeypatch):
    def forever(*_):
        while True:
            time.sleep(0.002)
            checkpoint()

    user.open_tile("Iris")
    transport, card = user.studio.transport, user.studio.model_tab.score_card
    with monkeypatch.context() as patch:
        patch.setattr(headline, "_cross_validate", forever)
        user.pick(user.studio.sidebar.algorithm, "Kernel SVM")
        user.wait_until(lambda: card.method.text() == "Scoring…")
        user.click(transport.stop)
        user.settle()
    assert (card.score.text(), card.method.text()) == ("–", "Not scored")
    user.click(transport.play)
    user.settle()
    assert card.score.text().endswith("%")


def test_an_axis_that_is_chosen_while_the_features_change_stays_that_feature(user, monkeypatch):
    user.open_tile("Iris")
    shown, make_scene = user.studio.viewer, viewer.scene_for
    started, chosen = threading.Event(), threading.Event()
    names = [feature.name for feature in shown.scene.data.features]

    def held_up(*arguments):
        started.set()
        chosen.wait()
        return make_scene(*arguments)

    shown.choose(PlaneChoice(0, 1))
    user.settle()
    monkeypatch.setattr(viewer, "scene_for", held_up)
    shown.worker._patience.stop()
    shown.worker._patience.setInterval(60_000)  # The wish waits for the scene that is under way.
    user.window.document.edit("", lambda table: table.with_role(names[0], "ignored"))
    user.wait_until(started.is_set)
    shown.choose(PlaneChoice(2, 3))
    chosen.set()
    user.settle()
    assert [axis.name for axis in shown.scene.plane.axes] == names[2:]


def test_picking_the_algorithm_that_stands_in_makes_it_the_choice(user):
    user.open_tile("Iris")
    sidebar = user.studio.sidebar
    user.pick(sidebar.algorithm, "Kernel SVM")
    user.pick(sidebar.target, "petal length")
    user.pick(sidebar.algorithm, "CART")
    user.pick(sidebar.target, "species")
    assert sidebar.algorithm.currentText() == "CART"
