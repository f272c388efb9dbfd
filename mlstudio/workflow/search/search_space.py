"""The settings that a search tries: a grid or a random draw over the declared ranges."""

import itertools
import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from numbers import Integral
from typing import Any, Self

import numpy as np
from numpy.random import Generator

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.nesting import INNER, Nesting
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg, suggestion
from mlstudio.core.parameters import Number, Parameter, Sizes, is_word, parameters_of, spelling
from mlstudio.workflow.history import seeded

Settings = Mapping[str, Any]

POINTS = (20, 7)
"""Along each axis of a sweep over one parameter, and over two."""
TRIALS = 30
MOST_CANDIDATES = 2500
_LAYERS = ((4,), (16,), (64,), (16, 16), (32, 16), (64, 32))
_DRAWS_PER_TRIAL = 20


@dataclass(frozen=True)
class Dimension:
    """A parameter with the values to try, or else with a range of numbers."""

    name: str
    parameter: Parameter
    values: tuple[Any, ...] = ()
    bounds: tuple[float, float] | None = None

    @classmethod
    def of(cls, estimator: Estimator, name: str, wanted: Any = None) -> Self:
        """``wanted`` is values, text such as "1,2,5" or "0.1..10", or None for the declared."""
        known = _parameters(estimator)
        if name not in known:
            template = "{title} has no parameter '{name}'; {hint}"
            hint = suggestion(str(name), tunable(estimator))
            raise InputError(msg(template, title=estimator.title, name=name, hint=hint))
        parameter = known[name]
        if wanted is None or (isinstance(wanted, str) and not wanted.strip()):
            return cls._declared(name, parameter)
        if isinstance(wanted, str):
            return cls._typed(name, parameter, wanted)
        given = wanted if isinstance(wanted, Iterable) else [wanted]
        values = tuple(v.item() if isinstance(v, np.generic) else v for v in _limited(given))
        if not values:
            raise InputError(msg("There are no values of {name} to try.", name=name))
        for value in values:
            parameter.check(value)
        return cls(name, parameter, _distinct(values))

    @classmethod
    def _declared(cls, name: str, parameter: Parameter) -> Self:
        if isinstance(parameter, Sizes):
            return cls(name, parameter, _LAYERS)
        if not isinstance(parameter, Number):
            return cls(name, parameter, tuple(parameter.words))
        if parameter.tune is None:
            template = "{name} has no range of its own; give values, such as 1,2,5 or 1..10."
            raise InputError(msg(template, name=name))
        return cls(name, parameter, bounds=parameter.tune)

    @classmethod
    def _typed(cls, name: str, parameter: Parameter, text: str) -> Self:
        if not (isinstance(parameter, Number) and ".." in text):
            parts = text.split(";" if isinstance(parameter, Sizes) else ",")
            return cls(name, parameter, _distinct(parameter.parse(p.strip()) for p in parts))
        low, high = (parameter.parse(end.strip()) for end in text.split("..", 1))
        if not all(type(end) in (int, float) for end in (low, high)) or low >= high:
            template = "Write a range as LOW..HIGH, with two rising numbers, not '{text}'."
            raise InputError(msg(template, text=text))
        return cls(name, parameter, bounds=(low, high))

    @property
    def is_log(self) -> bool:
        ends = self.bounds or self.values
        positive = all(type(end) in (int, float) and end > 0 for end in ends)
        return isinstance(self.parameter, Number) and self.parameter.log and positive

    def spaced(self, points: int) -> Self:
        """With a range replaced by so many values; fewer, if it lacks the whole numbers."""
        if self.bounds is None:
            return self
        values = _distinct(map(self._at, np.linspace(0, 1, points).tolist()))
        return replace(self, values=values, bounds=None)

    def draw(self, rng: Generator) -> Any:
        return (
            self._at(rng.random()) if self.bounds else self.values[rng.integers(len(self.values))]
        )

    def _at(self, share: float) -> float:
        """Rounded to what a person would type."""
        assert self.bounds is not None and isinstance(self.parameter, Number)
        low, high = self.bounds
        value = low ** (1 - share) * high**share if self.is_log else low + (high - low) * share
        if self.parameter.whole:
            return round(value)
        digits = 3 + max(0, int(math.log10(max(abs(low), abs(high)) / (high - low))))
        return float(min(max(float(f"{value:.{digits}g}"), low), high))


