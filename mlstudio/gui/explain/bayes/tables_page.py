"""The page of what naive Bayes learned: priors, and each feature's table or densities."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import msg
from mlstudio.data.schema import Feature
from mlstudio.gui.explain.bayes.share_bars import ShareBars
from mlstudio.gui.explain.bayes.wording import derivation_text, deviation_text, fraction_text
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.gui.plots.row_card import value_text
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, ShortLabel, column, frame, label, row
from mlstudio.kernels.arrays import Matrix
from mlstudio.models.base import Model
from mlstudio.models.bayes import NaiveBayes
from mlstudio.workflow.explain.bayes_working import (
    category_factors,
    density_curves,
    normals_of,
    prior_of,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.colours import class_colour

_MOST_CHOICES = 2000
_MOST_CELLS = 4000
_MOST_CURVES = 30
_MOST_BARS = 120
_MOST_GROUPS = 16


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    feature: Feature
    priors: Figures
    table: Figures
    caption: str
    curves: list[Line]
    marker: float | None = None
    shares: Matrix | None = None


class TablesPage(Page[_Result]):
    title = "Tables and densities"
    follows_row = True
    side_share = 0.4

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._name: str | None = None
        self.feature, self.chart = Chooser(tr("Feature"), self._choose), Chart(tr("Densities"))
        self.table, self.priors = FigureTable(tr("Conditionals")), FigureTable(tr("Priors"))
        self.bars, self.caption = ShareBars(), label(role="muted", wrap=True)
        top = row(label(tr("Feature"), "muted"), (self.feature, 1))
        self.setLayout(column(top, self.caption, (self.chart, 3), (self.bars, 4), (self.table, 2)))
        self.side = frame(column(ShortLabel(tr("Priors"), "strong"), (self.priors, 1), spacing=6))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, NaiveBayes)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        name = self._name

        def results() -> Iterator[_Result]:
            features = subject.data.features
            yield _worked(subject, next((j for j, f in enumerate(features) if f.name == name), 0))

        return results

    def show_result(self, result: _Result) -> None:
        features = result.subject.data.features[:_MOST_CHOICES]
        self.feature.offer(((f.name, f.name) for f in features), result.feature.name)
        self.caption.setText(result.caption)
        self.chart.setVisible(bool(result.curves))
        if result.curves:
            self.chart.plot.x_axis.show_feature(result.feature)
            self.chart.show_lines(result.curves, marker=result.marker)
        self.bars.setVisible(result.shares is not None)
        if result.shares is not None:
            self.bars.show_shares(result.feature, result.shares, [*result.priors.colours.values()])
        self.table.show_figures(result.table)
        self.priors.show_figures(result.priors)

    def _choose(self, name: str) -> None:
        self._name = name
        self.outdated.emit()


def _worked(subject: Subject, j: int) -> _Result:
    model, feature = subject.model.learned, subject.data.features[j]
    assert isinstance(model, NaiveBayes)
    names = [str(subject.data.target.classes[own]) for own in model.classes]
    colours, prior = dict(enumerate(map(class_colour, model.classes.tolist()))), prior_of(model)
    lines = [
        (name, derivation_text(prior, at, model.alpha, feature)) for at, name in enumerate(names)
    ]
    priors = Figures((msg("Class"), msg("P(class)")), lines, colours=colours, stretch=1)

    if feature.is_categorical:
        factors = category_factors(model, j, max(20, _MOST_CELLS // len(names)))
        rows = [
            [feature.levels[code], *(fraction_text(f, at, model.alpha) for at in range(len(names)))]
            for code, f in factors.items()
        ]
        caption = tr(
            "P(value | class): the class's rows with the value, plus {alpha:g}, over its rows with "
            "any value, plus {alpha:g} for each value.",
            alpha=model.alpha,
        )
        if factors and len(rows) < next(iter(factors.values())).n_values:
            caption += " " + tr("The {n:,} commonest values are listed.", n=len(rows))
        table = Figures([msg("Value"), *names], rows, stretch=len(names))
        listed = replace(feature, levels=tuple(feature.levels[code] for code in factors))
        shares = np.exp([factor.logs for factor in factors.values()])
        drawn = shares if 0 < shares.size <= _MOST_BARS and len(shares) <= _MOST_GROUPS else None
        return _Result(subject, listed, priors, table, caption, [], shares=drawn)
    if j not in model.numeric:
        caption = tr("This feature does not vary, so it gives no factor.")
        return _Result(subject, feature, priors, Figures(), caption, [])

    rows = [
        [name, value_text(feature, mean), deviation_text(feature, deviation)]
        for name, mean, deviation in zip(names, *normals_of(model, j), strict=True)
    ]
    titles = msg("Class"), msg("Mean μ"), msg("Standard deviation σ")
    xs, densities = density_curves(model, j)
    curves = [Line(xs[at], densities[at], colour=colours[at]) for at in colours][:_MOST_CURVES]
    caption = tr(
        "p(value | class) is the height of the class's normal curve. The less the curves overlap, "
        "the more the feature tells."
    )
    value = None if subject.row is None else float(subject.stage.data.X[subject.row, j])
    table = Figures(titles, rows, colours=colours, stretch=2)
    return _Result(
        subject, feature, priors, table, caption, curves, value if value == value else None
    )
