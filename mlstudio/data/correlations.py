"""How strongly the columns of a table go together, pair by pair."""

from dataclasses import dataclass
from itertools import combinations, zip_longest
from typing import Literal

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dataset import sample_rows
from mlstudio.data.spellings import levels_of
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Longs, Matrix, Vector

Measure = Literal["pearson", "eta", "cramer"]

MOST_MAPPED = 24
MOST_PAIRS = 50
MOST_NUMERIC = 2000
MOST_CATEGORICAL = 100
MOST_LEVELS = 50
MOST_ROWS = 200_000
_MOST_CELLS = 6_000_000
_FEWEST_ROWS = 3
_NOISE = 1e-12


@dataclass(frozen=True)
class Pair:
    first: str
    second: str
    measure: Measure
    """Pearson's r for two numeric columns, the correlation ratio for one, Cramér's V for none."""
    value: float
    """NaN if a column is constant over the shared rows, or if there are too few."""
    n_rows: int
    """The rows in which both have a value."""


@dataclass(frozen=True)
class Correlations:
    grid: tuple[tuple[Pair, ...], ...] = ()
    """The columns of the heat map, each with each."""
    strongest: tuple[Pair, ...] = ()
    with_target: tuple[Pair, ...] = ()
    notices: tuple[Message, ...] = ()

    @property
    def names(self) -> list[str]:
        return [line[0].first for line in self.grid]


def correlations_of(table: Table) -> Correlations:
    """Of the features and the target, over the rows that are not excluded."""
    notices: list[Message] = []
    numeric, categorical = _comparable(table, notices)
    columns = numeric + categorical
    rows = _rows(table, len(columns), notices)
    if len(columns) < 2 or len(rows) < _FEWEST_ROWS:
        return Correlations(notices=tuple(notices))
    values, shared = _measured(numeric, categorical, rows)

    def pair(i: int, j: int) -> Pair:
        measures: tuple[Measure, ...] = ("cramer", "eta", "pearson")
        measure = measures[(i < len(numeric)) + (j < len(numeric))]
        return Pair(
            columns[i].name, columns[j].name, measure, float(values[i, j]), int(shared[i, j])
        )

    strength, target = np.nan_to_num(np.abs(values), nan=-1), table.target
    np.fill_diagonal(strength, -1)
    above = np.where(np.tri(len(columns), dtype=bool), -1, strength)
    strongest = [divmod(place, len(columns)) for place in _largest(above.ravel())]
    aim = [columns.index(target)] if target in columns else []
    with_target = [(j, i) for i in aim for j in _largest(strength[i])]
    in_turn = [i for both in zip_longest(with_target, strongest) for p in both for i in p or ()]
    mapped = list(dict.fromkeys([*aim, *in_turn, *range(len(columns))]))[:MOST_MAPPED]
    places = {column: place for place, column in enumerate(table.columns)}
    mapped.sort(key=lambda i: (i in aim, places[columns[i]]))
    if len(mapped) < len(columns):
        notices.append(
            msg(
                "The map shows the {n} of {total:,} columns that are in the strongest pairs.",
                n=len(mapped),
                total=len(columns),
            )
        )
    return Correlations(
        tuple(tuple(pair(i, j) for j in mapped) for i in mapped),
        tuple(pair(*both) for both in strongest),
        tuple(pair(*both) for both in with_target),
        tuple(notices),
    )


def _comparable(table: Table, notices: list[Message]) -> tuple[list[Column], list[Column]]:
    used = [*([table.target] if table.target else []), *table.features]
    numeric = [column for column in used if column.kind in ("numeric", "datetime")]
    categorical = [
        column
        for column in used
        if column.kind == "categorical" and len(levels_of(column.values)) <= MOST_LEVELS
    ]
    if unfit := len(used) - len(numeric) - len(categorical):
        notices.append(
            msg(
                "Left out {n:# column|# columns} of text or of more than {most} categories.",
                n=unfit,
                most=MOST_LEVELS,
            )
        )
    if beyond := len(numeric[MOST_NUMERIC:]) + len(categorical[MOST_CATEGORICAL:]):
        notices.append(msg("The table is too wide: {n:,} later columns are left out.", n=beyond))
    return numeric[:MOST_NUMERIC], categorical[:MOST_CATEGORICAL]


