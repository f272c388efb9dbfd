"""Imputation, one-hot encoding and scaling: fitted on training rows and kept in the model."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from mlstudio.core.memory import require_memory
from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Feature
from mlstudio.data.statistics import Statistics, has_missing, statistics_of
from mlstudio.kernels import columns
from mlstudio.kernels.arrays import Ints, Longs, Matrix, Vector
from mlstudio.kernels.team import split

MOST_INDICATORS = 64
"""Of one column's categories, only this many of the most frequent get an indicator column."""


@dataclass(frozen=True, eq=False)
class Encoding:
    """Turns raw rows into a model's inputs. The arrays have an entry for each input.

    An input takes raw column ``source``, with ``fill`` for a missing value (NaN leaves it missing).
    If its ``level`` is -1 it is ``(value - shift) * factor``; else it tells whether the value is
    that category.
    """

    features: tuple[Feature, ...]
    source: Ints
    level: Ints
    fill: Vector
    shift: Vector
    factor: Vector

    @cached_property
    def inputs(self) -> tuple[Feature, ...]:
        raw = (self.features[j] for j in self.source)
        return tuple(
            feature if code < 0 else Feature(f"{feature.name}={feature.levels[code]}")
            for feature, code in zip(raw, self.level, strict=True)
        )

    @cached_property
    def is_one_to_one(self) -> bool:
        in_order = np.array_equal(self.source, np.arange(len(self.features)))
        return in_order and bool((self.level < 0).all())

    @cached_property
    def _only_fills(self) -> bool:
        return self.is_one_to_one and not self.shift.any() and bool((self.factor == 1).all())

    @property
    def changes_nothing(self) -> bool:
        return self._only_fills and bool(np.isnan(self.fill).all())

    def apply(self, X: Matrix, incomplete: bool | None = None) -> Matrix:
        """Encode raw rows; the result may be X itself. They are checked unless known already."""
        if incomplete is None:
            incomplete = has_missing(X, self.features)
        if self._only_fills and (not incomplete or np.isnan(self.fill).all()):
            return X
        require_memory(
            8 * len(X) * len(self.source),
            msg("Encoding {n:,} rows as {d:,} numbers each", n=len(X), d=len(self.source)),
            msg("leave out the columns with many categories, or use a tree"),
        )
        out = np.empty((len(X), len(self.source)))
        arrays = self.source, self.level, self.fill, self.shift, self.factor
        columns.encode(split(len(X), len(self.source)), X, *arrays, self.is_one_to_one, out)
        return out

    def scaled(self, inputs: Matrix) -> Matrix:
        """Points in original units, with a column for each input, in the model's units."""
        return (inputs - self.shift) * self.factor

    def unscaled(self, inputs: Matrix) -> Matrix:
        return inputs / self.factor + self.shift

    def unscaled_weights(self, weights: Matrix, bias: Vector) -> tuple[Matrix, Vector]:
        """Linear functions of the inputs, one to a row, as functions of the original units."""
        original = weights * self.factor
        return original, bias - original @ self.shift

    def decode(self, inputs: Matrix) -> Matrix:
        """The raw rows most like these inputs: each categorical column takes its largest share."""
        values = self.unscaled(inputs)
        raw = np.full((len(inputs), len(self.features)), np.nan)
        for j in np.unique(self.source):
            own = np.flatnonzero(self.source == j)
            plain = self.level[own[0]] < 0
            raw[:, j] = values[:, own[0]] if plain else self.level[own[values[:, own].argmax(1)]]
        return raw

    def is_sound(self) -> bool:
        """Whether arrays that came from a file can be applied."""
        sizes = {len(a) for a in (self.source, self.level, self.fill, self.shift, self.factor)}
        if (
            len(sizes) > 1
            or 0 in sizes
            or not ((self.source >= 0) & (self.source < len(self.features))).all()
        ):
            return False
        n_levels = np.array([len(feature.levels) for feature in self.features])
        return bool((self.level < n_levels[self.source]).all())


