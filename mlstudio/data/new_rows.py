"""A file of new rows, read a batch at a time and typed as a model's training columns were."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from pathlib import Path

import polars as pl

from mlstudio.core.messages import Message, listing, msg
from mlstudio.core.tasks import checkpoint
from mlstudio.data.kinds import check_kind, with_kind
from mlstudio.data.matching import Categories, require_columns
from mlstudio.data.notation import Evidence
from mlstudio.data.numbers import DECIMAL_MARKS, as_whole, bare_numbers
from mlstudio.data.options import ImportOptions
from mlstudio.data.parsing import Parsed
from mlstudio.data.preparing import side_by_side
from mlstudio.data.readers.raw import Batch, RawColumn, Reading
from mlstudio.data.reading import untyped_batches
from mlstudio.data.schema import Feature, Kind
from mlstudio.data.spellings import Spellings
from mlstudio.data.table import Column, Table
from mlstudio.kernels.arrays import Matrix


@dataclass(frozen=True, eq=False)
class Rows:
    cells: pl.DataFrame
    """As the file has them."""
    values: pl.DataFrame
    """The same, but with the model's columns of numbers and dates as they were understood."""
    X: Matrix
    has_own_types: bool = False

    def to_write(self, as_spelled: bool) -> pl.DataFrame:
        """A format with types takes the values, unless the file had types of its own."""
        return self.cells if as_spelled or self.has_own_types else self.values


class NewRows:
    """Iterate over it once. ``content`` is a file, or text that was pasted.

    ``kinds`` overrides how a column's cells are read. Only ``streamed`` rows, which the caller
    lets go of as it goes, may exceed the limits on a table's size.
    """

    def __init__(
        self,
        content: Path | str,
        features: Sequence[Feature],
        options: ImportOptions,
        kinds: Mapping[str, Kind] | None = None,
        *,
        streamed: bool = False,
    ) -> None:
        self._content, self._features, self._kinds = content, features, kinds or {}
        self._reading = Reading(options, streamed=streamed)
        self._evidence = Evidence(
            {feature.name: self._kind(feature) for feature in features},
            self._reading.conventions,
            lambda: untyped_batches(content, Reading(options, streamed=streamed)),
        )
        self._categories = {f.name: Categories(f) for f in features if f.is_categorical}
        self._n_infinite: dict[str, int] = {}
        self._remarks: dict[tuple[str, str], Message] = {}
        self._rows_above = 0

    def __iter__(self) -> Iterator[Rows]:
        with closing(untyped_batches(self._content, self._reading)) as batches:
            for batch in batches:
                if not self._rows_above:
                    self._check(batch)
                rows = self._typed(batch)
                self._rows_above += len(rows.X)
                yield rows

    def notices(self) -> list[Message]:
        """About all the rows that have been read."""
        notices = [*self._reading.notices, *self._remarks.values()]
        if self._n_infinite:
            template = "Read {n:# infinite value|# infinite values} in {names} as missing."
            total = sum(self._n_infinite.values())
            notices.append(msg(template, n=total, names=listing(self._n_infinite)))
        return notices + [n for column in self._categories.values() for n in column.notices()]

    def _kind(self, feature: Feature) -> Kind:
        return self._kinds.get(feature.name, feature.kind)

    def _check(self, batch: Batch) -> None:
        table = Table(tuple(Column(raw.cells) for raw in batch.columns))
        require_columns([column.name for column in table.columns], self._features)
        for name, kind in self._kinds.items():
            check_kind(kind)
            table.column(name)

    def _typed(self, batch: Batch) -> Rows:
        raws = {raw.cells.name: raw for raw in batch.columns}
        numbers, understood = [], {}
        for feature in self._features:
            checkpoint()
            column = self._column(raws[feature.name], feature)
            if feature.is_categorical:
                numbers.append(self._categories[feature.name].codes(column))
                continue
            if column.kind != "numeric":
                column = with_kind(column, feature.kind)
            numbers.append(column.numbers())
            understood[feature.name] = column.values
        own = list(map(_as_spelled, raws.values()))
        values = pl.DataFrame([understood.get(column.name, column) for column in own])
        cells = pl.DataFrame(list(map(as_whole, own))) if batch.stored is None else batch.stored
        return Rows(cells, values, side_by_side(numbers), batch.stored is not None)

    def _column(self, raw: RawColumn, feature: Feature) -> Column:
        kind, values = self._kind(feature), raw.cells
        if isinstance(values.dtype, pl.Enum):
            values = values.cast(pl.String)
        if values.dtype == pl.String and kind in ("numeric", "datetime"):
            values = self._parsed(values, replace(feature, kind=kind))
            if raw.numbers is not None:
                values = values.fill_null(with_kind(Column(raw.numbers), kind).values)
        elif values.dtype == pl.String:
            # Each cell keeps its spelling, and the model's own categories say what it means.
            spellings = Spellings(values)
            values = replace(raw, cells=spellings.by_row(spellings.text)).text()
        elif kind == "datetime":
            values = with_kind(Column(values), kind).values
        if values.dtype == pl.Float64 and not values.is_finite().all():
            if count := int(values.is_infinite().sum()):
                self._n_infinite[feature.name] = self._n_infinite.get(feature.name, 0) + count
            values = values.set(~values.is_finite(), None)
        return Column(values)

    def _parsed(self, cells: pl.Series, feature: Feature) -> pl.Series:
        notices: list[Message] = []
        convention = self._evidence.convention(cells, feature, notices)
        values = None
        if feature.kind == "numeric":
            values = bare_numbers(cells, DECIMAL_MARKS[convention or 0])
        if values is None:
            conventions = self._reading.conventions
            parsed = Parsed(
                Spellings(cells), feature.kind, conventions, forced=True, known=convention
            )
            values = parsed.values(notices, self._rows_above)
        for notice in notices:
            self._remarks.setdefault((feature.name, notice.template), notice)
        return values


def _as_spelled(raw: RawColumn) -> pl.Series:
    return raw.text().replace("", None) if raw.cells.dtype == pl.String else raw.cells
