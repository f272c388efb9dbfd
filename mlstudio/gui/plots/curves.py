"""Learning curves: figures over the steps of training."""

from collections.abc import Mapping, Sequence

import numpy as np
import pyqtgraph as pg
from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import number_text, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, column, label, row

_MOST_POINTS = 300
_HELD_OUT_COLOUR = "#E08A00"
_LOWEST_R2 = -0.2


class CurvePlot(Plot):
    def __init__(self, name: str, n_lines: int) -> None:
        super().__init__(name)
        self.lines = [self.add_line() for _ in range(n_lines)]
        self._cursor = pg.InfiniteLine()
        self.view.addItem(self._cursor, ignoreBounds=True)
        self.view.setMouseEnabled(False, False)
        self.setFocusPolicy(Qt.FocusPolicy.NoFocus)
        self.setMinimumHeight(70)
        self.x_axis.whole = True
        self._shown: Sequence[Mapping[int, float]] = ()
        self.recolour()

    def recolour(self) -> None:
        super().recolour()
        for line, colour in zip(
            self.lines, (theme().colours.accent, _HELD_OUT_COLOUR), strict=False
        ):
            line.setPen(colour, width=2)
        self._cursor.setPen(theme().colours.faint, style=Qt.PenStyle.DashLine)

    def show_curves(self, curves: Sequence[Mapping[int, float]], floor: float = -np.inf) -> None:
        """Steps are counted from 1 on screen."""
        if curves == self._shown:
            return
        self._shown, drawn = curves, []
        for line, curve in zip(self.lines, curves, strict=True):
            points = np.array(sorted(curve.items()), float).reshape(-1, 2)
            points[:, 0] += 1
            points = points[np.isfinite(points[:, 1])]
            if len(points) > _MOST_POINTS:
                points = points[np.linspace(0, len(points) - 1, _MOST_POINTS).astype(int)]
            line.setData(*points.T)
            drawn.append(points)
        points = np.concatenate(drawn)
        (_, low), (steps, high) = (
            (points.min(0), points.max(0)) if len(points) else ((0, 0), (1, 1))
        )
        low = max(low, min(floor, high - 1))
        room = 0.08 * ((high - low) or abs(high) or 1)
        self.view.setRange(
            xRange=(0.8, max(2, steps) * 1.03), yRange=(low - room, high + room), padding=0
        )

    def show_cursor(self, position: int | None) -> None:
        self._cursor.setVisible(position is not None)
        self._cursor.setPos((position or 0) + 1)


class Curves(QWidget):
    """The method's own loss above; the score on training rows and held-out rows below."""

    def __init__(self, trainer: Trainer) -> None:
        super().__init__()
        self._trainer = trainer
        self.loss, self.score = CurvePlot(tr("Loss"), 1), CurvePlot(tr("Score"), 2)
        self._loss_title, self._score_title = ShortLabel(role="strong"), ShortLabel(role="strong")
        self._loss_value = label(role="muted")
        self._keys = label("— " + tr("training"), "muted"), label("— " + tr("held out"), "muted")
        self._scores = QWidget()
        self._scores.setLayout(
            column(row((self._score_title, 1), *self._keys), self.score, spacing=2)
        )
        top = column(row((self._loss_title, 1), self._loss_value), self.loss, spacing=2)
        self.setLayout(column((top, 1), (self._scores, 1)))
        trainer.changed.connect(self._refresh)
        theme().changed.connect(self._recolour)
        self._recolour()

    def _recolour(self) -> None:
        for key, colour in zip(self._keys, (theme().colours.accent, _HELD_OUT_COLOUR), strict=True):
            key.setStyleSheet(f"color: {colour}")

    def _refresh(self) -> None:
        trainer = self._trainer
        frame, headline = trainer.frame, trainer.headline
        moments = frame.moments if frame else ()
        name = next(iter(moments[0].metrics), "") if moments else ""
        title = tr(name) if name else tr("loss")
        self._loss_title.setText(title[:1].upper() + title[1:])
        losses = {
            i: moment.metrics[name] for i, moment in enumerate(moments) if name in moment.metrics
        }
        now = losses.get(trainer.position)
        self._loss_value.setText("" if now is None else number_text(now))
        self.loss.show_curves([losses])

        problem = trainer.stage.data.problem if trainer.stage else "classification"
        self._scores.setVisible(problem != "clustering")
        self._score_title.setText(tr("R²") if problem == "regression" else tr("Accuracy"))
        self.score.y_axis.percent = problem == "classification"
        if headline is not None:
            self.score.show_curves([headline.training_curve, headline.held_out_curve], _LOWEST_R2)
        elif not (frame and frame.finished and trainer.worker.busy):
            live = {i: moment.score for i, moment in enumerate(moments) if moment.score is not None}
            self.score.show_curves([live, {}], _LOWEST_R2)
        for plot in (self.loss, self.score):
            plot.show_cursor(trainer.position if trainer.position < len(moments) - 1 else None)
