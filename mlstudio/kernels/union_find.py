"""Disjoint sets that several threads may join at once.

A parent is always smaller than its child, so no race can make a cycle, and the sets at the end do
not depend on the order of the joins.
"""

from typing import Any

import numpy as np
from numba import types
from numba.extending import intrinsic

from mlstudio.kernels.arrays import Ints, Out
from mlstudio.kernels.runtime import inlined


@intrinsic
def _adopt(_: Any, parents: Any, root: Any, parent: Any) -> Any:
    """Give a root a parent, atomically. False if it has just got another."""

    def emit(context: Any, builder: Any, signature: Any, args: Any) -> Any:
        entry = builder.gep(context.make_array(parents)(context, builder, args[0]).data, [args[1]])
        return builder.extract_value(builder.cmpxchg(entry, args[1], args[2], "seq_cst"), 1)

    return types.boolean(parents, types.int32, types.int32), emit


@inlined
def find(parents: Out[Ints], item: int) -> int:
    """The smallest item of the set. The path is halved on the way."""
    while True:
        parent = parents[np.uint32(item)]
        above = parents[np.uint32(parent)]
        if parent == above:
            return parent
        parents[np.uint32(item)], item = above, above


@inlined
def unite(parents: Out[Ints], a: int, b: int) -> bool:
    """Whether they were in different sets."""
    while True:
        a, b = find(parents, a), find(parents, b)
        if a == b or _adopt(parents, np.int32(max(a, b)), np.int32(min(a, b))):
            return a != b
