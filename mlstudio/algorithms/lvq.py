"""Learning vector quantisation."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass, replace
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.algorithms.base import Classifier, scaling
from mlstudio.algorithms.kmeans import KMeans
from mlstudio.algorithms.parts import seeding
from mlstudio.algorithms.parts.calibration import UNCALIBRATED, fit_sharpness
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.parameters import choice, flag, integer, number
from mlstudio.core.steps import Step, Training, finish
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.statistics import statistics_of
from mlstudio.kernels import lvq
from mlstudio.kernels.arrays import Cube, Ints, Matrix
from mlstudio.kernels.distances import BLOCK
from mlstudio.models.codebook import Codebook, Update

_MOST_PER_CLASS = 32
_FEWEST_EPOCHS, _MOST_EPOCHS, _ENOUGH_UPDATES = 3, 30, 1_000_000
_ROWS_FOR_A_CENTRE = 200
_ROWS_JUDGED = 3000
_SINGLE_UPDATES = 10
"""The film begins with so many rows one by one."""
_WORK_BETWEEN_STEPS = 100_000_000


@dataclass(eq=False, repr=False)
class LVQClassifier(Classifier):
    """Moves labelled prototypes toward rows of their class and away from the others.

    Kohonen's LVQ1: for each row x the nearest prototype p becomes p + rate * (x - p) if their
    classes agree, and p - rate * (x - p) if not. Unlike there, no prototype is pushed farther from
    the rows than they extend, as classes that overlap can repel one without end.
    """

    key = "lvq"
    title = "Learning vector quantisation"
    family = "Neighbours"

    prototypes_per_class: int | str = integer(
        "auto",
        low=1,
        tune=(1, 20),
        words={"auto": "Automatic"},
        label="Prototypes/class",
        help="More can follow a finer shape. Automatic gives larger classes more, up to 32.",
    )
    _: KW_ONLY
    learning_rate: float = number(
        0.1,
        low=0,
        above=True,
        high=1,
        tune=(0.001, 1),
        log=True,
        label="Learning rate",
        help="The share of the way to a row by which a prototype moves at first.",
    )
    decay: str = choice(
        "linear",
        {"linear": "Linear, to zero", "inverse": "1 / epoch", "none": "None"},
        label="Decay",
        help="How the learning rate falls, so that the prototypes come to rest.",
    )
    max_iter: int | str = integer(
        "auto",
        low=1,
        tune=(1, 200),
        log=True,
        words={"auto": "Automatic"},
        label="Epochs",
        help="How often each row is presented. Automatic is 30, or down to 3 on large tables.",
    )
    init: Any = choice(
        "k-means",
        {"k-means": "k-means", "random": "Random rows"},
        also=(tuple, list),
        label="Start from",
        help="Centres or rows of each class. Code may give a pair: points, and their classes.",
    )
    shuffle: bool = flag(
        True,
        label="Shuffle",
        help="Present the rows in a new random order in each epoch.",
        advanced=True,
    )
    scale: str = scaling()

    def train(self, data: Dataset, rng: Generator) -> Training[Codebook]:
        centres, owners = yield from self._first_prototypes(data, rng)
        model = Codebook(np.unique(owners), data.n_classes, UNCALIBRATED, centres, owners, 0)
        judged, n, epochs = data.sample(_ROWS_JUDGED), len(data), self._count_epochs(len(data))
        blocks, fence = _in_blocks(centres), _fence(data, centres)

        def step(progress: float, model: Codebook, note: Message) -> Step:
            error = float(np.mean(model.predict(judged.X) != judged.y))
            return Step(progress, {"training error": error}, lambda: model, note)

        yield replace(step(0, model, msg("The first prototypes")), restart=True)
        for epoch in range(epochs):
            order = rng.permutation(n) if self.shuffle else np.arange(n)
            for start, stop in _stretches(n, blocks.size, singly=epoch == 0):
                rate, fall = self._rate(epoch, start, n, epochs)
                rows = order[start:stop]
                repelled = lvq.present(data.X, data.y, rows, rate, fall, owners, fence, blocks)
                update = Update(int(rows[0]), rate, model.centres) if len(rows) == 1 else None
                centres = _out_of_blocks(blocks, len(owners))
                model = replace(model, centres=centres, epochs=epoch + 1, update=update)
                yield step((epoch + stop / n) / epochs, model, _note(epoch, len(rows), repelled))
        rows, equal = sample_rows(n, _ROWS_JUDGED), np.ones(data.n_classes)
        return replace(model, sharpness=fit_sharpness(model, data, rows, equal), update=None)

    def _count_epochs(self, n_rows: int) -> int:
        if isinstance(self.max_iter, str):
            return min(_MOST_EPOCHS, max(_FEWEST_EPOCHS, _ENOUGH_UPDATES // n_rows))
        return self.max_iter

    def _rate(self, epoch: int, turn: int, n_rows: int, epochs: int) -> tuple[float, float]:
        """The rate at this turn, and by how much it falls with each row."""
        if self.decay == "linear":
            fall = self.learning_rate / (epochs * n_rows)
            return self.learning_rate - fall * (epoch * n_rows + turn), fall
        return self.learning_rate / (epoch + 1 if self.decay == "inverse" else 1), 0.0

    def _first_prototypes(self, data: Dataset, rng: Generator) -> Training[tuple[Matrix, Ints]]:
        if not isinstance(self.init, str):
            return _given(self.init, data)
        parts, owners, short = [], [], []
        for label in np.flatnonzero(data.class_counts()):
            rows = np.flatnonzero(data.y == label)
            wanted = self.prototypes_per_class
            k = _suitable_count(len(rows)) if isinstance(wanted, str) else min(wanted, len(rows))
            if len(rows) > k * _ROWS_FOR_A_CENTRE:
                rows = rng.choice(rows, k * _ROWS_FOR_A_CENTRE, replace=False)
            own = data.take(rows)
            if self.init == "random":
                parts.append(seeding.random_rows(own.X, k, rng))
            else:
                parts.append(_centres_of(own, k, rng))
                yield Step(0)
            owners += [label] * len(parts[-1])
            if not isinstance(wanted, str) and len(parts[-1]) < wanted:
                short.append(data.target.classes[label])
        if short:
            template = "{names}: too few distinct rows for {k:,} prototypes, so there are fewer."
            yield msg(template, names=listing(short), k=self.prototypes_per_class)
        return np.concatenate(parts), np.array(owners, np.int32)

    @property
    def prototypes_(self) -> Matrix:
        """In original units. A categorical feature gives a column of shares for each category."""
        return self.fitted_model().encoding.unscaled(self._learned.centres)

    @property
    def prototype_labels_(self) -> NDArray[Any]:
        return self.classes_[self._learned.owners]

    @property
    def n_iter_(self) -> int:
        return self._learned.epochs


def _suitable_count(n_rows: int) -> int:
    return min(_MOST_PER_CLASS, math.ceil(math.sqrt(n_rows) / 2))


def _centres_of(rows: Dataset, k: int, rng: Generator) -> Matrix:
    """Rough centres are enough, so what k-means has to remark on them is not passed on."""
    return finish(KMeans(k, n_init=1, max_iter=8).train(rows, rng)).centres


def _given(init: Any, data: Dataset) -> tuple[Matrix, Ints]:
    try:
        points, labels = init
        centres = np.array(points, np.float64, order="C")
        owners = np.array([data.target.classes.index(label) for label in labels], np.int32)
    except (ValueError, TypeError):
        centres, owners = np.empty(0), np.empty(0, np.int32)
    if centres.shape != (len(owners), data.X.shape[1]) or not np.isfinite(centres).all():
        template = "init must be a pair: prototypes of {d} numbers each, and a class for each."
        raise InputError(msg(template, d=data.X.shape[1]))
    if len(lacking := np.setdiff1d(np.flatnonzero(data.class_counts()), owners)):
        names = listing(data.target.classes[label] for label in lacking)
        raise InputError(msg("init has no prototype for {names}.", names=names))
    return data.encoding.scaled(centres) if data.encoding else centres, owners


def _fence(data: Dataset, centres: Matrix) -> Matrix:
    stats = statistics_of(data.X, data.features)
    low, high = (
        np.minimum(stats.low, centres.min(axis=0)),
        np.maximum(stats.high, centres.max(axis=0)),
    )
    return np.array([low - (high - low), high + (high - low)])


def _in_blocks(centres: Matrix) -> Cube:
    padded = np.pad(centres, [(0, -len(centres) % BLOCK), (0, 0)], constant_values=np.inf)
    return padded.reshape(-1, BLOCK, centres.shape[1]).swapaxes(1, 2).copy()


def _out_of_blocks(blocks: Cube, count: int) -> Matrix:
    return blocks.swapaxes(1, 2).reshape(-1, blocks.shape[1])[:count].copy()


def _stretches(n_rows: int, work_for_a_row: int, *, singly: bool) -> Iterator[tuple[int, int]]:
    """The turns of an epoch that make one step of the film each."""
    first = min(_SINGLE_UPDATES, n_rows) if singly else 0
    length = max(2, _WORK_BETWEEN_STEPS // (work_for_a_row + 300))
    return pairwise([*range(first), *range(first, n_rows, length), n_rows])


def _note(epoch: int, n_rows: int, repelled: int) -> Message:
    if n_rows > 1:
        template = (
            "Epoch {i}: {n:# row attracts|# rows attract} a prototype, {r:# repels|# repel} one"
        )
        return msg(template, i=epoch + 1, n=n_rows - repelled, r=repelled)
    if repelled:
        return msg("A row repels the nearest prototype, which is of another class")
    return msg("A row attracts the nearest prototype, which is of its class")
