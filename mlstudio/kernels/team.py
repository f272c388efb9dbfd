"""The threads that run parallel work, and the one lock that they are launched under.

Work is cut into chunks by its size alone, and partial results are merged in chunk order, so the
number of threads never changes a result. Whoever finds the lock taken runs all the chunks itself.
That makes nesting safe: inside :func:`parallel_map`, parallel kernels are serial ones.
"""

import itertools
import os
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextvars import copy_context
from typing import NamedTuple, TypeVar

import numba
import numpy as np

from mlstudio.core.tasks import checkpoint, current_task
from mlstudio.kernels.arrays import Longs, Out

A = TypeVar("A")
R = TypeVar("R")

Job = Out[Longs]
"""What the threads of one launch share. Its entries are named below."""
NEXT, COUNT, SIZE, ITEMS, CANCEL_FLAG = range(5)

_WORK_PER_CHUNK = 100_000
"""Simple operations that take about as long as waking a thread."""


class Chunks(NamedTuple):
    n: int
    size: int
    items: int


def split(items: int, work: float = 1, *, most: int = 64, multiple: int = 1) -> Chunks:
    """Cut items that cost ``work`` simple operations each into at most ``most`` chunks."""
    wanted = max(1, min(most, int(items * work) // _WORK_PER_CHUNK))
    size = max(1, -(-items // (wanted * multiple))) * multiple
    return Chunks(max(1, -(-items // size)), size, items)


def each(items: int) -> Chunks:
    """One chunk for each item."""
    return Chunks(items, 1, items)


class _Team:
    def __init__(self) -> None:
        self.size: int = numba.config.NUMBA_NUM_THREADS
        self.assemble()

    def assemble(self) -> None:
        self.lock = threading.Lock()
        self.pool = ThreadPoolExecutor(256, thread_name_prefix="mlstudio-kernel")


team = _Team()
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=team.assemble)


def _together(share: Callable[[], None], wanted: int) -> None:
    """Run ``share`` here and on the helpers. Any one call of it can finish all the work."""
    helpers = min(wanted, team.size) - 1
    if helpers < 1 or current_task().serial or not team.lock.acquire(blocking=False):
        return share()
    started = []
    try:
        started = [team.pool.submit(copy_context().run, share) for _ in range(helpers)]
        share()
    finally:
        try:
            started = [future for future in started if not future.cancel()]
            for future in started:
                future.exception()
        finally:
            team.lock.release()
    for future in started:
        future.result()
    return None


def launch(chunks: Chunks, kernel: Callable[[Job], None]) -> None:
    job = np.array((0, *chunks, current_task().flag_address), np.int64)
    _together(lambda: kernel(job), chunks.n)
    checkpoint()


def parallel_map(function: Callable[[A], R], items: Sequence[A]) -> list[R]:
    """Map over members, columns or folds whose work is in kernels or in NumPy, without the GIL."""
    results: dict[int, R] = {}
    turns = itertools.count()
    failed = threading.Event()

    def share() -> None:
        try:
            while not failed.is_set() and (turn := next(turns)) < len(items):
                checkpoint()
                results[turn] = function(items[turn])
        except BaseException:
            failed.set()
            raise

    _together(share, len(items))
    return [results[turn] for turn in range(len(items))]
