"""What a column holds: its statistics, and its histogram by class."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
import polars as pl
from numpy.typing import NDArray

from mlstudio.core.errors import InputError
from mlstudio.core.tasks import checkpoint
from mlstudio.data.numbers import spell_numbers
from mlstudio.data.preparing import target_classes
from mlstudio.data.schema import Kind
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import NO_CLASS
from mlstudio.kernels.arrays import Ints, Longs, Vector

MOST_BARS = 8
MOST_GROUPS = 60
_MOST_BINS = 40
_DAY = 86_400
_TIME_STEPS = (1, 5, 15, 60, 300, 900, 3600, 3 * 3600, 6 * 3600, _DAY, 2 * _DAY, 7 * _DAY)
_MONTH_STEPS = (1, 3, 6, *(12 * years for years in (1, 2, 5, 10, 20, 50, 100, 200, 500, 2000)))


class Spread(NamedTuple):
    """The statistics of numbers, or of dates as seconds since 1970."""

    mean: float
    deviation: float
    """Of a sample, with n - 1; NaN for a single value."""
    low: float
    lower_quartile: float
    median: float
    upper_quartile: float
    high: float


@dataclass(frozen=True, eq=False)
class Profile:
    """Over all rows that are not excluded. It has ``edges`` for bins or ``labels`` for bars."""

    kind: Kind
    n_rows: int
    n_missing: int
    n_distinct: int
    classes: tuple[str, ...]
    counts: NDArray[np.int64]
    """For each bin or bar, the rows of each class, and last those of no class."""
    edges: Vector | None = None
    """A bin holds its lower edge and not its upper one."""
    labels: tuple[str, ...] = ()
    """The most frequent values. If there are more, a last bar holds all the others."""
    spread: Spread | None = None
    whole: bool = False


class Profiler:
    """Profiles the columns of one table, for which it works out the classes once."""

    def __init__(self, table: Table) -> None:
        self._kept = None if table.excluded is None else pl.Series(~table.excluded)
        self._classes, self._groups = _groups_of(table)

    def profile(self, column: Column) -> Profile:
        checkpoint()
        values, groups = column.values, self._groups
        known = values.is_not_null() if self._kept is None else values.is_not_null() & self._kept
        n_rows = len(values) if self._kept is None else int(self._kept.sum())
        if not known.all():
            values, groups = values.filter(known), groups[known.to_numpy()]
        nothing = np.zeros((0, len(self._classes) + 1), np.int64)
        base = Profile(column.kind, n_rows, n_rows - len(values), 0, self._classes, nothing)
        if values.is_empty():
            return base
        describe = _of_numbers if column.kind in ("numeric", "datetime") else _of_names
        profile, places, n_places = describe(base, values)
        width = nothing.shape[1]
        counts = np.bincount(places * width + groups, minlength=n_places * width)
        return replace(profile, counts=counts.reshape(n_places, width))


def _groups_of(table: Table) -> tuple[tuple[str, ...], Ints]:
    """The classes in the order of the plot's colours. Too many to tell apart count as none."""
    if table.target is not None and table.problem == "classification":
        try:
            classes, codes = target_classes(table.target)
        except InputError:
            pass  # Training reports why this target has no classes.
        else:
            if len(classes) <= MOST_GROUPS:
                return tuple(map(str, classes)), np.where(codes == NO_CLASS, len(classes), codes)
    return (), np.zeros(len(table), np.int32)


def _of_names(base: Profile, values: pl.Series) -> tuple[Profile, Longs, int]:
    tally = values.alias("value").value_counts(name="n")
    checkpoint()
    shown = len(tally) if len(tally) <= MOST_BARS else MOST_BARS - 1
    top = tally.top_k(shown, by=["n", "value"], reverse=[False, True])
    labels = top.sort(["n", "value"], descending=[True, False])["value"].to_list()
    places = np.full(len(values), shown)
    for place, label in enumerate(labels):
        places[(values == label).to_numpy()] = place
    profile = replace(base, n_distinct=len(tally), labels=tuple(labels))
    return profile, places, min(len(tally), MOST_BARS)


