"""Forests of 100 trees and 50 boosted stumps. Each library otherwise has its defaults."""

from tests.benchmarks.rows.trees import CORES, fitting, predicting, table_row

SHARED = {"n_estimators": 100, "random_state": 0}
FOREST = {
    "mlstudio": fitting("mlstudio", "RandomForest{}", **SHARED),
    "intelex": fitting("sklearnex.ensemble", "RandomForest{}", n_jobs=CORES, **SHARED),
    "snapml": fitting("snapml", "RandomForest{}", n_jobs=CORES, **SHARED),
    "scikit-learn": fitting("sklearn.ensemble", "RandomForest{}", n_jobs=CORES, **SHARED),
}
FOREST_PREDICTING = {name: predicting(fit) for name, fit in FOREST.items()}
ADABOOST = {
    "mlstudio": fitting("mlstudio", "AdaBoostClassifier", n_estimators=50),
    "scikit-learn": fitting("sklearn.ensemble", "AdaBoostClassifier", n_estimators=50),
}

ROWS = [
    table_row("Forest", (60_000, 20, 2), FOREST),
    table_row("Forest", (20_000, 100, 8), FOREST),
    table_row("Forest", (30_000, 12, 0), FOREST),
    table_row("Forest prediction", (60_000, 20, 2), FOREST_PREDICTING),
    table_row("AdaBoost", (100_000, 20, 2), ADABOOST),
]
