"""How to get the rows of a run again from files. A recipe is followed once, to be sure of it."""

import hashlib
import io
import re
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs
import polars as pl

from mlstudio.algorithms.base import with_validation
from mlstudio.core.errors import InputError
from mlstudio.core.files import atomic_write, expanded
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset, pieces
from mlstudio.data.kinds import with_kind
from mlstudio.data.options import ImportOptions
from mlstudio.data.preparing import dataset_from
from mlstudio.data.reading import read_table
from mlstudio.data.schema import Kind
from mlstudio.data.table import Column, Table
from mlstudio.workflow.stage import Stage
from mlstudio.workflow.table_edits import PROBLEMS, edit_table, only_rows, stretches

_MOST_STRETCHES = 500
"""More excluded rows than these would make a command too long to type."""
_MOST_AMENDMENTS = 6


@dataclass(frozen=True)
class Recipe:
    """It says only what reading the file would not guess."""

    path: Path
    options: ImportOptions = field(default_factory=ImportOptions)
    target: str | None = None
    kinds: Mapping[str, Kind] = field(default_factory=dict)
    ignore: tuple[str, ...] = ()
    use: tuple[str, ...] = ()
    predict: str | None = None
    excluded: tuple[range, ...] = ()
    hold_out: bool = False
    validation: Path | None = None
    """It is read with the same options and kinds, as ``mlstudio train`` reads it."""
    copies: tuple[Path, ...] = ()
    """The files that were written for it."""

    @property
    def reading(self) -> dict[str, Any]:
        """The keywords of ``read_table`` that both files get."""
        given = {name: value for name, value in asdict(self.options).items() if value is not None}
        return given | ({"kinds": dict(self.kinds)} if self.kinds else {})

    def table(self) -> Table:
        table = read_table(self.path, target=self.target, ignore=self.ignore, **self.reading)
        return edit_table(table, use=self.use, predict=self.predict, exclude=chain(*self.excluded))


def recipe_for(
    stage: Stage,
    path: Path | None = None,
    options: ImportOptions | None = None,
    validation: Path | None = None,
) -> Recipe:
    """From the files that the tables were read from, if they still give these rows.

    Otherwise, as for rows that were pasted or painted, from copies in the user's data folder.
    """
    for start in _starts(stage, path, options or ImportOptions()):
        with suppress(InputError):
            if recipe := _settled(start, stage):
                return _with_validation(recipe, stage, validation)
    raise InputError(msg("No script can reproduce this table; save the model instead."))


def _starts(stage: Stage, path: Path | None, options: ImportOptions) -> Iterator[Recipe]:
    table, excluded = stage.staging.table, stretches(stage.staging.table.excluded)
    target = table.target.name if table.target else None
    if any(feature.name == target for feature in stage.data.features):
        target = None  # A clusterer took a guessed target as a feature.
    held = stage.test is not None
    start = Recipe(path or Path(), options, target, excluded=excluded, hold_out=held)
    if path and len(excluded) <= _MOST_STRETCHES:
        yield replace(start, path=expanded(path).absolute())
    start = replace(start, options=ImportOptions())
    if table.excluded is not None and len(excluded) > _MOST_STRETCHES:
        copy = _copy(only_rows(table, ~table.excluded), stage)
        yield replace(start, path=copy, excluded=(), copies=(copy,))
    copy = _copy(table, stage)
    yield replace(start, path=copy, copies=(copy,))


def _settled(recipe: Recipe, stage: Stage) -> Recipe | None:
    """One choice can change the guess at another, so the file is read until none is left to say."""
    for _ in range(_MOST_AMENDMENTS):
        table = recipe.table()
        if (amended := _amended(recipe, table, stage)) == recipe:
            return recipe if _same(dataset_from(table, stage.data.problem), stage.data) else None
        recipe = amended
    return None


def _amended(recipe: Recipe, table: Table, stage: Stage) -> Recipe:
    problem, wanted = stage.data.problem, [feature.name for feature in stage.data.features]
    kinds = {
        column.name: column.kind
        for column in _used(stage.staging.table, stage)
        if column.kind != table.column(column.name).kind
    }
    if kinds:
        return replace(recipe, kinds={**recipe.kinds, **kinds})
    taken = {column.name: None for column in table.features}
    if (guess := table.target) and table.target_guessed and guess.kind == "numeric":
        taken[guess.name] = None
    if spare := taken.keys() - set(wanted):
        return replace(recipe, ignore=(*recipe.ignore, *(n for n in taken if n in spare)))
    recipe = replace(recipe, use=(*recipe.use, *(name for name in wanted if name not in taken)))
    if problem in ("clustering", table.problem):
        return recipe
    return replace(recipe, predict=next(word for word in PROBLEMS if PROBLEMS[word] == problem))


def _with_validation(recipe: Recipe, stage: Stage, path: Path | None) -> Recipe:
    if (table := stage.staging.validation) is None:
        return recipe
    training = recipe.table()

    def fits(path: Path) -> bool:
        rows = read_table(path, like=training, **recipe.reading)
        found = with_validation(stage.data, rows).validation
        return _same(found, stage.training.validation)

    with suppress(InputError):
        if path and fits(path):
            return replace(recipe, validation=expanded(path).absolute())
    if not fits(copy := _copy(table, stage)):
        raise InputError(msg("No script can reproduce these validation rows."))
    return replace(recipe, validation=copy, copies=(*recipe.copies, copy))


def _same(a: Dataset | None, b: Dataset | None) -> bool:
    if a is None or b is None or (a.features, a.target, len(a)) != (b.features, b.target, len(b)):
        return False
    parts = pieces(*a.X.shape)
    same_rows = all(np.array_equal(a.X[part], b.X[part], equal_nan=True) for part in parts)
    return same_rows and np.array_equal(a.y, b.y)


def _used(table: Table, stage: Stage) -> list[Column]:
    names = {feature.name for feature in stage.data.features}
    names |= {target.name} if (target := stage.staging.table.target) else set()
    return [column for column in table.columns if column.name in names]


def _copy(table: Table, stage: Stage) -> Path:
    """Parquet keeps every bit and the order of categories. The same rows get the same name."""
    columns = (with_kind(c, "categorical") if c.kind == "text" else c for c in _used(table, stage))
    pl.DataFrame([column.values for column in columns]).write_parquet(content := io.BytesIO())
    stem = re.sub(r"\W+", "-", Path(table.name).stem)[:40].strip("-") or "table"
    digest = hashlib.sha256(content.getbuffer()).hexdigest()[:10]
    path = platformdirs.user_data_path("mlstudio") / "tables" / f"{stem}-{digest}.parquet"
    with suppress(OSError):  # Writing the file says what is wrong.
        path.parent.mkdir(parents=True, exist_ok=True)
    with atomic_write(path) as stream:
        stream.write(content.getbuffer())
    return path
