"""The GIF of a run and the report: files that take several pictures, and some waiting."""

from collections.abc import Callable
from functools import cached_property, partial
from pathlib import Path

from PySide6.QtCore import QObject, QSize, QTimer
from PySide6.QtGui import QImage
from PySide6.QtWidgets import QWidget

from mlstudio.core.files import write_bytes
from mlstudio.core.messages import Message, msg
from mlstudio.exports.animation import gif_of, steps_to_show
from mlstudio.exports.report import Illustration, report_of
from mlstudio.gui.explain.trees.drawing import lettering_for
from mlstudio.gui.file_dialogs import ask_where_to_save
from mlstudio.gui.panels.banner import Banner
from mlstudio.gui.pictures.easel import Easel, Pose, off_screen, settled_sketch
from mlstudio.gui.pictures.finding import name_of
from mlstudio.gui.pictures.picture_menu import MOST_NODES
from mlstudio.gui.pictures.sketch import SHARP, Sketch, pixels_of, png_of, tree_sketch
from mlstudio.gui.pictures.svg import draft_svg, finish_svg
from mlstudio.gui.plots.curves import Curves
from mlstudio.gui.saving import Saving
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.history import History
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer, earlier_models, scene_for
from mlstudio.gui.text import number_text, say, tr
from mlstudio.gui.worker import Worker
from mlstudio.models.tree import Tree
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_diagram import Diagram, Folding, Lettering
from mlstudio.workflow.explain.tree_inspection import Showing
from mlstudio.workflow.picture.scene import Scene
from mlstudio.workflow.project import ShownRun
from mlstudio.workflow.run import Frame

_POLL_MS = 50
_CHART_SIZE = QSize(380, 230)
_ROOM_FOR_A_TREE = 1000, 1100


