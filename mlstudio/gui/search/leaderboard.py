"""The leaderboard of "Try all"."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QWidget

from mlstudio.gui.explain.figures import Figures
from mlstudio.gui.search.controls import Listing
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import Chooser, column, label, row
from mlstudio.workflow.search.comparison import Entry, Leaderboard
from mlstudio.workflow.search.race import duration

_NAME, _SCORE, _SPREAD, _TIME, _VERDICT = range(5)
_NOTICES_SHOWN = 2


class LeaderboardView(QWidget):
    """A click on a title sorts by it, and a second one reverses that."""

    def __init__(self, adopt: Callable[[Entry], None]) -> None:
        super().__init__()
        self._board: Leaderboard | None = None
        self._by, self._reversed = _SCORE, False
        self._adopt = adopt
        self._chosen: Any = None
        self.table = Listing(tr("Leaderboard"), self._pick)
        self.table.horizontalHeader().setSortIndicatorShown(True)
        self.table.horizontalHeader().sectionClicked.connect(self._sort_by)
        self.order = Chooser(tr("Sort by"), self._sort_by)
        self.order.setFixedWidth(150)
        self.summary, self.warning = label(role="muted", wrap=True), label(role="error", wrap=True)
        below = row((self.summary, 1), label(tr("Sort by"), "muted"), self.order)
        self.setLayout(column((self.table, 1), self.warning, below, spacing=6))

    def show_board(self, board: Leaderboard, warning: str, in_use: str) -> None:
        """``in_use`` is the ``repr`` of the estimator in the sidebar."""
        self._board = board
        self._chosen = next(
            (e.estimator for e in board.entries if repr(e.estimator) == in_use), None
        )
        self.summary.setText(" ".join(map(say, (board.summary, *board.notices[:_NOTICES_SHOWN]))))
        self.warning.setText(warning)
        self.warning.setVisible(bool(warning))
        self._refresh()

    def _pick(self, estimator: Any) -> None:
        assert self._board is not None
        self._adopt(next(entry for entry in self._board.entries if entry.estimator is estimator))

    def _sort_by(self, column: int) -> None:
        self._by, self._reversed = column, column == self._by and not self._reversed
        self._refresh()

    def _sorted(self, board: Leaderboard) -> list[Entry]:
        """Those without a value come last in either direction."""

        def value(entry: Entry) -> Any:
            place = None if entry.score is None else board.entries.index(entry)
            odds = None if entry.score is None else -(2 if entry.p_value is None else entry.p_value)
            return (say(entry.title).casefold(), place, entry.spread, entry.seconds, odds)[self._by]

        known = [entry for entry in board.entries if value(entry) is not None]
        rest = [entry for entry in board.entries if entry not in known]
        return sorted(known, key=value, reverse=self._reversed) + rest

    def _refresh(self) -> None:
        if (board := self._board) is None:
            return
        entries, text = self._sorted(board), board.metric.text
        titles = [tr("Algorithm"), say(board.metric.title), tr("Spread"), tr("Fit time")]
        titles.append(tr("Against the best"))
        rows = [
            (e.title, text(e.score), text(e.spread), duration(e.seconds), board.verdict(e))
            for e in entries
        ]
        figures = Figures(
            titles,
            rows,
            strong=[i for i, entry in enumerate(entries) if entry is board.entries[0]],
            stretch=_VERDICT,
            tints={(i, _SCORE): 0.6 for i, entry in enumerate(entries) if board.may_be_best(entry)},
        )
        self.table.show_things([entry.estimator for entry in entries], figures, self._chosen)
        order = Qt.SortOrder.DescendingOrder if self._reversed else Qt.SortOrder.AscendingOrder
        self.table.horizontalHeader().setSortIndicator(self._by, order)
        self.order.offer(enumerate(titles), self._by)
