"""The contract of an algorithm: a dataclass of settings with one training generator."""

from dataclasses import dataclass, replace
from typing import Any, ClassVar, Self

import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray

from mlstudio.algorithms.conventions import Conventions
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.core.parameters import choice, integer, parameters_of
from mlstudio.core.steps import Step, Training, finish, relay
from mlstudio.data.dataset import Dataset
from mlstudio.data.encoding import Encoding, fit_encoding
from mlstudio.data.inputs import labelled_rows, rows_for, training_data, warn
from mlstudio.data.schema import Target
from mlstudio.kernels.arrays import Ints, Matrix
from mlstudio.models.base import NOISE, Model
from mlstudio.models.fitted import FittedModel
from mlstudio.models.scores import score_of
from mlstudio.models.silhouette import clustered_silhouettes


def scaling(default: str = "standard") -> Any:
    """Declares ``scale``, which every method that depends on the units of its features has."""
    return choice(
        default,
        {"standard": "Standardise", "minmax": "From 0 to 1", "none": "None"},
        label="Scaling",
        help="Puts numeric features on one scale, so that none wins by its units.",
        advanced=True,
    )


@dataclass(kw_only=True, eq=False, repr=False)
class Estimator(Conventions):
    """Subclass :class:`Classifier`, :class:`Regressor` or :class:`Clusterer`; write ``train``."""

    key: ClassVar[str]
    """Its name at the command line. A classifier and its regressor share one."""
    title: ClassVar[str]
    family: ClassVar[str]
    native: ClassVar[bool] = False
    """Whether ``train`` takes category codes and NaN. Otherwise it gets complete numbers."""

    impute: str = choice(
        "auto",
        {"auto": "Automatic", "mean": "Mean or most frequent", "median": "Median or most frequent"},
        label="Missing values",
        help="What stands in for a missing value. Automatic lets trees handle it themselves.",
        advanced=True,
    )
    random_state: int | None = integer(
        0,
        low=0,
        high=2**32 - 1,
        words={None: "New each time"},
        also=(np.random.RandomState, Generator),
        label="Seed",
        help="The same seed gives the same model.",
        advanced=True,
    )

    @classmethod
    def purpose(cls) -> str:
        """What the method does: the first line of its docstring."""
        return (cls.__doc__ or "").partition("\n")[0]

    def train(self, data: Dataset, rng: Generator) -> Training[Model]:
        """The method itself, on encoded rows. All chance comes from ``rng``."""
        raise NotImplementedError

    def objection(self, data: Dataset) -> Message | None:
        """Why this method does not suit these raw rows, if it does not. It must be quick."""
        return None

    def uses_validation_rows(self) -> bool:
        """Whether these settings make use of ``Dataset.validation``."""
        return False

    def scale_in_use(self) -> str:
        """How the rows are scaled before ``train`` gets them."""
        return getattr(self, "scale", "none")

    def training(self, data: Dataset) -> Training[FittedModel]:
        """Fit the preprocessing and the method on these raw rows and on nothing else.

        Every model is made here, whether by ``fit``, the window or a fold, so none can leak.
        """
        self.check(data)
        scale = self.scale_in_use()
        encoding, encoded = fit_encoding(data, native=self.native, scale=scale, impute=self.impute)
        yield from encoded.notices
        rng = np.random.default_rng(self.random_state)
        return (yield from with_encoding(self.train(encoded, rng), encoding, data.target))

    def check(self, data: Dataset) -> None:
        """Refuse settings that are out of range, and rows that cannot be learned from."""
        for name, parameter in parameters_of(type(self)).items():
            parameter.check(getattr(self, name))
        if not len(data):
            raise InputError(msg("There are no rows to learn from."))
        if data.problem == "classification" and data.y.min() == data.y.max():
            template = (
                "The target '{name}' has only one class, '{label}', so there is nothing to learn."
            )
            label = data.target.classes[data.y[0]]
            raise InputError(msg(template, name=data.target.name, label=label))
        if objection := self.objection(data):
            raise InputError(objection)

    def fit(self, X: Any, y: Any = None, *, validation: Any = None) -> Self:
        """Train on a table, array or frame. ``y`` holds the targets, or names their column.

        ``validation`` is a table with the target column, or a pair ``(X, y)``, for the settings
        that judge on rows set aside.
        """
        data = training_data(X, y, self.problem)
        if validation is not None:
            rows, answers = validation if isinstance(validation, tuple) else (validation, None)
            data = with_validation(data, rows, answers)
        notices = list(data.notices)
        self.model_ = finish(self.training(data), notices)
        self.notices_ = notices
        warn(notices)
        return self

    def predict(self, X: Any) -> NDArray[Any]:
        """A label, value or cluster number for each row. Columns are matched by name."""
        model = self.fitted_model()
        return model.labels(model.predict(self._rows(X)))

    def with_model(self, model: FittedModel) -> Self:
        """A fitted estimator with these settings."""
        estimator = replace(self)
        estimator.model_, estimator.notices_ = model, []
        return estimator

    @property
    def n_features_in_(self) -> int:
        return len(self.fitted_model().features)

    @property
    def _learned(self) -> Any:
        return self.fitted_model().learned

    def _rows(self, X: Any) -> Matrix:
        notices: list[Message] = []
        rows = rows_for(X, self.fitted_model().features, notices, type(self).__name__)
        warn(notices)
        return rows

    def _inputs(self, X: Any) -> Matrix:
        return self.fitted_model().encoding.apply(self._rows(X))


