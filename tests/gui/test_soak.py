"""A restless user: random actions in quick succession, on ordinary tables and on odd ones.

``MLSTUDIO_SOAK="1 2 3"`` runs other seeds. A failure prints the actions that led to it.
"""

import os
import random

import numpy as np
import polars as pl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from mlstudio.gui.state.sources import Import, Shape
from mlstudio.gui.text import score_text
from mlstudio.workflow.headline import assess

SEEDS = [int(seed) for seed in os.environ.get("MLSTUDIO_SOAK", "0").split()]
ROUNDS, ACTIONS_IN_A_ROUND = 20, 12


def odd_tables(n=40):
    rng = np.random.default_rng(0)
    a, b = rng.normal(size=(2, n))
    kind = np.where(a > 0, "<b>up</b>", "下 & down")
    days = np.datetime64("2020-01-01") + rng.integers(900, size=(2, n))
    words = {name: rng.choice(list("pqr"), n) for name in "uvw"}
    tables = {
        "mixed": {"a": np.where(b > 1, np.nan, a), "b": b, "u": words["u"], "class": kind},
        "one feature": {"a": a, "class": a > 0},
        "one column": {"a": a},
        "flat": {"same": [7] * n, "empty": [None] * n, "a": a, "y": a + b},
        "dates": {"from": days[0], "a": a, "until": days[1]},
        "words": words | {"class": kind},
        "extremes": {"huge": a * 1e140, "tiny": b * 1e-200, "near": 1e15 + b, "y": a * 1e100},
        "two rows": {"a": [1.5, 2.5], "b": [4, 3], "class": ["p", "q"]},
        "many classes": {"a": a, "b": b, "class": [f"c{i % 25}" for i in range(n)]},
    }
    return [Import(pl.DataFrame(t).fill_nan(None).write_csv()) for t in tables.values()]


class Restless:
    """Each action uses a control if it is there, and returns what it chose."""

    def __init__(self, user, seed):
        self.user, self.rng, self.studio = user, random.Random(seed), user.studio
        self.document, self.tab = user.window.document, user.studio.model_tab
        shapes = [Shape(name, str(name), 60) for name in ("moons", "blobs", "sine", None)]
        self.sources = odd_tables() + shapes
        weights = {
            self.open: 3,
            self.algorithm: 5,
            self.parameter: 5,
            self.transport: 5,
            self.scrub: 2,
            self.speed: 1,
            self.target: 2,
            self.feature: 2,
            self.axis: 2,
            self.point: 3,
            self.exclude: 1,
            self.undo: 2,
            self.turn: 4,
            self.option: 2,
        }
        self.actions = [action for action, weight in weights.items() for _ in range(weight)]

    def act(self):
        action = self.rng.choice(self.actions)
        print(action.__name__, action())
        self.user.qtbot.wait(self.rng.choice([0, 0, 1, 5, 20]))

    def any_of(self, widgets):
        usable = [widget for widget in widgets if widget.isVisible() and widget.isEnabled()]
        return self.rng.choice(usable) if usable else None

    def click(self, *buttons):
        if button := self.any_of(buttons):
            name = button.text() or button.accessibleName()
            button.click()
            return name
        return None

    def pick(self, *choosers):
        if (chooser := self.any_of(choosers)) is None:
            return None
        model, enabled = chooser.model(), Qt.ItemFlag.ItemIsEnabled
        if rows := [i for i in range(chooser.count()) if model.flags(model.index(i, 0)) & enabled]:
            chooser.setCurrentIndex(row := self.rng.choice(rows))
            chooser.activated.emit(row)
        return chooser.accessibleName(), chooser.currentText()

    def slide(self, *sliders):
        if slider := self.any_of(sliders):
            slider.setValue(self.rng.randint(0, slider.maximum()))
            return slider.accessibleName(), slider.value()
        return None

    def open(self):
        self.user.window.open(self.sources[index := self.rng.randrange(len(self.sources))])
        return index

    def algorithm(self):
        return self.pick(self.studio.sidebar.algorithm)

    def parameter(self):
        editor = self.any_of(self.studio.sidebar.form.editors.values())
        if hasattr(editor, "slider"):
            return self.slide(editor.slider)
        if hasattr(editor, "chooser"):
            return self.pick(editor.chooser)
        return editor and self.click(editor.box, editor.reset_button)

    def transport(self):
        bar = self.studio.transport
        return self.click(bar.play, bar.play, bar.step, bar.back, bar.stop)

    def scrub(self):
        return self.slide(self.studio.transport.timeline)

    def speed(self):
        return self.pick(self.studio.transport.speed)

    def target(self):
        sidebar = self.studio.sidebar
        if self.rng.random() < 0.6:
            return self.pick(sidebar.target)
        return self.click(*sidebar.problems.values())

    def feature(self):
        view = self.studio.sidebar.feature_popup.list
        if count := view.model().rowCount():
            view.clicked.emit(index := view.model().index(self.rng.randrange(count)))
            return index.row()
        return None

    def axis(self):
        bar = self.tab.plane_bar
        return self.pick(bar.kind, bar.x_axis, bar.y_axis, self.tab.brush_bar.classes)

    def point(self):
        """Paints, moves or erases where there is a brush, and otherwise selects or pans."""
        tool = self.click(*self.tab.brush_bar.buttons.values())
        if plot := self.any_of([self.tab.plot]):
            places = [QPoint(*(self.rng.randint(80, 300) for _ in "xy")) for _ in range(3)]
            self.user.drag(plot.viewport(), places[: self.rng.choice([1, 3])])
            QTest.keyClick(plot, self.rng.choice("+-0"))
        return tool

    def exclude(self):
        share, rng = self.rng.choice([0.3, 0.9, 1]), self.rng
        n_rows = len(self.document.table)
        self.document.select(np.array([rng.random() < share for _ in range(n_rows)], bool))
        self.studio.data_tab.browser.exclude_selected()
        return share

    def undo(self):
        stack = self.document.undo_stack
        (step := self.rng.choice([stack.undo, stack.undo, stack.redo]))()
        return step.__name__

    def turn(self):
        studio = self.studio
        if self.rng.random() < 0.7 and (page := self.click(*studio.explain_tab.buttons.values())):
            return page
        studio.tabs.setCurrentIndex(self.rng.randrange(studio.tabs.count()))
        if self.rng.random() < 0.6:
            studio.show_page(self.rng.choice([studio.model_tab, studio.explain_tab]))
        return studio.tabs.currentIndex()

    def option(self):
        sidebar = self.studio.sidebar
        return self.click(sidebar.automatic, sidebar.hold_out, sidebar.form.advanced_button)

    def let_it_finish(self):
        """Does no more than it takes to have the present settings trained to their end."""
        trainer, bar = self.studio.trainer, self.studio.transport
        self.studio.show_page(self.tab)
        bar.speed.setCurrentIndex(0)
        bar.speed.activated.emit(0)
        self.user.settle()
        for _ in range(2):
            bar.timeline.setValue(bar.timeline.maximum())
            if not trainer.playing and (trainer.would_restart or trainer.is_training):
                bar.play.click()
            self.user.settle()


