"""Gram matrices, and solving with them, for least squares and for second-order steps."""

import numpy as np

from mlstudio.kernels.arrays import Cube, Matrix, Out, Vector
from mlstudio.kernels.distances import BLOCK
from mlstudio.kernels.jobs import cancelled, claims
from mlstudio.kernels.lanes import DOUBLES, load, multiply_add, prefetch, splat, store, total
from mlstudio.kernels.products import add_multiple, add_outer_products, dot
from mlstudio.kernels.row_blocks import add_products, turn
from mlstudio.kernels.runtime import inlined, kernel, parallel
from mlstudio.kernels.team import Job

_BUFFER = 64


@parallel
def accumulate(
    job: Job, X: Matrix, centre: Vector, extra: Vector, roots: Vector, out: Out[Cube]
) -> None:
    """The lower triangle of each chunk's ``Z.T @ Z``. A row of Z is ``root * (x - centre, 1,
    extra - c)``, where c follows the centre in ``centre``. ``extra`` and ``roots`` may be empty.

    Z exists only a few rows at a time, in the fastest cache, so the table is read once.
    """
    n_columns, width = X.shape[1], out.shape[1]
    rows = np.zeros((_BUFFER, width))
    for chunk, start, stop in claims(job):
        for first in range(start, stop, _BUFFER):
            count = min(_BUFFER, stop - first)
            for i in range(count):
                at, root = (first + i) * n_columns, roots[first + i] if len(roots) else 1.0
                if at + n_columns + DOUBLES <= X.size:
                    # What spills over from the next row lands in columns that nobody reads.
                    for j in range(0, n_columns, DOUBLES):
                        centred = load(X, at + j) - load(centre, j)
                        store(rows, i * width + j, centred * splat(root))
                        prefetch(X, at + j + _BUFFER * n_columns)
                else:
                    for j in range(n_columns):
                        rows[i, j] = (X[first + i, j] - centre[j]) * root
                rows[i, n_columns] = root
                if len(extra):
                    rows[i, n_columns + 1] = root * (extra[first + i] - centre[n_columns])
            add_outer_products(rows, rows, count, out[chunk])
            if cancelled(job):
                return


@parallel
def accumulate_narrow(
    job: Job, X: Matrix, centre: Vector, extra: Vector, roots: Vector, out: Out[Cube]
) -> None:
    """The same for few columns, which would leave tiles half empty: the lanes run over rows."""
    n_columns = X.shape[1]
    size = n_columns + 1 + (len(extra) > 0)
    block, sums = np.zeros((size + DOUBLES, BLOCK)), np.zeros((size, size, DOUBLES))
    ones, last = block[n_columns], block[n_columns + 1]
    for chunk, start, stop in claims(job):
        for first in range(start, stop, BLOCK):
            count = min(BLOCK, stop - first)
            turn(X, first, count, centre, block)
            extras, factors = extra[first : first + count], roots[first : first + count]
            for i in range(BLOCK):
                ones[i] = 1.0 if i < count else 0.0
            for i in range(len(factors)):
                ones[i] = factors[i]
            for i in range(len(extras)):
                last[i] = extras[i] - centre[n_columns]
            if len(roots) or count < BLOCK:
                for j in range(size):
                    for at in range(0, BLOCK if j != n_columns else 0, DOUBLES):
                        store(block[j], at, load(block[j], at) * load(ones, at))
            for j in range(size):
                add_products(block, block[j], sums[j, : j + 1])
        for j in range(size):
            for k in range(j + 1):
                out[chunk, j, k] = total(load(sums[j], k * DOUBLES))
                store(sums[j], k * DOUBLES, splat(0.0))


@kernel
def factorise(matrices: Out[Cube], least: float) -> float:
    """Turn each lower triangle into its Cholesky factor, and return the smallest share of a
    diagonal entry that was left for its pivot. Pivots are held above the share ``least``.

    Row by row, every inner loop is a dot product of two rows in sequence.
    """
    smallest = 1.0
    for k in range(len(matrices)):
        factor = matrices[k]
        for i in range(len(factor)):
            row = factor[i]
            for j in range(i):
                row[j] = (row[j] - dot(row[:j], factor[j])) / factor[j, j]
            share = 1 - dot(row[:i], row) / row[i]
            share = share if share > least else least
            smallest = min(smallest, share)
            row[i] = np.sqrt(share * row[i])
    return smallest


@kernel
def substitute(factors: Cube, vectors: Out[Matrix]) -> None:
    """Solve ``L @ L.T @ x = vector`` in place for each factor, reading L by rows both ways."""
    for k in range(len(factors)):
        factor, x = factors[k], vectors[k]
        for i in range(len(x)):
            x[i] = (x[i] - dot(factor[i, :i], x)) / factor[i, i]
        for i in range(len(x) - 1, -1, -1):
            x[i] /= factor[i, i]
            add_multiple(-x[i], factor[i, :i], x)


@inlined
def _add_product(a: Vector, b: Vector, high: Vector, low: Vector) -> tuple[Vector, Vector]:
    """On lanes: add ``a * b`` to ``high``, and both rounding errors of that to ``low``."""
    product = a * b
    added = high + product
    taken = added - high
    lost = (high - (added - taken)) + (product - taken)
    return added, low + (lost + multiply_add(a, b, splat(0.0) - product))


@parallel
def correlate_residuals(
    job: Job, X: Matrix, centre: Vector, y: Vector, plane: Vector, out: Out[Cube]
) -> None:
    """Each chunk's ``Z.T @ (y - Z @ plane)`` for the rows ``(x - centre, 1)``, and after it the
    sum of squared residuals. An entry is 8 lanes to add up, and 8 more of their rounding errors.

    The sums cancel almost wholly near the solution, so they are kept to twice the usual precision
    (Ogita, Rump and Oishi's Dot2). The extra arithmetic hides behind the wait for memory.
    """
    size = len(plane)
    block, wanted = np.zeros((size + DOUBLES, BLOCK)), np.zeros((2, BLOCK))
    for chunk, start, stop in claims(job):
        sums = out[chunk]
        for first in range(start, stop, BLOCK):
            count = min(BLOCK, stop - first)
            turn(X, first, count, centre, block)
            for i in range(BLOCK):
                block[size - 1, i] = 1.0
                wanted[0, i], wanted[1, i] = (y[first + i], 1.0) if i < count else (0.0, 0.0)
            for at in range(0, BLOCK, DOUBLES):
                high, low = load(wanted, at), splat(0.0)
                for j in range(size):
                    x = load(block, j * BLOCK + at)
                    high, low = _add_product(x, splat(-plane[j]), high, low)
                present, residual = load(wanted, BLOCK + at), high + low
                rest, residual = (low - (residual - high)) * present, residual * present
                store(block, size * BLOCK + at, residual)
                for j in range(size + 1):
                    x, place = load(block, j * BLOCK + at), 2 * DOUBLES * j
                    low = multiply_add(x, rest, load(sums, place + DOUBLES))
                    high, low = _add_product(x, residual, load(sums, place), low)
                    store(sums, place, high)
                    store(sums, place + DOUBLES, low)
            if cancelled(job):
                return
