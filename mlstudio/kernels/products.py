"""Dot products and sums of outer products, without BLAS and its threads."""

from mlstudio.kernels.arrays import Matrix, Out, Vector
from mlstudio.kernels.lanes import DOUBLES, load, multiply_add, splat, store, total
from mlstudio.kernels.runtime import inlined


@inlined
def dot(a: Vector, b: Vector) -> float:
    """Over the length of ``a``; ``b`` may be longer."""
    whole = len(a) // DOUBLES * DOUBLES
    lanes = splat(0.0)
    for at in range(0, whole, DOUBLES):
        lanes = multiply_add(load(a, at), load(b, at), lanes)
    rest, a, b = 0.0, a[whole:], b[whole:]
    for j in range(len(a)):
        rest += a[j] * b[j]
    return total(lanes) + rest


@inlined
def add_multiple(factor: float, row: Vector, into: Out[Vector]) -> None:
    """Over the length of ``row``; ``into`` may be longer."""
    whole = len(row) // DOUBLES * DOUBLES
    for at in range(0, whole, DOUBLES):
        store(into, at, multiply_add(splat(factor), load(row, at), load(into, at)))
    row, into = row[whole:], into[whole:]
    for j in range(len(row)):
        into[j] += factor * row[j]


@inlined
def add_outer_products(left: Matrix, right: Matrix, count: int, into: Out[Matrix]) -> None:
    """Add ``left[:count].T @ right[:count]`` to the lower triangle. Widths are multiples of 8.

    An 8 x 8 tile of the result stays in registers while all the rows pass by.
    """
    width = into.shape[1]
    for top in range(0, width, DOUBLES):
        for side in range(0, top + 1, DOUBLES):
            a = b = c = d = e = f = g = h = splat(0.0)
            for i in range(count):
                x, y = left[i, top:], load(right, i * width + side)
                a, b = multiply_add(splat(x[0]), y, a), multiply_add(splat(x[1]), y, b)
                c, d = multiply_add(splat(x[2]), y, c), multiply_add(splat(x[3]), y, d)
                e, f = multiply_add(splat(x[4]), y, e), multiply_add(splat(x[5]), y, f)
                g, h = multiply_add(splat(x[6]), y, g), multiply_add(splat(x[7]), y, h)
            at = top * width + side
            for sums in (a, b, c, d, e, f, g, h):
                store(into, at, load(into, at) + sums)
                at += width
