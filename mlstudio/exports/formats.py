"""Exporting a model in the format that a file's name asks for."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from mlstudio.algorithms.base import Estimator
from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike, atomic_write, check_destination
from mlstudio.core.messages import listing, msg
from mlstudio.data.inputs import warn
from mlstudio.exports.checking import Answers, check
from mlstudio.exports.tree_text import to_graphviz, to_rules
from mlstudio.models.fitted import FittedModel


def _onnx(model: FittedModel, title: str) -> list[bytes]:
    from mlstudio.exports.onnx.pipeline import to_onnx
    from mlstudio.exports.onnx.running import run_graph

    content = to_onnx(model, title)
    check(model, lambda rows: Answers(*run_graph(content, rows)))
    return [content]


def _python(model: FittedModel, title: str) -> list[bytes]:
    from mlstudio.exports.python.assembly import run_python, to_python

    pieces = to_python(model, title)
    check(model, partial(run_python, pieces))
    return [piece.encode() for piece in pieces]


def _sql(model: FittedModel, title: str) -> list[bytes]:
    from mlstudio.exports.tree_sql import run_sql, to_sql

    query = to_sql(model)
    check(model, partial(run_sql, model, query))
    return [query.encode()]


_FORMATS: dict[str, Callable[[FittedModel, str], list[bytes]]] = {
    ".onnx": _onnx,
    ".py": _python,
    ".sql": _sql,
    ".txt": lambda model, _: [to_rules(model).encode()],
    ".dot": lambda model, _: [to_graphviz(model).encode()],
}


def export(estimator: Estimator, path: PathLike) -> None:
    """Write a fitted estimator, with its preprocessing, in the format of the file's name.

    Any model goes to ``.onnx`` and ``.py``; a single tree also to ``.sql``, ``.txt`` (rules) and
    ``.dot`` (Graphviz). A file that can be run is first tried against the model, and refused if
    they disagree. A model that contains training rows says so in a :class:`Notice`.
    """
    write_export(estimator, path)
    warn(estimator.fitted_model().cautions())


def write_export(estimator: Estimator, path: PathLike) -> None:
    """:func:`export` for callers that show the model's cautions themselves."""
    model = estimator.fitted_model()
    if (content_of := _FORMATS.get(Path(path).suffix.lower())) is None:
        template = "Cannot write '{path}': the name must end in one of {ends}."
        raise InputError(msg(template, path=path, ends=listing(_FORMATS, most=len(_FORMATS))))
    check_destination(path, ())
    content = content_of(model, type(estimator).__name__)
    with atomic_write(path) as stream:
        stream.writelines(content)
