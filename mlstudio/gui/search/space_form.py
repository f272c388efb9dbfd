"""The controls that say what a search tries."""

from functools import partial

from PySide6.QtCore import Qt
from PySide6.QtGui import QStandardItem, QStandardItemModel
from PySide6.QtWidgets import QLineEdit, QListView, QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.nesting import INNER
from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.parameters import Number, Parameter, Sizes
from mlstudio.gui.search.controls import counter
from mlstudio.gui.text import tooltip, tr
from mlstudio.gui.widgets import Chooser, column, frame, label, row
from mlstudio.workflow.search.search_space import (
    POINTS,
    TRIALS,
    Dimension,
    Space,
    applies,
    tunable,
    usual,
    value_text,
)

_MODES = {1: "Sweep one parameter", 2: "Sweep two parameters", 0: "Search at random"}
"""By the number of parameters that are swept."""
_MOST_POINTS, _MOST_TRIALS = 50, 1000
_NAME = Qt.ItemDataRole.UserRole


def title_of(name: str, parameter: Parameter) -> str:
    own = tr(parameter.label)
    return tr("Inner: {label}", label=own) if name.startswith(INNER) else own


class SpaceForm(QWidget):
    """What was chosen stays for as long as the algorithm offers it."""

    def __init__(self, metric: QWidget) -> None:
        super().__init__()
        self._estimator: Estimator | None = None
        self._offered: dict[str, Parameter] = {}
        self._swept, self._names = 1, ["", ""]
        self._counts = {0: TRIALS, 1: POINTS[0], 2: POINTS[1]}
        self.mode = Chooser(tr("Kind of search"), self._set_mode)
        self.parameters = [
            Chooser(title, partial(self._set_name, i))
            for i, title in enumerate((tr("Parameter"), tr("Second parameter")))
        ]
        self.values = [QLineEdit(), QLineEdit()]
        for box, title in zip(self.values, (tr("Values"), tr("Second values")), strict=True):
            box.setAccessibleName(title)
            box.setToolTip(tooltip(tr("Values such as 1,2,5, or a range such as 0.1..10.")))
            box.setFixedWidth(104)
        self._axes = [
            frame(row((chooser, 1), box, spacing=4))
            for chooser, box in zip(self.parameters, self.values, strict=True)
        ]
        self._ticks, self.drawn = QStandardItemModel(self), QListView()
        self.drawn.setModel(self._ticks)
        self.drawn.setAccessibleName(tr("Parameters to draw"))
        self.drawn.setMaximumHeight(132)
        self.drawn.setSpacing(2)
        self.count, self._count_title = counter("", 2, _MOST_TRIALS, POINTS[0]), label()
        self.count.setFixedWidth(52)
        self.count.valueChanged.connect(lambda n: self._counts.update({self._swept: n}))
        last = row(self._count_title, self.count, 2, label(tr("Rank by")), (metric, 1), spacing=5)
        self.setLayout(column(self.mode, *self._axes, self.drawn, last, spacing=6))

    def offer(self, estimator: Estimator) -> None:
        offered = {n: p for n, p in tunable(estimator).items() if applies(estimator, n)}
        is_same = type(estimator) is type(self._estimator)
        if not is_same or offered.keys() != self._offered.keys():
            ticked = self._ticked() if is_same else usual(estimator)
            self._offered = offered
            self._list(ticked)
            main = sorted(
                usual(estimator), key=lambda n: not isinstance(offered[n], Number | Sizes)
            )
            for i, name in enumerate(self._names):
                if not (is_same and name in offered):
                    taken = self._names[:i] if not is_same else self._names
                    self._names[i] = next(n for n in (*main, *offered) if n not in taken)
                    self.values[i].clear()
        self._estimator = estimator
        self._refresh()

    def space(self, seed: int) -> Space:
        assert self._estimator is not None
        self.count.interpretText()
        if self._swept:
            wanted = {self._names[i]: self.values[i].text() for i in range(self._swept)}
            return Space.of(self._estimator, wanted, {}, points=self.count.value())
        if not (names := self._ticked()):
            raise InputError(msg("Tick at least one parameter to search over."))
        drawn = dict.fromkeys(names)
        return Space.of(self._estimator, {}, drawn, trials=self.count.value(), seed=seed)

    def _ticked(self) -> list[str]:
        items = map(self._ticks.item, range(self._ticks.rowCount()))
        return [item.data(_NAME) for item in items if item.checkState() == Qt.CheckState.Checked]

    def _list(self, ticked: list[str]) -> None:
        self._ticks.clear()
        for name, parameter in self._offered.items():
            item = QStandardItem(title_of(name, parameter))
            item.setData(name, _NAME)
            item.setEditable(False)
            item.setCheckable(True)
            item.setCheckState(Qt.CheckState.Checked if name in ticked else Qt.CheckState.Unchecked)
            self._ticks.appendRow(item)

    def _set_mode(self, swept: int) -> None:
        self._swept = swept
        self._refresh()

    def _set_name(self, axis: int, name: str) -> None:
        """Taking the other axis's parameter swaps the two."""
        if name == self._names[1 - axis]:
            self._names[1 - axis] = self._names[axis]
            self.values[1 - axis].clear()
        if name != self._names[axis]:
            self._names[axis] = name
            self.values[axis].clear()
        self._refresh()

    def _refresh(self) -> None:
        assert self._estimator is not None
        self.mode.offer(((key, tr(text)) for key, text in _MODES.items()), self._swept)
        titles = [(name, title_of(name, p)) for name, p in self._offered.items()]
        for i, name in enumerate(self._names):
            self.parameters[i].offer(titles, name)
            bounds = Dimension.of(self._estimator, name).bounds
            hint = "..".join(map(value_text, bounds)) if bounds else tr("All")
            self.values[i].setPlaceholderText(hint)
            self._axes[i].setVisible(i < self._swept)
        self.drawn.setVisible(not self._swept)
        count = self._counts[self._swept]
        self.count.setMaximum(_MOST_POINTS if self._swept else _MOST_TRIALS)
        self.count.setValue(count)
        self._counts[self._swept] = count
        self._count_title.setText(tr("Points") if self._swept else tr("Trials"))
        self.count.setAccessibleName(self._count_title.text())
