"""Genetic feature selection."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.algorithms.base import Classifier, Estimator, Regressor, scaling
from mlstudio.algorithms.knn import KNeighborsClassifier, KNeighborsRegressor
from mlstudio.algorithms.parts import breeding
from mlstudio.algorithms.parts.evolution import Evolution
from mlstudio.algorithms.parts.fitness import Judge, Masks
from mlstudio.algorithms.parts.nesting import Nesting, Titles
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import choice, integer, number
from mlstudio.core.steps import Step, Training, finish, relay
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.data.inputs import some_columns
from mlstudio.data.schema import Problem
from mlstudio.kernels.arrays import Bools, Ints, Vector
from mlstudio.models.ensemble import Preprocessed
from mlstudio.models.fitted import FittedModel
from mlstudio.models.selection import Generation, Selection

_ROWS_IN_SNAPSHOTS = 2000
_MOST_BEST = 5
_SHARE_OF_SEARCH = 0.9
"""Of the progress. The rest is for the algorithm that follows."""


def _follower(problem: Problem) -> Any:
    return choice(
        "knn",
        Titles(problem, lambda algorithm: not issubclass(algorithm, GeneticSearch)),
        also=(Estimator,),
        label="Then train",
        help="The algorithm that learns from the chosen features. Each fold repeats the search.",
    )


def _cost(label: str, help_: str, low: float) -> Any:
    limits: dict[str, Any] = {"low": low, "high": 1e9, "tune": (0.1, 10), "log": True}
    return number(1.0, **limits, label=label, help=help_, advanced=True)


@dataclass(kw_only=True, eq=False, repr=False)
class GeneticSearch(Nesting):
    """What the selectors for classes and for numbers share."""

    key = "genetic"
    title = "Genetic feature selection"
    family = "Feature selection"
    native = True

    population_size: int = integer(
        40,
        low=2,
        high=10_000,
        tune=(4, 200),
        log=True,
        label="Population",
        help="How many sets of features live at a time, in each run.",
    )
    n_generations: int = integer(
        50,
        low=0,
        high=100_000,
        tune=(1, 200),
        log=True,
        label="Generations",
        help="How often the population is replaced by its children.",
    )
    mutation_rate: float = number(
        0.5,
        low=0,
        high=1,
        tune=(0, 1),
        label="Mutation rate",
        help="The chance that a child has one random bit flipped.",
    )
    crossover: str = choice(
        "two-point",
        {"one-point": "One-point", "two-point": "Two-point", "uniform": "Uniform"},
        label="Crossover",
        help="What a pair exchanges: the tails, a stretch in the middle, or each bit by chance.",
    )
    pairing: str = choice(
        "proportional",
        {"random": "At random", "neighbours": "Equally fit", "proportional": "By fitness"},
        synonyms={"neighbors": "neighbours"},
        label="Pairing",
        help="Survivors mate at random, with the next in order of fitness, or in proportion to it.",
    )
    n_runs: int = integer(
        5,
        low=1,
        high=1000,
        tune=(1, 20),
        label="Runs",
        help="Independent searches. Features are ranked by how often the runs' best have them.",
    )
    n_features_to_select: int | str = integer(
        "auto",
        low=1,
        words={"auto": "Automatic"},
        label="Features to keep",
        help="How many from the top of the ranking. Automatic takes the fittest number.",
        advanced=True,
    )
    crossover_rate: float = number(
        0.8,
        low=0,
        high=1,
        tune=(0, 1),
        label="Crossover rate",
        help="The chance that a pair recombines. The others are copied.",
        advanced=True,
    )
    n_elite: int = integer(
        2,
        low=0,
        tune=(0, 10),
        label="Elite",
        help="So many of the fittest are copied unchanged. There is always room for one child.",
        advanced=True,
    )
    n_best: int | str = integer(
        "auto",
        low=1,
        words={"auto": "Automatic"},
        label="Best of each run",
        help="How many distinct individuals count in the ranking. Automatic is 5, or half the "
        "columns if that is less.",
        advanced=True,
    )
    error_cost: float = _cost("Error cost (C1)", "What each row that kNN gets wrong costs.", 1e-9)
    feature_cost: float = _cost("Feature cost (C2)", "What each feature that is kept costs.", 0)
    n_neighbors: int = integer(
        5,
        low=1,
        tune=(1, 25),
        label="Neighbours (k)",
        help="The k of the kNN that judges a set of features.",
        advanced=True,
    )
    max_samples: int | None = integer(
        2000,
        low=2,
        words={None: "All"},
        label="Rows judged",
        help="On a larger table each run draws so many rows. The time grows with their square.",
        advanced=True,
    )
    scale: str = scaling("minmax")

    def scale_in_use(self) -> str:
        """The judge and the algorithm that follows each scale the columns for themselves."""
        return "none"

    def base(self) -> Estimator:
        """The algorithm that follows. One that is only named takes the search's seed."""
        if self.estimator == "knn":
            return self._knn()
        if isinstance(self.estimator, str):
            return replace(super().base(), random_state=self.random_state)
        return self.estimator

    def uses_validation_rows(self) -> bool:
        return self.base().uses_validation_rows()

    def objection(self, data: Dataset) -> Message | None:
        if len(data) < 2:
            return msg("Each row is judged by the others, and there is only 1 sample.")
        return super().objection(data)

    def train(self, data: Dataset, rng: Generator) -> Training[Selection]:
        """The runs advance side by side, so a step of the film is one generation of them all."""
        size, n_bits, shown = (
            self.population_size,
            len(data.features),
            data.sample(_ROWS_IN_SNAPSHOTS),
        )
        require_memory(
            self.n_runs * size * (n_bits + 128) * (self.n_generations + 10),
            msg("A search of {n:,} individuals", n=self.n_runs * size * (self.n_generations + 1)),
            msg("use fewer runs or generations, or a smaller population"),
        )
        n_best = (
            min(_MOST_BEST, max(1, n_bits // 2)) if isinstance(self.n_best, str) else self.n_best
        )
        judges = yield from self._judges(data, rng)
        evolution = Evolution(judges, self.error_cost, self.feature_cost, n_best)

        def so_far() -> Selection:
            support = evolution.champion()
            return _selection(evolution, support)(
                finish(self._knn().training(_narrowed(shown, support)))
            )

        populations = [breeding.random_population(size, n_bits, rng) for _ in judges]
        for count in range(self.n_generations + 1):
            progress = _SHARE_OF_SEARCH * count / (self.n_generations + 1)
            generation = yield from evolution.evaluate(populations, progress)
            yield Step(progress, _metrics(generation), so_far, _note(count, generation))
            populations = [
                self.next_generation(population, fitness, rng)
                for population, fitness in zip(populations, generation.fitness, strict=True)
            ]

        if untried := evolution.count_untried():
            template = (
                "{n:# feature was|# features were} never tried; use more runs or generations."
            )
            yield msg(template, n=untried)
        wanted = None if isinstance(self.n_features_to_select, str) else self.n_features_to_select
        if wanted is not None and wanted > n_bits:
            yield msg("There {n:is only # feature|are only # features} to keep.", n=n_bits)
        support = yield from evolution.top_of_ranking(wanted, _SHARE_OF_SEARCH)
        return (yield from self._follow(data, evolution, support))

    def next_generation(self, population: Masks, fitness: Vector, rng: Generator) -> Masks:
        """Survival, pairing, recombination and mutation. The elite comes first."""
        elite = np.argsort(-fitness, kind="stable")[: min(self.n_elite, len(population) - 1)]
        n_children = len(population) - len(elite)
        survivors = breeding.spin(fitness, n_children + n_children % 2, rng)
        parents = survivors[breeding.pair(fitness[survivors], self.pairing, rng)]
        children = breeding.recombine(population[parents], self.crossover, self.crossover_rate, rng)
        children = breeding.mutate(children[:n_children], self.mutation_rate, rng)
        return np.concatenate([population[elite], children])

    def judge_for(self, data: Dataset) -> Judge:
        return Judge(data, self.n_neighbors, self.scale, self.impute)

    def _judges(self, data: Dataset, rng: Generator) -> Training[list[Judge]]:
        if self.max_samples is None or len(data) <= self.max_samples:
            return [self.judge_for(data)] * self.n_runs
        template = "Each run judges fitness on its own sample of {n:,} rows."
        yield msg(template, n=self.max_samples)
        samples = (rng.choice(len(data), self.max_samples, False) for _ in range(self.n_runs))
        return [self.judge_for(data.take(np.sort(rows))) for rows in samples]

    def _knn(self) -> Estimator:
        kind = KNeighborsClassifier if self.problem == "classification" else KNeighborsRegressor
        shared = {name: getattr(self, name) for name in ("scale", "impute", "random_state")}
        return kind(self.n_neighbors, **shared)

    def _follow(self, data: Dataset, evolution: Evolution, support: Bools) -> Training[Selection]:
        """Another algorithm's film follows that of the search. kNN has nothing more to show."""
        selection, metrics = _selection(evolution, support), _metrics(evolution.history[-1])

        def after_the_search(step: Step) -> Step:
            progress = _SHARE_OF_SEARCH + (1 - _SHARE_OF_SEARCH) * step.progress
            if (model := step.snapshot) is None or self.estimator == "knn":
                return Step(progress)
            figures = {**metrics, **step.metrics}
            return Step(progress, figures, lambda: selection(model()), step.note, step.restart)

        training = self.base().training(_narrowed(data, support))
        return selection((yield from relay(training, after_the_search)))

    def get_support(self, indices: bool = False) -> NDArray[Any]:
        """For each feature whether it is chosen, or else the positions of those that are."""
        return np.flatnonzero(self._learned.support) if indices else self._learned.support.copy()

    def get_feature_names_out(self, input_features: Any = None) -> NDArray[Any]:
        names = [feature.name for feature in self.fitted_model().features]
        given = names if input_features is None else input_features
        return np.array(given, object)[self._learned.support]

    def transform(self, X: Any) -> Any:
        """The chosen columns, unchanged. A frame stays a frame, and a table keeps its target."""
        features = self.fitted_model().features
        return some_columns(X, features, self._learned.support, type(self).__name__)

    def fit_transform(self, X: Any, y: Any = None) -> Any:
        return self.fit(X, y).transform(X)

    @property
    def support_(self) -> Bools:
        return self.get_support()

    @property
    def frequencies_(self) -> Vector:
        """For each feature, the share of the runs' best individuals that have it."""
        return self._learned.frequencies

    @property
    def ranking_(self) -> Ints:
        """Each feature's place by frequency, from 1 for the most frequent."""
        return self._learned.order.argsort() + 1

    @property
    def history_(self) -> tuple[Generation, ...]:
        """Every generation, from the random first. A model file does not keep these."""
        return self._learned.history


def _selection(evolution: Evolution, support: Bools) -> Callable[[FittedModel], Selection]:
    """Makes the model of this moment from one that was trained on the chosen columns."""
    build = partial(Selection, support, *evolution.ranking(), history=tuple(evolution.history))
    return lambda fitted: build(Preprocessed(fitted.encoding, fitted.learned))


def _narrowed(data: Dataset, support: Bools) -> Dataset:
    columns = np.flatnonzero(support)
    X = np.empty((len(data), len(columns)))
    for part in pieces(*data.X.shape):
        data.X[part].take(columns, axis=1, out=X[part], mode="clip")
    validation = None if data.validation is None else _narrowed(data.validation, support)
    features = tuple(data.features[j] for j in columns)
    return replace(data, X=X, features=features, validation=validation, notices=(), encoding=None)


def _metrics(generation: Generation) -> dict[str, float]:
    return {
        "best fitness": float(generation.fitness.max()),
        "mean fitness": float(generation.fitness.mean()),
        "diversity": float(generation.diversity.mean()),
    }


def _note(count: int, generation: Generation) -> Message:
    best = divmod(int(generation.fitness.argmax()), generation.fitness.shape[1])
    return msg(
        "Generation {i}: the fittest keeps {n:# feature|# features}, with E = {e:,}",
        i=count,
        n=int(generation.individuals[best].sum()),
        e=round(generation.errors[best]),
    )


@dataclass(kw_only=True, eq=False, repr=False)
class GeneticFeatureSelector(GeneticSearch, Classifier):
    """Breeds sets of features for kNN, and keeps those that the fittest share.

    An individual has a bit for each column. Its fitness is 1 / (C1 * E + C2 * N), for N features
    on which kNN gets E rows wrong, none being its own neighbour.
    """

    estimator: Any = _follower("classification")


@dataclass(kw_only=True, eq=False, repr=False)
class GeneticRegressionSelector(GeneticSearch, Regressor):
    """Breeds sets of features for kNN, and keeps those that the fittest share.

    As :class:`GeneticFeatureSelector`, where E is the sum of squared errors over the variance.
    """

    estimator: Any = _follower("regression")
