"""The state of a genetic search: its runs side by side, and the ranking that they give."""

from heapq import nlargest
from operator import itemgetter

import numpy as np

from mlstudio.algorithms.parts.fitness import Judge, Masks, keys_of
from mlstudio.core.steps import Training
from mlstudio.kernels.arrays import Bools, Ints, Matrix, Vector
from mlstudio.models.selection import Generation

_NO_COST = 1e-100


class Evolution:
    """Has a judge for each run. Runs on the same rows share theirs, and with it what it knows."""

    def __init__(
        self, judges: list[Judge], error_cost: float, feature_cost: float, n_best: int
    ) -> None:
        self.judges, self._n_best = judges, n_best
        self._error_cost, self._feature_cost = error_cost, feature_cost
        self.history: list[Generation] = []
        self._best: list[dict[bytes, float]] = [{} for _ in judges]
        """The fittest distinct individuals that each run has had, with their fitness."""

    def fitness(self, errors: Matrix, individuals: Masks) -> Matrix:
        """With free features a faultless individual would cost nothing: it pays half an error."""
        cost = self._error_cost * errors + self._feature_cost * individuals.sum(axis=-1)
        return 1 / np.where(cost > _NO_COST, cost, self._error_cost / 2)

    def evaluate(self, populations: list[Masks], progress: float) -> Training[Generation]:
        counts = []
        for judge, population in zip(self.judges, populations, strict=True):
            counts.append((yield from judge.errors(population, progress)))
        individuals, errors = np.array(populations), np.array(counts)
        fitness = self.fitness(errors, individuals)
        for run, population in enumerate(populations):
            fittest = np.flatnonzero(fitness[run] > self._bar(run))
            if len(fittest):
                keys, values = keys_of(population[fittest]), fitness[run, fittest].tolist()
                seen = self._best[run] | dict(zip(keys, values, strict=True))
                self._best[run] = dict(nlargest(self._n_best, seen.items(), itemgetter(1)))
        self.history.append(Generation(individuals, errors, fitness, _diversity(individuals)))
        return self.history[-1]

    def champion(self) -> Bools:
        """The fittest individual so far."""
        individuals, fitness = self._best_individuals()
        return individuals[fitness.argmax()]

    def ranking(self) -> tuple[Vector, Ints]:
        """How often each column is among the best individuals, and the columns in that order.

        Of columns equally frequent, the one in the fitter individuals comes first.
        """
        individuals, fitness = self._best_individuals()
        frequencies, merit = individuals.mean(axis=0), (individuals * fitness[:, None]).sum(axis=0)
        return frequencies, np.lexsort((-merit, -frequencies)).astype(np.int32)

    def count_untried(self) -> int:
        """The columns that no individual ever had."""
        tried = np.any([generation.individuals.any(axis=(0, 1)) for generation in self.history], 0)
        return int(np.count_nonzero(~tried))

    def top_of_ranking(self, count: int | None, progress: float) -> Training[Bools]:
        """So many columns, or else as many as are fittest together over the rows of all runs."""
        frequencies, order = self.ranking()
        places = order.argsort()
        if count is not None:
            return places < count
        tops = places <= np.arange(np.count_nonzero(frequencies))[:, None]
        counts = []
        for judge in self.judges:
            counts.append((yield from judge.errors(tops, progress)))
        return tops[self.fitness(np.mean(counts, axis=0), tops).argmax()].copy()

    def _bar(self, run: int) -> float:
        best = self._best[run]
        return min(best.values()) if len(best) == self._n_best else 0.0

    def _best_individuals(self) -> tuple[Masks, Vector]:
        keys, fitness = zip(*(entry for run in self._best for entry in run.items()), strict=True)
        packed = np.frombuffer(b"".join(keys), np.uint8).reshape(len(keys), -1)
        n_bits = self.history[0].individuals.shape[-1]
        return np.unpackbits(packed, axis=1, count=n_bits).astype(bool), np.array(fitness)


def _diversity(individuals: Masks) -> Vector:
    """A bit that is set in s of n individuals differs in s(n - s) of their pairs."""
    size, set_in = individuals.shape[1], individuals.sum(axis=1)
    return (set_in * (size - set_in)).mean(axis=1) / (size * (size - 1) / 2)
