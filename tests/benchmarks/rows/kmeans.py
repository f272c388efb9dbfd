"""From the same centres every entrant has the same rounds to do; k-means++ adds the seeding."""

from importlib import import_module

import numpy as np

from tests.benchmarks.cases import Row, blobs

ROUNDS = 30


def like_scikit_learn(module, **extra):
    def entrant(X, centres, seeded):
        init = "k-means++" if seeded else centres
        model = import_module(module).KMeans(
            len(centres), init=init, n_init=1, max_iter=ROUNDS, random_state=0, **extra
        )
        return lambda: model.fit(X).cluster_centers_

    return entrant


def faiss(X, centres, seeded):
    import faiss

    def work():
        rows = X.astype(np.float32)
        model = faiss.Kmeans(X.shape[1], len(centres), niter=ROUNDS, max_points_per_centroid=len(X))
        model.train(rows, init_centroids=None if seeded else centres.astype(np.float32))
        model.index.search(rows, 1)
        return model.centroids

    return work


def mean_square(found, X, centres, seeded):
    from sklearn.metrics import pairwise_distances_argmin_min

    return np.square(pairwise_distances_argmin_min(X, found.astype(float))[1]).mean()


def row(n_rows, n_columns, k, seeded=False):
    def make(seed):
        X = blobs(n_rows, n_columns, 2 * k, seed)
        return X, X[:k].copy(), seeded

    return Row(
        f"k-means, {n_rows:,} x {n_columns}, k={k}, {'k-means++' if seeded else 'same start'}",
        make,
        {
            "mlstudio": like_scikit_learn("mlstudio", scale="none"),
            "scikit-learn": like_scikit_learn("sklearn.cluster"),
            "intelex": like_scikit_learn("sklearnex.cluster"),
            "faiss": faiss,
        },
        mean_square,
        "inertia per row",
    )


def silhouette_of(module):
    return lambda X, labels: lambda: import_module(module).silhouette_score(X, labels)


def labelled_blobs(seed):
    X = blobs(20_000, 10, 8, seed)
    return X, X[:, :8].argmax(axis=1)


ROWS = [
    row(1_000_000, 2, 8),
    row(1_000_000, 2, 8, seeded=True),
    row(200_000, 32, 16),
    row(200_000, 32, 16, seeded=True),
    row(30_000, 200, 40),
    Row(
        "Silhouette, 20,000 x 10",
        labelled_blobs,
        {"mlstudio": silhouette_of("mlstudio"), "scikit-learn": silhouette_of("sklearn.metrics")},
        lambda score, *_: score,
        "silhouette",
    ),
]
