"""A 20-point sweep on 5 folds with all cores: alone, and with the nested score of its winner."""

from importlib import import_module

import numpy as np

from tests.benchmarks.cases import Row, supervised

TREE = ("CARTClassifier", {"pruning": "none"}), ("tree", "DecisionTreeClassifier")
NEIGHBOURS = ("KNeighborsClassifier", {"scale": "none"}), ("neighbors", "KNeighborsClassifier")
SVM = ("SVC", {"scale": "none"}), ("svm", "SVC")


def rows(title, algorithm, grid, n_rows, n_columns):
    (name, settings), (module, their_name) = algorithm
    for nested in (False, True):

        def ours(X, y, *_, nested=nested):
            import mlstudio

            def work():
                model = getattr(mlstudio, name)(**settings)
                result = mlstudio.tune(model, X, y, sweep=grid, folds=5, nested=nested)
                return result.score if nested else result.standings[result.best].score

            return work

        def theirs(X, y, *_, nested=nested):
            from sklearn.model_selection import GridSearchCV, cross_val_score

            model = getattr(import_module(f"sklearn.{module}"), their_name)()

            def work():
                best = GridSearchCV(model, grid, cv=5, n_jobs=-1).fit(X, y).best_score_
                inner = GridSearchCV(model, grid, cv=3, n_jobs=-1)
                return cross_val_score(inner, X, y, cv=5).mean() if nested else best

            return work

        yield Row(
            f"{'Nested sweep' if nested else 'Sweep'} of {title}, {n_rows:,} x {n_columns}",
            lambda seed: supervised(n_rows, n_columns, 2, seed),
            {"mlstudio": ours, "scikit-learn": theirs},
            lambda score, *_: score,
            "accuracy",
        )


ROWS = [
    *rows("a tree's depth", TREE, {"max_depth": list(range(1, 21))}, 5000, 20),
    *rows("kNN's k", NEIGHBOURS, {"n_neighbors": list(range(1, 41, 2))}, 5000, 10),
    *rows("an SVM's C", SVM, {"C": np.logspace(-2, 2, 20).tolist()}, 2000, 20),
]
