"""The editor of one parameter, made from its declaration."""

import math
from collections.abc import Callable
from typing import Any

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtWidgets import QCheckBox, QLineEdit, QWidget

from mlstudio.core.errors import InputError
from mlstudio.core.parameters import Flag, Number, Parameter, Sizes, as_sizes
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.widgets import (
    Chooser,
    IconButton,
    ShortLabel,
    Slider,
    column,
    label,
    restyle,
    row,
)

_SLIDER_STEPS = 200
_BOX_WIDTH = 64
_CHOOSER_WIDTH = 138
_ROW_WIDTH = 250


class Editor(QWidget):
    """Reports what the user asks for, and shows only what it is told."""

    def __init__(
        self, parameter: Parameter, set_value: Callable[[Any], None], reset: Callable[[], None]
    ) -> None:
        super().__init__()
        self.parameter, self._set_value = parameter, set_value
        self._value: Any = parameter.default
        self._name = tr(parameter.label)
        self._title = ShortLabel(self._name)
        self.reset_button = IconButton("arrow-counter-clockwise", tr("Reset to the default"), reset)
        self.reset_button.setIconSize(QSize(13, 13))
        self.reset_button.setFixedSize(20, 20)
        self.setToolTip(tooltip(f"{tr(parameter.help)} ({parameter.name})"))
        self._title.setToolTip(self.toolTip())
        self.setAccessibleDescription(tr(parameter.help))

    def show_value(self, value: Any) -> None:
        self._value = value
        is_default = isinstance(value, str | int | float | None) and value == self.parameter.default
        self.reset_button.setVisible(not is_default)

    def _words(self) -> list[tuple[Any, str]]:
        return [(word, tr(text)) for word, text in self.parameter.words.items()]


class ChoiceEditor(Editor):
    def __init__(
        self, parameter: Parameter, set_value: Callable[[Any], None], reset: Callable[[], None]
    ) -> None:
        super().__init__(parameter, set_value, reset)
        self.chooser = Chooser(self._name, set_value)
        self.chooser.setPlaceholderText(tr("As given"))
        self.chooser.setFixedWidth(_CHOOSER_WIDTH)
        self.setLayout(row((self._title, 1), self.reset_button, self.chooser, spacing=2))

    def show_value(self, value: Any) -> None:
        super().show_value(value)
        title = getattr(value, "title", "") if hasattr(value, "get_params") else ""
        self.chooser.setPlaceholderText(tr(title) if title else tr("As given"))
        self.chooser.setToolTip(tooltip(repr(value)) if title else "")
        self.chooser.offer(self._words(), value if self.parameter.is_named(value) else object())
        measure = self.fontMetrics().horizontalAdvance
        room = _ROW_WIDTH - measure(self._name) - (8 if self.reset_button.isHidden() else 26)
        wanted = measure(self.chooser.currentText()) + 44
        self.chooser.setFixedWidth(max(_CHOOSER_WIDTH, min(wanted, room)))


class FlagEditor(Editor):
    def __init__(
        self, parameter: Parameter, set_value: Callable[[Any], None], reset: Callable[[], None]
    ) -> None:
        super().__init__(parameter, set_value, reset)
        self.box = QCheckBox(self._name)
        self.box.clicked.connect(lambda: set_value(self.box.isChecked()))
        self.setLayout(row((self.box, 1), self.reset_button, spacing=2))

    def show_value(self, value: Any) -> None:
        super().show_value(value)
        self.box.setChecked(bool(value))


