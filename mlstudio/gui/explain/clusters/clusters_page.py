"""The page of what a clustering found."""

import math
from collections.abc import Callable, Iterator
from dataclasses import dataclass

from PySide6.QtCore import QSignalBlocker
from PySide6.QtWidgets import QStackedWidget, QTabBar

from mlstudio.algorithms.base import Estimator
from mlstudio.gui.data.words import one_line
from mlstudio.gui.explain.clusters import tables
from mlstudio.gui.explain.clusters.silhouette_plot import SilhouettePlot
from mlstudio.gui.explain.figures import Figures, FigureTable
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.text import say, tooltip, tr
from mlstudio.gui.widgets import Chooser, ShortLabel, button, column, frame, label, row
from mlstudio.models.base import Model
from mlstudio.workflow.explain.cluster_agreement import Agreement, agreement_with, label_columns
from mlstudio.workflow.explain.cluster_report import (
    MOST_CLUSTERS,
    MOST_FEATURES,
    Census,
    Silhouettes,
    census_of,
    clusters_of,
    profiles_of,
    silhouettes_of,
)
from mlstudio.workflow.explain.subject import Subject
from mlstudio.workflow.picture.scene import Spotlight

_MOST_LINES = 7
"""Of the table of sizes, before it scrolls."""


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    census: Census
    silhouettes: Silhouettes
    sizes: Figures
    profiles: Figures
    columns: list[str]
    agreement: Agreement | None
    cross: Figures


def _result(subject: Subject, wanted: str | None) -> _Result:
    model, data, table = subject.model, subject.data, subject.stage.staging.table
    census = census_of(clusters_of(model, data))
    names = tables.cluster_names(census, finished=model.finished)
    silhouettes, columns = silhouettes_of(model, data, census), label_columns(table, data)
    agreement, cross = None, Figures()
    if columns:
        chosen = table.column(wanted if wanted and wanted in columns else columns[0])
        agreement = agreement_with(chosen, data, census)
        cross = tables.cross_table(agreement, census, names)
    sizes = tables.sizes_table(census, names, silhouettes)
    profiles = tables.profiles_table(profiles_of(data, census), names)
    return _Result(subject, census, silhouettes, sizes, profiles, columns, agreement, cross)


