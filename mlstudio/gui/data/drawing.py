"""Text on the widgets that paint themselves."""

from PySide6.QtCore import QRect, QRectF, Qt
from PySide6.QtGui import QColor, QFont, QFontMetrics, QPainter
from PySide6.QtWidgets import QWidget

from mlstudio.gui.data.cells import LEFT
from mlstudio.gui.data.words import one_line


def sized(widget: QWidget, pixels: int, *, bold: bool = False) -> tuple[QFont, QFontMetrics]:
    font = QFont(widget.font())
    font.setPixelSize(pixels)
    font.setWeight(QFont.Weight.DemiBold if bold else QFont.Weight.Normal)
    return font, QFontMetrics(font)


def write(
    painter: QPainter, box: QRect | QRectF, text: str, colour: str, side: Qt.AlignmentFlag = LEFT
) -> None:
    """One line, which ends in an ellipsis if it must."""
    painter.setPen(QColor(colour))
    cut = Qt.TextElideMode.ElideRight
    shown = painter.fontMetrics().elidedText(one_line(text), cut, round(box.width()) + 1)
    painter.drawText(QRectF(box), side | Qt.TextFlag.TextDontClip, shown)
