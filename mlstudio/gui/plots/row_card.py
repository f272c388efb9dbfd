"""The tooltip that shows a row of the plot."""

import html
import math

from mlstudio.data.schema import Feature, Target
from mlstudio.gui.text import date_text, number_text, tr
from mlstudio.gui.theme import theme
from mlstudio.models.base import NOISE
from mlstudio.workflow.picture.painter import Picture

_MOST_FEATURES = 12
_LONGEST_TEXT = 60
_LINE = "<tr><td style='color:{}'>{}&nbsp;&nbsp;</td><td>{}</td></tr>"


def value_text(feature: Feature, value: float) -> str:
    if math.isnan(value):
        return tr("missing")
    if feature.is_categorical:
        return feature.levels[int(value)]
    return date_text(value) if feature.kind == "datetime" else number_text(value)


def answer_text(target: Target, value: float) -> str:
    return str(target.classes[int(value)]) if target.classes else number_text(value)


def _prediction_text(picture: Picture, row: int, value: float) -> str:
    text = answer_text(picture.request.scene.data.target, value)
    model = picture.request.model
    if model is None or (cores := model.learned.core_rows()) is None:
        return text
    if value == NOISE:
        return tr("none (noise)") if model.finished else tr("none yet")
    return tr("{n} (core)", n=text) if cores[row] else tr("{n} (border)", n=text)


def row_card(picture: Picture, row: int) -> str:
    scene, predicted = picture.request.scene, picture.verdict.predicted
    data, choice = scene.data, scene.choice
    lines = []
    if data.problem != "clustering":
        lines.append((data.target.name, answer_text(data.target, data.y[row])))
    if predicted is not None:
        name = tr("cluster") if data.problem == "clustering" else tr("predicted")
        lines.append((name, _prediction_text(picture, row, predicted[row])))
    columns = [j for j in dict.fromkeys([choice.x, choice.y, *range(len(data.features))]) if j >= 0]
    for j in columns[:_MOST_FEATURES]:
        lines.append((data.features[j].name, value_text(data.features[j], data.X[row, j])))
    if more := len(columns[_MOST_FEATURES:]):
        lines.append((tr("and {n:,} more", n=more), ""))
    cells = "".join(
        _LINE.format(theme().colours.muted, *(html.escape(text[:_LONGEST_TEXT]) for text in line))
        for line in lines
    )
    number = row if data.table_rows is None else int(data.table_rows[row])
    title = html.escape(tr("Row {n:,}", n=number + 1))
    return f"<b>{title}</b><table style='white-space:pre'>{cells}</table>"
