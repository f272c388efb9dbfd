"""What a clustering found: the sizes, profiles and silhouettes of its clusters."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Feature
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Ints, Longs, Vector
from mlstudio.models.base import NOISE
from mlstudio.models.fitted import FittedModel
from mlstudio.models.silhouette import clustered_silhouettes
from mlstudio.workflow.headline import rows_for_silhouette

MOST_CLUSTERS = 50
MOST_FEATURES = 500


def clusters_of(model: FittedModel, data: Dataset) -> Ints:
    """The cluster of each row that the model trained on, as the picture colours it."""
    own = model.learned.own_clusters()
    return model.predict(data.X) if own is None else own


def with_clusters(table: Table, data: Dataset, model: FittedModel) -> Table:
    """The whole table and one more column. It is empty for rows that were not trained on."""
    numbers = np.full(len(table), np.nan)
    numbers[slice(None) if data.table_rows is None else data.table_rows] = clusters_of(model, data)
    names = ("cluster", *(f"cluster_{i + 2}" for i in range(len(table.columns))))
    values = pl.Series(next(n for n in names if n not in table), numbers, nan_to_null=True)
    return replace(table, columns=(*table.columns, Column(values, "ignored")))


@dataclass(frozen=True, eq=False)
class Census:
    labels: Ints
    n_clusters: int
    listed: list[int]
    """The largest clusters by number, then the noise if there is any."""
    sizes: list[int]
    places: Longs
    """Each row's place in ``listed``, or the place after the last."""

    @property
    def n_noise(self) -> int:
        return self.sizes[-1] if NOISE in self.listed else 0

    def rows_of(self, cluster: int) -> Longs:
        return np.flatnonzero(self.labels == cluster)


def census_of(labels: Ints) -> Census:
    counts = np.bincount(labels + 1, minlength=1)
    present = np.flatnonzero(counts[1:])
    largest = present[np.argsort(-counts[present + 1], kind="stable")[:MOST_CLUSTERS]]
    listed = np.array(sorted(largest) + [NOISE] * bool(counts[0]), np.intp)
    places = np.full(len(counts), len(listed))
    places[listed + 1] = np.arange(len(listed))
    sizes = counts[listed + 1].tolist()
    return Census(labels, len(present), listed.tolist(), sizes, places[labels + 1])


def cross_counts(first: Any, second: Any, shape: tuple[int, int]) -> Any:
    """How often each pair of codes occurs. It is sparse, as both may have many values."""
    from scipy.sparse import csr_array

    return csr_array((np.ones(len(first), np.int64), (first, second)), shape)


class Profile(NamedTuple):
    """One feature over all rows, then in each listed cluster. Missing values are passed over."""

    feature: Feature
    typical: Vector
    """The mean in original units, or the most frequent category; NaN if no value is known."""
    shares: Vector | None
    """The share of that category."""
    contrasts: Vector
    """How far that is from all rows: in standard deviations, or as a difference of shares."""


def profiles_of(data: Dataset, census: Census) -> list[Profile]:
    profiles, n_listed = [], len(census.listed)
    for j, feature in enumerate(data.features[:MOST_FEATURES]):
        checkpoint()
        values, places = np.ascontiguousarray(data.X[:, j]), census.places
        if (missing := np.isnan(values)).any():
            values, places = values[~missing], places[~missing]
        describe = _most_frequent if feature.is_categorical else _means
        with np.errstate(all="ignore"):
            profiles.append(describe(feature, values, places, n_listed))
    return profiles


def _means(feature: Feature, values: Vector, places: Longs, n_listed: int) -> Profile:
    mean = values.sum() / len(values)
    offsets = values - mean
    sums, counts = (np.bincount(places, w, n_listed)[:n_listed] for w in (offsets, None))
    shifts = np.append(0, sums / counts)
    deviation = np.sqrt(np.square(offsets).sum() / len(values))
    varies = deviation > abs(mean) * 1e-15
    return Profile(feature, mean + shifts, None, np.nan_to_num(shifts / deviation * varies))


def _most_frequent(feature: Feature, values: Vector, places: Longs, n_listed: int) -> Profile:
    shape = n_listed + 1, max(1, len(feature.levels))
    counts = cross_counts(places, values.astype(np.intp), shape)
    overall = counts.sum(axis=0)
    modes = np.append(overall.argmax(), counts.argmax(axis=1)[:n_listed])
    most = np.append(overall.max(), counts.max(axis=1).toarray().ravel()[:n_listed])
    shares = most / np.append(len(values), counts.sum(axis=1)[:n_listed])
    contrasts = np.nan_to_num(shares - overall[modes] / len(values))
    return Profile(feature, np.where(most > 0, modes, np.nan), shares, contrasts)


@dataclass(frozen=True, eq=False)
class Silhouettes:
    """On the same rows as the headline score. Noise is left out."""

    by_cluster: dict[int, Vector]
    """For each listed cluster with rows in the sample, the highest first."""
    mean: float = np.nan
    n_sampled: int | None = None
    why_none: Message | None = None


def silhouettes_of(model: FittedModel, data: Dataset, census: Census) -> Silhouettes:
    rows, labels, n_clustered = rows_for_silhouette(model, data)
    try:
        values = clustered_silhouettes(model.learned, model.encoding.apply(data.X[rows]), labels)
    except InputError as error:
        return Silhouettes({}, why_none=error.message)
    bands = {cluster: -np.sort(-values[labels == cluster]) for cluster in census.listed}
    return Silhouettes(
        {cluster: band for cluster, band in bands.items() if len(band)},
        float(values.mean()),
        len(rows) if len(rows) < n_clustered else None,
    )
