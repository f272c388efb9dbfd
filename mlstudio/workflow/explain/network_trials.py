"""Restarts against simulated annealing, on the same rows and with as many descents each."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

from mlstudio.algorithms.mlp import MLP
from mlstudio.core.steps import Step
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import Dataset
from mlstudio.models.fitted import FittedModel
from mlstudio.models.network import Descent, Network
from mlstudio.workflow.run import score_on

MOST_ROWS = 5000
MOST_DESCENTS = 20


@dataclass(frozen=True, eq=False)
class Trial:
    descent: Descent
    model: FittedModel
    score: float
    """On the rows that were used, validation rows included."""


@dataclass(frozen=True, eq=False)
class Comparison:
    n_descents: int
    n_rows: int
    restarts: tuple[Trial, ...] = ()
    annealing: tuple[Trial, ...] = ()

    @property
    def complete(self) -> bool:
        return len(self.annealing) == self.n_descents


def best_of(trials: tuple[Trial, ...]) -> Trial | None:
    return min(trials, key=lambda trial: trial.descent.result, default=None)


def with_restarts(estimator: MLP, n_descents: int) -> MLP:
    return replace(estimator, n_init=n_descents, annealing=False)


def with_annealing(estimator: MLP, n_descents: int) -> MLP:
    return replace(estimator, n_init=1, annealing=True, n_shakes=n_descents - 1)


def compare(estimator: MLP, data: Dataset) -> Iterator[Comparison]:
    """Ever fuller results. Both ways have one seed, so their first descents are the same."""
    wanted = estimator.n_init if estimator.n_init > 1 else estimator.n_shakes + 1
    seed = estimator.random_state if isinstance(estimator.random_state, int) else 0
    same = replace(
        estimator, hidden_layer_sizes=estimator.hidden_sizes(len(data)), random_state=seed
    )
    rows = data.sample(MOST_ROWS)
    found = Comparison(min(wanted, MOST_DESCENTS), len(rows))
    for trial in _trials(with_restarts(same, found.n_descents), rows):
        yield (found := replace(found, restarts=(*found.restarts, trial)))
    for trial in _trials(with_annealing(same, found.n_descents), rows):
        yield (found := replace(found, annealing=(*found.annealing, trial)))


def _trials(estimator: MLP, rows: Dataset) -> Iterator[Trial]:
    """The step that ends a descent holds the weights that it came to."""
    seen = 0
    for step in estimator.training(rows):
        checkpoint()
        if isinstance(step, Step) and step.snapshot:
            model = step.snapshot()
            assert isinstance(model.learned, Network)
            if len(model.learned.descents) > seen:
                seen += 1
                yield Trial(model.learned.descents[-1], model, score_on(model, rows))
