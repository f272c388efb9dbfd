"""A decision tree."""

from collections.abc import Iterable, Sequence

import numpy as np
from onnx import TensorProto, ValueInfoProto, helper, numpy_helper

from mlstudio.data.schema import Feature
from mlstudio.exports.onnx.graph import DOUBLE, INT64, ML, Graph, Operand, Outputs, translate
from mlstudio.kernels.tree_nodes import BY_VALUE, FALLBACK, FEATURE, FIRST, TEST, WIDTH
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
    """TreeEnsemble follows one path, so this keeps a list of rows, their nodes and their shares.

    A loop takes the list down a level at a time. At the end each entry adds its share of its leaf.
    """
    shape = graph.op("Shape", x, end=1)
    rows = graph.op("Range", 0, graph.op("Squeeze", shape), 1)
    start = rows, graph.op("Mul", rows, 0), graph.op("Expand", 1.0, shape)

    def described(names: Iterable[str], kinds: Sequence[int]) -> list[ValueInfoProto]:
        shapes = [[None] if i >= len(kinds) - 3 else [] for i in range(len(kinds))]
        return list(map(helper.make_tensor_value_info, names, kinds, shapes))

    turn, going, *entries = map(graph.name, ("turn", "going", "row", "node", "share"))
    kinds, outside = (TensorProto.BOOL, INT64, INT64, DOUBLE), len(graph.nodes)
    results = graph.op("Identity", going), *_one_level_down(tree, graph, x, *entries)
    body = helper.make_graph(
        graph.nodes[outside:],
        graph.name("level"),
        described([turn, going, *entries], [INT64, *kinds]),
        described(results, kinds),
    )
    rows, leaves, shares = ends = [graph.name(name) for name in ("rows", "leaves", "shares")]
    limits = graph.tensor(tree.lineage()[1].max()), graph.tensor(np.True_)
    graph.nodes[outside:] = [helper.make_node("Loop", [*limits, *start], ends, body=body)]

    parts = graph.op(
        "Mul", graph.op("Gather", tree.values, leaves), graph.op("Unsqueeze", shares, [1])
    )
    places = graph.op("Expand", graph.op("Unsqueeze", rows, [1]), graph.op("Shape", parts))
    zeros = graph.op("Expand", 0.0, graph.op("Concat", shape, [tree.values.shape[1]], axis=0))
    return rounded(graph, graph.op("ScatterElements", zeros, places, parts, reduction="add"))


def _one_level_down(
    tree: Tree, graph: Graph, x: str, rows: str, nodes: str, shares: str
) -> list[str]:
    """An entry in a leaf stays there. One with a missing value becomes one for each branch."""
    op, links, inner = graph.op, tree.links, ~tree.is_leaf
    first = op("Gather", np.where(inner, links[:, FIRST], np.arange(len(tree))), nodes)
    columns = op("Gather", links[:, FEATURE], nodes)
    cells = op("Concat", op("Unsqueeze", rows, [1]), op("Unsqueeze", columns, [1]), axis=1)
    value = op("Where", op("Gather", inner, nodes), op("GatherND", x, cells), 0.0)
    thresholds = op("Gather", np.where(inner, tree.thresholds, np.inf), nodes)
    beyond = op("Cast", op("Greater", value, thresholds), to=DOUBLE)
    branch = op("Where", op("Gather", links[:, TEST] == BY_VALUE, nodes), value, beyond)

    missing = op("IsNaN", value)
    known = op("Squeeze", op("NonZero", op("Not", missing)), [0])
    next_nodes = op(
        "Add", op("Gather", first, known), op("Cast", op("Gather", branch, known), to=INT64)
    )
    passed = op("Gather", rows, known), next_nodes, op("Gather", shares, known)

    gaps, branches = (
        op("Squeeze", op("NonZero", missing), [0]),
        np.arange(links[inner, WIDTH].max()),
    )
    widths = op("Gather", links[:, WIDTH], op("Gather", nodes, gaps))
    pairs = op("NonZero", op("Less", branches, op("Unsqueeze", widths, [1])))
    sources = op("Gather", gaps, op("Gather", pairs, 0))
    children = op("Add", op("Gather", first, sources), op("Gather", pairs, 1))
    fractions = op("Gather", tree.weight / tree.weight[tree.lineage()[0].clip(0)], children)
    shared = (
        op("Gather", rows, sources),
        children,
        op("Mul", op("Gather", shares, sources), fractions),
    )
    return [op("Concat", *both, axis=0) for both in zip(passed, shared, strict=True)]


def rounded(graph: Graph, shares: Operand) -> str:
    return graph.op("Div", graph.op("Round", graph.op("Mul", shares, GRAIN)), GRAIN)
