"""Dealing the items of an order to two children, sixteen at a time where the processor can."""

from typing import Any

from llvmlite import ir
from numba import config, types
from numba.core import cgutils
from numba.core.codegen import get_host_cpu_features
from numba.extending import intrinsic

from mlstudio.kernels.arrays import Ints, Out
from mlstudio.kernels.runtime import inlined
from mlstudio.kernels.tree_frontier import Order
from mlstudio.kernels.tree_nodes import signed, unsigned

_WIDTH = 16
_COMPRESSES = config.CPU_NAME is None and "+avx512f" in get_host_cpu_features()
_INT, _LONG = ir.IntType(32), ir.IntType(64)
_ITEMS, _MASK = ir.VectorType(_INT, _WIDTH), ir.VectorType(ir.IntType(1), _WIDTH)


def _call(builder: Any, name: str, result: Any, *args: Any) -> Any:
    kind = ir.FunctionType(result, [arg.type for arg in args])
    return builder.call(cgutils.get_or_insert_function(builder.module, kind, f"llvm.{name}"), args)


def _as_bits(builder: Any, mask: Any) -> Any:
    return builder.zext(builder.bitcast(mask, ir.IntType(_WIDTH)), _LONG)


def _as_mask(builder: Any, bits: Any) -> Any:
    return builder.bitcast(builder.trunc(bits, ir.IntType(_WIDTH)), _MASK)


def _low_bits(builder: Any, count: Any) -> Any:
    return builder.sub(builder.shl(_LONG(1), count), _LONG(1))


@intrinsic(prefer_literal=True)
def _deal_sixteen(
    _: Any, order: Any, first: Any, moved: Any, middle: Any, out: Any, state: Any, whole: Any
) -> Any:
    """``state`` is each side's place and whether a run has started since its last item.

    With a bit for each item, an addition carries the start of a run over the items of the other
    side to the next one of this side. Each side's items are then packed by one instruction.
    """

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        source, numbers, dealt = (
            context.make_array(signature.args[i])(context, builder, args[i]).data for i in (0, 2, 4)
        )
        source, present = builder.gep(source, [args[1]]), _LONG(2**_WIDTH - 1)
        vector = builder.bitcast(source, _ITEMS.as_pointer())
        if whole.literal_value:
            items = builder.load(vector, align=4)
            singly = [builder.load(builder.gep(source, [_INT(i)])) for i in range(_WIDTH)]
        else:  # Lanes past the end look up entry 0, in vain.
            n_items = context.make_array(order)(context, builder, args[0]).nitems
            present = _low_bits(builder, builder.sub(n_items, args[1]))
            masked = vector, _INT(4), _as_mask(builder, present), _ITEMS(None)
            items = _call(builder, "masked.load.v16i32.p0", _ITEMS, *masked)
            singly = [builder.extract_element(items, _INT(i)) for i in range(_WIDTH)]
        entries = middles = _ITEMS(None)
        for lane, item in enumerate(singly):
            old = builder.lshr(builder.zext(item, _LONG), _LONG(1))
            entry = builder.load(builder.gep(numbers, [old]))
            entries = builder.insert_element(entries, entry, _INT(lane))
            middles = builder.insert_element(middles, builder.trunc(args[3], _INT), _INT(lane))
        starts = _as_bits(builder, builder.trunc(items, _MASK))
        left = builder.and_(_as_bits(builder, builder.icmp_signed("<", entries, middles)), present)
        right, results = builder.xor(left, present), []
        for side, (own, other) in enumerate([(left, right), (right, left)]):
            place, pending = (builder.extract_value(args[5], 2 * side + i) for i in (0, 1))
            carried = builder.add(builder.add(builder.and_(starts, other), other), pending)
            is_new = builder.zext(_as_mask(builder, builder.or_(carried, starts)), _ITEMS)
            new = builder.or_(builder.add(entries, entries), is_new)
            name = "experimental.vector.compress.v16i32"
            packed = _call(builder, name, _ITEMS, new, _as_mask(builder, own), _ITEMS(None))
            count = builder.ctpop(own)
            filled = _as_mask(builder, _low_bits(builder, count))
            target = builder.bitcast(builder.gep(dealt, [place]), _ITEMS.as_pointer())
            _call(builder, "masked.store.v16i32.p0", ir.VoidType(), packed, target, _INT(4), filled)
            results += [builder.add(place, count), builder.lshr(carried, _LONG(_WIDTH))]
        return context.make_tuple(builder, signature.return_type, results)

    four = types.UniTuple(types.int64, 4)
    return four(order, types.int64, moved, types.int64, out, four, whole), emit


@inlined
def deal_in_two(order: Order, moved: Ints, start: int, middle: int, out: Out[Order]) -> None:
    """Entries whose new number is below ``middle`` go left.

    Masks stand in for branches, which would be mispredicted half the time.
    """
    state = start, signed(0), middle, signed(0)
    if _COMPRESSES:
        rest = len(order) // _WIDTH * _WIDTH
        for first in range(0, rest, _WIDTH):
            state = _deal_sixteen(order, first, moved, middle, out, state, True)
        _deal_sixteen(order, rest, moved, middle, out, state, False)
        return
    left, new_left, right, new_right = state
    for i in range(len(order)):
        item = order[i]
        entry = signed(moved[item >> 1])
        goes_left = (entry - middle) >> 63
        new_left, new_right = new_left | (item & 1), new_right | (item & 1)
        is_new = (new_left & goes_left) | (new_right & ~goes_left)
        out[unsigned(right + ((left - right) & goes_left))] = 2 * entry + is_new
        left, right = left - goes_left, right + 1 + goes_left
        new_left, new_right = new_left & ~goes_left, new_right & goes_left
