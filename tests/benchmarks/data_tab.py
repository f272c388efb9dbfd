"""How the Data tab responds on a very long and on a very wide table.

Run it with ``python -m tests.benchmarks.data_tab``.
"""

import gc
import os
import sys
import time
from dataclasses import dataclass
from statistics import median

import numpy as np
import polars as pl

from mlstudio.data.table import Column, Table

ROWS, COLUMNS = 5_000_000, 5_000
PAUSE = "100 ms"


@dataclass(frozen=True)
class Made:
    """A source that needs no file."""

    table: Table

    def load(self):
        return self.table


def long_table(rng):
    def names(name, levels):
        return pl.Series(name, levels, pl.Enum(levels)).gather(rng.integers(len(levels), size=ROWS))

    age = pl.Series("age", rng.integers(18, 90, ROWS).astype(float))
    values = [
        age.set(pl.Series(rng.random(ROWS) < 0.05), None),
        *(pl.Series(f"x{j}", rng.normal(size=ROWS).round(4)) for j in range(5)),
        names("town", [f"town {n}" for n in range(300)]),
        pl.Series("day", rng.integers(15, 17, ROWS) * 10**14).cast(pl.Datetime("us")),
    ]
    return Table((*map(Column, values), Column(names("class", ["a", "b", "c"]), "target")))


def wide_table(rng):
    return Table(tuple(Column(pl.Series(f"x{j}", rng.normal(size=500))) for j in range(COLUMNS)))


class Bench:
    """The tab alone, in a process that is set up as the application's is."""

    def __init__(self):
        from PySide6.QtWidgets import QApplication, QMainWindow

        from mlstudio.gui.data.data_tab import DataTab
        from mlstudio.gui.preload import preload
        from mlstudio.gui.state.document import Document
        from mlstudio.gui.state.setup import Setup
        from mlstudio.gui.widgets import icon

        self.qt = QApplication.instance() or QApplication([])
        preload()
        icon("play")
        self.window = QMainWindow()
        self.document = Document(self.window)
        setup, start = Setup(self.document), time.perf_counter()
        self.tab = DataTab(self.document, setup)
        self.build_time = time.perf_counter() - start
        self.window.setCentralWidget(self.tab)
        self.window.resize(965, 630)
        self.pauses = {}

    @property
    def workers(self):
        from mlstudio.gui.worker import Worker

        return self.window.findChildren(Worker)

    def timed(self, what, action):
        """The seconds until all is computed and painted. The longest pause is noted."""
        workers, quiet = self.workers, 0
        start = last = time.perf_counter()
        action()
        while quiet < 3:
            self.qt.processEvents()
            now = time.perf_counter()
            self.pauses[what] = max(self.pauses.get(what, 0), now - last)
            last = now
            quiet = 0 if any(worker.busy for worker in workers) else quiet + 1
            time.sleep(0 if quiet else 0.001)
        return last - start

    def scrolled(self, what, bar):
        places = np.linspace(bar.maximum(), 0, 30).astype(int).tolist()
        return median(self.timed(what, lambda at=at: bar.setValue(at)) for at in places)

    def page(self, index):
        return self.timed(f"page {index}", self.tab.page_buttons.button(index).click)


def _long(bench, rng):
    browser, grid, timed = bench.tab.browser, bench.tab.rows.grid, bench.timed
    source = Made(long_table(rng))
    timed("open", lambda: bench.document.open(source))
    yield "Show the tab, with one histogram", timed("show", bench.window.show), ""
    yield "Sort by a number", timed("sort", lambda: browser.sort("x0")), ""
    yield "Scroll, one frame", bench.scrolled("scroll", grid.verticalScrollBar()), "33 ms"
    yield "Sort by a category", timed("sort", lambda: browser.sort("town")), ""
    conditions = "age > 30 and class = b"
    yield "Filter by two conditions", timed("filter", lambda: browser.filter(conditions)), ""
    yield "Select all", timed("select all", grid.selectAll), PAUSE
    yield "Filter by text", timed("filter", lambda: browser.filter("town 29")), ""
    timed("filter", lambda: browser.filter(""))
    scattered = rng.random(ROWS) < 0.5
    yield "Select a random half", timed("select", lambda: bench.document.select(scattered)), PAUSE
    yield "Exclude those rows, and count again", timed("exclude", browser.exclude_selected), ""
    yield "Profile all nine columns", bench.page(1), ""
    yield "Correlations", bench.page(2), ""


def _wide(bench, rng):
    bench.page(0)
    source = Made(wide_table(rng))
    yield "Show the table", bench.timed("open", lambda: bench.document.open(source)), ""
    bar = bench.tab.rows.grid.horizontalScrollBar()
    yield "Scroll sideways, one frame", bench.scrolled("scroll sideways", bar), "33 ms"
    yield "Overview of the columns", bench.page(1), ""
    yield "Correlations", bench.page(2), ""


def measure() -> list[tuple[str, str, str]]:
    """What was timed, how long it took, and the goal if there is one."""
    os.environ.setdefault("QT_QPA_PLATFORM", "offscreen")
    interval, rng = sys.getswitchinterval(), np.random.default_rng(0)
    sys.setswitchinterval(0.0005)
    gc.disable()
    bench = Bench()
    results = [("Build the Data tab", bench.build_time, "50 ms")]
    try:
        for shape, steps in ((f"{ROWS:,} rows", _long), (f"{COLUMNS:,} columns", _wide)):
            bench.pauses.clear()
            results += [(f"{what}, {shape}", *rest) for what, *rest in steps(bench, rng)]
            during, pause = max(bench.pauses.items(), key=lambda entry: entry[1])
            results.append((f"Longest pause of the event loop ({during}), {shape}", pause, PAUSE))
    finally:
        bench.window.close()
        for worker in bench.workers:
            worker.close()
        gc.enable()
        sys.setswitchinterval(interval)
    return [(what, f"{seconds * 1000:,.0f} ms", goal) for what, seconds, goal in results]


if __name__ == "__main__":
    for line in measure():
        print("{:<68}{:>10}  {}".format(*line))
