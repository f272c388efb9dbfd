"""A single tree as one SQL query."""

import math
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.schema import Label
from mlstudio.exports.checking import Answers, Columns
from mlstudio.exports.tree_text import branch_condition, leaf_rules, shares_rows, tree_of
from mlstudio.kernels.tree_nodes import FEATURE
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree_rules import Condition

MOST_LEAVES = 10_000
_LONGEST = 5_000_000
_TERMS_AT_ONCE = 100
"""Databases limit how deep an expression is, and a sum is as deep as it is long."""
_TIE = "5e-13"

_HEADER = """\
-- A decision tree, exported by mlstudio. It adds a prediction to the rows of a table or view named
-- data. NULL is a missing value, and so is a new category. Dates are seconds since 1970.
"""
_SHARING = """\
-- A row with a missing value goes down every branch, in the shares that the training rows did.
-- Each term of a sum is a leaf: its value, times how much of the row passes each test on the way.
"""


def to_sql(model: FittedModel) -> str:
    if (n_leaves := int(tree_of(model).is_leaf.sum())) > MOST_LEAVES:
        template = "The tree has {n:,} leaves, and the limit for SQL is {most:,}; prune it."
        raise InputError(msg(template, n=n_leaves, most=MOST_LEAVES))
    with closing(sqlite3.connect(":memory:")) as database:
        query = _Query(model, database)
        return _HEADER + (query.blended() if shares_rows(model) else query.nested())


def run_sql(model: FittedModel, query: str, rows: Columns) -> Answers:
    tree = tree_of(model)
    tested = np.unique(tree.links[~tree.is_leaf, FEATURE]).tolist() or [0]
    names = [model.features[j].name for j in tested]
    try:
        with closing(sqlite3.connect(":memory:")) as database:
            database.execute(f"CREATE TABLE data ({', '.join(map(_quoted, names))})")
            gaps = ", ".join(["NULLIF(?, '')"] * len(names))  # SQLite stores NaN as NULL.
            cells = zip(*(rows[name].tolist() for name in names), strict=True)
            database.executemany(f"INSERT INTO data VALUES ({gaps})", cells)
            results = np.array(database.execute(query).fetchall(), object)[:, len(names) :]
    except (sqlite3.Error, ValueError) as error:
        raise InputError(msg("SQL cannot express this tree: {cause}.", cause=error)) from error
    return Answers(results[:, -1], results[:, :-1].astype(float) if results.shape[1] > 1 else None)


def _quoted(text: str, mark: str = '"') -> str:
    return mark + text.replace(mark, 2 * mark) + mark