def assert_all_is_of_one_run(user):
    studio, table = user.studio, user.window.document.table
    trainer, setup, card = studio.trainer, studio.setup, studio.model_tab.score_card
    assert studio.sidebar.algorithm.currentData() == setup.key
    assert studio.sidebar.hold_out.isChecked() == setup.hold_out
    if trainer.error:
        assert (trainer.model, card.score.text()) == (None, "–")
        assert studio.model_tab.message.isVisible()
        assert not (studio.viewer.picture and studio.viewer.picture.request.model)
        return
    stage, frame, request = trainer.stage, trainer.frame, studio.viewer.picture.request
    assert (stage.staging.table, stage.staging.hold_out) == (table, setup.hold_out)
    assert frame.finished
    assert frame.data is stage.training
    assert type(frame.estimator) is setup.algorithm
    for name, editor in studio.sidebar.form.editors.items():
        if name != "random_state":  # "New each time" stands for the seed that was drawn.
            assert getattr(frame.estimator, name) == editor._value
    assert request.scene.data is stage.data
    assert request.model is trainer.model is frame.moments[-1].model
    bar = studio.model_tab.plane_bar
    assert min(bar.x_axis.currentIndex(), bar.y_axis.currentIndex()) >= 0
    if card.method.text() != "Not scored":  # Stop also ends the scoring.
        *_, fresh = assess(frame, stage.test)
        expected = "–" if fresh.score is None else score_text(fresh.score, stage.data.problem)
        assert card.score.text() == expected


@pytest.mark.parametrize("seed", SEEDS)
def test_random_actions_raise_nothing_and_leave_one_run_on_screen(user, caplog, seed):
    user.open_tile("Penguins")
    restless = Restless(user, seed)
    for _ in range(ROUNDS):
        for _ in range(ACTIONS_IN_A_ROUND):
            restless.act()
        restless.let_it_finish()
        print("settled:", user.studio.setup.estimator(), user.studio.trainer.error)
        assert_all_is_of_one_run(user)
    assert [record.exc_info for record in caplog.records] == []


def test_the_legend_counts_every_class_that_finds_no_room(user):
    rows = "".join(f"{i * 7 % 11},{i % 13},c{i % 100}\n" for i in range(300))
    user.window.open(Import(f"a,b,class\n{rows}"))
    user.settle()
    assert user.studio.model_tab.legend.rest_after(11) == "+90"


def test_dates_that_are_predicted_name_their_unit(user):
    user.window.open(Import("a,when\n1.5,2020-01-01\n2,2020-03-01\n4,2021-01-01\n"))
    user.settle()
    user.pick(user.studio.sidebar.target, "when")
    user.settle()
    assert "seconds since 1970" in user.studio.model_tab.notices.texts[0]
