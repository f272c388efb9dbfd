"""Times our algorithms beside their peers: python -m tests.benchmarks.algorithms [WORD]...

Each entrant runs in a process of its own, on the same data and cores. Its time is the best of a
few warm runs, with input checks and preprocessing included.
"""

import argparse
import json
import os
import pkgutil
import statistics
import subprocess
import sys
import time
import warnings
from importlib import import_module

from tests.benchmarks import rows

OURS = "mlstudio"
ENOUGH_SECONDS = 2
HEADLINE = (
    *("k-means, 1,000,000", "k-means, 200,000", "kNN, 200,000", "kNN, 40,000"),
    *(
        "DBSCAN, 200,000",
        "DBSCAN, 40,000",
        "Single linkage, 30,000",
        "linkage, 15,000",
        "Silhouette",
    ),
    *("CART, 200,000", "C4.5, 100,000", "Forest, 60,000", "AdaBoost, 100,000"),
    *("hinge, 200,000", "SVM predict, 15,000", "SVM fit, 15,000"),
    *("Logistic regression, 500,000", "Least squares, 500,000", "1,000,000 x 30"),
    *("MLP, 50,000 x 20, 2 classes, max_iter=10", "Genetic selection, 2,000"),
)
"""The rows that are timed when none are asked for."""


def all_rows():
    modules = (
        import_module(f"{rows.__name__}.{m.name}") for m in pkgutil.iter_modules(rows.__path__)
    )
    return {row.name: row for module in modules for row in module.ROWS}


def time_here(row, entrant, seed):
    warnings.simplefilter("ignore")
    data = row.make(seed)
    work = row.entrants[entrant](*data)
    times = []
    # Our first run may compile. A peer's does not, so a slow peer is spared a second one.
    least = 3 if entrant == OURS else 1
    while len(times) < least or (len(times) < 50 and sum(times[least - 1 :]) < ENOUGH_SECONDS):
        start = time.perf_counter()
        result = work()
        # A peer that is another program reports its own time, without starting and reading.
        times.append(getattr(result, "seconds", time.perf_counter() - start))
    return {"seconds": min(times), "quality": float(row.quality(result, *data))}


def time_apart(row, entrant, seed):
    environment = {k: v for k, v in os.environ.items() if not k.startswith("OPENBLAS_")}
    command = [sys.executable, "-m", __spec__.name, "--seed", str(seed), "--one", row.name, entrant]
    done = subprocess.run(command, env=environment, capture_output=True, text=True)
    if done.returncode:
        cause = done.stderr.strip().rpartition("\n")[2]
        print(f"{entrant} failed on {row.name}: {cause}", file=sys.stderr)
        return None
    return json.loads(done.stdout.splitlines()[-1])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("words", nargs="*", help="time only the rows whose names hold one of these")
    parser.add_argument("--all", action="store_true", help="time every row, which takes long")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--skip", action="append", default=[], metavar="PEER")
    parser.add_argument("--one", nargs=2, help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.one:
        print(json.dumps(time_here(all_rows()[options.one[0]], options.one[1], options.seed)))
        return

    print("| Work | Quality | mlstudio | Peers, fastest first | Ratio |\n|---|---|---|---|---|")
    ratios = []
    for row in all_rows().values():
        if not (options.all or any(word in row.name for word in options.words or HEADLINE)):
            continue
        entrants = [name for name in row.entrants if name not in options.skip]
        results = {name: r for name in entrants if (r := time_apart(row, name, options.seed))}
        ours = results.pop(OURS)
        peers = sorted(results.items(), key=lambda item: item[1]["seconds"])
        if peers:
            ratios.append(peers[0][1]["seconds"] / ours["seconds"])
        others = "; ".join(f"{name} {cell(result)}" for name, result in peers)
        ratio = f"{ratios[-1]:.1f}x" if peers else ""
        print(
            f"| {row.name} | {row.quality_name} | {cell(ours)} | {others} | {ratio} |", flush=True
        )
    if ratios:
        print(f"\nGeometric mean: {statistics.geometric_mean(ratios):.1f}x")


def cell(result):
    milliseconds = float(f"{1000 * result['seconds']:.3g}")
    return f"{milliseconds:,g} ms ({result['quality']:.4g})"


if __name__ == "__main__":
    main()
