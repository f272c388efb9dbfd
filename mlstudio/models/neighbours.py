"""The k nearest training rows vote, or average their values."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.dataset import pieces
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import IntMatrix, Longs, Matrix, Vector
from mlstudio.models.finder import Finder, Remembering, Search

Weighting = Literal["uniform", "distance", "linear"]

FARTHEST = 1e300
"""Spans are cut off here, so that weights stay finite."""
_CELLS_AT_ONCE = 2**19


class Ballot(NamedTuple):
    """A line for each query and a column for each neighbour, nearest first."""

    rows: IntMatrix
    """Positions among the training rows."""
    distances: Matrix
    """In the scaled units of the model."""
    weights: Matrix


def weigh(distances: Matrix, weighting: Weighting) -> Matrix:
    """By inverse distance, neighbours at distance 0 share all the weight."""
    if weighting == "uniform":
        return np.ones_like(distances)
    first, last = distances[:, :1], distances[:, -1:]
    with np.errstate(all="ignore"):
        if weighting == "distance":
            return np.where(first == 0, distances == 0, 1 / distances)
        return np.where(first == last, 1.0, (last - distances) / (last - first))


@dataclass(frozen=True, eq=False)
class Neighbours(Remembering):
    stored_as = "neighbours"

    answers: Vector
    """Each row's value, or the position of its class."""
    n_classes: int
    k: int
    weighting: Weighting = "uniform"
    search: Search = "auto"

    @cached_property
    def finder(self) -> Finder:
        return Finder(self.rows, self.metric, self.search)

    def with_k(self, k: int) -> Self:
        return replace(self, k=k).finding_with(self.finder)

    def ballot(self, X: Matrix) -> Ballot:
        """The neighbours of some encoded rows, with their distances and weights."""
        return self._ballot(*self.finder.nearest(X, self.k))

    def ballot_of_others(self, among: Longs) -> Ballot:
        """The same for some of its own rows, none being its own neighbour."""
        return self._ballot(*self.finder.others(min(self.k, len(self.rows) - 1), among))

    def tally(self, ballot: Ballot) -> Matrix:
        """Each class's share of the weight, or one column with the weighted mean."""
        n_queries, k = ballot.rows.shape
        query, weights = np.arange(n_queries).repeat(k), ballot.weights.ravel()
        answers = self.answers.take(ballot.rows.ravel(), mode="clip")
        if self.n_classes:
            cells = query * self.n_classes + answers.astype(np.intp)
            sums = np.bincount(cells, weights, n_queries * self.n_classes)
        else:
            sums = np.bincount(query, weights * answers, n_queries)
        totals = np.bincount(query, weights, n_queries)
        return sums.reshape(n_queries, max(1, self.n_classes)) / totals[:, None]

    def probabilities(self, X: Matrix) -> Matrix:
        shares = np.empty((len(X), max(1, self.n_classes)))
        for part in pieces(len(X), self.k, _CELLS_AT_ONCE):
            shares[part] = self.tally(self.ballot(X[part]))
        return shares

    def predict(self, X: Matrix) -> NDArray[Any]:
        return super().predict(X) if self.n_classes else self.probabilities(X)[:, 0]

    def deciding_rows(self, X: Matrix) -> IntMatrix:
        return self.finder.nearest(X, self.k)[1]

    def errors_by_k(self, most: int, among: Longs | None = None) -> Vector:
        """The leave-one-out error for k = 1, 2... from one search, over some rows or all.

        It is the share of wrong classes, or the mean squared error. k stays below the row count.
        """
        if (most := min(most, len(self.rows) - 1)) < 1:
            return np.empty(0)
        among = np.arange(len(self.rows)) if among is None else among
        errors = np.zeros(most)
        for part in pieces(len(among), most + self.n_classes, _CELLS_AT_ONCE):
            spans, rows = self.finder.others(most, among[part])
            truth = self.answers[among[part]]
            for k in pieces(most, 1, 1):
                said = self.tally(self._ballot(spans[:, : k.stop], rows[:, : k.stop]))
                wrong = said.argmax(axis=1) != truth if self.n_classes else said[:, 0] - truth
                errors[k] += np.square(wrong, dtype=float).sum()
        return errors / len(among)

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        known = self.answers
        if self.n_classes and not ((known >= 0) & (known < self.n_classes)).all():
            return False
        suits = target.problem != "clustering" and self.n_classes == len(target.classes)
        return suits and self.has_sound_rows(inputs) and 1 <= self.k <= len(self.rows) == len(known)

    def summary(self) -> Mapping[str, float]:
        return {"neighbours": self.k, "rows": len(self.rows)}

    def _ballot(self, spans: Matrix, rows: IntMatrix) -> Ballot:
        distances = self.finder.distances(np.minimum(spans, FARTHEST))
        return Ballot(rows, distances, weigh(distances, self.weighting))
