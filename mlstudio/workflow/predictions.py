"""A file's own cells, with a model's answers beside them."""

from collections.abc import Mapping
from dataclasses import asdict

import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.files import PathLike
from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.matching import matched_rows, require_columns
from mlstudio.data.options import ImportOptions
from mlstudio.data.reading import read_cells, read_table
from mlstudio.data.schema import Kind
from mlstudio.models.fitted import FittedModel


def _are_positions(names: list[str]) -> bool:
    return all(name.removeprefix("column_").isdecimal() and "_" in name for name in names)


def predicted_rows(
    model: FittedModel,
    path: PathLike,
    options: ImportOptions,
    kinds: Mapping[str, Kind],
    notices: list[Message],
) -> pl.DataFrame:
    """The columns that the model needs are typed as its training columns were."""
    cells = read_cells(path, options)
    needed = [feature.name for feature in model.features]
    if _are_positions(cells.columns) and not _are_positions(needed):
        template = "The table has no header; add a first row that names its columns, with {names}."
        raise InputError(msg(template, names=listing(needed)))
    require_columns(cells.columns, model.features)
    # As text, each cell keeps its spelling, and the model's own categories say what it means.
    trained: dict[str, Kind] = {
        feature.name: "text" if feature.is_categorical else feature.kind
        for feature in model.features
    }
    table = read_table(path, kinds=trained | dict(kinds), **asdict(options))
    notices += table.notices
    X = matched_rows(table, model.features, notices)
    answers = {}
    if model.target.classes:
        shares = model.probabilities(X)
        answers["prediction"] = pl.Series(model.target.classes).gather(shares.argmax(axis=1))
        for label, column in zip(model.target.classes, shares.T, strict=True):
            answers[f"probability_{label}"] = pl.Series(column)
    else:
        answers["prediction"] = pl.Series(model.predict(X))
    for name in [name for name in answers if name in cells.columns]:
        kept = name
        while kept in cells.columns or kept in answers:
            kept = f"{kept}_original"
        cells = cells.rename({name: kept})
        notices.append(msg("The table's own '{name}' is now '{kept}'.", name=name, kept=kept))
    return cells.hstack([values.alias(name) for name, values in answers.items()])
