"""The perceptron's learning rule."""

from mlstudio.kernels.arrays import Ints, Longs, Matrix, Out
from mlstudio.kernels.lanes import prefetch
from mlstudio.kernels.products import add_multiple, dot
from mlstudio.kernels.runtime import kernel

_ROWS_AHEAD = 8


@kernel
def present(
    X: Matrix,
    labels: Ints,
    positives: Ints,
    order: Longs,
    rate: float,
    time: int,
    weights: Out[Matrix],
    dated: Out[Matrix],
    mistakes: Out[Longs],
) -> int:
    """Show these rows to the units, and count the rows that any of them gets wrong.

    Unit k should fire for class ``positives[k]`` alone. A unit's bias is its last weight. ``dated``
    sums each correction times the rows shown before it, from which the mean of the weights over
    time follows without a sum at every row. All units see a row while it is in the cache, and the
    rows to come are fetched meanwhile. A rate of 0 only counts.
    """
    width, wrong_rows = X.shape[1], 0
    for turn in range(len(order)):
        ahead = order[min(turn + _ROWS_AHEAD, len(order) - 1)]
        prefetch(labels, ahead)
        for j in range(0, min(width + 7, 128), 8):
            prefetch(X, ahead * width + min(j, width - 1))
        row, label, wrong = X[order[turn]], labels[order[turn]], False
        for k in range(len(positives)):
            sign = 1.0 if label == positives[k] else -1.0
            if not sign * (dot(row, weights[k]) + weights[k, width]) > 0:
                wrong = True
                if rate:
                    mistakes[k] += 1
                    add_multiple(sign * rate, row, weights[k])
                    weights[k, width] += sign * rate
                    add_multiple(sign * rate * (time + turn), row, dated[k])
                    dated[k, width] += sign * rate * (time + turn)
        wrong_rows += wrong
    return wrong_rows
