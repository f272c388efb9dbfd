"""A tree of merges with a cut through it. A new row joins its nearest training row's cluster."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Literal, Self

import numpy as np

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels import dendrogram
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.models.finder import Remembering

Linkage = Literal["ward", "single", "complete", "average", "centroid"]


@dataclass(frozen=True, eq=False)
class Hierarchy(Remembering):
    stored_as = "hierarchy"

    linkage: Linkage
    merges: Matrix
    """SciPy's layout: line t holds two groups, the height and the size. Of n rows, groups below n
    are rows, and merge t makes group n + t."""
    n_clusters: int

    @property
    def precomputed(self) -> bool:
        """Whether a row holds its distances to the training rows, which are then not kept."""
        return not len(self.rows)

    @property
    def n_rows(self) -> int:
        return len(self.merges) + 1

    @property
    def heights(self) -> Vector:
        """In the order of merging. Under centroid linkage one can be below the one before."""
        return self.merges[:, 2]

    @cached_property
    def group_labels(self) -> Ints:
        """The cluster of every group of ``merges``. One above the cut has its larger part's."""
        labels = np.empty(2 * self.n_rows - 1, np.int32)
        dendrogram.cut(self.merges, self.n_clusters, labels)
        return labels

    @property
    def assignment(self) -> Ints:
        """Each training row's cluster. One more cluster splits one, and renumbers no other."""
        return self.group_labels[: self.n_rows]

    def cut(self, n_clusters: int) -> Self:
        """The same merges with another cut, at no cost."""
        n_clusters = min(max(1, int(n_clusters)), self.n_rows)
        return replace(self, n_clusters=n_clusters).finding_with(self.finder)

    def count_at(self, height: float) -> int:
        """How many clusters there are if merging stops at the first merge this high or higher."""
        too_high = np.append(self.heights >= height, True)
        return self.n_rows - int(too_high.argmax())

    def height_of_cut(self) -> float:
        """Halfway between the highest merge that is made and the next."""
        made = self.n_rows - self.n_clusters
        below = float(self.heights[:made].max(initial=0))
        return (below + max(below, self.heights[made])) / 2 if self.n_clusters > 1 else below * 1.05

    def predict(self, X: Matrix) -> Ints:
        nearest = X.argmin(axis=1) if self.precomputed else self.finder.nearest(X, 1)[1][:, 0]
        return self.assignment.take(nearest, mode="clip")

    def own_clusters(self) -> Ints:
        return self.assignment

    def merged_groups(self) -> Matrix:
        return self.merges[: self.n_rows - self.n_clusters]

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        n = self.n_rows
        if self.merges.shape[1] != 4 or n != (len(self.rows) or len(inputs)):
            return False
        parts = self.merges[:, :2]
        each_once = np.array_equal(np.sort(parts, axis=None), np.arange(2 * n - 2))
        is_tree = each_once and bool((parts < np.arange(n, 2 * n - 1)[:, None]).all())
        suits = target.problem == "clustering" and self.has_sound_rows(inputs)
        return is_tree and suits and 1 <= self.n_clusters <= n

    def summary(self) -> Mapping[str, float]:
        return {"clusters": self.n_clusters}
