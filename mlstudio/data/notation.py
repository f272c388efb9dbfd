"""Whether 1.234 and 01/02/2024 in a file of new rows are read one way or the other.

In order: the import options; the first cell of the column that can be read in only one way; what
the other columns show, if they agree; the training file; a guess, with a notice. None of these
depends on where the file is cut into batches.
"""

from collections.abc import Callable, Generator, Mapping
from contextlib import closing

import polars as pl

from mlstudio.core.messages import Message
from mlstudio.core.tasks import checkpoint
from mlstudio.data.dates import is_date, read_dates
from mlstudio.data.numbers import is_number, read_numbers
from mlstudio.data.parsing import Conventions, Parsed
from mlstudio.data.readers.raw import Batch
from mlstudio.data.schema import Feature, Kind
from mlstudio.data.spellings import Spellings

_FIRST_CELLS = 200
_MAY_DIFFER: dict[Kind, str] = {
    "numeric": "[.,．，]",
    "datetime": r"\b\d\d?[-/.] ?\d\d?[-/.] ?\d\d",
}
"""A cell without this reads the same in both conventions."""


class Evidence:
    """``again`` reads the file from its start, for the rare one whose first rows settle nothing."""

    def __init__(
        self,
        kinds: Mapping[str, Kind],
        conventions: Conventions,
        again: Callable[[], Generator[Batch, None, None]],
    ) -> None:
        self._kinds: dict[str, Kind | None] = dict(kinds)
        self._conventions, self._again = conventions, again
        self._proven: dict[str, int] = {}
        self._chosen: dict[str, int] = {}
        self._seen_all = False

    def convention(self, cells: pl.Series, feature: Feature, notices: list[Message]) -> int | None:
        """For the next cells of a column. None if it makes no difference to them."""
        name, kind = feature.name, feature.kind
        if kind in self._conventions.given:
            return self._conventions.given[kind]
        if name in self._chosen:
            return self._chosen[name]
        if self._look_for_proof(cells, kind) or not _may_differ(cells, kind).any():
            return self._proven.get(name)
        parsed = Parsed(Spellings(cells), kind, self._conventions, forced=True)
        if not parsed.is_doubtful:
            return None
        self._look_ahead(name)
        others = {c for other, c in self._proven.items() if self._kinds[other] == kind}
        chosen = self._proven.get(name, others.pop() if len(others) == 1 else None)
        if chosen is None:
            chosen = parsed.unproven(feature.notation, notices)
        self._chosen[name] = chosen
        return chosen

    def _look_for_proof(self, cells: pl.Series, kind: Kind) -> bool:
        for part in (cells.head(_FIRST_CELLS), cells):
            if cells.name not in self._proven and (found := _first_proof(part, kind)) is not None:
                self._proven[cells.name] = found
        return cells.name in self._proven

    def _look_ahead(self, name: str) -> None:
        if self._seen_all:
            return
        with closing(self._again()) as batches:
            for batch in batches:
                for cells in (raw.cells for raw in batch.columns if raw.cells.dtype == pl.String):
                    checkpoint()
                    if cells.name not in self._kinds:
                        self._kinds[cells.name] = _plain_kind(cells)
                    kind = self._kinds[cells.name]
                    if kind in _MAY_DIFFER:
                        self._look_for_proof(cells, kind)
                if name in self._proven:
                    return
        self._seen_all = True


def _may_differ(cells: pl.Series, kind: Kind) -> pl.Series:
    return cells.str.contains(_MAY_DIFFER[kind])


def _first_proof(cells: pl.Series, kind: Kind) -> int | None:
    text = Spellings(cells.filter(_may_differ(cells, kind))).value_text
    if text.is_empty():
        return None
    one, other = (read_numbers(text) if kind == "numeric" else read_dates(text)).readings
    proofs = (one.is_null() != other.is_null()).arg_true()
    return int(one[proofs[0]] is None) if len(proofs) else None


def _plain_kind(cells: pl.Series) -> Kind | None:
    """Of a column that the model does not use, which is a witness only if it is beyond doubt."""
    known = Spellings(cells.head(_FIRST_CELLS)).value_text.drop_nulls().to_list()
    if known and all(map(is_number, known)):
        return "numeric"
    return "datetime" if known and all(map(is_date, known)) else None
