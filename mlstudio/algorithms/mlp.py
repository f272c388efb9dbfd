"""The multilayer perceptron."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Classifier, Estimator, Regressor, scaling
from mlstudio.algorithms.parts.backpropagation import Examples, Learner
from mlstudio.algorithms.parts.network_search import Schedule, Search
from mlstudio.core.errors import InputError
from mlstudio.core.memory import require_memory
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import as_sizes, choice, flag, integer, number, sizes
from mlstudio.core.steps import Training
from mlstudio.data.dataset import Dataset
from mlstudio.data.splitting import hold_out
from mlstudio.kernels.arrays import IntMatrix, Ints, Matrix, Vector, Vector32
from mlstudio.kernels.backpropagation import ADAM, MOMENTUM, NESTEROV, Rule
from mlstudio.kernels.layers import ACTIVATIONS
from mlstudio.models.network import ClassNetwork, Descent, Network, ValueNetwork, with_derived

MOST_LAYERS, MOST_UNITS = 12, 4096
_MOST_WEIGHTS = 5_000_000
_MOST_MULTIPLIED = 100
_FEWEST_ROWS_TO_VALIDATE = 200
_UPDATES_OF_PATIENCE = 600
_AUTOMATIC = {"auto": "Automatic"}


@dataclass(frozen=True)
class _Task:
    """What sets the classifier and the regressor apart."""

    n_classes: int
    targets: Callable[[Any], Vector32]
    guess: float
    """The loss of the best constant answer."""
    model: Callable[..., Network]


@dataclass(kw_only=True, eq=False, repr=False)
class MLP(Estimator):
    """The settings and the training that the classifier and the regressor share."""

    key = "mlp"
    title = "Multilayer perceptron"
    family = "Neural networks"

    hidden_layer_sizes: Any = sizes(
        "auto",
        longest=MOST_LAYERS,
        high=MOST_UNITS,
        words=_AUTOMATIC,
        label="Hidden layers",
        help="The units of each layer, such as 16, 8. Automatic is two, wider for more rows.",
    )
    activation: str = choice(
        "relu",
        {"relu": "ReLU", "tanh": "Tanh", "logistic": "Sigmoid", "identity": "Linear"},
        synonyms={"sigmoid": "logistic", "linear": "identity"},
        label="Activation",
        help="What a hidden unit does to the weighted sum of its inputs.",
    )
    learning_rate_init: float = number(
        0.01,
        low=0,
        high=1e6,
        above=True,
        tune=(0.0001, 1),
        log=True,
        label="Learning rate",
        help="The size of a step. Too little crawls; too much jumps about or diverges.",
    )
    batch_size: int | str = integer(
        "auto",
        low=1,
        tune=(1, 512),
        log=True,
        words=_AUTOMATIC,
        label="Batch size",
        help="The rows behind each step. Small batches are noisy, which shakes off local minima.",
    )
    penalty: str | None = choice(
        "l2",
        {"l2": "L2", "l1": "L1", None: "None"},
        label="Regularisation",
        help="L2 keeps all weights small; L1 sets the least useful ones to zero.",
    )
    alpha: float = number(
        0.0001,
        low=0,
        high=1e6,
        tune=(0.00001, 10),
        log=True,
        label="Strength (alpha)",
        help="The price of large weights, against the summed loss of one batch.",
        when={"penalty": ("l2", "l1")},
    )
    early_stopping: bool | str = choice(
        "auto",
        {"auto": "Automatic", True: "On", False: "Off"},
        label="Early stopping",
        help="Keeps the weights that did best on validation rows. Automatic needs 200 rows.",
    )
    validation_fraction: float = number(
        0.1,
        low=0,
        high=0.9,
        above=True,
        label="Validation share",
        help="The share of the rows that is set aside, unless validation rows are given.",
        advanced=True,
        when={"early_stopping": ("auto", True)},
    )
    squares: bool = flag(
        False,
        label="Add squares",
        help="Each numeric input, squared, is a further input.",
        advanced=True,
    )
    products: bool = flag(
        False,
        label="Add products",
        help="The product of each two numeric inputs is a further input.",
        advanced=True,
    )
    sines: bool = flag(
        False,
        label="Add sines",
        help="sin(πx) of each scaled numeric input is a further input.",
        advanced=True,
    )
    solver: str = choice(
        "adam",
        {"adam": "Adam", "sgd": "SGD with momentum"},
        label="Solver",
        help="Adam gives each weight a step size of its own; SGD follows the plain gradient.",
        advanced=True,
    )
    momentum: float = number(
        0.9,
        low=0,
        high=0.999,
        tune=(0, 0.99),
        label="Momentum",
        help="The share of the last step that carries over into the next.",
        advanced=True,
        when={"solver": ("sgd",)},
    )
    nesterovs_momentum: bool = flag(
        True,
        label="Nesterov's momentum",
        help="Corrects the momentum by the gradient ahead. Off is the textbook's rule.",
        advanced=True,
        when={"solver": ("sgd",)},
    )
    learning_rate: str = choice(
        "adaptive",
        {"adaptive": "Adaptive", "constant": "Constant"},
        label="Rate schedule",
        help="Adaptive divides the rate by 5 when the loss stalls, twice, before training ends.",
        advanced=True,
    )
    max_iter: int = integer(
        500,
        low=1,
        label="Most epochs",
        help="The most passes over the rows in one descent.",
        advanced=True,
    )
    n_iter_no_change: int | str = integer(
        "auto",
        low=1,
        words=_AUTOMATIC,
        label="Patience",
        help="The loss has stalled after this many epochs. Automatic waits longer on small tables.",
        advanced=True,
    )
    tol: float = number(
        1e-4,
        low=0,
        label="Tolerance",
        help="A loss that falls by less makes no progress.",
        advanced=True,
    )
    shuffle: bool = flag(
        True,
        label="Shuffle the rows",
        help="Takes the rows in a new order in each epoch.",
        advanced=True,
    )
    n_init: int = integer(
        1,
        low=1,
        high=1000,
        label="Starts",
        help="Starts this many times from random weights, and keeps the best network.",
        advanced=True,
    )
    annealing: bool = flag(
        False,
        label="Simulated annealing",
        help="Shakes the trained weights and trains again; a worse result may be accepted.",
        advanced=True,
    )
    n_shakes: int = integer(
        5,
        low=1,
        high=1000,
        label="Shakes",
        help="How many times annealing shakes the weights.",
        advanced=True,
        when={"annealing": (True,)},
    )
    temperature: float = number(
        0.2,
        low=0,
        high=1000,
        label="Temperature",
        help="A loss that is worse by this share is at first accepted 37% of the time.",
        advanced=True,
        when={"annealing": (True,)},
    )
    cooling: float = number(
        0.6,
        low=0,
        high=1,
        label="Cooling",
        help="What the temperature is multiplied by after each shake.",
        advanced=True,
        when={"annealing": (True,)},
    )
    scale: str = scaling()

    def uses_validation_rows(self) -> bool:
        return bool(self.early_stopping)

    def hidden_sizes(self, n_rows: int) -> tuple[int, ...]:
        """The hidden layers for so many rows."""
        if not isinstance(self.hidden_layer_sizes, str):
            return as_sizes(self.hidden_layer_sizes)
        width = 16 if n_rows < 2000 else 32 if n_rows < 10_000 else 64
        return width, width

    def train(self, data: Dataset, rng: Generator) -> Training[Network]:
        task = self._task(data)
        products, sines = self._derived(data)
        n_inputs = data.X.shape[1] + len(products) + len(sines)
        n_outputs = task.n_classes if task.n_classes > 2 else 1
        layers = [n_inputs, *self.hidden_sizes(len(data)), n_outputs]
        _check_size(layers, len(data) * (n_inputs > data.X.shape[1]))

        def examples(rows: Dataset) -> Examples:
            X = with_derived(rows.X, products, sines)
            return Examples(X, task.targets(rows.y), np.arange(len(X)))

        training, validation = self._split(data, examples, rng)
        rule = self._rule(task.n_classes, len(training.rows))
        build = partial(
            task.model,
            products=products,
            sines=sines,
            sizes=np.array(layers, np.int32),
            activation=ACTIVATIONS[rule.activation],
        )
        schedule = self._schedule(math.ceil(len(training.rows) / rule.batch_size))
        search = Search(
            Learner(layers, rule), training, validation, schedule, task.guess, build, rng
        )
        model, trouble = yield from search.run()
        if trouble:
            yield self._report(trouble)
        return model

    def _task(self, data: Dataset) -> _Task:
        raise NotImplementedError

    def _derived(self, data: Dataset) -> tuple[IntMatrix, Ints]:
        numeric = np.arange(data.X.shape[1], dtype=np.int32)
        numeric = numeric if data.encoding is None else numeric[data.encoding.level < 0]
        if self.products and len(numeric) > _MOST_MULTIPLIED:
            template = "Products take at most {most} numeric features, and there are {n:,}."
            raise InputError(msg(template, most=_MOST_MULTIPLIED, n=len(numeric)))
        pairs = [np.column_stack([numeric, numeric])[: len(numeric) if self.squares else 0]]
        if self.products:
            pairs.append(numeric[np.column_stack(np.triu_indices(len(numeric), 1))])
        return np.concatenate(pairs), numeric if self.sines else numeric[:0]

    def _split(
        self, data: Dataset, examples: Callable[[Dataset], Examples], rng: Generator
    ) -> tuple[Examples, Examples | None]:
        every = examples(data)
        if self.early_stopping and (given := data.validation) is not None:
            if data.n_classes:  # No network can answer with a class that had no rows.
                given = given.take(np.flatnonzero(data.class_counts()[given.y]))
            return every, examples(given) if len(given) else None
        fewest = _FEWEST_ROWS_TO_VALIDATE if self.early_stopping == "auto" else 2
        if not self.early_stopping or len(data) < fewest:
            return every, None
        known, held = hold_out(data, self.validation_fraction, rng)
        if data.n_classes:  # A class must not lose all its rows.
            learnable = np.bincount(data.y[known], minlength=data.n_classes)[data.y[held]] > 0
            known, held = np.r_[known, held[~learnable]], held[learnable]
        return every._replace(rows=known), every._replace(rows=held) if len(held) else None

    def _rule(self, n_classes: int, n_rows: int) -> Rule:
        automatic = min(192, max(16, n_rows // 512 * 16))
        batch_size = automatic if isinstance(self.batch_size, str) else int(self.batch_size)
        return Rule(
            ACTIVATIONS.index(self.parameter("activation").meaning(self.activation)),
            n_classes,
            ADAM if self.solver == "adam" else NESTEROV if self.nesterovs_momentum else MOMENTUM,
            min(batch_size, n_rows),
            float(self.momentum),
            l1=float(self.alpha) * (self.penalty == "l1"),
            l2=float(self.alpha) * (self.penalty == "l2"),
        )

    def _schedule(self, n_batches: int) -> Schedule:
        patience = self.n_iter_no_change
        if isinstance(patience, str):
            patience = min(50, max(8, _UPDATES_OF_PATIENCE // n_batches))
        shakes = range(self.n_shakes if self.annealing else 0)
        return Schedule(
            rate=float(self.learning_rate_init),
            most_epochs=self.max_iter,
            patience=patience,
            slowdowns=2 if self.learning_rate == "adaptive" else 0,
            tol=self.tol,
            shuffle=self.shuffle,
            restarts=self.n_init,
            temperatures=tuple(self.temperature * self.cooling**shake for shake in shakes),
        )

    def _report(self, trouble: str) -> Message:
        if trouble == "unfinished":
            template = "The network was still learning after {n:# epoch|# epochs}; raise max_iter."
            return msg(template, n=self.max_iter)
        if trouble == "stuck":
            return msg(
                "The network does no better than always giving the same answer; "
                "try another learning rate, more units or less regularisation."
            )
        cure = msg("scale the features, or lower it") if self.scale == "none" else msg("lower it")
        return msg(
            "Training diverged because the learning rate, {rate:g}, is too large; {cure}. "
            "The best weights until then are kept.",
            rate=self.learning_rate_init,
            cure=cure,
        )

    @property
    def coefs_(self) -> list[Matrix]:
        """For each layer, a row for each of its scaled inputs and a column for each unit."""
        return [layer[:, :-1].T for layer in self._learned.layers()]

    @property
    def intercepts_(self) -> list[Vector]:
        return [layer[:, -1] for layer in self._learned.layers()]

    @property
    def descents_(self) -> tuple[Descent, ...]:
        """Each start and each shake, in turn. A model file does not keep these."""
        return self._learned.descents

    @property
    def loss_curve_(self) -> list[float]:
        """The training loss of each epoch of the best descent. A model file does not keep it."""
        best = min(self.descents_, key=lambda descent: descent.result, default=None)
        return list(best.losses) if best else []

    @property
    def n_iter_(self) -> int:
        """The epochs of the best descent; from a file, those up to the weights that were kept."""
        return len(self.loss_curve_) or self._learned.epochs


def _check_size(layers: list[int], n_derived_rows: int) -> None:
    n_weights = sum((before + 1) * n for before, n in pairwise(layers))
    if n_weights > _MOST_WEIGHTS:
        template = "This network has {n:,} weights and the limit is {most:,}; use smaller layers."
        raise InputError(msg(template, n=n_weights, most=_MOST_WEIGHTS))
    require_memory(
        8 * n_derived_rows * layers[0],
        msg("Deriving {n:,} inputs", n=layers[0]),
        msg("switch off the products, squares or sines"),
    )


@dataclass(kw_only=True, eq=False, repr=False)
class MLPClassifier(MLP, Classifier):
    """Bends its boundary through layers of simple units.

    Backpropagation of the cross-entropy of a softmax, or of one sigmoid for two classes. Early
    stopping watches the validation loss, where scikit-learn's watches accuracy.
    """

    def _task(self, data: Dataset) -> _Task:
        counts = data.class_counts()
        classes = np.flatnonzero(counts).astype(np.int32)
        outputs = np.zeros(data.n_classes, np.float32)
        outputs[classes] = np.arange(len(classes)) if len(classes) > 2 else (1, 0)
        shares = counts[classes] / len(data)
        entropy = float(-(shares * np.log(shares)).sum())
        return _Task(
            len(classes), outputs.take, entropy, partial(ClassNetwork, classes, data.n_classes, 1.0)
        )


@dataclass(kw_only=True, eq=False, repr=False)
class MLPRegressor(MLP, Regressor):
    """Fits a curved surface through layers of simple units.

    Backpropagation of half the squared error. The target is standardised, so its units do not
    matter to the learning rate.
    """

    def _task(self, data: Dataset) -> _Task:
        unit = float(np.abs(data.y).max()) or 1.0  # Keeps the squares of any target in range.
        mean, deviation = float((data.y / unit).mean()) * unit, float((data.y / unit).std()) * unit

        def targets(y: Vector) -> Vector32:
            return np.clip((y - mean) / (deviation or 1), -1e18, 1e18).astype(np.float32)

        guess = 0.5 if deviation else math.inf
        return _Task(0, targets, guess, partial(ValueNetwork, mean, deviation))
