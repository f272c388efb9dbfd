"""Learning curves: figures over the steps of training."""

from collections.abc import Mapping

import numpy as np
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QWidget

from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import number_text, tr
from mlstudio.gui.widgets import column
from mlstudio.workflow.picture.colours import Colour

_LOWEST_R2 = -1


def _line(curve: Mapping[int, float], name: str = "", colour: Colour | None = None) -> Line:
    """Steps are counted from 1 on screen."""
    steps = sorted(curve)
    return Line(np.array(steps) + 1, [curve[step] for step in steps], name, colour)


class Curves(QWidget):
    """The method's own loss above; the score on training rows and held-out rows below."""

    def __init__(self, trainer: Trainer, *, marks_position: bool = True) -> None:
        super().__init__()
        self._trainer, self._marks_position = trainer, marks_position
        self.loss, self.score = Chart(tr("Loss")), Chart(tr("Accuracy"))
        self._shown: tuple[object, ...] = ()
        self.setLayout(column((self.loss, 1), (self.score, 1)))
        trainer.changed.connect(self._refresh)

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _refresh(self) -> None:
        trainer = self._trainer
        shown = trainer.stage, trainer.frame, trainer.headline, trainer.position
        if not self.isVisible() or shown == self._shown:
            return
        self._shown = shown
        moments = trainer.frame.moments if trainer.frame else ()
        is_marked = self._marks_position and trainer.position < len(moments) - 1
        marker = trainer.position + 1 if is_marked else None
        self._show_loss([moment.metrics for moment in moments], marker)

        problem = trainer.stage.data.problem if trainer.stage else "classification"
        self.score.setVisible(problem != "clustering")
        if moments and trainer.frame and trainer.frame.finished:
            self.loss.setVisible(any(moment.metrics for moment in moments))
        elif moments and moments[0].metrics:
            self.loss.show()
        self.score.title.setText(tr("R²") if problem == "regression" else tr("Accuracy"))
        self.score.plot.y_axis.percent = problem == "classification"
        if trainer.headline is not None:
            curves = trainer.headline.training_curve, trainer.headline.held_out_curve
        elif trainer.frame and trainer.frame.finished and trainer.worker.busy:
            return  # The full curves are about to come.
        else:
            curves = {i: m.score for i, m in enumerate(moments) if m.score is not None}, {}
        training, held = ({i: max(v, _LOWEST_R2) for i, v in curve.items()} for curve in curves)
        lines = _line(training, tr("training")), _line(held, tr("held out"), SECOND_COLOUR)
        self.score.show_lines(lines, marker=marker)

    def _show_loss(self, metrics: list[Mapping[str, float]], marker: int | None) -> None:
        """The first metric, and beside it one named "validation <that>" if there is one."""
        name = next(iter(metrics[0]), "loss") if metrics else "loss"
        own, validation = (
            {i: figures[key] for i, figures in enumerate(metrics) if key in figures}
            for key in (name, f"validation {name}")
        )
        now = own.get(self._trainer.position)
        title = tr(name) if now is None else f"{tr(name)}  {number_text(now)}"
        self.loss.title.setText(title[:1].upper() + title[1:])
        second = [_line(validation, tr("validation"), SECOND_COLOUR)] if validation else []
        self.loss.show_lines([_line(own), *second], marker=marker)
        best = min(validation, key=validation.__getitem__) + 1 if validation else None
        ended = self._trainer.frame is not None and self._trainer.frame.finished
        self.loss.show_flag(best, tr("early stop") if ended else tr("best so far"))
