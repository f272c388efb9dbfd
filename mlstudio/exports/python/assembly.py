"""Putting the file together: its functions, the parts that they need, and the model's numbers."""

import ast
from collections import defaultdict
from collections.abc import Iterable
from functools import cache
from importlib import resources
from typing import Any, NamedTuple

from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import Feature
from mlstudio.exports.checking import Answers, Columns
from mlstudio.exports.python.literals import Writer
from mlstudio.exports.python.parts import columns
from mlstudio.exports.python.translation import encoded
from mlstudio.models.fitted import FittedModel

_PARTS = "mlstudio.exports.python.parts"
_MODULES = "base", "columns", "pipeline", "tree", "ensemble", "scored", "nearest"

_HEADER = '''"""A trained {title}, exported by mlstudio. It needs only NumPy.

Call predict(columns) with a mapping from the name of each of FEATURES to its values: a dict of
lists or arrays, or a data frame. None, NaN and "" are missing values, and so is a new category.
{cautions}"""'''

_FUNCTIONS = {
    "classification": '''def predict(columns: Any) -> Array:
    """The class of each row."""
    return np.array(CLASSES)[MODEL.choices(read_rows(columns, FEATURES))]


def predict_proba(columns: Any) -> Array:
    """A line for each row, with the probability of each of CLASSES."""
    return MODEL.outputs(read_rows(columns, FEATURES))''',
    "regression": '''def predict(columns: Any) -> Array:
    """The value of TARGET for each row."""
    return MODEL.outputs(read_rows(columns, FEATURES))[:, 0]''',
    "clustering": '''def predict(columns: Any) -> Array:
    """The cluster of each row, counted from 0. Noise is -1."""
    return MODEL.outputs(read_rows(columns, FEATURES))[:, 0]''',
}


class _Definition(NamedTuple):
    source: str
    uses: frozenset[str]


def to_python(model: FittedModel, title: str) -> list[str]:
    """The file, in pieces that can be run one after another."""
    learned, target = encoded(model.encoding, model.learned), model.target
    writer = Writer(learned)
    facts = writer.assignments("FEATURES", tuple(map(_reader, model.features)))
    if target.problem != "clustering":
        facts += writer.assignments("TARGET", target.name)
    if target.classes:
        facts += writer.assignments("CLASSES", target.classes)
    numbers = writer.assignments("MODEL", learned)
    imports, code = _needed({*writer.needs, "read_rows"})
    cautions = "".join(f"\n{caution}\n" for caution in model.cautions())
    head = _HEADER.format(title=title, cautions=cautions) + "\n\n" + imports
    pieces = [head, *code, _FUNCTIONS[target.problem], "\n".join(facts), *numbers]
    return [f"{piece}\n\n\n" for piece in pieces[:-1]] + [f"{pieces[-1]}\n"]


def run_python(pieces: Iterable[str], rows: Columns) -> Answers:
    """Piece by piece, as compiling a large file at once would hold up every other thread."""
    module: dict[str, Any] = {"__name__": "exported"}
    for piece in pieces:
        checkpoint()
        exec(compile(piece, "<exported>", "exec"), module)
    module["warn"] = lambda *_, **__: None  # The rows hold new categories on purpose.
    shares = module["predict_proba"](rows) if "predict_proba" in module else None
    return Answers(module["predict"](rows), shares)


def _reader(feature: Feature) -> columns.Number | columns.Category:
    if feature.is_categorical:
        return columns.Category(feature.name, feature.levels)
    return (columns.Date if feature.kind == "datetime" else columns.Number)(feature.name)


def _needed(names: set[str]) -> tuple[str, list[str]]:
    """The imports and the definitions that these names rest on."""
    origins, definitions = _library()
    waiting = list(names)
    while waiting:
        if definition := definitions.get(waiting.pop()):
            waiting += definition.uses - names
            names |= definition.uses
    taken = defaultdict(list)
    for name in sorted(names & origins.keys()):
        taken[origins[name][0]].append(origins[name][1])
    lines = [f"import {name}" for name in taken.pop("", [])]
    lines += [f"from {module} import {', '.join(taken[module])}" for module in sorted(taken)]
    groups = ([line for line in lines if ("numpy" in line) == late] for late in (False, True))
    code = [definition.source for name, definition in definitions.items() if name in names]
    return "\n\n".join(map("\n".join, groups)), code


@cache
def _library() -> tuple[dict[str, tuple[str, str]], dict[str, _Definition]]:
    """By name: the module and the spelling of each import of the parts, and each definition."""
    origins: dict[str, tuple[str, str]] = {}
    definitions = {}
    for module in _MODULES:
        text = (resources.files(_PARTS) / f"{module}.py").read_text(encoding="utf-8")
        lines = [line.partition("  # noqa")[0] for line in text.splitlines()]
        for node in ast.parse(text).body:
            if isinstance(node, ast.Import | ast.ImportFrom):
                if not (origin := getattr(node, "module", "")).startswith(_PARTS):
                    origins |= {a.asname or a.name: (origin, ast.unparse(a)) for a in node.names}
            elif isinstance(node, ast.Assign | ast.ClassDef | ast.FunctionDef):
                name = ast.unparse(node.targets[0]) if isinstance(node, ast.Assign) else node.name
                start = min(part.lineno for part in (node, *getattr(node, "decorator_list", ())))
                uses = frozenset(n.id for n in ast.walk(node) if isinstance(n, ast.Name))
                definitions[name] = _Definition("\n".join(lines[start - 1 : node.end_lineno]), uses)
    return origins, definitions
