"""Curves of one class against the others, from held-out probabilities."""

from typing import NamedTuple

import numpy as np

from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Bools, Vector
from mlstudio.workflow.evaluate.metrics import Outcome, Undefined, area_under_roc

_BINS = 10


class Curve(NamedTuple):
    x: Vector
    y: Vector
    summary: float
    """The area for ROC, the average precision, or the Brier score for calibration."""


def roc(outcome: Outcome, positive: int) -> Curve:
    """The true positive rate over the false positive rate, as the threshold falls."""
    is_member, scores = _against_the_rest(outcome, positive)
    hits, misses = _counts_above(is_member, scores)
    area = float(area_under_roc(is_member, scores))
    return Curve(np.append(0, misses / misses[-1]), np.append(0, hits / hits[-1]), area)


def precision_recall(outcome: Outcome, positive: int) -> Curve:
    """Precision over recall, as the threshold falls."""
    hits, misses = _counts_above(*_against_the_rest(outcome, positive))
    recall, precision = np.append(0, hits / hits[-1]), np.append(1, hits / (hits + misses))
    return Curve(recall, precision, float((np.diff(recall) * precision[1:]).sum()))


def calibration(outcome: Outcome, positive: int) -> Curve:
    """The share of members over the mean probability, in each tenth of the range that has rows."""
    is_member, scores = _against_the_rest(outcome, positive)
    bins = np.linspace(0, 1, _BINS + 1)[1:-1].searchsorted(scores)
    counts = np.bincount(bins)
    said, found = (
        np.bincount(bins, v)[counts > 0] / counts[counts > 0] for v in (scores, is_member)
    )
    return Curve(said, found, float(np.square(scores - is_member).mean()))


def _against_the_rest(outcome: Outcome, positive: int) -> tuple[Bools, Vector]:
    checkpoint()
    is_member = outcome.truth == positive
    if is_member.all() or not is_member.any():
        raise Undefined(msg("A curve needs held-out rows both of the class and of others."))
    return is_member, outcome.shares()[:, positive]


def _counts_above(is_member: Bools, scores: Vector) -> tuple[Vector, Vector]:
    """The members and the others that reach each distinct score, from the highest down."""
    thresholds = np.unique(scores)[::-1]
    hits, misses = (
        len(part) - np.sort(part).searchsorted(thresholds).astype(float)
        for part in (scores[is_member], scores[~is_member])
    )
    return hits, misses
