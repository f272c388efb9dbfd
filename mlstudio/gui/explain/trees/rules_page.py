"""The page that lists a tree's if-then rules."""

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

from PySide6.QtCore import QAbstractListModel, QModelIndex, QRect, QSize, Qt
from PySide6.QtGui import QColor, QGuiApplication, QHideEvent, QKeySequence, QPainter, QShortcut
from PySide6.QtWidgets import (
    QLineEdit,
    QListView,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionViewItem,
)

from mlstudio.algorithms.base import Estimator
from mlstudio.core.messages import Message
from mlstudio.core.tasks import checkpoint
from mlstudio.gui.explain.figures import Index
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.explain.trees.member_picker import MemberChoice, MemberPicker
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.gui.widgets import ShortLabel, button, column, label, row, swatch
from mlstudio.gui.worker import Worker
from mlstudio.models.base import Model
from mlstudio.workflow.explain.learners import Member, has_trees, member_of, sheet_of
from mlstudio.workflow.explain.rule_book import Entry, Found, RuleBook
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.explain.tree_report import node_spotlight
from mlstudio.workflow.explain.tree_wording import rows_text
from mlstudio.workflow.picture.scene import Spotlight

_Role = Qt.ItemDataRole
_TOP = QModelIndex()
_FIGURES_WIDTH, _DOT = 96, 26
_LONG = 125
"""A rule of more letters gets a third line."""
_SIGN = re.compile(" ([=≠<≤>]) ")
"""A line does not break at a sign."""


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    member: Member | None
    book: RuleBook
    found: Found


class _Rules(QAbstractListModel):
    entries: Sequence[Entry] = ()

    def rowCount(self, parent: Index = _TOP) -> int:
        return 0 if parent.isValid() else len(self.entries)

    def data(self, index: Index, role: int = _Role.DisplayRole) -> Any:
        text = self.entries[index.row()].text
        return (
            tooltip(text)
            if role == _Role.ToolTipRole
            else text
            if role == _Role.DisplayRole
            else None
        )


class _RuleLine(QStyledItemDelegate):
    """The rule over a few lines, between the colour of its answer and its figures."""

    def __init__(self, rules: _Rules) -> None:
        super().__init__(rules)
        self._rules, self.n_lines = rules, 2

    def sizeHint(self, option: QStyleOptionViewItem, index: Index) -> QSize:
        return QSize(100, self.n_lines * (option.fontMetrics.lineSpacing() + 2) + 12)

    def paint(self, painter: QPainter, option: QStyleOptionViewItem, index: Index) -> None:
        entry, box, colours = self._rules.entries[index.row()], option.rect, theme().colours
        flags = Qt.AlignmentFlag
        if option.state & QStyle.StateFlag.State_Selected:
            painter.fillRect(box, QColor(colours.accent_wash))
        painter.fillRect(box.x(), box.bottom(), box.width(), 1, QColor(colours.hover))
        swatch(entry.colour).paint(painter, QRect(box.x() + 5, box.center().y() - 7, 15, 15))
        words = box.adjusted(_DOT, 2, -_FIGURES_WIDTH, -2)
        room = words.width() * self.n_lines - 70 * (self.n_lines - 1)
        text = option.fontMetrics.elidedText(
            _SIGN.sub("\xa0\\1\xa0", entry.text), Qt.TextElideMode.ElideMiddle, room
        )
        painter.setPen(QColor(colours.ink if entry.rule.rows else colours.muted))
        painter.drawText(words, flags.AlignVCenter | Qt.TextFlag.TextWordWrap, text)
        figures = say(rows_text(entry.rule.rows))
        if entry.rule.share is not None and entry.rule.rows:
            figures += "\n" + tr("{share:.0%} right", share=entry.rule.share)
        painter.setPen(QColor(colours.muted))
        painter.drawText(box.adjusted(0, 0, -6, 0), flags.AlignRight | flags.AlignVCenter, figures)


