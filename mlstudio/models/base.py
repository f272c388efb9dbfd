"""The contract of a model type.

A model is a frozen dataclass of arrays, numbers and other models, so the model file stores any
type without code of its own. It takes encoded rows; :class:`~mlstudio.models.fitted.FittedModel`
adds the encoding.
"""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from mlstudio.data.encoding import Encoding
from mlstudio.data.schema import Feature, Target
from mlstudio.kernels.arrays import Bools, IntMatrix, Ints, Matrix, Vector

NOISE = -1
"""The label of a row that is in no cluster."""

MODEL_TYPES: dict[str, type["Model"]] = {}
"""Every model type, by the name under which files store it."""


def unstored(default: Callable[[], Any]) -> Any:
    """A field about the training rows, which the model file leaves out."""
    return field(default_factory=default, metadata={"stored": False})


@dataclass(frozen=True, eq=False)
class Model:
    stored_as: ClassVar[str]
    """The type's name in files. It and the names of the fields are part of the file format."""
    holds_training_rows: ClassVar[bool] = False

    def __init_subclass__(cls) -> None:
        if "stored_as" in vars(cls):
            MODEL_TYPES[cls.stored_as] = cls

    def predict(self, X: Matrix) -> NDArray[Any]:
        """Class positions or cluster numbers (int32), or values (float64)."""
        return self.probabilities(X).argmax(axis=1).astype(np.int32)

    def predict_raw(self, X: Matrix, encoding: Encoding) -> NDArray[Any] | None:
        """What ``predict`` gives for the encoded rows, where there is a way to skip making them."""
        return None

    def probabilities(self, X: Matrix) -> Matrix:
        """A column for each class. The first largest in a row is the class that is predicted."""
        raise NotImplementedError

    def is_sound(self, inputs: tuple[Feature, ...], target: Target) -> bool:
        """Whether all shapes and indices are in range. Kernels check no bounds, so a loaded model
        is asked this before it is used. Dtypes and ranks have been checked already."""
        raise NotImplementedError

    def summary(self) -> Mapping[str, float]:
        """A few figures on the model's size, by lower-case English name, such as "leaves"."""
        return {}

    def landmarks(self) -> Matrix | None:
        """Points in the space of the inputs for the plot to mark, such as centres."""
        return None

    def own_clusters(self) -> Ints | None:
        """The cluster of each training row, where the method gave it one by another rule than
        ``predict``, or knows it without a search."""
        return None

    def core_rows(self) -> Bools | None:
        """For a method that tells a cluster's core from its border: which rows are core rows."""
        return None

    def merged_groups(self) -> Matrix | None:
        """For a method that merges groups: the merges so far, in SciPy's layout."""
        return None

    def deciding_rows(self, X: Matrix) -> IntMatrix | None:
        """For a method that asks training rows: which of them it asks about each of these rows."""
        return None

    def landmark_classes(self) -> Ints | None:
        """The class that each landmark stands for. Without any, each is a group of its own."""
        return None

    def margins(self, X: Matrix, labels: Ints) -> Vector | None:
        """For a model with a margin: by how much each row is on the side of its label, against the
        closest other class. It is 0 on the boundary and 1 on the edge of the margin."""
        return None

    def row_weights(self, X: Matrix, labels: Ints) -> Vector | None:
        """For a method that reweights its rows: what each would weigh in the next round, where
        the training rows weigh 1 on average."""
        return None

    def latest_subset(self) -> Ints | None:
        """For a method that trains on one subset after another: the training rows of the last."""
        return None
