"""Exact nearest rows, by whichever search suits the data. All searches give the same answer."""

from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Literal, Self

import numpy as np

from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.data.schema import Feature
from mlstudio.kernels import neighbours, screening
from mlstudio.kernels.arrays import IntMatrix, Ints, Longs, Matrix
from mlstudio.kernels.kd_tree import Tree
from mlstudio.kernels.screening import GROUP, PANEL, Screen
from mlstudio.kernels.team import split
from mlstudio.models.base import Model
from mlstudio.models.kd_tree import aligned, build_tree

Metric = Literal["euclidean", "manhattan"]
Search = Literal["auto", "kd_tree", "brute"]
METRICS = {"euclidean": "Euclidean", "manhattan": "Manhattan"}

_FEW_COLUMNS = 6
_FEW_ROWS = 2000
_PROBES = 24
_SHARE_WORTH_A_TREE = 0.08
"""The screen is about twelve times as fast for each row, so a tree must skip all but this share."""


class Finder:
    """Builds what it searches when first asked. It answers in spans: see ``kernels.spans``."""

    def __init__(self, rows: Matrix, metric: Metric = "euclidean", search: Search = "auto") -> None:
        self.rows, self.manhattan, self._search = rows, metric == "manhattan", search
        self._tree: Tree | None = None
        self._screen: Screen | None = None

    def __getstate__(self) -> dict[str, object]:
        """A pickle leaves out what can be built again."""
        return vars(self) | {"_tree": None, "_screen": None}

    @property
    def tree(self) -> Tree:
        self._tree = self._tree or build_tree(self.rows, self.manhattan)
        return self._tree

    def settle(self) -> Search:
        """Choose the search, and build what it needs."""
        if self._search == "auto":
            self._search = "kd_tree" if self._suits_a_tree() else "brute"
        if self._search == "brute" and not self.manhattan:
            self._screen = self._screen or _build_screen(self.rows)
        else:
            self._tree = self.tree
        return self._search

    def nearest(self, queries: Matrix, k: int, reach: float = np.inf) -> tuple[Matrix, IntMatrix]:
        """The spans to each query's k nearest rows within reach, and those rows, nearest first.

        Of rows equally far, the earlier comes first. ``NO_ROW`` fills a list that is short.
        """
        purpose = msg("Listing {k:,} neighbours for each of {n:,} rows", k=k, n=len(queries))
        require_memory(12 * len(queries) * k, purpose, msg("ask for fewer"))
        spans, rows = np.empty((len(queries), k)), np.empty((len(queries), k), np.int32)
        if not len(queries):
            return spans, rows
        search = self.settle()
        if self._screen:
            chunks = split(len(queries), self.rows.size / 16, most=1024, multiple=GROUP)
            screening.search(chunks, self.rows, self._screen, queries, reach, spans, rows)
        else:
            self._walk(queries, reach, search == "kd_tree", spans, rows)
        return spans, rows

    def others(self, k: int, among: Longs | None = None) -> tuple[Matrix, IntMatrix]:
        """As :meth:`nearest` for some or all of its own rows, none being its own neighbour."""
        spans, rows = self.nearest(self.rows if among is None else self.rows[among], k + 1)
        own = rows == (np.arange(len(rows)) if among is None else among)[:, None]
        own[:, -1] |= ~own.any(axis=1)  # Earlier duplicates can crowd a row out of its own list.
        return spans[~own].reshape(-1, k), rows[~own].reshape(-1, k)

    def in_leaf_order(self) -> tuple["Finder", Ints]:
        """A finder over the rows sorted by leaf, which share its tree, and where each came from."""
        tree, filled = self.tree, self.tree.rows >= 0
        order, rows = tree.rows[filled], tree.rows.copy()
        rows[filled] = np.arange(len(order), dtype=np.int32)
        finder = copy(self)
        finder.rows, finder._screen = self.rows.take(order, axis=0), None
        finder._tree = tree._replace(rows=rows, first_row=rows[tree.first_leaf, 0])
        return finder, order

    def distances(self, spans: Matrix) -> Matrix:
        return spans if self.manhattan else np.sqrt(spans)

    def span_of(self, distance: float) -> float:
        return float(distance) if self.manhattan else float(distance) * float(distance)

    def _walk(
        self, queries: Matrix, reach: float, prune: bool, spans: Matrix, rows: IntMatrix
    ) -> int:
        packets = self.tree if queries is self.rows else build_tree(queries)
        work = 2000 * (queries.shape[1] + rows.shape[1])
        chunks = split(len(packets.sizes), work, most=256)
        visits = np.zeros(chunks.n, np.int64)
        neighbours.search(chunks, self.tree, packets, reach, prune, spans, rows, visits)
        return int(visits.sum())

    def _suits_a_tree(self) -> bool:
        """Many columns can hide few dimensions, so a few trial searches decide."""
        if self.manhattan or self.rows.shape[1] <= _FEW_COLUMNS:
            return True
        if len(self.rows) <= _FEW_ROWS:
            return False
        probes = self.rows[:: len(self.rows) // _PROBES].copy()
        spans, rows = np.empty((len(probes), 6)), np.empty((len(probes), 6), np.int32)
        visits = self._walk(probes, np.inf, True, spans, rows)
        return visits < _SHARE_WORTH_A_TREE * len(probes) * len(self.tree.sizes)


def _build_screen(X: Matrix) -> Screen:
    centre = X[:: -(-len(X) // 256)].mean(axis=0)
    extent = max(X.max() - centre.min(), centre.max() - X.min(), 1e-150)
    panels = aligned((-(-len(X) // PANEL), (X.shape[1] + 1) * PANEL), np.float32)
    screen = Screen(panels, centre, float(1 / extent))
    screening.fill_panels(split(len(panels), 2 * panels.shape[1]), X, screen)
    return screen


@dataclass(frozen=True, eq=False)
class Remembering(Model):
    """A model that answers from the training rows nearest to the question."""

    rows: Matrix
    metric: Metric

    @property
    def holds_training_rows(self) -> bool:  # type: ignore[override]
        return len(self.rows) > 0

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.rows, self.metric)

    def finding_with(self, finder: Finder) -> Self:
        """Share a search over the same rows, as all snapshots of one training do."""
        vars(self)["finder"] = finder
        return self

    def has_sound_rows(self, inputs: tuple[Feature, ...]) -> bool:
        return self.rows.shape[1] == len(inputs) and bool(np.isfinite(self.rows).all())


def remembered(X: Matrix) -> Matrix:
    """A copy, as X may be the caller's own. It is a view, which the film counts as shared."""
    return X.copy()[:]