class RulesPage(Page[_Result]):
    title = "Rules"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._lighter, self._copier = Worker(self, "rule"), Worker(self, "copy")
        self._members = MemberChoice.of(context)
        self._book: tuple[object, Member | None, RuleBook] | None = None
        """Only the page's work touches it."""
        self._result: _Result | None = None
        self._rules = _Rules(self)
        self._line = _RuleLine(self._rules)
        self.member, self.count = MemberPicker(self._members), ShortLabel(role="muted")
        self.search = QLineEdit(clearButtonEnabled=True)
        self.search.setPlaceholderText(tr("Search; commas part the phrases"))
        self.search.setAccessibleName(tr("Search the rules"))
        self.copy_button = button(tr("Copy all"), lambda: self._copy(self._rules.entries))
        self.copy_button.setToolTip(tooltip(tr("Copy the listed rules, with exact thresholds.")))
        self.list = QListView(uniformItemSizes=True)
        self.list.setAccessibleName(tr("Rules"))
        self.list.setModel(self._rules)
        self.list.setItemDelegate(self._line)
        self.list.setLayoutMode(QListView.LayoutMode.Batched)
        self.list.setBatchSize(2000)
        self.whole = label(role="note", wrap=True)
        top = row(self.member, (self.search, 1), self.copy_button)
        self.setLayout(column(top, self.count, (self.list, 1), self.whole, spacing=6))
        here = Qt.ShortcutContext.WidgetShortcut
        copy = QShortcut(QKeySequence.StandardKey.Copy, self.list, context=here)
        copy.activated.connect(lambda: self._copy(self._picked() or self._rules.entries))
        QShortcut(QKeySequence.StandardKey.Find, self).activated.connect(self.search.setFocus)
        self.search.textChanged.connect(self.outdated)
        self._members.changed.connect(self.outdated)
        self.list.selectionModel().selectionChanged.connect(self._light)
        context.document.opened.connect(self.search.clear)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return has_trees(model)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        wanted, query = self._members.wanted(subject), self.search.text()

        def results() -> Iterator[_Result]:
            if self._book is None or self._book[0] != (subject.model, wanted):
                member = member_of(subject, wanted)
                book = RuleBook(sheet_of(subject, member, with_pruned=False), say)
                self._book = (subject.model, wanted), member, book
            _, member, book = self._book
            return (_Result(subject, member, book, found) for found in book.search(query))

        return results

    def show_result(self, result: _Result) -> None:
        self._result, found, rules = result, result.found, self._rules
        self.member.show_member(result.member)
        known = len(rules.entries)
        if 0 < known <= len(found.entries) and all(
            a is b for a, b in zip(rules.entries, found.entries, strict=False)
        ):
            if known < len(found.entries):
                rules.beginInsertRows(_TOP, known, len(found.entries) - 1)
                rules.entries = found.entries
                rules.endInsertRows()
        else:
            rules.beginResetModel()
            rules.entries = found.entries
            longest = max((len(entry.text) for entry in found.entries[:200]), default=0)
            self._line.n_lines = 3 if longest > _LONG else 2
            rules.endResetModel()
        self.count.setText(_count_text(found))
        self.copy_button.setEnabled(bool(found.entries))
        self._light()

    def hideEvent(self, event: QHideEvent) -> None:
        self._lighter.cancel()

    def _picked(self) -> list[Entry]:
        return [self._rules.entries[i.row()] for i in self.list.selectionModel().selectedRows()]

    def _light(self) -> None:
        """The picked rule in full, and its rows in the plot."""
        if (result := self._result) is None:
            return
        picked = self._picked()
        self.whole.setText(picked[0].text[:900] if picked else "")
        self.whole.setVisible(bool(picked) and len(picked[0].text) > _LONG)

        def spotlight() -> Spotlight | None:
            base = result.member.spotlight if result.member else None
            if not picked:
                return base
            node, sheet = picked[0].rule.node, result.book.sheet
            return node_spotlight(sheet, node, result.subject, base or Spotlight())

        show = partial(self.context.viewer.set_spotlight, stage=result.subject.stage)
        self._lighter.call(spotlight, show, self._fail)

    def _copy(self, entries: Sequence[Entry]) -> None:
        self._copier.call(
            partial(_as_text, entries), partial(self._copied, len(entries)), self._fail
        )

    def _copied(self, n_rules: int, text: str) -> None:
        QGuiApplication.clipboard().setText(text)
        self.count.setText(tr("Copied {n:# rule|# rules}.", n=n_rules))

    def _fail(self, message: Message) -> None:
        self.count.setText(say(message))


def _as_text(entries: Sequence[Entry]) -> str:
    lines = []
    for entry in entries:
        checkpoint()
        lines.append(" ".join(say(entry.rule.text()).splitlines()) + "\n")
    return "".join(lines)


def _count_text(found: Found) -> str:
    total = tr("{n:# rule|# rules}", n=found.n_rules)
    if found.n_read < found.n_rules:
        total = tr("the first {read:,} of {total}", read=found.n_read, total=total)
    if len(found.entries) == found.n_read:
        return tr("Showing {rules}. Pick one to see its rows in the plot.", rules=total)
    return tr("{n:# match|# matches} among {rules}.", n=len(found.entries), rules=total)
