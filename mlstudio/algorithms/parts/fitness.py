"""How well kNN does on some of the columns: the E of the genetic search's fitness."""

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.steps import Step, Training
from mlstudio.data.dataset import Dataset, pieces, sample_rows
from mlstudio.data.encoding import fit_encoding
from mlstudio.kernels import leave_one_out
from mlstudio.kernels.arrays import Vector
from mlstudio.kernels.leave_one_out import PACKET, Rows
from mlstudio.kernels.team import split

Masks = NDArray[np.bool_]
"""A row for each individual, with a bit for each original column."""

_WORK_BETWEEN_STEPS = 4e9
_ROWS_FOR_CENTRING = 256


def keys_of(masks: Masks) -> list[bytes]:
    packed = np.packbits(masks, axis=1)
    return packed.view(f"V{packed.shape[1]}").ravel().tolist()


class Judge:
    """Counts the rows that kNN gets wrong, none being its own neighbour. It remembers each mask.

    For numbers it adds up squared errors in units of the variance, so that always answering with
    the mean counts as getting every row wrong.
    """

    def __init__(self, data: Dataset, k: int, scale: str, impute: str) -> None:
        encoding, encoded = fit_encoding(data, native=False, scale=scale, impute=impute)
        X, answers = np.require(encoded.X, requirements="W"), data.y.astype(np.float64)
        if not data.n_classes:
            answers = (answers - answers.mean()) / (answers.std() or 1.0)
        centre = np.median(X[sample_rows(len(X), _ROWS_FOR_CENTRING)], axis=0)
        extent = max(np.abs(X[part] - centre).max() for part in pieces(*X.shape)) or 1.0
        columns = np.zeros((X.shape[1], -(-len(X) // PACKET) * PACKET), np.float32)
        for part in pieces(*X.shape):
            columns[:, : len(X)][:, part] = ((X[part] - centre) / extent).T
        self.rows = Rows(X, columns, encoding.source, answers, data.n_classes, min(k, len(X) - 1))
        self._widths = np.bincount(encoding.source)
        self._known: dict[bytes, float] = {}

    def errors(self, masks: Masks, progress: float = 0) -> Training[Vector]:
        """Long work is cut up by steps that stand still at this progress."""
        keys = keys_of(masks)
        if fresh := {key: i for i, key in enumerate(keys) if key not in self._known}:
            new, new_keys = masks[list(fresh.values())], list(fresh)
            work = len(self.rows.X) ** 2 * float(new.mean(axis=0) @ self._widths + 8)
            for part in pieces(len(new), 1, max(2, int(_WORK_BETWEEN_STEPS / work))):
                self._known.update(zip(new_keys[part], self.count(new[part]).tolist(), strict=True))
                yield Step(progress)
        return np.array([self._known[key] for key in keys])

    def count(self, masks: Masks) -> Vector:
        errors = np.empty(len(masks))
        chunks = split(len(masks), len(self.rows.X) * (len(self.rows.X) + 100), most=256)
        leave_one_out.count_errors(chunks, self.rows, masks.view(np.uint8), errors)
        return errors
