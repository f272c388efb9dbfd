"""Comparisons of vector lanes as the bits of an integer, so that loops visit only the hits."""

from typing import Any

from llvmlite import ir
from numba import types
from numba.extending import intrinsic

from mlstudio.kernels.lanes import call_llvm


def _comparison(operator: str, *, nan_passes: bool = False) -> Any:
    @intrinsic
    def compare(_: Any, a: Any, b: Any) -> Any:
        def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
            test = builder.fcmp_unordered if nan_passes else builder.fcmp_ordered
            bits = builder.bitcast(test(operator, *args), ir.IntType(a.width))
            return builder.zext(bits, ir.IntType(64))

        return types.int64(a, a), emit

    return compare


less = _comparison("<")
at_most = _comparison("<=")
differ = _comparison("!=", nan_passes=True)


@intrinsic
def lowest(_: Any, mask: Any) -> Any:
    """The position of the lowest bit that is set. ``mask &= mask - 1`` clears it."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.trunc(builder.cttz(args[0], ir.IntType(1)(0)), ir.IntType(32))

    return types.uint32(types.int64), emit


@intrinsic
def count_bits(_: Any, mask: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.ctpop(args[0])

    return types.int64(types.int64), emit


@intrinsic
def absolute(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "fabs", *args)

    return lanes(lanes), emit
