"""A decision tree."""

import numpy as np
from onnx import numpy_helper

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import DOUBLE, INT64, ML, Graph, Operand, Outputs, translate
from mlstudio.kernels.tree_nodes import BY_VALUE, FALLBACK, FEATURE, FIRST, TEST
from mlstudio.models.tree import GRAIN, Tree

_AT_MOST, _MEMBER = 0, 6
"""Modes of the operator TreeEnsemble."""


@translate.register
def _(model: Tree, graph: Graph, x: str, inputs: tuple[Feature, ...]) -> Outputs:
    values = (_blended if model.shares_rows else _looked_up)(model, graph, x)
    if model.predicts_numbers:
        return Outputs(graph.op("Squeeze", values, [1]))
    return Outputs(graph.first_largest(values), values)


def _looked_up(tree: Tree, graph: Graph, x: str) -> str:
    """TreeEnsemble finds the number of the leaf, and that picks its row of values."""
    is_leaf = tree.is_leaf
    place = np.where(is_leaf, np.cumsum(is_leaf), np.cumsum(~is_leaf)) - 1
    # The operator wants a test at the root, so a lone leaf is both branches of one.
    inner = np.flatnonzero(~is_leaf) if len(tree) > 1 else np.zeros(1, int)
    links = tree.links[inner] if len(tree) > 1 else np.array([[0, 0, 0, -1, 0]])
    left, right = links[:, FIRST], links[:, FIRST] + (len(tree) > 1)
    modes, splits, members = np.full(len(inner), _AT_MOST, np.uint8), tree.thresholds[inner], []
    for at in np.flatnonzero(links[:, TEST] >= 0):
        if len(codes := tree.listed(inner[at])):
            modes[at] = _MEMBER
            members.append(np.r_[codes, np.nan])
        else:
            splits[at] = -1
    sets = (
        {"membership_values": numpy_helper.from_array(np.concatenate(members))} if members else {}
    )
    leaves = graph.op(
        "TreeEnsemble",
        x,
        domain=ML,
        n_targets=1,
        tree_roots=[0],
        nodes_modes=numpy_helper.from_array(modes),
        nodes_featureids=links[:, FEATURE].tolist(),
        nodes_splits=numpy_helper.from_array(splits),
        nodes_missing_value_tracks_true=(1 - links[:, FALLBACK]).tolist(),
        nodes_truenodeids=place[left].tolist(),
        nodes_trueleafs=is_leaf[left].astype(int).tolist(),
        nodes_falsenodeids=place[right].tolist(),
        nodes_falseleafs=is_leaf[right].astype(int).tolist(),
        leaf_targetids=[0] * int(is_leaf.sum()),
        leaf_weights=numpy_helper.from_array(np.arange(is_leaf.sum(), dtype=float)),
        **sets,
    )
    numbers = graph.op("Cast", graph.op("Squeeze", leaves, [1]), to=INT64)
    return graph.op("Gather", tree.values[is_leaf], numbers)


def _blended(tree: Tree, graph: Graph, x: str) -> str:
    """The share of each row in each node, a level at a time.

    A node takes what its parent has of a row whose value is in its interval, and its own fraction
    of that if the value is missing. A category's interval holds just its code.
    """
    parents, depths = tree.lineage()
    is_leaf = tree.is_leaf
    above, shares, total = np.zeros(1, int), None, None
    for depth in range(1, depths.max() + 1):
        nodes = np.flatnonzero(depths == depth)
        parent = parents[nodes]
        links, threshold = tree.links[parent], tree.thresholds[parent]
        branch, by_value = nodes - links[:, FIRST], links[:, TEST] == BY_VALUE
        low = np.where(by_value, branch - 0.5, np.where(branch == 0, -np.inf, threshold))
        high = np.where(by_value, branch + 0.5, np.where(branch == 0, threshold, np.inf))

        value = graph.op("Gather", x, links[:, FEATURE], axis=1)
        inside = graph.op(
            "And", graph.op("Greater", value, low), graph.op("LessOrEqual", value, high)
        )
        fraction = tree.weight[nodes] / tree.weight[parent]
        passed = graph.op(
            "Where", graph.op("IsNaN", value), fraction, graph.op("Cast", inside, to=DOUBLE)
        )
        if shares is not None:
            inherited = graph.op("Gather", shares, np.searchsorted(above, parent), axis=1)
            passed = graph.op("Mul", inherited, passed)
        answered = graph.op("MatMul", passed, tree.values[nodes] * is_leaf[nodes, None])
        total = answered if total is None else graph.op("Add", total, answered)
        above, shares = nodes, passed
    return rounded(graph, total)


def rounded(graph: Graph, shares: Operand) -> str:
    return graph.op("Div", graph.op("Round", graph.op("Mul", shares, GRAIN)), GRAIN)
