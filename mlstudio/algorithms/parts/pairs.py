"""The two-class problems of a one-against-one machine, laid end to end."""

from collections.abc import Iterator

import numpy as np

from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import Longs, Matrix, Vector
from mlstudio.kernels.distances import BLOCK

_BYTES_PER_ENTRY = 80


class Pairs:
    """Each pair of the classes that have rows gets an entry for each row of either.

    Entries are padded to whole blocks. ``side`` is 1 for the pair's first class, -1 for its second
    and 0 for padding.
    """

    def __init__(self, data: Dataset) -> None:
        counts = data.class_counts()
        self.classes = np.flatnonzero(counts).astype(np.int32)
        counts = counts[self.classes]
        self._by_class = np.argsort(data.y.astype(np.int16), kind="stable")
        self._class_starts = edges = np.concatenate([[0], np.cumsum(counts)])
        firsts, seconds = np.triu_indices(len(counts), 1)
        sizes = -(-(counts[firsts] + counts[seconds]) // BLOCK) * BLOCK
        self.starts = np.concatenate([[0], np.cumsum(sizes)])
        require_memory(
            _BYTES_PER_ENTRY * int(self.starts[-1]),
            msg("Training an SVM for each of {n:,} pairs of classes", n=len(sizes)),
            msg("use fewer classes, or the linear SVM"),
        )
        self.rows, self._places, self._rivals = np.zeros((3, self.starts[-1]), np.int64)
        self.side = np.zeros(self.starts[-1])
        for first, second, at in zip(firsts, seconds, self.starts, strict=False):
            checkpoint()
            for own, rival, side in ((first, second - 1, 1), (second, first, -1)):
                part = slice(at, at := at + counts[own])
                self.rows[part] = self._by_class[edges[own] : edges[own + 1]]
                self._places[part] = np.arange(edges[own], edges[own + 1])
                self._rivals[part], self.side[part] = rival, side

    def __len__(self) -> int:
        return len(self.starts) - 1

    def problems(self, costs: Vector) -> Iterator[tuple[Longs, Vector]]:
        """Each pair's rows and their signed costs, given the cost of each row of the table."""
        for start, stop in zip(self.starts[:-1], self.starts[1:], strict=True):
            yield self.rows[start:stop], self.side[start:stop] * costs[self.rows[start:stop]]

    def support(self, beta: Vector) -> tuple[Longs, Longs, Matrix]:
        """The rows with a multiplier in any pair, class by class; where each class starts among
        them; and their multipliers, with a row for each rival."""
        entries = np.flatnonzero(beta != 0)
        places = self._places[entries]
        used = np.zeros(len(self._by_class), bool)
        used[places] = True
        before = np.concatenate([[0], np.cumsum(used)])
        coefficients = np.zeros((len(self.classes) - 1, before[-1]))
        coefficients[self._rivals[entries], before[places]] = beta[entries]
        return self._by_class[used], before[self._class_starts], coefficients
