"""The settings that DBSCAN suggests: those whose clusters last longest as the radius grows."""

from typing import NamedTuple

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import sample_rows
from mlstudio.kernels import reachability
from mlstudio.kernels.arrays import Matrix, Vector
from mlstudio.models.finder import Finder, Metric

USUAL_MIN_SAMPLES = 5
_ROWS_FOR_A_TREE = 8000
_ROWS_FOR_A_CURVE = 4000
_MOST_NEIGHBOURS = 50
_WORK_FOR_A_TREE = 150_000_000
_ROWS_FOR_A_NEIGHBOUR = 400
_RUNG = 1.02
_MOST_RUNGS = 400
_LARGE_SHARE = 0.03
_LEAST_SHARE = 0.75
"""Of the rows, that a suggestion puts into clusters."""
_CHANCE = 0.07
"""About the merit of chance gaps in one cloud, times the columns."""
_BRIEF = 1.4
"""A stretch that chance could give, in log volume times the root of ``min_samples``."""
_PARTING_TO_KEEP = 0.75
_SAMPLING_SLACK = 0.01


class Suggestion(NamedTuple):
    eps: float
    min_samples: int
    merit: float
    """0 where the rows are one cloud."""


def suggest(X: Matrix, metric: Metric, min_samples: int | None) -> Suggestion:
    """The radius for this ``min_samples``; with None, the better of a small and a larger one.

    A sample stands for a large table: a ball holds the same share of the rows of both.
    """
    size = min(len(X), _ROWS_FOR_A_TREE, max(100, int((_WORK_FOR_A_TREE / X.shape[1]) ** 0.5)))
    if min_samples is None:
        least = max(USUAL_MIN_SAMPLES, size // _ROWS_FOR_A_NEIGHBOUR)
        trials = {k: round(k * len(X) / size) for k in (least, 2 * least)}
    else:
        size = min(size, _thinned(len(X), min_samples))
        k = max(round(min_samples * size / len(X)), min(min_samples, USUAL_MIN_SAMPLES))
        trials = {k: min_samples}
    finder = Finder(X[sample_rows(len(X), size)], metric)
    found = []
    for k, in_table in trials.items():
        eps, merit = _most_lasting(finder, min(k, size), size < len(X))
        found.append(Suggestion(eps, in_table, merit))
    best = max(found, key=lambda suggestion: suggestion.merit)
    k = next(iter(trials))
    if not best.merit:
        return best._replace(eps=_past_the_knee(finder.rows, metric, k))
    if min_samples is not None and (excess := k * len(X) / (min_samples * size)) > 2:
        # So few rows in a core bridge gaps that the sample keeps open, but at the sample's density
        # they make specks of every fringe. Go halfway, in log volume.
        smaller = _rounded(best.eps / excess ** (0.5 / X.shape[1]))
        knee = _past_the_knee(X, metric, min_samples)
        return best._replace(eps=min(best.eps, max(smaller, knee)))
    return best


def core_distances(X: Matrix, metric: Metric, min_samples: int) -> Vector:
    """The radii at which rows become core rows, in rising order; of a sample on a large table."""
    size = _thinned(len(X), min_samples)
    finder = Finder(X if size == len(X) else X[sample_rows(len(X), size)], metric)
    k = min(max(2, min_samples), _MOST_NEIGHBOURS, size)
    queries = finder.rows[sample_rows(size, _ROWS_FOR_A_CURVE)]
    return np.sort(finder.distances(finder.nearest(queries, k)[0][:, -1]).clip(max=1e300))


def _thinned(n_rows: int, min_samples: int) -> int:
    """The size of a sample in which a core holds few enough rows to list them."""
    return min(n_rows, max(_MOST_NEIGHBOURS, round(n_rows * _MOST_NEIGHBOURS / min_samples)))


def _most_lasting(finder: Finder, k: int, sampled: bool) -> tuple[float, float]:
    """A radius and its merit, from the best stretch of radii with one count of large clusters.

    A stretch earns its length in log radius, times the chance that two random rows lie in
    different large clusters. A brief one only shows a cluster in pieces, so the next takes its
    place if that parts the rows almost as well. The radius is the first with the least noise.
    """
    radii, (counts, rows, squares) = _ladder(finder, k)
    n_rows, n_columns = finder.rows.shape
    parted = (rows * rows - squares) / n_rows**2 * (rows >= _LEAST_SHARE * n_rows)
    stretches = np.cumsum(np.diff(counts, prepend=counts[0]) != 0)
    steps = np.diff(np.log(radii), append=np.log(radii[-1]))
    lengths, merits = np.bincount(stretches, steps), np.bincount(stretches, parted * steps)
    best = chosen = int(merits.argmax())
    if merits[best] * n_columns < _CHANCE:
        return 0.0, 0.0
    enough = _PARTING_TO_KEEP * parted[stretches == best].max()
    is_brief = lengths * n_columns * k**0.5 < _BRIEF
    while is_brief[chosen] and (parted[stretches == chosen + 1] >= enough).any():
        chosen += 1
    rungs = np.flatnonzero(stretches == chosen)
    slack = 0.0
    if sampled:  # More rows bridge a gap sooner, so keep away from the end.
        rungs, slack = rungs[: len(rungs) // 2 + 1], _SAMPLING_SLACK * n_rows
    rung = rungs[(rows[rungs] >= rows[rungs].max() - slack).argmax()]
    return float(radii[rung]), float(merits[best])


def _ladder(finder: Finder, k: int) -> tuple[Vector, Matrix]:
    """Rising radii up to where all rows are one cluster, and the census of the clusters at each."""
    spans, neighbours = finder.nearest(finder.rows, k)
    cores, everyone = spans[:, -1], np.arange(len(spans))
    # A row is in a cluster as soon as some core row, perhaps itself, is in reach.
    reached = np.maximum(spans, cores.take(neighbours, mode="clip"))
    first = reached.argmin(axis=1)
    hosts, joins = neighbours[everyone, first], reached[everyone, first]
    edges = np.empty((len(spans) - 1, 3))
    checkpoint()
    reachability.span_rows(finder.rows.T.copy(), cores.copy(), finder.manhattan, edges)
    edges = edges[edges[:, 2].argsort()]

    lengths = finder.distances(edges[(edges[:, 2] > 0) & np.isfinite(edges[:, 2]), 2])
    radii = np.ones(1)
    if len(lengths):
        enough = finder.distances(np.sort(joins))[int(_LEAST_SHARE * (len(joins) - 1))]
        low = min(enough or lengths[0] / 2, lengths[-1])
        rungs = min(_MOST_RUNGS, 2 + int((np.log(lengths[-1]) - np.log(low)) / np.log(_RUNG)))
        radii = np.array([_rounded(radius) for radius in np.geomspace(low, lengths[-1], rungs)])
    reaches, census = np.array([finder.span_of(r) for r in radii]), np.empty((3, len(radii)))
    large = max(k, 2, _LARGE_SHARE * len(spans))
    reachability.take_census(edges, hosts, joins, reaches, float(large), census)
    return radii, census


def _past_the_knee(X: Matrix, metric: Metric, min_samples: int) -> float:
    """The radius of a ball twice as large as that at the knee, where the curve lies farthest below
    its chord. At the knee itself, chance gaps still break clusters up.

    Far outliers do not tilt the chord. Categories make a curve of steps, whose knee can come early.
    """
    distances = core_distances(X, metric, min_samples)
    curve = distances[: max(1, round(0.99 * len(distances)))]
    sag = np.linspace(curve[0], curve[-1], len(curve)) - curve
    eps = curve[::-1][sag[::-1].argmax()] * 2 ** (1 / max(2, X.shape[1]))
    eps = max(eps, distances[int(_LEAST_SHARE * len(distances))])
    if not eps:
        # Most rows have enough duplicates, so the scale is that of the gaps between values.
        gaps = np.diff(np.sort(X[sample_rows(len(X), _ROWS_FOR_A_CURVE)], axis=0), axis=0)
        eps = gaps[gaps > 0].min() / 2 if gaps.any() else 1.0
    return _rounded(eps * 1.005)


def _rounded(eps: float) -> float:
    """To three digits, so that it can be typed in again."""
    return float(f"{eps:.3g}")
