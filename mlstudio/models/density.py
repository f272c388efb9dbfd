"""Dense regions, known by their core rows. A new row joins the nearest one in reach."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import Bools, Ints, Matrix
from mlstudio.models.base import NOISE, unstored
from mlstudio.models.finder import Remembering


@dataclass(frozen=True, eq=False)
class Density(Remembering):
    """``rows`` are the core rows."""

    stored_as = "density"

    labels: Ints
    """Each core row's cluster. In a snapshot, those not yet reached count as noise."""
    eps: float
    min_samples: int
    assignment: Ints = unstored(lambda: np.empty(0, np.int32))
    is_core: Bools = unstored(lambda: np.empty(0, bool))

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max(initial=NOISE)) + 1

    def predict(self, X: Matrix) -> Ints:
        if not len(self.rows):
            return np.full(len(X), NOISE, np.int32)
        nearest = self.finder.nearest(X, 1, self.finder.span_of(self.eps))[1][:, 0]
        return np.where(nearest < len(self.rows), self.labels.take(nearest, mode="clip"), NOISE)

    def own_clusters(self) -> Ints | None:
        return self.assignment if len(self.assignment) else None

    def core_rows(self) -> Bools | None:
        return self.is_core if len(self.is_core) else None

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        numbered = bool(((self.labels >= NOISE) & (self.labels < len(self.rows))).all())
        shaped = len(self.labels) == len(self.rows) and self.has_sound_rows(inputs)
        positive = self.eps > 0 and self.min_samples > 0
        return numbered and shaped and positive and target.problem == "clustering"

    def summary(self) -> Mapping[str, float]:
        return {
            "clusters": self.n_clusters,
            "core rows": len(self.rows),
            "eps": self.eps,
            "rows in a core": self.min_samples,
        }
