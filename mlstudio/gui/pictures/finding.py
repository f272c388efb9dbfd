"""Which widgets are pictures. A new plot needs no code to be saved, only an accessible name."""

from PySide6.QtWidgets import (
    QAbstractButton,
    QAbstractScrollArea,
    QComboBox,
    QLabel,
    QTableView,
    QWidget,
)

from mlstudio.gui.plots.axes import Plot
from mlstudio.gui.plots.chart import Chart
from mlstudio.gui.plots.legend import Legend

_CONTROLS = QAbstractButton, QAbstractScrollArea, QComboBox, QLabel, Legend


def is_picture(widget: QWidget) -> bool:
    """A chart, a plot outside one, or a named widget of the studio's that paints itself.

    So is a named table, as some are charts: a confusion matrix, or a list of bars.
    """
    if isinstance(widget, QTableView):
        return bool(widget.accessibleName())
    if isinstance(widget, Chart | Plot):
        return not isinstance(widget.parentWidget(), Chart)
    paints = getattr(type(widget).paintEvent, "__module__", None) or ""
    return (
        paints.startswith("mlstudio.")
        and bool(widget.accessibleName())
        and not isinstance(widget, _CONTROLS)
    )


def name_of(picture: QWidget) -> str:
    """The title of a chart may end in a figure, after two spaces."""
    if isinstance(picture, Chart):
        return picture.title.text().partition("  ")[0] or picture.plot.accessibleName()
    return picture.accessibleName()


def picture_around(widget: QWidget | None) -> QWidget | None:
    while widget is not None and not is_picture(widget):
        widget = widget.parentWidget()
    return widget


def pictures_in(part: QWidget) -> list[QWidget]:
    """Those on screen: the one with the focus first, then the largest, and tables last."""
    focused, window = picture_around(part.focusWidget()), part.window()
    shown = (w for w in part.findChildren(QWidget) if w.isVisible() and w.window() is window)
    pictures = (w for w in shown if is_picture(w) and not w.size().isEmpty())
    return sorted(
        pictures,
        key=lambda w: (w is not focused, isinstance(w, QTableView), -w.width() * w.height()),
    )
