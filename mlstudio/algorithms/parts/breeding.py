"""The operators of the genetic algorithm. An individual is a row of bits."""

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.parts.fitness import Masks
from mlstudio.kernels.arrays import Longs, Vector

_FIRST_BITS = 12


def random_population(size: int, n_bits: int, rng: Generator) -> Masks:
    """Half of the bits are set, or fewer on a wide table, where kNN would see nothing but noise."""
    return _never_empty(rng.random((size, n_bits)) < min(0.5, _FIRST_BITS / n_bits), rng)


def spin(fitness: Vector, times: int, rng: Generator) -> Longs:
    """The roulette wheel: each individual has a sector in proportion to its fitness."""
    edges = fitness.cumsum()
    return edges[:-1].searchsorted(rng.random(times) * edges[-1], "right")


def pair(fitness: Vector, pairing: str, rng: Generator) -> Longs:
    """Positions among the survivors. The first mates with the second, the third with the fourth."""
    if pairing == "neighbours":
        return np.argsort(-fitness, kind="stable")
    if pairing == "proportional":
        return spin(fitness, len(fitness), rng)
    return rng.permutation(len(fitness))


def recombine(parents: Masks, crossover: str, rate: float, rng: Generator) -> Masks:
    """Each pair exchanges a tail, a stretch in the middle or scattered bits, or else is copied."""
    mothers, fathers = parents[::2], parents[1::2]
    n_pairs, n_bits = mothers.shape
    if crossover == "uniform":
        exchanged = rng.random(mothers.shape) < 0.5
    else:
        # A cut lies between two bits, and the second cut differs from the first.
        n_gaps, draws = n_bits - 1, rng.random((2, n_pairs, 1))
        cut = (draws[0] * n_gaps).astype(np.intp)
        exchanged = np.arange(n_bits) > cut
        if crossover == "two-point" and n_gaps > 1:
            second = (cut + 1 + (draws[1] * (n_gaps - 1)).astype(np.intp)) % n_gaps
            exchanged ^= np.arange(n_bits) > second
    changes = exchanged & (mothers ^ fathers) & (rng.random((n_pairs, 1)) < rate)
    return parents ^ changes.repeat(2, axis=0)


def mutate(children: Masks, rate: float, rng: Generator) -> Masks:
    """With this chance a child has one random bit flipped. One left empty gets a random bit."""
    mutants, changed = np.flatnonzero(rng.random(len(children)) < rate), children.copy()
    changed[mutants, rng.integers(children.shape[1], size=len(mutants))] ^= True
    return _never_empty(changed, rng)


def _never_empty(individuals: Masks, rng: Generator) -> Masks:
    if len(empty := np.flatnonzero(~individuals.any(axis=1))):
        individuals[empty, rng.integers(individuals.shape[1], size=len(empty))] = True
    return individuals
