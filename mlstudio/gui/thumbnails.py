"""The dots on the tiles of the start page."""

import numpy as np

from mlstudio.data.gallery import Sample
from mlstudio.gui.state.sources import Shape
from mlstudio.workflow.picture.colours import SHADES, class_colour, number_colours

Dot = tuple[float, float, tuple[int, int, int]]
"""x and y from 0 to 1, and a colour."""

_MOST_DOTS = 220


def dots_of(source: Sample | Shape) -> list[Dot]:
    table, rng = source.load(), np.random.default_rng(0)
    rows = rng.permutation(len(table))[:_MOST_DOTS]
    if not len(rows):
        return []

    def spread(name: str) -> np.ndarray:
        column = table.column(name)
        values = column.numbers()[rows] + (
            rng.uniform(-0.3, 0.3, len(rows)) if column.levels else 0
        )
        return (values - np.nanmin(values)) / (np.nanmax(values) - np.nanmin(values))

    xs, ys = map(spread, source.preview if isinstance(source, Sample) else ("x", "y"))
    if table.target is None:
        colours = [(127, 138, 156)] * len(rows)
    elif table.problem == "regression":
        colours = number_colours()[(spread(table.target.name) * (SHADES - 1)).astype(int)].tolist()
    else:
        colours = [class_colour(int(code)) for code in table.target.numbers()[rows]]
    return [(x, y, c) for x, y, c in zip(xs, ys, colours, strict=True) if not np.isnan(x + y)]
