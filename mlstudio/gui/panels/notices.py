"""What the studio decided or noticed about the table and the run."""

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QFrame

from mlstudio.data.preparing import table_notices
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.trainer import Trainer
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, column, empty, heading, label, scrolling, styled


class Notices(QFrame):
    """The run's notices come first, as they are the ones that change."""

    def __init__(self, document: Document, trainer: Trainer) -> None:
        super().__init__()
        styled(self, "card")
        self._document, self._trainer = document, trainer
        self.texts: list[str] = []
        self._about_table: list[str] = []
        self._title, self._list = heading(tr("Notices")), column(spacing=6)
        area = scrolling(column(self._list, STRETCH, margin=(0, 0, 6, 0)))
        area.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        area.setAccessibleName(tr("Notices"))
        area.setMinimumHeight(40)
        self.setLayout(column(self._title, area, spacing=5, margin=(14, 10, 6, 8)))
        self._list.addWidget(label(tr("Nothing to report."), "muted"))
        document.changed.connect(self._table_changed)
        trainer.changed.connect(self._refresh)

    def _table_changed(self) -> None:
        if (table := self._document.table) is not None:
            self._about_table = [say(notice) for notice in table_notices(table)]
            self._refresh()

    def _refresh(self) -> None:
        frame, headline = self._trainer.frame, self._trainer.headline
        notices = [*(frame.notices if frame else ()), *(headline.notices if headline else ())]
        texts = [*dict.fromkeys(map(say, notices)), *self._about_table]
        if texts != self.texts:
            self.texts = texts
            self._title.setText((tr("Notices") + (f" ({len(texts)})" if texts else "")).upper())
            empty(self._list)
            for text in texts or [tr("Nothing to report.")]:
                self._list.addWidget(label(text, "note" if texts else "muted", wrap=True))
