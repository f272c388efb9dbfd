"""The small widgets that the search tabs are made of."""

from collections.abc import Callable
from typing import Any

from PySide6.QtCore import Qt
from PySide6.QtWidgets import QLabel, QSpinBox

from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.widgets import label


class Listing(FigureTable):
    """A table whose rows stand for things, and keep the selection when they move."""

    def __init__(self, name: str, chosen: Callable[[Any], None]) -> None:
        super().__init__(name)
        self.things: list[Any] = []
        self._showing = False
        self.picked.connect(lambda row: None if self._showing else chosen(self.things[row]))

    def show_things(self, things: list[Any], figures: Figures, selected: Any = None) -> None:
        self.things, self._showing, place = things, True, self.verticalScrollBar().value()
        self.show_figures(figures)
        if selected is not None and selected in things:
            self.selectRow(things.index(selected))
        else:
            self.clearSelection()
        if not self.hasFocus():
            self.verticalScrollBar().setValue(place)
        self._showing = False


def counter(name: str, low: int, high: int, value: int, suffix: str = "") -> QSpinBox:
    box = QSpinBox(minimum=low, maximum=high, suffix=suffix)
    box.setKeyboardTracking(False)
    box.setValue(value)
    box.setAccessibleName(name)
    return box


def centred() -> QLabel:
    text = label(wrap=True)
    text.setAlignment(Qt.AlignmentFlag.AlignCenter)
    text.setMargin(50)
    return text
