"""Where the nodes of a tree go across the page."""

from collections.abc import Sequence

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.kernels.arrays import Vector

GAP = 8.0


def tidy(children: Sequence[range], widths: Sequence[float]) -> Vector:
    """The centres of nodes that are numbered parents first, with the root at zero.

    Reingold and Tilford's layout: subtrees are pushed together until their outlines touch, and a
    parent stands midway over its children. Packing from the left and from the right both keep
    nodes apart, so their mean does too, and it spreads small subtrees evenly between large ones.
    """
    mirrored = [nodes[::-1] for nodes in children]
    return (_packed(children, widths) - _packed(mirrored, widths)) / 2


def _packed(children: Sequence[range], widths: Sequence[float]) -> Vector:
    places = [0.0] * len(widths)
    outlines: dict[int, tuple[list[float], list[float]]] = {}
    for node in reversed(range(len(widths))):
        left: list[float] = []
        right: list[float] = []
        for child in children[node]:
            its_left, its_right = outlines.pop(child)
            overlaps = (a - b + GAP for a, b in zip(right, its_left, strict=False))
            places[child] = at = max(overlaps, default=0.0)
            left += [x + at for x in its_left[len(left) :]]
            right[: len(its_right)] = [x + at for x in its_right]
        middle = 0.0
        if children[node]:
            checkpoint()
            middle = places[children[node][-1]] / 2
            for child in children[node]:
                places[child] -= middle
        half = widths[node] / 2
        outlines[node] = [-half, *(x - middle for x in left)], [half, *(x - middle for x in right)]
    for node, below in enumerate(children):
        for child in below:
            places[child] += places[node]
    return np.array(places)
