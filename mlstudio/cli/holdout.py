"""The options that say how rows are held out, for the commands that score."""

from dataclasses import dataclass, replace
from pathlib import Path
from shlex import quote
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option

from mlstudio.cli.options import Reading, option_group
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg

if TYPE_CHECKING:
    from mlstudio.data.schema import Problem
    from mlstudio.data.table import Table
    from mlstudio.workflow.evaluate.schemes import Plan, Scheme

_MOST_SUGGESTED = 12


def _option(help: str, *names: str, metavar: str | None = None) -> Any:
    return Option(*names, help=help, metavar=metavar, rich_help_panel="Holding rows out")


@dataclass(frozen=True)
class Holding:
    """:func:`holds_out` turns these fields into a command's options."""

    folds: Annotated[
        int | None,
        _option("Stratified folds. Default: 5, or a hold-out above 20,000 rows.", metavar="N"),
    ] = None
    repeats: Annotated[int | None, _option("Shuffle and score N times.", metavar="N")] = None
    holdout: Annotated[
        float | None, _option("Hold out one share of the rows, such as 0.2.", metavar="SHARE")
    ] = None
    leave_one_out: Annotated[bool, _option("Hold out each row in turn.", "--leave-one-out")] = False
    groups: Annotated[
        str | None, _option("Keep rows with the same value in one fold.", metavar="COLUMN")
    ] = None
    time: Annotated[
        str | None, _option("Train on earlier rows and score on later ones.", metavar="COLUMN")
    ] = None
    test: Annotated[Path | None, _option("Score on the rows of this file.", metavar="FILE")] = None
    map_label: Annotated[
        list[str] | None,
        _option("Read a test label as a training label. Repeatable.", metavar="TEST=TRAINING"),
    ] = None

    def scheme(self, seed: int | None = None, classes: tuple[str, ...] = ()) -> "Scheme":
        from mlstudio.workflow.evaluate.schemes import Scheme

        return Scheme.of(
            folds=self.folds,
            repeats=self.repeats,
            holdout=self.holdout,
            leave_one_out=self.leave_one_out,
            groups=self.groups,
            time=self.time,
            test=None if self.test is None else str(self.test),
            labels=dict(_label_pair(text, classes) for text in self.map_label or ()),
            seed=seed,
        )

    def plan(
        self, table: "Table", reading: Reading, seed: int | None, problem: "Problem | None" = None
    ) -> "Plan":
        """A test file is read with the same options as the table."""
        from mlstudio.data.preparing import dataset_from
        from mlstudio.workflow.evaluate.planning import plan_for
        from mlstudio.workflow.evaluate.separate_test import UnmatchedLabels, strange_labels

        scheme = self.scheme(seed, table.target.levels if table.target else ())
        test = replace(reading, ignore=None).read(self.test) if self.test else None
        try:
            return plan_for(scheme, table, problem, test=test)
        except UnmatchedLabels as error:
            assert test is not None
            pairs = strange_labels(test, dataset_from(table, "classification").target)
            typed = [f"--map-label {quote(f'{old}={new}')}" for old, new in pairs.items() if new]
            how = " ".join(typed[:_MOST_SUGGESTED]) or "--map-label TEST=TRAINING"
            raise InputError(msg("{why} Add: {how}", why=error.message, how=how)) from error


def _label_pair(text: str, classes: tuple[str, ...]) -> tuple[str, str]:
    """Labels such as "<=50K" hold the sign themselves, so the cut is before a training label."""
    cuts = [i for i, letter in enumerate(text) if letter == "="]
    if not cuts:
        raise InputError(msg("Write a mapping as TEST=TRAINING, not '{text}'.", text=text))
    cut = next((i for i in cuts if text[i + 1 :] in classes), cuts[len(cuts) // 2])
    return text[:cut], text[cut + 1 :]


holds_out = option_group("holding", Holding)
"""Replaces a command's ``holding`` parameter with one option for each field of it."""
