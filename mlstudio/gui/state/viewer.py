"""The plane on screen and the newest picture of it."""

import time
from collections.abc import Iterator
from dataclasses import replace

import numpy as np
from PySide6.QtCore import QObject, Signal
from PySide6.QtGui import QColor

from mlstudio.core.messages import Message
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.theme import theme
from mlstudio.gui.worker import Worker
from mlstudio.kernels.arrays import Longs
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture.colours import Colour, Paints
from mlstudio.workflow.picture.opening_plane import opening_choice
from mlstudio.workflow.picture.painter import Painter, Picture, Request
from mlstudio.workflow.picture.planes import PlaneChoice
from mlstudio.workflow.picture.scene import Scene, Spotlight
from mlstudio.workflow.picture.viewport import Viewport
from mlstudio.workflow.run import Frame
from mlstudio.workflow.stage import Stage
from mlstudio.workflow.take import CORES_ARE_SCARCE

_LONGEST_TRAIL = 60
_REST = 4 if CORES_ARE_SCARCE else 0
"""During training, the pause after a picture as a multiple of the time that it took."""


class Viewer(QObject):
    """Draws on a thread of its own, so the picture never waits behind training."""

    axes_changed = Signal()
    """The scene has other axes. The plot answers with a viewport that fits them."""
    changed = Signal()
    failed = Signal(object)

    def __init__(self, document: Document, trainer: Trainer) -> None:
        super().__init__(document)
        self._document, self._trainer = document, trainer
        self.worker = Worker(self, "draw", serial=True)
        self._painter = Painter()
        self.scene: Scene | None = None
        self.picture: Picture | None = None
        self._wish: PlaneChoice | None = None
        """Another plane for the data of the scene."""
        self._opening: tuple[Stage, PlaneChoice] | None = None
        self._plot: object = None
        self._spotlight: tuple[Stage | None, Spotlight] | None = None
        self._view: Viewport | None = None
        self._asked: tuple[object, ...] = ()
        self._asked_at = self._rest_until = 0.0
        document.opened.connect(self._clear)
        for signal in (trainer.changed, document.selection_changed, theme().changed):
            signal.connect(self._draw)

    def choose(self, choice: PlaneChoice) -> None:
        self._wish = choice
        self._draw()

    def open_on(self, stage: Stage, choice: PlaneChoice) -> None:
        """The first plane of a table that has just been opened, if these rows are drawn first."""
        self._opening = stage, choice

    def set_viewport(self, plot: object, view: Viewport | None) -> None:
        """None while a plot is hidden. Only one is shown at a time."""
        if view is not None or plot is self._plot:
            self._plot, self._view = plot, view
            self._draw()

    def set_spotlight(self, spotlight: Spotlight | None, stage: Stage | None = None) -> None:
        """It lasts while the rows on screen stay the same, or are those of ``stage``."""
        self._spotlight = (stage or self._trainer.stage, spotlight) if spotlight else None
        self._draw()

    def selected_row(self) -> int | None:
        """The row of the stage that is selected alone, if one is."""
        selection, stage = self._document.selection, self._trainer.stage
        if selection is None or stage is None or stage.staging.table is not self._document.table:
            return None
        rows = stage.data.table_rows
        chosen = selection if rows is None else selection[rows]
        return int(chosen.argmax()) if np.count_nonzero(chosen) == 1 else None

    def select(self, rows: Longs) -> None:
        """Select rows of the scene. A slice goes through a row that is selected alone."""
        scene, stage = self.scene, self._trainer.stage
        if not scene or not stage or stage.staging.table is not self._document.table:
            return
        if scene.data is stage.data:
            anchor = int(rows[0]) if len(rows) == 1 and scene.plane.caption else None
            self._wish = replace(scene.choice, anchor=anchor)
            selection = np.zeros(len(stage.staging.table), bool)
            selection[scene.table_rows(rows)] = True
            self._document.select(selection)

    def _clear(self) -> None:
        self.worker.cancel()
        self.scene = self.picture = self._wish = self._opening = None
        self._asked, self._spotlight = (), None
        self.changed.emit()

    def _draw(self) -> None:
        trainer, stage, view = self._trainer, self._trainer.stage, self._view
        if stage is None:
            if trainer.error and self.scene:
                self._clear()
            return
        colours, table = theme().colours, stage.staging.table
        selection = self._document.selection if table is self._document.table else None
        model, hurried = trainer.model, trainer.is_hurrying and trainer.is_current
        light = self._spotlight[1] if self._spotlight and self._spotlight[0] is stage else None
        model = (light and light.model) or model
        asked = self._wish, stage, view, id(selection), light, colours, hurried, model
        if view is None or asked == self._asked:
            return
        resting = self.worker.busy or time.perf_counter() < self._rest_until
        if hurried and resting and asked[:-1] == self._asked[:-1]:
            return  # Another frame of training will ask again.
        self._asked, self._asked_at = asked, time.perf_counter()
        before, wish = self.scene, self._wish
        # A model in the spotlight has no part in this run's film, and so no trail.
        earlier = () if light and light.model else earlier_models(trainer.frame, trainer.position)
        if before is None and self._opening and self._opening[0] is stage:
            wish = self._opening[1]
        paints, painter = theme_paints(), self._painter

        def work() -> Iterator[Scene | Picture]:
            scene = scene_for(stage, before, wish, model)
            if _has_other_axes(scene, before):
                yield scene
            else:
                yield from painter.pictures(
                    Request(scene, view, paints, model, earlier, selection, light, hurried)
                )

        self.worker.stream(
            work, lambda result: self._receive(result, wish), self._fail, patient=True
        )

    def _receive(self, result: Scene | Picture, wish: PlaneChoice | None) -> None:
        scene = result if isinstance(result, Scene) else result.request.scene
        if self._wish is wish:
            self._wish = None
            self._asked = (None, *self._asked[1:])
        elif self._wish and self.scene and self.scene.data is not scene.data:
            # A later wish counts its columns and rows in the scene that is now replaced.
            self._wish = self._wish.carried(self.scene.data, scene.data)
        self.scene = scene
        if isinstance(result, Scene):
            self.picture, self._asked = None, ()
            self.axes_changed.emit()
            self._draw()
        else:
            self.picture = result
            now = time.perf_counter()
            self._rest_until = now + _REST * (now - self._asked_at)
        self.changed.emit()

    def _fail(self, message: Message) -> None:
        self.picture = None
        self.changed.emit()
        self.failed.emit(message)


