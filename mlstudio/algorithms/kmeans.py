"""k-means clustering."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Clusterer, scaling, too_few_points, too_few_rows
from mlstudio.algorithms.parts import seeding
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Step, Training, relay
from mlstudio.data.dataset import Dataset
from mlstudio.data.statistics import statistics_of
from mlstudio.kernels import kmeans
from mlstudio.kernels.arrays import Matrix
from mlstudio.kernels.team import split
from mlstudio.models.prototypes import Prototypes, nearest_centres

_SEEDERS: dict[str, Callable[[Matrix, int, Generator], Matrix]] = {
    "k-means++": seeding.spread_out,
    "farthest": partial(seeding.spread_out, farthest=True),
    "random": seeding.random_rows,
    "partition": seeding.random_partition,
}
_SMALL_TABLE = 10_000
_STARTS_ON_SMALL_TABLES = 4
_ROWS_FOR_VARIANCE = 4096
_BOOK_CELLS = 2**22


@dataclass(eq=False, repr=False)
class KMeans(Clusterer):
    """Groups rows around a fixed number of centres.

    Lloyd's method: give each row to its nearest centre, move each centre to the mean of its rows,
    and repeat until nothing changes. A centre that is left without rows jumps to the row that is
    worst served.
    """

    key = "kmeans"
    title = "k-means"
    family = "Clustering"

    n_clusters: int = integer(
        3, low=1, tune=(2, 12), label="Clusters (k)", help="How many groups to find."
    )
    _: KW_ONLY
    init: Any = choice(
        "k-means++",
        {
            "k-means++": "k-means++",
            "farthest": "Farthest first",
            "random": "Random rows",
            "partition": "Random partition",
        },
        also=(np.ndarray, list, tuple),
        label="First centres",
        help="How the first centres are chosen. Code may give them, in original units.",
    )
    n_init: int | str = integer(
        "auto",
        low=1,
        tune=(1, 20),
        words={"auto": "Automatic"},
        label="Starts",
        help="Start this often and keep the best. Automatic is 4 for k-means++ on up to 10,000 "
        "rows, and otherwise 1.",
        advanced=True,
    )
    max_iter: int = integer(
        300, low=1, label="Most rounds", help="Stop after this many rounds.", advanced=True
    )
    tol: float = number(
        1e-4,
        low=0,
        label="Tolerance",
        help="Stop when the centres' squared steps add up to less than this share of the variance.",
        advanced=True,
    )
    scale: str = scaling()

    def objection(self, data: Dataset) -> Message | None:
        return too_few_rows(self.n_clusters, len(data))

    def train(self, data: Dataset, rng: Generator) -> Training[Prototypes]:
        """The first start is shown as it runs; a later one only if it ends up better."""
        spaced = np.ascontiguousarray(data.X[:: -(-len(data) // _ROWS_FOR_VARIANCE)])
        tolerance = self.tol * np.square(statistics_of(spaced, data.features).deviation).mean()
        starts = self._count_starts(data)
        best: Prototypes | None = None
        for start in range(starts):
            unseen: list[Step] = []

            def filmed(step: Step, start: int = start, unseen: list[Step] = unseen) -> Step:
                step = replace(step, progress=(start + step.progress) / starts)
                unseen.append(step)
                return Step(step.progress) if start else step

            rounds = self._lloyd(data.X, self._first_centres(data, rng), tolerance)
            model = yield from relay(rounds, filmed)
            if best is None:
                best = model
            elif model.inertia < best.inertia * (1 - 1e-9):
                best, note = (
                    model,
                    msg("Start {n} of {starts} does better", n=start + 1, starts=starts),
                )
                yield from (replace(unseen[0], note=note), *unseen[1:])
        assert best is not None
        if len(best.centres) < self.n_clusters:
            yield too_few_points(len(best.centres))
        elif best.rounds == self.max_iter:
            yield msg("k-means stopped at its limit of {n:# round|# rounds}.", n=self.max_iter)
        return best

    def _lloyd(self, X: Matrix, centres: Matrix, tolerance: float) -> Training[Prototypes]:
        k, n_columns = centres.shape
        chunks = split(len(X), n_columns + k, most=max(2, min(64, _BOOK_CELLS // centres.size)))
        labels = np.full(len(X), kmeans.UNASSIGNED, np.int32)
        limits, drift = np.zeros(len(X)), np.zeros(k + 1)
        changes, moved = np.zeros((chunks.n, k, n_columns + 2)), np.zeros(chunks.n, np.int64)
        sizes, steps, inertia = np.zeros(k), np.zeros(k), 0.0

        for round_ in range(1, self.max_iter + 1):
            kmeans.reassign(chunks, X, centres, drift, labels, limits, changes, moved)
            if round_ == 1:
                first = Prototypes(centres.copy(), float(changes[:, :, -1].sum()), 0)
                yield replace(_step(0, first, msg("The first centres")), restart=True)
            if not (n_moved := int(moved.sum())):
                break
            inertia += kmeans.move_centres(changes, sizes, centres, steps)
            jumped = not sizes.all() and _revive(X, centres, sizes == 0, steps)
            shift = kmeans.add_drift(steps, drift)
            note = msg("Round {i}: {n:# row|# rows} changed cluster", i=round_, n=n_moved)
            model = Prototypes(centres.copy(), max(inertia, 0), round_)
            yield _step(max(round_ / self.max_iter, round_ / (round_ + 12)), model, note)
            if shift <= tolerance and not jumped:
                break

        labels, squares = nearest_centres(X, centres)
        if not sizes.all():
            used, renumbered = np.unique(labels, return_inverse=True)
            centres, labels = centres[used], renumbered.astype(np.int32)
        return Prototypes(centres, float(squares.sum()), round_, labels)

    def _count_starts(self, data: Dataset) -> int:
        if not isinstance(self.init, str):
            return 1
        if isinstance(self.n_init, str):
            cheap = self.init == "k-means++" and len(data) <= _SMALL_TABLE
            return _STARTS_ON_SMALL_TABLES if cheap else 1
        return self.n_init

    def _first_centres(self, data: Dataset, rng: Generator) -> Matrix:
        if isinstance(self.init, str):
            return _SEEDERS[self.init](data.X, self.n_clusters, rng)
        shape = self.n_clusters, data.X.shape[1]
        try:
            given = np.array(self.init, np.float64, order="C")
        except (ValueError, TypeError):
            given = np.empty(0)
        if given.shape != shape or not np.isfinite(given).all():
            template = "init must hold {k} centres of {d} numbers each."
            raise InputError(msg(template, k=shape[0], d=shape[1]))
        return data.encoding.scaled(given) if data.encoding else given

    @property
    def cluster_centers_(self) -> Matrix:
        """In original units. A categorical feature gives a column of shares for each category."""
        return self.fitted_model().encoding.unscaled(self._learned.centres)

    @property
    def inertia_(self) -> float:
        """In the scaled units in which the distances were taken."""
        return self._learned.inertia

    @property
    def n_iter_(self) -> int:
        return self._learned.rounds

    def score(self, X: Any, y: Any = None) -> float:
        """Minus the inertia of these rows, so that more is better."""
        inputs = self.fitted_model().encoding.apply(self._rows(X))
        return -float(nearest_centres(inputs, self._learned.centres)[1].sum())


def _step(progress: float, model: Prototypes, note: Message) -> Step:
    return Step(progress, {"inertia": model.inertia}, lambda: model, note)


def _revive(X: Matrix, centres: Matrix, empty: Any, steps: Any) -> bool:
    """Put each empty centre on the row that is farthest from all others. False if none is apart."""
    squares = nearest_centres(X, centres[~empty])[1]
    # A mean of equal rows can miss them by its rounding, which must not count as being apart.
    noise = np.square(centres[~empty] * 1e-15).sum(axis=1).max()
    jumped = False
    for k in np.flatnonzero(empty):
        if squares[row := squares.argmax()] > noise:
            steps[k] = np.square(X[row] - centres[k]).sum()
            centres[k], jumped = X[row], True
            np.minimum(squares, nearest_centres(X, centres[k : k + 1])[1], out=squares)
    return jumped
