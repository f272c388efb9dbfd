"""What the colours and marks of the picture mean."""

from collections.abc import Iterator
from functools import lru_cache

import numpy as np
from PySide6.QtCore import QRectF, Qt
from PySide6.QtGui import QColor, QImage, QPainter, QPaintEvent
from PySide6.QtWidgets import QWidget

from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import number_text, tooltip, tr
from mlstudio.gui.theme import theme
from mlstudio.workflow.picture import marks
from mlstudio.workflow.picture.colours import Colour, Paints, class_colour, number_colours
from mlstudio.workflow.picture.painter import Picture

_GLYPH = 17
_RAMP = 90
_GAP = 12
_LONGEST_NAME = 130
_FEW_CLUSTERS = 4
_GREY = (150, 158, 171)

Entry = tuple[str, QImage | None]


def _image(pixels: np.ndarray) -> QImage:
    rgba = np.ascontiguousarray(pixels.round(), np.uint8)
    return QImage(
        rgba.data, rgba.shape[1], rgba.shape[0], QImage.Format.Format_RGBA8888_Premultiplied
    ).copy()


@lru_cache(maxsize=256)
def _glyph(fill: Colour, mark: int, paints: Paints) -> QImage:
    """The plot's own sprite."""
    colours = np.array([(*colour, 255) for colour in (fill, paints.ink, paints.paper)])
    return _image(marks.sprites_for(4.5, 2)[0, mark] @ colours)


class Legend(QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self.setFixedHeight(20)
        self._viewer = viewer
        self.groups: list[Entry] = []
        self.marks: list[Entry] = []
        viewer.changed.connect(self._refresh)

    def _refresh(self) -> None:
        picture = self._viewer.picture
        groups, marks = (list(_groups(picture)), list(_marks(picture))) if picture else ([], [])
        if (groups, marks) != (self.groups, self.marks):
            self.groups, self.marks = groups, marks
            self.setAccessibleName(", ".join(text for text, _ in groups + marks))
            self.setToolTip(tooltip(self.accessibleName()))
            self.update()

    def rest_after(self, shown: int) -> str:
        """How many groups find no room after so many entries, counting those that have none."""
        picture, rest = self._viewer.picture, len(self.groups) - shown
        if picture and picture.request.scene.data.n_classes:
            rest = picture.n_groups + 1 - max(1, shown)  # The first entry is the target's name.
        elif picture and picture.n_groups:
            rest = picture.n_groups - max(0, shown - (picture.n_groups > _FEW_CLUSTERS))
        return f"+{rest}"

    def paintEvent(self, event: QPaintEvent) -> None:
        with QPainter(self) as painter:
            font = painter.font()
            font.setPixelSize(12)
            painter.setFont(font)
            painter.setRenderHint(QPainter.RenderHint.SmoothPixmapTransform)
            painter.setPen(QColor(theme().colours.muted))
            reserved = sum(self._measure(painter, entry)[2] for entry in self.marks)
            reserved = min(reserved, self.width() * 3 // 5)
            spare = self.width() - 25 - sum(self._measure(painter, e)[2] for e in self.groups)
            reserved = min(reserved, spare) if spare > 25 else reserved
            self._paint(painter, self.marks, self.width() - reserved, self.width() + _GAP)
            painter.setPen(QColor(theme().colours.ink))
            self._paint(painter, self.groups, 0, self.width() - reserved - 25)

    def _measure(self, painter: QPainter, entry: Entry) -> tuple[str, int, int]:
        """The text as it is shown, the width of its image, and the width of both."""
        text, image = entry
        metrics = painter.fontMetrics()
        text = metrics.elidedText(
            " ".join(text.split()), Qt.TextElideMode.ElideRight, _LONGEST_NAME
        )
        side = 0 if image is None else _RAMP if image.height() == 1 else _GLYPH
        return text, side, side + 3 + metrics.horizontalAdvance(text) + (_GAP if side else 6)

    def _paint(self, painter: QPainter, entries: list[Entry], x: float, end: float) -> None:
        middle = Qt.AlignmentFlag.AlignVCenter
        for index, entry in enumerate(entries):
            text, side, width = self._measure(painter, entry)
            if x + width > end:
                if entries is self.groups:  # After the classes, it would read as more of them.
                    painter.drawText(QRectF(x, 0, 40, 20), middle, self.rest_after(index))
                return
            if (image := entry[1]) is not None:
                height = 8 if side == _RAMP else side
                painter.drawImage(QRectF(x, (20 - height) / 2, side, height), image)
            painter.drawText(QRectF(x + side + 3, 0, width, 20), middle, text)
            x += width


def _groups(picture: Picture) -> Iterator[Entry]:
    scene, paints = picture.request.scene, picture.request.paints
    target = scene.data.target
    if target.problem != "clustering":
        yield f"{target.name}:", None
    if target.problem == "regression":
        low, high = map(number_text, scene.value_range)
        ramp = np.pad(number_colours()[None], [(0, 0), (0, 0), (0, 1)], constant_values=255)
        yield from ((low, None), (high, _image(ramp)))
    if target.problem == "clustering" and picture.n_groups > _FEW_CLUSTERS:
        yield tr("{n:,} clusters:", n=picture.n_groups), None
        for index in range(min(picture.n_groups, 2 * _FEW_CLUSTERS)):
            yield str(index), _glyph(class_colour(index), 0, paints)
        yield from [("…", None)] * (picture.n_groups > 2 * _FEW_CLUSTERS)
        return
    for index in range(min(picture.n_groups, 60)):
        name = str(target.classes[index]) if target.classes else tr("cluster {n}", n=index)
        yield name, _glyph(class_colour(index), 0, paints)


def _marks(picture: Picture) -> Iterator[Entry]:
    request, scene = picture.request, picture.request.scene
    shown = {
        marks.TEST: (tr("test row"), scene.test_rows is not None),
        marks.SUPPORT: (tr("on the margin"), picture.verdict.has_margin),
        marks.VIOLATOR: (tr("violator"), picture.verdict.has_margin),
        marks.WRONG: (tr("wrong"), request.model and scene.data.problem == "classification"),
    }
    if picture.verdict.weighted:
        yield tr("size is weight"), None
    if picture.verdict.has_cores and request.model:
        noise = tr("noise") if request.model.finished else tr("in no cluster")
        yield tr("core"), _glyph(class_colour(0), 0, request.paints)
        yield tr("border"), _glyph(class_colour(0), marks.BORDER, request.paints)
        yield noise, _glyph(request.paints.grey, marks.OUTLIER, request.paints)
    for mark, (text, is_shown) in shown.items():
        if is_shown:
            yield text, _glyph(_GREY, mark, request.paints)
