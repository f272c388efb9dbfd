"""A form with a field for each feature of a row."""

import math
from collections.abc import Callable
from functools import partial

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QLineEdit, QWidget

from mlstudio.core.errors import InputError
from mlstudio.data.schema import Feature
from mlstudio.gui.data.words import cell_text, one_line
from mlstudio.gui.text import date_text, say, tr
from mlstudio.gui.widgets import (
    STRETCH,
    Chooser,
    ShortLabel,
    Slider,
    column,
    empty,
    follow_layout,
    label,
    row,
    scrolling,
)
from mlstudio.kernels.arrays import Vector
from mlstudio.workflow.predict.what_if import Blank, Span, typed_value

_MOST_FIELDS = 30
_NOTCHES = 200
_BOX_WIDTH = 112
_MISSING = -1

Change = Callable[[float], None]


class CategoryField(QWidget):
    def __init__(self, feature: Feature, change: Change) -> None:
        super().__init__()
        self.chooser = Chooser(feature.name, lambda code: change(math.nan if code < 0 else code))
        self.chooser.setFixedWidth(_BOX_WIDTH)
        levels = enumerate(map(one_line, feature.levels))
        self.chooser.offer([(_MISSING, tr("(missing)")), *levels], _MISSING)
        self.setLayout(row((ShortLabel(feature.name), 1), self.chooser))

    def show_value(self, value: float) -> None:
        self.chooser.setCurrentIndex(0 if math.isnan(value) else int(value) + 1)


class NumberField(QWidget):
    """For a number or a date. The slider covers the training rows; the box takes anything."""

    def __init__(self, feature: Feature, span: Span | None, change: Change) -> None:
        super().__init__()
        self._feature, self._span, self._change = feature, span, change
        self._value = math.nan
        self.box = QLineEdit(placeholderText=tr("missing"))
        self.box.setAccessibleName(feature.name)
        self.box.setFixedWidth(_BOX_WIDTH)
        self.box.editingFinished.connect(self._typed)
        self.fault = label(role="error", wrap=True)
        self.fault.hide()
        layout = column(row((ShortLabel(feature.name), 1), self.box), self.fault, spacing=1)
        if span is not None:
            self._notches = max(1, min(_NOTCHES, round((span.high - span.low) / span.step)))
            self.slider = Slider(tr("Slider for {name}", name=feature.name))
            self.slider.setRange(0, self._notches)
            self.slider.valueChanged.connect(partial(self._slid, span))
            layout.addWidget(self.slider)
        self.setLayout(layout)

    def show_value(self, value: float) -> None:
        self._value, span, text = value, self._span, ""
        if not math.isnan(value):
            text = date_text(value) if self._feature.kind == "datetime" else cell_text(value)
        self.box.setText(text)
        self.box.setCursorPosition(0)
        self.fault.hide()
        if span is not None and text:
            share = min(1, max(0, (value - span.low) / (span.high - span.low)))
            self.slider.show_value(round(share * self._notches))

    def _typed(self) -> None:
        if not self.box.isModified():
            return
        try:
            self._change(typed_value(self.box.text(), self._feature))
        except InputError as error:
            self.show_value(self._value)
            self.fault.setText(say(error.message))
            self.fault.show()

    def _slid(self, span: Span, notch: int) -> None:
        self._change(span.snapped(span.low + (span.high - span.low) * notch / self._notches))


class RowForm(QWidget):
    """Of a wide table it shows some fields, and a box to find the others by name."""

    edited = Signal(int, float)

    def __init__(self) -> None:
        super().__init__()
        self._blank: Blank | None = None
        self._row: Vector | None = None
        self.fields: dict[int, CategoryField | NumberField] = {}
        self.finder = QLineEdit(placeholderText=tr("Find a column"), clearButtonEnabled=True)
        self.finder.setAccessibleName(tr("Find a column"))
        self.finder.textChanged.connect(self._build)
        self.finder.hide()
        self._list, self._more = column(spacing=7), label(role="muted", wrap=True)
        fields = scrolling(column(self._list, self._more, STRETCH, margin=(0, 0, 8, 0)))
        self.setLayout(column(row(self.finder, margin=(0, 0, 8, 0)), (fields, 1)))

    def show_row(self, blank: Blank, values: Vector) -> None:
        before, self._blank, self._row = self._blank, blank, values
        if before is None or (before.features, before.spans) != (blank.features, blank.spans):
            self.finder.setVisible(len(blank.features) > _MOST_FIELDS)
            self._build()
        self._show_values()

    def _show_values(self) -> None:
        assert self._row is not None
        for j, field in self.fields.items():
            field.show_value(float(self._row[j]))

    def _build(self) -> None:
        if (blank := self._blank) is None:
            return
        wanted = "" if self.finder.isHidden() else self.finder.text().casefold()
        found = [j for j, f in enumerate(blank.features) if wanted in f.name.casefold()]
        empty(self._list)
        self.fields = {}
        for j in found[:_MOST_FIELDS]:
            feature, change = blank.features[j], partial(self.edited.emit, j)
            if feature.is_categorical:
                self.fields[j] = CategoryField(feature, change)
            else:
                self.fields[j] = NumberField(feature, blank.spans[j], change)
            self._list.addWidget(self.fields[j])
        rest = len(found) - len(self.fields)
        more = tr("And {n:,} more; find them by name.", n=rest) if rest else ""
        self._more.setText(more if found else tr("No column has such a name."))
        self._show_values()
        follow_layout(self)
