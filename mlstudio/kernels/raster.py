"""Drawing a model's regions and up to millions of points into an image.

These are serial kernels: the picture has a thread of its own and leaves the team to training.
An image has the shape (height, width, 4), as red, green, blue and one unused byte.
"""

import numpy as np

from mlstudio.kernels.arrays import (
    ByteMatrix,
    Bytes,
    Image,
    IntMatrix,
    Ints,
    Matrix32,
    Out,
    Vector,
    Vector32,
)
from mlstudio.kernels.runtime import inlined, kernel

EMPTY = -1
FILL, INK, PAPER = range(3)
"""The paints whose cover a sprite gives for each pixel."""
SELECTED = 16
"""The bit of a mark that puts a point on top."""


@kernel
def subdivide(
    zone: IntMatrix,
    shade: Matrix32,
    tolerance: float,
    finer_zone: Out[IntMatrix],
    finer_shade: Out[Matrix32],
    doubtful: Out[Ints],
) -> int:
    """Split each cell in four, and list the new cells whose parent differs from a neighbour.

    Only those need the model again, so a sharp boundary costs its length rather than the area.
    """
    height, width = zone.shape
    count = 0
    for y in range(height):
        up, down = max(y - 1, 0), min(y + 1, height - 1)
        for x in range(width):
            left, right = np.uint64(max(x - 1, 0)), np.uint64(min(x + 1, width - 1))
            here, level = zone[y, np.uint64(x)], shade[y, np.uint64(x)]
            differs = False
            for row in (up, y, down):
                for column in (left, np.uint64(x), right):
                    differs |= (zone[row, column] != here) | (
                        abs(shade[row, column] - level) > tolerance
                    )
            for v in (2 * y, 2 * y + 1):
                for u in (2 * x, 2 * x + 1):
                    at = np.uint64(v), np.uint64(u)
                    finer_zone[at], finer_shade[at] = here, level
                    doubtful[np.uint64(count)] = v * 2 * width + u
                    count += differs
    return count


@inlined
def _blend(pixel: Out[Bytes], colour: Bytes, share: int) -> None:
    """``share`` is out of 256."""
    for c in range(3):
        pixel[c] = (pixel[c] * (256 - share) + colour[c] * share) >> 8


@kernel
def paint_field(
    zone: IntMatrix, shade: Matrix32, shift: int, ramps: Image, ink: Bytes, out: Out[Image]
) -> None:
    """Colour each pixel from its cell, which is ``2 ** shift`` pixels wide.

    A zone is twice the label, plus one inside a margin. The label picks a ramp (-1 the last), and
    the shade a place on it. Where labels meet there is a solid line; at a margin, a dashed one.
    """
    height, width = out.shape[:2]
    top = np.float32(ramps.shape[1] - 1)
    for y in range(height):
        zones, shades, pixels = zone[y >> shift], shade[y >> shift], out[y]
        above, below = zone[max(y - 1, 0) >> shift], zone[min(y + 1, height - 1) >> shift]
        for x in range(width):
            at = np.uint64(x >> shift)
            here = zones[at]
            colour = ramps[here >> 1, np.uint32(shades[at] * top)]
            pixel = pixels[np.uint64(x)]
            for c in range(4):
                pixel[c] = colour[c]
            left, right = (
                np.uint64(max(x - 1, 0) >> shift),
                np.uint64(min(x + 1, width - 1) >> shift),
            )
            if (
                (zones[left] ^ here)
                | (zones[right] ^ here)
                | (above[at] ^ here)
                | (below[at] ^ here)
            ):
                borders = margins = 0
                for zones_there in (above, zones, below):
                    for there in (zones_there[left], zones_there[at], zones_there[right]):
                        borders += (there >> 1) != (here >> 1)
                        margins += there != here
                if borders:
                    _blend(pixel, ink, min(borders, 5) * 34)
                elif ((x >> 2) + (y >> 2)) & 1:
                    _blend(pixel, ink, min(margins, 5) * 26)


@inlined
def _rank(row: int, marks: Bytes) -> int:
    """A fixed shuffle, so that in a table sorted by class the last class does not hide the rest."""
    return ((row * 2654435761) & 0xFFFFFFFF) + (int(marks[np.uint64(row)] & SELECTED) << 32)


@kernel
def claim_pixels(
    xs: Vector, ys: Vector, marks: Bytes, frame: Vector, owners: Out[IntMatrix]
) -> int:
    """Give each pixel one of the rows that fall on it, and count the rows in view.

    ``frame`` holds the left and top edges and the pixels per unit. Whatever follows is then bounded
    by the size of the image, however many rows there are.
    """
    height, width = owners.shape
    left, top, across, down = frame[0], frame[1], frame[2], frame[3]
    in_view = 0
    for row in range(len(xs)):
        x, y = (xs[row] - left) * across, (top - ys[row]) * down
        if 0 <= x < width and 0 <= y < height:
            in_view += 1
            at = np.uint32(y), np.uint32(x)
            owner = owners[at]
            wins = (owner == EMPTY) | (_rank(row, marks) > _rank(max(owner, 0), marks))
            owners[at] = row if wins else owner
    return in_view


@kernel
def stamp_points(
    owners: IntMatrix,
    colours: Ints,
    marks: Bytes,
    sizes: Bytes,
    palette: Image,
    sprites: Vector32,
    side: int,
    out: Out[Image],
) -> None:
    """Stamp the sprite of each owner's size and mark, selected rows last.

    ``palette[colour]`` holds the three paints. ``sprites`` is a flat array of covers from 0 to 1,
    of shape (sizes, marks, side, side, paints).
    """
    height, width = owners.shape
    half = (side - 1) // 2
    any_selected = False
    for layer in (0, SELECTED):
        for y in range(height if layer == 0 or any_selected else 0):
            for x in range(width):
                row = owners[y, np.uint64(x)]
                if row == EMPTY:
                    continue
                if marks[row] & SELECTED != layer:
                    any_selected = True
                    continue
                paints = palette[colours[row]]
                sprite = (np.int64(sizes[row]) * 2 * SELECTED + marks[row]) * side * side
                for v in range(max(0, half - y), min(side, height + half - y)):
                    for u in range(max(0, half - x), min(side, width + half - x)):
                        at = 3 * (sprite + v * side + u)
                        _cover(out[y + v - half, x + u - half], paints, sprites[at : at + 3])


@inlined
def _cover(pixel: Out[Bytes], paints: ByteMatrix, cover: Vector32) -> None:
    bare = np.float32(1) - cover[FILL] - cover[INK] - cover[PAPER]
    if bare < 1:
        for c in range(3):
            value = bare * np.float32(pixel[c]) + np.float32(0.5)
            for paint in range(3):
                value += cover[paint] * np.float32(paints[paint, c])
            pixel[c] = np.uint8(np.int32(value))
