"""Searches on a Dask cluster of this computer's own, which listens on 127.0.0.1 alone."""

import json
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from distributed import Client

import mlstudio
from mlstudio.core.tasks import Cancelled, Task
from mlstudio.workflow.evaluate.metrics import METRICS
from mlstudio.workflow.evaluate.scoring import plan_of
from mlstudio.workflow.search import dask_runner, trials
from mlstudio.workflow.search.search_space import Space
from mlstudio.workflow.search.tuning import tunings

pytestmark = pytest.mark.filterwarnings("ignore::mlstudio.Notice")
LOOPBACK = ["--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"]
X = np.random.default_rng(0).normal(size=(400, 4))
Y = (X[:, 0] * X[:, 1] + 0.3 * X[:, 2] > 0).astype(int)


def wait_until(condition):
    for _ in range(3000):
        if condition():
            return
        time.sleep(0.02)
    raise AssertionError("It never happened.")


class Cluster:
    def __init__(self, folder):
        self.folder, self.processes = folder, []

    def start(self, program, *options):
        command = [sys.executable, "-m", f"distributed.cli.dask_{program}", *LOOPBACK, *options]
        quiet = {"stdout": subprocess.DEVNULL, "stderr": subprocess.DEVNULL}
        self.processes.append(subprocess.Popen(command, cwd=self.folder, **quiet))

    def add_worker(self):
        self.start("worker", self.address, "--no-nanny", "--nthreads", "1")


@pytest.fixture(scope="module")
def cluster(tmp_path_factory):
    cluster = Cluster(tmp_path_factory.mktemp("cluster"))
    file = cluster.folder / "scheduler.json"
    try:
        cluster.start("scheduler", "--port", "0", "--scheduler-file", str(file))
        wait_until(lambda: file.exists() and file.read_text().endswith("}"))
        cluster.address = json.loads(file.read_text())["address"]
        assert cluster.address.startswith("tcp://127.0.0.1:")
        cluster.add_worker()
        cluster.add_worker()
        with Client(cluster.address, set_as_default=False) as cluster.client:
            cluster.client.wait_for_workers(2, timeout=60)
            yield cluster
    finally:
        for process in cluster.processes:
            process.kill()
            process.wait()


def scores(tuning):
    return [(s.score, s.dropped, s.failure) for s in tuning.standings], tuning.best, tuning.score


def test_scores_equal_the_local_ones_and_the_rows_are_sent_once(cluster, monkeypatch):
    packings, pack = [], trials.Bench.__reduce__
    monkeypatch.setattr(trials.Bench, "__reduce__", lambda b: packings.append(b) or pack(b))
    here, there = (
        mlstudio.tune(mlstudio.SVC(), X, Y, trials=6, folds=3, scheduler=address)
        for address in (None, cluster.address)
    )
    assert scores(here) == scores(there)
    assert len(packings) == 1
    here, there = (
        mlstudio.compare(X, Y, algorithms=["forest", "svm"], scheduler=address).entries
        for address in (None, cluster.address)
    )
    assert [(e.score, e.p_value) for e in here] == [(e.score, e.p_value) for e in there]


def test_cancelling_frees_the_workers(cluster):
    task = Task()
    endless = mlstudio.MLPClassifier(
        max_iter=10**8, n_iter_no_change=10**8, early_stopping=False, learning_rate="constant"
    )

    def search():
        with pytest.raises(Cancelled), task.running():
            mlstudio.tune(endless, X, Y, sweep="alpha", scheduler=cluster.address)

    def busy():
        return cluster.client.run(lambda dask_worker: list(dask_worker.active_keys)).values()

    with ThreadPoolExecutor(1) as thread:
        searching = thread.submit(search)
        try:
            wait_until(lambda: all("trial" in str(keys) for keys in busy()))
            running = list(busy())
            time.sleep(1.5)
            assert list(busy()) == running
        finally:
            task.cancel()
    searching.result()
    wait_until(lambda: not any(busy()) and not any(cluster.client.processing().values()))


def test_no_trial_is_lost_when_every_worker_is_killed(cluster):
    forest = mlstudio.RandomForestClassifier(n_estimators=60)
    space = Space.of(forest, {"max_depth": None}, {}, points=8)
    search = space, plan_of(forest, X, Y, {"folds": 3}), METRICS["accuracy"]
    victims = cluster.processes[1:]
    for tuning in tunings(*search, cluster.address):
        if victims and tuning.best is not None:
            assert tuning.score is None
            while victims:
                victims.pop().kill()
            cluster.add_worker()
    assert scores(tuning) == scores(list(tunings(*search))[-1])


def test_the_default_connects_nowhere(monkeypatch):
    monkeypatch.setattr(dask_runner, "_connect", lambda address: pytest.fail("It connected."))
    for blank in (None, " "):
        assert mlstudio.compare(X, Y, algorithms="svm", scheduler=blank).best.key == "svm"


def test_a_scheduler_that_does_not_answer_is_named(monkeypatch):
    monkeypatch.setattr(dask_runner, "_SECONDS_TO_CONNECT", 0.3)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with pytest.raises(mlstudio.InputError, match=f"No Dask scheduler answers at '{address}'"):
            mlstudio.compare(X, Y, algorithms="svm", scheduler=address)


def test_a_scheduler_that_dies_ends_the_search_with_a_message(cluster):
    forest = mlstudio.RandomForestClassifier()
    space = Space.of(forest, {"max_depth": None}, {})
    search = tunings(space, plan_of(forest, X, Y, {}), METRICS["accuracy"], cluster.address)
    next(tuning for tuning in search if tuning.best is not None)
    cluster.client.close()
    cluster.processes[0].kill()
    with pytest.raises(mlstudio.InputError, match="was lost"):
        list(search)
