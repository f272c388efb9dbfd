"""The loss of a linear model over two of its weights, and the path that training took on it."""

from dataclasses import dataclass

import numpy as np
from numpy.polynomial.chebyshev import chebpts2, chebvander

from mlstudio.algorithms.parts.descent import DESCENTS, Descending, pace_of
from mlstudio.algorithms.parts.least_squares import LeastSquares
from mlstudio.algorithms.parts.linear_loss import LinearLoss
from mlstudio.algorithms.parts.moments import middle_of
from mlstudio.algorithms.parts.quasi_newton import minimise
from mlstudio.core.messages import Message, msg
from mlstudio.core.steps import finish
from mlstudio.data.dataset import Dataset
from mlstudio.kernels.arrays import ByteMatrix, Matrix
from mlstudio.models.base import Model
from mlstudio.models.linear import Linear, LinearFunction

BANDS = 14
_PIXELS = 640
_NODES = 19
_WORK_PER_POINT = 1_500_000
_MOST_CHOICES = 200
_ZOOMS = (1.25, 1.8, 2.7, 4.0)


@dataclass(frozen=True, eq=False)
class Contours:
    centre: Matrix
    """The minimum, which is the middle of the picture."""
    reach: Matrix
    """From there to the edges."""
    bands: ByteMatrix
    """By x, then y: from 0 at the minimum to ``BANDS - 1``, evenly in the root of the height."""


class Landscape:
    """Made once for a run. A weight is known by its place in the flattened planes."""

    def __init__(self, estimator: Descending, encoded: Dataset) -> None:
        descends = estimator.solver in DESCENTS
        is_fixed = descends or not estimator.fit_intercept
        self._origin = estimator.origin_of(encoded) if is_fixed else middle_of(encoded.X)
        loss = estimator.loss_on(encoded, self._origin)
        self._encoded_features, self._target = encoded.features, encoded.target
        self._best = _minimum(loss)
        self.lowest = loss(self._best)[0]
        self.limit, steepest = pace_of(loss, estimator.rows_per_step(len(encoded)))
        self._loss = loss.on_sample(max(100, _WORK_PER_POINT // self._best.size))
        self._contours: dict[tuple[int, int, float], Contours] = {}

        rows = self._loss.X - self._origin
        sizes = np.sqrt(np.append(np.square(rows).mean(axis=0), 1.0))
        self._units = np.tile(np.where(sizes > 0, sizes, 1.0), len(self._best))
        weights = np.abs(self._best) * sizes
        weights[:, -1] *= descends and len(sizes) == 2
        ranked = np.argsort(-weights.ravel(), kind="stable")[:_MOST_CHOICES].tolist()
        # Too large a rate overshoots in the steepest direction, so that should be in view.
        plane, first = divmod(ranked[0], len(sizes))
        others = np.where(np.arange(len(sizes)) == first, -1, np.abs(steepest))
        second = plane * len(sizes) + int(others.argmax()) if descends else ranked[1]
        self.opening_axes = ranked[0], second
        self.choices = sorted({*ranked, second})

    @property
    def is_a_slice(self) -> bool:
        return self._best.size > 2

    def name(self, weight: int) -> Message:
        plane, column = divmod(weight, self._best.shape[1])
        name = msg("intercept")
        if column < len(self._encoded_features):
            name = msg("weight of {input}", input=self._encoded_features[column].name)
        if len(self._best) == 1:
            return name
        label = self._target.classes[self._loss.classes[plane]]
        return msg("{name}, for {label}", name=name, label=label)

    def path(self, models: list[Model], axes: tuple[int, int]) -> Matrix:
        """A row for each model."""
        places = []
        for model in models:
            assert isinstance(model, Linear | LinearFunction)
            bias = model.bias + (model.weights * self._origin).sum(axis=1)
            planes = np.column_stack([model.weights, bias])
            planes = planes if len(planes) == len(self._best) else planes[1] - planes[0]
            places.append(planes.ravel()[list(axes)])
        return np.array(places)

    def contours(self, axes: tuple[int, int], path: Matrix) -> Contours:
        """With the other weights at their best. It takes in the path, unless that runs away."""
        centre, units = self._best.ravel()[list(axes)], self._units[list(axes)]
        radius = float(np.hypot(*((path[0] - centre) * units))) or 1.0
        furthest = np.abs((path - centre) * units).max() / radius
        zoom = next((zoom for zoom in _ZOOMS if zoom >= 1.1 * furthest), _ZOOMS[1])
        if (key := (*axes, zoom)) not in self._contours:
            reach = zoom * radius / units
            self._contours = {key: Contours(centre, reach, self._bands(axes, reach))}
        return self._contours[key]

    def _bands(self, axes: tuple[int, int], reach: Matrix) -> ByteMatrix:
        """The loss is smooth, so a polynomial through a few points gives all the pixels. A sample's
        own slope at the minimum is taken off, which centres its contours on the true one."""
        nodes, tilt = chebpts2(_NODES), self._loss(self._best)[1].ravel()[list(axes)]
        heights = np.empty((_NODES, _NODES))
        for i, j in np.ndindex(heights.shape):
            offset, planes = reach * nodes[[i, j]], self._best.copy()
            np.add.at(planes.reshape(-1), list(axes), offset)
            heights[i, j] = self._loss(planes)[0] - (tilt * offset).sum()
        pixels = chebvander(np.linspace(-1, 1, _PIXELS), _NODES - 1)
        spread = np.linalg.solve(chebvander(nodes, _NODES - 1).T, pixels.T)
        image = np.einsum("ix,iy->xy", spread, np.einsum("ij,jy->iy", heights, spread))
        if np.ptp(image) <= 1e-12 * np.abs(image).max():
            return np.zeros(image.shape, np.uint8)
        levels = BANDS * np.sqrt((image - image.min()) / np.ptp(image))
        return np.minimum(levels, BANDS - 1).astype(np.uint8)


def _minimum(loss: LinearLoss) -> Matrix:
    if len(loss.labels):
        return finish(minimise(loss, 1e-6, 200, lambda planes, rounds: None))[0]
    ridge, pivot = loss.penalty * len(loss.X), None if loss.has_bias else loss.centre
    fit = LeastSquares(loss.X, loss.values, ridge, pivot)
    for _ in fit.rounds():
        pass
    fit.plane[-1] += (fit.plane[:-1] * (loss.centre - fit.centre)).sum()
    return fit.plane[None]
