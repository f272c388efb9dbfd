"""The rows of a test file, coded as the training rows are, with their labels matched."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import polars as pl

from mlstudio.core.errors import InputError
from mlstudio.core.messages import Message, listing, msg, suggestion
from mlstudio.data.dataset import Dataset
from mlstudio.data.kinds import with_kind
from mlstudio.data.matching import matched_codes, matched_rows, matched_targets
from mlstudio.data.reading import read_table
from mlstudio.data.schema import Target
from mlstudio.data.table import Column, Table
from mlstudio.data.targets import NO_CLASS, without_missing_targets
from mlstudio.kernels.arrays import Ints
from mlstudio.workflow.schemes import Plan, Scheme


def read_test_file(scheme: Scheme, data: Dataset) -> Table:
    if scheme.test is None:
        raise InputError(msg("Choose the test file."))
    return read_table(Path(scheme.test))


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


def plan_with_test(scheme: Scheme, data: Dataset, test: Table) -> Plan:
    name, notices = data.target.name, list(data.notices)
    if name not in test:
        template = "The test file has no column '{name}' with the right answers."
        raise InputError(msg(template, name=name))
    if not len(test):
        raise InputError(msg("The test file has no rows."))
    X = matched_rows(test, data.features, notices)
    if data.problem == "regression":
        held = Dataset(X, data.features, matched_targets(test.column(name), data.target))
    else:
        held = Dataset(X, data.features, _classes(scheme, test, data.target, notices))
    held = without_missing_targets(replace(held, target=data.target))
    if data.problem == "classification":
        held = held.take(np.flatnonzero(held.y < data.n_classes))
    notices += [msg("In the test file: {notice}", notice=notice) for notice in held.notices]
    own = np.arange(len(data)) if data.table_rows is None else data.table_rows
    both = replace(
        data,
        X=np.concatenate([data.X, held.X]),
        y=np.concatenate([data.y, held.y]),
        table_rows=np.concatenate([own, np.full(len(held), -1)]),
    )
    split = np.arange(len(data)), np.arange(len(data), len(both))
    return Plan(scheme, both, [split], notices=tuple(notices))


def _classes(scheme: Scheme, test: Table, target: Target, notices: list[Message]) -> Ints:
    """A label that matches no class gets the code after the last, and its rows are not scored."""
    column = _mapped(test.column(target.name), dict(scheme.labels), target)
    codes, strange = matched_codes(column, target.classes)
    unmatched = np.isnan(codes) & column.values.is_not_null().to_numpy()
    if strange:
        mismatch = msg(
            "The test file's labels {labels} do not match the training labels {classes}",
            labels=listing(strange),
            classes=listing(target.classes),
        )
        if np.isnan(codes).all():
            raise InputError(msg("{mismatch}; map each to the one it means.", mismatch=mismatch))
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
