"""Running trials on a Dask cluster. Only this module needs the ``dask`` extra."""

import math
import pickle
import threading
from collections.abc import Iterator, Sequence
from concurrent.futures import CancelledError, Future, ThreadPoolExecutor, wait
from contextlib import contextmanager, suppress
from functools import partial
from importlib.metadata import version
from queue import SimpleQueue
from typing import Any
from uuid import uuid4

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import Cancelled, Task, checkpoint, current_task
from mlstudio.workflow.search.trials import POLL_SECONDS, Bench, Result, Results, Runner, Trial

_SECONDS_TO_CONNECT = 5


class _ClusterRunner(Runner):
    """The rows travel once, as the argument of a task on which all trials depend.

    The scheduler keeps that task, so it can make the rows again even if every worker that held
    them dies. Scattered data would be lost with its workers.
    """

    is_remote = True

    def __init__(self, bench: Bench, client: Any) -> None:
        import dask

        super().__init__(bench)
        self._client = client
        with dask.config.set({"distributed.admin.large-graph-warning-threshold": "1 PB"}):
            packed = pickle.dumps(bench), version("mlstudio")
            self._sent = client.submit(_unpack, *packed, key=f"mlstudio-rows-{uuid4().hex}")

    def run(self, trials: Sequence[Trial], until: float = math.inf) -> Results:
        from distributed.client import ClosedClientError

        done, batch, futures = SimpleQueue[tuple[int, Any]](), uuid4().hex, []
        try:
            for i, trial in enumerate(trials):
                checkpoint()
                key = (f"mlstudio-trial-{batch}", i)
                future = self._client.submit(_attempt, self._sent, trial, key=key, priority=-i)
                future.add_done_callback(partial(_post, done, i))
                futures.append(future)
            for i, future in self._gather(done, len(trials), until, set()):
                yield i, _result_of(future)
                futures[i] = None  # Lets the cluster forget the result.
        except (OSError, CancelledError, ClosedClientError) as error:
            raise InputError(msg("The connection to the Dask scheduler was lost.")) from error
        finally:
            if self._client.status == "running":
                with suppress(OSError):
                    self._client.cancel([future for future in futures if future is not None])


def _post(done: SimpleQueue[tuple[int, Any]], position: int, future: Any) -> None:
    done.put((position, future))


def _result_of(future: Any) -> Result:
    """A result that dies with its worker is computed again, which is waited for."""
    from distributed import KilledWorker

    while True:
        try:
            return future.result(timeout=5 * POLL_SECONDS)
        except TimeoutError:
            checkpoint()
        except KilledWorker:
            return msg("Every worker that took this trial died.")
        except (InputError, OSError, CancelledError):
            raise
        except Exception as error:
            template = "The cluster cannot run trials; its machines need mlstudio too. {why:.200}"
            raise InputError(msg(template, why=str(error))) from error


@contextmanager
def cluster_runner(bench: Bench, address: str) -> Iterator[Runner]:
    with _connect(address) as client:
        if not client.nthreads():
            template = "The Dask scheduler at {address} has no workers."
            raise InputError(msg(template, address=address))
        yield _ClusterRunner(bench, client)


def _connect(address: str) -> Any:
    """On a thread of its own, so that the wait can be cancelled."""
    try:
        from distributed import Client
    except ImportError:
        template = "A scheduler needs Dask; install it with: pip install 'mlstudio[dask]'"
        raise InputError(msg(template)) from None
    current_task().activity = msg("Connecting to {address}…", address=address)
    thread = ThreadPoolExecutor(1, "connect")
    attempt = thread.submit(Client, address, timeout=_SECONDS_TO_CONNECT, set_as_default=False)
    thread.shutdown(wait=False)
    try:
        while not wait([attempt], POLL_SECONDS).done:
            checkpoint()
        return attempt.result()
    except Exception as error:
        template = (
            "No Dask scheduler answers at '{address}'. An address looks like tcp://host:8786."
        )
        raise InputError(msg(template, address=address)) from error
    except BaseException:
        attempt.add_done_callback(_hang_up)
        raise
    finally:
        current_task().activity = None


def _hang_up(attempt: Future[Any]) -> None:
    if attempt.exception() is None:
        attempt.result().close()


def _unpack(packed: bytes, wanted: str) -> Bench:
    if (found := version("mlstudio")) != wanted:
        template = "The cluster has mlstudio {found} and this is {wanted}, so scores could differ."
        raise InputError(msg(template, found=found, wanted=wanted))
    return pickle.loads(packed)


def _attempt(bench: Bench, trial: Trial) -> Result:
    """Runs on a worker. Dask only marks a running task as cancelled, so a thread looks for that."""
    from distributed import Reschedule, get_worker

    worker, task, over = get_worker(), Task(serial=True), threading.Event()
    state = worker.state.tasks.get(worker.get_current_task())

    def watch() -> None:
        while not over.wait(POLL_SECONDS):
            if state is None or state.state == "cancelled":
                task.cancel()

    threading.Thread(target=watch, name="mlstudio-watch", daemon=True).start()
    try:
        with task.running():
            return bench.attempt(trial)
    except Cancelled:
        raise Reschedule from None  # In case it is wanted again by now.
    finally:
        over.set()
