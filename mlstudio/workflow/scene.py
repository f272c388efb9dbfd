"""Rows laid out on a plane, and what a model says of each."""

from dataclasses import dataclass

import numpy as np

from mlstudio.data.dataset import Dataset, pieces, sample_rows
from mlstudio.kernels.arrays import Bytes, Ints, Longs, Vector
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow import marks
from mlstudio.workflow.colours import SHADES
from mlstudio.workflow.field import position_in
from mlstudio.workflow.planes import PlaneChoice, plane_for

NO_COLOUR = -1
_ON_THE_MARGIN = 0.01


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
    """NaN for a row that was not judged."""
    colours: Ints
    marks: Bytes
    sizes: Bytes
    complete: bool = True
    """False if only a sample was judged."""
    has_margin: bool = False
    weighted: bool = False


def judge(scene: Scene, model: FittedModel | None, most: int | None = None) -> Verdict:
    data = scene.data
    sizes = np.zeros(len(data), np.uint8)
    if model is None:
        return Verdict(None, scene.colours, scene.marks, sizes)
    predicted = np.full(len(data), np.nan)
    colours = scene.colours.copy() if data.problem == "clustering" else scene.colours
    found, has_margin = scene.marks.copy(), False
    complete = most is None or len(data) <= most
    parts = (
        pieces(len(data), len(data.features), 2**18)
        if complete
        else [sample_rows(len(data), most or 0)]
    )
    for rows in parts:
        X = data.X[rows]
        predicted[rows] = answers = model.predict(X)
        if data.problem == "clustering":
            colours[rows] = answers
        elif data.problem == "classification":
            mark = (answers != data.y[rows]) * marks.WRONG
            if (margins := model.margins(X, data.y[rows])) is not None:
                has_margin = True
                edge = np.where(margins < 1 - _ON_THE_MARGIN, marks.VIOLATOR, marks.SUPPORT)
                mark |= edge * ((margins <= 1 + _ON_THE_MARGIN) & (found[rows] != marks.TEST))
            found[rows] |= mark.astype(np.uint8)
    return Verdict(predicted, colours, found, sizes, complete, has_margin)