class Productions(QObject):
    """Makes one at a time; asking for another, or opening another table, cancels it."""

    def __init__(
        self,
        studio: QWidget,
        document: Document,
        trainer: Trainer,
        viewer: Viewer,
        history: History,
        saving: Saving,
    ) -> None:
        super().__init__(studio)
        self._studio, self._document, self._trainer = studio, document, trainer
        self._viewer, self._history, self._saving = viewer, history, saving
        self.banner, self._worker = Banner(studio, top=-72), Worker(self, "report")
        self._start: Callable[[ShownRun], None] | None = None
        self._poll = QTimer(self, interval=_POLL_MS)
        self._poll.timeout.connect(self._start_if_ready)
        document.opened.connect(self.cancel)

    @cached_property
    def _easel(self) -> Easel:
        return Easel(self._studio, self._document, self._trainer, self._viewer)

    @cached_property
    def _curves(self) -> Curves:
        curves = Curves(self._trainer, marks_position=False)
        off_screen(curves, self._studio)
        for chart in (curves.loss, curves.score):
            chart.setFixedSize(_CHART_SIZE)
        return curves

    def save_gif(self) -> None:
        def chosen(path: Path) -> None:
            if self._trainer.is_restored and self._trainer.is_current:
                self._trainer.retrace()
            self._when_ready(partial(self._film, path))

        self._ask(tr("Save the training as a GIF"), tr("Animated GIF"), "training.gif", chosen)

    def save_report(self) -> None:
        def chosen(path: Path) -> None:
            self._when_ready(partial(self._report, path))

        self._ask(tr("Save a report"), tr("Web page"), "report.html", chosen)

    def cancel(self) -> None:
        self._poll.stop()
        self._worker.cancel()
        if self._start is not None:
            self._start = None
            self._easel.clear()
            self.banner.hide()

    def _ask(self, title: str, kind: str, ending: str, chosen: Callable[[Path], None]) -> None:
        if (table := self._document.table) is not None:
            name = f"{Path(table.name).stem}-{ending}"
            ask_where_to_save(self._studio, title, kind, name, chosen)

    def _when_ready(self, start: Callable[[ShownRun], None]) -> None:
        self.cancel()
        self._start = start
        self._show_progress(tr("Waiting for training and scoring to end…"), None)
        self._poll.start()
        self._start_if_ready()

    def _start_if_ready(self) -> None:
        trainer = self._trainer
        if self._start is None or trainer.worker.busy or (trainer.playing and trainer.is_training):
            return
        self._poll.stop()
        if trainer.stage and trainer.frame and trainer.frame.kept:
            self._start(ShownRun(trainer.stage, trainer.frame, trainer.headline))
        else:
            self._fail(msg("There is no model yet."))

    def _show_progress(self, text: str, progress: float | None) -> None:
        self.banner.working(text, progress, (tr("Cancel"), self.cancel))

    def _fail(self, message: Message) -> None:
        self.cancel()
        self._saving.failed.emit(message)

    def _write(self, path: Path, content: Callable[[], bytes]) -> None:
        self.cancel()
        self._saving.write(path, lambda: write_bytes(path, content()), "")

    def _scene_of(self, run: ShownRun) -> Callable[[], Scene]:
        """On the axes that were on screen last."""
        model = run.frame.moments[run.frame.kept[-1]].model
        return partial(scene_for, run.stage, self._viewer.scene, None, model)

    def _film(self, path: Path, run: ShownRun) -> None:
        poses = [_pose(run.frame, step) for step in steps_to_show(run.frame.kept)]
        images: list[QImage] = []

        def painted(sketch: Sketch) -> None:
            images.append(sketch.image(1))
            self._show_progress(tr("Drawing the film…"), len(images) / len(poses))
            if len(images) == len(poses):
                self._write(path, lambda: gif_of([pixels_of(image) for image in images]))

        self._show_progress(tr("Drawing the film…"), 0)
        self._easel.paint(self._scene_of(run), poses, 1, painted, self._fail)

    def _report(self, path: Path, run: ShownRun) -> None:
        """The curves are drawn first, while the run is sure to be the one on screen."""
        drawings, runs, font = self._charts(), self._history.records, self._studio.font()
        model, earlier, _ = _pose(run.frame, run.frame.kept[-1])

        def draw(tree: tuple[Diagram, Message] | None) -> None:
            if tree:
                title = tr("Tree: {summary}", summary=tree[1])
                drawings.append((title, draft_svg(tree_sketch(title, tree[0], font)), True))
            self._easel.paint(self._scene_of(run), [(model, earlier, "")], SHARP, write, self._fail)

        def write(sketch: Sketch) -> None:
            name, image = sketch.name, sketch.image()

            def content() -> bytes:
                pictures = [Illustration(name, "image/png", png_of(image))]
                pictures += [
                    Illustration(title, "image/svg+xml", finish_svg(draft), wide)
                    for title, draft, wide in drawings
                ]
                return report_of(run, runs, pictures, say).encode(errors="replace")

            self._write(path, content)

        self._show_progress(tr("Drawing the report…"), None)
        self._worker.call(partial(_whole_tree, run, lettering_for(font)), draw, self._fail)

    def _charts(self) -> list[tuple[str, bytes, bool]]:
        curves = self._curves
        curves.show()
        charts = (chart for chart in (curves.loss, curves.score) if not chart.isHidden())
        sketches = [settled_sketch(name_of(chart), chart) for chart in charts]
        drawings = [
            (tr("{figure} at each step of training", figure=sketch.name), draft_svg(sketch), False)
            for sketch in sketches
        ]
        curves.hide()
        return drawings


def _pose(frame: Frame, step: int) -> Pose:
    moment = frame.moments[step]
    parts = [tr(frame.estimator.title), tr("step {i:,} of {n:,}", i=step + 1, n=len(frame.moments))]
    parts += [f"{tr(name)} {number_text(value)}" for name, value in moment.metrics.items()][:1]
    parts += [say(moment.note)] if moment.note else []
    return moment.model, earlier_models(frame, step), " · ".join(parts)


def _whole_tree(run: ShownRun, lettering: Lettering) -> tuple[Diagram, Message] | None:
    """All of a tree that can be read at the width of a page, and otherwise its top."""
    subject, showing = Subject(run.stage, run.frame, run.frame.kept[-1]), Showing(lettering)
    if not isinstance(tree := subject.model.learned, Tree):
        return None
    show = partial(showing.show, subject, None, room=_ROOM_FOR_A_TREE, with_pruned=False)
    if len(tree) <= MOST_NODES:
        whole = show(Folding(everything=True))
        if whole.diagram.size()[0] <= 1.4 * _ROOM_FOR_A_TREE[0]:
            return whole.diagram, whole.summary
    top = show(Folding())
    return top.diagram, msg("{summary}; + counts the leaves that are folded", summary=top.summary)