def _of_numbers(base: Profile, values: pl.Series) -> tuple[Profile, Longs, int]:
    numbers = Column(values).numbers()
    ordered = np.sort(numbers)
    checkpoint()
    is_new = np.concatenate([[True], ordered[1:] != ordered[:-1]])
    n_distinct, whole = int(np.count_nonzero(is_new)), bool((ordered == np.floor(ordered)).all())
    profile = replace(base, n_distinct=n_distinct, spread=_spread(ordered), whole=whole)
    if base.kind == "numeric" and n_distinct <= MOST_BARS:
        distinct = ordered[is_new]
        profile = replace(profile, labels=tuple(spell_numbers(pl.Series(distinct))))
        return profile, np.searchsorted(distinct, numbers), n_distinct
    low, high = float(ordered[0]), float(ordered[-1])
    n_bins = min(_MOST_BINS, max(12, round(4 * len(numbers) ** (1 / 3))))
    if base.kind == "datetime":
        edges = _date_edges(low, high, n_bins, daily=not (ordered % _DAY).any())
    else:
        edges = _number_edges(low, high, n_bins, whole)
    places = np.searchsorted(edges[1:-1], numbers, "right")
    return replace(profile, edges=edges), places, len(edges) - 1


def _spread(ordered: Vector) -> Spread:
    """Computed in units of a power of two near the largest value, so that nothing overflows."""
    low, high = float(ordered[0]), float(ordered[-1])
    unit = math.ldexp(1, math.frexp(max(-low, high))[1] - 1)
    scaled = ordered / unit
    middle = scaled[len(scaled) // 2]
    scaled -= middle
    deviation = float(scaled.std(ddof=1)) * unit if len(scaled) > 1 else math.nan
    first, median, third = (_quantile(ordered, share) for share in (0.25, 0.5, 0.75))
    return Spread(float(middle + scaled.mean()) * unit, deviation, low, first, median, third, high)


def _quantile(ordered: Vector, share: float) -> float:
    """By linear interpolation, as in NumPy and spreadsheets."""
    place = share * (len(ordered) - 1)
    below, above = float(ordered[math.floor(place)]), float(ordered[math.ceil(place)])
    return below if below == above else below * (1 - place % 1) + above * (place % 1)


def _number_edges(low: float, high: float, n_bins: int, whole: bool) -> Vector:
    """Round edges, each the very number that its text stands for."""
    least = max(high / n_bins - low / n_bins, 4 * math.ulp(max(-low, high)), 1 if whole else 1e-300)
    power = math.floor(math.log10(least))
    digit = next(digit for digit in (1, 2, 5, 10, 20) if digit * 10.0**power >= least)
    step = digit * 10.0**power
    multiples = range(math.floor(low / step) - 2, math.floor(high / step) + 4)
    return _around(np.nan_to_num([float(f"{i * digit}e{power}") for i in multiples]), low, high)


def _date_edges(low: float, high: float, n_bins: int, daily: bool) -> Vector:
    """Edges on the clock or the calendar."""
    least = max((high - low) / n_bins, _DAY if daily else 1)
    if step := next((step for step in _TIME_STEPS if step >= least), None):
        return np.arange(low // step, high // step + 2) * step
    step = next(months for months in _MONTH_STEPS if months * 31 * _DAY >= least)
    since_year_zero = 1970 * 12
    ends = np.floor([low, high]).astype("datetime64[s]").astype("datetime64[M]").astype(np.int64)
    first, last = (ends + since_year_zero) // step
    months = (np.arange(first, last + 2) * step - since_year_zero).astype("datetime64[M]")
    return months.astype("datetime64[s]").astype(np.float64)


def _around(edges: Vector, low: float, high: float) -> Vector:
    start, stop = np.searchsorted(edges, [low, high], "right")
    return edges[start - 1 : stop + 1]
