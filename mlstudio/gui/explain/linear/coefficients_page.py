"""The page of a linear model's coefficients, and of their sum for one row."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.logistic import LogisticRegression
from mlstudio.core.messages import Message, msg
from mlstudio.gui.explain.figures import Cell, Figures, FigureTable
from mlstudio.gui.explain.linear.side_chooser import SideChooser
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.row_picker import RowPicker
from mlstudio.gui.plots.row_card import answer_text
from mlstudio.gui.text import number_text, say, tr
from mlstudio.gui.widgets import ShortLabel, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.models.linear import LinearFunction
from mlstudio.workflow.explain.coefficients import Equation, equation_of, is_linear, sides_of
from mlstudio.workflow.explain.subject import Subject

_MOST_TERMS = 5
_MOST_LISTED = 2000
_LONGEST_NAME = 28


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    formula: str
    meaning: str
    coefficients: Figures
    terms: Figures
    outcome: str


class CoefficientsPage(Page[_Result]):
    title = "Coefficients"
    follows_row = True
    side_share = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.sides, self.row = SideChooser(context), RowPicker(context)
        self.formula, self.meaning = label(role="strong", wrap=True), label(role="muted", wrap=True)
        self.table, self.terms = FigureTable(tr("Coefficients")), FigureTable(tr("Terms of a row"))
        self.outcome = label(role="note", wrap=True)
        self.setLayout(column(self.sides, self.formula, (self.table, 1), self.meaning))
        top = row((ShortLabel(tr("The sum for one row"), "strong"), 1), self.row)
        self.side = frame(column(top, (self.terms, 1), self.outcome, spacing=6))
        self.sides.changed.connect(self.outdated)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return is_linear(model)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        index = self.sides.index_in(subject.model)

        def results() -> Iterator[_Result]:
            equation = equation_of(subject.model, subject.data, index)
            order = np.argsort(-np.abs(equation.effects), kind="stable").tolist()
            name, meaning = _wording(subject, index)
            formula = _formula(say(name), equation, order)
            table = _coefficients(equation, order, _gives_odds(subject))
            yield _Result(subject, formula, meaning, table, *_terms(subject, equation, order))

        return results

    def show_result(self, result: _Result) -> None:
        self.sides.show_sides(result.subject.model)
        self.row.show_row(result.subject)
        self.formula.setText(result.formula)
        self.meaning.setText(result.meaning)
        self.table.show_figures(result.coefficients)
        self.terms.show_figures(result.terms)
        self.outcome.setText(result.outcome)


def _gives_odds(subject: Subject) -> bool:
    return isinstance(subject.estimator, LogisticRegression) and subject.data.n_classes == 2


def _wording(subject: Subject, index: int) -> tuple[Message, str]:
    """What the sum is called, and how to read the table."""
    learned, target = subject.model.learned, subject.model.target
    remarks = [
        tr(
            "Coefficients are in the table's own units; a category counts 1 or 0. Per deviation "
            "is the change for one standard deviation, which can be compared across inputs."
        )
    ]
    if len(subject.data.features) < (n := len(subject.model.encoding.inputs)):
        remarks.append(tr("Only the differences among one column's categories have a meaning."))
    if n > _MOST_LISTED:
        remarks.append(tr("The {most:,} strongest of {n:,} are listed.", most=_MOST_LISTED, n=n))
    if isinstance(learned, LinearFunction):
        free = n - sum(f.is_categorical for f in subject.data.features)
        if learned.rank is not None and learned.rank < free:
            remarks.append(
                tr("Some inputs are constant or follow from others, which share their effect.")
            )
        return msg("{name}", name=target.name), " ".join(remarks)
    sides = sides_of(learned)[index]
    positive = target.classes[sides.positive]
    if sides.negative is None:
        remarks.append(tr("The class with the highest score wins."))
        return msg("score of '{label}'", label=positive), " ".join(remarks)
    negative = target.classes[sides.negative]
    remarks.append(
        tr("A positive sum means '{one}', a negative one '{other}'.", one=positive, other=negative)
    )
    name = msg("log odds of '{label}'", label=positive) if _gives_odds(subject) else msg("f(x)")
    return name, " ".join(remarks)


def _formula(name: str, equation: Equation, order: list[int]) -> str:
    text = f"{' '.join(name.split())[:60]} = {number_text(equation.intercept)}"
    for j in order[:_MOST_TERMS]:
        sign, size = "−" if equation.coefficients[j] < 0 else "+", abs(equation.coefficients[j])
        text += f" {sign}\xa0{number_text(size)}\xa0×\xa0{_short(say(equation.names[j]))}"
    return text + " + …" * (len(order) > _MOST_TERMS)


def _short(name: str) -> str:
    line = " ".join(name.split())
    return line if len(line) <= _LONGEST_NAME else line[: _LONGEST_NAME - 1] + "…"


def _coefficients(equation: Equation, order: list[int], with_odds: bool) -> Figures:
    def line(name: Message, coefficient: float, effect: float | None) -> list[Cell]:
        odds = math.exp(coefficient) if abs(coefficient) < 700 else math.nan
        return [name, coefficient + 0.0, *[odds] * with_odds, effect]

    rows = [
        line(equation.names[j], equation.coefficients[j], equation.effects[j] + 0.0)
        for j in order[:_MOST_LISTED]
    ]
    rows.append(line(msg("(intercept)"), equation.intercept, None))
    titles = [msg("Input"), msg("Coefficient"), *[msg("Odds ×")] * with_odds, msg("Per deviation")]
    last, formats = len(titles) - 1, {2: ".4g"} if with_odds else {}
    return Figures(titles, rows, formats, {last: abs(equation.effects[order[0]])}, stretch=last)


def _terms(subject: Subject, equation: Equation, order: list[int]) -> tuple[Figures, str]:
    model, data, at = subject.model, subject.stage.data, subject.row or 0
    values = equation.values(model, data.X[at])
    terms = values * equation.coefficients + 0.0
    total = float(terms.sum() + equation.intercept)
    shown = [j for j in order if values[j] or model.encoding.level[j] < 0][:_MOST_LISTED]
    rows: list[list[Cell]] = [[equation.names[j], values[j], terms[j]] for j in shown]
    rows += [[msg("(intercept)"), None, equation.intercept], [msg("Sum"), None, total]]
    titles = msg("Input"), msg("Value"), msg("× coefficient")

    predicted = model.predict(data.X[at : at + 1])[0]
    answers = {
        "said": answer_text(data.target, predicted),
        "true": answer_text(data.target, data.y[at]),
    }
    outcome = [tr("Predicted {said}; the table has {true}.", **answers)]
    if _gives_odds(subject):
        share = model.probabilities(data.X[at : at + 1])[0, 1]
        template = "P({label}) = 1 / (1 + exp({power})) = {share:.1%}."
        outcome.insert(
            0, tr(template, label=data.target.classes[1], power=number_text(-total), share=share)
        )
    elif data.n_classes:
        outcome.insert(0, tr("The sum is {total}.", total=number_text(total)))
    if np.isnan(data.X[at]).any():
        outcome.append(tr("Missing values were filled in."))
    return Figures(titles, rows, strong={len(rows) - 1}), " ".join(outcome)
