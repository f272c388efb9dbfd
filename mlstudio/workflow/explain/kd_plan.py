"""The textbook's kd-tree over two columns of a kNN model's rows, in their original units."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset, sample_rows
from mlstudio.data.encoding import fit_encoding
from mlstudio.data.schema import Feature
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.workflow.explain.kd_cells import Cell, Search, kd_cells, search_cells
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.planes import TARGET

MOST_ROWS = 500
_MARGIN = 0.12


def plane_columns(data: Dataset) -> dict[int, Feature]:
    """The numeric features by position, and a numeric target: a table of two coordinates has had
    its second taken for the target."""
    columns = {j: feature for j, feature in enumerate(data.features) if feature.kind == "numeric"}
    if data.problem == "regression":
        columns[TARGET] = Feature(data.target.name)
    if len(columns) < 2:
        raise InputError(msg("Cells are drawn over two numeric columns, and there are fewer."))
    return columns


class Box(NamedTuple):
    cell: Cell
    number: int
    """Its row, as the user counts it in the table."""
    point: Vector
    corners: Matrix
    """The low one and the high one. An outer cell reaches to the frame of the drawing."""

    @property
    def cut(self) -> Matrix:
        """The two ends of the line through its point."""
        return np.where(np.arange(2) == self.cell.axis, self.point, self.corners)


@dataclass(frozen=True, eq=False)
class Probe:
    query: Vector
    search: Search
    ball: Matrix
    """The outline of all that is as near as the last neighbour."""


class Plan:
    """Missing values are filled, and distances scaled, as the model's settings say."""

    def __init__(self, subject: Subject, pair: tuple[int, int]) -> None:
        data, estimator = subject.data, subject.estimator
        self.pair, self.features = pair, tuple(plane_columns(data)[j] for j in pair)
        plane = Dataset(self._in_plane(data, slice(None)), self.features)
        self._encoding, encoded = fit_encoding(
            plane, native=False, scale=estimator.scale_in_use(), impute=estimator.impute
        )
        rows = sample_rows(len(data), MOST_ROWS)
        self.is_sampled = len(rows) < len(data)
        self.points = self._filled(plane.X[rows])
        numbers = 1 + (rows if data.table_rows is None else data.table_rows[rows])
        low, high = self.points.min(axis=0), self.points.max(axis=0)
        room = _MARGIN * np.where(high > low, high - low, np.maximum(1, np.abs(low)))
        self.boxes: list[Box] = []
        """In preorder."""

        def place(cell: Cell | None, corners: Matrix) -> None:
            if cell is not None:
                box = Box(cell, int(numbers[cell.row]), self.points[cell.row], corners)
                self.boxes.append(box)
                place(cell.left, np.array([corners[0], box.cut[1]]))
                place(cell.right, np.array([box.cut[0], corners[1]]))

        place(kd_cells(encoded.X[rows]), np.array([low - room, high + room]))

    def point_of(self, data: Dataset, row: int) -> Vector:
        return self._filled(self._in_plane(data, slice(row, row + 1)))[0]

    def probe(self, query: Vector, k: int, *, manhattan: bool) -> Probe:
        scaled = self._encoding.scaled(query)
        search = search_cells(self.boxes[0].cell, scaled, k, manhattan=manhattan)
        angles = np.linspace(0, 2 * np.pi, 5 if manhattan else 97)
        outline = search.distances[-1] * np.column_stack([np.cos(angles), np.sin(angles)])
        return Probe(query, search, self._encoding.unscaled(scaled + outline))

    def _in_plane(self, data: Dataset, rows: slice) -> Matrix:
        columns = [data.y[rows] if j == TARGET else data.X[rows, j] for j in self.pair]
        return np.column_stack(columns)

    def _filled(self, points: Matrix) -> Matrix:
        return np.where(np.isnan(points), self._encoding.fill, points)
