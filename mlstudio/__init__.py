"""Classic machine learning on your own tables.

The public names load on first use, so that the window opens before NumPy and Numba are in.
"""

from importlib import import_module
from typing import Any

_HOMES = {
    "InputError": "core.errors",
    "NotFittedError": "core.errors",
    "Notice": "core.errors",
    "Table": "data.table",
    "read_table": "data.reading",
    "edit_table": "workflow.table_edits",
    "hold_out": "workflow.table_edits",
    "ID3Classifier": "algorithms.id3",
    "C45Classifier": "algorithms.c45",
    "CARTClassifier": "algorithms.cart",
    "CARTRegressor": "algorithms.cart",
    "BaggingClassifier": "algorithms.bagging",
    "BaggingRegressor": "algorithms.bagging",
    "RandomForestClassifier": "algorithms.forest",
    "RandomForestRegressor": "algorithms.forest",
    "SchapireBoostClassifier": "algorithms.schapire",
    "AdaBoostClassifier": "algorithms.adaboost",
    "LinearSVC": "algorithms.linear_svm",
    "NaiveBayesClassifier": "algorithms.bayes",
    "LinearRegression": "algorithms.linear",
    "LogisticRegression": "algorithms.logistic",
    "SVC": "algorithms.svm",
    "KNeighborsClassifier": "algorithms.knn",
    "KNeighborsRegressor": "algorithms.knn",
    "Perceptron": "algorithms.perceptron",
    "MLPClassifier": "algorithms.mlp",
    "MLPRegressor": "algorithms.mlp",
    "LVQClassifier": "algorithms.lvq",
    "GeneticFeatureSelector": "algorithms.genetic",
    "GeneticRegressionSelector": "algorithms.genetic",
    "KMeans": "algorithms.kmeans",
    "AgglomerativeClustering": "algorithms.hierarchical",
    "DBSCAN": "algorithms.dbscan",
    "evaluate": "workflow.evaluate.scoring",
    "learning_curve": "workflow.evaluate.scoring",
    "tune": "workflow.search.searching",
    "compare": "workflow.search.searching",
    "silhouette_score": "workflow.silhouette",
    "save": "exports.model_file",
    "load": "exports.model_file",
    "export": "exports.formats",
}

__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'mlstudio' has no attribute {name!r}")
    return getattr(import_module(f"mlstudio.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
