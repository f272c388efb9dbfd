"""DBSCAN: clusters as connected dense regions."""

from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from functools import cache, partial
from typing import NamedTuple

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Clusterer, scaling
from mlstudio.algorithms.parts.radius import USUAL_MIN_SAMPLES, core_distances, suggest
from mlstudio.algorithms.parts.sweeps import sweep
from mlstudio.core.messages import msg
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Step, Training, quietly
from mlstudio.data.dataset import Dataset
from mlstudio.data.encoding import fit_encoding
from mlstudio.kernels import dbscan
from mlstudio.kernels.arrays import Bools, Ints, Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.kd_tree import Tree
from mlstudio.models.base import NOISE
from mlstudio.models.density import Density
from mlstudio.models.finder import METRICS, Finder, Metric

_STEPS = 48
_WORK_FOR_A_QUEUE = 300_000_000


class KDistances(NamedTuple):
    """The radius at which each row becomes a core row, in scaled units and in rising order."""

    distances: Vector
    suggested: float
    """The eps that "auto" stands for."""
    sampled: bool
    """Whether only some rows are listed."""


@dataclass(eq=False, repr=False)
class DBSCAN(Clusterer):
    """Finds dense regions of any shape, and calls the rows between them noise.

    A core row has ``min_samples`` rows within ``eps``, itself included. Core rows within eps of
    each other share a cluster; another row within eps of one is on its border; the rest are noise,
    labelled -1. Clusters are seeded in row order, and a border row stays with the first to reach
    it. Union-find replaces the textbook's queue, with the same result.
    """

    key = "dbscan"
    title = "DBSCAN"
    family = "Clustering"

    eps: float | str = number(
        "auto",
        low=0,
        above=True,
        tune=(0.01, 5),
        log=True,
        words={"auto": "Suggested"},
        label="Radius (eps)",
        help="How near a neighbour is, in scaled units. The suggestion is the radius whose "
        "clusters last longest.",
    )
    _: KW_ONLY
    min_samples: int | str = integer(
        "auto",
        low=1,
        tune=(2, 50),
        words={"auto": "Automatic"},
        label="Rows in a core",
        help="A core row has this many rows within the radius, itself included. Automatic is 5, "
        "or is suggested along with the radius.",
    )
    metric: Metric = choice(
        "euclidean",
        METRICS,
        label="Distance",
        help="A straight line, or the sum over columns.",
        advanced=True,
    )
    scale: str = scaling()

    def train(self, data: Dataset, rng: Generator) -> Training[Density]:
        finder = Finder(data.X, self.metric)
        eps, min_samples = self._settings_for(data.X)
        labels, is_core = yield from self._label(finder, eps, min_samples)
        rows = data.X.compress(is_core, axis=0)[:]
        model = Density(rows, self.metric, labels[is_core], eps, min_samples, labels, is_core)
        yield from _film(model, data.X, finder.tree)
        if not len(rows):
            yield msg("Every row is noise. Raise the radius, or ask for fewer rows in a core.")
        return model

    def _label(self, finder: Finder, eps: float, min_samples: int) -> Training[tuple[Ints, Bools]]:
        """Find the core rows, link those in reach of each other, then attach the borders."""
        tree, reach = finder.tree, finder.span_of(eps)
        cores, doubtful = np.empty((2, len(tree.sizes)), np.int64)
        parents = np.arange(len(cores) * BLOCK, dtype=np.int32)
        delegates = np.full(len(tree.child), dbscan.SCATTERED, np.int32)
        labels = np.full(len(finder.rows), NOISE, np.int32)

        counting = sweep(dbscan.find_cores, tree, reach, min_samples, cores, doubtful)
        yield from quietly(counting, 0.1, 0.4)
        linking = sweep(dbscan.link_cores, tree, reach, cores, parents, delegates)
        yield from quietly(linking, 0.4, 0.8)
        dbscan.label_cores(tree, cores, parents, np.full_like(parents, NOISE), labels)
        is_core = labels != NOISE
        attaching = sweep(dbscan.label_borders, tree, reach, cores, doubtful, labels)
        yield from quietly(attaching, 0.8, 1)
        return labels, is_core

    def k_distances(self, data: Dataset) -> KDistances:
        """The curve that eps is chosen from, for these raw rows and these settings."""
        X = fit_encoding(data, native=False, scale=self.scale, impute=self.impute)[1].X
        suggestion = suggest(X, self.metric, self._given_min_samples)
        k = suggestion.min_samples if isinstance(self.eps, str) else self._settings_for(X)[1]
        distances = core_distances(X, self.metric, k)
        return KDistances(distances, suggestion.eps, len(distances) < len(X))

    @property
    def _given_min_samples(self) -> int | None:
        return None if isinstance(self.min_samples, str) else int(self.min_samples)

    def _settings_for(self, X: Matrix) -> tuple[float, int]:
        """eps and min_samples as numbers."""
        if isinstance(self.eps, str):
            return suggest(X, self.metric, self._given_min_samples)[:2]
        return float(self.eps), self._given_min_samples or USUAL_MIN_SAMPLES

    @property
    def min_samples_(self) -> int:
        """The rows in a core that are in use."""
        return self._learned.min_samples

    @property
    def eps_(self) -> float:
        """The radius in use, in scaled units."""
        return self._learned.eps

    @property
    def core_sample_indices_(self) -> Longs:
        """The positions of the core rows. A model file does not keep these."""
        return np.flatnonzero(self._learned.is_core)

    @property
    def components_(self) -> Matrix:
        """The core rows, in original units."""
        return self.fitted_model().encoding.unscaled(self._learned.rows)


def _film(model: Density, X: Matrix, tree: Tree) -> Iterator[Step]:
    """Replay the growth. On a large table whole clusters appear in turn, which costs no search."""
    ends = np.bincount(model.assignment + 1)[1:].cumsum()
    counts = np.linspace(0, ends.max(initial=0), _STEPS).round().astype(np.int64)
    row_by_row = len(X) * X.size <= _WORK_FOR_A_QUEUE
    if not row_by_row:
        counts[1:] = np.append(ends, 0)[ends.searchsorted(counts[1:])]

    @cache
    def turns() -> Ints:
        if not row_by_row:
            return np.append(ends - 1, len(X)).astype(np.int32)[model.assignment]
        found = np.full(len(X), len(X), np.int32)
        dbscan.grow(X, tree, model.finder.span_of(model.eps), model.is_core, found)
        return found

    def reached(count: int) -> Density:
        labels = np.where(turns() < count, model.assignment, NOISE)
        return replace(model, labels=labels[model.is_core], assignment=labels).finding_with(
            model.finder
        )

    counts = np.unique(counts)
    for count, cluster in zip(counts.tolist(), ends.searchsorted(counts).tolist(), strict=True):
        note = msg("Cluster {i} grows", i=cluster)
        if not count:
            note = msg("{n:# row is a core row|# rows are core rows}", n=len(model.rows))
        yield Step(1, {"rows in no cluster": len(X) - count}, partial(reached, count), note)
