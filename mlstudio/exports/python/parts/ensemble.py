"""Votes and means over members."""

from dataclasses import dataclass

import numpy as np

from mlstudio.exports.python.parts.base import Array, Model, rounded, softmax


@dataclass
class Ensemble(Model):
    """The mean of the members' outputs, weighted by their votes."""

    n_classes: int  # 0 for numbers.
    hard: bool  # Whether a member gives its whole vote to one class.
    votes: Array
    members: tuple[Model, ...]

    def sums(self, x: Array) -> Array:
        sums = np.zeros((len(x), max(1, self.n_classes)))
        for member, vote in zip(self.members, self.votes, strict=True):
            if self.hard:
                sums[np.arange(len(x)), member.choices(x)] += vote
            else:
                sums += vote * member.outputs(x)
        return sums

    def outputs(self, x: Array) -> Array:
        mean = self.sums(x) / self.votes.sum()
        return rounded(mean) if self.n_classes else mean


@dataclass
class Boosted(Ensemble):
    """AdaBoost's vote. Probabilities are those for which its exponential loss is least."""

    pace: float

    def outputs(self, x: Array) -> Array:
        return softmax(rounded(self.sums(x)) * self.pace)

    def choices(self, x: Array) -> Array:
        return rounded(self.sums(x)).argmax(axis=1)
