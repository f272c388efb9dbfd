"""How far clusters agree with a column of labels."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import Dataset
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Longs
from mlstudio.workflow.explain.cluster_report import Census, cross_counts

MOST_LABELS = 30


@dataclass(frozen=True, eq=False)
class Agreement:
    column: str
    is_feature: bool
    """Whether the clustering saw the column, which flatters the agreement."""
    labels: list[str]
    """The most frequent ones, in the column's order."""
    n_labels: int
    counts: Longs
    """A line for each listed cluster and a column for each of ``labels``."""
    rand_index: float
    n_unlabelled: int


def label_columns(table: Table, data: Dataset) -> list[str]:
    """The columns that could hold labels: the target first, and the features last."""
    features = {feature.name for feature in data.features}
    columns = sorted(table.columns, key=lambda c: (c.role != "target", c.name in features))
    return [column.name for column in columns if _holds_labels(column)]


def _holds_labels(column: Column) -> bool:
    """Categories, or a few whole numbers that repeat."""
    checkpoint()
    if column.kind != "numeric":
        return len(column.levels) > 1
    most = min(MOST_LABELS, len(column.values) // 2)
    if column.values.head(200).n_unique() > most + 1:
        return False
    distinct = column.values.drop_nulls().unique()
    return 1 < len(distinct) <= most and bool((distinct == distinct.round()).all())


def adjusted_rand_index(counts: Any) -> float:
    """Hubert and Arabie's index, from a sparse cross table: 1 for the same groups, 0 by chance."""

    def pairs(sizes: Longs) -> int:
        return int((sizes * (sizes - 1) // 2).sum())

    both, total = pairs(counts.data), pairs(np.array(counts.sum()))
    first, second = pairs(counts.sum(axis=1)), pairs(counts.sum(axis=0))
    room = total * (first + second) - 2 * first * second
    return 2 * (total * both - first * second) / room if room else 1.0


def agreement_with(column: Column, data: Dataset, census: Census) -> Agreement:
    """Noise counts as one more group. Rows without a label are left out."""
    values = column.numbers() if data.table_rows is None else column.numbers()[data.table_rows]
    known = ~np.isnan(values)
    distinct, codes = np.unique(values[known], return_inverse=True)
    checkpoint()
    shape = int(census.labels.max()) + 2, max(1, len(distinct))
    counts = cross_counts(census.labels[known] + 1, codes, shape)
    shown = np.sort(np.argsort(-np.bincount(codes), kind="stable")[:MOST_LABELS])
    return Agreement(
        column.name,
        any(feature.name == column.name for feature in data.features),
        [column.levels[int(v)] if column.levels else f"{v:.0f}" for v in distinct[shown]],
        len(distinct),
        counts[np.array(census.listed) + 1][:, shown].toarray(),
        adjusted_rand_index(counts) if len(codes) > 1 else np.nan,
        len(values) - len(codes),
    )
