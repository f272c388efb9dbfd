"""The page that works one row through naive Bayes."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import Feature
from mlstudio.gui.explain.bayes.wording import derivation_text, fraction_text
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import RowPicker
from mlstudio.gui.plots.row_card import value_text
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import ShortLabel, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.models.bayes import NaiveBayes
from mlstudio.workflow.explain.bayes_working import Factor, factor_of, prior_of, size_text
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.colours import class_colour

_MOST_CLASSES = 8
_MOST_LISTED = 2000


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    table: Figures
    outcome: str
    title: str
    """Of the picked line's derivation."""
    derivation: Figures


class FactorsPage(Page[_Result]):
    title = "One row"
    follows_row = True
    side_share = 0.4

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._line = 0
        self.row, self.outcome = RowPicker(context), label(role="strong", wrap=True)
        self.table, self.derivation = FigureTable(tr("Factors")), FigureTable(tr("Derivation"))
        self.heading = ShortLabel(role="strong")
        meaning = tr(
            "Multiply down each class's column; the posterior is that product's share of all the "
            "products. Pick a line to see where it comes from, or click another row in the plot."
        )
        top = row((self.outcome, 1), self.row)
        self.setLayout(column(top, (self.table, 1), label(meaning, "muted", wrap=True)))
        self.side = frame(column(self.heading, (self.derivation, 1), spacing=6))
        self.table.picked.connect(self._pick)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, NaiveBayes)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        line = self._line

        def results() -> Iterator[_Result]:
            yield _Working(subject).result(line)

        return results

    def show_result(self, result: _Result) -> None:
        self.row.show_row(result.subject)
        self.outcome.setText(result.outcome)
        self.table.show_figures(result.table)
        self.heading.setText(result.title)
        self.derivation.show_figures(result.derivation)

    def _pick(self, line: int) -> None:
        self._line = line
        self.outdated.emit()


class _Working:
    """The lines are the prior, each feature, the product and the posterior."""

    def __init__(self, subject: Subject) -> None:
        model, data, at = subject.model, subject.stage.data, subject.row or 0
        assert isinstance(model.learned, NaiveBayes)
        self.subject, self.model, self.features = subject, model.learned, data.features
        self.values = model.encoding.apply(data.X[at : at + 1])[0]
        self.factors: list[Factor | None] = [prior_of(self.model)]
        for j, value in enumerate(self.values):
            checkpoint()
            self.factors.append(factor_of(self.model, j, value))
        self.products = np.sum([factor.logs for factor in self.factors if factor], axis=0)
        del self.factors[1 + _MOST_LISTED :]
        self.posteriors = model.probabilities(data.X[at : at + 1])[0, self.model.classes]
        self.names = [str(data.target.classes[own]) for own in self.model.classes]
        self.truth = data.target.classes[data.y[at]]
        self.ranked = np.argsort(-self.posteriors, kind="stable").tolist()
        self.shown = sorted(self.ranked) if len(self.ranked) <= 3 else self.ranked[:_MOST_CLASSES]

    def result(self, line: int) -> _Result:
        best = self.ranked[0]
        outcome = tr(
            "Predicted {said}, at {share:.1%}; the table has {true}.",
            said=self.names[best],
            share=self.posteriors[best],
            true=self.truth,
        )
        if self.products.max() == -math.inf:
            outcome += " " + tr("Every product is 0, so the class with the fewest zeros wins.")
        if len(self.shown) < len(self.names):
            outcome += " " + tr("The {n} likeliest classes are shown.", n=len(self.shown))
        title, texts = self._derivation(min(line, len(self.factors) + 1))
        colours = {i: class_colour(int(self.model.classes[at])) for i, at in enumerate(self.shown)}
        rows = [(self.names[at], text) for at, text in zip(self.shown, texts, strict=True)]
        derivation = Figures((msg("Class"), msg("Working")), rows, colours=colours, stretch=1)
        return _Result(self.subject, self._table(), outcome, title, derivation)

    def _name(self, line: int) -> Message:
        if not line:
            return msg("Prior")
        feature = self.features[line - 1]
        value = value_text(feature, self.values[line - 1])
        return msg("{name} = {value}", name=feature.name, value=value)

    def _cell(self, factor: Factor | None, at: int) -> str:
        """There is room for the fractions of only two classes."""
        if factor is None:
            return "–"
        if len(self.shown) > 2:
            return size_text(factor.logs[at])
        return fraction_text(factor, at, self.model.alpha)

    def _table(self) -> Figures:
        rows: list[list[Cell]] = []
        for line, factor in enumerate(self.factors):
            rows.append([self._name(line), *(self._cell(factor, at) for at in self.shown)])
        rows.append([msg("Product"), *(size_text(self.products[at]) for at in self.shown)])
        rows.append([msg("Posterior"), *(f"{self.posteriors[at]:.2%}" for at in self.shown)])
        titles: list[str | Message] = [msg("Factor"), *(self.names[at] for at in self.shown)]
        return Figures(titles, rows, strong={len(rows) - 2, len(rows) - 1}, stretch=len(self.shown))

    def _derivation(self, line: int) -> tuple[str, list[str]]:
        if line == len(self.factors):
            used = [factor for factor in self.factors if factor]
            products = (" × ".join(size_text(f.logs[at]) for f in used[:40]) for at in self.shown)
            return tr("The prior times each factor"), [
                p + " × …" * (len(used) > 40) for p in products
            ]
        if line > len(self.factors):
            total = size_text(np.logaddexp.reduce(self.products))
            shares = [
                f"{size_text(self.products[at])} / {total} = {self.posteriors[at]:.2%}"
                for at in self.shown
            ]
            return tr("Each product over the sum of all"), shares
        factor, feature = self.factors[line], self.features[line - 1] if line else Feature("")
        if factor is None:
            title = tr("A missing, new or constant value gives no factor")
            return title, ["–"] * len(self.shown)
        if factor.means is not None:
            title = tr(
                "exp(−(x − μ)² / 2σ²) / (σ √2π) at x = {x}",
                x=value_text(feature, self.values[line - 1]),
            )
        elif line:
            title = tr("The share of the class's rows with {value}", value=self._name(line))
        else:
            title = tr("The class's share of all rows")
        return title, [derivation_text(factor, at, self.model.alpha, feature) for at in self.shown]