def with_encoding(
    training: Training[Model], encoding: Encoding, target: Target
) -> Training[FittedModel]:
    """The same training, whose snapshots and model take raw rows."""

    def change(step: Step) -> Step:
        if (learned := step.snapshot) is None:
            return step
        return replace(step, snapshot=lambda: FittedModel(encoding, target, learned(), False))

    return FittedModel(encoding, target, (yield from relay(training, change)))


def with_validation(data: Dataset, rows: Any, answers: Any = None) -> Dataset:
    """Attach the user's validation rows, coded as the training rows are."""
    validation = labelled_rows(rows, answers, data.features, data.target)
    if data.problem == "classification" and validation.y.max(initial=0) >= data.n_classes:
        raise InputError(msg("The validation rows hold a class that the training rows lack."))
    if not len(validation):
        raise InputError(msg("The validation table has no rows."))
    return replace(data, validation=validation, notices=data.notices + validation.notices)


class _Supervised(Estimator):
    def score(self, X: Any, y: Any = None) -> float:
        """Accuracy for classes, R² for numbers."""
        model = self.fitted_model()
        data = labelled_rows(X, y, model.features, model.target, type(self).__name__)
        warn(data.notices)
        if not len(data):
            raise InputError(msg("There are no rows to score."))
        return float(score_of(data.problem, data.y, model.predict(data.X)))


class Classifier(_Supervised):
    problem = "classification"

    @property
    def classes_(self) -> NDArray[Any]:
        return np.array(self.fitted_model().target.classes)

    @property
    def n_classes_(self) -> int:
        return len(self.fitted_model().target.classes)

    def predict_proba(self, X: Any) -> Matrix:
        """A column for each of ``classes_``."""
        return self.fitted_model().probabilities(self._rows(X))

    def predict_log_proba(self, X: Any) -> Matrix:
        """The logarithm of :meth:`predict_proba`."""
        with np.errstate(divide="ignore"):
            return np.log(self.predict_proba(X))


class Regressor(_Supervised):
    problem = "regression"


class Clusterer(Estimator):
    problem = "clustering"

    @property
    def labels_(self) -> Ints:
        """The cluster of each training row. A model file does not keep these."""
        return self._learned.assignment

    def fit_predict(self, X: Any, y: Any = None) -> Ints:
        return self.fit(X, y).labels_

    def score(self, X: Any, y: Any = None) -> float:
        """The mean silhouette of these rows in their predicted clusters. Noise scores 0, and so
        does everything if there are not two clusters to compare."""
        model = self.fitted_model()
        rows = self._rows(X)
        labels = model.predict(rows)
        clustered = labels != NOISE
        if not 1 < len(np.unique(labels[clustered])) < clustered.sum():
            return 0.0
        inputs = model.encoding.apply(rows)
        return float(clustered_silhouettes(model.learned, inputs, labels).sum() / len(rows))


def too_few_rows(n_clusters: int, n_rows: int) -> Message | None:
    template = "{k:,} clusters need as many rows, and there {n:is only # sample|are only #}."
    return msg(template, k=n_clusters, n=n_rows) if n_rows < n_clusters else None


def too_few_points(n_distinct: int) -> Message:
    template = "There are only {n:# distinct point|# distinct points}, so as many clusters."
    return msg(template, n=n_distinct)
