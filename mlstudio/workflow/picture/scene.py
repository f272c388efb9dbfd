"""Rows laid out on a plane, and what a model says of each."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np

from mlstudio.data.dataset import Dataset, pieces, sample_rows
from mlstudio.kernels.arrays import Bools, Bytes, Ints, Longs, Matrix, Vector
from mlstudio.models.base import NOISE
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.picture import marks
from mlstudio.workflow.picture.colours import SHADES, cluster_colours
from mlstudio.workflow.picture.field import position_in
from mlstudio.workflow.picture.planes import PlaneChoice, plane_for

NO_COLOUR = -1
_ON_THE_MARGIN = 0.01
_sample_rows = lru_cache(maxsize=2)(sample_rows)


class Scene:
    """It never changes once it is built, so any thread may read it."""

    def __init__(self, data: Dataset, choice: PlaneChoice, test_rows: Longs | None = None) -> None:
        self.data, self.choice, self.test_rows = data, choice, test_rows
        self.plane = plane_for(data, choice)
        self.xs, self.ys = self.plane.locate_data(data)
        placed = ~(np.isnan(self.xs) | np.isnan(self.ys))
        self.n_unplaced = len(data) - np.count_nonzero(placed)
        self.bounds = _bounds(self.xs), _bounds(self.ys)
        self.value_range = _bounds(data.y) if data.problem == "regression" else (0.0, 1.0)
        self.marks = np.zeros(len(data), np.uint8)
        if test_rows is not None:
            self.marks[test_rows] = marks.TEST
        self.colours: Ints = np.full(len(data), NO_COLOUR, np.int32)
        if data.problem == "classification":
            self.colours = data.y
        elif data.problem == "regression":
            self.colours[:] = position_in(data.y, self.value_range) * (SHADES - 1)

    def sample(self, most: int | None) -> Longs:
        return _sample_rows(len(self.data), most or len(self.data))

    def table_rows(self, rows: Longs) -> Longs:
        return rows if self.data.table_rows is None else self.data.table_rows[rows]

    def rows_within(self, left: float, right: float, bottom: float, top: float) -> Longs:
        inside = (self.xs >= left) & (self.xs <= right) & (self.ys >= bottom) & (self.ys <= top)
        return np.flatnonzero(inside)


def _bounds(values: Vector) -> tuple[float, float]:
    low = np.fmin.reduce(values, initial=np.inf)
    return (float(low), float(np.fmax.reduce(values))) if low < np.inf else (0.0, 1.0)


@dataclass(frozen=True, eq=False)
class Verdict:
    """A model's judgement of the rows, each from its true values and not its place in the plot."""

    predicted: Vector | None
    """None unless every row was judged."""
    colours: Ints
    marks: Bytes
    sizes: Bytes
    complete: bool = True
    """False if only a sample was judged."""
    has_margin: bool = False
    weighted: bool = False
    has_cores: bool = False


@dataclass(frozen=True, eq=False)
class Spotlight:
    """What an Explain page points at. All else in the picture fades."""

    rows: Longs | None = None
    """Positions among the training rows. By default, the rows in the region."""
    region: Callable[[Matrix], Bools] | None = None
    """Which raw rows lie inside. It runs on the drawing thread."""
    model: FittedModel | None = None
    """A model to draw in place of the run's, such as one member of an ensemble."""
    weights: Vector | None = None
    """For each training row, with 1 as the usual; shown by the size of its point."""
    through: Vector | None = None
    """A raw row at which to hold the other features, so that the plane cuts the region."""


def judge(
    scene: Scene, model: FittedModel | None, most: int | None = None, light: Spotlight | None = None
) -> Verdict:
    """Of all rows, or of a sample of at most so many."""
    data = scene.data
    found, sizes = scene.marks.copy(), np.zeros(len(data), np.uint8)
    verdict = Verdict(None, scene.colours, found, sizes)
    own = None if model is None else model.learned.own_clusters()
    if model is not None and own is not None and len(own) == len(data):
        cores = model.learned.core_rows()
        if cores is not None:
            found[~cores] = np.where(own[~cores] == NOISE, marks.OUTLIER, marks.BORDER)
        colours = cluster_colours(own)
        verdict = Verdict(own.astype(float), colours, found, sizes, has_cores=cores is not None)
    elif model is not None:
        complete = most is None or len(data) <= most
        colours = scene.colours.copy() if data.problem == "clustering" else scene.colours
        verdict = Verdict(
            np.empty(len(data)) if complete else None, colours, found, sizes, complete
        )
        for rows in (
            pieces(len(data), len(data.features), 2**18) if complete else [scene.sample(most)]
        ):
            verdict = _judge_rows(scene, model, rows, verdict)
        if light is None and not model.finished:
            subset = model.learned.latest_subset()
            light = None if subset is None else Spotlight(subset.astype(np.int64))
    return verdict if light is None else _lit(scene, verdict, light)


def _judge_rows(scene: Scene, model: FittedModel, rows: slice | Longs, verdict: Verdict) -> Verdict:
    X, problem = scene.data.X[rows], scene.data.problem
    answers = model.predict(X)
    if verdict.predicted is not None:
        verdict.predicted[rows] = answers
    if problem == "clustering":
        verdict.colours[rows] = cluster_colours(answers)
    if problem != "classification":
        return verdict
    truth, trained_on = scene.data.y[rows], scene.marks[rows] != marks.TEST
    mark = (answers != truth) * marks.WRONG
    if (margins := model.margins(X, truth)) is not None:
        edge = np.where(margins < 1 - _ON_THE_MARGIN, marks.VIOLATOR, marks.SUPPORT)
        mark |= edge * ((margins <= 1 + _ON_THE_MARGIN) & trained_on)
    if (weights := model.row_weights(X, truth)) is not None:
        verdict.sizes[rows] = marks.sizes_for(weights) * trained_on
    verdict.marks[rows] |= mark.astype(np.uint8)
    return replace(verdict, has_margin=margins is not None, weighted=weights is not None)


def _lit(scene: Scene, verdict: Verdict, light: Spotlight) -> Verdict:
    training = np.flatnonzero(scene.marks != marks.TEST)
    if light.weights is not None:
        verdict.sizes[training] = marks.sizes_for(light.weights)
    bright = np.full(len(scene.data), light.rows is None)
    if light.rows is not None:
        bright[training[light.rows]] = True
    elif light.region is not None:
        for rows in pieces(len(scene.data), len(scene.data.features), 2**18):
            bright[rows] = light.region(scene.data.X[rows])
    verdict.marks[~bright] = marks.FADED
    return replace(verdict, weighted=verdict.weighted or light.weights is not None)