class ClustersPage(Page[_Result]):
    title = "Clusters"
    side_share = 0.45

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._result: _Result | None = None
        self._picked: int | None = None
        self._column: str | None = None
        self.summary = label(role="note", wrap=True)
        self.save = button(tr("Save the table…"), context.saving.save_clusters)
        self.save.setToolTip(tooltip(tr("Save all rows as CSV, with a column for the cluster.")))
        self.sizes = FigureTable(tr("Sizes of the clusters"))
        self.profiles = FigureTable(tr("Profiles of the clusters"))
        self.cross = FigureTable(tr("Rows by cluster and label"))
        self.key, self.verdict = label(role="muted", wrap=True), label(role="note", wrap=True)
        self.labels = Chooser(tr("Column of labels"), self._choose_column)
        self.labels.setFixedWidth(150)
        self.tabs = QTabBar(expanding=False)
        self.tabs.setAccessibleName(tr("Views of the clusters"))
        self.caption, self.plot = ShortLabel(role="strong"), SilhouettePlot()
        self.no_plot = label(role="muted", wrap=True)
        self._lay_out()
        self.sizes.picked.connect(self._pick_line)
        self.cross.picked.connect(lambda line: self.sizes.selectRow(line + 1))
        self.plot.picked.connect(self._pick_band)
        context.document.opened.connect(self._forget)

    def _lay_out(self) -> None:
        views = QStackedWidget()
        agreement = column(row((self.verdict, 1), self.labels), (self.cross, 1), spacing=4)
        for title, layout in (
            (tr("Profiles"), column((self.profiles, 1), self.key, spacing=4)),
            (tr("Agreement"), agreement),
        ):
            self.tabs.addTab(title)
            views.addWidget(frame(layout))
        self.tabs.currentChanged.connect(views.setCurrentIndex)
        self.side = frame(column(self.caption, (self.plot, 1), (self.no_plot, 1), spacing=2))
        top = row((self.summary, 1), self.save)
        self.setLayout(column(top, self.sizes, self.tabs, (views, 1), spacing=6))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return estimator.problem == "clustering"

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        wanted = self._column

        def results() -> Iterator[_Result]:
            yield _result(subject, wanted)

        return results

    def show_result(self, result: _Result) -> None:
        before, self._result, listed = self._result, result, result.census.listed
        if self._picked not in listed or (
            before and before.subject.estimator.key != result.subject.estimator.key
        ):
            self._picked = None
        self.summary.setText(_summary(result))
        with QSignalBlocker(self.sizes):
            self.sizes.show_figures(result.sizes)
            self.sizes.clearSelection()
            if self._picked is not None:
                self.sizes.selectRow(1 + listed.index(self._picked))
        lines = min(_MOST_LINES, len(result.sizes.rows))
        header = self.sizes.horizontalHeader().sizeHint().height()
        self.sizes.setFixedHeight(header + lines * self.sizes.rowHeight(0) + 4)
        self.profiles.show_figures(result.profiles)
        key = tr("Means, or the most frequent category. Blue is above all rows, orange below.")
        if len(result.subject.data.features) > MOST_FEATURES:
            key += " " + tr("The first {n} features are listed.", n=MOST_FEATURES)
        self.key.setText(key)
        self._show_agreement(result)
        self._show_silhouettes(result.silhouettes)
        self._light()

    def _show_agreement(self, result: _Result) -> None:
        agreement = result.agreement
        if agreement is None:
            self.tabs.setCurrentIndex(0)
        self.tabs.setTabVisible(1, agreement is not None)
        self.cross.show_figures(result.cross)
        if agreement is not None:
            self.labels.offer(((name, one_line(name)) for name in result.columns), agreement.column)
            self.verdict.setText(_verdict(agreement, result.census))

    def _show_silhouettes(self, found: Silhouettes) -> None:
        self.plot.setVisible(found.why_none is None)
        self.no_plot.setVisible(found.why_none is not None)
        self.plot.show_silhouettes(found)
        if found.why_none:
            self.caption.setText(tr("Silhouette"))
            self.no_plot.setText(say(found.why_none))
        elif found.n_sampled:
            self.caption.setText(
                tr(
                    "Silhouette {x:z.3f}, on a sample of {n:,} rows",
                    x=found.mean,
                    n=found.n_sampled,
                )
            )
        else:
            self.caption.setText(tr("Silhouette {x:z.3f}", x=found.mean))

    def _pick_line(self, line: int) -> None:
        assert self._result is not None
        self._picked = self._result.census.listed[line - 1] if line else None
        self._light()

    def _pick_band(self, cluster: int) -> None:
        assert self._result is not None
        line = 1 + self._result.census.listed.index(cluster)
        self.sizes.selectRow(0 if cluster == self._picked else line)

    def _light(self) -> None:
        assert self._result is not None
        result, picked = self._result, self._picked
        self.plot.stress(picked)
        light = None if picked is None else Spotlight(result.census.rows_of(picked))
        self.context.viewer.set_spotlight(light, result.subject.stage)

    def _choose_column(self, name: str) -> None:
        self._column = name
        self.outdated.emit()

    def _forget(self) -> None:
        self._picked = self._column = None


def _summary(result: _Result) -> str:
    census, agreement = result.census, result.agreement
    said = [tr("{n:# cluster|# clusters}; pick one to see it in the plot.", n=census.n_clusters)]
    if census.n_clusters > MOST_CLUSTERS:
        said.append(tr("The {n} largest are listed.", n=MOST_CLUSTERS))
    if agreement and not agreement.is_feature and not math.isnan(agreement.rand_index):
        name = one_line(agreement.column)[:40]
        said.append(tr("Agreement with {name}: {x:z.3f}.", name=name, x=agreement.rand_index))
    return " ".join(said)


def _verdict(agreement: Agreement, census: Census) -> str:
    if math.isnan(agreement.rand_index):
        return tr("Too few rows have a label.")
    index = agreement.rand_index
    said = [tr("Adjusted Rand index {x:z.3f}: 1 is a perfect match, 0 is chance.", x=index)]
    if agreement.is_feature:
        said.append(tr("This column is also a feature, which flatters it."))
    if census.n_noise:
        said.append(tr("Noise counts as one group."))
    if agreement.n_unlabelled:
        said.append(tr("{n:# row has|# rows have} no label.", n=agreement.n_unlabelled))
    if agreement.n_labels > len(agreement.labels):
        said.append(tr("The {n} most frequent labels are listed.", n=len(agreement.labels)))
    return " ".join(said)
