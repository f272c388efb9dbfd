"""A vectorised power of two. A call to ``np.exp`` would keep its whole loop scalar."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from mlstudio.kernels.lanes import call_llvm

_SERIES = [math.log(2) ** n / math.factorial(n) for n in range(12)]
_ROUNDER = 1.5 * 2**52
"""Adding this rounds a double to a whole number, which lands in the lowest bits of the sum."""
_SMALLEST_POWER = -900.0
"""Below this the result is 0, so that its products stay clear of the slow subnormal numbers."""
_MANTISSA_BITS = 52


@intrinsic
def power_of_two(_: Any, lanes: Any) -> Any:
    """``2 ** x`` in each lane of doubles, for x up to 0, good to 14 digits.

    x is a whole number plus a rest of at most a half. Taylor's series gives 2 to the rest, and the
    whole number is added to the exponent bits of that.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = args[0]
        integers = ir.VectorType(ir.IntType(64), lanes.width)

        def constant(value: float) -> Any:
            return x.type([value] * lanes.width)

        rounded = builder.fadd(x, constant(_ROUNDER))
        rest = builder.fsub(x, builder.fsub(rounded, constant(_ROUNDER)))
        series = constant(_SERIES[-1])
        for term in reversed(_SERIES[:-1]):
            series = call_llvm(builder, "fmuladd", series, rest, constant(term))
        shift = integers([_MANTISSA_BITS] * lanes.width)
        exponent = builder.shl(builder.bitcast(rounded, integers), shift)
        result = builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), x.type)
        in_range = builder.fcmp_ordered(">", x, constant(_SMALLEST_POWER))
        return builder.select(in_range, result, constant(0.0))

    return lanes(lanes), emit
