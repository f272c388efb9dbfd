"""The scores of an evaluation: beside their baselines, and fold by fold."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from mlstudio.core.messages import Message, msg
from mlstudio.data.schema import Label
from mlstudio.gui.evaluate.view import View
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable
from mlstudio.gui.state.document import Document
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import (
    STRETCH,
    Chooser,
    ShortLabel,
    column,
    empty,
    frame,
    heading,
    label,
    row,
    scrolling,
    styled,
)
from mlstudio.workflow.evaluate.evaluation import Evaluation
from mlstudio.workflow.evaluate.metrics import METRICS


@dataclass(frozen=True, eq=False)
class Summary:
    evaluation: Evaluation
    figures: Figures
    notes: list[Message]

    @classmethod
    def of(cls, evaluation: Evaluation) -> "Summary":
        """This works out the scores, so it runs on a worker."""
        rows = []
        for name, score in evaluation.scores.items():
            value, spread, baseline = map(
                METRICS[name].text, (score.value, score.spread, score.baseline)
            )
            spread = spread if score.spread is None else f"± {spread}"
            rows.append((METRICS[name].title, value, spread, baseline))
        titles = msg("Metric"), msg("Score"), msg("Spread"), msg("Baseline")
        figures = Figures(titles, rows, strong={0}, flush_right={1, 2, 3})
        return cls(evaluation, figures, [*evaluation.notices, *evaluation.remarks()])


class ScoresCard(QFrame):
    def __init__(self, choose_positive: Callable[[Label | None], None]) -> None:
        super().__init__()
        styled(self, "card").setFixedWidth(382)
        self.title, self.method = ShortLabel(role="title"), label(role="muted", wrap=True)
        self.table, self._help = FigureTable(tr("Scores")), label(role="muted", wrap=True)
        self.positive = Chooser(tr("Positive class"), choose_positive)
        self._focus = frame(row(label(tr("Positive class"), "muted"), (self.positive, 1)))
        self.notes: list[str] = []
        self._notes, self._notes_title = column(spacing=6), heading(tr("Notes"))
        self._metrics: list[str] = []
        area = scrolling(column(self._notes, STRETCH, margin=(0, 0, 6, 0)))
        area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        area.setAccessibleName(tr("Notes"))
        top = column(self.title, self.method, spacing=1)
        parts = top, self.table, self._help, self._focus, 2, self._notes_title, (area, 1)
        self.setLayout(column(*parts, margin=(12, 10, 10, 10), spacing=6))
        self.table.picked.connect(self._explain)

    def show_summary(self, summary: Summary) -> None:
        result = summary.evaluation
        self.title.setText(tr(result.estimator.title))
        method, n_done = result.plan.description, len(result.folds)
        so_far = msg("{method}: {n:# fold|# folds} so far", method=method, n=n_done)
        self.method.setText(say(method if result.finished else so_far))
        self._metrics = list(result.scores)
        self.table.show_figures(summary.figures)
        self.table.setFixedHeight(30 + 24 * len(summary.figures.rows))
        self._help.setText(say(result.baseline))
        self._focus.setVisible(bool(result.classes))
        options = [(None, tr("None: the mean over classes")), *enumerate(map(str, result.classes))]
        self.positive.offer(options, result.positive)
        if (notes := [say(note) for note in summary.notes]) != self.notes or not notes:
            self.notes = notes
            empty(self._notes)
            for text in notes:
                self._notes.addWidget(label(text, "note", wrap=True))
            self._notes_title.setVisible(bool(notes))

    def _explain(self, index: int) -> None:
        self._help.setText(say(METRICS[self._metrics[index]].help))


class FoldsView(View[Figures]):
    title = "Folds"

    def __init__(self, document: Document) -> None:
        super().__init__(document)
        self.table = FigureTable(tr("Scores by fold"))
        meaning = tr(
            "The scores on the left are taken over the held-out rows of all folds together. "
            "The spread is the standard deviation of these."
        )
        self.setLayout(column((self.table, 1), label(meaning, "muted", wrap=True)))

    def work(self, evaluation: Evaluation) -> Callable[[], Iterable[Figures]]:
        return lambda: [_by_fold(evaluation)]

    def show_result(self, result: Figures) -> None:
        self.table.show_figures(result)


def _by_fold(evaluation: Evaluation) -> Figures:
    scores = {name: score.folds for name, score in evaluation.scores.items() if score.folds}
    rows: list[list[Cell]] = [
        [
            *(i + 1, len(fold.rows), round(1000 * fold.seconds, 1)),
            *(
                METRICS[name].text(each[i] if i < len(each) else None)
                for name, each in scores.items()
            ),
        ]
        for i, fold in enumerate(evaluation.folds)
    ]
    titles = msg("Fold"), msg("Rows"), msg("Fit, ms"), *(METRICS[name].title for name in scores)
    return Figures(titles, rows, {2: ",.1f"}, stretch=-1, flush_right=range(len(titles)))
