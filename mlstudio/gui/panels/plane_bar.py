"""The choice of the plane that the plot shows."""

from dataclasses import replace

from PySide6.QtWidgets import QWidget

from mlstudio.gui.state.viewer import Viewer
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, frame, label, row
from mlstudio.workflow.picture.planes import NOTHING, TARGET, has_components
from mlstudio.workflow.picture.scene import Scene


class PlaneBar(QWidget):
    def __init__(self, viewer: Viewer) -> None:
        super().__init__()
        self._viewer = viewer
        self._scene: Scene | None = None
        self.kind = Chooser(tr("Plane"), lambda components: self._choose(components=components))
        self.x_axis = Chooser(tr("x axis"), lambda x: self._choose_axis("x", x))
        self.y_axis = Chooser(tr("y axis"), lambda y: self._choose_axis("y", y))
        self.kind.setFixedWidth(124)
        for chooser in (self.x_axis, self.y_axis):
            chooser.setMaximumWidth(190)
        x, y = label("x", "muted"), label("y", "muted")
        self._axes = frame(row(x, (self.x_axis, 1), 2, y, (self.y_axis, 1), spacing=6))
        self.setLayout(row(self.kind, (self._axes, 10), None))
        viewer.changed.connect(self._refresh)

    def _choose(self, **changes: int) -> None:
        if self._scene is not None:
            self._viewer.choose(replace(self._scene.choice, **changes))  # type: ignore[arg-type]

    def _choose_axis(self, axis: str, column: int) -> None:
        """Picking the column of the other axis swaps the two."""
        if self._scene is None:
            return
        choice, other = self._scene.choice, "y" if axis == "x" else "x"
        changes = {axis: column}
        if getattr(choice, other) == column:
            changes[other] = getattr(choice, axis)
            if changes.get("x", 0) < 0:
                changes["x"] = (column + 1) % len(self._scene.data.features)
        self._choose(**changes)

    def _refresh(self) -> None:
        scene = self._viewer.scene
        self.setEnabled(scene is not None)
        if scene is self._scene or scene is None:
            self._scene = scene
            return
        self._scene, data, choice = scene, scene.data, scene.choice
        self.kind.offer([(False, tr("Slice")), (True, tr("Components"))], choice.components)
        self.kind.setVisible(has_components(data))
        self._axes.setVisible(not choice.components)
        features = [(j, " ".join(f.name.splitlines())) for j, f in enumerate(data.features)]
        self.x_axis.offer(features, choice.x)
        upright = features if len(features) > 1 else []
        if data.problem == "regression":
            upright = [(TARGET, tr("{name} (target)", name=data.target.name)), *upright]
        self.y_axis.offer(upright or [(NOTHING, tr("Spread out"))], choice.y)