def earlier_models(frame: Frame | None, position: int) -> tuple[FittedModel, ...]:
    """Those whose landmarks leave a trail behind the model of this moment."""
    models = []
    for moment in reversed(frame.moments[: position + 1] if frame else ()):
        models += [moment.model] if moment.model else []
        if moment.restart or len(models) > _LONGEST_TRAIL:
            break
    return tuple(reversed(models[1:]))


def theme_paints() -> Paints:
    return Paints(_rgb(theme().colours.card), _rgb(theme().colours.ink))


def _rgb(code: str) -> Colour:
    colour = QColor(code)
    return colour.red(), colour.green(), colour.blue()


def scene_for(
    stage: Stage, before: Scene | None, wish: PlaneChoice | None, model: FittedModel | None
) -> Scene:
    """Keep the axes across edits and algorithms, for as long as the target stays."""
    data, choice = stage.data, wish
    if before is not None:
        choice = wish or before.choice
        if before.data is data and choice == before.choice:
            return before
        if before.data is not data:
            supervised = "clustering" not in (data.problem, before.data.problem)
            retargeted = supervised and data.target.name != before.data.target.name
            choice = None if retargeted else choice.carried(before.data, data)
    choice = choice or opening_choice(data, model if model and model.finished else None)
    return Scene(data, choice, stage.test_rows)


def _has_other_axes(scene: Scene, before: Scene | None) -> bool:
    return before is None or scene.plane.axes != before.plane.axes
