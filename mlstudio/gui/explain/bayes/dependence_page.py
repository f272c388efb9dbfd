"""The page of the pairs of features that break naive Bayes's assumption."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial

from PySide6.QtCore import Qt

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.dependence import STRONG, Dependence, dependences
from mlstudio.core.messages import msg
from mlstudio.data.dataset import Dataset
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import tooltip, tr, without_mnemonics
from mlstudio.gui.widgets import STRETCH, button, column, label, row
from mlstudio.models.base import Model
from mlstudio.models.bayes import NaiveBayes
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.planes import PlaneChoice

_MOST_ROWS = 5000
_MOST_FEATURES = 200
_BUTTON_WIDTH = 220


@dataclass(frozen=True, eq=False)
class _Result:
    data: Dataset
    pairs: list[Dependence]


class DependencePage(Page[_Result]):
    title = "Dependent pairs"

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._found: _Result | None = None
        """Only the page's work touches it."""
        self._result: _Result | None = None
        self._names: list[str] = []
        self.verdict, self.table = (
            label(role="strong", wrap=True),
            FigureTable(tr("Dependent pairs")),
        )
        self.caption = label(role="muted", wrap=True)
        self.drop_buttons = [button("", partial(self._drop, which)) for which in range(2)]
        actions = row(*self.drop_buttons, STRETCH)
        self.setLayout(column(self.verdict, self.caption, (self.table, 1), actions))
        self.table.picked.connect(self._pick)

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(model, NaiveBayes)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        def results() -> Iterator[_Result]:
            if self._found is None or self._found.data is not subject.data:
                limits = {
                    "rows": _MOST_ROWS,
                    "classes": 30,
                    "features": _MOST_FEATURES,
                    "pairs": 50,
                }
                self._found = _Result(subject.data, dependences(subject.data, **limits))
            yield self._found

        return results

    def show_result(self, result: _Result) -> None:
        if result is self._result:
            return
        self._result, features = result, result.data.features
        rows = [(features[p.first].name, features[p.second].name, p.strength) for p in result.pairs]
        strong = [place for place, pair in enumerate(result.pairs) if pair.strength >= STRONG]
        titles = msg("Feature"), msg("Goes with"), msg("Strength")
        self.table.clearSelection()
        self.table.show_figures(Figures(titles, rows, {2: ".2f"}, {2: 1.0}, strong, stretch=2))
        self.verdict.setText(
            tr("{n:# pair is|# pairs are} strongly dependent.", n=len(strong))
            if strong
            else tr("No pair of features is strongly dependent.")
        )
        caption = tr(
            "Naive Bayes takes the features as independent within each class, so it counts twice "
            "what two of them share, and grows too sure. Strength runs from 0 to 1, and is strong "
            "from {strong}. Pairs that chance could explain are not listed.",
            strong=STRONG,
        )
        if len(features) > _MOST_FEATURES:
            caption += " " + tr("The first {n} features were compared.", n=_MOST_FEATURES)
        self.caption.setText(caption)
        self._offer(list(rows[0][:2]) if rows else [])

    def _offer(self, names: list[str]) -> None:
        self._names = names
        for drop in self.drop_buttons:
            drop.setVisible(bool(names))
        for drop, name in zip(self.drop_buttons, names, strict=False):
            text = " ".join(tr("Drop {name}", name=name).split())
            short = drop.fontMetrics().elidedText(text, Qt.TextElideMode.ElideRight, _BUTTON_WIDTH)
            drop.setText(without_mnemonics(short))
            drop.setToolTip(
                tooltip(tr("Leave '{name}' out of the features. Undo brings it back.", name=name))
            )

    def _pick(self, place: int) -> None:
        if self._result is not None:
            first, second, _ = self._result.pairs[place]
            features, scene = self._result.data.features, self.context.viewer.scene
            self._offer([features[first].name, features[second].name])
            if scene is not None and scene.data.features == features:
                self.context.viewer.choose(PlaneChoice(first, second))

    def _drop(self, which: int) -> None:
        name = self._names[which]
        self.context.document.edit(
            tr("Drop {name}", name=name), lambda table: table.with_role(name, "ignored")
        )
