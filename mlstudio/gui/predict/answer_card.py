"""What a model says of one row."""

from PySide6.QtWidgets import QFrame, QSizePolicy

from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.text import number_text, tr
from mlstudio.gui.widgets import STRETCH, ShortLabel, column, label, restyle, styled
from mlstudio.models.base import NOISE
from mlstudio.workflow.picture.colours import class_colour
from mlstudio.workflow.predict.what_if import Answer

_LONGEST_LARGE_TEXT = 11


class AnswerCard(QFrame):
    def __init__(self) -> None:
        super().__init__()
        styled(self, "card")
        self.title, self.answer = ShortLabel(role="heading"), ShortLabel(role="display")
        self.remark = label(role="muted", wrap=True)
        self.shares = FigureTable(tr("Probabilities"))
        self.shares.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Expanding)
        parts = self.title, self.answer, self.remark, (self.shares, 1000), STRETCH
        self.setLayout(column(*parts, spacing=4, margin=(14, 12, 12, 10)))
        self.show_text("")

    def show_text(self, text: str) -> None:
        """In place of an answer."""
        self.title.setText(tr("Prediction").upper())
        self.answer.setText("–")
        self.remark.setText(text)
        self.remark.show()
        self.shares.hide()

    def show_answer(self, answer: Answer, n_missing: int) -> None:
        target, value = answer.model.target, answer.value
        if target.problem == "clustering":
            text = tr("Noise") if value == NOISE else tr("Cluster {n}", n=int(value))
            self.title.setText(tr("Prediction").upper())
        else:
            text = str(target.classes[int(value)]) if target.classes else number_text(value)
            self.title.setText(tr("Predicted {name}", name=target.name).upper())
        restyle(self.answer, "role", "display" if len(text) <= _LONGEST_LARGE_TEXT else "title")
        self.answer.setText(text)
        remarks = [] if answer.model.finished else [tr("The model is unfinished.")]
        if n_missing:
            remarks.append(tr("{n:# value is|# values are} missing.", n=n_missing))
        self.remark.setText(" ".join(remarks))
        self.remark.setVisible(bool(remarks))
        self.shares.setVisible(bool(target.classes))
        if target.classes:
            self.shares.show_figures(_figures(answer))


def _figures(answer: Answer) -> Figures:
    """A few classes keep their places as the row changes; of many, the likeliest come first."""
    classes, shares = answer.model.target.classes, answer.shares.tolist()
    order = list(range(len(classes)))
    if len(order) > 12:
        order.sort(key=lambda k: -shares[k])
    return Figures(
        (tr("Class"), tr("Probability")),
        [(str(classes[k]), shares[k]) for k in order],
        formats={1: ".1%"},
        bars={1: 1.0},
        strong={order.index(int(answer.value))},
        colours={place: class_colour(k) for place, k in enumerate(order)},
    )
