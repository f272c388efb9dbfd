"""Spans from a block of rows to a point or a box, for the methods that compare distances.

A span is a squared Euclidean distance, or a Manhattan distance. Its terms are added in column order
and never fused, so every search, scikit-learn's trees and an ONNX graph get the same bits, and ties
stay ties. Rounding is monotone, so the span to a box is never above that to a point inside it.
The 32 spans of a block stay in four registers. Unused lanes hold NaN and pass no comparison.
"""

from typing import Any

import numpy as np

from mlstudio.kernels.arrays import Cube, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.lanes import DOUBLES, if_less, load, splat, store
from mlstudio.kernels.masks import absolute, at_most, less
from mlstudio.kernels.runtime import inlined

Spans = Any
"""A value for each row of a block, as four vectors."""


@inlined
def spans_at(array: Any, at: int) -> Spans:
    a, b = load(array, at), load(array, at + DOUBLES)
    return a, b, load(array, at + 2 * DOUBLES), load(array, at + 3 * DOUBLES)


@inlined
def all_of(value: float) -> Spans:
    return splat(value), splat(value), splat(value), splat(value)


@inlined
def keep(spans: Spans, out: Out[Vector]) -> None:
    store(out, 0, spans[0])
    store(out, DOUBLES, spans[1])
    store(out, 2 * DOUBLES, spans[2])
    store(out, 3 * DOUBLES, spans[3])


@inlined
def join(a: int, b: int, c: int, d: int) -> int:
    """The masks of four vectors as that of a block."""
    return a | b << DOUBLES | c << 2 * DOUBLES | d << 3 * DOUBLES


@inlined
def within(a: Spans, b: Spans) -> int:
    return join(at_most(a[0], b[0]), at_most(a[1], b[1]), at_most(a[2], b[2]), at_most(a[3], b[3]))


@inlined
def below(a: Spans, b: Spans) -> int:
    return join(less(a[0], b[0]), less(a[1], b[1]), less(a[2], b[2]), less(a[3], b[3]))


@inlined
def _plus(sums: Spans, a: Any, b: Any, c: Any, d: Any, manhattan: bool) -> Spans:
    if manhattan:
        a, b, c, d = absolute(a), absolute(b), absolute(c), absolute(d)
    else:
        a, b, c, d = a * a, b * b, c * c, d * d
    return sums[0] + a, sums[1] + b, sums[2] + c, sums[3] + d


@inlined
def to_point(blocks: Cube, block: int, point: Vector, manhattan: bool) -> Spans:
    """``point`` may be strided, as a lane of another block is."""
    sums, n_columns = all_of(0.0), blocks.shape[1]
    for j in range(n_columns):
        x, value = spans_at(blocks, (block * n_columns + j) * BLOCK), splat(point[np.uint64(j)])
        sums = _plus(sums, x[0] - value, x[1] - value, x[2] - value, x[3] - value, manhattan)
    return sums


@inlined
def _outside(x: Any, low: Any, high: Any) -> Any:
    raised = if_less(x, low, low, x)
    return x - if_less(high, raised, high, raised)


@inlined
def to_box(blocks: Cube, block: int, box: Matrix, manhattan: bool) -> Spans:
    """``box`` holds the lowest and the highest value of each column."""
    sums, n_columns = all_of(0.0), blocks.shape[1]
    for j in range(n_columns):
        x = spans_at(blocks, (block * n_columns + j) * BLOCK)
        low, high = splat(box[0, np.uint64(j)]), splat(box[1, np.uint64(j)])
        a, b = _outside(x[0], low, high), _outside(x[1], low, high)
        sums = _plus(sums, a, b, _outside(x[2], low, high), _outside(x[3], low, high), manhattan)
    return sums


@inlined
def offer(span: float, row: int, spans: Out[Vector], rows: Any) -> None:
    """Put a row into a list of the nearest, if it belongs there. Ties go to the earlier row."""
    at = len(spans) - 1
    if span > spans[at] or (span == spans[at] and row >= rows[at]):
        return
    while at > 0:
        before = np.uint64(at - 1)
        if spans[before] < span or (spans[before] == span and rows[before] < row):
            break
        spans[np.uint64(at)], rows[np.uint64(at)] = spans[before], rows[before]
        at -= 1
    spans[np.uint64(at)], rows[np.uint64(at)] = span, row
