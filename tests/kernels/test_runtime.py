"""The team of threads, cancelling, the cache, and compiling in the background."""

import os
import shutil
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from mlstudio.core.tasks import Cancelled, Task
from mlstudio.kernels import cache, silhouette
from mlstudio.kernels.compiling import kernels_in
from mlstudio.kernels.team import each, parallel_map, split, team
from mlstudio.models.prototypes import nearest_centres

X = np.random.default_rng(0).normal(size=(60_000, 5))
NEAREST = np.square(X[:, None] - X[:7]).sum(axis=2).argmin(axis=1)
USE_A_KERNEL = """
import numpy as np
from mlstudio.models.prototypes import nearest_centres
from mlstudio.kernels.nearest import find_nearest
print(*nearest_centres(np.eye(3), np.eye(3)[::-1].copy())[0])
print(sum(find_nearest.kernel.load().stats.cache_hits.values()))
"""


def in_a_new_process(code, folder, **variables):
    environment = os.environ | {"MLSTUDIO_CACHE": str(folder)} | variables
    done = subprocess.run(
        [sys.executable, "-c", code], env=environment, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    return done.stdout.splitlines()


@pytest.mark.parametrize("items", [0, 1, 31, 1000, 12_345_678])
def test_chunks_cover_the_items_exactly(items):
    chunks = split(items, 40, multiple=32)
    assert chunks.size % 32 == 0
    assert 1 <= chunks.n <= 64
    assert (chunks.n - 1) * chunks.size < max(items, 1) <= chunks.n * chunks.size


def test_launches_from_many_threads_and_nested_launches_agree(monkeypatch):
    monkeypatch.setattr(team, "size", 4)

    def labels(_):
        return nearest_centres(X, X[:7])[0]

    with ThreadPoolExecutor(4) as pool:
        results = [*pool.map(labels, range(8)), *parallel_map(labels, range(8))]
    assert all((result == NEAREST).all() for result in results)
    assert not team.lock.locked()


def test_parallel_map_uses_the_team_and_passes_on_an_error(monkeypatch):
    monkeypatch.setattr(team, "size", 2)
    both = threading.Barrier(2, timeout=30)
    assert sorted(parallel_map(lambda _: both.wait(), [0, 1])) == [0, 1]
    with pytest.raises(ZeroDivisionError):
        parallel_map(lambda n: 1 / n, [3, 2, 0, 1])
    assert not team.lock.locked()


def test_a_running_kernel_notices_that_it_was_cancelled():
    """Uncancelled, this launch would take minutes."""
    rows = np.random.default_rng(0).normal(size=(2_000_000, 2))
    labels, out = (np.arange(len(rows)) >= 10).astype(np.int32), np.full(len(rows), np.nan)
    task = Task()

    def cancel_once_it_runs():
        while np.isnan(out[0]):
            threading.Event().wait(0.001)
        task.cancel()

    watcher = threading.Thread(target=cancel_once_it_runs)
    watcher.start()
    with task.running(), pytest.raises(Cancelled):
        whole = each(1)._replace(size=len(rows), items=len(rows))
        silhouette.silhouettes(whole, rows, labels, np.array([0, 10, len(rows)]), out)
    watcher.join()
    assert np.isnan(out[-1])


def test_each_kernel_has_one_signature_and_refuses_other_arrays():
    for module in cache.modules_with_kernels():
        assert kernels_in(module)
        assert all(len(kernel.load().signatures) == 1 for kernel in kernels_in(module))
    with pytest.raises(TypeError, match="No matching definition"):
        nearest_centres(X.astype(np.float32), X[:7])


def test_an_edit_to_a_callee_gives_its_callers_another_folder(tmp_path, monkeypatch):
    shutil.copytree(cache.SOURCES, tmp_path / "kernels")
    monkeypatch.setattr(cache, "SOURCES", tmp_path / "kernels")
    monkeypatch.setattr(cache, "_source", cache._source.__wrapped__)
    folder_of = cache.folder_of.__wrapped__
    before = folder_of("kmeans"), folder_of("raster")
    with (tmp_path / "kernels" / "lanes.py").open("a") as source:
        source.write("\n")
    assert folder_of("kmeans") != before[0]
    assert folder_of("raster") == before[1]


def test_a_child_process_fills_the_cache_and_a_damaged_cache_is_rebuilt(tmp_path):
    background = (
        "from mlstudio.kernels import compiling\n"
        "compiling.modules_with_kernels = list\n"
        "compiler = compiling.BackgroundCompiler()\n"
    )
    assert in_a_new_process(background + USE_A_KERNEL + "compiler.close()", tmp_path) == [
        "2 1 0",
        "1",
    ]
    for index in tmp_path.rglob("*.nbi"):
        index.write_bytes(index.read_bytes()[:40])
    assert in_a_new_process(USE_A_KERNEL, tmp_path) == ["2 1 0", "0"]
    assert in_a_new_process(USE_A_KERNEL, tmp_path, NUMBA_THREADING_LAYER="workqueue") == [
        "2 1 0",
        "1",
    ]


def test_kernels_run_where_the_cache_cannot_be_written(tmp_path):
    (tmp_path / "file").touch()
    assert (
        in_a_new_process(USE_A_KERNEL, tmp_path / "file" / "cache", TMPDIR=str(tmp_path))[0]
        == "2 1 0"
    )
