"""The list of algorithms. The window, the commands and the contract test all read it."""

from collections.abc import Iterable

from mlstudio.algorithms.adaboost import AdaBoostClassifier
from mlstudio.algorithms.bagging import BaggingClassifier, BaggingRegressor
from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.bayes import NaiveBayesClassifier
from mlstudio.algorithms.c45 import C45Classifier
from mlstudio.algorithms.cart import CARTClassifier, CARTRegressor
from mlstudio.algorithms.dbscan import DBSCAN
from mlstudio.algorithms.forest import RandomForestClassifier, RandomForestRegressor
from mlstudio.algorithms.genetic import GeneticFeatureSelector, GeneticRegressionSelector
from mlstudio.algorithms.hierarchical import AgglomerativeClustering
from mlstudio.algorithms.id3 import ID3Classifier
from mlstudio.algorithms.kmeans import KMeans
from mlstudio.algorithms.knn import KNeighborsClassifier, KNeighborsRegressor
from mlstudio.algorithms.linear import LinearRegression
from mlstudio.algorithms.linear_svm import LinearSVC
from mlstudio.algorithms.logistic import LogisticRegression
from mlstudio.algorithms.lvq import LVQClassifier
from mlstudio.algorithms.mlp import MLPClassifier, MLPRegressor
from mlstudio.algorithms.parts.nesting import INNER, Nesting
from mlstudio.algorithms.perceptron import Perceptron
from mlstudio.algorithms.schapire import SchapireBoostClassifier
from mlstudio.algorithms.svm import SVC
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.data.schema import Problem

ALGORITHMS: tuple[type[Estimator], ...] = (
    ID3Classifier,
    C45Classifier,
    CARTClassifier,
    CARTRegressor,
    BaggingClassifier,
    BaggingRegressor,
    RandomForestClassifier,
    RandomForestRegressor,
    SchapireBoostClassifier,
    AdaBoostClassifier,
    LinearSVC,
    SVC,
    KNeighborsClassifier,
    KNeighborsRegressor,
    LVQClassifier,
    NaiveBayesClassifier,
    LinearRegression,
    LogisticRegression,
    Perceptron,
    MLPClassifier,
    MLPRegressor,
    GeneticFeatureSelector,
    GeneticRegressionSelector,
    KMeans,
    AgglomerativeClustering,
    DBSCAN,
)

KEYS = tuple(dict.fromkeys(algorithm.key for algorithm in ALGORITHMS))


def variants(key: str) -> list[type[Estimator]]:
    if key not in KEYS:
        hint = suggestion(key, KEYS)
        raise InputError(msg("There is no algorithm '{key}'; {hint}", key=key, hint=hint))
    return [algorithm for algorithm in ALGORITHMS if algorithm.key == key]


def mismatch(key: str, problem: Problem) -> Message | None:
    """Why an algorithm cannot take on what a table's target asks for. Clusterers take any table."""
    known = variants(key)
    if any(algorithm.problem in (problem, "clustering") for algorithm in known):
        return None
    title = Message(known[0].title)
    if problem == "clustering":
        return msg("{title} needs a target: the column to predict.", title=title)
    if problem == "regression":
        return msg("{title} predicts classes, and the target holds numbers.", title=title)
    return msg("{title} predicts numbers, and the target holds classes.", title=title)


def algorithm_for(key: str, problem: Problem) -> type[Estimator]:
    """One key covers a classifier and its regressor; the target decides."""
    if reason := mismatch(key, problem):
        raise InputError(reason)
    return next(a for a in variants(key) if a.problem in (problem, "clustering"))


def default_key(problem: Problem) -> str:
    return "kmeans" if problem == "clustering" else "cart"


def configured(algorithm: type[Estimator], assignments: Iterable[str]) -> Estimator:
    """An estimator from settings typed as ``NAME=VALUE``, or ``estimator__NAME=VALUE``."""
    settings, inner = {}, []
    for assignment in assignments:
        name, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(msg("Write a setting as NAME=VALUE, not '{text}'.", text=assignment))
        if name.strip().startswith(INNER) and issubclass(algorithm, Nesting):
            inner.append(assignment.strip().removeprefix(INNER))
        else:
            settings[name.strip()] = algorithm.parameter(name.strip()).parse(text)
    estimator = algorithm(**settings)
    if inner and isinstance(estimator, Nesting):
        base = estimator.base()
        named = [assignment.partition("=")[0].strip() for assignment in inner]
        typed = configured(type(base), inner).get_params()
        estimator.estimator = base.set_params(**{name: typed[name] for name in named})
    return estimator
