"""ID3: a decision tree with a branch for each value."""

from dataclasses import dataclass

from mlstudio.algorithms.base import Classifier
from mlstudio.algorithms.parts.tree_base import ROW_ROUNDING, ClassTreeLearner
from mlstudio.algorithms.parts.tree_growing import CRITERIA
from mlstudio.core.parameters import choice
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.tree_frontier import Growth

_SLIVER = 0.1
"""Less of a row than this is not worth a split. Fractions of rows would be split without end."""


def textbook_growth(criterion: str, least: int) -> Growth:
    """With one row to a leaf, a branch may also hold just a fraction of one, as in Zhou's book."""
    if least == 1:
        return Growth(CRITERIA[criterion], _SLIVER, 1 + ROW_ROUNDING, _SLIVER, multiway=True)
    rows = least - ROW_ROUNDING
    return Growth(CRITERIA[criterion], rows, 2 * rows, _SLIVER, multiway=True)


@dataclass(kw_only=True, eq=False, repr=False)
class ID3Classifier(ClassTreeLearner, Classifier):
    """A tree with a branch for each value of the feature that gains the most information.

    Quinlan's ID3, extended as in Zhou's book: a number is cut in two at a midpoint, and a row with
    a missing value goes down all branches, with fractions of its weight.
    """

    key = "id3"
    title = "ID3"

    criterion: str = choice(
        "entropy",
        {"entropy": "Information gain", "gini": "Gini index"},
        label="Criterion",
        help="The measure by which a node picks its feature.",
    )

    def growth(self, data: Dataset) -> Growth:
        return textbook_growth(self.criterion, int(self.min_samples_leaf))
