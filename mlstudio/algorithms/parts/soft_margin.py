"""What the two support vector machines share: the price of a violation."""

from dataclasses import dataclass
from typing import Any

from mlstudio.algorithms.parts.class_weights import HEAVIEST, LIGHTEST, class_weighting
from mlstudio.algorithms.parts.scored_base import ScoredClassifier
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import number


def penalty() -> Any:
    """Declares ``C``."""
    return number(
        1.0,
        low=LIGHTEST,
        high=HEAVIEST,
        tune=(0.01, 1000),
        log=True,
        label="Penalty (C)",
        help="The price of a row inside the margin. More gives a narrower margin and a closer fit.",
    )


@dataclass(kw_only=True, eq=False, repr=False)
class SoftMargin(ScoredClassifier):
    family = "Support vector machines"

    class_weight: Any = class_weighting()

    def _unconverged(self) -> Message:
        if getattr(self, "scale", None) == "none":
            return msg("The SVM stopped before it converged; scale the features or lower C.")
        return msg("The SVM stopped before it converged; lower C or raise max_iter.")
