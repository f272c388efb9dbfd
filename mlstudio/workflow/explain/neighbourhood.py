"""Where in the picture the training rows lie that decide one prediction."""

from typing import NamedTuple

import numpy as np

from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.base import Model
from mlstudio.workflow.picture import marks
from mlstudio.workflow.picture.painter import Request

_MOST_SHOWN = 200


class Neighbourhood(NamedTuple):
    origin: Vector
    places: Matrix
    """The x and y of each neighbour that has a place in the plane, nearest first."""


def has_neighbours(request: Request) -> bool:
    """A model in the spotlight learned from other rows than the scene's."""
    if request.model is None or (request.spotlight and request.spotlight.model):
        return False
    return type(request.model.learned).deciding_rows is not Model.deciding_rows


def neighbourhood(request: Request, subject: int | tuple[float, float]) -> Neighbourhood | None:
    """Of a row of the scene, by its true values, or of a place in the plane."""
    scene, model = request.scene, request.model
    assert model is not None
    if isinstance(subject, int):
        X = scene.data.X[subject : subject + 1]
        origin = np.array([scene.xs[subject], scene.ys[subject]])
    else:
        origin = np.array(subject)
        X = request.plane.rows(origin[:1], origin[1:])
        if scene.plane.shows_curve:
            origin[1] = model.predict(X)[0]
    deciding = model.learned.deciding_rows(model.encoding.apply(X))
    if deciding is None or np.isnan(origin).any():
        return None
    rows = deciding[0, :_MOST_SHOWN].astype(np.intp)
    if scene.test_rows is not None:
        rows = np.flatnonzero(scene.marks != marks.TEST)[rows]
    places = np.column_stack([scene.xs[rows], scene.ys[rows]])
    return Neighbourhood(origin, places[~np.isnan(places).any(axis=1)])
