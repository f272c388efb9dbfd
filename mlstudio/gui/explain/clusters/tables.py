"""The results of a clustering as tables of figures. They are made on the worker."""

import math

import numpy as np

from mlstudio.core.messages import Message, msg
from mlstudio.gui.explain.figures import Cell, Figures
from mlstudio.gui.text import date_text
from mlstudio.models.base import NOISE
from mlstudio.workflow.explain.cluster_agreement import Agreement
from mlstudio.workflow.explain.cluster_report import Census, Profile, Silhouettes
from mlstudio.workflow.explain.tree_report import decimals_for
from mlstudio.workflow.picture.colours import MOST_COLOURS, Colour, class_colour

_COLUMNS_THAT_FIT = 4
_FULL_TINT = {False: 1.5, True: 0.6}
"""The contrast of a number, and of a category, that gets the strongest wash."""


def cluster_names(census: Census, *, finished: bool) -> list[Message]:
    noise = msg("Noise") if finished else msg("In no cluster")
    return [noise if c == NOISE else msg("Cluster {n}", n=c) for c in census.listed]


def _dots(census: Census, first_line: int) -> dict[int, Colour]:
    lines = enumerate(census.listed, first_line)
    return {line: class_colour(c % MOST_COLOURS) for line, c in lines if c != NOISE}


def sizes_table(census: Census, names: list[Message], silhouettes: Silhouettes) -> Figures:
    """The first line is of all rows."""
    n_rows, bands = len(census.labels), silhouettes.by_cluster
    rows: list[tuple[Cell, ...]] = [(msg("All rows"), n_rows, None, silhouettes.mean)]
    for cluster, name, size in zip(census.listed, names, census.sizes, strict=True):
        mean = bands[cluster].mean() if cluster in bands else math.nan
        rows.append((name, size, size / n_rows, mean))
    score = msg("Silhouette (sampled)") if silhouettes.n_sampled else msg("Silhouette")
    return Figures(
        (msg("Cluster"), msg("Rows"), msg("Share"), score),
        rows,
        {2: ".1%", 3: "z.3f"},
        {2: 1},
        colours=_dots(census, 1),
        stretch=2,
    )


def profiles_table(profiles: list[Profile], names: list[Message]) -> Figures:
    tints = {
        (line, place + 1): contrast / _FULL_TINT[profile.feature.is_categorical]
        for line, profile in enumerate(profiles)
        for place, contrast in enumerate(profile.contrasts.tolist())
    }
    return Figures(
        (msg("Feature"), msg("All rows"), *names),
        [(profile.feature.name, *_typical_texts(profile)) for profile in profiles],
        pinned=len(names) >= _COLUMNS_THAT_FIT,
        tints=tints,
        flush_right=range(1, len(names) + 2),
    )


def _typical_texts(profile: Profile) -> list[Cell]:
    """Each feature has its own decimals."""
    feature, typical, shares = profile.feature, profile.typical, profile.shares
    form = decimals_for(np.abs(np.nan_to_num(typical)).max(), 2)

    def text(place: int, value: float) -> Cell:
        if math.isnan(value):
            return value
        if shares is not None:
            return f"{feature.levels[int(value)]} {shares[place]:.0%}"
        return date_text(value)[:16] if feature.kind == "datetime" else format(value, form)

    return [text(place, value) for place, value in enumerate(typical.tolist())]


def cross_table(agreement: Agreement, census: Census, names: list[Message]) -> Figures:
    counts = agreement.counts
    shares = counts / np.maximum(1, counts.sum(axis=1, keepdims=True))
    return Figures(
        (msg("Cluster"), *agreement.labels),
        [(name, *line) for name, line in zip(names, counts.tolist(), strict=True)],
        colours=_dots(census, 0),
        pinned=len(agreement.labels) > _COLUMNS_THAT_FIT,
        tints={(i, j + 1): float(share) for (i, j), share in np.ndenumerate(shares)},
    )
