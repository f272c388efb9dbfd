"""A model together with its preprocessing: the thing that is shown, saved and exported."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import pieces
from mlstudio.data.encoding import Encoding
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import Ints, Matrix, Vector
from mlstudio.models.base import Model

_CELLS_AT_ONCE = 2**21


@dataclass(frozen=True, eq=False)
class FittedModel:
    """Takes raw rows, with a column for each of ``features``."""

    encoding: Encoding
    target: Target
    learned: Model
    finished: bool = True
    """False for a snapshot from before the end of training."""

    @property
    def features(self) -> tuple[Feature, ...]:
        return self.encoding.features

    def predict(self, X: Matrix) -> NDArray[Any]:
        if (answers := self.learned.predict_raw(X, self.encoding)) is not None:
            return answers
        return self._in_pieces(X, lambda inputs, _: self.learned.predict(inputs))

    def probabilities(self, X: Matrix) -> Matrix:
        return self._in_pieces(X, lambda inputs, _: self.learned.probabilities(inputs))

    def margins(self, X: Matrix, labels: Ints) -> Vector | None:
        if type(self.learned).margins is Model.margins:
            return None
        return self._in_pieces(X, lambda inputs, part: self.learned.margins(inputs, labels[part]))

    def row_weights(self, X: Matrix, labels: Ints) -> Vector | None:
        if type(self.learned).row_weights is Model.row_weights:
            return None
        return self._in_pieces(X, lambda rows, part: self.learned.row_weights(rows, labels[part]))

    def landmarks(self) -> Matrix | None:
        points = self.learned.landmarks()
        return None if points is None else self.encoding.decode(points)

    def labels(self, predicted: NDArray[Any]) -> NDArray[Any]:
        """Predictions as the user knows them: class positions become the classes."""
        return np.array(self.target.classes)[predicted] if self.target.classes else predicted

    def cautions(self) -> list[Message]:
        """What someone should know before passing this model on."""
        cautions = [] if self.finished else [msg("The model is unfinished.")]
        if self.learned.holds_training_rows:
            cautions.append(msg("The model contains some of the training rows."))
        return cautions

    def is_sound(self) -> bool:
        if bool(self.target.classes) != (self.target.problem == "classification"):
            return False
        return self.encoding.is_sound() and self.learned.is_sound(self.encoding.inputs, self.target)

    def _in_pieces(self, X: Matrix, apply: Callable[[Matrix, slice], Any]) -> NDArray[Any]:
        """Encoded rows can be far wider than raw ones, so only some exist at a time."""
        parts = pieces(max(1, len(X)), len(self.encoding.source), _CELLS_AT_ONCE)
        results = [apply(self.encoding.apply(X[part]), part) for part in parts]
        return results[0] if len(results) == 1 else np.concatenate(results)
