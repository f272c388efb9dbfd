"""One run of the genetic search, beside the very same search with scikit-learn's kNN as its judge.

The peers also remember each mask's fitness, so all entrants judge the same masks.
"""

from functools import partial

import numpy as np

from tests.benchmarks.cases import Row, held_out_score, supervised

SETTINGS = {"n_runs": 1, "n_generations": 12, "max_samples": None}


def ours(X, y, test_X, test_y):
    from mlstudio import GeneticFeatureSelector

    return lambda: GeneticFeatureSelector(**SETTINGS).fit(X, y)


def over_scikit_learn(algorithm, X, y, test_X, test_y):
    from sklearn.neighbors import KNeighborsClassifier

    from mlstudio import GeneticFeatureSelector
    from mlstudio.algorithms.parts.fitness import Judge

    class TheirJudge(Judge):
        def count(self, masks):
            knn = KNeighborsClassifier(self.rows.k, algorithm=algorithm, n_jobs=-1)
            # Without rows, it predicts the training rows, none being its own neighbour.
            said = (knn.fit(self.rows.X[:, mask], y).predict(None) for mask in masks)
            return np.array([np.count_nonzero(labels != y) for labels in said], float)

    class TheirSearch(GeneticFeatureSelector):
        def judge_for(self, data):
            return TheirJudge(data, self.n_neighbors, self.scale, self.impute)

    return lambda: TheirSearch(**SETTINGS).fit(X, y)


def row(n_rows, n_columns):
    return Row(
        f"Genetic selection, {n_rows:,} x {n_columns}",
        lambda seed: supervised(n_rows, n_columns, 2, seed),
        {
            "mlstudio": ours,
            "scikit-learn": partial(over_scikit_learn, "auto"),
            "scikit-learn, brute": partial(over_scikit_learn, "brute"),
        },
        held_out_score,
        "accuracy",
    )


ROWS = [row(2000, 30)]
