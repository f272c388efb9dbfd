"""Cancellation and progress for whatever runs on the current thread.

Long work calls :func:`checkpoint` or :func:`report` now and then; each kernel launch does so too.
Outside a task both do nothing.
"""

from array import array
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from mlstudio.core.messages import Message


class Cancelled(BaseException):
    """Unwinds a cancelled task. It is no ``Exception``, so error handlers let it pass."""


class Task:
    """A piece of work that another thread may watch and cancel."""

    def __init__(self, *, serial: bool = False) -> None:
        self.serial = serial
        """Whether its kernels stay on one thread and leave the other cores to training."""
        self.progress: float | None = None
        self.activity: Message | None = None
        self.seconds_compiling = 0.0
        self._flag = array("q", [0])

    @property
    def cancelled(self) -> bool:
        return bool(self._flag[0])

    @property
    def flag_address(self) -> int:
        """Where a running kernel reads whether it was cancelled."""
        return self._flag.buffer_info()[0]

    def cancel(self) -> None:
        self._flag[0] = 1

    @contextmanager
    def running(self) -> Iterator[None]:
        token = _current.set(self)
        try:
            yield
        finally:
            _current.reset(token)


_NO_TASK = Task()
_current = ContextVar("task", default=_NO_TASK)
current_task = _current.get


def checkpoint() -> None:
    """Raise :class:`Cancelled` if the current task was cancelled."""
    if current_task().cancelled:
        raise Cancelled


def report(progress: float | None, activity: Message | None = None) -> None:
    """A checkpoint that also says how far the work is (0 to 1, or unknown) and what it is doing."""
    checkpoint()
    task = current_task()
    task.progress, task.activity = progress, activity
