"""The Tune tab: a sweep or a random search over the chosen algorithm's settings."""

from collections.abc import Callable, Iterable
from dataclasses import replace

import numpy as np
from PySide6.QtWidgets import QLayout, QStackedWidget

from mlstudio.data.schema import Feature
from mlstudio.gui.explain.figures import Figures
from mlstudio.gui.panels.model_tab import SIDE_WIDTH
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.gui.search.controls import Listing, centred
from mlstudio.gui.search.scheduler import scheduler_address
from mlstudio.gui.search.score_map import ScoreMap
from mlstudio.gui.search.search_tab import SearchTab
from mlstudio.gui.search.space_form import SpaceForm, title_of
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import (
    STRETCH,
    ShortLabel,
    button,
    column,
    frame,
    heading,
    label,
    row,
    scrolling,
)
from mlstudio.workflow.evaluate.metrics import metric_named
from mlstudio.workflow.hindsight import Hindsight, inherited
from mlstudio.workflow.search.search_space import settings_text, value_text
from mlstudio.workflow.search.tuning import Tuning, tunings

_SPREAD_COLOUR = (170, 178, 192)
_MARGIN = (14, 10, 14, 12)


class TuneTab(SearchTab[Tuning]):
    def __init__(self, document: Document, setup: Setup, holdout: Holdout) -> None:
        super().__init__(document, setup, holdout, tr("Tune"))
        self._mark: Hindsight | None = None
        self._builds_on: Hindsight | None = None
        self._chosen: int | None = None

    def _content(self) -> QLayout:
        self.message, self.title = centred(), ShortLabel(role="strong")
        self.curve, self.map = Chart("", pickable=True), ScoreMap()
        self.curve.picked.connect(lambda x: self._adopt(round(x)))
        self.map.picked.connect(self._adopt)
        self.table = Listing(tr("Settings that were tried"), self._adopt)
        hint = label(tr("Click a setting to use it."), "muted")
        found = column(row((self.title, 1), hint), (self.curve, 5), (self.map, 7), (self.table, 3))
        self._stack = QStackedWidget()
        self._stack.addWidget(self.message)
        self._stack.addWidget(frame(found))
        self.form = SpaceForm(self.metric_chooser)
        asking = frame(column(heading(tr("Search")), self.form, margin=_MARGIN, spacing=6), "card")
        side = frame(column(asking, (self._winner_card(), 1)))
        side.setFixedWidth(SIDE_WIDTH + 16)
        return row((frame(column(self._stack, margin=(12, 10, 12, 10)), "card"), 1), side)

    def _winner_card(self) -> QLayout:
        self._score_title, self.score = heading(""), label("–", "display")
        self.beside, self.method = label(wrap=True), label(role="muted", wrap=True)
        self.warning, self.winner = label(role="error", wrap=True), label(role="strong", wrap=True)
        self.notes = label(role="muted", wrap=True)
        self.use_button = button(tr("Use the best"), self._adopt_best)
        texts = self.beside, self.method, self.warning, 6, self.winner, 4, self.notes
        told = scrolling(column(self._score_title, self.score, *texts, STRETCH, spacing=2))
        return column(frame(column((told, 1), self.use_button, margin=_MARGIN), "card"))

    def _can_search(self) -> bool:
        return self._setup.algorithm.problem != "clustering"

    def _search(self) -> Callable[[], Iterable[Tuning]]:
        table, metric, planner = self._document.table, self.ranking, self._holdout.planner()
        assert table is not None and metric is not None
        space, address = self.form.space(self._holdout.scheme.seed), scheduler_address()
        self._builds_on = inherited(self._setup.hindsight, space, table)
        self._mark, self._chosen = Hindsight.of_search(space, table), None
        return lambda: tunings(space, planner(), metric, address)

    def _receive(self, result: Tuning) -> None:
        """The mark is left as soon as a score can be read, and gets its own score at the end."""
        assert self._mark is not None
        if result.score is not None:
            score = result.metrics.get(metric_named(None, result.metric.problem).name)
            if self._builds_on:
                score = self._builds_on.score_on(self._mark.table)
            self._setup.mark(replace(self._mark, score=score), instead_of=self._mark)
        elif result.best is not None and self._mark not in self._setup.hindsight:
            self._setup.mark(self._mark)
        super()._receive(result)

    def _adopt(self, candidate: int) -> None:
        if self.result is not None and not self.result.standings[candidate].failure:
            self._chosen = candidate
            self._setup.adopt(self.result.space.configured(candidate))

    def _adopt_best(self) -> None:
        if self.result is not None and self.result.best is not None:
            self._adopt(self.result.best)

    def _show(self) -> None:
        tuning, estimator = self.result, self._setup.estimator()
        self.form.offer(estimator)
        can_tune = self._can_search()
        self.form.setEnabled(can_tune)
        self._show_winner(tuning)
        if tuning is None or (self.error and tuning.best is None):
            self._stack.setCurrentIndex(0)
            self.message.setText(self._invitation(can_tune))
            return
        if self._chosen is not None and repr(tuning.space.configured(self._chosen)) != repr(
            estimator
        ):
            self._chosen = None
        swept = 0 if tuning.space.is_random else len(tuning.space.dimensions)
        names = {"title": tr(tuning.space.estimator.title), "metric": say(tuning.metric.title)}
        self.title.setText(tr("{title}: {metric} in the search", **names))
        self.curve.setVisible(swept == 1)
        self.map.setVisible(swept == 2)
        if swept == 1:
            self._show_curve(tuning)
        elif swept == 2:
            self.map.show_tuning(tuning, self._chosen)
        self._show_table(tuning)
        self._stack.setCurrentIndex(1)

    def _invitation(self, can_tune: bool) -> str:
        if not can_tune:
            return tr("Tuning needs a target, and an algorithm that predicts it.")
        if self.error or self.is_working:
            return say(self.error) if self.error else tr("Searching…")
        return tr(
            "Press Tune to try settings of {title}. The winner is then scored on rows that the "
            "search never saw.",
            title=tr(self._setup.algorithm.title),
        )

    def _show_curve(self, tuning: Tuning) -> None:
        """The values are evenly spaced, which makes the axis logarithmic where the range is."""
        (axis,), plot = tuning.space.dimensions, self.curve.plot
        scores, spreads = np.array([(s.score, s.spread) for s in tuning.standings], float).T
        xs, levels = np.arange(len(scores)), tuple(map(value_text, axis.values))
        plot.x_axis.show_feature(
            Feature(title_of(axis.name, axis.parameter), "categorical", levels)
        )
        plot.y_axis.percent = tuning.metric.is_share
        lines = [Line(xs, scores, tr("All folds"))]
        if np.isfinite(spreads).any():
            lines.append(Line(xs, scores + spreads, tr("Spread"), _SPREAD_COLOUR))
            lines.append(Line(xs, scores - spreads, "", _SPREAD_COLOUR))
        self.curve.show_lines(lines, marker=self._chosen)
        self.curve.show_flag(tuning.best, tr("Best"))
        plot.view.setXRange(-0.7, len(xs) - 0.3, padding=0)

    def _show_table(self, tuning: Tuning) -> None:
        (titles, rows), axes = tuning.table(), tuning.space.dimensions
        figures = Figures(
            [titles[0], *(title_of(a.name, a.parameter) for a in axes), *titles[1 + len(axes) :]],
            list(rows.values()),
            strong=(0,) if tuning.best is not None else (),
            stretch=len(titles) - 1,
        )
        self.table.show_things(list(rows), figures, self._chosen)

    def _show_winner(self, tuning: Tuning | None) -> None:
        metric = tuning.metric if tuning else self.ranking
        title = tr("{metric} on unseen rows", metric=say(metric.title)) if metric else tr("Score")
        self._score_title.setText(title.upper())
        self.score.setText(metric.text(tuning.score) if tuning and metric else "–")
        self.use_button.setEnabled(tuning is not None and tuning.best is not None)
        texts = dict.fromkeys((self.beside, self.method, self.warning, self.winner, self.notes), "")
        if tuning and tuning.best is not None:
            settings = settings_text(tuning.best_params) or tr("the settings as they were")
            texts[self.winner] = (
                tr("Best: {settings}", settings=settings)
                if tuning.searched
                else tr("Best so far: {settings}", settings=settings)
            )
            texts[self.method] = say(tuning.method) if tuning.score is not None else self._wait()
            texts[self.notes] = "\n".join(map(say, tuning.notices))
            texts[self.warning] = say(self.error) if self.error else self._leak()
        if tuning and tuning.score is not None:
            figures = (tuning.spread, tuning.untuned, tuning.baseline)
            spread, untuned, baseline = map(tuning.metric.text, figures)
            texts[self.beside] = tr(
                "Untuned: {untuned}\nTrivial baseline: {baseline}",
                untuned=untuned,
                baseline=baseline,
            ) + ("" if tuning.spread is None else "\n" + tr("Spread: {spread}", spread=spread))
        for widget, text in texts.items():
            widget.setText(text)
            widget.setVisible(bool(text))

    def _wait(self) -> str:
        if self.is_working:
            return tr("Follows when the search has been repeated within each fold.")
        return tr("The search ended before its winner was scored.")

    def _leak(self) -> str:
        if self._builds_on:
            return tr(
                "Optimistic: this search began from settings that were tuned on these rows. "
                "Reset them, and search over all of them at once."
            )
        return ""
