"""How a parallel kernel takes its share of a job and notices that it was cancelled.

These are atomic operations because LLVM hoists a plain read of a flag out of its loop.
"""

from typing import Any

from numba import types
from numba.core.imputils import RefType, iternext_impl
from numba.extending import intrinsic, lower_builtin, models, register_model

from mlstudio.kernels.team import CANCEL_FLAG, COUNT, ITEMS, NEXT, SIZE

_CLAIM = types.UniTuple(types.int64, 3)


class _Claims(types.SimpleIteratorType):
    def __init__(self) -> None:
        super().__init__("Claims", _CLAIM)


@register_model(_Claims)
class _ClaimsModel(models.PrimitiveModel):
    def __init__(self, manager: Any, claims: _Claims) -> None:
        super().__init__(manager, claims, manager.lookup(types.int64).get_value_type().as_pointer())


def _entry(builder: Any, job: Any, index: int) -> Any:
    return builder.gep(job, [job.type.pointee(index)])


def _is_cancelled(builder: Any, job: Any) -> Any:
    flag = builder.inttoptr(builder.load(_entry(builder, job, CANCEL_FLAG)), job.type)
    value = builder.load_atomic(flag, "monotonic", 8)
    return builder.icmp_signed("!=", value, value.type(0))


@intrinsic
def claims(_: Any, job: Any) -> Any:
    """Iterate over the chunks that this thread gets, as ``(chunk, start, stop)``."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return context.make_array(job)(context, builder, args[0]).data

    return _Claims()(job), emit


@lower_builtin("iternext", _Claims)
@iternext_impl(RefType.UNTRACKED)
def _next_claim(context: Any, builder: Any, signature: Any, args: Any, result: Any) -> None:
    job = args[0]
    count, size, items = (builder.load(_entry(builder, job, at)) for at in (COUNT, SIZE, ITEMS))
    chunk = builder.atomic_rmw("add", _entry(builder, job, NEXT), count.type(1), "monotonic")
    start = builder.mul(chunk, size)
    end = builder.add(start, size)
    stop = builder.select(builder.icmp_signed("<", end, items), end, items)
    exists = builder.icmp_signed("<", chunk, count)
    result.set_valid(builder.and_(exists, builder.not_(_is_cancelled(builder, job))))
    result.yield_(context.make_tuple(builder, _CLAIM, (chunk, start, stop)))


@intrinsic
def cancelled(_: Any, job: Any) -> Any:
    """For long chunks. After a cancelled launch the caller raises, so outputs may be left unset."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        return _is_cancelled(builder, context.make_array(job)(context, builder, args[0]).data)

    return types.boolean(job), emit
