"""A trial is one fit on one split. A runner does many, here or elsewhere, with the same results."""

import logging
import math
import time
from collections.abc import Generator, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from queue import Empty, SimpleQueue
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import Cancelled, Task, checkpoint, current_task
from mlstudio.data.splitting import hold_out
from mlstudio.kernels.team import team
from mlstudio.workflow.evaluate.folds import Fold, fit_fold
from mlstudio.workflow.evaluate.schemes import LARGE_TABLE, Plan, Split

INNER_FOLDS = 3
POLL_SECONDS = 0.02

Result = Fold | Message
"""A message says why the trial failed."""
Results = Generator[tuple[int, Result], None, None]


@dataclass(frozen=True, eq=False)
class Trial:
    estimator: Estimator
    split: int
    within: int | None = None
    """The split of the plan whose training rows are split again. None for the plan's own."""
    most_rows: int | None = None
    """To train on."""
    probabilities: bool = False


class Bench:
    """All that trials need beside themselves. It is what a cluster is sent."""

    def __init__(self, plan: Plan) -> None:
        self.plan = plan
        self._inner: dict[int, list[Split]] = {}

    def __reduce__(self) -> tuple[Any, ...]:
        return Bench, (self.plan,)

    def splits(self, within: int | None) -> list[Split]:
        """There are none within training rows that cannot be divided."""
        if within is None:
            return self.plan.splits
        if within not in self._inner:
            rows = self.plan.splits[within][0]
            try:
                inner = self.plan.within(rows, max(2, min(INNER_FOLDS, len(rows)))).splits
            except InputError:
                inner = []
            enough = inner[-1:] if len(rows) > LARGE_TABLE else inner
            self._inner[within] = [(rows[known], rows[held]) for known, held in enough]
        return self._inner[within]

    def attempt(self, trial: Trial) -> Result:
        data = self.plan.data
        try:
            known, held = self.splits(trial.within)[trial.split]
            if trial.most_rows is not None and trial.most_rows < len(known):
                answers = replace(data, X=data.X[known, :0], y=data.y[known])
                share = trial.most_rows / len(known)
                known = known[hold_out(answers, share, np.random.default_rng(0))[1]]
            return fit_fold(trial.estimator, data, (known, held), probabilities=trial.probabilities)
        except InputError as error:
            return error.message
        except MemoryError:
            return msg("There is not enough memory for this.")
        except Exception as error:
            logging.getLogger("mlstudio").error("A trial failed", exc_info=error)
            return msg("It failed: {kind}: {text:.200}", kind=type(error).__name__, text=str(error))


class Runner:
    """Runs trials on this machine's cores."""

    is_remote = False

    def __init__(self, bench: Bench) -> None:
        self.bench = bench
        self.seconds = 0.0
        """Spent on trials so far, without compiling."""

    def run(self, trials: Sequence[Trial], until: float = math.inf) -> Results:
        """Each trial's position and result, as they finish. They start in order.

        When ``seconds`` reaches ``until``, the rest are given up.
        """
        parent, done = current_task(), SimpleQueue[tuple[int, Result]]()
        threads = max(1, min(1 if parent.serial else team.size, len(trials)))
        # Trials that leave cores idle, as the last do, spread their kernels over them.
        crowded = len(trials) - len(trials) % team.size
        tasks = [Task(serial=parent.serial or i < crowded) for i in range(len(trials))]
        running: set[Task] = set()

        def attempt(i: int) -> None:
            running.add(tasks[i])
            try:
                with tasks[i].running():
                    done.put((i, self.bench.attempt(trials[i])))
            except Cancelled:
                pass
            except BaseException as error:  # Otherwise its result would be awaited for ever.
                done.put((i, msg("It failed: {kind}", kind=type(error).__name__)))
            running.discard(tasks[i])

        pool = ThreadPoolExecutor(threads, "mlstudio-trial")
        try:
            for i in range(len(trials)):
                pool.submit(attempt, i)
            yield from self._gather(done, len(trials), until, running)
        finally:
            pool.shutdown(wait=False, cancel_futures=True)
            for task in tasks:
                task.cancel()
            pool.shutdown()
            parent.activity = None

    def _gather(
        self, done: SimpleQueue[tuple[int, Any]], count: int, until: float, running: set[Task]
    ) -> Generator[tuple[int, Any], None, None]:
        """The clock stands still while a trial reports an activity, which is to compile."""
        last = time.perf_counter()
        while count and self.seconds < until:
            checkpoint()
            try:
                finished = done.get(timeout=POLL_SECONDS)
            except Empty:
                pass
            else:
                count -= 1
                yield finished
            activity = next((task.activity for task in running.copy() if task.activity), None)
            current_task().activity, now = activity, time.perf_counter()
            self.seconds += 0 if activity else now - last
            last = now


@contextmanager
def runner_for(plan: Plan, scheduler: str | None = None) -> Iterator[Runner]:
    """Nothing is connected to unless the address of a Dask scheduler is given."""
    if not (scheduler and scheduler.strip()):
        yield Runner(Bench(plan))
        return
    from mlstudio.workflow.search.dask_runner import cluster_runner

    with cluster_runner(Bench(plan), scheduler.strip()) as runner:
        yield runner
