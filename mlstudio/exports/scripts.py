"""A run as a Python script, or as a command line, that trains the same model."""

import json
import os
import re
import shlex
import subprocess
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import asdict
from typing import Any

import numpy as np

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.parameters import is_word, spelling
from mlstudio.data.options import SEPARATORS
from mlstudio.exports.python.literals import literal
from mlstudio.workflow.recipe import Recipe

_WIDTH = 88


def as_python(recipe: Recipe, estimator: Estimator) -> str:
    roles = {"target": recipe.target, "ignore": list(recipe.ignore)}
    reading = [literal(str(recipe.path)), *_keywords(_given(roles) | recipe.reading)]
    lines = ["import mlstudio", "", _call("table = mlstudio.read_table", reading)]
    edits = _keywords(_given({"use": list(recipe.use), "predict": recipe.predict}))
    if recipe.excluded:
        rows = (str(r.start) if len(r) == 1 else f"*{r!r}" for r in recipe.excluded)
        edits.append(f"exclude=[{', '.join(rows)}]")
    if edits:
        lines.append(_call("table = mlstudio.edit_table", ["table", *edits]))
    if recipe.hold_out:
        lines.append("table, test = mlstudio.hold_out(table)")
    if recipe.validation:
        reading = [literal(str(recipe.validation)), "like=table", *_keywords(recipe.reading)]
        lines.append(_call("validation = mlstudio.read_table", reading))
    lines += [
        "",
        _call(f"model = mlstudio.{type(estimator).__name__}", _keywords(_settings(estimator))),
        f"model.fit(table{', validation=validation' if recipe.validation else ''})",
        'print("Score on the test rows:", model.score(test))'
        if recipe.hold_out
        else "print(model.predict(table))",
    ]
    return "\n".join(lines) + "\n"


def as_command(recipe: Recipe, estimator: Estimator) -> str:
    """Quoted for a POSIX shell, or on Windows for its command prompt."""
    stem = re.sub(r"\W+", "-", recipe.path.stem).strip("-") or "model"
    words = ["mlstudio", "train", str(recipe.path)]
    for option in (*_table_options(recipe), ("--algorithm", estimator.key), *_set(estimator)):
        words += option
    words += ["--out", f"{stem}-{estimator.key}.mls"]
    return subprocess.list2cmdline(words) if os.name == "nt" else shlex.join(words)


def _table_options(recipe: Recipe) -> Iterator[tuple[str, ...]]:
    options = asdict(recipe.options)
    if (day_first := options.pop("day_first")) is not None:
        yield ("--day-first" if day_first else "--month-first",)
    if options["separator"] in ("\t", " "):
        options["separator"] = SEPARATORS[options["separator"]].lower()
    options |= {"target": recipe.target, "predict": recipe.predict, "validation": recipe.validation}
    yield from ((f"--{name}", str(value)) for name, value in options.items() if value is not None)
    yield from (("--kind", f"{name}={kind}") for name, kind in recipe.kinds.items())
    yield from (("--ignore", name) for name in recipe.ignore)
    yield from (("--use", name) for name in recipe.use)
    if recipe.excluded:
        rows = (f"{r.stop}" if len(r) == 1 else f"{r.start + 1}-{r.stop}" for r in recipe.excluded)
        yield "--exclude", ",".join(rows)
    if recipe.hold_out:
        yield ("--hold-out-test-rows",)


def _set(estimator: Estimator) -> Iterator[tuple[str, str]]:
    for name, value in _settings(estimator).items():
        if name == "random_state" and isinstance(value, int):
            yield "--seed", str(value)
        else:
            yield "--set", f"{name}={_typed(estimator, name, value)}"


def _typed(estimator: Estimator, name: str, value: Any) -> str:
    """The text that the command reads as this value."""
    parameter = estimator.parameter(name)
    with suppress(InputError, TypeError):
        text = spelling(value) if is_word(value) else json.dumps(value, separators=(",", ":"))
        read = parameter.meaning(parameter.parse(text))
        if read == parameter.meaning(value) or (isinstance(read, tuple) and read == (value,)):
            return text
    template = "The command line cannot express the setting {name}; copy the run as Python."
    raise InputError(msg(template, name=name))


def _settings(estimator: Estimator) -> dict[str, Any]:
    """Those that are not at their defaults, and the seed."""
    settings = estimator.changed_params() | {"random_state": estimator.random_state}
    return {
        name: value.tolist() if isinstance(value, np.ndarray | np.generic) else value
        for name, value in settings.items()
    }


def _given(values: dict[str, Any]) -> dict[str, Any]:
    return {name: value for name, value in values.items() if value}


def _keywords(values: dict[str, Any]) -> list[str]:
    return [f"{name}={_source(value)}" for name, value in values.items()]


def _source(value: Any) -> str:
    if isinstance(value, Estimator):
        return f"mlstudio.{type(value).__name__}({', '.join(_keywords(_settings(value)))})"
    if isinstance(value, list):
        return f"[{', '.join(map(_source, value))}]"
    if isinstance(value, dict):
        return "{" + ", ".join(f"{_source(k)}: {_source(v)}" for k, v in value.items()) + "}"
    return literal(value)


def _call(function: str, arguments: list[str]) -> str:
    line = f"{function}({', '.join(arguments)})"
    if len(line) <= _WIDTH:
        return line
    return "\n".join([f"{function}(", *(f"    {argument}," for argument in arguments), ")"])
