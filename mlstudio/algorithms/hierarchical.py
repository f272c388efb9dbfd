"""Agglomerative hierarchical clustering."""

from dataclasses import KW_ONLY, dataclass, replace
from functools import partial
from typing import Any, Self
from weakref import WeakKeyDictionary

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Clusterer, scaling, too_few_points, too_few_rows
from mlstudio.algorithms.parts.linkage import merges_of
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Step, Training, finish
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.data.encoding import fit_encoding
from mlstudio.kernels.arrays import IntMatrix, Matrix, Vector
from mlstudio.models.finder import METRICS, Metric, remembered
from mlstudio.models.fitted import FittedModel
from mlstudio.models.hierarchy import Hierarchy, Linkage

_MOST_STEPS = 60
_CUT = ("n_clusters", "distance_threshold")
_last_merged: WeakKeyDictionary[Dataset, tuple[dict[str, Any], FittedModel]] = WeakKeyDictionary()
"""For as long as some rows are in use: the settings and the model of their last training."""


@dataclass(eq=False, repr=False)
class AgglomerativeClustering(Clusterer):
    """Merges the two nearest groups again and again, and cuts the resulting tree.

    AGNES, with the linkage saying how far apart two groups are. All merges are always made, so the
    cut can be moved afterwards. A new row joins the cluster of its nearest training row.
    """

    key = "hierarchical"
    title = "Hierarchical"
    family = "Clustering"

    n_clusters: int | None = integer(
        3,
        low=1,
        tune=(2, 12),
        also=(type(None),),
        when={"distance_threshold": (None,)},
        label="Clusters (k)",
        help="Cut the tree where this many groups are left.",
    )
    _: KW_ONLY
    linkage: Linkage = choice(
        "ward",
        {
            "ward": "Ward",
            "single": "Single (shortest)",
            "complete": "Complete (longest)",
            "average": "Average",
            "centroid": "Centroid",
        },
        label="Linkage",
        help="How the distance between two groups follows from their rows.",
    )
    distance_threshold: float | None = number(
        None,
        low=0,
        tune=(0.01, 100),
        log=True,
        words={None: "By count"},
        label="Cut at height",
        help="Stop before the first merge that is this high, in scaled units.",
        advanced=True,
    )
    metric: str = choice(
        "auto",
        {"auto": "Automatic", **METRICS},
        also=(str,),
        label="Distance",
        help="Automatic is Euclidean, unless the table is itself a matrix of distances, which "
        "code may also state as 'precomputed'.",
        advanced=True,
    )
    scale: str = scaling()

    def objection(self, data: Dataset) -> Message | None:
        if self.metric not in ("auto", "precomputed", *METRICS):
            words = listing(("auto", *METRICS, "precomputed"))
            return msg("metric must be one of {words}, not {v!r:.60}.", words=words, v=self.metric)
        if self.metric == "precomputed" and not is_distance_matrix(data):
            return msg(
                "A distance matrix is square, symmetric and complete, with zeros on the diagonal "
                "and nothing below zero."
            )
        return self._objection_to_cut(len(data))

    def _objection_to_cut(self, n_rows: int) -> Message | None:
        if self.distance_threshold is not None:
            return None
        if self.n_clusters is None:
            return msg("Give a number of clusters, or a height to cut at.")
        return too_few_rows(self.n_clusters, n_rows)

    def training(self, data: Dataset) -> Training[FittedModel]:
        """The same rows with another cut reuse the merges, so a slider does not refit."""
        self.check(data)
        settings = {name: value for name, value in self.get_params().items() if name not in _CUT}
        metric = "euclidean" if self.metric == "auto" else self.metric
        if self.metric == "auto" and len(data) > 2 and is_distance_matrix(data):
            metric = "precomputed"
            yield msg("The table is read as the distances between {n:,} rows.", n=len(data))
        scale = "none" if metric == "precomputed" else self.scale
        known, whole = _last_merged.get(data, (None, None))
        if whole is not None and known == settings:
            yield from fit_encoding(data, native=False)[1].notices
        else:
            whole = yield from Clusterer.training(replace(self, metric=metric, scale=scale), data)
            _last_merged[data] = settings, whole
        return (yield from self._film(whole))

    def train(self, data: Dataset, rng: Generator) -> Training[Hierarchy]:
        """Merge until one group is left."""
        largest = max(float(data.X.max()), -float(data.X.min()))
        if largest * largest * data.X.size > 1e307:
            raise InputError(msg("These numbers are too large to merge as they are; scale them."))
        merges = yield from merges_of(data.X, self.linkage, self.metric)
        rows = remembered(data.X[:0] if self.metric == "precomputed" else data.X)
        metric: Metric = "manhattan" if self.metric == "manhattan" else "euclidean"
        return Hierarchy(rows, metric, self.linkage, merges[:], 1)

    def _film(self, whole: FittedModel) -> Training[FittedModel]:
        """Replay the merges up to the cut: many at a time at first, and the last ones singly."""
        tree, wanted = whole.learned, self.n_clusters or 1
        assert isinstance(tree, Hierarchy)
        if self.distance_threshold is not None:
            wanted = tree.count_at(self.distance_threshold)
        elif wanted > (distinct := tree.count_at(np.nextafter(0, 1))):
            yield too_few_points(wanted := distinct)

        def cut(count: int, finished: bool = False) -> FittedModel:
            return replace(whole, learned=tree.cut(count), finished=finished)

        space = np.linspace if tree.n_rows <= _MOST_STEPS else np.geomspace
        for count in dict.fromkeys(map(round, space(tree.n_rows, wanted, _MOST_STEPS))):
            checkpoint()
            height = float(tree.heights[-count]) if count < tree.n_rows else 0.0
            note = msg("{n:# group is|# groups are} left", n=count)
            yield Step(1, {"merge height": height}, partial(cut, count), note)
        return cut(wanted, finished=True)

    def cut(self, n_clusters: int | None = None, *, height: float | None = None) -> Self:
        """A fitted estimator with the same merges and another cut, by count or by height."""
        model, tree = self.fitted_model(), self._learned
        other = replace(self, n_clusters=n_clusters, distance_threshold=height)
        for name in _CUT:
            self.parameter(name).check(getattr(other, name))
        if objection := other._objection_to_cut(tree.n_rows):
            raise InputError(objection)
        return other.with_model(finish(other._film(model)))

    @property
    def linkage_matrix_(self) -> Matrix:
        """All merges in SciPy's layout, with heights in scaled units."""
        return self._learned.merges.copy()

    @property
    def children_(self) -> IntMatrix:
        return self._learned.merges[:, :2].astype(np.int32)

    @property
    def distances_(self) -> Vector:
        return self._learned.heights.copy()

    @property
    def n_clusters_(self) -> int:
        return self._learned.n_clusters


def is_distance_matrix(data: Dataset) -> bool:
    X = data.X
    if X.shape != (len(X), len(X)) or X.diagonal().any():
        return False
    return not any(feature.is_categorical for feature in data.features) and all(
        X[part].min() >= 0 and np.allclose(X[part], X[:, part].T, 1e-6, 0)
        for part in pieces(*X.shape)
    )
