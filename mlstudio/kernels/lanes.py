"""Explicit vector arithmetic, for loops whose accumulators must stay in registers.

A value holds 64 bytes: 8 doubles or 16 floats. LLVM maps it onto whatever registers the processor
has, so the order of operations, and with it the result, does not depend on their width. Values
support ``+``, ``-``, ``*`` and ``/``. Nothing here checks bounds.
"""

import operator
from collections.abc import Callable
from typing import Any

from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic, lower_builtin, models, register_model, type_callable

DOUBLES = 8
FLOATS = 16


class Lanes(types.Type):
    def __init__(self, element: Any) -> None:
        self.element = element
        self.width = 512 // element.bitwidth
        super().__init__(f"Lanes({element})")


@register_model(Lanes)
class _LanesModel(models.PrimitiveModel):
    def __init__(self, manager: Any, lanes: Lanes) -> None:
        element = manager.lookup(lanes.element).get_value_type()
        super().__init__(manager, lanes, ir.VectorType(element, lanes.width))


def _address(context: Any, builder: Any, array: Any, value: Any, offset: Any) -> Any:
    start = context.make_array(array)(context, builder, value).data
    vector = context.get_value_type(Lanes(array.dtype))
    return builder.bitcast(builder.gep(start, [offset], inbounds=True), vector.as_pointer())


def call_llvm(builder: Any, name: str, *args: Any) -> Any:
    """Call an LLVM intrinsic whose result has the vector type of its first argument."""
    vector = args[0].type
    element = "f32" if isinstance(vector.element, ir.FloatType) else "f64"
    kind = ir.FunctionType(vector, [arg.type for arg in args])
    name = f"llvm.{name}.v{vector.count}{element}"
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, name), args)


@intrinsic
def load(_: Any, array: Any, offset: Any) -> Any:
    """The elements from a flat offset on, in a C-contiguous array of any rank."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.load(_address(context, builder, array, *args), align=4)

    return Lanes(array.dtype)(array, types.intp), emit


@intrinsic
def store(_: Any, array: Any, offset: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        builder.store(args[2], _address(context, builder, array, *args[:2]), align=4)

    return types.none(array, types.intp, Lanes(array.dtype)), emit


@intrinsic
def splat(_: Any, value: Any) -> Any:
    """One float in every lane."""
    lanes = Lanes(value)

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        blank = ir.Constant(context.get_value_type(lanes), ir.Undefined)
        first = builder.insert_element(blank, args[0], ir.IntType(32)(0))
        zeros = ir.Constant(ir.VectorType(ir.IntType(32), lanes.width), None)
        return builder.shuffle_vector(first, blank, zeros)

    return lanes(value), emit


@intrinsic
def multiply_add(_: Any, a: Any, b: Any, c: Any) -> Any:
    """``a * b + c``, fused where the processor can."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "fmuladd", *args)

    return a(a, a, a), emit


@intrinsic
def if_less(_: Any, a: Any, b: Any, then: Any, otherwise: Any) -> Any:
    """In each lane, ``then if a < b else otherwise``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return builder.select(builder.fcmp_ordered("<", args[0], args[1]), args[2], args[3])

    return a(a, a, a, a), emit


@intrinsic
def total(_: Any, lanes: Any) -> Any:
    """The sum of the lanes, added by halves."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        value, width = args[0], lanes.width
        while width > 1:
            width //= 2
            index = ir.VectorType(ir.IntType(32), width)
            halves = (index(list(range(start, start + width))) for start in (0, width))
            value = builder.fadd(*(builder.shuffle_vector(value, value, h) for h in halves))
        return builder.extract_element(value, ir.IntType(32)(0))

    return lanes.element(lanes), emit


@intrinsic
def square_root(_: Any, lanes: Any) -> Any:
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return call_llvm(builder, "sqrt", *args)

    return lanes(lanes), emit


@intrinsic
def transposed(_: Any, square: Any) -> Any:
    """A tuple of as many values as each has lanes, with rows and columns swapped.

    Interleaving row i with row i + width / 2 rotates the bits of each element's place by one, and
    rotating by half of them swaps row and column.
    """
    width, half = len(square), len(square) // 2

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        index = ir.VectorType(ir.IntType(32), width)
        orders = [index([at + i // 2 + i % 2 * width for i in range(width)]) for at in (0, half)]
        rows = cgutils.unpack_tuple(builder, args[0])
        for _ in range(half.bit_length()):
            pairs = zip(rows[:half], rows[half:], strict=True)
            rows = [builder.shuffle_vector(a, b, order) for a, b in pairs for order in orders]
        return context.make_tuple(builder, square, rows)

    return square(square), emit


@intrinsic
def prefetch(_: Any, array: Any, offset: Any) -> Any:
    """Start to fetch the memory at a flat offset. An offset past the end does no harm."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        start, word = context.make_array(array)(context, builder, args[0]).data, cgutils.int32_t
        address = builder.bitcast(builder.gep(start, [args[1]]), cgutils.voidptr_t)
        kind = ir.FunctionType(ir.VoidType(), [address.type, word, word, word])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        read, keep_near, data = map(word, (0, 2, 1))
        builder.call(function, [address, read, keep_near, data])

    return types.none(array, types.intp), emit


def _define(operation: Callable[..., Any], instruction: str) -> None:
    @type_callable(operation)
    def result_type(_: Any) -> Any:
        return lambda a, b: a if isinstance(a, Lanes) and a == b else None

    @lower_builtin(operation, Lanes, Lanes)
    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return getattr(builder, instruction)(*args)


_define(operator.add, "fadd")
_define(operator.sub, "fsub")
_define(operator.mul, "fmul")
_define(operator.truediv, "fdiv")
