"""The part of a plane that is on screen."""

from dataclasses import dataclass

import numpy as np

from mlstudio.kernels.arrays import Vector


@dataclass(frozen=True)
class Viewport:
    left: float
    right: float
    bottom: float
    top: float
    width: int
    """In device pixels, as is the height."""
    height: int
    pixel_ratio: float = 1

    @property
    def frame(self) -> Vector:
        """The left and top edges, and the pixels per unit across and down."""
        across, down = self.width / (self.right - self.left), self.height / (self.top - self.bottom)
        return np.array([self.left, self.top, across, down])

    def to_plane(self, columns: Vector, rows: Vector) -> tuple[Vector, Vector]:
        left, top, across, down = self.frame
        return left + columns / across, top - rows / down

    def to_pixel(self, x: float, y: float) -> tuple[int, int]:
        left, top, across, down = self.frame
        return int((x - left) * across), int((top - y) * down)
