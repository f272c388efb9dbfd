"""Models that answer from the points nearest to a row."""

from dataclasses import dataclass

import numpy as np

from mlstudio.exports.python.parts.base import Array, Model, in_blocks, spans


@dataclass
class NearestPoint(Model):
    """The cluster of the nearest point, or -1 for noise if none is within reach."""

    metric: str  # With "precomputed", a row holds its distances to the points.
    reach: float  # Squared, if the metric is Euclidean.
    clusters: Array
    points: Array

    def outputs(self, x: Array) -> Array:
        if not len(self.clusters):
            return np.full((len(x), 1), -1)
        return in_blocks(self.cluster, x, len(self.clusters))[:, None]

    def cluster(self, x: Array) -> Array:
        far = x if self.metric == "precomputed" else spans(x, self.points, self.metric)
        return np.where(far.min(axis=1) <= self.reach, self.clusters[far.argmin(axis=1)], -1)


@dataclass
class Codebook(Model):
    """A class scores minus the squared distance to the nearest of its prototypes."""

    prototypes: tuple[Array, ...]

    def outputs(self, x: Array) -> Array:
        return in_blocks(self.scores, x, max(map(len, self.prototypes)))

    def scores(self, x: Array) -> Array:
        least = np.column_stack([spans(x, own).min(axis=1) for own in self.prototypes])
        return -np.minimum(least, 1e300)


@dataclass
class Neighbours(Model):
    """The k nearest training rows vote, or average. Of rows equally far, the earlier counts."""

    k: int
    metric: str
    weighting: str
    n_classes: int  # 0 for numbers.
    answers: Array
    rows: Array

    def outputs(self, x: Array) -> Array:
        return in_blocks(self.tally, x, len(self.rows))

    def tally(self, x: Array) -> Array:
        sums = np.zeros((len(x), max(1, self.n_classes)))
        for row, far in enumerate(spans(x, self.rows, self.metric)):
            close = np.flatnonzero(far <= np.partition(far, self.k - 1)[self.k - 1])
            nearest = close[np.argsort(far[close], kind="stable")[: self.k]]
            weights, said = self.weights(np.minimum(far[nearest], 1e300)), self.answers[nearest]
            if self.n_classes:
                sums[row] = np.bincount(said, weights, self.n_classes)
            else:
                sums[row] = weights @ said
            sums[row] /= weights.sum()
        return sums

    def weights(self, far: Array) -> Array:
        distances = far if self.metric == "manhattan" else np.sqrt(far)
        first, last = distances[0], distances[-1]
        if self.weighting == "distance":
            return 1 / distances if first else (distances == 0).astype(float)
        if self.weighting == "linear" and first < last:
            return (last - distances) / (last - first)
        return np.ones(self.k)
