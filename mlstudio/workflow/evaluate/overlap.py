"""Finding rows that are scored although training has seen them."""

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset, pieces

_DISTINCT = 0.9
"""With a smaller share of distinct rows, equal rows are to be expected."""
_WORTH_TELLING = 0.01


def _fingerprints(data: Dataset) -> NDArray[np.uint64]:
    """A hash of each row with its target."""
    salts = np.random.default_rng(0).integers(2**63, size=data.X.shape[1] + 1, dtype=np.uint64)
    prints = np.empty(len(data), np.uint64)
    for part in pieces(*data.X.shape):
        cells = np.column_stack([data.X[part], data.y[part]])
        bits = np.where(np.isnan(cells), np.inf, cells + 0.0).view(np.uint64) + salts
        for _ in range(2):
            bits = (bits ^ (bits >> np.uint64(32))) * np.uint64(0x9E3779B97F4A7C15)
        prints[part] = bits.sum(axis=1)
    return prints


def _overlap(rows: Dataset, among: Dataset) -> tuple[int, bool]:
    """How many of the rows occur among the others, and whether they must be copies of them."""
    own, other = np.sort(_fingerprints(rows)), np.sort(_fingerprints(among))
    n_shared = int(np.count_nonzero(other[other.searchsorted(own) % len(other)] == own))
    are_distinct = 1 + np.count_nonzero(np.diff(other)) >= _DISTINCT * len(other)
    return n_shared, bool(np.array_equal(own, other) or (n_shared == len(own) and are_distinct))


def check_test_rows(test: Dataset, training: Dataset) -> list[Message]:
    n_shared, are_copies = _overlap(test, training)
    if are_copies:
        raise InputError(msg("Every row of the test file is a training row, so it tests nothing."))
    if n_shared < _WORTH_TELLING * len(test):
        return []
    template = (
        "{n:# test row is|# test rows are} also among the training rows. If they are the same "
        "cases, the scores are too good."
    )
    return [msg(template, n=n_shared)]


def check_validation_rows(validation: Dataset | None, scored: Dataset) -> None:
    if validation is not None and (
        _overlap(validation, scored)[1] or _overlap(scored, validation)[1]
    ):
        template = "The validation rows guide training, so they cannot also be scored; use others."
        raise InputError(msg(template))