class _Query:
    def __init__(self, model: FittedModel, database: sqlite3.Connection) -> None:
        self._model, self._tree, self._database = model, tree_of(model), database
        self._taken = {feature.name.casefold() for feature in model.features}
        self._numbers: dict[float, str] = {}
        self._length = 0

    def nested(self) -> str:
        """One CASE within another."""
        sizes, parents = np.ones(len(self._tree), int), self._tree.lineage()[0]
        for node in range(len(sizes) - 1, 0, -1):
            sizes[parents[node]] += sizes[node]
        answer = self._case(0, "  ", sizes.tolist(), self._tree.answers().tolist())
        return f"SELECT data.*,\n  {answer} AS {self._output('prediction')}\nFROM data;\n"

    def _case(self, node: int, indent: str, sizes: list[int], answers: list[float]) -> str:
        """The largest branch goes on in the same CASE, so n leaves nest at most log2(n) deep."""
        lines = []
        while children := self._tree.children(node):
            checkpoint()
            largest = max(reversed(children), key=sizes.__getitem__)
            for child in children:
                if child != largest:
                    test = self._test(branch_condition(self._model, node, child))
                    then = self._case(child, indent + "  ", sizes, answers)
                    lines.append(f"{indent}  WHEN {test} THEN {then}")
            node = largest
        classes = self._model.target.classes
        answer = self._value(classes[int(answers[node])] if classes else answers[node])
        if not lines:
            return answer
        return "\n".join(["CASE", *lines, f"{indent}  ELSE {answer}", f"{indent}END"])

    def blended(self) -> str:
        """For each class, a sum over the leaves; then the first class with the largest sum."""
        classes = self._model.target.classes
        terms: list[list[str]] = [[] for _ in classes]
        for rule in leaf_rules(self._model):
            factors, values = list(map(self._share, rule.conditions)), self._tree.values[rule.node]
            for k in np.flatnonzero(values):
                terms[k].append(self._counted(" * ".join([repr(float(values[k])), *factors])))
        names = [self._output(f"probability_{label}") for label in classes]
        sums = ",\n".join(f"    {_sum(own)} AS {n}" for own, n in zip(terms, names, strict=True))
        choices = "".join(
            self._counted(f"    WHEN {' AND '.join(_beats(names, k))} THEN {self._value(label)}\n")
            for k, label in enumerate(classes[:-1])
        )
        return (
            f"{_SHARING}WITH shares AS MATERIALIZED (\n  SELECT data.*,\n{sums}\n  FROM data\n)\n"
            f"SELECT shares.*,\n  CASE\n{choices}    ELSE {self._value(classes[-1])}\n"
            f"  END AS {self._output('prediction')}\nFROM shares;\n"
        )

    def _test(self, condition: Condition) -> str:
        """True for the rows that pass; false or NULL for the others."""
        column = _column(condition)
        if not condition.missing:
            return self._known(condition)
        if not condition.feature.is_categorical:
            return f"{self._known(condition)} OR {column} IS NULL"
        failing = self._listed(condition, _codes(condition, passing=False))
        return f"{column} NOT IN ({failing}) OR {column} IS NULL" if failing else "1 = 1"

    def _share(self, condition: Condition) -> str:
        known = f"{_column(condition)} IS NOT NULL"
        if condition.feature.is_categorical:
            known = self._among(condition, _codes(condition, passing=False))
        passes = self._known(condition)
        return f"CASE WHEN {passes} THEN 1 WHEN {known} THEN 0 ELSE {condition.missing!r} END"

    def _known(self, condition: Condition) -> str:
        if condition.feature.is_categorical:
            return self._among(condition, _codes(condition, passing=True))
        if condition.low >= condition.high:
            return "1 = 0"
        column, ends = _column(condition), ((">", condition.low), ("<=", condition.high))
        tests = [f"{column} {sign} {self._value(x)}" for sign, x in ends if math.isfinite(x)]
        return " AND ".join(tests) or f"{column} IS NOT NULL"

    def _among(self, condition: Condition, codes: list[int]) -> str:
        listed = self._listed(condition, codes)
        if len(codes) == 1:
            return f"{_column(condition)} = {listed}"
        return f"{_column(condition)} IN ({listed})" if codes else "1 = 0"

    def _listed(self, condition: Condition, codes: Iterable[int]) -> str:
        return self._counted(", ".join(_quoted(condition.feature.levels[c], "'") for c in codes))

    def _value(self, value: Label) -> str:
        if isinstance(value, str):
            return _quoted(value, "'")
        if not isinstance(value, float):
            return str(value).upper()
        if value not in self._numbers:
            read = self._database.execute
            self._numbers[value] = next(
                text for text in _spellings(value) if read(f"SELECT {text}").fetchone()[0] == value
            )
        return self._numbers[value]

    def _output(self, name: str) -> str:
        while name.casefold() in self._taken:
            name += "_"
        self._taken.add(name.casefold())
        return _quoted(name)

    def _counted(self, text: str) -> str:
        self._length += len(text)
        if self._length > _LONGEST:
            raise InputError(msg("The tree is too large for one SQL query; prune it."))
        return text


def _column(condition: Condition) -> str:
    """With its table, or SQLite would take the name of a column that is not there for a text."""
    return f"data.{_quoted(condition.feature.name)}"


def _codes(condition: Condition, *, passing: bool) -> list[int]:
    if passing != condition.negated:
        return sorted(condition.codes)
    return [code for code in range(len(condition.feature.levels)) if code not in condition.codes]


def _spellings(value: float) -> Iterator[str]:
    """SQLite reads some decimals one bit off. It cannot misread powers of two."""
    yield repr(value)
    yield f"{value:.18e}"
    fraction, exponent = math.frexp(value)
    whole, rest = divmod(abs(exponent - 53), 50)
    steps = [f"{int(fraction * 2**53)}e0", *[str(2**50)] * whole, str(2**rest)]
    yield f"({(' * ' if exponent > 53 else ' / ').join(steps)})"


def _beats(names: list[str], k: int) -> list[str]:
    return [f"{names[k]} + {_TIE} >= {later}" for later in names[k + 1 :]]


def _sum(terms: list[str]) -> str:
    plus = "\n    + "
    while len(terms) > _TERMS_AT_ONCE:
        starts = range(0, len(terms), _TERMS_AT_ONCE)
        terms = [f"({plus.join(terms[at : at + _TERMS_AT_ONCE])})" for at in starts]
    return plus.join(terms) or "0.0"
