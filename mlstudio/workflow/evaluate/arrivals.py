"""Parallel work whose results are handed over as they come."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from queue import Empty, SimpleQueue
from typing import Any, TypeVar

from mlstudio.core.tasks import Task, current_task, report
from mlstudio.kernels.team import parallel_map

A = TypeVar("A")
R = TypeVar("R")

_POLL_SECONDS = 0.02
_SECONDS_BETWEEN_NEWS = 0.1
_BYTES_IN_FLIGHT = 2**26


def arrivals(
    function: Callable[[A], R], items: Sequence[A], bytes_each: int = 0
) -> Iterator[list[R]]:
    """Ever longer lists of the results, in the items' order. The last is complete.

    Items that each copy many bytes take turns, and leave the cores to their kernels. Closing the
    iterator, or cancelling its task, stops the work.
    """
    task, inbox = Task(serial=current_task().serial), SimpleQueue[tuple[int, Any]]()

    def one(index: int) -> None:
        inbox.put((index, function(items[index])))

    def work() -> None:
        try:
            with task.running():
                if bytes_each <= _BYTES_IN_FLIGHT:
                    parallel_map(one, range(len(items)))
                else:
                    for index in range(len(items)):
                        one(index)
        except BaseException as error:
            inbox.put((-1, error))

    thread = threading.Thread(target=work, name="mlstudio-folds")
    thread.start()
    ready, early, n_told, told_at = list[R](), dict[int, R](), 0, 0.0
    try:
        while len(ready) < len(items):
            report((len(ready) + len(early)) / len(items), task.activity)
            if len(ready) > n_told and time.monotonic() > told_at + _SECONDS_BETWEEN_NEWS:
                yield list(ready)
                n_told, told_at = len(ready), time.monotonic()
            try:
                index, result = inbox.get(timeout=_POLL_SECONDS)
            except Empty:
                continue
            if index < 0:
                raise result
            early[index] = result
            while len(ready) in early:
                ready.append(early.pop(len(ready)))
    finally:
        task.cancel()
        thread.join()
    yield ready
