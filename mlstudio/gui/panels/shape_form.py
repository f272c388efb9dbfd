"""The controls of a generated table."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any

from PySide6.QtWidgets import QWidget

from mlstudio.core.parameters import integer, number, parameters_of
from mlstudio.data.gallery import SHAPE_TITLES
from mlstudio.data.playground import MOST_POINTS
from mlstudio.gui.panels.parameter_rows import editor_for
from mlstudio.gui.state.document import Document
from mlstudio.gui.state.sources import Shape
from mlstudio.gui.text import tr
from mlstudio.gui.widgets import Chooser, row


@dataclass
class _Recipe:
    size: int = integer(
        Shape.size,
        low=2,
        high=MOST_POINTS,
        tune=(20, 20_000),
        log=True,
        label="Points",
        help="How many rows to generate.",
    )
    noise: float = number(
        Shape.noise,
        low=0,
        high=1,
        tune=(0, 1),
        label="Noise",
        help="How far points stray from the shape.",
    )
    seed: int = integer(
        Shape.seed, low=0, tune=(0, 30), label="Seed", help="Another seed draws other points."
    )


class ShapeForm(QWidget):
    def __init__(self, document: Document) -> None:
        super().__init__()
        self._document = document
        self._wanted: Shape | None = None
        self.shape = Chooser(
            tr("Shape"), lambda name: self._change(name=name, title=tr(SHAPE_TITLES[name]))
        )
        self.editors = {
            name: editor_for(
                parameter, partial(self._set, name), partial(self._set, name, parameter.default)
            )
            for name, parameter in parameters_of(_Recipe).items()
        }
        self.setLayout(
            row(
                self.shape,
                *((e, 1) for e in self.editors.values()),
                spacing=18,
                margin=(0, 0, 0, 2),
            )
        )
        self.hide()
        document.changed.connect(self._refresh)

    def _set(self, name: str, value: Any) -> None:
        self._change(**{name: value})

    def _change(self, **changes: Any) -> None:
        if self._wanted is not None:
            self._wanted = replace(self._wanted, **changes)
            self._document.open(self._wanted)

    def _refresh(self) -> None:
        source = self._document.source
        self._wanted = source if isinstance(source, Shape) and source.name else None
        self.setVisible(self._wanted is not None)
        if self._wanted is not None:
            self.shape.offer(
                ((name, tr(title)) for name, title in SHAPE_TITLES.items()), self._wanted.name
            )
            for name, editor in self.editors.items():
                editor.show_value(getattr(self._wanted, name))