def _rows(table: Table, n_columns: int, notices: list[Message]) -> Longs:
    kept = None if table.excluded is None else np.flatnonzero(~table.excluded)
    n_rows = len(table if kept is None else kept)
    rows = sample_rows(n_rows, min(MOST_ROWS, _MOST_CELLS // max(1, n_columns)))
    if len(rows) < n_rows:
        notices.append(
            msg("From a random sample of {n:,} of {total:,} rows.", n=len(rows), total=n_rows)
        )
    return rows if kept is None else kept[rows]


def _largest(strengths: Vector) -> list[int]:
    most = min(MOST_PAIRS, len(strengths))
    best = np.sort(np.argpartition(-strengths, most - 1)[:most])
    return [int(i) for i in best[np.argsort(-strengths[best], kind="stable")] if strengths[i] >= 0]


def _measured(
    numeric: list[Column], categorical: list[Column], rows: Longs
) -> tuple[Matrix, Matrix]:
    """Each pair's measure, and the number of rows that it rests on. Numeric columns come first."""
    p, size = len(numeric), len(numeric) + len(categorical)
    cells = np.empty((size, len(rows)))
    for line, column in zip(cells, numeric + categorical, strict=True):
        checkpoint()
        line[:] = Column(column.values.gather(rows)).numbers()
    known = (~np.isnan(cells)).astype(np.float64)
    complete = bool(known.all())
    shared = np.full((size, size), float(len(rows))) if complete else known @ known.T
    codes = np.nan_to_num(cells[p:] + 1).astype(np.intp)  # Zero stands for missing.
    values = np.full((size, size), np.nan)
    with np.errstate(divide="ignore", invalid="ignore"):
        X = _centred(cells[:p], known[:p])
        values[:p, :p] = _pearson(X, None if complete else known[:p], shared[:p, :p])
        for i, own in enumerate(codes, p):
            values[i, :p] = values[:p, i] = _correlation_ratios(own, X, known[:p])
            values[i, i] = _cramers_v(own, own)
        for (i, one), (j, other) in combinations(enumerate(codes, p), 2):
            values[i, j] = values[j, i] = _cramers_v(one, other)
    values[shared < _FEWEST_ROWS] = np.nan
    return np.clip(values, -1, 1), shared


def _centred(X: Matrix, known: Matrix) -> Matrix:
    """Near zero and of a size near one, so that sums of squares are exact; zero where missing."""
    X = np.nan_to_num(X)
    X = np.ldexp(X, -np.frexp(np.abs(X).max(axis=1, keepdims=True))[1])
    X -= np.take_along_axis(X, known.argmax(axis=1, keepdims=True), axis=1)
    X *= known
    X -= X.sum(axis=1, keepdims=True) / np.maximum(known.sum(axis=1, keepdims=True), 1)
    return X * known


def _scatter(squares: Matrix, sums: Matrix, n: Matrix) -> Matrix:
    """The sum of squares about the mean, or NaN if it is no more than rounding noise."""
    scatter = squares - sums**2 / n
    return np.where(scatter > _NOISE * squares, scatter, np.nan)


def _pearson(X: Matrix, known: Matrix | None, n: Matrix) -> Matrix:
    def over_shared_rows(terms: Matrix) -> Matrix:
        checkpoint()
        return terms.sum(axis=1, keepdims=True) if known is None else terms @ known.T

    sums = over_shared_rows(X)
    scatter = _scatter(over_shared_rows(X * X), sums, n)
    return (X @ X.T - sums * sums.T / n) / np.sqrt(scatter * scatter.T)


def _correlation_ratios(codes: Longs, X: Matrix, known: Matrix) -> Vector:
    """The root of the share of each numeric column's variance that lies between the categories."""
    checkpoint()
    members = (codes[:, None] == np.arange(1, codes.max() + 1)).astype(np.float64)
    sums, counts = X @ members, known @ members
    total, n = sums.sum(axis=1), counts.sum(axis=1)
    between = np.nansum(counts * (sums / counts - (total / n)[:, None]) ** 2, axis=1)
    ratios = np.sqrt(between / _scatter((X * X) @ (codes > 0).astype(np.float64), total, n))
    return np.where(np.count_nonzero(counts, axis=1) > 1, ratios, np.nan)


def _cramers_v(one: Longs, other: Longs) -> float:
    checkpoint()
    side = MOST_LEVELS + 1
    counts = np.bincount(one * side + other, minlength=side * side).reshape(side, side)[1:, 1:]
    counts = counts[counts.any(axis=1)][:, counts.any(axis=0)]
    if min(counts.shape) < 2:
        return np.nan
    expected = np.outer(counts.sum(axis=1), counts.sum(axis=0)) / counts.sum()
    chi_squared = ((counts - expected) ** 2 / expected).sum()
    return float(np.sqrt(chi_squared / counts.sum() / (min(counts.shape) - 1)))
