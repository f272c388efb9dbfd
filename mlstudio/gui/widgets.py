"""Small widgets in the studio's style. A ``role`` picks a look from resources/style.qss."""

from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from typing import Any, TypeVar

from PySide6.QtCore import QSignalBlocker, QSize, Qt
from PySide6.QtGui import QColor, QIcon, QPainter, QPaintEvent, QPixmap, QWheelEvent
from PySide6.QtWidgets import (
    QBoxLayout,
    QComboBox,
    QFrame,
    QHBoxLayout,
    QLabel,
    QLayout,
    QPushButton,
    QScrollArea,
    QSizePolicy,
    QSlider,
    QSplitter,
    QStyle,
    QStyledItemDelegate,
    QStyleOptionComboBox,
    QStylePainter,
    QToolButton,
    QVBoxLayout,
    QWidget,
)

from mlstudio.gui.text import tooltip, without_mnemonics
from mlstudio.gui.theme import theme

W = TypeVar("W", bound=QWidget)
L = TypeVar("L", bound=QBoxLayout)

STRETCH = None
Part = QWidget | QLayout | int | None | tuple[QWidget | QLayout, int]
"""A widget or layout, perhaps with its stretch; a gap in pixels; or ``STRETCH``."""


def styled(widget: W, role: str) -> W:
    restyle(widget, "role", role)
    return widget


def restyle(widget: QWidget, name: str, value: object) -> None:
    if widget.property(name) != value:
        widget.setProperty(name, value)
        if widget.testAttribute(Qt.WidgetAttribute.WA_WState_Polished):
            widget.style().unpolish(widget)
            widget.style().polish(widget)


def label(text: str = "", role: str = "", *, wrap: bool = False) -> QLabel:
    """A label that never reads its text as HTML."""
    widget = QLabel(textFormat=Qt.TextFormat.PlainText, wordWrap=wrap)
    widget.setText(text)
    if wrap:
        widget.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Preferred)
        widget.setWordWrap(True)
    return styled(widget, role)


def heading(text: str) -> QLabel:
    return label(text.upper(), "heading")


class ShortLabel(QLabel):
    """One line that gives way to its neighbours, and ends in an ellipsis when it must."""

    def __init__(self, text: str = "", role: str = "") -> None:
        super().__init__(textFormat=Qt.TextFormat.PlainText)
        self.setSizePolicy(QSizePolicy.Policy.Ignored, QSizePolicy.Policy.Fixed)
        styled(self, role).setText(text)

    def setText(self, text: str) -> None:
        super().setText(" ".join(text.splitlines()))
        self.setToolTip(tooltip(text))

    def paintEvent(self, event: QPaintEvent) -> None:
        text = self.fontMetrics().elidedText(self.text(), Qt.TextElideMode.ElideRight, self.width())
        with QPainter(self) as painter:
            painter.drawText(self.rect(), self.alignment(), text)


def button(text: str, action: Callable[[], object] | None = None, role: str = "") -> QPushButton:
    widget = styled(QPushButton(without_mnemonics(text)), role)
    widget.setFocusPolicy(Qt.FocusPolicy.TabFocus)
    if action:
        widget.clicked.connect(lambda: action())
    return widget


def icon(name: str, colour: str = "ink") -> QIcon:
    """A Phosphor icon in one of the theme's colours."""
    import qtawesome

    colours = theme().colours
    return qtawesome.icon(
        f"ph.{name}", color=getattr(colours, colour), color_disabled=colours.faint
    )


def swatch(colour: tuple[int, int, int]) -> QIcon:
    pixmap = QPixmap(48, 48)
    pixmap.fill(Qt.GlobalColor.transparent)
    with QPainter(pixmap) as painter:
        painter.setRenderHint(QPainter.RenderHint.Antialiasing)
        painter.setPen(Qt.PenStyle.NoPen)
        painter.setBrush(QColor(*colour))
        painter.drawEllipse(7, 7, 34, 34)
    return QIcon(pixmap)


class IconButton(QToolButton):
    def __init__(
        self, name: str, text: str, action: Callable[[], object] | None = None, role: str = "quiet"
    ) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.TabFocus)
        self.setIconSize(QSize(18, 18))
        self._name = name
        styled(self, role).setAccessibleName(text)
        self.setToolTip(tooltip(text))
        if action:
            self.clicked.connect(lambda: action())
        theme().changed.connect(self._recolour)
        self._recolour()

    def _recolour(self) -> None:
        self.setIcon(icon(self._name))


