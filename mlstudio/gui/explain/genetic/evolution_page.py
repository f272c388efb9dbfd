"""The page of the genetic search: its population, its curves and the ranking that it gives."""

from collections.abc import Callable, Iterator
from functools import partial

import numpy as np
from PySide6.QtWidgets import QSizePolicy

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.genetic import GeneticSearch
from mlstudio.core.messages import listing, msg
from mlstudio.data.chosen import without_features
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.genetic.bit_map import BitMap
from mlstudio.gui.explain.genetic.wheel import Wheel
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import SECOND_COLOUR, Chart, Line
from mlstudio.gui.text import number_text, say, tooltip, tr
from mlstudio.gui.widgets import Chooser, ShortLabel, button, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.models.selection import Selection
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.search.search_report import SearchReport, report_search

_RANKING_WIDTH = 296


class EvolutionPage(Page[SearchReport]):
    title = "Evolution"
    shows_plot = False

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._report: SearchReport | None = None
        self._run = self._individual = 0
        self.runs, self.heading = Chooser(tr("Run"), self._choose_run), ShortLabel(role="strong")
        self.runs.setFixedWidth(120)
        self.bit_map, self.wheel = BitMap(), Wheel()
        self.bit_map.picked.connect(self._show_individual)
        self.working = ShortLabel(role="muted")
        self.fitness = Chart(tr("Fitness"))
        self.diversity = Chart(tr("Diversity"))
        self.diversity.plot.y_axis.percent = True
        self.diversity.setToolTip(tooltip(tr("The share of bits in which two individuals differ.")))
        self.ranking = FigureTable(tr("Ranking of features"))
        self.verdict = label(role="muted", wrap=True)
        self.use_button = button(tr("Use these features"), self._use, "primary")
        meaning = tr(
            "Leaves the other features out of the table, for any algorithm. Undo brings them back."
        )
        self.use_button.setToolTip(tooltip(meaning))

        wheel = column(label(tr("Roulette wheel"), "strong"), (self.wheel, 1), spacing=2)
        search = column(
            row((self.heading, 1), self.runs),
            (self.bit_map, 2),
            self.working,
            (frame(row((self.fitness, 1), (self.diversity, 1), wheel, spacing=12)), 1),
            spacing=6,
        )
        title = label(tr("Ranking of features"), "strong")
        ranking = frame(column(title, (self.ranking, 1), self.verdict, self.use_button))
        ranking.setFixedWidth(_RANKING_WIDTH)
        self.setLayout(row((search, 1), ranking, spacing=18))
        # It has the whole width, and must not claim it from the pages that stand beside the plot.
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, Selection)

    def work(self, subject: Subject) -> Callable[[], Iterator[SearchReport]]:
        run = self._run

        def results() -> Iterator[SearchReport]:
            yield report_search(subject, run)

        return results

    def show_result(self, result: SearchReport) -> None:
        self._report = result
        runs = [(i, tr("Run {i} of {n}", i=i + 1, n=result.n_runs)) for i in range(result.n_runs)]
        self.runs.offer(runs, result.run)
        self.runs.setVisible(result.n_runs > 1)
        self.heading.setText(tr("The population in generation {i}", i=result.generation))
        self._show_individual(self._individual)
        self._show_curves(result)
        self._show_ranking(result)

    def _choose_run(self, run: int) -> None:
        self._run = run
        self.outdated.emit()

    def _show_individual(self, wanted: int) -> None:
        assert self._report is not None
        population, search = self._report.population, self._report.subject.estimator
        assert isinstance(search, GeneticSearch)
        self._individual = i = min(wanted, len(population.shares) - 1)
        names = [population.names[j] for j in np.flatnonzero(population.individuals[i])]
        text = tr(
            "No. {place}: 1 / ({c1:g} × {e} wrong + {c2:g} × {n} kept) = {fitness}, with {names}",
            place=i + 1,
            c1=search.error_cost,
            e=number_text(round(population.errors[i], 1)),
            c2=search.feature_cost,
            n=len(names),
            fitness=number_text(population.fitness[i]),
            names=listing(names, most=30),
        )
        self.working.setText(text)
        self.bit_map.setAccessibleDescription(text)
        self.bit_map.show_population(population, i)
        self.wheel.show_shares(population.shares, i)

    def _show_curves(self, report: SearchReport) -> None:
        counts = np.arange(len(report.best))
        marker = report.generation if report.generation < counts[-1] else None
        mean = Line(counts, report.mean, tr("mean"), SECOND_COLOUR)
        self.fitness.show_lines([Line(counts, report.best, tr("best")), mean], marker=marker)
        self.diversity.show_lines([Line(counts, report.diversity)], marker=marker)
        # One scale for every mutation rate, so that the curve's height can be compared.
        self.diversity.plot.view.setYRange(0, max(0.55, report.diversity.max()), padding=0.03)
        now = report.diversity[report.generation]
        self.diversity.title.setText(tr("Diversity  {share:.1%}", share=now))

    def _show_ranking(self, report: SearchReport) -> None:
        rows = [(f.name, f.frequency, "✓" if f.chosen else "") for f in report.ranking]
        chosen = {i for i, feature in enumerate(report.ranking) if feature.chosen}
        titles = msg("Feature"), msg("Frequency"), msg("Kept")
        self.ranking.show_figures(Figures(titles, rows, {1: ".0%"}, {1: 1.0}, chosen))
        counts = {"n": len(chosen), "total": len(rows)}
        if len(chosen) == len(rows):
            verdict = msg("Every feature is kept.")
        elif report.subject.model.finished:
            verdict = msg("The top {n:,} of {total:,} features are kept.", **counts)
        else:
            verdict = msg("So far the search keeps {n:,} of {total:,} features.", **counts)
        self.verdict.setText(say(verdict))
        self.use_button.setEnabled(len(chosen) < len(rows))

    def _use(self) -> None:
        """The algorithm that followed the search takes over, and any other can be chosen next."""
        assert self._report is not None
        subject, rejected = (
            self._report.subject,
            {f.name for f in self._report.ranking if not f.chosen},
        )
        assert isinstance(subject.estimator, GeneticSearch)
        self.context.setup.adopt(subject.estimator.base())
        change = partial(without_features, names=rejected, hold_out=subject.stage.test is not None)
        self.context.document.edit(tr("Use the chosen features"), change)
