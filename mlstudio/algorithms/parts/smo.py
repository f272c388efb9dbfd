"""Solving the dual problem of a kernel machine."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlstudio.algorithms.parts.pairs import Pairs
from mlstudio.core.messages import msg
from mlstudio.core.steps import Step
from mlstudio.kernels import smo
from mlstudio.kernels.arrays import LongMatrix, Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.lanes import DOUBLES
from mlstudio.kernels.similarities import Similarity
from mlstudio.kernels.team import each, split, team

_SPARE_ROWS = 64, 256
"""The least and the most that a working set holds beyond its rows on the margin."""
_LARGEST_SET = 4096
_ROWS_FOR_SHRINKING = 2000
_SCANS_PER_ROUND = 4e7
_FRESH_SHARE = 0.25
"""Of a working set, for the worst violators in each direction."""
_EASING = 0.2
"""A working set is solved until its violation is this share of the whole problem's, or less
near the end."""
_SMALL_PROBLEM = 1000
"""Up to this many entries, the first round takes one step."""
_GROWTH = 1.25
_DROWSY_GAP = 1.0
_GAIN_PER_NAP = 20
"""Shrinking starts below that violation, and all rows wake when it has fallen by this factor."""
_WORK_PER_STEP = 1e9
"""In kernel values times their cost in columns."""
_ENTRIES_FOR_THREADS = 5000


class DualSolver:
    """Minimises ½ Σ βᵢ βⱼ K(xᵢ, xⱼ) - Σ |βᵢ| for each pair of classes, where β = y alpha.

    Each round picks the rows that most violate the conditions of an optimum, runs sequential
    minimal optimisation on those alone, and updates the other rows. Near the end, rows that are
    safely at a bound sleep through some rounds (shrinking), and all are checked before it stops.
    The first rounds take only a few steps, and each takes more than the last, so a film shows the
    large early changes.
    """

    def __init__(self, X: Matrix, pairs: Pairs, similarity: Similarity, megabytes: float) -> None:
        self.X, self.pairs, self.similarity = X, pairs, similarity
        n = len(pairs.rows)
        self.duals = smo.Duals(
            pairs.starts,
            pairs.rows,
            bound=np.zeros(n),
            beta=np.zeros(n),
            wish=pairs.side.copy(),
            taken=np.zeros(n, bool),
            last_move=np.full(n, -np.inf),
            moved_rows=np.zeros(n, np.int64),
            moves=np.zeros(n),
            n_moved=np.zeros(len(pairs), np.int64),
            iterations=np.zeros(len(pairs), np.int64),
            objective=np.zeros(len(pairs)),
        )
        self.status = np.zeros((4, len(pairs)))
        self.progress = 0.0
        self._sizes = np.diff(pairs.starts)
        self._budget = max(1.0, n / _SMALL_PROBLEM) ** 1.5
        self._largest = min(_LARGEST_SET, 2 * int(self._sizes.max()))
        self._spare = np.clip(self._sizes.max() // 16, *_SPARE_ROWS)
        self._value_cost = X.shape[1] + 16
        workers = min(len(pairs), team.size) if n >= _ENTRIES_FOR_THREADS else 1
        cells = min(max(megabytes * 2**17 // workers, 2 * self._largest), self._largest**2)
        self._caches = np.empty((workers, int(cells) + DOUBLES))

    def solve(
        self, costs: Vector, tol: float, max_iter: int, until: float, model: Callable[[], Any]
    ) -> Iterator[Step]:
        """Go on from the present multipliers, while progress goes on to ``until``.

        ``costs`` has an entry for each row of the table. Those of cost 0 take no part.
        """
        duals, start = self.duals, self.progress
        np.multiply(self.pairs.side, costs[self.pairs.rows], out=duals.bound)
        smo.survey(duals, np.arange(len(self.pairs)), self.status)
        while len(self._waiting(tol, max_iter)):
            goal = _DROWSY_GAP if self._sizes.max() > _ROWS_FOR_SHRINKING else 0.0
            if self.gap <= goal:
                goal = self.gap / _GAIN_PER_NAP
                self._shrink()
            asleep, before = duals.taken.copy(), duals.beta.copy()
            while self.gap > goal and len(waiting := self._waiting(tol, max_iter)):
                yield from self._improve(waiting, tol, max_iter)
                yield from self._spread(np.flatnonzero(~duals.taken))
                duals.taken[:] = asleep
                smo.survey(duals, waiting, self.status)
                done = math.log(max(self.gap, tol) / 4) / math.log(min(tol, 1) / 4)
                self.progress = max(self.progress, start + (until - start) * min(1.0, done))
                note = msg("{n:# pair|# pairs} of rows adjusted", n=int(duals.iterations.sum()))
                yield Step(self.progress, {"objective": float(duals.objective.sum())}, model, note)
            yield from self._wake(before)

    @property
    def gap(self) -> float:
        """The largest violation of the conditions of an optimum, among the rows that are awake."""
        return float(self._gaps().max())

    def _gaps(self) -> Vector:
        return self.status[smo.TOP] - self.status[smo.BOTTOM]

    def _waiting(self, tol: float, max_iter: int) -> Longs:
        return np.flatnonzero((self._gaps() > tol) & (self.duals.iterations < max_iter))

    def _improve(self, waiting: Longs, tol: float, max_iter: int) -> Iterator[Step]:
        """The steps that this yields only keep a long round from going quiet."""
        wanted = self._spare + self.status[smo.FREE, waiting].max() * 1.5
        size = min(self._largest, math.ceil(wanted / BLOCK) * BLOCK)
        allowed = max_iter - int(self.duals.iterations[waiting].max())
        budget = min(int(self._budget), allowed, 50 * size, int(_SCANS_PER_ROUND / size))
        self._budget = min(self._budget * _GROWTH + 0.2, 1e9)
        problem = self.X, self.duals, self.similarity
        gaps = self._gaps()
        limits = (
            np.maximum(_EASING * gaps * gaps.clip(0.25, 1), 0.9 * tol),
            size,
            int(size * _FRESH_SHARE),
        )

        at_once = max(2, int(_WORK_PER_STEP / (size * (size * self._value_cost + 8 * budget))))
        for first in range(0, len(waiting), at_once):
            if first:
                yield Step(self.progress)
            some = waiting[first : first + at_once]
            caches = self._caches[: len(some)]
            smo.improve(each(len(caches)), *problem, some, *limits, budget, caches)

    def _spread(self, entries: Longs) -> Iterator[Step]:
        """Tell these entries of the latest moves."""
        n_moved, blocks = self.duals.n_moved, self._in_blocks(entries)
        blocks = blocks[n_moved[blocks[:, 0]] > 0]
        work = BLOCK * self._value_cost * (16 + int(n_moved.max()))
        at_once = max(2, int(_WORK_PER_STEP / work))
        for first in range(0, len(blocks), at_once):
            if first:
                yield Step(self.progress)
            some = blocks[first : first + at_once]
            chunks = split(len(some), work / 32)
            smo.spread(chunks, self.X, self.duals, self.similarity, entries, some)
        n_moved.fill(0)

    def _shrink(self) -> None:
        """Put to sleep the rows at a bound that no step could involve now."""
        duals = self.duals
        top, bottom = (np.repeat(self.status[end], self._sizes) for end in (smo.TOP, smo.BOTTOM))
        could_rise = (duals.beta < np.maximum(duals.bound, 0)) & (duals.wish >= bottom)
        could_fall = (duals.beta > np.minimum(duals.bound, 0)) & (duals.wish <= top)
        unsolved = np.repeat(self._gaps() > 0, self._sizes)
        duals.taken[:] = unsolved & ~(could_rise | could_fall)

    def _wake(self, before: Vector) -> Iterator[Step]:
        """Tell the sleepers of all moves since the betas were ``before``, in one go."""
        duals, starts = self.duals, self.pairs.starts
        if not len(sleepers := np.flatnonzero(duals.taken)):
            return
        moved = np.flatnonzero(duals.beta != before)
        duals.n_moved[:] = np.diff(np.searchsorted(moved, starts))
        places = _runs(starts[:-1], duals.n_moved, 1)
        duals.moved_rows[places] = duals.rows[moved]
        duals.moves[places] = before[moved] - duals.beta[moved]
        yield from self._spread(sleepers)
        duals.taken.fill(False)
        smo.survey(duals, np.arange(len(self.pairs)), self.status)

    def _in_blocks(self, entries: Longs) -> LongMatrix:
        """Cut sorted entries into spans of one pair each: rows of (pair, start, stop)."""
        edges = np.searchsorted(entries, self.pairs.starts)
        counts = -(-np.diff(edges) // BLOCK)
        pairs, starts = np.repeat(np.arange(len(counts)), counts), _runs(edges[:-1], counts, BLOCK)
        return np.column_stack([pairs, starts, np.minimum(starts + BLOCK, edges[pairs + 1])])


def _runs(firsts: Longs, counts: Longs, stride: int) -> Longs:
    """From each first number on, its count of numbers a stride apart."""
    passed = np.cumsum(counts) - counts
    return np.repeat(firsts - stride * passed, counts) + stride * np.arange(counts.sum())
