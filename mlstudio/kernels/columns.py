"""Column statistics and the encoding of raw rows."""

import numpy as np

from mlstudio.kernels.arrays import Cube, Ints, Matrix, Out, Vector
from mlstudio.kernels.jobs import claims
from mlstudio.kernels.runtime import inlined, parallel
from mlstudio.kernels.team import Job

KNOWN, SUM, SQUARES, LOW, HIGH = range(5)
"""The statistics that :func:`survey` gathers."""


@inlined
def _tally(values: Vector, origin: Vector, into: Out[Matrix]) -> None:
    known, sums, squares, low, high = into[KNOWN], into[SUM], into[SQUARES], into[LOW], into[HIGH]
    for j in range(len(values)):
        value = values[j]
        present = value == value
        offset = value - origin[j] if present else 0.0
        known[j] += 1.0 if present else 0.0
        sums[j] += offset
        squares[j] += offset * offset
        low[j] = value if value < low[j] else low[j]
        high[j] = value if value > high[j] else high[j]


@parallel
def survey(job: Job, cells: Vector, origin: Vector, out: Out[Cube]) -> None:
    """Gather each chunk's statistics in one pass, skipping NaN.

    Sums are taken around an origin near the data, which keeps the digits of values such as time
    stamps. An item is as many whole rows as ``origin`` has room for: with few columns, several
    rows side by side fill the vector lanes.
    """
    width = len(origin)
    for chunk, start, stop in claims(job):
        for item in range(start, stop):
            _tally(cells[item * width : (item + 1) * width], origin, out[chunk])


@parallel
def count_gaps(job: Job, cells: Vector, limit: float, out: Out[Matrix]) -> None:
    """Count each chunk's NaNs, and its values beyond a limit."""
    for chunk, start, stop in claims(job):
        part = cells[start:stop]
        missing = beyond = 0
        for i in range(len(part)):
            missing += np.isnan(part[i])
            beyond += abs(part[i]) > limit
        out[chunk, 0], out[chunk, 1] = missing, beyond


@parallel
def encode(
    job: Job,
    X: Matrix,
    source: Ints,
    level: Ints,
    fill: Vector,
    shift: Vector,
    factor: Vector,
    one_to_one: bool,
    out: Out[Matrix],
) -> None:
    """Fill, then scale or compare with a category, for each output column.

    Where outputs are simply the inputs in order, the loop reads in sequence and is vectorised.
    """
    for _, start, stop in claims(job):
        for i in range(start, stop):
            row, encoded = X[i], out[i]
            if one_to_one:
                for j in range(len(source)):
                    encoded[j] = _scaled(row[j], fill[j], shift[j], factor[j])
            else:
                for j in range(len(source)):
                    value = _scaled(row[np.uint32(source[j])], fill[j], shift[j], factor[j])
                    encoded[j] = value if level[j] < 0 else np.float64(value == level[j])


@inlined
def _scaled(value: float, fill: float, shift: float, factor: float) -> float:
    return ((value if value == value else fill) - shift) * factor
