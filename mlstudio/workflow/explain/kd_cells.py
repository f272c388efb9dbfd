"""The textbook's kd-tree, for showing: a row at every node, and the axes in turn.

The tree that searches run on keeps blocks of rows in its leaves instead, and finds the same rows.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Longs, Matrix, Vector


@dataclass(frozen=True, eq=False)
class Cell:
    """A box, which the row of its node cuts in two across one axis."""

    row: int
    point: Vector
    axis: int
    depth: int
    low: Vector
    high: Vector
    left: "Cell | None"
    right: "Cell | None"

    def preorder(self) -> list["Cell"]:
        sides = (side for side in (self.left, self.right) if side)
        return [self, *(cell for side in sides for cell in side.preorder())]


class Search(NamedTuple):
    rows: list[int]
    """The nearest first."""
    distances: list[float]
    visited: list[Cell]
    """In the order in which their rows were measured. All other cells were skipped."""


def kd_cells(points: Matrix, most_levels: int = 32) -> Cell:
    """Cut at the median, or the upper one of two. The root's box just holds the points."""

    def grow(rows: Longs, depth: int, low: Vector, high: Vector) -> Cell | None:
        if not len(rows) or depth >= most_levels:
            return None
        checkpoint()
        axis, middle = depth % points.shape[1], len(rows) // 2
        rows = rows[points[rows, axis].argsort(kind="stable")]
        point, on_axis = points[rows[middle]], np.arange(len(low)) == axis
        left = grow(rows[:middle], depth + 1, low, np.where(on_axis, point, high))
        right = grow(rows[middle + 1 :], depth + 1, np.where(on_axis, point, low), high)
        return Cell(int(rows[middle]), point, axis, depth, low, high, left, right)

    root = grow(np.arange(len(points)), 0, points.min(axis=0), points.max(axis=0))
    assert root is not None
    return root


def search_cells(root: Cell, query: Vector, k: int = 1, *, manhattan: bool = False) -> Search:
    """Go down to the query's leaf, then back up; enter the far side of a cut only if the ball
    through the k-th nearest row so far reaches across it."""
    best: list[tuple[float, int]] = []
    visited: list[Cell] = []

    def visit(cell: Cell | None) -> None:
        if cell is None:
            return
        offset = query[cell.axis] - cell.point[cell.axis]
        near, far = (cell.left, cell.right) if offset < 0 else (cell.right, cell.left)
        visit(near)
        visited.append(cell)
        distance = float(np.linalg.norm(query - cell.point, 1 if manhattan else 2))
        best[:] = sorted([*best, (distance, cell.row)])[:k]
        if len(best) < k or abs(offset) <= best[-1][0]:
            visit(far)

    visit(root)
    return Search([row for _, row in best], [distance for distance, _ in best], visited)
