"""What all models share."""

import base64
import zlib
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray

Array = NDArray[Any]


class Model:
    """Takes a matrix of numbers, with a line for each row."""

    def outputs(self, x: Array) -> Array:
        """A column for each class with its probability, or one column with the answer."""
        raise NotImplementedError

    def choices(self, x: Array) -> Array:
        """The position of each row's class. A tie goes to the earlier class."""
        return self.outputs(x).argmax(axis=1)


def in_blocks(work: Callable[[Array], Array], x: Array, cells_per_row: int) -> Array:
    """Work on a few rows at a time, so that memory stays small."""
    step = max(1, 2**20 // max(1, cells_per_row))
    return np.concatenate([work(x[at : at + step]) for at in range(0, max(1, len(x)), step)])


def rounded(shares: Array) -> Array:
    """Drop the last bits, so that the order of adding does not break a tie."""
    return np.rint(shares * 2.0**40) / 2.0**40


def softmax(scores: Array) -> Array:
    odds = np.exp(scores - scores.max(axis=1, keepdims=True))
    return odds / odds.sum(axis=1, keepdims=True)


def spans(x: Array, points: Array, metric: str = "euclidean") -> Array:
    """From each row to each point: the squared Euclidean distance, or the Manhattan distance."""
    total = np.zeros((len(x), len(points)))
    for j in range(x.shape[1]):
        gaps = x[:, j, None] - points[:, j]
        total += np.abs(gaps) if metric == "manhattan" else gaps * gaps
    return total


def unpack(dtype: str, shape: tuple[int, ...], text: str) -> Array:
    """An array that is too long to read is stored compressed."""
    values = np.frombuffer(zlib.decompress(base64.b64decode(text)), dtype).reshape(shape)
    return values.astype(np.int64) if values.dtype.kind == "i" else values
