"""The rows of a test file, coded as the training rows are, with their labels matched."""

import re
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg, suggestion
from mlstudio.data.dataset import Dataset
from mlstudio.data.frames import table_from_columns
from mlstudio.data.inputs import rows_for, table_or_matrix
from mlstudio.data.kinds import with_kind
from mlstudio.data.matching import matched_codes, matched_targets
from mlstudio.data.reading import read_like
from mlstudio.data.schema import Feature, Target
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import NO_CLASS, without_missing_targets
from mlstudio.kernels.arrays import Ints
from mlstudio.workflow.evaluate.overlap import check_test_rows, check_validation_rows
from mlstudio.workflow.evaluate.schemes import Plan, Scheme


class UnmatchedLabels(InputError):
    """No label of the test rows is a training label."""


def read_test_file(scheme: Scheme, features: Sequence[Feature] = ()) -> Table:
    if scheme.test is None:
        raise InputError(msg("Choose the test file."))
    return read_like(Path(scheme.test), features)


def strange_labels(test: Table, target: Target) -> dict[str, str | None]:
    """The test labels that are no training label, each with the one that it looks like, if any."""
    if target.problem != "classification" or target.name not in test:
        return {}
    alike: dict[str, list[str]] = {}
    for label in map(str, target.classes):
        alike.setdefault(_bare(label), []).append(label)
    strange = matched_codes(test.column(target.name), target.classes)[1]
    return {s: found[0] if len(found := alike.get(_bare(s), [])) == 1 else None for s in strange}


def _bare(label: str) -> str:
    return re.sub(r"[\s_'\"]|[.,;!]+$", "", label).casefold()


def plan_with_test(scheme: Scheme, data: Dataset, test: Any, answers: Any = None) -> Plan:
    """``test`` is whatever ``predict`` takes. Without ``answers`` it holds the target column."""
    notices, about_test = list(data.notices), list[Message]()
    column = _answers(test, answers, data.target.name)
    X = rows_for(test, data.features, about_test, "the model")
    if not len(X) or len(X) != len(column.values):
        raise InputError(msg("There must be test rows, and one answer for each."))
    if data.problem == "regression":
        y = matched_targets(column, data.target)
    else:
        y = _classes(scheme, column, data.target, notices)
    held = without_missing_targets(Dataset(X, data.features, y, data.target))
    scored = held.y < data.n_classes if data.n_classes else np.ones(len(held), bool)
    held = held.take(np.flatnonzero(scored))
    assert held.table_rows is not None
    notices += [msg("In the test file: {notice}", notice=n) for n in (*about_test, *held.notices)]
    if not len(data):
        raise InputError(msg("There are no rows to learn from."))
    notices += check_test_rows(held, data)
    check_validation_rows(data.validation, held)
    own = np.arange(len(data)) if data.table_rows is None else data.table_rows
    both = replace(
        data,
        X=np.concatenate([data.X, held.X]),
        y=np.concatenate([data.y, held.y]),
        table_rows=np.concatenate([own, -1 - held.table_rows]),
    )
    split = np.arange(len(data)), np.arange(len(data), len(both))
    return Plan(scheme, both, [split], notices=tuple(notices))


def _answers(test: Any, answers: Any, name: str) -> Column:
    if answers is not None:
        return table_from_columns([name], [np.asarray(answers).ravel()]).columns[0]
    table = table_or_matrix(test)
    if isinstance(table, np.ndarray) or name not in table:
        template = "The test file has no column '{name}' with the right answers."
        raise InputError(msg(template, name=name))
    return table.column(name)


def _classes(scheme: Scheme, column: Column, target: Target, notices: list[Message]) -> Ints:
    """A label that matches no class gets the code after the last, and its rows are not scored."""
    column = _mapped(column, dict(scheme.labels), target)
    codes, strange = matched_codes(column, target.classes)
    unmatched = np.isnan(codes) & column.values.is_not_null().to_numpy()
    if strange:
        mismatch = msg(
            "The test file's labels {labels} do not match the training labels {classes}",
            labels=listing(strange),
            classes=listing(target.classes),
        )
        if np.isnan(codes).all():
            template = "{mismatch}; map each to the one it means."
            raise UnmatchedLabels(msg(template, mismatch=mismatch))
        template = "{mismatch}, so {n:# row is|# rows are} not scored unless they are mapped."
        notices.append(msg(template, mismatch=mismatch, n=np.count_nonzero(unmatched)))
    codes = np.where(unmatched, len(target.classes), np.nan_to_num(codes, nan=NO_CLASS))
    return codes.astype(np.int32)


def _mapped(column: Column, labels: dict[str, str], target: Target) -> Column:
    if not labels:
        return column
    column, classes = with_kind(column, "categorical"), [str(c) for c in target.classes]
    for old, new in labels.items():
        if old not in column.levels:
            hint = suggestion(old, column.levels)
            raise InputError(msg("The test file has no label '{old}'; {hint}", old=old, hint=hint))
        if new not in classes:
            hint = suggestion(new, classes)
            raise InputError(msg("There is no training label '{new}'; {hint}", new=new, hint=hint))
    return Column(column.values.cast(pl.String).replace(labels))
