"""Time and peak memory of opening a CSV of a million rows and twenty columns."""

import statistics
import subprocess
import sys
import tempfile
import threading
import time
from contextlib import suppress
from pathlib import Path

import numpy as np
import polars as pl
import psutil

from mlstudio.core.tasks import Cancelled, Task
from mlstudio.data.reading import read_table

ROWS = 1_000_000
ROUNDS = 7


def write_table(path):
    """Seventeen measurements, a count and two categories."""
    rng = np.random.default_rng(0)
    columns = {f"x{i}": rng.normal(size=ROWS).round(4) for i in range(17)}
    columns["count"] = rng.integers(0, 1000, ROWS)
    columns["colour"] = rng.choice(["red", "green", "blue"], ROWS)
    columns["label"] = rng.choice(["yes", "no"], ROWS)
    pl.DataFrame(columns).write_csv(path)


def seconds(read, path):
    start = time.perf_counter()
    read(path)
    return time.perf_counter() - start


def peak_memory(path):
    """Of a fresh process, in all and above what it held before reading."""
    program = (
        "import sys; from mlstudio.data.reading import read_table; print(flush=True); input(); "
        "table = read_table(sys.argv[1])"
    )
    command = [sys.executable, "-c", program, str(path)]
    with psutil.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as child:
        child.stdout.readline()
        peak = before = child.memory_info().rss
        child.stdin.write(b"\n")
        child.stdin.flush()
        with suppress(psutil.NoSuchProcess):
            while child.poll() is None:
                peak = max(peak, child.memory_info().rss)
                time.sleep(0.001)
    return peak, peak - before


def responsiveness(path, cancel_after):
    """The longest stall of this thread while another reads, and how long a cancel then takes."""
    task = Task()

    def work():
        with task.running(), suppress(Cancelled):
            read_table(path)

    worker = threading.Thread(target=work)
    start = last = time.perf_counter()
    stall = 0.0
    worker.start()
    while worker.is_alive() and last - start < cancel_after:
        time.sleep(0.001)
        stall, last = max(stall, time.perf_counter() - last), time.perf_counter()
    task.cancel()
    worker.join()
    return stall, time.perf_counter() - last


def measure():
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder) / "million.csv"
        write_table(path)
        size = path.stat().st_size
        rounds = [(seconds(read_table, path), seconds(pl.read_csv, path)) for _ in range(ROUNDS)]
        ours, bare = map(statistics.median, zip(*rounds, strict=True))
        peak, added = peak_memory(path)
        trials = [responsiveness(path, ours * share) for share in np.linspace(0.1, 1.1, 6)]
        stall, stop = map(max, zip(*trials, strict=True))
    return [
        (
            f"Load a 1M x 20 CSV ({size / 1e6:.0f} MB)",
            f"{ours:.2f} s, {ours / bare:.2f}x polars.read_csv",
            "2x at most",
        ),
        (
            "Peak memory of that load",
            f"{added / size:.1f}x the file ({peak / size:.1f}x with Python itself)",
            "3x at most",
        ),
        ("Longest stall of another thread while loading", f"{stall * 1e3:.0f} ms", "100 ms"),
        ("Cancel a load", f"{stop * 1e3:.0f} ms", "200 ms"),
    ]


if __name__ == "__main__":
    for what, measured, goal in measure():
        print(f"{what}: {measured} (goal: {goal})")
