"""One run of the genetic search at one generation, and the ranking of all runs, ready to show."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlstudio.algorithms.parts.fitness import Masks
from mlstudio.kernels.arrays import Vector
from mlstudio.models.selection import Selection
from mlstudio.workflow.explain.subject import Subject


class Population(NamedTuple):
    """The fittest individual comes first."""

    names: tuple[str, ...]
    individuals: Masks
    errors: Vector
    fitness: Vector
    shares: Vector
    """Of the roulette wheel."""


class Ranked(NamedTuple):
    name: str
    frequency: float
    chosen: bool


@dataclass(frozen=True, eq=False)
class SearchReport:
    subject: Subject
    run: int
    n_runs: int
    generation: int
    population: Population
    best: Vector
    """The run's best fitness in each generation, including those that are later in the film."""
    mean: Vector
    diversity: Vector
    ranking: list[Ranked]


def report_search(subject: Subject, run: int) -> SearchReport:
    model, last = subject.model.learned, subject.frame.moments[subject.frame.kept[-1]].model
    assert last is not None
    assert isinstance(model, Selection)
    assert isinstance(last.learned, Selection)
    now, history = model.history[-1], last.learned.history
    run = min(run, len(now.fitness) - 1)
    names = tuple(feature.name for feature in subject.model.features)
    order = np.argsort(-now.fitness[run], kind="stable")
    fitness, curves = now.fitness[run, order], np.array([g.fitness[run] for g in history])
    individuals, errors = now.individuals[run, order], now.errors[run, order]
    return SearchReport(
        subject,
        run,
        len(now.fitness),
        len(model.history) - 1,
        Population(names, individuals, errors, fitness, fitness / fitness.sum()),
        curves.max(axis=1),
        curves.mean(axis=1),
        np.array([generation.diversity[run] for generation in history]),
        [
            Ranked(names[j], float(model.frequencies[j]), bool(model.support[j]))
            for j in model.order
        ],
    )