def fit_encoding(
    data: Dataset, *, native: bool, scale: str = "none", impute: str = "auto"
) -> tuple[Encoding, Dataset]:
    """Fit an encoding on these rows alone, and return it with the encoded rows.

    A native method takes category codes and missing values as they are. For the others, "auto"
    fills numbers with the mean, and leaves all indicators of a missing category at zero.
    """
    stats = statistics_of(data.X, data.features)
    fill = _numeric_fill(data, stats, impute, native)
    shift, factor = _scaling(stats, scale)
    levels = [np.array([-1])] * len(data.features)
    notices: list[Message] = []
    for j, feature in enumerate(data.features):
        if not feature.is_categorical:
            continue
        shift[j], factor[j], fill[j] = 0, 1, np.nan
        if native and impute == "auto":
            continue
        codes, counts = _categories_seen(data, j)
        if impute != "auto" and len(codes):
            fill[j] = codes[counts.argmax()]
        if not native:
            levels[j] = _indicated(feature, codes, counts, notices)
    source = np.repeat(np.arange(len(levels), dtype=np.int32), [len(own) for own in levels])
    level = np.concatenate(levels).astype(np.int32)
    encoding = Encoding(data.features, source, level, fill[source], shift[source], factor[source])

    def encoded(rows: Dataset, incomplete: bool | None = None) -> Dataset:
        return replace(rows, X=encoding.apply(rows.X, incomplete), features=encoding.inputs)

    ready = encoded(data, bool((stats.known < len(data)).any()))
    validation = None if data.validation is None else encoded(data.validation)
    return encoding, replace(
        ready, validation=validation, notices=tuple(notices), encoding=encoding
    )


def filling_only(features: tuple[Feature, ...], fill: Vector) -> Encoding:
    """For numeric features that a method takes as they are."""
    d = len(features)
    source, level = np.arange(d, dtype=np.int32), np.full(d, -1, np.int32)
    return Encoding(features, source, level, fill, np.zeros(d), np.ones(d))


def _categories_seen(data: Dataset, column: int) -> tuple[Longs, Longs]:
    """Codes and counts in the order in which these rows show them, which no other row can sway."""
    checkpoint()
    values = data.X[:, column]
    codes = values[~np.isnan(values)].astype(np.intp)
    counts = np.bincount(codes)
    first = np.full(len(counts), len(codes))
    np.minimum.at(first, codes, np.arange(len(codes)))
    seen = np.argsort(first)[: np.count_nonzero(counts)]
    return seen, counts[seen]


def _numeric_fill(data: Dataset, stats: Statistics, impute: str, native: bool) -> Vector:
    if impute == "auto" and native:
        return np.full(len(data.features), np.nan)
    fill = stats.mean.copy()
    if impute == "median":
        for j in np.flatnonzero(stats.known):
            checkpoint()
            fill[j] = np.nanmedian(data.X[:, j])
    return fill


def _scaling(stats: Statistics, scale: str) -> tuple[Vector, Vector]:
    if scale == "none":
        return np.zeros_like(stats.mean), np.ones_like(stats.mean)
    standard = scale == "standard"
    spread = stats.deviation if standard else stats.high - stats.low
    # Rounding noise in a column that is constant must not be blown up into a feature.
    varies = spread > np.maximum(np.abs(stats.mean) * 2e-16, 1e-300)
    return (stats.mean if standard else stats.low).copy(), 1 / np.where(varies, spread, 1)


def _indicated(feature: Feature, codes: Longs, counts: Longs, notices: list[Message]) -> Longs:
    """The categories that get an indicator. A column with no known value is one input of zeros."""
    if len(codes) > MOST_INDICATORS:
        template = "'{name}' has {n:,} categories; only the {most} most frequent are told apart."
        notices.append(msg(template, name=feature.name, n=len(codes), most=MOST_INDICATORS))
    kept = np.sort(np.argsort(-counts, kind="stable")[:MOST_INDICATORS])
    return codes[kept] if len(codes) else np.zeros(1, np.int64)
