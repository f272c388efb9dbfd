"""Sorting each feature once, and keeping it sorted within the nodes of each level."""

from typing import Annotated

import numpy as np
from numpy.typing import NDArray

from mlstudio.kernels.arrays import IntMatrix, Ints, Layout, Matrix, Out
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job
from mlstudio.kernels.tree_dealing import deal_in_two
from mlstudio.kernels.tree_frontier import Order, Orders
from mlstudio.kernels.tree_nodes import EVERY_BRANCH, WIDTH, signed

Keys = Annotated[NDArray[np.uint64], Layout(np.uint64, 2)]

_SIGN = np.uint64(1 << 63)
_LAST = np.uint64(2**64 - 1)
_MOVES_PER_ROW = 4


@kernel
def pack(X: Matrix, first: int, row_bits: int, exact: Out[Keys], keys: Out[Keys]) -> None:
    """For some columns from ``first`` on, integers that sort as the values do, NaN last.

    In ``keys`` the lowest bits give way to the row's number. NumPy sorts those with vector
    instructions, several times faster than it finds the order of doubles.
    """
    bits = np.uint64(row_bits)
    for i in range(len(X)):
        for j in range(len(keys)):
            value = np.float64(X[i, np.uint64(first + j)] + 0.0)  # Makes -0 equal to 0.
            raw = value.view(np.uint64)
            key = _LAST if np.isnan(value) else raw ^ (_LAST if value < 0 else _SIGN)
            exact[j, i], keys[j, i] = key, (key >> bits << bits) | np.uint64(i)


@kernel
def unpack(keys: Out[Keys], exact: Keys, j: int, row_bits: int, order: Out[Order]) -> bool:
    """Turn sorted keys into an order. False if too many values differ only in the bits given up.

    Exact values are read only for neighbours whose keys agree, and put right by insertion.
    """
    bits, mask = np.uint64(row_bits), np.uint64((1 << row_bits) - 1)
    moves = 0
    for i in range(1, len(order)):
        key, at = keys[j, i], i
        while at > 0 and (keys[j, at - 1] ^ key) >> bits == 0:
            if exact[j, keys[j, at - 1] & mask] <= exact[j, key & mask]:
                break
            keys[j, at] = keys[j, at - 1]
            at, moves = at - 1, moves + 1
        keys[j, at] = key
        if moves > _MOVES_PER_ROW * len(order):
            return False
    before = keys[j, 0]
    for i in range(len(order)):
        key = keys[j, i]
        same = (before ^ key) >> bits == 0 and exact[j, before & mask] == exact[j, key & mask]
        order[i], before = 2 * signed(key & mask) + (0 if same else 1), key
    return True


@inlined
def _deal(
    order: Order, branches: Ints, moved: Ints, bounds: Ints, state: Out[IntMatrix], out: Out[Order]
) -> None:
    width, run = len(bounds) - 1, 0
    for child in range(width):
        state[child, 0], state[child, 1] = bounds[child], -1
    for i in range(len(order)):
        entry = order[i] >> 1
        run += order[i] & 1
        shared = branches[entry] == EVERY_BRANCH
        for child in range(
            0 if shared else branches[entry], width if shared else branches[entry] + 1
        ):
            if bounds[child] < bounds[child + 1]:
                number = moved[entry] + (bounds[child + 1] if shared else 0)
                out[state[child, 0]] = 2 * number + (state[child, 1] != run)
                state[child, 0], state[child, 1] = state[child, 0] + 1, run


@inlined
def _deal_nodes(
    job: Job,
    source: Order,
    bounds: Ints,
    links: IntMatrix,
    branches: Ints,
    moved: Ints,
    child_bounds: Ints,
    state: Out[IntMatrix],
    out: Out[Order],
) -> None:
    child = 0
    for node in range(len(links)):
        width = links[node, WIDTH]
        if cancelled(job):
            return
        if width == 0:
            continue
        order, start = source[bounds[node] : bounds[node + 1]], signed(child_bounds[child])
        if width == 2 and child_bounds[child + 2] - start == len(order):
            deal_in_two(order, moved, start, signed(child_bounds[child + 1]), out)
        else:
            _deal(order, branches, moved, child_bounds[child : child + width + 1], state, out)
        child += width


@parallel
def partition(
    job: Job,
    orders: Orders,
    bounds: Ints,
    links: IntMatrix,
    branches: Ints,
    moved: Ints,
    child_bounds: Ints,
    out: Out[Orders],
) -> None:
    """Deal each node's orders out to its children. Dealing keeps them sorted.

    ``moved`` holds each entry's new number; for a shared entry, counted back from a child's end.
    An item starts a run in its child if any run has started since that child's last item.
    """
    widest = 0
    for node in range(len(links)):
        widest = max(widest, links[node, WIDTH])
    state = np.empty((widest, 2), np.int32)
    for _, first, last in claims(job):
        for j in range(first, last):
            _deal_nodes(job, orders[j], bounds, links, branches, moved, child_bounds, state, out[j])
