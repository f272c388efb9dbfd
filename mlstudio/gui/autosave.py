"""Keeping unsaved work on disk, and finding what a window that crashed left behind."""

import secrets
import time
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from PySide6.QtCore import QLockFile, QObject, QTimer, Signal

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.exports.recovery import Shelf
from mlstudio.gui.state.work import Work
from mlstudio.gui.worker import Worker

_PREFIX = "mlstudio-window-"
_LEAST_WAIT_MS = 2000
_REST_PER_SECOND_MS = 10_000
"""However large the work, writing it takes a tenth of the time at most."""


class Claim:
    """A shelf and the lock beside it, which is void once the process that took it has ended."""

    def __init__(self, folder: Path) -> None:
        self.shelf, self.lock = Shelf(folder), QLockFile(f"{folder}.lock")
        self.lock.setStaleLockTime(0)

    def take(self) -> bool:
        return self.lock.isLocked() or self.lock.tryLock(0)

    def discard(self) -> None:
        self.shelf.clear()
        self.lock.unlock()


@dataclass(frozen=True)
class Leftover:
    claim: Claim
    work: Path
    written: float
    """In seconds since 1970."""


class Autosave(QObject):
    """All that touches the disk runs on its worker, in order."""

    failed = Signal(object)

    def __init__(self, parent: QObject, work: Work, root: Path) -> None:
        super().__init__(parent)
        self._work, self._root = work, root
        self._claim = Claim(root / f"{_PREFIX}{secrets.token_hex(8)}")
        self._used = self._complained = False
        self.worker = Worker(self, "autosave", serial=True)
        self.timer = QTimer(self, singleShot=True, interval=_LEAST_WAIT_MS)
        self.timer.timeout.connect(self._keep)
        work.changed.connect(self._schedule)

    def find(self, found: Callable[[Leftover], None]) -> None:
        """Hand over the newest work that no living window owns, if there is any."""
        self.worker.then(self._leftovers, found, self._fail)

    def adopt(self, leftover: Leftover) -> None:
        """Go on in its folder, so that the work is on disk throughout."""
        self._later(self._claim.discard)
        self._claim, self._used = leftover.claim, True

    def discard(self, leftover: Leftover) -> None:
        self._later(leftover.claim.discard)

    def close(self) -> None:
        self.timer.stop()
        self.worker.cancel()
        self._later(self._claim.discard)
        self.worker.finish()

    def _leftovers(self) -> list[Leftover]:
        found = []
        with suppress(OSError):
            # A window that crashed with nothing unsaved leaves only its lock.
            for name in {entry.stem for entry in self._root.glob(f"{_PREFIX}*")}:
                claim = Claim(self._root / name)
                if not claim.take():
                    continue
                if work := claim.shelf.newest():
                    found.append(Leftover(claim, work, work.stat().st_mtime))
                else:
                    claim.discard()
        found.sort(key=lambda leftover: leftover.written)
        for older in found[:-1]:
            older.claim.lock.unlock()
        return found[-1:]

    def _schedule(self) -> None:
        if not self._work.is_unsaved:
            self.timer.stop()
            if self._used:
                self._used = False
                self._later(self._claim.shelf.clear)
        elif not self.timer.isActive():
            self.timer.start()

    def _keep(self) -> None:
        if self.worker.busy:
            self.timer.start()
            return
        project, claim, self._used = self._work.project(), self._claim, True

        def keep() -> list[float]:
            start = time.perf_counter()
            with suppress(OSError):
                self._root.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not claim.take():
                raise InputError(msg("Cannot write in '{path}'.", path=self._root))
            claim.shelf.keep(project)
            return [time.perf_counter() - start]

        self.worker.then(keep, self._kept, self._fail)

    def _kept(self, seconds: float) -> None:
        self._complained = False
        self.timer.setInterval(max(_LEAST_WAIT_MS, round(seconds * _REST_PER_SECOND_MS)))

    def _later(self, act: Callable[[], object]) -> None:
        self.worker.then(lambda: [act()], lambda _: None, self._fail)

    def _fail(self, why: Message) -> None:
        if not self._complained:
            self._complained = True
            self.failed.emit(
                msg("Autosave has failed, so save the project yourself. {why}", why=why)
            )
