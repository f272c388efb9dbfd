"""The Compare tab: the leaderboard, the run history, and two runs side by side."""

from collections.abc import Callable, Iterable
from functools import partial

from PySide6.QtWidgets import QButtonGroup, QLayout, QStackedWidget

from mlstudio.gui.search.boundaries import Boundaries, Option
from mlstudio.gui.search.controls import centred, counter
from mlstudio.gui.search.history_view import HistoryView, name_of
from mlstudio.gui.search.leaderboard import LeaderboardView
from mlstudio.gui.search.scheduler import scheduler_address
from mlstudio.gui.search.search_tab import SearchTab
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.history import History
from mlstudio.gui.state.holdout import Holdout
from mlstudio.gui.state.setup import Setup
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import say, score_text, tr
from mlstudio.gui.widgets import STRETCH, button, column, follow_layout, frame, label, row
from mlstudio.workflow.hindsight import Hindsight
from mlstudio.workflow.history import columns_of, seeded
from mlstudio.workflow.search.comparison import (
    BUDGET_SECONDS,
    Entry,
    Leaderboard,
    all_algorithms,
    leaderboards,
)
from mlstudio.workflow.search.search_space import changes_text

LEADERBOARD, HISTORY, SIDE_BY_SIDE = range(3)
_VIEWS = ("Leaderboard", "Run history", "Side by side")
_LONGEST_BUDGET = 86_400


class CompareTab(SearchTab[Leaderboard]):
    def __init__(
        self,
        document: Document,
        setup: Setup,
        holdout: Holdout,
        trainer: Trainer,
        viewer: Viewer,
        history: History,
    ) -> None:
        super().__init__(document, setup, holdout, tr("Try all"))
        self._trainer, self._viewer, self._history = trainer, viewer, history
        self._view = LEADERBOARD
        self._mark: Hindsight | None = None
        self.boundaries: Boundaries | None = None

    def _content(self) -> QLayout:
        self.buttons, group = [], QButtonGroup(self)
        for view, title in enumerate(_VIEWS):
            self.buttons.append(chip := button(tr(title), partial(self.turn_to, view), "chip"))
            chip.setCheckable(True)
            group.addButton(chip)
        self.budget = counter(
            tr("Time budget"), 1, _LONGEST_BUDGET, round(BUDGET_SECONDS), tr(" s")
        )
        self.budget.setFixedWidth(72)
        self.metric_chooser.setFixedWidth(160)
        ranking = label(tr("Rank by"), "muted"), self.metric_chooser
        self._options = frame(row(*ranking, 6, label(tr("Time budget"), "muted"), self.budget))
        self.message, self.leaderboard = centred(), LeaderboardView(self._adopt)
        self.runs, self._stack = HistoryView(self._history), QStackedWidget()
        for page in (self.message, self.leaderboard, self.runs):
            self._stack.addWidget(page)
        self._history.changed.connect(self._refresh)
        top = row(*self.buttons, STRETCH, self._options, spacing=5)
        return row(frame(column(top, (self._stack, 1), margin=(12, 10, 12, 10)), "card"))

    def turn_to(self, view: int) -> None:
        self._view = view
        self._refresh()
        follow_layout(self)

    def _search(self) -> Callable[[], Iterable[Leaderboard]]:
        metric, planner, address = self.ranking, self._holdout.planner(), scheduler_address()
        assert metric is not None
        self.budget.interpretText()
        seed, budget = seeded(self._setup.estimator()).random_state or 0, self.budget.value()
        estimators = all_algorithms(metric.problem, seed)
        self._view, self._mark = LEADERBOARD, None
        return lambda: leaderboards(estimators, planner(), metric, budget, address)

    def _receive(self, result: Leaderboard) -> None:
        self.result = result
        self._mark_leader()
        self._refresh()

    def _adopt(self, entry: Entry) -> None:
        if entry.estimator is not None and entry.status != "unsuitable":
            self._setup.adopt(entry.estimator)

    def _mark_leader(self) -> None:
        """Going on with the best of many is a choice by these rows, however it is made."""
        board, table = self.result, self._document.table
        if board and board.best and table is not None:
            mark = Hindsight.of_leader(board.best, table, board.headline_score)
            self._setup.mark(mark, instead_of=self._mark)
            self._mark = mark

    def _show(self) -> None:
        self.buttons[self._view].setChecked(True)
        self._options.setVisible(self._view == LEADERBOARD)
        if self._view == HISTORY:
            self._stack.setCurrentWidget(self.runs)
        elif self._view == SIDE_BY_SIDE:
            if self.boundaries is None:
                self.boundaries = Boundaries(self._document, self._trainer, self._viewer)
                self._stack.addWidget(self.boundaries)
            self.boundaries.offer(self._drawable_runs())
            self._stack.setCurrentWidget(self.boundaries)
        elif self.result is None:
            self.message.setText(self._invitation())
            self._stack.setCurrentWidget(self.message)
        else:
            self.leaderboard.show_board(
                self.result, say(self.error) if self.error else "", repr(self._setup.estimator())
            )
            self._stack.setCurrentWidget(self.leaderboard)

    def _invitation(self) -> str:
        if self.ranking is None:
            return tr("Trying all algorithms needs a target: the column to predict.")
        if self.error or self.is_working:
            return say(self.error) if self.error else tr("Starting…")
        return tr(
            "Press Try all to score every suitable algorithm on the same folds, quick ones first. "
            "A click on a result uses that algorithm."
        )

    def _drawable_runs(self) -> list[Option]:
        """The run on the Model tab, the other runs on this target, and then the leaderboard."""
        assert self._document.table is not None
        history, options, (target, features) = self._history, [], columns_of(self._document.table)
        for run in sorted(history.records, key=lambda r: (r.number != history.current, -r.number)):
            estimator = run.estimator
            if run.target == target and estimator.problem == self._setup.algorithm.problem:
                parts = name_of(run), tr(estimator.title), changes_text(estimator)
                score = score_text(run.score, estimator.problem)
                score = tr("{run} (optimistic)", run=score) if run.optimistic else score
                text = " · ".join(filter(None, (*parts[:2], score, parts[2])))
                options.append(Option(str(run.number), text, estimator, run.features, run.model))
        for entry in self.result.entries if self.result else ():
            if self.result and entry.estimator and entry.score is not None:
                score = self.result.metric.text(entry.score)
                text = " · ".join((tr("Leaderboard"), say(entry.title), score))
                options.append(Option(entry.key, text, entry.estimator, features))
        return options
