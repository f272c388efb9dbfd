"""The ROC, precision-recall and calibration curves."""

from collections.abc import Callable, Iterable
from typing import ClassVar

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.gui.evaluate.view import View
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import say
from mlstudio.gui.widgets import column, label
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.evaluate import class_curves
from mlstudio.workflow.evaluate.evaluation import Evaluation
from mlstudio.workflow.evaluate.metrics import Outcome
from mlstudio.workflow.picture.colours import class_colour

GREY = (150, 158, 170)
"""For what chance or a baseline would give."""
_MOST_CLASSES = 12
_MOST_POINTS = 500

_Result = tuple[list[Line], Figures, int]
"""With the number of classes that are left out."""


class _CurveView(View[_Result]):
    problem = "classification"
    curve: ClassVar["staticmethod[[Outcome, int], class_curves.Curve]"]
    axes: ClassVar[tuple[Message, Message]]
    summary: ClassVar[Message]
    meaning: ClassVar[Message]
    has_diagonal: ClassVar[bool] = True

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.chart, self.table = Chart(say(self.axes[1]), say(self.axes[0])), FigureTable("")
        self.table.setAccessibleName(say(self.summary))
        self.chart.plot.x_axis.percent = self.chart.plot.y_axis.percent = True
        self._meaning = label(role="muted", wrap=True)
        self.setLayout(column((self.chart, 1), self.table, self._meaning))

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[_Result]]:
        kind = type(self)
        return lambda: [kind._drawn(evaluation)]

    @classmethod
    def _drawn(cls, evaluation: Evaluation) -> _Result:
        outcome, positive = evaluation.outcome, evaluation.positive
        counts = np.bincount(outcome.truth, minlength=len(evaluation.classes))
        present = np.flatnonzero(counts) if positive is None else np.array([positive])
        shown: Longs = np.sort(present[np.argsort(-counts[present], kind="stable")[:_MOST_CLASSES]])
        lines, rows = [Line([0, 1], [0, 1], colour=GREY)] if cls.has_diagonal else [], []
        for c in shown:
            x, y, summary = cls.curve(outcome, c)
            if not cls.has_diagonal:  # Precision holds until the next row; a slope would flatter.
                x, y = np.repeat(x, 2)[:-1], np.repeat(y, 2)[1:]
            # Points evenly spaced along the curve keep its corners, however the rows crowd.
            length = np.append(0, np.cumsum(np.hypot(np.diff(x), np.diff(y))))
            kept = length.searchsorted(np.linspace(0, length[-1], _MOST_POINTS)).clip(0, len(x) - 1)
            lines.append(Line(x[np.unique(kept)], y[np.unique(kept)], colour=class_colour(c)))
            rows.append((str(evaluation.classes[c]), int(counts[c]), summary))
        if not cls.has_diagonal and len(shown) == 1:
            lines.insert(0, Line([0, 1], [counts[shown[0]] / counts.sum()] * 2, colour=GREY))
        colours = {i: class_colour(c) for i, c in enumerate(shown)}
        titles = msg("Class, against the others"), msg("Rows"), cls.summary
        return lines, Figures(titles, rows, {2: ".3f"}, colours=colours), len(present) - len(shown)

    def show_result(self, result: _Result) -> None:
        lines, figures, n_hidden = result
        self.chart.show_lines(lines)
        self.chart.plot.x_axis.whole = False
        self.chart.plot.view.setRange(xRange=(0, 1), yRange=(0, 1), padding=0.04)
        self.table.show_figures(figures)
        self.table.setFixedHeight(30 + 24 * min(4, len(figures.rows)))
        more = msg("{meaning} Only the largest classes are drawn.", meaning=self.meaning)
        self._meaning.setText(say(more if n_hidden else self.meaning))


class RocView(_CurveView):
    title = "ROC"
    curve = staticmethod(class_curves.roc)
    axes = msg("false positive rate"), msg("True positive rate")
    summary = msg("AUC")
    meaning = msg("The nearer to the top left corner, the better. The grey line is guessing.")


class PrecisionRecallView(_CurveView):
    title = "PR"
    curve = staticmethod(class_curves.precision_recall)
    axes = msg("recall"), msg("Precision over recall")
    summary = msg("Average precision")
    meaning = msg("The higher, the better. Guessing gives a level line at the class's share.")
    has_diagonal = False


class CalibrationView(_CurveView):
    title = "Calibration"
    curve = staticmethod(class_curves.calibration)
    axes = msg("predicted probability"), msg("Share of rows that are of the class")
    summary = msg("Brier score")
    meaning = msg("Probabilities that mean what they say lie on the grey line.")
