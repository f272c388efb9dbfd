"""Batch prediction for the model types whose own files time only fitting.

Where scikit-learn lacks the model, or cannot predict with it, the peer is what its users would put
together: a tree, a search for the nearest stored row, or a pipeline.
"""

from importlib import import_module

import numpy as np

from tests.benchmarks.cases import Row, blobs, supervised
from tests.benchmarks.rows.trees import CORES

TRAINING_ROWS = 5000


def built(path, **settings):
    module, _, name = path.rpartition(".")
    return lambda X, y: getattr(import_module(module), name)(**settings).fit(X, y)


def predicting(fit):
    def entrant(X, y, new_X, new_y):
        model = fit(X, y)
        return lambda: model.predict(new_X)

    return entrant


def nearest(rows, labels):
    return built("sklearn.neighbors.KNeighborsClassifier", n_neighbors=1, n_jobs=CORES)(
        rows, labels
    )


def nearest_prototype(X, y):
    centres = [built("sklearn.cluster.KMeans", n_clusters=3)(X[y == k], None) for k in np.unique(y)]
    rows = np.concatenate([model.cluster_centers_ for model in centres])
    return nearest(rows, np.repeat(np.unique(y), 3))


def nearest_clustered(path, **settings):
    return lambda X, y: nearest(X, built(path, **settings)(X, None).labels_)


def selected_neighbours(X, y):
    from sklearn.feature_selection import SelectKBest
    from sklearn.neighbors import KNeighborsClassifier
    from sklearn.pipeline import make_pipeline

    kept = int(GENETIC(X, y).get_support().sum())
    return make_pipeline(SelectKBest(k=kept), KNeighborsClassifier(n_jobs=CORES)).fit(X, y)


def score(predicted, X, y, new_X, new_y):
    from sklearn.metrics import accuracy_score, r2_score

    return (r2_score if y.dtype.kind == "f" else accuracy_score)(new_y, predicted)


def supervised_row(title, shape, ours, theirs):
    n_rows, n_columns, n_classes = shape

    def make(seed):
        X, y, *_ = supervised(TRAINING_ROWS + n_rows, n_columns, n_classes, seed)
        return X[:TRAINING_ROWS], y[:TRAINING_ROWS], X[TRAINING_ROWS:], y[TRAINING_ROWS:]

    return Row(
        f"{title} batch prediction, {n_rows:,} x {n_columns}",
        make,
        {"mlstudio": predicting(ours), "scikit-learn": predicting(theirs)},
        score,
        "held-out accuracy" if n_classes else "held-out R²",
    )


def namesakes(title, shape, module, name, **settings):
    theirs = settings | ({"n_jobs": CORES} if name.startswith(("Bagging", "KN", "Random")) else {})
    ours = built(f"mlstudio.{name}", **settings)
    return supervised_row(title, shape, ours, built(f"sklearn.{module}.{name}", **theirs))


def clustering_row(title, shape, ours, theirs):
    def make(seed):
        X = blobs(TRAINING_ROWS + shape[0], shape[1], 8, seed)
        return X[:TRAINING_ROWS], None, X[TRAINING_ROWS:], None

    return Row(
        f"{title} batch prediction, {shape[0]:,} x {shape[1]}",
        make,
        {"mlstudio": predicting(ours), "scikit-learn": predicting(theirs)},
        lambda predicted, *_: len(np.unique(predicted)),
        "groups",
    )


GENETIC = built("mlstudio.GeneticFeatureSelector")
ENTROPY_TREE = built("sklearn.tree.DecisionTreeClassifier", criterion="entropy")
NINE_TREES = built("sklearn.ensemble.BaggingClassifier", n_estimators=9, n_jobs=CORES)
WIDE, TALL = (300_000, 30, 3), (100_000, 20, 2)

ROWS = [
    supervised_row("ID3", TALL, built("mlstudio.ID3Classifier"), ENTROPY_TREE),
    supervised_row("C4.5", TALL, built("mlstudio.C45Classifier"), ENTROPY_TREE),
    namesakes("Bagging", TALL, "ensemble", "BaggingClassifier", n_estimators=10),
    namesakes("Forest", TALL, "ensemble", "RandomForestClassifier", n_estimators=100),
    namesakes("AdaBoost", TALL, "ensemble", "AdaBoostClassifier", n_estimators=50),
    supervised_row("Schapire", TALL, built("mlstudio.SchapireBoostClassifier"), NINE_TREES),
    namesakes("Linear SVM", WIDE, "svm", "LinearSVC"),
    namesakes("Logistic", WIDE, "linear_model", "LogisticRegression"),
    namesakes("Perceptron", (300_000, 30, 2), "linear_model", "Perceptron"),
    namesakes("Least squares", (300_000, 30, 0), "linear_model", "LinearRegression"),
    namesakes("kNN", (30_000, 20, 2), "neighbors", "KNeighborsClassifier", n_neighbors=5),
    supervised_row("LVQ", TALL, built("mlstudio.LVQClassifier"), nearest_prototype),
    supervised_row("Genetic selection", (30_000, 10, 2), GENETIC, selected_neighbours),
    clustering_row(
        "k-means",
        (300_000, 16),
        built("mlstudio.KMeans", n_clusters=8),
        built("sklearn.cluster.KMeans", n_clusters=8),
    ),
    clustering_row(
        "Hierarchical",
        (100_000, 4),
        built("mlstudio.AgglomerativeClustering", n_clusters=8),
        nearest_clustered("sklearn.cluster.AgglomerativeClustering", n_clusters=8),
    ),
    clustering_row(
        "DBSCAN",
        (100_000, 4),
        built("mlstudio.DBSCAN", eps=2.0, scale="none"),
        nearest_clustered("sklearn.cluster.DBSCAN", eps=2.0),
    ),
]
