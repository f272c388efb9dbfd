"""Matrix products in register tiles, for floats and doubles alike, and transposition.

A matrix here is a flat array, an offset and strides. Nothing checks bounds.
"""

from typing import Any

from numba import types
from numba.extending import intrinsic

from mlstudio.kernels.arrays import Vector32
from mlstudio.kernels.lanes import FLOATS, call_llvm, load, multiply_add, splat, store, transposed
from mlstudio.kernels.runtime import inlined


@intrinsic
def element(_: Any, array: Any, offset: Any) -> Any:
    """``array[offset]``, without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start = context.make_array(array)(context, builder, args[0]).data
        return builder.load(builder.gep(start, [args[1]], inbounds=True))

    return array.dtype(array, types.intp), emit


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "fabs", *args)

    return lanes(lanes), emit


@inlined
def _load_four(array: Any, at: int, stride: int) -> Any:
    first, second = load(array, at), load(array, at + stride)
    return first, second, load(array, at + 2 * stride), load(array, at + 3 * stride)


@inlined
def transpose_tile(source: Vector32, at: int, stride: int, into: Any, to: int, step: int) -> None:
    """Sixteen rows of sixteen floats, which stay in registers on the way."""
    upper = _load_four(source, at, stride) + _load_four(source, at + 4 * stride, stride)
    at += 8 * stride
    lower = _load_four(source, at, stride) + _load_four(source, at + 4 * stride, stride)
    columns = transposed(upper + lower)
    for i in range(FLOATS):
        store(into, to + i * step, columns[i])


@inlined
def constant(like: Any, value: float) -> Any:
    """One number in every lane, in the precision of an array."""
    return splat(like.dtype.type(value))


@inlined
def multiply(shape: tuple[int, int, int], left: Any, right: Any, into: Any, adding: bool) -> None:
    """``into = left @ right``, or ``+=``, where ``shape`` is (rows, inner, columns).

    ``left`` is (array, offset, row stride, column stride), so it may be a transpose; the others are
    (array, offset, row stride), with room for whole vectors. Four rows by two vectors of the result
    stay in registers while the inner index passes. Past the last row a tile repeats that row, which
    stores the same sums again, so no matrix needs rows of padding.
    """
    n_rows, n_inner, n_columns = shape
    A, a_at, a_row, a_column = left
    B, b_at, b_row = right
    C, c_at, c_row = into
    width = 64 // C.itemsize
    for side in range(0, n_columns, 2 * width):
        both = side + width < n_columns
        for top in range(0, n_rows, 4):
            last = n_rows - 1
            r1, r2, r3 = min(top + 1, last), min(top + 2, last), min(top + 3, last)
            a0, a1, a2, a3 = top * a_row, r1 * a_row, r2 * a_row, r3 * a_row
            c = c_at + side
            c0, c1, c2, c3 = c + top * c_row, c + r1 * c_row, c + r2 * c_row, c + r3 * c_row
            p = q = r = s = t = u = v = w = constant(C, 0.0)
            if adding:
                p, q, r, s = load(C, c0), load(C, c1), load(C, c2), load(C, c3)
            if adding and both:
                t, u = load(C, c0 + width), load(C, c1 + width)
                v, w = load(C, c2 + width), load(C, c3 + width)
            a, b = a_at, b_at + side
            for _ in range(n_inner):
                x0, x1 = splat(element(A, a + a0)), splat(element(A, a + a1))
                x2, x3 = splat(element(A, a + a2)), splat(element(A, a + a3))
                y = load(B, b)
                p, q = multiply_add(x0, y, p), multiply_add(x1, y, q)
                r, s = multiply_add(x2, y, r), multiply_add(x3, y, s)
                if both:
                    y = load(B, b + width)
                    t, u = multiply_add(x0, y, t), multiply_add(x1, y, u)
                    v, w = multiply_add(x2, y, v), multiply_add(x3, y, w)
                a, b = a + a_column, b + b_row
            _store_four(C, (c0, c1, c2, c3), 0, (p, q, r, s))
            if both:
                _store_four(C, (c0, c1, c2, c3), width, (t, u, v, w))


@inlined
def _store_four(array: Any, places: Any, shift: int, values: Any) -> None:
    store(array, places[0] + shift, values[0])
    store(array, places[1] + shift, values[1])
    store(array, places[2] + shift, values[2])
    store(array, places[3] + shift, values[3])
