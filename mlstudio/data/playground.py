"""Generated tables of two columns, for trying out an algorithm."""

from collections.abc import Callable

import numpy as np
import polars as pl
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.data.table import Column, Table

Values = NDArray[np.float64]
Points = tuple[Values, Values, NDArray[np.integer] | None]
"""x, y and the class; with no class, y is the target."""

CLASSES = ("A", "B", "C", "D", "E", "F")
EXTENT = 6.0
"""The shapes lie within about this distance of the origin."""
MOST_POINTS = 1_000_000


def _blobs(n: int, rng: Generator) -> Points:
    group = np.arange(n) % 3
    angle = 2 * np.pi * group / 3 + rng.uniform(0, 2 * np.pi)
    return (
        3.2 * np.cos(angle) + rng.normal(0, 0.6, n),
        3.2 * np.sin(angle) + rng.normal(0, 0.6, n),
        group,
    )


def _moons(n: int, rng: Generator) -> Points:
    group, angle = np.arange(n) % 2, rng.uniform(0, np.pi, n)
    side = 1 - 2 * group
    return side * 3.3 * (np.cos(angle) - 0.5), side * 4.5 * (np.sin(angle) - 0.25), group


def _circles(n: int, rng: Generator) -> Points:
    group, angle = np.arange(n) % 2, rng.uniform(0, 2 * np.pi, n)
    radius = np.where(group, 1.9, 4.5)
    return radius * np.cos(angle), radius * np.sin(angle), group


def _spirals(n: int, rng: Generator) -> Points:
    group, along = np.arange(n) % 2, np.sqrt(rng.uniform(0.01, 1, n))
    angle = 3 * np.pi * along + np.pi * group
    return 5.2 * along * np.cos(angle), 5.2 * along * np.sin(angle), group


def _xor(n: int, rng: Generator) -> Points:
    quadrant = np.arange(n) % 4
    x, y = rng.uniform(0.3, 5, (2, n))
    return x * (1 - 2 * (quadrant & 1)), y * (1 - (quadrant & 2)), (quadrant ^ quadrant >> 1) & 1


def _line(n: int, rng: Generator) -> Points:
    x = rng.uniform(-5, 5, n)
    return x, 0.7 * x + 0.5, None


def _sine(n: int, rng: Generator) -> Points:
    x = rng.uniform(-5, 5, n)
    return x, 3.5 * np.sin(x), None


SHAPES: dict[str, tuple[Callable[[int, Generator], Points], float]] = {
    "blobs": (_blobs, 2.5),
    "moons": (_moons, 2.2),
    "circles": (_circles, 2.0),
    "spirals": (_spirals, 0.8),
    "xor": (_xor, 1.6),
    "line": (_line, 3.0),
    "sine": (_sine, 3.0),
}
"""Each shape, with the standard deviation of its noise at full strength."""


def generate(
    shape: str, size: int = 300, noise: float = 0.25, seed: int = 0, name: str = ""
) -> Table:
    """``noise`` goes from 0 to 1."""
    rng = np.random.default_rng(seed)
    points, spread = SHAPES[shape]
    x, y, group = points(size, rng)
    dx, dy = rng.normal(0, spread * noise, (2, size))
    return _table(name, x if group is None else x + dx, y + dy, group)


def blank(name: str = "") -> Table:
    return _table(name, np.empty(0), np.empty(0), np.empty(0, int))


def _table(name: str, x: Values, y: Values, group: NDArray[np.integer] | None) -> Table:
    xs, ys = pl.Series("x", x.round(4)), pl.Series("y", y.round(4))
    if group is None:
        columns = Column(xs), Column(ys, "target")
        return Table(columns, name, target_guessed=True, chosen_problem="regression")
    classes = CLASSES[: group.max(initial=1) + 1]
    labels = pl.Series("class", classes, pl.Enum(classes)).gather(group)
    return Table((Column(xs), Column(ys), Column(labels, "target")), name)
