"""The colours of classes, clusters and numbers. They stay apart for colour-blind people."""

import colorsys
from dataclasses import dataclass
from functools import lru_cache

import numpy as np

from mlstudio.kernels.arrays import ByteMatrix, Image, Ints

Colour = tuple[int, int, int]

# Okabe and Ito's palette, then four of Paul Tol's muted colours.
_DISTINCT = (
    *("0072B2", "E69F00", "009E73", "CC79A7", "56B4E9", "D55E00"),
    *("C9BC1F", "8A6FDF", "882255", "999933", "44AA99", "8C8C8C"),
)
_LOW_TO_HIGH = ("3B2A8C", "2F6DB0", "1FA3A0", "7CC95B", "F2D13A")
SHADES = 128
MOST_COLOURS = 240
"""Further clusters use the same colours again."""


def _parse(code: str) -> Colour:
    red, green, blue = bytes.fromhex(code)
    return red, green, blue


def class_colour(index: int) -> Colour:
    if index < len(_DISTINCT):
        return _parse(_DISTINCT[index])
    red, green, blue = colorsys.hls_to_rgb(index * 0.381966 % 1, 0.38 + 0.12 * (index % 3), 0.6)
    return int(255 * red), int(255 * green), int(255 * blue)


def cluster_colours(labels: Ints) -> Ints:
    """Places in the palette. Noise keeps -1, the colour of a row with no group."""
    return np.where(labels < MOST_COLOURS, labels, labels % MOST_COLOURS)


def number_colours() -> ByteMatrix:
    """From low to high, rising in lightness."""
    stops = np.array([_parse(code) for code in _LOW_TO_HIGH])
    places = np.linspace(0, len(stops) - 1, SHADES)
    channels = [np.interp(places, np.arange(len(stops)), channel) for channel in stops.T]
    return np.column_stack(channels).astype(np.uint8)


@dataclass(frozen=True)
class Paints:
    """A theme's background and foreground."""

    paper: Colour
    ink: Colour

    @property
    def grey(self) -> Colour:
        """For a row with no group."""
        red, green, blue = ((3 * a + 2 * b) // 5 for a, b in zip(self.paper, self.ink, strict=True))
        return red, green, blue


def _colours(n_groups: int) -> ByteMatrix:
    groups = [class_colour(index) for index in range(n_groups)]
    return np.array(groups, np.uint8) if groups else number_colours()


@lru_cache(maxsize=8)
def point_palette(n_groups: int, paints: Paints) -> Image:
    """Fill, ink and paper for each group (or shade, with no groups), then for a row with none."""
    fills = [*_colours(n_groups), paints.grey]
    return np.array([(fill, paints.ink, paints.paper) for fill in fills], np.uint8)


@lru_cache(maxsize=8)
def field_ramps(n_groups: int, paints: Paints) -> Image:
    """For each group its tints from unsure to sure (with no groups, low to high); then blank."""
    colours, paper = _colours(n_groups).astype(float), np.array(paints.paper)
    if n_groups:
        tints = paper + (colours[:, None] - paper) * np.linspace(0.06, 0.25, SHADES)[:, None]
    else:
        tints = paper + (colours[None] - paper) * 0.55
    tints = np.concatenate([tints, np.broadcast_to(paper, (1, SHADES, 3))])
    return np.pad(tints.round().astype(np.uint8), [(0, 0), (0, 0), (0, 1)], constant_values=255)
