"""The options of the import dialog. Each is left to the studio's guess until it is chosen."""

from collections.abc import Mapping
from dataclasses import replace
from functools import partial
from typing import Any

from PySide6.QtCore import QSignalBlocker, Signal
from PySide6.QtWidgets import QLineEdit, QSpinBox, QWidget

from mlstudio.core.errors import InputError
from mlstudio.data.options import ENCODINGS, SEPARATORS, ImportOptions
from mlstudio.data.reading import Preview
from mlstudio.gui.data.words import one_line
from mlstudio.gui.text import say, tr
from mlstudio.gui.widgets import STRETCH, Chooser, column, frame, label, row

_OTHER = object()
"""The choice that opens a box to type in."""


class ImportForm(QWidget):
    changed = Signal()

    def __init__(self, options: ImportOptions) -> None:
        super().__init__()
        self.options = options
        self._preview = Preview(None, options, frozenset())
        self._guesses: dict[str, Any] = {}
        self._typing: set[str] = set()
        self.separator_box = QLineEdit(maxLength=1)
        self.separator_box.setAccessibleName(tr("Other separator"))
        self.separator_box.textEdited.connect(
            lambda text: self._set("separator", text) if text else None
        )
        self.header_box = QSpinBox(minimum=1, maximum=1_000_000)
        self.header_box.setAccessibleName(tr("Number of the header row"))
        self.header_box.valueChanged.connect(partial(self._set, "header"))
        self._boxes: dict[str, QWidget] = {
            "separator": self.separator_box,
            "header": self.header_box,
        }
        self.choosers: dict[str, Chooser] = {}
        self._fields: dict[str, QWidget] = {}
        for name, title in (
            ("sheet", tr("Sheet")),
            ("encoding", tr("Encoding")),
            ("separator", tr("Separator")),
            ("header", tr("Column names")),
            ("decimal", tr("Decimal mark")),
            ("day_first", tr("Dates")),
        ):
            self.choosers[name] = Chooser(title, partial(self._choose, name))
            controls = row((self.choosers[name], 1), spacing=6)
            if box := self._boxes.get(name):
                box.setFixedWidth(64)
                controls.addWidget(box)
            self._fields[name] = frame(column(label(title, "muted"), controls, spacing=3))
        self.fault = label(role="error", wrap=True)
        self.setLayout(column(*self._fields.values(), self.fault, STRETCH, spacing=10))
        self._refresh()

    def show_preview(self, preview: Preview) -> None:
        self._preview = preview
        unset = [name for name, value in vars(self.options).items() if value is None]
        self.show_guesses({name: getattr(preview.options, name) for name in unset})

    def show_guesses(self, guesses: Mapping[str, Any]) -> None:
        self._guesses.update(guesses)
        self._refresh()

    def _choose(self, name: str, value: Any) -> None:
        self._typing.discard(name)
        if value is not _OTHER:
            self._set(name, value)
            return
        self._typing.add(name)
        if name == "header":
            self._set(name, self.options.header or self._guesses.get(name) or 1)
        self._refresh()
        self._boxes[name].setFocus()

    def _set(self, name: str, value: Any) -> None:
        try:
            options = replace(self.options, **{name: value})
        except InputError as error:
            self.fault.setText(say(error.message))
            return
        self.fault.clear()
        before, self.options = self.options, options
        self._refresh()
        if options != before:
            self.changed.emit()

    def _names(self, option: str) -> dict[Any, str]:
        """An option's usual values, in words."""
        usual: dict[str, dict[Any, str]] = {
            "sheet": {sheet: one_line(sheet) for sheet in self._preview.sheets},
            "encoding": {ImportOptions(code).encoding: tr(t) for code, t in ENCODINGS.items()},
            "separator": {mark: tr(text) for mark, text in SEPARATORS.items()},
            "header": {0: tr("None")},
            "decimal": {".": tr("Point, as in 1.5"), ",": tr("Comma, as in 1,5")},
            "day_first": {
                True: tr("Day first, as in 31/12"),
                False: tr("Month first, as in 12/31"),
            },
        }
        return usual[option]

    def _applies(self, option: str) -> bool:
        table = self._preview.table
        if option == "day_first" and not (
            table and any(c.kind == "datetime" for c in table.columns)
        ):
            return False
        return option in self._preview.applicable

    def _refresh(self) -> None:
        for name, chooser in self.choosers.items():
            given, guess, names = (
                getattr(self.options, name),
                self._guesses.get(name),
                self._names(name),
            )
            automatic = tr("Automatic")
            if guess is not None:
                unusual = tr("Row {n:,}", n=guess) if name == "header" else str(guess)
                automatic = tr("{guess} (guessed)", guess=names.get(guess, unusual))
            current = given
            if name in self._boxes:
                if name in self._typing or (given is not None and given not in names):
                    current = _OTHER
                names[_OTHER] = tr("In row…") if name == "header" else tr("Other…")
                self._boxes[name].setVisible(current is _OTHER)
            elif given is not None:
                names.setdefault(given, str(given))
            chooser.offer([(None, automatic), *names.items()], current)
            self._fields[name].setVisible(given is not None or self._applies(name))
        if self.options.separator not in (None, *SEPARATORS):
            self.separator_box.setText(self.options.separator)
        if self.options.header and self.options.header != self.header_box.value():
            with QSignalBlocker(self.header_box):
                self.header_box.setValue(self.options.header)
