"""What a point says besides its colour, and the sprites that say it."""

from functools import lru_cache

import numpy as np
from numpy.typing import NDArray

from mlstudio.kernels.arrays import Bytes, Cube, Matrix, Vector
from mlstudio.kernels.raster import FILL, INK, PAPER, SELECTED

WRONG, SUPPORT, VIOLATOR, TEST = 1, 2, 4, 8
"""The bits of a mark, with ``SELECTED``."""
FADED = SUPPORT | VIOLATOR
"""No row is both, so the pair stands for one outside the spotlight."""
BORDER, OUTLIER = FADED | TEST, FADED | TEST | WRONG
"""Likewise free: a row at the edge of a dense cluster, and one that is not even that."""

SIZES = (1.0, 0.55, 0.75, 1.35, 1.75, 2.2)
"""Multiples of the radius. A row has the first, unless the model gives rows a weight."""

_RADIUS_BY_CROWD = ((60, 5.5), (500, 4.2), (2500, 3.3), (12_000, 2.3), (80_000, 1.4))
_TINY = 1.0
_USUAL_AREA = 600 * 400


def radius_for(n_points: int, area: float) -> float:
    crowd = n_points * _USUAL_AREA / area
    return next((radius for most, radius in _RADIUS_BY_CROWD if crowd <= most), _TINY)


def sizes_for(weights: Vector) -> Bytes:
    """The size whose area comes closest to each weight."""
    order = np.argsort(SIZES).astype(np.uint8)
    areas = np.square(SIZES)[order]
    return order[np.searchsorted(np.sqrt(areas[1:] * areas[:-1]), weights)]


@lru_cache(maxsize=32)
def sprites_for(radius: float, pixel_ratio: float, weighted: bool = False) -> NDArray[np.float32]:
    """Covers of shape (sizes, marks, side, side, paints), for a point of this radius."""
    radii = radius * np.array(SIZES if weighted else SIZES[:1])
    if radius <= _TINY:
        side = round(2 * pixel_ratio)
    else:
        side = 2 * int((radii.max() + (3.5 if radius > 2 else 0.5)) * pixel_ratio) + 1
    offsets = (np.arange(side) - (side - 1) / 2) / pixel_ratio
    x, y = np.meshgrid(offsets, offsets)
    marks = range(2 * SELECTED)
    sprites = [[_sprite(mark, x, y, r, pixel_ratio, radius > 2) for mark in marks] for r in radii]
    return np.array(sprites, np.float32)


def _sprite(mark: int, x: Matrix, y: Matrix, radius: float, sharpness: float, roomy: bool) -> Cube:
    cover = np.zeros((*x.shape, 3))

    def paint(which: int, distance: Matrix, opacity: float = 1) -> None:
        """Lay a paint over all that is within the outline at distance zero."""
        alpha = opacity * np.clip(0.5 - distance * sharpness, 0, 1)
        cover[:] *= 1 - alpha[..., None]
        cover[..., which] += alpha

    centre = np.hypot(x, y)
    if mark == FADED:
        paint(FILL, centre - 0.8 * radius, 0.22)
        return cover
    role = mark & ~SELECTED if mark & BORDER == BORDER else 0
    mark, radius = mark & ~role, radius * (0.7 if role == OUTLIER and roomy else 1)
    if not roomy:
        paint(FILL, centre - radius - 0.2, 0.4 if role == BORDER else 0.9)
        paint(INK, centre - radius - 0.2, 1 if mark & SELECTED else 0.45 if mark & WRONG else 0)
        return cover
    outline = np.maximum(np.abs(x), np.abs(y)) - 0.9 * radius if mark & TEST else centre - radius
    if mark & SELECTED:
        paint(INK, outline - 3.2)
        paint(PAPER, outline - 1.2)
    elif mark & (SUPPORT | VIOLATOR):
        bold = mark & SUPPORT
        paint(INK, np.abs(outline - 2.1) - (0.75 if bold else 0.4), 1 if bold else 0.5)
    paint(PAPER, outline - 0.7, 0.75)
    paint(FILL, outline)
    if role == BORDER:
        paint(PAPER, centre - 0.62 * radius)
    if mark & WRONG:
        cross = np.minimum(np.abs(x - y), np.abs(x + y)) / 2**0.5 - 0.14 * radius
        cross = np.maximum(cross, centre - radius - 2.2)
        paint(PAPER, cross - 0.6, 0.6)
        paint(INK, cross)
    return cover
