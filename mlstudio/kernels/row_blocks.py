"""Consecutive rows turned on their side, so that the vector lanes run over rows."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from mlstudio.kernels.arrays import Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.lanes import DOUBLES, load, multiply_add, store
from mlstudio.kernels.runtime import inlined


@intrinsic
def _interleave(_: Any, a: Any, b: Any) -> Any:
    """a0 b0 a1 b1 ..., as two values."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        order = [side + lane for lane in range(DOUBLES) for side in (0, DOUBLES)]
        index = ir.VectorType(ir.IntType(32), DOUBLES)
        halves = [builder.shuffle_vector(*args, index(o)) for o in (order[:8], order[8:])]
        return context.make_tuple(builder, signature.return_type, halves)

    return types.UniTuple(a, 2)(a, a), emit


@intrinsic
def request(_: Any, array: Any, offset: Any) -> Any:
    """Start fetching the memory at a flat offset. An offset past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, word = context.make_array(array)(context, builder, args[0]).data, ir.IntType(32)
        address = builder.bitcast(builder.gep(start, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        prefetch = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(prefetch, [address, word(0), word(2), word(1)])

    return types.none(array, types.intp), emit


@inlined
def turn(X: Matrix, start: int, count: int, centre: Vector, block: Out[Matrix]) -> None:
    """``block[j, i] = X[start + i, j] - centre[j]``, for the first ``count`` rows.

    ``centre`` and ``block`` have room for 8 more columns than X, which get rubbish. Three perfect
    shuffles transpose an 8 x 8 tile in registers, while the next block is on its way from memory.
    """
    width = X.shape[1]
    if (start + BLOCK) * width + DOUBLES > X.size:
        for i in range(count):
            for j in range(width):
                block[j, i] = X[start + i, j] - centre[j]
        return
    ahead = (start + BLOCK) * width
    for i in range(0, BLOCK, DOUBLES):
        for j in range(0, width, DOUBLES):
            at, c = (start + i) * width + j, load(centre, j)
            p, q = _interleave(load(X, at) - c, load(X, at + 4 * width) - c)
            r, s = _interleave(load(X, at + width) - c, load(X, at + 5 * width) - c)
            t, u = _interleave(load(X, at + 2 * width) - c, load(X, at + 6 * width) - c)
            v, w = _interleave(load(X, at + 3 * width) - c, load(X, at + 7 * width) - c)
            for _ in range(2):
                (p, q), (r, s), (t, u), (v, w) = (
                    _interleave(p, t),
                    _interleave(q, u),
                    _interleave(r, v),
                    _interleave(s, w),
                )
            at = j * BLOCK + i
            for column in (p, q, r, s, t, u, v, w):
                store(block, at, column)
                request(X, ahead)
                at, ahead = at + BLOCK, ahead + DOUBLES


@inlined
def add_products(block: Matrix, values: Vector, sums: Out[Matrix]) -> None:
    """Add each column of a block times a value for each row to that column's 8 lanes of sums."""
    a, b, c, d = load(values, 0), load(values, 8), load(values, 16), load(values, 24)
    for j in range(len(sums)):
        at = j * BLOCK
        one = multiply_add(a, load(block, at), load(sums, j * DOUBLES))
        one = multiply_add(c, load(block, at + 16), one)
        other = multiply_add(b, load(block, at + 8), d * load(block, at + 24))
        store(sums, j * DOUBLES, one + other)
