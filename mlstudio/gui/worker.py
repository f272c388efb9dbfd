"""A thread that does the newest piece of work that it was given, and reports to the GUI thread."""

from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any, TypeVar

from PySide6.QtCore import QObject, Qt, QTimer, Signal

from mlstudio.core.messages import Message
from mlstudio.core.tasks import Cancelled, Task, checkpoint
from mlstudio.gui.text import explain

T = TypeVar("T")

_PATIENCE_MS = 100


@dataclass(frozen=True)
class _Job:
    work: Callable[[], Iterable[Any]]
    each: Callable[[Any], None]
    failed: Callable[[Message], None]


class Worker(QObject):
    """Callbacks run on the GUI thread, and never for work that was cancelled.

    Work must not touch Qt objects. The main window closes every worker below it.
    """

    busy_changed = Signal()
    _posted = Signal(object)

    def __init__(self, parent: QObject, name: str, *, serial: bool = False) -> None:
        super().__init__(parent)
        self._thread = ThreadPoolExecutor(1, f"mlstudio-{name}")
        self._serial, self._closed = serial, False
        self.task = Task(serial=serial)
        self._unfinished = 0
        self._waiting: list[_Job] = []
        self._patience = QTimer(self, singleShot=True, interval=_PATIENCE_MS)
        self._patience.timeout.connect(self._start_waiting)
        self._posted.connect(self._receive, Qt.ConnectionType.QueuedConnection)

    @property
    def busy(self) -> bool:
        """True until the thread is really idle, even if its work was cancelled."""
        return bool(self._unfinished or self._waiting)

    def stream(
        self,
        work: Callable[[], Iterable[T]],
        each: Callable[[T], None],
        failed: Callable[[Message], None],
        *,
        patient: bool = False,
    ) -> None:
        """Cancel what came before, and hand each item of ``work()`` to ``each``.

        Patient work lets patient work that has only just begun give its first result. Otherwise a
        slider that is dragged quickly would cancel every run, and nothing would move.
        """
        self._waiting = [_Job(work, each, failed)]
        if not (patient and self._patience.isActive()):
            self._start_waiting(patient)

    def call(
        self, work: Callable[[], T], done: Callable[[T], None], failed: Callable[[Message], None]
    ) -> None:
        """Cancel what came before, and hand the result of ``work()`` to ``done``."""
        self.stream(lambda: [work()], done, failed)

    def then(
        self,
        work: Callable[[], Iterable[T]],
        each: Callable[[T], None],
        failed: Callable[[Message], None],
    ) -> None:
        """Like :meth:`stream`, but after what came before, and cancelled with it."""
        if self._waiting:
            self._waiting.append(_Job(work, each, failed))
        else:
            self._submit(_Job(work, each, failed))

    def cancel(self) -> None:
        self._waiting = []
        self._patience.stop()
        self.task.cancel()
        self.task = Task(serial=self._serial)

    def finish(self) -> None:
        """Wait for the work that was given, such as a save, and take no more."""
        self._closed = True
        self._thread.shutdown()

    def close(self) -> None:
        self.cancel()
        self.finish()

    def _start_waiting(self, patient: bool = True) -> None:
        self._patience.stop()
        if jobs := self._waiting:
            self.cancel()
            for job in jobs:
                self._submit(job)
            if patient:
                self._patience.start()

    def _submit(self, job: _Job) -> None:
        if not self._closed:
            self._unfinished += 1
            self._thread.submit(self._run, job, self.task)
            self.busy_changed.emit()

    def _run(self, job: _Job, task: Task) -> None:
        try:
            with task.running():
                checkpoint()
                for result in job.work():
                    self._posted.emit((task, job.each, result))
                    checkpoint()
        except Cancelled:
            pass
        except BaseException as error:  # A panic in a Rust library is no Exception.
            self._posted.emit((task, job.failed, explain(error)))
        finally:
            self._posted.emit((task, None, None))

    def _receive(self, post: tuple[Task, Callable[[Any], None] | None, Any]) -> None:
        task, callback, value = post
        if callback is None:
            self._unfinished -= 1
        elif not task.cancelled:
            callback(value)
        if task is self.task:
            self._start_waiting()
        if not self.busy and not self._closed:
            self.busy_changed.emit()
