"""scikit-learn's estimator conventions, kept without depending on it."""

import sys
from functools import cache
from typing import Any, ClassVar, Self

from mlstudio.core.errors import InputError, NotFittedError
from mlstudio.core.messages import Message, msg, suggestion
from mlstudio.core.parameters import Parameter, is_word, parameters_of
from mlstudio.data.schema import Problem
from mlstudio.models.fitted import FittedModel

_ESTIMATOR_TYPES = {
    "classification": "classifier",
    "regression": "regressor",
    "clustering": "clusterer",
}


@cache
def _also_theirs(their_error: type[Exception]) -> type[NotFittedError]:
    return type("NotFittedError", (NotFittedError, their_error), {})


class Conventions:
    """What ``clone``, ``Pipeline`` and ``GridSearchCV`` ask of a dataclass of settings."""

    problem: ClassVar[Problem]
    model_: FittedModel
    notices_: list[Message]

    @classmethod
    def parameter(cls, name: str) -> Parameter:
        parameters = parameters_of(cls)
        if name not in parameters:
            template = "{algorithm} has no parameter '{name}'; {hint}"
            hint = suggestion(name, parameters)
            raise InputError(msg(template, algorithm=cls.__name__, name=name, hint=hint))
        return parameters[name]

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in parameters_of(type(self))}

    def set_params(self, **settings: Any) -> Self:
        for name, value in settings.items():
            setattr(self, self.parameter(name).name, value)
        return self

    def changed_params(self) -> dict[str, Any]:
        """The settings that are not at their defaults."""
        return {
            name: value
            for name, value in self.get_params(deep=False).items()
            if not (is_word(value) or isinstance(value, int | float | tuple))
            or value != self.parameter(name).default
        }

    def __repr__(self) -> str:
        settings = ", ".join(f"{name}={value!r}" for name, value in self.changed_params().items())
        return f"{type(self).__name__}({settings})"

    def fitted_model(self) -> FittedModel:
        """``model_``, or a clear error before ``fit``."""
        if "model_" in vars(self):
            return self.model_
        # A program that uses scikit-learn expects to catch that library's own error.
        theirs = sys.modules.get("sklearn.exceptions")
        error = _also_theirs(theirs.NotFittedError) if theirs else NotFittedError
        raise error(msg("This {name} is not fitted yet; call fit first.", name=type(self).__name__))

    def __sklearn_is_fitted__(self) -> bool:
        return "model_" in vars(self)

    def __sklearn_tags__(self) -> Any:
        from sklearn import utils

        return utils.Tags(
            estimator_type=_ESTIMATOR_TYPES[self.problem],
            target_tags=utils.TargetTags(required=self.problem != "clustering"),
            classifier_tags=utils.ClassifierTags() if self.problem == "classification" else None,
            regressor_tags=utils.RegressorTags() if self.problem == "regression" else None,
            transformer_tags=utils.TransformerTags() if hasattr(self, "transform") else None,
            input_tags=utils.InputTags(allow_nan=True, string=True),
        )
