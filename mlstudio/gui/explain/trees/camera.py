"""Where a tree's diagram lies in its view."""

from dataclasses import dataclass

from PySide6.QtCore import QPointF, QRectF, QSize

from mlstudio.workflow.explain.tree_diagram import LARGEST_FIT, Diagram

MARGIN = 8
DETAILED = 0.5
"""Below this zoom, nodes have no text."""
LARGEST = 2.5
_KEPT_IN_VIEW = 60


@dataclass(frozen=True)
class Camera:
    zoom: float = 1.0
    stretch: float = 1.0
    """The zoom from top to bottom. It stops shrinking early, or a wide tree would become a line."""
    x: float = 0.0
    y: float = 0.0
    """Where the top of the root is in the view."""

    def towards(self, other: "Camera", share: float) -> "Camera":
        pairs = zip(vars(self).values(), vars(other).values(), strict=True)
        return Camera(*(a + (b - a) * share for a, b in pairs))

    def moved(self, dx: float, dy: float) -> "Camera":
        return Camera(self.zoom, self.stretch, self.x + dx, self.y + dy)

    def zoomed(self, zoom: float, at: QPointF, diagram: Diagram, view: QSize) -> "Camera":
        """The point ``at`` stays where it is."""
        zoom = min(LARGEST, max(zoom, min(fitting_zoom(diagram, view), DETAILED)))
        stretch = _stretch(zoom, diagram, view)
        x = at.x() + (self.x - at.x()) * zoom / self.zoom
        return Camera(zoom, stretch, x, at.y() + (self.y - at.y()) * stretch / self.stretch)

    def showing(self, box: QRectF, view: QSize) -> "Camera":
        """Moved as little as it takes to see a box of the diagram; of a large one, its middle."""
        left, top = self.x + box.left() * self.zoom, self.y + box.top() * self.stretch
        return self.moved(
            _shift(left, box.width() * self.zoom, view.width()),
            _shift(top, box.height() * self.stretch, view.height()),
        )

    def bounded(self, diagram: Diagram, view: QSize) -> "Camera":
        """The tree cannot be pushed out of sight."""
        (left, right), height = diagram.edges(), diagram.size()[1]
        x = min(self.x, view.width() - _KEPT_IN_VIEW - left * self.zoom)
        y = min(self.y, view.height() - _KEPT_IN_VIEW)
        x, y = (
            max(x, _KEPT_IN_VIEW - right * self.zoom),
            max(y, _KEPT_IN_VIEW - height * self.stretch),
        )
        return Camera(self.zoom, self.stretch, x, y)


def room_in(view: QSize) -> tuple[float, float]:
    return max(1, view.width() - 2 * MARGIN), max(1, view.height() - 2 * MARGIN)


def fitting_zoom(diagram: Diagram, view: QSize) -> float:
    (width, height), (across, down) = diagram.size(), room_in(view)
    return min(LARGEST_FIT, across / width, down / height)


def fitted(diagram: Diagram, view: QSize, least: float = 0.0) -> Camera:
    """All of the tree; or its top, if that would take a zoom below ``least``."""
    zoom, middle = max(least, fitting_zoom(diagram, view)), sum(diagram.edges()) / 2
    if diagram.size()[0] * zoom > view.width():
        middle = 0.0
    stretch = _stretch(zoom, diagram, view)
    spare = max(0.0, room_in(view)[1] - diagram.size()[1] * stretch)
    return Camera(zoom, stretch, view.width() / 2 - middle * zoom, MARGIN + min(24.0, spare / 2))


def _stretch(zoom: float, diagram: Diagram, view: QSize) -> float:
    return max(zoom, min(DETAILED, room_in(view)[1] / diagram.size()[1]))


def _shift(start: float, length: float, room: float) -> float:
    if length > room - 2 * MARGIN:
        return (room - length) / 2 - start
    return max(0.0, MARGIN - start) + min(0.0, room - MARGIN - start - length)
