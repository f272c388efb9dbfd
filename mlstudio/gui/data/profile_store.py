"""The profiles of the columns on screen, computed in the background as they are asked for."""

from collections.abc import Iterator

from PySide6.QtCore import QObject, QTimer, Signal

from mlstudio.data.profiles import Profile, Profiler
from mlstudio.data.table import Column
from mlstudio.gui.data.browser import Browser
from mlstudio.gui.worker import Worker

_MOST_WAITING = 40


class ProfileStore(QObject):
    changed = Signal()

    def __init__(self, browser: Browser) -> None:
        super().__init__(browser)
        self._browser = browser
        self.worker = Worker(self, "profiles")
        self._known: dict[str, tuple[Column, Profile]] = {}
        self._current: set[str] = set()
        self._wanted: dict[str, Column] = {}
        self._soon = QTimer(self, singleShot=True, interval=0)
        self._soon.timeout.connect(self._start)
        browser.opened.connect(self._forget)
        browser.table_changed.connect(self._outdate)

    def get(self, column: Column) -> Profile | None:
        """After an edit that left the column's values alone, the former one until the next."""
        if column.name not in self._current and column.name not in self._wanted:
            self._wanted[column.name] = column
            self._soon.start()
        was, profile = self._known.get(column.name, (column, None))
        return profile if was.values is column.values else None

    def rest(self) -> None:
        self._soon.stop()
        self.worker.cancel()
        self._wanted.clear()

    def _outdate(self) -> None:
        self.rest()
        self._current.clear()

    def _forget(self) -> None:
        self._outdate()
        self._known.clear()

    def _start(self) -> None:
        """Columns that were scrolled past long ago are dropped; the one in focus goes first."""
        table, focus = self._browser.table, self._browser.column
        columns = sorted(self._wanted.values(), key=lambda column: column is focus)[-_MOST_WAITING:]
        self._wanted = {column.name: column for column in columns}
        columns.sort(key=lambda column: column is not focus)

        def work() -> Iterator[tuple[Column, Profile]]:
            profiler = Profiler(table)
            return ((column, profiler.profile(column)) for column in columns)

        self.worker.stream(work, self._keep, self._browser.refuse)

    def _keep(self, result: tuple[Column, Profile]) -> None:
        name = result[0].name
        self._known[name] = result
        self._current.add(name)
        self._wanted.pop(name, None)
        self.changed.emit()
