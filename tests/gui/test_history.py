"""The run history and its chips."""

from PySide6.QtCore import QPoint


def test_dragging_a_slider_leaves_one_run(user):
    user.open_tile("Moons")
    history, slider = user.studio.history, user.studio.sidebar.form.editors["max_depth"].slider
    scored = []
    user.studio.trainer.scored.connect(scored.append)
    y = slider.height() // 2
    user.slide(slider, 0.02)
    user.drag(slider, [QPoint(x, y) for x in range(8, slider.width() * 3 // 4, 3)])
    user.settle()
    assert len(scored) > 2
    assert len(history.records) == 2
    assert history.records[-1].estimator.max_depth == user.studio.setup.estimator().max_depth


def test_a_run_is_restored_with_its_columns_and_seed(user):
    user.open_tile("Moons")
    history, setup, document = user.studio.history, user.studio.setup, user.window.document
    setup.choose("forest")
    setup.set("random_state", None)
    user.settle()
    run = history.records[-1]
    assert isinstance(run.estimator.random_state, int)
    history.pin(run.number, True)
    history.rename(run.number, "mine")
    document.edit("", lambda table: table.with_role(run.features[0], "ignored"))
    user.pick(user.studio.sidebar.algorithm, "CART")
    user.settle()
    history.restore(run)
    user.settle()
    again = history.find(history.current)
    assert (again.number, again.name, again.pinned) == (run.number, "mine", True)
    assert (again.features, again.score) == (run.features, run.score)


def test_chips_are_never_clipped(user):
    user.open_tile("Moons")
    runs = user.studio.runs
    for key in ("forest", "logistic", "knn", "svm", "bayes", "adaboost"):
        user.studio.setup.choose(key)
        user.settle()
    for width in (1280, 1000, 1600):
        user.window.resize(width, 720)
        user.qtbot.wait(20)
        shown = [chip for chip in runs.chips.values() if chip.isVisible()]
        assert all(chip.width() >= chip.sizeHint().width() for chip in shown)
        assert all(runs.rect().contains(chip.geometry()) for chip in shown)
    assert len(shown) > 2
