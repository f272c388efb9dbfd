"""Training rows with every feature sorted once, for all the trees that are grown on them."""

from functools import cached_property

import numpy as np

from mlstudio.core.memory import require_memory
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset
from mlstudio.kernels import tree_orders
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.kernels.team import parallel_map
from mlstudio.kernels.tree_frontier import Orders

_CELLS_AT_ONCE = 2**16


class SortedRows:
    def __init__(self, data: Dataset, *, by_target_too: bool = False) -> None:
        n_rows, n_columns = data.X.shape
        purpose = msg("Growing a tree on {n:,} rows", n=n_rows)
        require_memory(n_rows * (12 * n_columns + 100), purpose, msg("use fewer rows or columns"))
        self.data = data
        self.targets = data.y.astype(float)
        self.n_values = np.array([len(feature.levels) for feature in data.features], np.int32)
        """How many categories each feature has; none if it is numeric."""
        self.most_values = int(self.n_values.max())
        self.numeric = np.flatnonzero(self.n_values == 0)
        self.categorical = np.flatnonzero(self.n_values)
        self.orders = np.empty((n_columns + by_target_too, n_rows), np.uint32)
        _sort_columns(data.X, self.orders[:n_columns])
        if by_target_too:
            _sort_columns(self.targets[:, None], self.orders[n_columns:])
        self.has_gaps = np.isnan(data.X[self.orders[:n_columns, -1] >> 1, np.arange(n_columns)])

    @cached_property
    def logs(self) -> Vector:
        """n log n, in bits."""
        counts = np.arange(len(self.targets) + 1.0)
        return counts * np.log2(np.maximum(counts, 1))


def _sort_columns(X: Matrix, orders: Orders) -> None:
    row_bits, at_once = len(X).bit_length(), max(1, _CELLS_AT_ONCE // len(X))

    def sort_some(first: int) -> None:
        own = orders[first : first + at_once]
        exact, keys = np.empty((2, *own.shape), np.uint64)
        tree_orders.pack(X, first, row_bits, exact, keys)
        keys.sort(axis=1)
        for j, order in enumerate(own):
            if not tree_orders.unpack(keys, exact, j, row_bits, order):
                keys[j] = np.argsort(exact[j])
                tree_orders.unpack(keys, exact, j, row_bits, order)

    parallel_map(sort_some, range(0, len(orders), at_once))