class NumberEditor(Editor):
    """A slider over the usual range, and a box that takes any allowed number or named value."""

    def __init__(
        self, parameter: Parameter, set_value: Callable[[Any], None], reset: Callable[[], None]
    ) -> None:
        super().__init__(parameter, set_value, reset)
        self.box = QLineEdit(alignment=Qt.AlignmentFlag.AlignRight)
        self.box.setAccessibleName(self._name)
        self.box.editingFinished.connect(self._typed)
        self.chooser: Chooser | None = None
        if parameter.words:
            self.chooser = Chooser(self._name)
            self.chooser.setLineEdit(self.box)
            self.chooser.setInsertPolicy(Chooser.InsertPolicy.NoInsert)
            self.chooser.setCompleter(None)  # type: ignore[arg-type]
            self.chooser.offer(self._words(), object())
            self.chooser.activated.connect(self._typed)
        field = self.chooser or self.box
        longest = max(
            (self.fontMetrics().horizontalAdvance(t) + 48 for _, t in self._words()), default=0
        )
        field.setFixedWidth(min(_CHOOSER_WIDTH, max(_BOX_WIDTH + 12, longest)))
        self.problem = label(role="error", wrap=True)
        self.slider = Slider(self._name)
        self._stops = _stops(parameter)
        self.slider.setRange(0, max(0, len(self._stops) - 1))
        self.slider.setPageStep(max(1, len(self._stops) // 10))
        self.slider.valueChanged.connect(lambda index: set_value(self._stops[index]))
        top = row((self._title, 1), self.reset_button, field, spacing=2)
        self.setLayout(column(top, self.slider, self.problem, spacing=0))
        self.slider.setVisible(bool(self._stops))
        self.problem.hide()

    def show_value(self, value: Any) -> None:
        super().show_value(value)
        named = self.parameter.is_named(value)
        with QSignalBlocker(self.chooser or self.box):
            self.box.setText(self._text(value))
        self.box.setCursorPosition(0)
        self.problem.hide()
        restyle(self.slider, "resting", named)
        if named:
            self.slider.show_value(len(self._stops) - 1 if value is None else len(self._stops) // 2)
        elif self._stops and isinstance(value, int | float):
            nearest = min(self._stops, key=lambda stop: abs(stop - value))
            self.slider.show_value(self._stops.index(nearest))

    def _text(self, value: Any) -> str:
        if self.parameter.is_named(value):
            return tr(self.parameter.words[value])
        return f"{value:.10g}" if isinstance(value, int | float) else tr("As given")

    def _typed(self) -> None:
        text = self.box.text().strip()
        if text == self._text(self._value):
            self.problem.hide()
            return
        by_label = {name.casefold(): word for word, name in self._words()}
        try:
            known = text.casefold() in by_label
            value = by_label[text.casefold()] if known else self.parameter.parse(self._plain(text))
        except InputError as error:
            self.problem.setText(say(error.message))
            self.problem.show()
        else:
            self._set_value(value)

    def _plain(self, text: str) -> str:
        """A number as the user's locale writes it, in the form that Python reads."""
        return text.replace(self.locale().decimalPoint(), ".")


class SizesEditor(NumberEditor):
    """A box for a row of sizes, such as "16, 8"."""

    def _text(self, value: Any) -> str:
        if self.parameter.is_named(value):
            return super()._text(value)
        return ", ".join(map(str, as_sizes(value))) or tr("None")

    def _plain(self, text: str) -> str:
        return "none" if text == tr("None") else text


def _stops(parameter: Parameter) -> list[float]:
    """The values along the slider, rounded as a person would type them."""
    if not isinstance(parameter, Number) or parameter.tune is None:
        return []
    low, high = parameter.tune
    shares = [step / _SLIDER_STEPS for step in range(1, _SLIDER_STEPS)]
    if parameter.log:
        start = low or high * 1e-4
        inner = [float(f"{start * (high / start) ** share:.2g}") for share in shares]
    else:
        digits = 2 - math.floor(math.log10(high - low))
        inner = [round(low + (high - low) * share, digits) for share in shares]
    values = [low, *(value for value in inner if low < value < high), high]
    return sorted(set(map(round, values) if parameter.whole else values))


def editor_for(
    parameter: Parameter, set_value: Callable[[Any], None], reset: Callable[[], None]
) -> Editor:
    if isinstance(parameter, Sizes):
        return SizesEditor(parameter, set_value, reset)
    if isinstance(parameter, Number):
        return NumberEditor(parameter, set_value, reset)
    return (FlagEditor if isinstance(parameter, Flag) else ChoiceEditor)(
        parameter, set_value, reset
    )
