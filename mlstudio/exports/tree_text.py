"""A single tree for people to read: as rules, and as a Graphviz drawing."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from mlstudio.core.errors import InputError
from mlstudio.core.messages import msg
from mlstudio.core.tasks import checkpoint
from mlstudio.exports.python.literals import one_line
from mlstudio.kernels.tree_nodes import FEATURE
from mlstudio.models.fitted import FittedModel
from mlstudio.models.tree import Tree
from mlstudio.models.tree_rules import Condition, Rule, condition_of, rules_of
from mlstudio.workflow.explain.tree_wording import answer_text, rows_text

_MOST_NAMED = 12
_LONGEST_LINE = 300


def tree_of(model: FittedModel) -> Tree:
    if not isinstance(model.learned, Tree):
        raise InputError(
            msg("Only a single tree exports as rules, Graphviz or SQL; use .onnx or .py.")
        )
    return model.learned


def shares_rows(model: FittedModel) -> bool:
    """Whether a missing value reaches the tree, and goes down all branches."""
    return tree_of(model).shares_rows and bool(np.isnan(model.encoding.fill).any())


def branch_condition(model: FittedModel, parent: int, child: int) -> Condition:
    return _after_filling(model, condition_of(tree_of(model), parent, child, model.features))


def leaf_rules(model: FittedModel) -> Iterator[Rule]:
    for rule in rules_of(tree_of(model), model.features, model.target):
        checkpoint()
        yield replace(rule, conditions=tuple(_after_filling(model, c) for c in rule.conditions))


def _after_filling(model: FittedModel, condition: Condition) -> Condition:
    """Where a value stands in for missing ones, they go where it goes."""
    fill = model.encoding.fill[[condition.column]]
    if np.isnan(fill[0]):
        return condition
    return replace(condition, missing=float(condition.shares(fill)[0]), names_missing=True)


def to_rules(model: FittedModel) -> str:
    lines = [f"# {caution}" for caution in model.cautions()]
    if shares_rows(model):
        lines.append("# A row with a missing value is shared among the rules that it could meet.")
    for rule in leaf_rules(model):
        right = f", {rule.share:.1%} right" if rule.share is not None and rule.rows else ""
        lines.append(one_line(f"{rule}  [{rows_text(rule.rows)}{right}]"))
    return "\n".join(lines) + "\n"


def to_graphviz(model: FittedModel) -> str:
    tree, classes = tree_of(model), model.target.classes
    lines = [
        "digraph tree {",
        '  node [shape=box, style=rounded, fontname="Helvetica"];',
        '  edge [fontname="Helvetica"];',
    ]
    for node, answer in enumerate(tree.answers().tolist()):
        checkpoint()
        rows = str(rows_text(float(tree.weight[node])))
        if children := tree.children(node):
            name = model.features[tree.links[node, FEATURE]].name
            lines.append(f"  {node} [label={_label(name, rows)}];")
        else:
            said = answer_text(classes[answer] if classes else answer, is_number=not classes)
            rows += f", {tree.values[node].max():.0%}" if classes and tree.weight[node] else ""
            lines.append(f'  {node} [label={_label(said, rows)}, style="rounded,filled"];')
        for child in children:
            test = branch_condition(model, node, child).branch_text(_MOST_NAMED)
            lines.append(f"  {node} -> {child} [label={_label(str(test))}];")
    return "\n".join([*lines, "}\n"])


def _label(*lines: str) -> str:
    """Graphviz reads backslashes and HTML entities even between quotes."""
    escapes = str.maketrans({"\\": "\\\\", '"': '\\"', "&": "&amp;"})
    short = (line[:_LONGEST_LINE] + "…" * (len(line) > _LONGEST_LINE) for line in lines)
    parts = (one_line(part).translate(escapes) for line in short for part in line.splitlines())
    return '"' + "\\n".join(parts) + '"'