@dataclass(frozen=True, eq=False)
class Space:
    """The candidates, each as the settings in which it departs from the estimator."""

    estimator: Estimator
    dimensions: tuple[Dimension, ...]
    candidates: tuple[Settings, ...]
    is_random: bool = False
    """If so, the first candidate is the estimator as it stands. Otherwise they fill a grid."""

    @classmethod
    def of(
        cls,
        estimator: Estimator,
        sweep: Settings,
        search: Settings,
        points: int | None = None,
        trials: int | None = None,
        seed: int = 0,
    ) -> Self:
        """What the options of a command or a function ask for."""
        if (search or trials is not None) if sweep else points is not None:
            raise InputError(msg("Either sweep with points, or search at random with trials."))
        estimator = seeded(estimator)
        if sweep:
            return cls.sweep(estimator, sweep, points)
        return cls.random(estimator, search, trials, seed)

    @classmethod
    def sweep(cls, estimator: Estimator, wanted: Settings, points: int | None = None) -> Self:
        if not 1 <= len(wanted) <= len(POINTS):
            raise InputError(msg("Sweep one parameter or two; search at random over more."))
        points = _count("points", POINTS[len(wanted) - 1] if points is None else points)
        axes = tuple(Dimension.of(estimator, *entry).spaced(points) for entry in wanted.items())
        cells = _limited(itertools.product(*(axis.values for axis in axes)))
        candidates = tuple(dict(zip(wanted, cell, strict=True)) for cell in cells)
        _check_effect(estimator, axes, candidates)
        return cls(estimator, axes, candidates)

    @classmethod
    def random(
        cls, estimator: Estimator, wanted: Settings, trials: int | None = None, seed: int = 0
    ) -> Self:
        """With nothing wanted, over the :func:`usual` parameters."""
        trials = _count("trials", TRIALS if trials is None else trials)
        wanted = wanted or dict.fromkeys(usual(estimator))
        axes = tuple(Dimension.of(estimator, *entry) for entry in wanted.items())
        rng, found = np.random.default_rng(seed), {"{}": dict[str, Any]()}
        for _ in range(trials * _DRAWS_PER_TRIAL):
            drawn = {axis.name: axis.draw(rng) for axis in axes}
            settled = with_settings(estimator, drawn)
            drawn = {name: value for name, value in drawn.items() if applies(settled, name)}
            if any(repr(value) != repr(setting(estimator, n)) for n, value in drawn.items()):
                found[repr(drawn)] = drawn
            if len(found) == trials:
                break
        _check_effect(estimator, axes, list(found.values()))
        return cls(estimator, axes, tuple(found.values()), is_random=True)

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(dimension.name for dimension in self.dimensions)

    def configured(self, candidate: int) -> Estimator:
        return with_settings(self.estimator, self.candidates[candidate])


def tunable(estimator: Estimator) -> dict[str, Parameter]:
    """The parameters that declare what to try, with those of an inner algorithm."""
    known = _parameters(estimator)
    offered = {n: p for n, p in known.items() if not isinstance(p, Number) or p.tune}
    return dict(sorted(offered.items(), key=lambda entry: entry[1].advanced))


def usual(estimator: Estimator) -> list[str]:
    """The main settings that matter now, without the choices that switch others on and off."""
    known = tunable(estimator)
    switches = {"estimator", *(name for parameter in known.values() for name in parameter.when)}
    main = (name for name, parameter in known.items() if not parameter.advanced)
    return [n for n in main if n.removeprefix(INNER) not in switches and applies(estimator, n)]


def applies(estimator: Estimator, name: str) -> bool:
    owner, own = _owner(estimator, name)
    known = parameters_of(type(owner))
    return own in known and known[own].applies(owner.get_params(deep=False))


def setting(estimator: Estimator, name: str) -> Any:
    return getattr(*_owner(estimator, name), None)


def with_settings(estimator: Estimator, settings: Settings) -> Estimator:
    """An unfitted copy."""
    changed = replace(estimator, **{n: v for n, v in settings.items() if not n.startswith(INNER)})
    inner = {n.removeprefix(INNER): v for n, v in settings.items() if n.startswith(INNER)}
    if inner and isinstance(changed, Nesting):
        changed.estimator = with_settings(changed.base(), inner)
    return changed


def value_text(value: Any) -> str:
    """As it is typed at the command line."""
    if isinstance(value, tuple | list):
        return ",".join(map(str, value)) or "none"
    return spelling(value) if is_word(value) else str(value).removesuffix(".0")


def settings_text(settings: Settings) -> str:
    return ", ".join(f"{name}={value_text(value)}" for name, value in settings.items())


def changes_text(estimator: Estimator) -> str:
    """The settings that are not at their defaults, but for the seed."""
    return settings_text(
        {n: v for n, v in estimator.changed_params().items() if n != "random_state"}
    )


def _owner(estimator: Estimator, name: str) -> tuple[Estimator, str]:
    if name.startswith(INNER) and isinstance(estimator, Nesting):
        return _owner(estimator.base(), name.removeprefix(INNER))
    return estimator, name


def _parameters(estimator: Estimator) -> dict[str, Parameter]:
    known = dict(parameters_of(type(estimator)))
    if isinstance(estimator, Nesting) and estimator.estimator != "auto":
        known |= {INNER + name: own for name, own in _parameters(estimator.base()).items()}
    return known


def _check_effect(
    estimator: Estimator, axes: Sequence[Dimension], candidates: Sequence[Settings]
) -> None:
    names = [axis.name for axis in axes]
    if "estimator" in names and any(name.startswith(INNER) for name in names):
        raise InputError(msg("Vary the inner algorithm or its settings, not both."))
    for axis in axes:
        if not any(applies(with_settings(estimator, own), axis.name) for own in candidates):
            needs = " and ".join(
                f"{name}={'|'.join(map(spelling, values))}"
                for name, values in axis.parameter.when.items()
            )
            raise InputError(msg("{name} matters only with {needs}.", name=axis.name, needs=needs))


def _count(name: str, value: Any) -> int:
    if not isinstance(value, Integral) or not 2 <= int(value) <= MOST_CANDIDATES:
        template = "'{name}' must be a whole number from 2 to {most:,}, not {value}."
        raise InputError(msg(template, name=name, most=MOST_CANDIDATES, value=value))
    return int(value)


def _limited(values: Iterable[Any]) -> list[Any]:
    some = list(itertools.islice(values, MOST_CANDIDATES + 1))
    if len(some) > MOST_CANDIDATES:
        raise InputError(msg("A search tries at most {most:,} settings.", most=MOST_CANDIDATES))
    return some


def _distinct(values: Iterable[Any]) -> tuple[Any, ...]:
    return tuple({repr(value): value for value in values}.values())
