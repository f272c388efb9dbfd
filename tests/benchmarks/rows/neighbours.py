"""kNN is timed for fitting and predicting together, as a search can pay at either end."""

from importlib import import_module

import numpy as np

from tests.benchmarks.cases import Row, supervised

K = 5


def like_scikit_learn(module, **extra):
    def entrant(X, y, test_X, test_y):
        model = import_module(module).KNeighborsClassifier(K, **extra)
        return lambda: model.fit(X, y).predict(test_X)

    return entrant


def vote(labels):
    return (labels.sum(axis=1) > K // 2).astype(int)


def pykdtree(X, y, test_X, test_y):
    from pykdtree.kdtree import KDTree

    return lambda: vote(y[KDTree(X).query(test_X, K)[1]])


def faiss(X, y, test_X, test_y):
    import faiss

    return lambda: vote(y[faiss.knn(test_X.astype(np.float32), X.astype(np.float32), K)[1]])


def row(n_rows, n_columns):
    return Row(
        f"kNN, {n_rows:,} x {n_columns}",
        lambda seed: supervised(n_rows, n_columns, 2, seed),
        {
            "mlstudio": like_scikit_learn("mlstudio", scale="none"),
            "scikit-learn": like_scikit_learn("sklearn.neighbors", n_jobs=-1),
            "intelex": like_scikit_learn("sklearnex.neighbors"),
            **({"pykdtree": pykdtree} if n_columns < 16 else {}),
            **({"faiss": faiss} if n_columns > 8 else {}),
        },
        lambda predicted, X, y, test_X, test_y: np.mean(predicted == test_y),
        "accuracy",
    )


ROWS = [row(200_000, 4), row(50_000, 12), row(40_000, 64)]
