"""The k nearest rows by brute force: screened in floats, confirmed in doubles.

Half a squared distance is |x|²/2 + |q|²/2 - x.q, so a matrix product ranks the rows. It runs on
centred, scaled floats, and both squares are shrunk by more than all rounding can add. So the screen
never drops a true neighbour, and the few rows that pass are measured exactly.
"""

from typing import Any, NamedTuple

import numpy as np

from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Matrix32, Out, Vector, Vector32
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import FLOATS, load, multiply_add, splat
from mlstudio.kernels.masks import at_most, lowest
from mlstudio.kernels.neighbours import NO_ROW
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.spans import offer
from mlstudio.kernels.team import Job

PANEL = 4 * FLOATS
"""Rows in a panel. It has a line for each column, and a last one of half squares."""
GROUP = 96
"""Queries that pass over a panel while it is in the nearest cache."""
_TOO_FAR = 1e30
_UNDERFLOW = 1e-30


class Screen(NamedTuple):
    panels: Matrix32
    centre: Vector
    factor: float
    """Brings the centred rows to about 1 at most."""


@inlined
def _shrunk(half_square: float, n_columns: int) -> float:
    return half_square * (1 - (n_columns + 8) * 2.0**-22)


@parallel
def fill_panels(job: Job, X: Matrix, screen: Screen) -> None:
    n_columns = X.shape[1]
    for _, start, stop in claims(job):
        for p in range(start, stop):
            panel = screen.panels[p]
            for lane in range(PANEL):
                i, square = p * PANEL + lane, 0.0
                for j in range(n_columns):
                    value = (X[i, j] - screen.centre[j]) * screen.factor if i < len(X) else np.nan
                    panel[np.uint64(j * PANEL + lane)] = value
                    square += value * value
                panel[n_columns * PANEL + lane] = _shrunk(square / 2, n_columns)


@inlined
def _line(panel: Vector32, j: int) -> Any:
    a, b = load(panel, j * PANEL), load(panel, j * PANEL + FLOATS)
    return a, b, load(panel, j * PANEL + 2 * FLOATS), load(panel, j * PANEL + 3 * FLOATS)


@inlined
def _add(sums: Any, line: Any, value: Any) -> Any:
    q = splat(value)
    a, b = multiply_add(line[0], q, sums[0]), multiply_add(line[1], q, sums[1])
    return a, b, multiply_add(line[2], q, sums[2]), multiply_add(line[3], q, sums[3])


@inlined
def _passing(sums: Any, bar: Any) -> int:
    a, b = at_most(sums[0], splat(bar)), at_most(sums[1], splat(bar))
    c, d = at_most(sums[2], splat(bar)), at_most(sums[3], splat(bar))
    return a | b << FLOATS | c << 2 * FLOATS | d << 3 * FLOATS


@parallel
def search(
    job: Job,
    X: Matrix,
    screen: Screen,
    queries: Matrix,
    reach: float,
    spans: Out[Matrix],
    rows: Out[IntMatrix],
) -> None:
    """Four queries meet a panel at a time, with all their 256 sums in registers."""
    n_columns = X.shape[1]
    negated, halves = np.zeros((GROUP, n_columns), np.float32), np.empty(GROUP)
    bars, hits = np.empty(GROUP, np.float32), np.empty(GROUP, np.int64)
    for _, start, stop in claims(job):
        for first in range(start, stop, GROUP):
            count = min(GROUP, stop - first)
            for q in range(count):
                halves[q] = _prepare(screen, queries[first + q], negated[q])
                bars[q] = _bar(screen, reach, halves[q])
                for place in range(spans.shape[1]):
                    spans[first + q, place], rows[first + q, place] = reach, NO_ROW
            for p in range(len(screen.panels)):
                panel = screen.panels[p]
                for q in range(0, count, 4):
                    four = negated[q : q + 4]
                    a = b = c = d = _line(panel, n_columns)
                    for j in range(n_columns):
                        line = _line(panel, j)
                        a, b = _add(a, line, four[0, j]), _add(b, line, four[1, j])
                        c, d = _add(c, line, four[2, j]), _add(d, line, four[3, j])
                    hits[q], hits[q + 1] = _passing(a, bars[q]), _passing(b, bars[q + 1])
                    hits[q + 2], hits[q + 3] = _passing(c, bars[q + 2]), _passing(d, bars[q + 3])
                for q in range(count):
                    if hits[q]:
                        i = first + q
                        _confirm(X, p * PANEL, hits[q], queries[i], spans[i], rows[i])
                        bars[q] = _bar(screen, spans[i, -1], halves[q])
                if cancelled(job):
                    return


@inlined
def _prepare(screen: Screen, query: Vector, negated: Out[Vector32]) -> float:
    """Returns half the query's square. One too far out for floats lets every row pass."""
    square = 0.0
    for j in range(len(query)):
        value = (screen.centre[j] - query[j]) * screen.factor
        negated[j] = value
        square += value * value
    if square < _TOO_FAR:
        return _shrunk(square / 2, len(query))
    for j in range(len(query)):
        negated[j] = 0
    return -np.inf


@inlined
def _bar(screen: Screen, span: float, half_square: float) -> float:
    return span * screen.factor * screen.factor * (0.5 + 1e-6) - half_square + _UNDERFLOW


@inlined
def _confirm(
    X: Matrix, first: int, hits: int, query: Vector, spans: Out[Vector], rows: Out[Ints]
) -> None:
    """Two rows at a time, as each sum waits for its own last term."""
    while hits:
        one, hits = first + lowest(hits), hits & (hits - 1)
        two, hits = first + lowest(hits) if hits else one, hits & (hits - 1)
        x, y, to_one, to_two = X[one], X[two], 0.0, 0.0
        for j in range(len(query)):
            to_one += (x[j] - query[j]) * (x[j] - query[j])
            to_two += (y[j] - query[j]) * (y[j] - query[j])
        offer(to_one, one, spans, rows)
        if two != one:
            offer(to_two, two, spans, rows)
