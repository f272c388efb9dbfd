"""Reading the textbooks' tables, and writing trees down as the textbooks' answers do."""

import mlstudio
from mlstudio.data.inputs import training_data
from mlstudio.workflow.explain.tree_outline import Outline
from mlstudio.workflow.explain.tree_working import TreeWorking

BOOK_ORDER = ["脐部", "色泽", "根蒂", "敲声", "纹理", "触感", "好瓜"]


def book_table(reference, name):
    """Without the row numbers. The target is the last column."""
    frame = mlstudio.read_table(reference / "textbook" / f"{name}.csv").to_polars()
    return frame.drop("编号", "ID", strict=False)


def fitted_on(estimator, frame, **more):
    return estimator.fit(frame, frame.columns[-1], **more)


def working_on(estimator, frame, **more):
    data = training_data(frame, frame.columns[-1], estimator.problem)
    return TreeWorking.of(fitted_on(estimator, frame, **more).model_, data)


def outline_of(estimator):
    model = estimator.model_
    return Outline(model.learned, model.features, model.target)


def nested(outline, number=0):
    node = outline.node(number)
    if not node.children:
        return node.answer
    return {node.feature.name: {_branch(outline, c): nested(outline, c) for c in node.children}}


def _branch(outline, number):
    text = str(outline.node(number).condition)
    return "".join(text.split(" ")[1:]).replace("≤", "<=").removeprefix("=")


def node_at(outline, way):
    """The node named as "a=x & b=y", or "root"."""
    number = 0
    for test in [] if way == "root" else way.split(" & "):
        wanted = test.replace("=", " = ")
        children = outline.node(number).children
        (number,) = (c for c in children if str(outline.node(c).condition) == wanted)
    return number
