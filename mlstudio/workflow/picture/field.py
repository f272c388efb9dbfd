"""A model's answers over a plane, worked out coarse first."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np

from mlstudio.data.dataset import pieces
from mlstudio.kernels import raster
from mlstudio.kernels.arrays import Bools, IntMatrix, Ints, Matrix, Matrix32, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture.colours import cluster_colours
from mlstudio.workflow.picture.planes import Plane
from mlstudio.workflow.picture.viewport import Viewport

_COARSEST = 4
"""The first cells are 2 ** 4 pixels wide."""
_ALL_CELLS_DOWN_TO = 3
_VISIBLE_STEP = {"classification": 0.04, "regression": 0.02, "clustering": 1.0}


@dataclass(frozen=True, eq=False)
class Field:
    zone: IntMatrix
    """Twice the label, plus one inside a margin."""
    shade: Matrix32
    """From 0 to 1: how sure the label is, or where a predicted number lies in its range."""
    shift: int
    """A cell is 2 ** shift pixels wide."""


def fields(
    model: FittedModel,
    plane: Plane,
    view: Viewport,
    value_range: tuple[float, float],
    region: Callable[[Matrix], Bools] | None = None,
) -> Iterator[Field]:
    """Each field has cells half as wide as the one before, down to single pixels.

    Outside the region, if there is one, the label is -1.
    """
    shape = -(-view.height >> _COARSEST), -(-view.width >> _COARSEST)
    zone, shade = np.empty(shape, np.int32), np.empty(shape, np.float32)
    for shift in range(_COARSEST, -1, -1):
        cells = np.empty(0, np.int32)
        if shift < _COARSEST:
            coarse, shape = (zone, shade), (2 * shape[0], 2 * shape[1])
            zone, shade = np.empty(shape, np.int32), np.empty(shape, np.float32)
            cells = np.empty(zone.size + 1, np.int32)
            step = _VISIBLE_STEP[model.target.problem]
            cells = cells[: raster.subdivide(*coarse, step, zone, shade, cells)]
        if shift >= _ALL_CELLS_DOWN_TO:
            cells = np.arange(zone.size, dtype=np.int32)
        for part in pieces(len(cells), len(model.features) + len(model.target.classes), 2**18):
            rows, columns = np.divmod(cells[part], shape[1])
            places = view.to_plane((columns + 0.5) * 2**shift, (rows + 0.5) * 2**shift)
            X = plane.rows(*places)
            zones, shades = _answers(model, X, value_range)
            zone.reshape(-1)[cells[part]] = (
                zones if region is None else np.where(region(X), zones, -2)
            )
            shade.reshape(-1)[cells[part]] = shades
        yield Field(zone, shade, shift)


def position_in(values: Vector, value_range: tuple[float, float]) -> Vector:
    low, high = value_range
    return np.clip(np.nan_to_num((values - low) / ((high - low) or 1)), 0, 1)


def _answers(
    model: FittedModel, X: Matrix, value_range: tuple[float, float]
) -> tuple[Ints, Vector]:
    if model.target.problem == "regression":
        return np.zeros(len(X), np.int32), position_in(model.predict(X), value_range)
    if model.target.problem == "clustering":
        return 2 * cluster_colours(model.predict(X)), np.full(len(X), 0.7)
    shares = model.probabilities(X)
    labels = shares.argmax(axis=1).astype(np.int32)
    certainty = position_in(shares[np.arange(len(X)), labels], (1 / shares.shape[1], 1))
    margins = model.margins(X, labels)
    return 2 * labels + (0 if margins is None else margins < 1), certainty
