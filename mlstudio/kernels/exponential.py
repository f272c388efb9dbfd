"""A vectorised power of two. A call to ``np.exp`` would keep its whole loop scalar."""

import math
from typing import Any

from llvmlite import ir
from numba.extending import intrinsic

from mlstudio.kernels.lanes import call_llvm

_SERIES = [math.log(2) ** n / math.factorial(n) for n in range(12)]
_PRECISIONS = {64: (52, 12, -900.0), 32: (23, 7, -40.0)}
"""By bits: those of the mantissa, the terms of the series, and the smallest power. Below that the
result is 0, so that its products stay clear of the slow subnormal numbers."""


@intrinsic
def power_of_two(_: Any, lanes: Any) -> Any:
    """``2 ** x`` in each lane, for x up to 0, good to 14 digits in doubles and 6 in floats.

    x is a whole number plus a rest of at most a half. Taylor's series gives 2 to the rest, and the
    whole number is added to the exponent bits of that.
    """
    mantissa_bits, n_terms, smallest_power = _PRECISIONS[lanes.element.bitwidth]
    # Adding this rounds to a whole number, which lands in the lowest bits of the sum.
    rounder = 1.5 * 2**mantissa_bits

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        x = args[0]
        integers = ir.VectorType(ir.IntType(lanes.element.bitwidth), lanes.width)

        def constant(value: float) -> Any:
            return x.type([value] * lanes.width)

        rounded = builder.fadd(x, constant(rounder))
        rest = builder.fsub(x, builder.fsub(rounded, constant(rounder)))
        series = constant(_SERIES[n_terms - 1])
        for term in reversed(_SERIES[: n_terms - 1]):
            series = call_llvm(builder, "fmuladd", series, rest, constant(term))
        shift = integers([mantissa_bits] * lanes.width)
        exponent = builder.shl(builder.bitcast(rounded, integers), shift)
        result = builder.bitcast(builder.add(builder.bitcast(series, integers), exponent), x.type)
        in_range = builder.fcmp_ordered(">", x, constant(smallest_power))
        return builder.select(in_range, result, constant(0.0))

    return lanes(lanes), emit
