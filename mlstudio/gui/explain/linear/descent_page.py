"""The page that follows training down the contours of the loss."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from functools import partial

from mlstudio.algorithms.base import Estimator
from mlstudio.algorithms.parts.descent import DESCENTS, Descending, is_diverging
from mlstudio.gui.explain.linear.contour_plot import ContourPlot
from mlstudio.gui.explain.page import Context, Page
from mlstudio.gui.plots.chart import Chart, Line
from mlstudio.gui.text import number_text, say, tr
from mlstudio.gui.widgets import STRETCH, Chooser, button, column, label, row, styled
from mlstudio.kernels.arrays import Matrix
from mlstudio.models.base import Model
from mlstudio.workflow.explain.loss_landscape import Contours, Landscape
from mlstudio.workflow.explain.subject import Subject


@dataclass(frozen=True, eq=False)
class _Result:
    subject: Subject
    landscape: Landscape
    axes: tuple[int, int]
    contours: Contours
    path: Matrix
    losses: list[float]


class DescentPage(Page[_Result]):
    title = "Descent"
    side_share = 0.4

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self._landscape: tuple[object, Landscape] | None = None
        """Only the page's work touches it."""
        self._wanted: list[str | None] = [None, None]
        """The weights on the axes, by name, so that they outlast a change of settings."""
        self._rate = 0.0
        self.axes = [
            Chooser(name, partial(self._choose, axis))
            for axis, name in enumerate((tr("Horizontal axis"), tr("Vertical axis")))
        ]
        self.plot, self.verdict = ContourPlot(), label(role="note", wrap=True)
        self.caption = label(role="muted", wrap=True)
        self.side = self.curve = Chart(tr("Loss"), tr("step"))
        watch = partial(context.setup.set, "solver", "gd")
        self.watch = button(tr("Watch gradient descent"), watch, "primary")
        self.halve = button(tr("Halve the rate"), partial(self._scale_rate, 0.5))
        self.double = button(tr("Double the rate"), partial(self._scale_rate, 2))
        top = row(label("x", "muted"), (self.axes[0], 1), label("y", "muted"), (self.axes[1], 1))
        actions = row(self.watch, self.halve, self.double, STRETCH)
        self.setLayout(column(top, (self.plot, 1), self.caption, self.verdict, actions, spacing=6))

    @classmethod
    def suits(cls, estimator: Estimator, model: Model) -> bool:
        return isinstance(estimator, Descending)

    def work(self, subject: Subject) -> Callable[[], Iterator[_Result]]:
        estimator, frame, wanted = subject.estimator, subject.frame, list(self._wanted)
        assert isinstance(estimator, Descending)

        def results() -> Iterator[_Result]:
            if self._landscape is None or self._landscape[0] is not subject.model.encoding:
                # A subject of its own, so that the encoded rows are not kept.
                self._landscape = (
                    subject.model.encoding,
                    Landscape(estimator, replace(subject).encoded),
                )
            landscape = self._landscape[1]
            axes = _axes(landscape, wanted)
            models = [frame.moments[i].model for i in frame.kept]
            path = landscape.path([model.learned for model in models if model], axes)
            losses = [moment.metrics["loss"] for moment in frame.moments]
            yield _Result(subject, landscape, axes, landscape.contours(axes, path), path, losses)

        return results

    def show_result(self, result: _Result) -> None:
        subject, landscape, losses = result.subject, result.landscape, result.losses
        names = {weight: say(landscape.name(weight)) for weight in landscape.choices}
        plot_axes = self.plot.x_axis, self.plot.y_axis
        for chooser, axis, weight in zip(self.axes, plot_axes, result.axes, strict=True):
            chooser.offer(((name, name) for name in names.values()), names[weight])
            axis.show_feature(landscape.name(weight))
        diverges = self._judge(result)
        taken = subject.frame.kept.index(subject.position) + 1
        self.plot.show_path(result.contours, result.path, taken, diverges)

        caption = [tr("Deeper colour is lower loss, and + is the minimum.")]
        if landscape.is_a_slice:
            caption.append(tr("The contours hold the other weights at their best values."))
        if subject.estimator.scale_in_use() != "none":
            caption.append(tr("Weights are those of the scaled inputs."))
        self.caption.setText(" ".join(caption))
        now, lowest = number_text(losses[subject.position]), number_text(landscape.lowest)
        self.curve.title.setText(tr("Loss {now}; at best {lowest}", now=now, lowest=lowest))
        self.curve.show_lines(
            [Line(range(1, len(losses) + 1), losses)], marker=subject.position + 1
        )

    def _judge(self, result: _Result) -> bool:
        """Say what the solver is doing, and return whether it diverges."""
        estimator, limit = result.subject.estimator, result.landscape.limit
        assert isinstance(estimator, Descending)
        descends, is_automatic = estimator.solver in DESCENTS, estimator.learning_rate == "auto"
        self._rate = limit / 2 if is_automatic else float(estimator.learning_rate)
        n, frame = len(result.subject.data), result.subject.frame
        diverges = descends and not is_automatic
        if frame.finished:
            diverges &= any(
                notice.template == estimator.too_large(limit).template for notice in frame.notices
            )
        else:
            diverges &= is_diverging(result.losses, noisy=estimator.rows_per_step(n) < n)
        if diverges:
            text = say(estimator.too_large(limit))
        elif descends:
            template = (
                "Each step is the slope times the learning rate, {rate:.3g}. "
                "Any rate under {limit:.2g} is stable."
            )
            text = tr(template, rate=self._rate, limit=limit)
        elif estimator.solver == "exact":
            text = tr("Least squares solves for the minimum at once.")
        else:
            text = tr("Quasi-Newton steps use the curvature of the loss to aim at the minimum.")
        styled(self.verdict, "error" if diverges else "note").setText(text)
        self.watch.setVisible(not descends)
        self.halve.setVisible(descends)
        self.double.setVisible(descends)
        return diverges

    def _choose(self, axis: int, name: str) -> None:
        shown = [chooser.currentText() for chooser in self.axes]
        self._wanted = [*shown]
        if shown[0] == shown[1]:
            self._wanted[1 - axis] = None
        self.outdated.emit()

    def _scale_rate(self, factor: float) -> None:
        self.context.setup.set("learning_rate", min(float(f"{self._rate * factor:.3g}"), 1e12))


def _axes(landscape: Landscape, wanted: list[str | None]) -> tuple[int, int]:
    by_name = {say(landscape.name(weight)): weight for weight in landscape.choices}
    x, y = (by_name.get(name or "") for name in wanted)
    x = next(weight for weight in (x, *landscape.opening_axes) if weight not in (None, y))
    y = next(weight for weight in (y, *landscape.opening_axes[::-1]) if weight not in (None, x))
    assert x is not None and y is not None
    return x, y