class Chooser(QComboBox):
    """A combo box that does not grow with its items, and that scrolling past does not change."""

    def __init__(self, name: str, chosen: Callable[[Any], object] | None = None) -> None:
        super().__init__(maxVisibleItems=24, minimumContentsLength=6)
        self.setAccessibleName(name)
        self.setItemDelegate(QStyledItemDelegate(self))
        self.setFocusPolicy(Qt.FocusPolicy.StrongFocus)
        self.setSizeAdjustPolicy(self.SizeAdjustPolicy.AdjustToMinimumContentsLengthWithIcon)
        self._values: list[Any] = []
        self._texts: list[str] = []
        if chosen:
            self.activated.connect(lambda index: chosen(self._values[index]))

    def offer(self, options: Iterable[tuple[Any, str]], current: Any) -> None:
        """Show pairs of a value and its text."""
        pairs = list(options)
        self._values, texts = [value for value, _ in pairs], [text for _, text in pairs]
        with QSignalBlocker(self):
            if texts != self._texts:
                self._texts = texts
                self.clear()
                self.addItems(texts)
            self.setCurrentIndex(self._values.index(current) if current in self._values else -1)

    def paintEvent(self, event: QPaintEvent) -> None:
        """As Qt paints it, but a text that is too long ends in an ellipsis."""
        if self.isEditable() or self.currentIndex() < 0:
            super().paintEvent(event)
            return
        option = QStyleOptionComboBox()
        self.initStyleOption(option)
        control, field = QStyle.ComplexControl.CC_ComboBox, QStyle.SubControl.SC_ComboBoxEditField
        room = self.style().subControlRect(control, option, field, self).width()
        room -= 0 if option.currentIcon.isNull() else option.iconSize.width() + 4
        option.currentText = self.fontMetrics().elidedText(
            option.currentText, Qt.TextElideMode.ElideRight, room
        )
        painter = QStylePainter(self)
        with painter:
            painter.drawComplexControl(control, option)
            painter.drawControl(QStyle.ControlElement.CE_ComboBoxLabel, option)

    def showPopup(self) -> None:
        self.view().setMinimumWidth(min(520, self.view().sizeHintForColumn(0) + 24))
        super().showPopup()

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


class Slider(QSlider):
    """A horizontal slider that scrolling past does not change."""

    def __init__(self, name: str) -> None:
        super().__init__(Qt.Orientation.Horizontal)
        self.setAccessibleName(name)

    def show_value(self, value: int) -> None:
        """Move the handle without a signal, unless the user is holding it."""
        if not self.isSliderDown():
            with QSignalBlocker(self):
                self.setValue(value)

    def wheelEvent(self, event: QWheelEvent) -> None:
        event.ignore()


def _filled(layout: L, parts: Iterable[Part], spacing: int, margin: int | tuple[int, ...]) -> L:
    layout.setSpacing(spacing)
    layout.setContentsMargins(*((margin,) * 4 if isinstance(margin, int) else margin))
    for part in parts:
        item, stretch = part if isinstance(part, tuple) else (part, 0)
        if item is STRETCH:
            layout.addStretch(1)
        elif isinstance(item, int):
            layout.addSpacing(item)
        elif isinstance(item, QLayout):
            layout.addLayout(item, stretch)
        else:
            layout.addWidget(item, stretch)
    return layout


def row(*parts: Part, spacing: int = 8, margin: int | tuple[int, ...] = 0) -> QHBoxLayout:
    return _filled(QHBoxLayout(), parts, spacing, margin)


def column(*parts: Part, spacing: int = 8, margin: int | tuple[int, ...] = 0) -> QVBoxLayout:
    return _filled(QVBoxLayout(), parts, spacing, margin)


def frame(layout: QLayout | None = None, role: str = "") -> QFrame:
    widget = styled(QFrame(), role)
    if layout is not None:
        widget.setLayout(layout)
    return widget


def scrolling(layout: QLayout) -> QScrollArea:
    area = QScrollArea(widgetResizable=True)
    area.setFocusPolicy(Qt.FocusPolicy.NoFocus)
    area.setHorizontalScrollBarPolicy(Qt.ScrollBarPolicy.ScrollBarAlwaysOff)
    area.setWidget(frame(layout))
    return area


def empty(layout: QLayout) -> None:
    """Remove and delete all widgets of a layout."""
    while (item := layout.takeAt(0)) is not None:
        if (widget := item.widget()) is not None:
            widget.hide()
            widget.deleteLater()


def follow_layout(part: QWidget) -> None:
    """Make the tab order within a widget follow its layouts, after widgets were added late."""

    def walk(item: QWidget | QLayout | None) -> Iterator[QWidget]:
        if isinstance(item, QLayout):
            for entry in filter(None, map(item.itemAt, range(item.count()))):
                yield from walk(entry.widget() or entry.layout())
        elif isinstance(item, QScrollArea):
            yield from walk(item.widget())
        elif isinstance(item, QSplitter):
            for index in range(item.count()):
                yield from walk(item.widget(index))
        elif item is not None and item.focusPolicy() & Qt.FocusPolicy.TabFocus:
            yield item
        elif item is not None:
            yield from walk(item.layout())

    for first, second in pairwise(walk(part)):
        QWidget.setTabOrder(first, second)
