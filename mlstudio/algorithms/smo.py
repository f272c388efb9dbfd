"""Solving the dual problem of a kernel machine."""

import math
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np

from mlstudio.algorithms.pairs import Pairs
from mlstudio.core.messages import msg
from mlstudio.core.steps import Step
from mlstudio.kernels import smo
from mlstudio.kernels.arrays import Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.lanes import DOUBLES
from mlstudio.kernels.similarities import Similarity
from mlstudio.kernels.team import each, split, team

_SMALLEST_SET, _LARGEST_SET = 256, 2048
_SET_PER_FREE = 1.5
_EASING = 0.2
"""A working set is solved until its violation is this share of the whole problem's."""
_ENTRIES_PER_FIRST_STEP = 300
_GROWTH = 1.3
_WORK_PER_STEP = 1e9
"""In kernel values times their cost in columns."""
_ENTRIES_FOR_THREADS = 5000


class DualSolver:
    """Minimises ½ Σ βᵢ βⱼ K(xᵢ, xⱼ) - Σ |βᵢ| for each pair of classes, where β = y alpha.

    Each round picks the rows that most violate the conditions of an optimum, runs sequential
    minimal optimisation on those alone, and updates the other rows. The first rounds take only a
    few steps, and each takes more than the last, so a film shows the large early changes.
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
            moved_rows=np.zeros(n, np.int64),
            moves=np.zeros(n),
            n_moved=np.zeros(len(pairs), np.int64),
            iterations=np.zeros(len(pairs), np.int64),
        )
        self.status = np.zeros((4, len(pairs)))
        self.progress = 0.0
        self._sizes = np.diff(pairs.starts)
        self._owners = np.repeat(np.arange(len(pairs)), self._sizes // BLOCK)
        self._budget = max(1.0, n / _ENTRIES_PER_FIRST_STEP)
        self._largest = min(_LARGEST_SET, 2 * int(self._sizes.max()))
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
        np.multiply(self.pairs.side, costs[self.pairs.rows], out=self.duals.bound)
        smo.survey(self.duals, np.arange(len(self.pairs)), self.status)
        gaps, iterations, start = self.status[smo.GAP], self.duals.iterations, self.progress
        while len(waiting := np.flatnonzero((gaps > tol) & (iterations < max_iter))):
            yield from self._round(waiting, tol, max_iter - int(iterations[waiting].max()))
            done = math.log(max(gaps.max(), tol) / 4) / math.log(min(tol, 1) / 4)
            self.progress = max(self.progress, start + (until - start) * min(1.0, done))
            note = msg("{n:# pair|# pairs} of rows adjusted", n=int(iterations.sum()))
            objective = float(self.status[smo.OBJECTIVE].sum())
            yield Step(self.progress, {"objective": objective}, model, note)

    def _round(self, waiting: Longs, tol: float, allowed: int) -> Iterator[Step]:
        """The steps that this yields only keep a long round from going quiet."""
        wanted = max(_SMALLEST_SET, _SET_PER_FREE * self.status[smo.FREE, waiting].max())
        size = min(self._largest, math.ceil(wanted / BLOCK) * BLOCK)
        budget = min(int(self._budget), allowed, 20 * size)
        self._budget = min(self._budget * _GROWTH + 0.2, 1e9)
        tolerances = np.maximum(_EASING * self.status[smo.GAP], 0.9 * tol)
        problem = self.X, self.duals, self.similarity

        at_once = max(2, int(_WORK_PER_STEP / (size * (size * self._value_cost + 8 * budget))))
        for first in range(0, len(waiting), at_once):
            if first:
                yield Step(self.progress)
            some = waiting[first : first + at_once]
            caches = self._caches[: len(some)]
            smo.improve(each(len(caches)), *problem, some, tolerances, size, budget, caches)

        blocks = np.flatnonzero(self.duals.n_moved[self._owners])
        work = BLOCK * self._value_cost * (8 + self.duals.n_moved[waiting].mean())
        at_once = max(1, int(_WORK_PER_STEP / work))
        for first in range(0, len(blocks), at_once):
            if first:
                yield Step(self.progress)
            some = blocks[first : first + at_once]
            smo.spread(split(len(some), work / 32), *problem, some, self._owners)
        self.duals.n_moved.fill(0)
        smo.survey(self.duals, waiting, self.status)
