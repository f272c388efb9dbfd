"""How time and peak memory grow with ten times the rows."""

import multiprocessing
import time
import tracemalloc
import warnings
from concurrent.futures import ProcessPoolExecutor

CASES = {
    "KMeans": (100_000, {"n_clusters": 8, "max_iter": 20, "tol": 0}, "10x; 10x"),
    "CARTClassifier": (100_000, {}, "12x to 15x (n log n, deeper); 10x"),
    "LinearSVC": (100_000, {}, "10x; 10x"),
    "SVC": (5000, {}, "100x; bounded by the cache"),
}


def cost(name, n_rows, settings):
    """Memory is the peak of the arrays that a fit allocates."""
    import mlstudio
    from tests.benchmarks.cases import supervised

    warnings.simplefilter("ignore")
    X, y, *_ = supervised(n_rows, 20, 2, seed=0)
    estimator, times = getattr(mlstudio, name)(**settings), []
    for _ in range(3):
        start = time.perf_counter()
        estimator.fit(X, y)
        times.append(time.perf_counter() - start)
    tracemalloc.start()
    estimator.fit(X, y)
    return min(times), tracemalloc.get_traced_memory()[1]


def measure():
    rows = []
    with ProcessPoolExecutor(
        1, multiprocessing.get_context("spawn"), max_tasks_per_child=1
    ) as pool:
        for name, (n_rows, settings, goal) in CASES.items():
            small, large = (
                pool.submit(cost, name, n, settings).result() for n in (n_rows, 10 * n_rows)
            )
            seconds = f"{large[0] / small[0]:.0f}x the time ({large[0]:.2f} s)"
            memory = f"{large[1] / small[1]:.1f}x the memory ({large[1] / 1e6:,.0f} MB)"
            rows.append(
                (f"{name}, {n_rows:,} to {10 * n_rows:,} rows x 20", f"{seconds}; {memory}", goal)
            )
    return rows
