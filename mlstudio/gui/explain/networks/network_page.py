"""The network of a perceptron or an MLP, to look into and to reshape."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import QSize

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.mlp import MLP, MOST_LAYERS, MOST_UNITS
from mlstudio.algorithms.perceptron import Perceptron
from mlstudio.gui.explain.networks.diagram import Diagram, name_text
from mlstudio.gui.explain.networks.unit_card import UnitCard
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import STRETCH, IconButton, ShortLabel, button, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.models.fitted import FittedModel
from mlstudio.workflow.explain.network_picture import (
    NEGATIVE,
    POSITIVE,
    Layer,
    NetworkPicture,
    Place,
    Unit,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.opening_plane import opening_choice
from mlstudio.workflow.picture.scene import Scene, Spotlight

_UNITS_OF_A_FIRST_LAYER = 4


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    layers: list[Layer]
    picked: Place | None
    unit: Unit
    """The picked one, or else the first output."""
    altered: FittedModel | None
    """The model with the weights that the user is trying, if there are any."""


class NetworkPage(Page[_Result]):
    title = "Network"
    side_share = 0.5

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._picked: Place | None = None
        self._firsts: dict[int, int] = {}
        self._asked: tuple[Scene | None, int] = None, 0
        self._n_rows = 0
        self._edits: dict[int, float] = {}
        self._model: FittedModel | None = None
        """The one on screen, to which the edits belong."""
        self.diagram, self.card = Diagram(self._change_units), UnitCard()
        self.side = self.card
        self.layer_count, self.caption = label(role="strong"), ShortLabel(role="muted")
        self.remove_layer = IconButton("minus", tr("Remove a layer"), partial(self._deepen, -1))
        self.add_layer = IconButton("plus", tr("Add a layer"), partial(self._deepen, 1))
        for stepper in (self.remove_layer, self.add_layer):
            stepper.setIconSize(QSize(14, 14))
        texts = {"squares": tr("Squares"), "products": tr("Products"), "sines": tr("Sines")}
        self.derived = {
            name: button(text, partial(self._toggle, name), "chip") for name, text in texts.items()
        }
        for name, chip in self.derived.items():
            chip.setCheckable(True)
            chip.setToolTip(tooltip(tr(MLP.parameter(name).help)))
        inputs = label(tr("More inputs"), "muted"), *self.derived.values()
        layers = self.remove_layer, self.add_layer, self.layer_count
        self._tools = frame(row(*layers, STRETCH, *inputs, spacing=4))
        keys = label(tr("━ positive"), "muted"), label(tr("━ negative"), "muted")
        for key, colour in zip(keys, (POSITIVE, NEGATIVE), strict=True):
            key.setStyleSheet(f"color: rgb{colour}")
        foot = row((self.caption, 1), *keys)
        self.setLayout(column(self._tools, (self.diagram, 1), foot, spacing=4))

        self.card.edited.connect(self._edit)
        self.card.undo.clicked.connect(self._undo)
        self.diagram.picked.connect(self._pick)
        self.diagram.scrolled.connect(self._scroll)
        self.diagram.resized.connect(self._follow_view)
        context.viewer.changed.connect(self._follow_view)
        context.setup.changed.connect(self._show_settings)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, MLP | Perceptron)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        self._asked = scene, most = self.context.viewer.scene, self.diagram.capacity
        wanted, firsts, data = self._picked, dict(self._firsts), subject.stage.data
        edits = dict(self._edits) if subject.model is self._model else {}

        def results() -> Iterator[_Result]:
            own = scene if scene and scene.data is data else Scene(data, opening_choice(data, None))
            picture = NetworkPicture(subject.model, own, edits)
            sizes = picture.sizes
            exists = wanted and wanted[0] < len(sizes) and wanted[1] < sizes[wanted[0]]
            picked = wanted if exists else None
            unit = picture.unit(picked or (len(sizes) - 1, 0))
            altered = picture.model if edits else None
            yield _Result(subject, picture.layers(most, firsts), picked, unit, altered)

        return results

    def show_result(self, result: _Result) -> None:
        subject, last = result.subject, len(result.layers) - 1
        if subject.model is not self._model:
            self._model, self._edits = subject.model, {}
        light = Spotlight(model=result.altered) if result.altered else None
        self.context.viewer.set_spotlight(light)
        self.card.undo.setEnabled(result.altered is not None)
        self._n_rows = len(subject.data)
        self._tools.setVisible(isinstance(subject.estimator, MLP))
        self._show_settings()
        self.diagram.show_layers(result.layers, result.picked)
        self.diagram.setAccessibleDescription(name_text(result.unit.name))
        depth = result.picked[0] if result.picked else last
        is_probability = depth == last and subject.data.problem == "classification"
        self.card.show_unit(result.unit, is_input=depth == 0, is_probability=is_probability)
        metrics = subject.frame.moments[subject.position].metrics
        figures = " · ".join(f"{tr(name)} {value:.3g}" for name, value in metrics.items())
        trying = tr("Trying other weights; the trained model is unchanged.")
        self.caption.setText(trying if result.altered else figures[:1].upper() + figures[1:])

    def _sizes(self) -> list[int]:
        """Those of the form, which may be ahead of the network on screen."""
        estimator = self.context.setup.estimator()
        return list(estimator.hidden_sizes(self._n_rows)) if isinstance(estimator, MLP) else []

    def _show_settings(self) -> None:
        sizes, settings = self._sizes(), self.context.setup.estimator().get_params()
        self._tools.setEnabled("hidden_layer_sizes" in settings)
        self.layer_count.setText(tr("{n:# hidden layer|# hidden layers}", n=len(sizes)))
        self.remove_layer.setEnabled(bool(sizes))
        self.add_layer.setEnabled(len(sizes) < MOST_LAYERS)
        for index, (fewer, more) in enumerate(self.diagram.steppers):
            fewer.setEnabled(index < len(sizes) and sizes[index] > 1)
            more.setEnabled(index < len(sizes) and sizes[index] < MOST_UNITS)
        for name, chip in self.derived.items():
            chip.setChecked(bool(settings.get(name)))

    def _deepen(self, change: int) -> None:
        sizes = self._sizes()
        deeper = [*sizes, sizes[-1] if sizes else _UNITS_OF_A_FIRST_LAYER]
        self._picked = None
        self.context.setup.set("hidden_layer_sizes", tuple(deeper[: len(sizes) + change]))

    def _change_units(self, index: int, change: int) -> None:
        sizes = self._sizes()
        sizes[index] += change
        self.context.setup.set("hidden_layer_sizes", tuple(sizes))

    def _toggle(self, name: str) -> None:
        self.context.setup.set(name, self.derived[name].isChecked())

    def _pick(self, place: Place | None) -> None:
        self._picked = place
        if place is not None:
            (depth, unit), shown = place, self.diagram.layers[place[0]]
            self._firsts[depth] = min(unit, max(shown.first, unit - self.diagram.capacity + 1))
        self.outdated.emit()

    def _edit(self, position: int, weight: float) -> None:
        self._edits[position] = weight
        self.outdated.emit()

    def _undo(self) -> None:
        self._edits = {}
        self.outdated.emit()

    def _scroll(self, depth: int, first: int) -> None:
        self._firsts[depth] = first
        self.outdated.emit()

    def _follow_view(self) -> None:
        if self.isVisible() and self._asked != (self.context.viewer.scene, self.diagram.capacity):
            self.outdated.emit()
