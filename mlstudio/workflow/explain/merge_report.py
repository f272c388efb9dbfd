"""The working of hierarchical clustering: its dendrogram, its merges and its distance matrices.

Groups are named as in Li Hang's book: of n rows, G1 to Gn are the rows and merge t makes G(n + t).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from mlstudio.algorithms.parts.linkage import group_distances
from mlstudio.core.messages import Message, msg
from mlstudio.kernels.arrays import Cube, Ints, Longs, Matrix
from mlstudio.models.fitted import FittedModel
from mlstudio.models.hierarchy import Hierarchy
from mlstudio.workflow.explain.subject import Subject

ABOVE_THE_CUT = -1
ROWS_FOR_A_MATRIX = 300
_MOST_NAMED = 4


def hierarchy_of(subject: Subject) -> Hierarchy:
    tree = subject.model.learned
    assert isinstance(tree, Hierarchy)
    return tree


def row_names(subject: Subject, rows: Sequence[int]) -> list[str]:
    """A distance matrix names its rows in its header, and a table may in a column of text."""
    if hierarchy_of(subject).precomputed:
        return [subject.data.features[row].name for row in rows]
    numbers = [subject.row_number(row) for row in rows]
    for column in subject.stage.staging.table.columns:
        if column.kind == "text" and column.role == "ignored":
            return [column.values[number - 1] or str(number) for number in numbers]
    return [str(number) for number in numbers]


def size_of(tree: Hierarchy, group: int) -> int:
    return 1 if group < tree.n_rows else int(tree.merges[group - tree.n_rows, 3])


@dataclass(frozen=True, eq=False)
class Dendrogram:
    """The top of a tree. Leaf i lies at place i, and a point is a height and a place."""

    leaves: list[int]
    """The groups at which the drawing ends: rows, if the tree is drawn in full."""
    segments: Cube
    """Of shape (segments, 2 ends, 2)."""
    clusters: Ints
    """For each segment, the cluster that it lies in, or ``ABOVE_THE_CUT``."""
    top: float
    n_inversions: int
    """How many of the merges that are drawn are lower than a merge inside them."""


def dendrogram(tree: Hierarchy, most_leaves: int) -> Dendrogram:
    """Only the last merges are looked at, so the size of the table does not matter."""
    n = tree.n_rows
    first = n - min(n, most_leaves)
    merges = tree.merges[first:].tolist()
    leaves, waiting = [], [2 * n - 2]
    while waiting:
        if (group := waiting.pop()) < n + first:
            leaves.append(group)
        else:
            a, b = merges[group - n - first][:2]
            waiting += [int(b), int(a)]
    points = {group: (0.0, float(place)) for place, group in enumerate(leaves)}
    segments, clusters, n_inversions = [], [], 0
    labels, n_made, cut = tree.group_labels, n - tree.n_clusters, tree.height_of_cut()
    for turn, (a, b, height, _) in enumerate(merges, first):
        parts = int(a), int(b)
        corners = [(height, points[part][1]) for part in parts]
        points[n + turn] = height, (corners[0][1] + corners[1][1]) / 2
        n_inversions += any(points[part][0] > height for part in parts)
        segments.append(corners)
        clusters.append(labels[n + turn] if turn < n_made else ABOVE_THE_CUT)
        for part, corner in zip(parts, corners, strict=True):
            # The stem of a whole cluster keeps its colour as far as the cut.
            crossing = corner if turn < n_made else (min(cut, height), corner[1])
            if part < n + n_made:
                segments += [[points[part], crossing], [crossing, corner]]
                clusters += [labels[part], ABOVE_THE_CUT]
            else:
                segments.append([points[part], corner])
                clusters.append(ABOVE_THE_CUT)
    top = max((merge[2] for merge in merges), default=0.0)
    ends = np.array(segments, float).reshape(-1, 2, 2)
    drawn = (ends[:, 0] != ends[:, 1]).any(axis=1)
    return Dendrogram(leaves, ends[drawn], np.array(clusters, np.int32)[drawn], top, n_inversions)


def group_names(subject: Subject, groups: Sequence[int]) -> list[Message | str]:
    """A row by its name, and a larger group by its size. Among sizes, a number is called a row."""
    tree = hierarchy_of(subject)
    rows = [group for group in groups if group < tree.n_rows]
    names: dict[int, Message | str] = dict(zip(rows, row_names(subject, rows), strict=True))
    if len(rows) < len(groups) and not tree.precomputed:
        names = {r: msg("row {n}", n=n) if str(n).isdecimal() else n for r, n in names.items()}
    return [names.get(g) or msg("{n:# row|# rows}", n=size_of(tree, g)) for g in groups]


class Merge(NamedTuple):
    turn: int
    parts: tuple[Message | str, Message | str]
    height: float
    n_left: int
    """How many groups there are after it."""


def last_merges(subject: Subject, most: int) -> list[Merge]:
    """The last first."""
    tree = hierarchy_of(subject)
    turns = range(tree.n_rows - 2, max(-1, tree.n_rows - 2 - most), -1)
    names = group_names(subject, [int(g) for turn in turns for g in tree.merges[turn, :2]])
    return [
        Merge(turn, (a, b), float(tree.heights[turn]), tree.n_rows - 1 - turn)
        for turn, a, b in zip(turns, names[::2], names[1::2], strict=True)
    ]


def rows_merged(tree: Hierarchy, turn: int) -> Longs:
    """The rows of the group that this merge makes."""
    after = tree.cut(tree.n_rows - 1 - turn)
    return np.flatnonzero(after.assignment == after.group_labels[tree.n_rows + turn])


@dataclass(frozen=True, eq=False)
class MergeMatrix:
    """The groups after some merges, in the order of their first rows."""

    model: FittedModel
    """Cut into these groups."""
    n_made: int
    n_merges: int
    names: list[str]
    members: list[Message]
    clusters: list[int]
    distances: Matrix
    newest: int | None
    """The place of the group that the last merge made."""
    next_pair: tuple[int, int] | None


def merge_matrix(subject: Subject, n_made: int | None = None) -> MergeMatrix:
    """After so many merges, or else at the subject's moment of the film."""
    tree = hierarchy_of(subject)
    n = tree.n_rows
    tree = tree if n_made is None else tree.cut(n - n_made)
    n_made = n - tree.n_clusters
    living = {row: [row] for row in range(n)}
    for turn, (a, b) in enumerate(tree.merged_groups()[:, :2].astype(int).tolist()):
        living[n + turn] = sorted(living.pop(a) + living.pop(b))
    groups = sorted(living, key=living.__getitem__)
    clusters, names = tree.group_labels[groups], row_names(subject, range(n))
    pair = sorted(groups.index(int(g)) for g in tree.merges[n_made : n_made + 1, :2].ravel())
    return MergeMatrix(
        replace(subject.model, learned=tree),
        n_made,
        n - 1,
        [f"G{group + 1}" for group in groups],
        [_listed([names[row] for row in living[group]]) for group in groups],
        clusters.tolist(),
        group_distances(tree, subject.encoded.X)[np.ix_(clusters, clusters)],
        groups.index(n + n_made - 1) if n_made else None,
        (pair[0], pair[1]) if pair else None,
    )


def _listed(names: list[str]) -> Message:
    if len(names) <= _MOST_NAMED:
        return msg("{shown}", shown=", ".join(names))
    return msg("{shown} and {n:,} more", shown=", ".join(names[:2]), n=len(names) - 2)
