"""The column in focus: its kind and role, its histogram and its statistics."""

import math
from collections.abc import Iterator
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QShowEvent
from PySide6.QtWidgets import QFrame, QGridLayout

from mlstudio.data.kinds import with_kind
from mlstudio.data.profiles import Profile
from mlstudio.data.schema import Kind
from mlstudio.data.table import Role, Table
from mlstudio.gui.data.browser import Browser
from mlstudio.gui.data.histogram import Histogram
from mlstudio.gui.data.profile_store import ProfileStore
from mlstudio.gui.data.words import kind_names, role_names, share_text, statistic_text, why_ignored
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, ShortLabel, column, label, row, scrolling, styled

_MOST_FACTS = 9


class ColumnCard(QFrame):
    def __init__(self, browser: Browser, profiles: ProfileStore) -> None:
        super().__init__()
        styled(self, "card")
        self._browser, self._profiles = browser, profiles
        self.name = ShortLabel(role="title")
        self.kind = Chooser(tr("Kind of the column"), self._choose_kind)
        self.role = Chooser(tr("Role of the column"), self._choose_role)
        self.note = label(role="muted", wrap=True)
        self.histogram = Histogram()
        self._lines = [(label(role="muted"), ShortLabel(role="note")) for _ in range(_MOST_FACTS)]
        facts = QGridLayout()
        facts.setVerticalSpacing(3)
        facts.setColumnStretch(1, 1)
        for place, (title, value) in enumerate(self._lines):
            value.setAlignment(Qt.AlignmentFlag.AlignRight | Qt.AlignmentFlag.AlignVCenter)
            facts.addWidget(title, place, 0)
            facts.addWidget(value, place, 1)
        choosers = row(self.kind, self.role, spacing=6)
        parts = column(self.name, choosers, self.note, (self.histogram, 100), facts, None)
        parts.setContentsMargins(14, 10, 14, 8)
        self.setLayout(column(scrolling(parts)))
        browser.column_changed.connect(self._refresh)
        profiles.changed.connect(self._refresh)

    @property
    def facts(self) -> dict[str, str]:
        return {title.text(): value.text() for title, value in self._lines if not title.isHidden()}

    def showEvent(self, event: QShowEvent) -> None:
        self._refresh()

    def _choose_kind(self, kind: Kind) -> None:
        chosen = self._browser.column
        if chosen is not None and kind != chosen.kind:
            self._browser.document.edit_slowly(
                tr("Change the kind"), lambda table: _retyped(table, chosen.name, kind)
            )
        self._refresh()

    def _choose_role(self, role: Role) -> None:
        chosen = self._browser.column
        if chosen is not None and role != chosen.role:
            self._browser.document.edit(
                tr("Change the role"), lambda table: table.with_role(chosen.name, role)
            )

    def _refresh(self) -> None:
        chosen = self._browser.column
        if chosen is None or not self.isVisible():
            return
        profile = self._profiles.get(chosen)
        self.name.setText(chosen.name)
        self.kind.offer(kind_names().items(), chosen.kind)
        self.role.offer(role_names().items(), chosen.role)
        notes = [why_ignored(chosen)]
        if chosen.conversion and chosen.conversion[1] is chosen.values:
            before, after = (values.null_count() for values in chosen.conversion)
            if after > before:
                notes.append(
                    tr("This kind reads {n:# value|# values} as missing.", n=after - before)
                )
        if self._browser.table.excluded is not None:
            notes.append(tr("Excluded rows are not counted."))
        self.note.setText(" ".join(filter(None, notes)))
        self.note.setVisible(any(notes))
        target = self._browser.table.target
        self.histogram.show_profile(profile, target.name if target else "")
        facts = list(_facts(profile)) if profile else []
        for place, labels in enumerate(self._lines):
            for part, text in zip(labels, (*facts, *[("", "")] * _MOST_FACTS)[place], strict=True):
                part.setText(text)
                part.setVisible(bool(text))


def _retyped(table: Table, name: str, kind: Kind) -> Table:
    """A target of another kind asks afresh for classes or numbers."""
    changed = with_kind(table.column(name), kind)
    table = table.with_column(changed)
    return replace(table, chosen_problem=None) if changed.role == "target" else table


def _facts(profile: Profile) -> Iterator[tuple[str, str]]:
    yield tr("Missing"), share_text(profile.n_missing, profile.n_rows)
    yield tr("Distinct values"), f"{profile.n_distinct:,}"
    if (spread := profile.spread) is None:
        if profile.labels:
            yield tr("Most frequent"), profile.labels[0]
            yield tr("Its rows"), share_text(int(profile.counts[0].sum()), profile.n_rows)
        return
    dates = profile.kind == "datetime"
    yield tr("Mean"), statistic_text(profile, spread.mean)
    if not (dates or math.isnan(spread.deviation)):
        yield tr("Standard deviation"), f"{spread.deviation:,.6g}"
    yield tr("Earliest") if dates else tr("Minimum"), statistic_text(profile, spread.low)
    yield tr("Lower quartile"), statistic_text(profile, spread.lower_quartile)
    yield tr("Median"), statistic_text(profile, spread.median)
    yield tr("Upper quartile"), statistic_text(profile, spread.upper_quartile)
    yield tr("Latest") if dates else tr("Maximum"), statistic_text(profile, spread.high)
