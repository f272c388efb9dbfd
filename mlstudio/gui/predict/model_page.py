"""A saved model without its table: what it is, which columns it needs, and its predictions."""

from collections.abc import Callable
from functools import partial
from pathlib import Path

from PySide6.QtCore import Signal
from PySide6.QtWidgets import QMenu, QWidget

from mlstudio.algorithms.base import Estimator
from mlstudio.core.files import check_destination
from mlstudio.core.messages import Message, listing, msg
from mlstudio.data.schema import Feature
from mlstudio.exports.formats import write_export
from mlstudio.exports.model_file import load
from mlstudio.gui.data.words import kind_names
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.file_dialogs import ask_where_to_save, remember_file
from mlstudio.gui.predict.panel import PredictPanel
from mlstudio.gui.text import number_text, say, tr
from mlstudio.gui.widgets import ShortLabel, button, column, frame, heading, label, row
from mlstudio.gui.worker import Worker
from mlstudio.models.tree import Tree

_SIDE_WIDTH = 320


class ModelPage(QWidget):
    """It has no part in the open table, which stays as it is behind it."""

    opened = Signal()
    done = Signal(str)
    failed = Signal(object)

    def __init__(self, leave: Callable[[], None]) -> None:
        super().__init__()
        self.estimator: Estimator | None = None
        self.path = Path()
        self._loader, self._exporter = Worker(self, "open-model"), Worker(self, "export-model")
        self.panel = PredictPanel()
        self.panel.predictor.saved.connect(self.done)
        self.panel.predictor.failed.connect(self.failed)
        self.name, self.algorithm = ShortLabel(role="title"), ShortLabel(role="strong")
        self.about, self.cautions = label(role="note", wrap=True), label(role="error", wrap=True)
        self._count, self.columns = heading(""), FigureTable(tr("Columns that the model needs"))
        self.leave_button = button(tr("Close the model"), leave)
        self.export_button, self.export_menu = button(tr("Export") + "   "), QMenu(self)
        self.export_button.setMenu(self.export_menu)
        side = column(
            heading(tr("Saved model")),
            self.name,
            frame(role="rule"),
            self.algorithm,
            self.about,
            self.cautions,
            frame(role="rule"),
            self._count,
            (self.columns, 1),
            row((self.leave_button, 1), (self.export_button, 1)),
            margin=14,
        )
        sidebar = frame(side, "sidebar")
        sidebar.setFixedWidth(_SIDE_WIDTH)
        self.setLayout(row(sidebar, (column(self.panel, margin=12), 1), spacing=0))

    def open(self, path: Path) -> None:
        def read() -> tuple[Estimator, list[Message]]:
            estimator = load(path)
            return estimator, _description(estimator)

        self._loader.call(read, lambda found: self._show(path, *found), self.failed.emit)

    def export(self, kind: str, suffix: str) -> None:
        if (estimator := self.estimator) is None:
            return
        origin, remarks = self.path, list(map(say, estimator.fitted_model().cautions()))

        def write(path: Path) -> None:
            def work() -> list[None]:
                check_destination(path, [origin])
                write_export(estimator, path)
                return [None]

            news = " ".join([tr("Saved {name}.", name=path.name), *remarks])
            self._exporter.then(work, lambda _: self.done.emit(news), self.failed.emit)

        ask_where_to_save(self, tr("Export the model"), kind, origin.stem + suffix, write)

    def finish_saving(self) -> None:
        self._exporter.finish()
        self.panel.predictor.saver.finish()

    def _show(self, path: Path, estimator: Estimator, description: list[Message]) -> None:
        self.path, self.estimator, model = path, estimator, estimator.fitted_model()
        self.name.setText(path.name)
        self.algorithm.setText(tr(estimator.title))
        self.about.setText("\n".join(map(say, description)))
        self.cautions.setText(" ".join(map(say, model.cautions())))
        self.cautions.setVisible(bool(model.cautions()))
        self._count.setText(tr("Needs {n:# column|# columns}", n=len(model.features)).upper())
        kinds = kind_names()
        rows = [(f.name, _values(f) or kinds[f.kind]) for f in model.features]
        self.columns.show_figures(Figures((tr("Name"), tr("Holds")), rows, stretch=1))
        self._offer_exports(isinstance(model.learned, Tree))
        self.panel.start_over()
        self.panel.predictor.origin = path
        self.panel.set_model(model)
        remember_file(path)
        self.opened.emit()

    def _offer_exports(self, is_tree: bool) -> None:
        self.export_menu.clear()
        for text, kind, suffix, applies in (
            (tr("To ONNX…"), tr("ONNX model"), ".onnx", True),
            (tr("To Python…"), tr("Python file"), ".py", True),
            (tr("To SQL…"), tr("SQL query"), ".sql", is_tree),
            (tr("To rules…"), tr("Text file"), ".txt", is_tree),
            (tr("To Graphviz…"), tr("Graphviz file"), ".dot", is_tree),
        ):
            if applies:
                self.export_menu.addAction(text, partial(self.export, kind, suffix))


def _values(feature: Feature) -> str:
    return ", ".join(feature.levels[:20]) + ("…" if len(feature.levels) > 20 else "")


def _description(estimator: Estimator) -> list[Message]:
    model, usual = estimator.fitted_model(), type(estimator)().get_params(deep=False)
    target = model.target
    if target.classes:
        lines = [
            msg("Predicts '{name}': {classes}.", name=target.name, classes=listing(target.classes))
        ]
    elif target.problem == "regression":
        lines = [msg("Predicts the number '{name}'.", name=target.name)]
    else:
        lines = [msg("Puts each row in a cluster.")]
    if sizes := [f"{tr(name)} {number_text(v)}" for name, v in model.learned.summary().items()]:
        lines.append(msg("Figures: {figures}", figures=" · ".join(sizes)))
    settings = estimator.get_params(deep=False).items()
    if changed := [f"{name} = {v}" for name, v in settings if repr(v) != repr(usual[name])]:
        lines.append(msg("Settings: {settings:.200}", settings=", ".join(changed)))
    return lines
