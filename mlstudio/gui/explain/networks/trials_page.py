"""Two ways out of a local minimum, side by side: restarts and simulated annealing."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PySide6.QtGui import QColor

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.mlp import MLP
from mlstudio.algorithms.parts.network_search import verdict
from mlstudio.core.messages import msg
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, button, column, label, row
from mlstudio.models.base import Model
from mlstudio.workflow.explain.network_trials import (
    Comparison,
    Trial,
    best_of,
    compare,
    with_annealing,
    with_restarts,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.scene import Spotlight


class TrialsPage(Page[tuple[Subject, Comparison]]):
    title = "Restarts and annealing"
    follows_film = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._found = Comparison(0, 0)
        self._subject: Subject | None = None
        self._picked: Trial | None = None
        self.summary = label(role="muted", wrap=True)
        self.charts = Chart(tr("Restarts"), tr("Epochs")), Chart(tr("Annealing"), tr("Epochs"))
        self.bests = ShortLabel(), ShortLabel()
        self.buttons = (
            button(tr("Use restarts"), partial(self._adopt, with_restarts)),
            button(tr("Use annealing"), partial(self._adopt, with_annealing)),
        )
        halves = (
            (column((chart, 1), row((best, 1), use), spacing=2), 1)
            for chart, best, use in zip(self.charts, self.bests, self.buttons, strict=True)
        )
        self.table = FigureTable(tr("Descents"))
        self.table.picked.connect(self._pick)
        self.setLayout(column(self.summary, (row(*halves, spacing=16), 1), (self.table, 1)))
        theme().changed.connect(self._draw)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, MLP)

    def work(self, subject: Subject) -> Callable[[], Iterator[tuple[Subject, Comparison]]]:
        estimator = subject.estimator
        assert isinstance(estimator, MLP)
        return lambda: ((subject, found) for found in compare(estimator, subject.data))

    def show_result(self, result: tuple[Subject, Comparison]) -> None:
        self._subject, self._found = subject, found = result
        if self._picked and self._picked not in self._trials():
            self._picked = None
            self.context.viewer.set_spotlight(None)
        validated = bool(found.restarts[0].descent.validation_losses)
        loss = msg("Validation loss") if validated else msg("Loss")
        parts = [
            tr(
                "{loss} of {n} descents each. A restart draws new weights. Annealing shakes the "
                "present ones, and accepts a worse result with a chance that cools.",
                loss=loss,
                n=found.n_descents,
            )
        ]
        if found.n_rows < len(subject.data):
            parts.append(tr("On a sample of {n:,} rows.", n=found.n_rows))
        if not found.complete:
            parts.append(tr("Training…"))
        self.summary.setText(" ".join(parts))
        self.table.show_figures(self._figures(subject.data.problem == "classification"))
        self._draw()

    def _trials(self) -> tuple[Trial, ...]:
        return self._found.restarts + self._found.annealing

    def _figures(self, classifies: bool) -> Figures:
        found, trials = self._found, self._trials()
        names = [msg("Start {n}", n=n + 1) for n in range(len(found.restarts))]
        names += [
            msg("Shake {n}", n=n) if n else msg("Unshaken") for n in range(len(found.annealing))
        ]
        rows: list[tuple[Cell, ...]] = []
        for name, trial in zip(names, trials, strict=True):
            descent = trial.descent
            outcome = (descent.chance, verdict(descent)) if descent.shaken else (None, "")
            rows.append((name, len(descent.losses), descent.result, trial.score, *outcome))
        score = msg("Accuracy") if classifies else msg("R²")
        bests = best_of(found.restarts), best_of(found.annealing)
        return Figures(
            (msg("Descent"), msg("Epochs"), msg("Loss"), score, msg("Chance"), msg("Verdict")),
            rows,
            formats={2: ".3g", 3: ".1%" if classifies else ".3f", 4: ".0%"},
            strong=[index for index, trial in enumerate(trials) if trial in bests],
            stretch=5,
        )

    def _draw(self) -> None:
        """Both charts have one scale. The best descent is in the accent colour."""
        found, faint = self._found, QColor(theme().colours.faint)
        if not found.restarts:
            return
        # A shake starts from a loss that would dwarf all else, so the restarts set the top.
        top = max(max(_curve(trial), default=0) for trial in found.restarts)
        bottom = min(min(_curve(trial), default=top) for trial in self._trials())
        ways = found.restarts, found.annealing
        for chart, text, trials in zip(self.charts, self.bests, ways, strict=True):
            best, lines, start = best_of(trials), [], 1
            for trial in trials:
                own = None if trial is best else (faint.red(), faint.green(), faint.blue())
                curve = _curve(trial)
                epochs = start + np.arange(len(curve))
                lines.append(
                    Line(epochs, curve, "", SECOND_COLOUR if trial is self._picked else own)
                )
                start += len(curve)
            chart.show_lines(lines)
            chart.plot.view.setYRange(bottom, top if top > bottom else bottom + 1, padding=0.06)
            text.setText(tr("Best: {loss:.3g}", loss=best.descent.result) if best else "")

    def _pick(self, index: int) -> None:
        self._picked = self._trials()[index]
        self.context.viewer.set_spotlight(Spotlight(model=self._picked.model))
        self._draw()

    def _adopt(self, way: Callable[[MLP, int], MLP]) -> None:
        if self._subject and isinstance(estimator := self._subject.estimator, MLP):
            self.context.setup.adopt(way(estimator, self._found.n_descents))


def _curve(trial: Trial) -> tuple[float, ...]:
    return trial.descent.validation_losses or trial.descent.losses
