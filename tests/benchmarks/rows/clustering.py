"""DBSCAN and hierarchical clustering. Both are exact, so every entrant's quality is the same."""

from importlib import import_module

import numpy as np

from tests.benchmarks.cases import Row, blobs

MIN_SAMPLES = 10


def dbscan_of(module, **extra):
    def entrant(X, eps):
        model = import_module(module).DBSCAN(eps, min_samples=MIN_SAMPLES, **extra)
        return lambda: model.fit(X).labels_

    return entrant


def parallel_dbscan(X, eps):
    from dbscan import DBSCAN

    return lambda: DBSCAN(X, eps=eps, min_samples=MIN_SAMPLES)[0]


def dbscan_row(n_rows, n_columns, eps):
    return Row(
        f"DBSCAN, {n_rows:,} x {n_columns}, eps={eps}",
        lambda seed: (blobs(n_rows, n_columns, 8, seed), eps),
        {
            "mlstudio": dbscan_of("mlstudio", scale="none"),
            "dbscan": parallel_dbscan,
            "scikit-learn": dbscan_of("sklearn.cluster", n_jobs=-1),
        },
        lambda labels, X, eps: np.mean(labels < 0),
        "share of noise",
    )


def ours(X, linkage):
    from mlstudio import AgglomerativeClustering

    model = AgglomerativeClustering(linkage=linkage, scale="none")
    return lambda: model.fit(X).distances_


def fastcluster(X, linkage):
    import fastcluster

    merge = fastcluster.linkage if linkage == "average" else fastcluster.linkage_vector
    return lambda: merge(X, linkage)[:, 2]


def quitefastmst(X, linkage):
    import quitefastmst

    return lambda: quitefastmst.mst_euclid(X)[0]


def linkage_row(linkage, n_rows, n_columns):
    return Row(
        f"{linkage.capitalize()} linkage, {n_rows:,} x {n_columns}",
        lambda seed: (blobs(n_rows, n_columns, 8, seed), linkage),
        {
            "mlstudio": ours,
            **({"quitefastmst": quitefastmst} if linkage == "single" else {}),
            **({"fastcluster": fastcluster} if n_rows <= 30_000 else {}),
        },
        lambda heights, X, linkage: np.mean(heights),
        "mean height",
    )


ROWS = [
    dbscan_row(200_000, 2, 0.15),
    dbscan_row(1_000_000, 2, 0.08),
    dbscan_row(40_000, 8, 5),
    linkage_row("single", 30_000, 4),
    linkage_row("single", 1_000_000, 2),
    linkage_row("single", 10_000, 40),
    linkage_row("centroid", 15_000, 8),
    linkage_row("ward", 15_000, 8),
    linkage_row("ward", 30_000, 2),
    linkage_row("average", 8_000, 8),
]
