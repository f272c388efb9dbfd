"""Algorithms that take another algorithm as a setting."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import replace
from functools import cached_property
from typing import Any, Self

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, msg
from mlstudio.data.dataset import Dataset
from mlstudio.data.schema import Problem

INNER = "estimator__"
"""What the names of the inner algorithm's settings begin with."""


class Titles(Mapping[Any, str]):
    """The admitted algorithms' titles by key. The catalog imports this, so it is read late."""

    def __init__(
        self, problem: Problem, admits: Callable[[type[Estimator]], bool], **first: str
    ) -> None:
        self._problem, self._admits, self._first = problem, admits, first

    @cached_property
    def _titles(self) -> dict[Any, str]:
        from mlstudio.algorithms.catalog import ALGORITHMS

        admitted = (a for a in ALGORITHMS if a.problem == self._problem and self._admits(a))
        return {**self._first, **{algorithm.key: algorithm.title for algorithm in admitted}}

    def __getitem__(self, key: Any) -> str:
        return self._titles[key]

    def __iter__(self) -> Iterator[Any]:
        return iter(self._titles)

    def __len__(self) -> int:
        return len(self._titles)


class Nesting(Estimator):
    """Has the setting ``estimator``, whose own are ``estimator__NAME``."""

    estimator: Any

    def base(self) -> Estimator:
        from mlstudio.algorithms.catalog import algorithm_for

        if isinstance(self.estimator, str):
            return algorithm_for(self.estimator, self.problem)()
        return self.estimator

    def objection(self, data: Dataset) -> Message | None:
        base = self.base()
        if base.problem != self.problem:
            template = (
                "The base of {name} must predict the same kind of target, and {base} does not."
            )
            return msg(template, name=type(self).__name__, base=type(base).__name__)
        base.check(data)
        return None

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        settings = super().get_params()
        if deep and isinstance(self.estimator, Estimator):
            settings |= {INNER + k: v for k, v in self.estimator.get_params().items()}
        return settings

    def set_params(self, **settings: Any) -> Self:
        nested = {k.removeprefix(INNER): v for k, v in settings.items() if k.startswith(INNER)}
        super().set_params(**{k: v for k, v in settings.items() if not k.startswith(INNER)})
        if nested and not isinstance(self.estimator, Estimator):
            raise InputError(msg("To change the base's settings, give it as an estimator."))
        if nested:
            self.estimator = replace(self.estimator).set_params(**nested)
        return self
