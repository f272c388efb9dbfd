"""Matrix products and transposition in register tiles, for floats and doubles alike.

A matrix here is a flat array, an offset and strides. Nothing checks bounds.
"""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mlstudio.kernels.lanes import Lanes, call_llvm, load, multiply_add, splat, store
from mlstudio.kernels.runtime import inlined


def _element(context: Any, builder: Any, array: Any, value: Any, offset: Any) -> Any:
    start = context.make_array(array)(context, builder, value).data
    return builder.gep(start, [offset], inbounds=True)


@intrinsic
def element(_: Any, array: Any, offset: Any) -> Any:
    """``array[offset]``, without the test for a negative index."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_element(context, builder, array, *args))

    return array.dtype(array, types.intp), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to bring an element into the cache, for rows that are visited in random order."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        address = builder.bitcast(_element(context, builder, array, *args), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, *[cgutils.int32_t] * 3])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_close, data = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [address, read, keep_close, data])

    return types.none(array, types.intp), emit


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "sqrt", *args)

    return lanes(lanes), emit


@intrinsic
def magnitude(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "fabs", *args)

    return lanes(lanes), emit


@intrinsic
def transpose_tile(
    _: Any, source: Any, at: Any, stride: Any, into: Any, into_at: Any, into_stride: Any
) -> Any:
    """Transpose a square that is one vector wide.

    Interleaving row i with row i + width / 2 rotates the bits of each element's place by one, and
    rotating by half of them swaps row and column.
    """
    lanes = Lanes(source.dtype)
    width, half = lanes.width, lanes.width // 2

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        def rows(array: Any, value: Any, first: Any, step: Any) -> list[Any]:
            vector = context.get_value_type(lanes).as_pointer()
            starts = (builder.add(first, builder.mul(step, step.type(i))) for i in range(width))
            places = (_element(context, builder, array, value, start) for start in starts)
            return [builder.bitcast(place, vector) for place in places]

        mask = ir.VectorType(ir.IntType(32), width)
        masks = [
            mask([start + i // 2 + i % 2 * width for i in range(width)]) for start in (0, half)
        ]
        tile = [builder.load(row, align=4) for row in rows(source, *args[:3])]
        for _ in range(half.bit_length()):
            pairs = zip(tile[:half], tile[half:], strict=True)
            tile = [builder.shuffle_vector(a, b, m) for a, b in pairs for m in masks]
        for value, row in zip(tile, rows(into, *args[3:]), strict=True):
            builder.store(value, row, align=4)

    offset = types.intp
    return types.none(source, offset, offset, into, offset, offset), emit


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
